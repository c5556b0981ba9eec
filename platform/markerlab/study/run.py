"""A study from top to bottom."""

import os
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from markerlab.engine.cluster import Cluster, usable_cores
from markerlab.engine.dispatch import dispatch
from markerlab.errors import PlanError
from markerlab.study.prepared import Prepared
from markerlab.study.result import Result, destination, staging
from markerlab.study.writing import write_tables_and_figures
from markerlab.tracking.workspace import Workspace

Progress = Callable[[int, int], None]
"""Told how many of how many fits are settled."""


class MethodFailed(UserWarning):
    """A study finished without one of its methods."""


def _is_current(prepared: Prepared, workspace: Workspace, earlier: Result) -> bool:
    if earlier.manifest["fingerprint"] != prepared.fingerprint or earlier.failures or workspace.is_empty:
        return False
    from markerlab.tracking.runs import is_recorded

    with workspace.mlflow() as client:
        return is_recorded(client, earlier.manifest["mlflow_run_id"])


def _open_tracking(workspace: Workspace) -> None:
    with workspace.mlflow() as client:
        client.search_experiments(max_results=1)


def _fit(
    prepared: Prepared, workspace: Workspace, workers: int, scheduler: object, progress: Progress
) -> int:
    """Make the fits that the store lacks, and count them."""
    jobs = prepared.jobs
    for job in jobs:
        job.recall(workspace.store)
    total, pending = sum(len(job.tasks) for job in jobs), sum(len(job.pending) for job in jobs)
    if not pending:
        return 0
    settled = total - pending
    # Workers start while the data are judged, and MLflow while they work.
    with Cluster(min(workers, pending), scheduler) as cluster, ThreadPoolExecutor(1) as background:
        prepared.verdict(workspace.store)
        cluster.connect()
        tracking = background.submit(_open_tracking, workspace)

        def advance(count: int) -> None:
            nonlocal settled
            progress(settled := settled + count, total)
            if tracking.done():
                tracking.result()  # a dead server is better heard of now than at the end

        advance(0)
        dispatch(jobs, cluster, workspace.store, advance)
    return pending - sum(len(job.pending) for job in jobs)


def run(
    study: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    workers: int | None = None,
    scheduler: object = None,
    progress: Progress = lambda settled, total: None,
) -> Result:
    """Run a study file, reusing whatever is already done.

    Results go to `out`, which must be new or hold this same result. By default they go to `results/NAME`
    beside the study, or to `NAME-2` and so on when that holds another result. Fits run on `workers`
    local processes (default: one per core), or on `scheduler`, a Dask address or cluster object.
    """
    if workers is not None and (workers < 1 or scheduler):
        raise PlanError("Give either a number of workers, 1 or more, or a scheduler.")
    path, workspace = Path(study), Workspace()
    prepared = Prepared.load(path)
    wanted = Path(out) if out else path.parent / "results" / prepared.study.name
    find = partial(destination, wanted, not out, partial(_is_current, prepared, workspace))
    if isinstance(folder := find(), Result):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)

    with threadpool_limits(1):
        computed = _fit(prepared, workspace, workers or usable_cores(), scheduler, progress)
        verdict = prepared.verdict(workspace.store)
        from markerlab.study.recording import record  # imports MLflow

        with staging(folder) as draft:
            written = write_tables_and_figures(draft, prepared.work, prepared.study.all_analyses)
            record(draft, prepared, written, verdict, workspace)
            if isinstance(folder := find(), Result):  # another process ran the same study meanwhile
                return folder
            draft.rename(folder.resolve())
    result = Result(folder, computed)
    workspace.store.put_json(result.manifest["mlflow_run_id"], str(folder.resolve()))  # for `compare`
    for name, reason in result.failures.items():
        warnings.warn(f"{name} failed: {reason}", MethodFailed, stacklevel=2)
    return result
