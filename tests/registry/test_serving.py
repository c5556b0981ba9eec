import json
import os
import socket
import sys
from http.client import HTTPConnection
from pathlib import Path

import pandas as pd
import pytest

import markerlab
from markerlab.tracking.ui import listen
from tests.cohorts import COMMAND, cli, free_port, http, simulated, started, write_study

TOKEN = "0123456789abcdef"


def test_answers_over_http_are_those_of_predict_and_no_value_is_logged(scheduler):
    frame = simulated(replicates=2).assign(kind=lambda rows: rows.index // 2 % 3)
    columns = {
        "m0": {"min": -9, "max": 9, "unit": "g/L", "description": "<b>"},
        "kind": {"type": "category", "levels": [0, 1, 2]},
    }
    study = write_study(frame, contract={"columns": columns}, bands={"low": 0.2, "high": 0.8})
    folder = markerlab.run(study, scheduler=scheduler).folder / "models/main/logistic"
    rows = frame.head(12).drop(columns="y")
    rows.loc[2, "m0"], rows.loc[4, "m1"] = 987.654, None
    rows.to_csv("new.csv", index=False)
    assert cli("predict", "trial/1", "new.csv", "--out", "scores.csv").status == 1
    expected = pd.read_csv("scores.csv")

    def check(answer):
        status, body = answer
        got = pd.DataFrame(json.loads(body)["predictions"])
        numbers = ["score", "risk", "positive"]
        pd.testing.assert_frame_equal(got[numbers].astype(float), expected[numbers], check_exact=True)
        assert status == 200 and list(got["band"]) == list(expected["band"].fillna(""))
        assert list(got["subject"]) == list(expected["subject"]) and "[above_max]" in got["note"][1]
        return got

    records = rows.astype(object).where(rows.notna(), None)
    split = {"dataframe_split": records.to_dict("split", index=False)}
    port = free_port()
    base, key = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {TOKEN}"}
    environment = os.environ | {"MARKERLAB_TOKEN": TOKEN}
    with (
        Path("log").open("w") as log,
        started(
            [*COMMAND, "serve", "trial/1", "--port", port],
            f"{base}/health",
            env=environment,
            stdout=log,
            stderr=log,
        ),
    ):
        url = f"{base}/invocations"
        for body in (
            split,
            {"dataframe_records": records.to_dict("records")},
            {"inputs": records.to_dict("list")},
        ):
            assert set(check(http(url, body, **key))["model"]) == {"trial/1"}
        check(http(url, Path("new.csv").read_bytes(), **key, **{"Content-Type": "text/csv"}))
        assert http(url, split)[0] == http(url, split, Authorization="Bearer é")[0] == 401
        for bad in (
            {"dataframe_records": [{"m0": 987.654}]},
            {"x": 1},
            {"inputs": [1]},
            {"dataframe_records": []},
            {"dataframe_split": {"columns": ["a"], "data": [[1, 2]]}},
        ):
            status, body = http(url, bad, **key)
            assert (status, json.loads(body)["error_code"]) == (400, "BAD_REQUEST")
        assert http(url, b"[" * 100_000, **key, **{"Content-Type": "application/json"})[0] == 400
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("POST", "/invocations", headers=key | {"Content-Length": str(2**30)})
        assert connection.getresponse().status == 413
        connection.close()
        row = json.loads(http(f"{base}/openapi.json", **key)[1])["components"]["schemas"]["Row"]
        assert (row["properties"]["m0"]["maximum"], row["properties"]["kind"]["enum"]) == (
            9,
            ["0", "1", "2", None],
        )
        assert b"&lt;b&gt;, g/L" in http(f"{base}/docs", **key)[1]
    assert len(Path("log").read_text().splitlines()) == 1 and "987" not in Path("log").read_text()

    port = free_port()
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "models",
        "serve",
        "-m",
        folder,
        "--env-manager",
        "local",
        "-p",
        port,
    ]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with started(command, f"http://127.0.0.1:{port}/health", env=os.environ | {"PATH": path}):
        check(http(f"http://127.0.0.1:{port}/invocations", split))


@pytest.mark.parametrize("token", ["", "short"])
def test_serving_beyond_loopback_needs_a_token(token, monkeypatch):
    monkeypatch.setenv("MARKERLAB_TOKEN", token)
    refused = cli("serve", "trial/1", "--host", "0.0.0.0")  # refused before anything is bound
    assert refused.status == 2 and "needs a token" in refused.text


def test_a_connection_sends_short_answers_without_waiting():
    with (
        listen("127.0.0.1", 0) as server,
        socket.create_connection(server.getsockname()),
        server.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
