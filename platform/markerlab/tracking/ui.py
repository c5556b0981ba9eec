"""MLflow's own pages, on the embedded store."""

import os
import socket
import sys
from pathlib import Path
from typing import NoReturn

from markerlab.errors import MarkerlabError, PlanError
from markerlab.tracking.workspace import Workspace


def check_ready(workspace: Workspace, port: int) -> None:
    if workspace.is_empty:
        raise PlanError(f"No study has run in {workspace}. Run one, or set MARKERLAB_WORKSPACE.")
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise MarkerlabError(f"Port {port} is in use. Choose another with --port.") from error
    with workspace.mlflow():  # brings a moved workspace up to date
        pass


def become_server(workspace: Workspace, port: int) -> NoReturn:
    environment = os.environ | {
        "PATH": str(Path(sys.executable).parent),  # with `docker` on it, the server calls the Docker daemon
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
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
