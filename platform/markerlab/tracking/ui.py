"""MLflow's own pages, on the embedded store."""

import os
import socket
import sys
from pathlib import Path
from typing import NoReturn

from markerlab.errors import MarkerlabError
from markerlab.tracking.workspace import Workspace


def listen(host: str, port: int) -> socket.socket:
    try:
        server = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise MarkerlabError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port."
        ) from error
    # asyncio sets this only on sockets of its own. Without it, a short answer waits 40 ms behind its header.
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return server


def check_ready(workspace: Workspace, port: int) -> None:
    with workspace.existing():  # also brings a moved workspace up to date
        listen("127.0.0.1", port).close()


def become_server(workspace: Workspace, port: int) -> NoReturn:
    environment = os.environ | {
        "PATH": str(Path(sys.executable).parent),  # with `docker` on it, the server calls the Docker daemon
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "MLFLOW_ENABLE_ASSISTANT_SANDBOX": "true",  # it has no off switch; this way it can run nothing here
    }
    options = {
        "--backend-store-uri": workspace.uri,
        "--default-artifact-root": workspace.artifacts,
        "--host": "127.0.0.1",
        "--port": port,
        "--workers": 1,
        "--uvicorn-opts": "--log-level warning",
    }
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--no-serve-artifacts"]
    os.execve(
        sys.executable, [*command, *(f"{name}={value}" for name, value in options.items())], environment
    )
