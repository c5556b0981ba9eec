"""What runs on a worker."""

import time
import traceback
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from threadpoolctl import ThreadpoolController

from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Failure, Fit, Shared, Task, perform
from markerlab.errors import FitError


@cache
def _use_one_thread() -> None:
    # For good, not per task: the limit is the process's, and other threads may be in the middle of a fit.
    ThreadpoolController().limit(limits=1, user_api="blas")


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


def failure(error: Exception) -> Failure:
    reason = str(error) if isinstance(error, FitError) else f"{type(error).__name__} (see failures.txt)"
    return Failure(reason, "".join(traceback.format_exception(error)))


def _outcome(task: Task, sample: Sample, shared: Shared) -> Fit | Failure:
    try:
        return perform(task, sample, shared)
    except Exception as error:  # returned, not raised, because Dask would log it with the rows
        return failure(error)


def perform_batch(tasks: Sequence[Task], sample: Sample) -> tuple[list[Fit | Failure], float]:
    """Each task's outcome, and the seconds that they took."""
    _use_one_thread()
    start = time.perf_counter()
    outcomes: list[Fit | Failure] = []
    with _openmp().limit(limits=1):
        for _, on_one_split in groupby(tasks, lambda task: task.split):
            shared: Shared = {}
            outcomes += [_outcome(task, sample, shared) for task in on_one_split]
    return outcomes, time.perf_counter() - start
