import shutil
from pathlib import Path

import mlflow
import pandas as pd
from pytest import approx

import markerlab
from markerlab.tracking.workspace import Workspace
from tests.cohorts import COMMAND, cli, figure, free_port, simulated, started, write_study

SITES = {"A": "St. Mary's (A)", "B": "St. Mary's [A]", "C": "<b>x</b> $x^$"}


def test_runs_and_models_are_tracked_under_any_names_and_survive_a_move(scheduler, monkeypatch, workspace):
    frame = (
        simulated()
        .replace({"site": SITES, "id": {"P0000": "=1+1"}})
        .rename(columns={"m0": "m 2,3-Hexanedione"})
    )
    methods = {"logistic": {"search": {"trials": 3}}, "模型 (b)": {"use": "sklearn.naive_bayes.GaussianNB"}}
    study = write_study(frame, methods=methods, validation={"leave_site_out": {}})
    result = markerlab.run(study, scheduler=scheduler)
    assert "<b>" not in (result.folder / "report.html").read_text()
    assert "'=1+1" in (result.folder / "predictions.csv").read_text() and "=1+1" in set(
        result.predictions["subject"]
    )

    shutil.move(workspace, "moved #2 100%")
    monkeypatch.setenv("MARKERLAB_WORKSPACE", "moved #2 100%")
    with Workspace().mlflow() as client:
        parent = client.get_run(result.manifest["mlflow_run_id"])
        child = client.get_run(result.manifest["models"][0]["mlflow_run_id"])
        names = [{file.path for file in client.list_artifacts(run.info.run_id)} for run in (parent, child)]
    assert {"report.html", "figures"} <= names[0] and {"trials.csv", "model"} <= names[1]
    assert result.manifest["data"][0]["sha256"] in parent.data.params.values()
    assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id and "params.C" in child.data.params
    by_site = [
        value for key, value in child.data.metrics.items() if ".auc.site." in key and not key.endswith("er")
    ]
    assert sorted(by_site) == sorted(
        figure(result, "logistic", "leave_site_out", site=site).estimate for site in SITES.values()
    )

    assert "trial/2" in cli("models").text
    assert cli("predict", "trial/2", "data.csv", "--out", "scores.csv").status == 0
    monkeypatch.setenv("MLFLOW_TRACKING_URI", Workspace().uri)
    loaded = mlflow.pyfunc.load_model("models:/trial/2").predict(frame)
    assert list(loaded["risk"]) == approx(list(pd.read_csv("scores.csv")["risk"]))
    assert not list(Path().rglob("*.pkl"))
    missing = cli("predict", "trial/9", "data.csv", "--out", "x.csv")
    assert missing.status == 2 and "Choose from: trial/2, trial/1" in missing.text


def test_the_ui_serves_the_workspace_and_a_study_can_track_to_a_server(scheduler, monkeypatch):
    study, port = write_study(simulated()), free_port()
    markerlab.run(study, scheduler=scheduler)
    with started([*COMMAND, "ui", "--port", port], f"http://127.0.0.1:{port}/health"):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("MARKERLAB_WORKSPACE", "other")
        result = markerlab.run(write_study(simulated(), seed=2), scheduler=scheduler)
        assert result.manifest["models"][0]["model"] == "trial/2" and not Path("other/mlflow.db").exists()
        assert cli("predict", "trial/2", "data.csv", "--out", "scores.csv").status == 0
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    down = cli("run", write_study(simulated(), seed=3), "--scheduler", scheduler, "--out", "out")
    assert down.status == 1 and "Check that it is running" in down.text and not Path("out").exists()
