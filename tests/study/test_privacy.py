"""Patient rows stay put, and nothing calls out."""

import base64
import os
import re
import subprocess
import zipfile
from pathlib import Path

from tests.cohorts import COMMAND, simulated, write_study

# Loaded by the driver and by every worker. It records each address, and refuses those off loopback.
WATCH = """
import os, sys

def watch(event, args):
    if event in ("socket.connect", "socket.bind", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = args[0]
    else:
        return
    with open(os.environ["SOCKET_LOG"], "a") as log:
        print(os.getpid(), event, host or "every-interface", file=log)
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise OSError("off loopback")

sys.addaudithook(watch)
"""
BLURTS = """
import warnings
from sklearn.linear_model import LogisticRegression

class Blurts(LogisticRegression):
    def fit(self, X, y):
        print("PLANTED"), warnings.warn("PLANTED")
        raise ValueError("PLANTED")
"""


def contents(path):
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    content = path.read_bytes()
    return content + b"".join(map(base64.b64decode, re.findall(rb"base64,([\w+/=]+)\"", content)))


def test_no_id_or_value_leaves_the_results_folder_and_no_socket_leaves_loopback(workspace, tmp_path):
    frame = simulated().assign(id=lambda rows: "PLANTED-" + rows["id"])
    frame.loc[0, "m0"] = 7.654321987
    methods = {
        "logistic": {"search": {"trials": 2}},
        "svm": {},
        "near": {"use": "sklearn.neighbors.KNeighborsClassifier"},
        "old": {"use": "column", "params": {"column": "m0"}},
        "blurts": {"use": "blurting.Blurts"},
    }
    study = write_study(frame, methods=methods, validation={"cv": {"repeats": 1}, "leave_site_out": {}})
    Path("blurting.py").write_text(BLURTS)
    Path("sitecustomize.py").write_text(WATCH)
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "SOCKET_LOG": str(tmp_path / "sockets")}
    environment = {
        name: value
        for name, value in environment.items()
        if not re.search("TELEMETRY|TRACK|ANALYTICS|^CI$|PYTEST", name)
    }
    done = subprocess.run(
        [*COMMAND, "run", study, "--out", "out", "--workers", "2"], env=environment, capture_output=True
    )
    assert done.returncode == 1 and b"main/blurts failed" in done.stderr

    secret = re.compile(rb"PLANTED|7\.65432")
    shared = [path for path in (*workspace.rglob("*"), *Path("out").rglob("*")) if path.is_file()]
    assert {path.name for path in shared if secret.search(contents(path))} == {
        "predictions.csv",
        "failures.txt",
    }
    assert not any(path.name in ("predictions.csv", "failures.txt") for path in workspace.rglob("*"))
    assert not secret.search(done.stdout + done.stderr)
    assert sorted(path.name for path in Path("out/models/main").iterdir()) == ["logistic", "old"]
    assert len(list(workspace.glob("artifacts/**/MLmodel"))) == 2

    sockets = [line.split() for line in Path("sockets").read_text().splitlines()]
    assert len({pid for pid, event, _ in sockets if event == "socket.connect"}) == 3  # driver and workers
    assert {host for _, _, host in sockets} <= {"127.0.0.1", "::1", "localhost"}
