import re
import shutil
from pathlib import Path

from pytest import approx

import markerlab
from markerlab.tracking.history import History
from markerlab.tracking.workspace import Workspace
from tests.cohorts import cli, simulated, write_study

METHODS = {"logistic": {}, "linear": {}, "noise": {"use": "logistic", "features": "m4"}}


def champion():
    return re.findall(r"(trial/\d+) .* champion", cli("models").text)


def test_promotion_needs_its_gates_and_keeps_a_history_through_a_copy(scheduler, workspace, monkeypatch):
    markerlab.run(write_study(simulated(200), methods=METHODS), scheduler=scheduler)
    refused = cli("promote", "trial/3")
    assert refused.status == 1 and "FAIL  cv auc_adjusted lower bound above 0.5" in refused.text
    assert champion() == [] and cli("promote", "trial/3", "--override", " ").status == 2
    assert cli("promote", "trial/1", "--reason", "the board agreed").status == 0
    assert "already" in cli("promote", "trial/1").text and cli("rollback", "trial").status == 1
    assert cli("promote", "trial/3", "--override", "a drill").status == 0 and champion() == ["trial/3"]

    shutil.copytree(workspace, "copy")
    shutil.rmtree(workspace)
    monkeypatch.setenv("MARKERLAB_WORKSPACE", "copy")
    assert cli("rollback", "trial").status == 0 and champion() == ["trial/1"]
    text = cli("history", "trial").text
    assert re.findall(r"(\w+)  trial/(\d)  by \w+: (.*)", text) == [
        ("promote", "1", "the board agreed"),
        ("override", "3", "a drill"),
        ("rollback", "1", "withdraws version 3"),
    ]
    assert "FAIL" in text and cli("predict", "trial@champion", "data.csv", "--out", "s.csv").status == 0

    with Workspace().mlflow() as client:  # a writer that read the history before the rollback
        history = History(client, "trial")
        assert not history.append({"action": "promote", "version": 2}, 2) and len(history.read()) == 3

    for saved in Path("copy").rglob("model.json"):
        saved.write_text(saved.read_text().replace('"shift": 0.0', '"shift": 3.0'))
    assert "have changed" in cli("predict", "trial@champion", "data.csv", "--out", "t.csv").text


def test_runs_are_paired_only_when_their_data_and_splits_agree(scheduler):
    def run(frame, **plan):
        return markerlab.run(write_study(frame, **plan), scheduler=scheduler)

    frame = simulated()
    both = run(frame, methods=METHODS, compare_to="logistic")
    weaker = run(frame, methods={"logistic": METHODS["noise"]})
    reseeded, other = run(frame, seed=2), run(simulated(seed=1))
    ids = [result.manifest["mlflow_run_id"][:8] for result in (both, weaker, reseeded, other)]
    assert all(run_id in cli("compare").text for run_id in ids)

    text = cli("compare", *ids).text
    (gain,) = re.findall(r"([-+]\d\.\d+) \(([-+]\d\.\d+) to ([-+]\d\.\d+)\)", text)
    within = both.comparisons.query("method == 'noise' and site == '' and metric == 'auc'").iloc[0]
    assert [*map(float, gain)] == approx([within.estimate, within.lower, within.upper], abs=1e-3)
    assert re.search(f"{ids[2]} against .*: their splits differ", text)
    assert re.search(f"{ids[3]} against .*: their data differ", text)
    weaker.folder.rename("moved")
    assert "not on this machine" in cli("compare", *ids[:2]).text
    assert gain[0] in cli("compare", ids[0], "moved").text
