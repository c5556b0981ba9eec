"""Same study, same numbers; and nothing is lost."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import markerlab
from markerlab.errors import PlanError
from markerlab.study.run import MethodFailed
from tests.cohorts import COMMAND, alive, cli, figure, simulated, stored, wait_for, workers_of, write_study

MINE = """
import os
from sklearn.linear_model import LogisticRegression

class Mine(LogisticRegression):
    def decision_function(self, X):
        return {}
"""


def test_one_worker_two_workers_and_a_killed_run_give_the_same_results(monkeypatch):
    methods = {
        "logistic": {"search": {"trials": 12}},
        "wda": {},
        "forest": {"params": {"n_estimators": 1500}},
        "ensemble": {},
    }
    study = write_study(simulated(), methods=methods, validation={"cv": {"repeats": 4}, "leave_site_out": {}})
    monkeypatch.setenv("MARKERLAB_WORKSPACE", "first")
    total = markerlab.run(study, "one", workers=1).computed

    monkeypatch.setenv("MARKERLAB_WORKSPACE", "second")
    with subprocess.Popen([*COMMAND, "run", study, "--out", "two", "--workers", "2"]) as driver:
        while len(stored("second")) < total // 3 and driver.poll() is None:
            time.sleep(0.01)
        workers, children = workers_of(driver.pid), psutil.Process(driver.pid).children()
        driver.kill()
    wait_for(lambda: not alive(children), 20)
    assert len(workers) == 2
    assert not Path("two").exists()

    finished = stored("second")
    assert 0 < markerlab.run(study, "two", workers=2).computed <= total - total // 3 + 1
    assert finished.items() <= stored("second").items()
    for name in ("metrics.csv", "predictions.csv", "tables/trials.csv"):
        assert Path("one", name).read_bytes() == Path("two", name).read_bytes()


def test_a_rerun_reuses_its_work_and_never_overwrites(scheduler):
    study = write_study(simulated())
    first = markerlab.run(study, scheduler=scheduler)
    before = {path: path.read_bytes() for path in first.folder.rglob("*") if path.is_file()}
    again, elsewhere = markerlab.run(study), markerlab.run(study, "elsewhere")
    assert (first.computed, again.computed, elsewhere.computed, again.folder) == (4, 0, 0, first.folder)
    assert elsewhere.manifest == first.manifest  # the same run and model versions

    write_study(simulated(), methods=["logistic", "linear"])
    with pytest.raises(PlanError, match="never overwritten"):
        markerlab.run(study, first.folder)
    wider = markerlab.run(study, scheduler=scheduler)
    assert (wider.computed, wider.folder.name) == (4, "trial-2")
    assert before == {path: path.read_bytes() for path in before}


def test_editing_a_methods_code_recomputes_that_method_alone():
    study = write_study(simulated(), methods={"logistic": {}, "mine": {"use": "edited.Mine"}})
    Path("edited.py").write_text(MINE.format("X[:, 0]"))
    first = markerlab.run(study, workers=1)
    Path("edited.py").write_text(MINE.format("-X[:, 0]"))
    second = markerlab.run(study, workers=1)
    assert (first.computed, second.computed) == (8, 4)
    assert figure(second, "mine", "cv").estimate == pytest.approx(1 - figure(first, "mine", "cv").estimate)
    assert "without pickle" in second.manifest["models"][1]["withheld"]


def test_a_failing_method_fails_visibly_and_the_others_finish(scheduler):
    study = write_study(simulated(), methods={"logistic": {}, "svm": {"params": {"kernel": "none"}}})
    with pytest.warns(MethodFailed, match="main/svm"):
        result = markerlab.run(study, scheduler=scheduler)
    assert (
        figure(result, "svm", "cv").note.startswith("failed")
        and figure(result, "logistic", "cv").estimate > 0.7
    )
    assert "'kernel' parameter" in (result.folder / "failures.txt").read_text()
    assert cli("run", study, "--scheduler", scheduler).status == 1


def test_a_plain_script_needs_no_main_guard_and_imports_stay_light():
    write_study(simulated())
    Path("script.py").write_text(
        "import asyncio, sys, markerlab.methods, markerlab.cli\n"
        "print('started', {'mlflow', 'great_expectations'} & set(sys.modules))\n"
        "async def cell(): print(len(markerlab.run('study.yaml').predictions))\n"
        "asyncio.run(cell())  # a notebook's cell runs inside an event loop\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started set()\n120\n", "")
