"""`markerlab serve` beside `mlflow models serve` on the same pipeline as a plain scikit-learn model."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from timing import memory

import markerlab

SECONDS = 4
CONTRACT = "{name: sim, outcome: {column: y, levels: [0, 1]}, groups: {m: {match: 'm*', min: -9, max: 9}}}"
STUDY = """{name: sim, contract: contract.yaml, data: data.csv, contrasts: {main: {case: 1, control: 0}},
            methods: [logistic], validation: {cv: {repeats: 1}}}"""


def save_plain_model(X, y):
    import mlflow.sklearn
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression(tol=1e-9))
    options = {
        "pip_requirements": [],
        "serialization_format": "cloudpickle",
        "pyfunc_predict_fn": "predict_proba",
    }
    mlflow.sklearn.save_model(pipeline.fit(X, y), "plain", **options)
    return "plain"


@contextmanager
def serving(*command):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start = time.perf_counter()
    server = subprocess.Popen(
        [*command, "--port", str(port)], env=environment, start_new_session=True, **quiet
    )
    try:
        connection = HTTPConnection("127.0.0.1", port)
        while not connection.sock and server.poll() is None:
            time.sleep(0.2)
            with suppress(OSError):
                connection.connect()
        print(f"{command[0]} answers after {time.perf_counter() - start:.1f} s")
        yield connection
        print(f"and holds {memory(psutil.Process(server.pid)) / 1e6:.0f} MB")
    finally:
        os.killpg(server.pid, signal.SIGKILL)


def load(connection, rows):
    """One client, one request after another. Returns the latencies and the last answer."""
    body, latencies = json.dumps({"dataframe_split": rows.to_dict("split", index=False)}).encode(), []
    while len(latencies) < 25 or sum(latencies[5:]) < SECONDS:
        start = time.perf_counter()
        connection.request("POST", "/invocations", body, {"Content-Type": "application/json"})
        answer = connection.getresponse().read()
        latencies.append(time.perf_counter() - start)
    return np.array(latencies[5:]), json.loads(answer)["predictions"]


def main():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1000, 20)).round(6)).add_prefix("m")
    y = (X["m0"] + rng.logistic(size=len(X)) > 0).astype(int)
    X.assign(y=y).to_csv("data.csv", index=False)
    Path("contract.yaml").write_text(CONTRACT)
    Path("study.yaml").write_text(STUDY)
    ours = markerlab.run("study.yaml").folder / "models/main/logistic"
    plain = save_plain_model(X, y)
    with serving("markerlab", "serve", ours) as server:
        our_runs = [load(server, X.head(n)) for n in (1, 1000)]
    with serving("mlflow", "models", "serve", "--env-manager", "local", "-m", plain) as server:
        their_runs = [load(server, X.head(n)) for n in (1, 1000)]
    for (own, answers), (theirs, expected) in zip(our_runs, their_runs, strict=True):
        np.testing.assert_allclose(
            [answer["risk"] for answer in answers], np.array(expected)[:, 1], atol=1e-5
        )
        cells = [
            f"{1 / t.mean():.0f}/s; {np.median(t) * 1e3:.2f} ms; {np.quantile(t, 0.99) * 1e3:.2f} ms"
            for t in (own, theirs)
        ]
        print(f"| {len(answers):,} | {' | '.join(cells)} | {theirs.mean() / own.mean():.2f}x |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
