import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

import markerlab.tracking  # noqa: F401  (quietens MLflow before any test imports it)
from tests.cohorts import free_port, needs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Each test works in its own folder, with its own workspace."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.delenv("MARKERLAB_WORKSPACE", raising=False)
    return tmp_path / "workspace"


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    import sklearn.ensemble  # noqa: F401  (loads the libraries that are to be limited)

    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of public cohorts."""
    folder = os.environ.get("MARKERLAB_DATA")
    needs(folder and Path(folder).is_dir(), "MARKERLAB_DATA (see docs/data.md)")
    return Path(folder)


@pytest.fixture(scope="session")
def scheduler(tmp_path_factory):
    """A real Dask scheduler and worker. Studies that share them spare the embedded cluster's start."""
    folder, port = tmp_path_factory.mktemp("dask"), free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", str(port)], ["worker", address, "--nthreads", "1", "--no-nanny"]]
    with (folder / "log").open("w") as log:
        processes = [
            subprocess.Popen(
                [sys.executable, "-m", "dask", *command, *local], cwd=folder, stdout=log, stderr=log
            )
            for command in commands
        ]
    for _ in range(600):
        if "Registered to" in (folder / "log").read_text():
            break
        time.sleep(0.1)
    yield address
    for process in processes:
        process.kill()
        process.wait()
