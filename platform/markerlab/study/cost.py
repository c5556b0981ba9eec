"""What a study will cost, found without running it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from markerlab.arrays import Floats
from markerlab.engine.backlog import Backlog, Job
from markerlab.engine.batch import perform_batch
from markerlab.engine.cluster import usable_cores
from markerlab.engine.task import Failure
from markerlab.study.prepared import Prepared
from markerlab.tracking.workspace import Workspace

OVERHEAD_SECONDS = 7  # starting workers, tracking and the report
PROBED_TRIALS = 2


@dataclass(frozen=True)
class Cost:
    table: pd.DataFrame
    seconds: float
    workers: int
    failures: list[str]


def _probe(job: Job) -> float | Failure:
    """Seconds for one of the job's tasks, from a typical one with its search cut short."""
    task = job.tasks[job.pending[len(job.pending) // 2]]
    search, scale = task.recipe.search, 1.0
    if search and search.trials > PROBED_TRIALS:
        short = replace(task.recipe, search=search.model_copy(update={"trials": PROBED_TRIALS}))
        task, scale = (
            replace(task, recipe=short),
            task.recipe.estimator_fits(False) / short.estimator_fits(False),
        )
    (outcome,), seconds = perform_batch([task], job.sample)
    if seconds < 2 and not isinstance(outcome, Failure):  # most of that may have been loading code
        seconds = perform_batch([task], job.sample)[1]
    return outcome if isinstance(outcome, Failure) else seconds * scale


def estimate_cost(path: Path, workers: int | None = None) -> Cost:
    """Check the plan and the data, and time one fit of each method. Nothing is written."""
    prepared, store, workers = Prepared.load(path), Workspace().store, workers or usable_cores()
    for job in prepared.jobs:
        job.recall(store)
    with threadpool_limits(1):
        probed = {job: _probe(job) for job in prepared.jobs if job.pending}
    ahead, rows, failures = Backlog(prepared.jobs).ahead, [], []

    def whole(job: Job, key: str) -> Floats:
        """A task's estimator fits and seconds, its members' included."""
        each = probed[job]
        fits = job.tasks[key].recipe.estimator_fits(job.sample.replicated)
        return np.array([fits, 0.0 if isinstance(each, Failure) else each])

    for work in prepared.work:
        for (owner, group), job in work.jobs.items():
            name = " ".join(filter(None, [owner, str(group)]))
            if isinstance(failed := probed.get(job), Failure):
                failures.append(f"{name} would fail: {failed.detail.strip().splitlines()[-1]}")
            own = [whole(job, key) - sum(whole(*member) for member in ahead[job, key]) for key in job.pending]
            fits, seconds = sum(own, np.zeros(2)).clip(0)
            rows.append(
                (work.setup.contrast, name, len(job.tasks), len(job.fits), int(fits), round(seconds, 1))
            )
    columns = ["Contrast", "Method", "Fits", "Already stored", "Estimator fits to run", "Core seconds"]
    table = pd.DataFrame(rows, columns=columns)
    return Cost(table, OVERHEAD_SECONDS + table["Core seconds"].sum() / workers, workers, failures)
