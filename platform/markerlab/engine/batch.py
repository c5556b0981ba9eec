"""What runs on a worker."""

import time
import traceback
from collections.abc import Sequence
from functools import cache

from threadpoolctl import ThreadpoolController

from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Failure, Fit, Task, perform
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


def perform_batch(tasks: Sequence[Task], sample: Sample) -> tuple[list[Fit | Failure], float]:
    """The outcomes up to the first failure, and the seconds that they took."""
    _use_one_thread()
    start = time.perf_counter()
    outcomes: list[Fit | Failure] = []
    with _openmp().limit(limits=1):
        try:
            outcomes.extend(perform(task, sample) for task in tasks)
        except Exception as error:  # returned, not raised, because Dask would log it with the rows
            outcomes.append(failure(error))
    return outcomes, time.perf_counter() - start
