"""A study from top to bottom."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from markerlab.analyses.canvas import load_matplotlib
from markerlab.aside import Aside
from markerlab.engine.backlog import Backlog
from markerlab.engine.cluster import Cluster, usable_cores
from markerlab.engine.dispatch import dispatch
from markerlab.study.prepared import Prepared
from markerlab.study.recording import record, write_models
from markerlab.study.result import Result, destination, staging
from markerlab.study.writing import write_tables_and_figures
from markerlab.tracking.runs import is_recorded
from markerlab.tracking.workspace import Workspace

MOST_PAINTERS = 4


def _is_current(prepared: Prepared, workspace: Workspace, tracking: Aside, earlier: Result) -> bool:
    if earlier.manifest["fingerprint"] != prepared.fingerprint or earlier.failures or workspace.is_empty:
        return False
    return tracking.submit(is_recorded, workspace, earlier.manifest["mlflow_run_id"])()


def conduct(
    path: Path,
    out: Path | None,
    workers: int | None,
    scheduler: object,
    progress: Callable[[int, int], None],
    tracking: Aside,
) -> Result:
    workspace = Workspace()
    prepared, store = Prepared.load(path), workspace.store
    wanted = out or path.parent / "results" / prepared.study.name
    find = partial(destination, wanted, not out, partial(_is_current, prepared, workspace, tracking))
    if isinstance(folder := find(), Result):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    jobs, cores = prepared.jobs, workers or usable_cores()
    for job in jobs:
        job.recall(store)
    backlog = Backlog(jobs)
    total, pending = sum(len(job.tasks) for job in jobs), backlog.unsent

    with threadpool_limits(1), ExitStack() as writers:
        writers.callback(tracking.close)
        # All of these start side by side, and before the cluster's threads rule out a fork.
        with (
            Cluster(backlog.modules, min(cores, pending), scheduler) as cluster,
            prepared.judging(store) as judged,
        ):
            opened = tracking.submit(workspace.open)
            load_matplotlib()
            painters = [writers.enter_context(closing(Aside())) for _ in range(min(cores, MOST_PAINTERS))]
            if pending:
                cluster.connect()
            verdict = judged()
            opened()  # a dead server is better heard of now than at the end
            if pending:
                dispatch(backlog, cluster, store, lambda left: progress(total - left, total))
        with staging(folder) as draft, writers.pop_all():  # they must end before a draft is swept away
            models = write_models(draft, [work.evidence for work in prepared.work], tracking)
            written = write_tables_and_figures(draft, prepared.work, prepared.study.all_analyses, painters)
            for wait in models:
                wait()
            run_id = record(draft, prepared, written, verdict, workspace, tracking)
            if isinstance(folder := find(), Result):  # another process ran the same study meanwhile
                return folder
            store.put_json(run_id, str(folder.resolve()))  # for `compare`
            draft.rename(folder.resolve())
    return Result(folder, pending - sum(len(job.pending) for job in jobs))
