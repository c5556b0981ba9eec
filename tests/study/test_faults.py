"""After each fault the study ends in the same metrics, at once or after one rerun that repeats no fit."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import markerlab
from markerlab.errors import MarkerlabError
from markerlab.study.run import MethodFailed
from tests.cohorts import (
    COMMAND,
    alive,
    cli,
    free_port,
    needs,
    simulated,
    started,
    stored,
    wait_for,
    workers_of,
    write_study,
)

FITS = 31
CRASHES = """
import os
from sklearn.linear_model import LogisticRegression

class Crashes(LogisticRegression):
    def fit(self, X, y):
        os._exit(1)
"""
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def study(folder="."):
    methods = {"forest": {"params": {"n_estimators": 1000}}}  # slow enough to be interrupted
    return write_study(
        simulated(sites=1), folder, methods=methods, validation={"cv": {"folds": 3, "repeats": 10}}
    )


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, scheduler):
    folder = tmp_path_factory.mktemp("undisturbed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MARKERLAB_WORKSPACE", str(folder / "workspace"))
        return (markerlab.run(study(folder), scheduler=scheduler).folder / "metrics.csv").read_bytes()


@pytest.fixture
def rerun(undisturbed, scheduler, workspace):
    def check(store=workspace):
        assert not Path("out").exists()
        before = stored(store)
        result = markerlab.run("study.yaml", "out", scheduler=scheduler)
        assert Path("out/metrics.csv").read_bytes() == undisturbed
        assert before.items() <= stored(store).items()
        return result.computed

    return check


def test_a_killed_worker_is_replaced(undisturbed, workspace):
    with started([*COMMAND, "run", study(), "--out", "out", "--workers", "1"]) as driver:
        wait_for(lambda: len(stored(workspace)) > 5)
        (worker,) = workers_of(driver.pid)
        worker.kill()
        assert len(stored(workspace)) < FITS and driver.wait(120) == 0
    assert Path("out/metrics.csv").read_bytes() == undisturbed


def test_a_method_that_kills_its_worker_fails_with_its_ensemble_and_the_other_member_finishes():
    Path("crashing.py").write_text(CRASHES)
    plan = {
        "contrasts": {"main": {"case": 1, "control": 0}, "reverse": {"case": 0, "control": 1}},
        "methods": {"logistic": {}, "crashes": {"use": "crashing.Crashes"}, "ensemble": {}},
        "validation": {"holdout": {"repeats": 1}},
    }
    with pytest.warns(MethodFailed, match="kills its worker"):
        result = markerlab.run(write_study(simulated(), **plan), workers=2)
    assert set(result.failures) == {f"{c}/{m}" for c in plan["contrasts"] for m in ("crashes", "ensemble")}
    assert result.computed == 4


def test_an_estimators_own_pool_ends_with_the_run():
    methods = {"bagged": {"use": "sklearn.ensemble.BaggingClassifier", "params": {"n_jobs": 2}}}
    plan = write_study(simulated(), methods=methods, validation={"holdout": {"repeats": 1}})
    with started([*COMMAND, "run", plan, "--workers", "1"]) as driver:
        family = psutil.Process(driver.pid).children
        wait_for(
            lambda: len(family(recursive=True)) > len(family()) + 3
        )  # two in the pool, two that watch it
        descendants = family(recursive=True)
        assert driver.wait(120) == 0
    wait_for(lambda: not alive(descendants), 20)


def test_a_cluster_without_workers_and_a_killed_scheduler_end_the_run(rerun, monkeypatch):
    dask, port = [sys.executable, "-m", "dask"], free_port()
    address = f"tcp://127.0.0.1:{port}"
    with started([*dask, "scheduler", "--port", port, *LOCAL]) as scheduler:
        with monkeypatch.context() as patch, pytest.raises(MarkerlabError, match="no worker for 1 s"):
            patch.setenv("MARKERLAB_WORKER_WAIT", "1")
            markerlab.run(study(), "out", scheduler=address)
        worker = [*dask, "worker", address, "--nthreads", "1", "--no-nanny", *LOCAL]
        with started(worker), pytest.raises(MarkerlabError, match="The cluster failed"):
            markerlab.run(study(), "out", scheduler=address, progress=lambda n, _: n > 5 and scheduler.kill())
    assert 0 < rerun() < FITS - 5


def test_a_worker_with_other_code_is_reported_before_any_fit(workspace):
    shutil.copytree(Path(markerlab.__file__).parent, "other/markerlab")
    with Path("other/markerlab/model/fitting.py").open("a") as source:
        source.write("\nEDITED = True\n")
    dask, port = [sys.executable, "-m", "dask"], free_port()
    worker = [*dask, "worker", f"tcp://127.0.0.1:{port}", "--nthreads", "1", "--no-nanny", *LOCAL]
    with started([*dask, "scheduler", "--port", port, *LOCAL]), started(worker, cwd="other"):
        refused = cli("run", study(), "--scheduler", f"tcp://127.0.0.1:{port}")
    assert refused.status == 1 and "differ from this machine" in refused.text
    assert len(stored(workspace)) == 1  # the contract's verdict


def test_ctrl_c_leaves_no_process_behind(rerun, workspace):
    # A suite started in the background ignores Ctrl-C, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with started(
        [*COMMAND, "run", study(), "--out", "out", "--workers", "1"], stderr=subprocess.PIPE
    ) as driver:
        wait_for(lambda: len(stored(workspace)) > 5)
        workers = psutil.Process(driver.pid).children()
        driver.send_signal(signal.SIGINT)
        assert driver.wait(60) == 130 and b"Traceback" not in driver.stderr.read()
        assert workers and not alive(workers)
    assert rerun() < FITS - 4


def test_ctrl_c_while_the_results_are_written_leaves_no_draft(scheduler):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with started([*COMMAND, "run", write_study(simulated()), "--scheduler", scheduler]) as driver:
        wait_for(lambda: any(Path("results").glob(".partial-*/figures")))
        driver.send_signal(signal.SIGINT)
        assert driver.wait(60) == 130
    assert not any(Path("results").iterdir())


def test_a_tracking_server_that_is_down_at_the_start_or_at_the_end_loses_no_fit(
    rerun, scheduler, monkeypatch
):
    port = free_port()
    uri = f"http://127.0.0.1:{port}"
    server = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--port",
        port,
        "--workers",
        1,
        "--backend-store-uri",
        "sqlite:///s.db",
    ]
    quiet = {"PATH": str(Path(sys.executable).parent), "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with pytest.raises(MarkerlabError, match="no answer"):
        markerlab.run(study(), "out", scheduler=scheduler)
    with ExitStack() as running, pytest.raises(MarkerlabError, match="no answer"):
        running.enter_context(started(server, f"{uri}/health", env=os.environ | quiet))
        markerlab.run(
            study(), "out", scheduler=scheduler, progress=lambda n, total: n == total and running.close()
        )
    with started(server, f"{uri}/health", env=os.environ | quiet):
        assert rerun() == 0


def test_a_full_disk_is_reported_and_loses_no_fit(undisturbed, scheduler):
    mount = "mkdir -p disk && mount -t tmpfs -o size=$0 disk disk"
    private = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"]), "sh", "-c"]
    needs(shutil.which("unshare") and not subprocess.run([*private, mount, "1m"]).returncode, "a small disk")
    run = [*COMMAND, "run", study(), "--out", "out", "--scheduler", scheduler]
    script = (
        f'{mount} && MARKERLAB_WORKSPACE=disk/workspace "$@"; status=$?; cp -a disk/workspace .; exit $status'
    )
    full = subprocess.run([*private, script, "1m", *run], capture_output=True, text=True)
    assert full.returncode == 1 and "disk" in full.stderr and "Unexpected" not in full.stderr
    before = stored("workspace")
    assert not Path("out").exists() and cli(*run[3:]).status == 0
    assert (
        Path("out/metrics.csv").read_bytes() == undisturbed and before.items() <= stored("workspace").items()
    )


def test_two_studies_share_a_workspace_and_a_corrupt_fit_is_made_again(undisturbed, scheduler, workspace):
    run = [*COMMAND, "run", study(), "--scheduler", scheduler, "--out"]
    assert [one.wait() for one in [subprocess.Popen([*run, out]) for out in ("a", "b")]] == [0, 0]
    assert cli("models").text.count("trial/") == 1
    largest = max(stored(workspace), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-100])
    assert markerlab.run("study.yaml", "c", scheduler=scheduler).computed == 1
    assert {Path(out, "metrics.csv").read_bytes() for out in "abc"} == {undisturbed}
    assert cli("predict", "trial/1", "data.csv", "--out", "scores.csv").status == 0
