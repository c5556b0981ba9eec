"""Simulated cohorts and study files for tests, and ways to run the command line."""

import contextlib
import io
import json
import os
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil
import pytest
import yaml

from markerlab.cli import main
from markerlab.cohort.cohort import Origin, Sample
from markerlab.cohort.contract import Contract
from markerlab.cohort.table import Table

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "markerlab"]
CONTRACT = {
    "name": "simulated",
    "subject": "id",
    "site": "site",
    "outcome": {"column": "y", "levels": [0, 1]},
    "groups": {"markers": {"match": ["m*"]}},
}


def needs(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def http(url, body=None, **headers):
    """The status and the body of an answer. A dictionary is sent as JSON."""
    if isinstance(body, dict):
        body, headers = json.dumps(body).encode(), {"Content-Type": "application/json"} | headers
    try:
        with urllib.request.urlopen(urllib.request.Request(url, body, headers)) as answer:
            return answer.status, answer.read()
    except urllib.error.HTTPError as answer:
        with answer:
            return answer.code, answer.read()
    except OSError:
        return 0, b""


@contextlib.contextmanager
def started(command, health=None, **options):
    """A process, which is ended with all its children."""
    with subprocess.Popen(list(map(str, command)), start_new_session=True, **options) as process:
        try:
            wait_for(lambda: not health or process.poll() is not None or http(health)[0] == 200)
            assert process.poll() is None or not health
            yield process
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                for one in (*psutil.Process(process.pid).children(recursive=True), process):
                    with contextlib.suppress(psutil.NoSuchProcess):
                        one.kill()


def simulated(n=120, features=5, effect=1.0, sites=3, replicates=1, prevalence=0.5, seed=0):
    """Normal markers m0, m1, ...; the first two are `effect` SDs higher in cases."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) < n * prevalence).astype(int)
    X = rng.normal(size=(n, features))
    X[:, :2] += effect * y[:, None]
    subject = np.repeat(np.arange(n), replicates)
    X = X[subject] + rng.normal(0, 0.01, (len(subject), features)) * (replicates > 1)
    keys = {
        "id": [f"P{i:04}" for i in subject],
        "site": np.array(list("ABCDEFGH"))[subject % sites],
        "y": y[subject],
    }
    return pd.concat([pd.DataFrame(keys), pd.DataFrame(X).add_prefix("m")], axis=1)


def as_sample(frame):
    markers = frame.filter(regex="^m")
    site, sites = pd.factorize(frame["site"], sort=True)
    table = Table(markers.to_numpy(float), tuple(markers), {})
    origin, replicated = Origin(pd.factorize(frame["id"])[0], site), frame["id"].duplicated().any()
    contract = Contract.model_validate(CONTRACT)
    y = frame["y"].to_numpy()
    return Sample(table, y, origin, tuple(sites), contract, (), bool(replicated), y)


def write_study(frame, folder=".", contract=None, **plan):
    """Write data.csv, contract.yaml and study.yaml; `contract` and `plan` replace the default entries."""
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    frame.to_csv(folder / "data.csv", index=False)
    study = {
        "name": "trial",
        "contract": "contract.yaml",
        "data": ["data.csv"],
        "contrasts": {"main": {"case": [1], "control": [0]}},
        "methods": {"logistic": {}},
        "validation": {"cv": {"folds": 3, "repeats": 1}},
    }
    for name, content in (("contract", CONTRACT | (contract or {})), ("study", study | plan)):
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(content, sort_keys=False), "utf-8")
    return folder / "study.yaml"


def figure(result, method, design, metric="auc", site=""):
    """One row of metrics.csv."""
    rows = result.metrics.query(
        "method == @method and design == @design and metric == @metric and site == @site"
    )
    assert len(rows) == 1
    return rows.iloc[0]


@dataclass
class Ran:
    status: int
    text: str


def cli(*arguments):
    """Run the command line in this process."""
    output = io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["markerlab", *map(str, arguments)]),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    return Ran(stop.value.code, output.getvalue())


def workers_of(pid=None):
    """A driver's children that hold a connection, which only its workers do."""
    return [child for child in psutil.Process(pid).children() if child.net_connections("tcp")]


def alive(processes):
    return [process for process in processes if process.is_running() and process.status() != "zombie"]


def stored(workspace):
    """When each piece of finished work was written."""
    return {path: path.stat().st_mtime_ns for path in Path(workspace).glob("fits/*/*/*.zip")}
