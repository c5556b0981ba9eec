"""Feeding tasks to a cluster in batches, and storing each fit as it arrives."""

import queue
import time
from asyncio import CancelledError
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from markerlab.cohort.cohort import Sample
from markerlab.engine.batch import perform_batch
from markerlab.engine.cluster import Cluster, lost
from markerlab.engine.store import Store
from markerlab.engine.task import Failure, Fit, Task

BATCH_SECONDS = 0.25  # a Dask task costs a few milliseconds, and a kill loses what is under way


@dataclass(eq=False)
class Job:
    """Tasks on one sample that stand or fall together: after a failure, the rest are dropped."""

    sample: Sample
    tasks: dict[str, Task]
    fits: dict[str, Fit] = field(default_factory=dict)
    failure: Failure | None = None

    @property
    def pending(self) -> list[str]:
        return [key for key in self.tasks if key not in self.fits]

    def recall(self, store: Store) -> None:
        self.fits |= {key: fit for key in self.pending if (fit := store.get(key))}


def modules_of(jobs: Iterable[Job]) -> list[str]:
    """The code that the jobs still have to run."""
    return sorted({module for job in jobs for key in job.pending for module in job.tasks[key].modules})


def _identity(sample: Sample) -> Sample:
    return sample


def _outcomes(future: Any) -> tuple[list[Fit | Failure], float]:
    from distributed import KilledWorker

    try:
        result: tuple[list[Fit | Failure], float] = future.result()
    except KilledWorker:
        reason = "Its worker died three times, probably for lack of memory. Use fewer workers."
        return [Failure(reason, reason)], 0.0
    except (Exception, CancelledError) as error:
        raise lost(error) from error
    return result


def dispatch(jobs: Iterable[Job], cluster: Cluster, store: Store, tell: Callable[[int], None]) -> None:
    """Run what the jobs still lack. `tell` hears how many tasks are left."""
    waiting = {job: deque(job.pending) for job in jobs if job.pending}
    client, threads, staffed = cluster.client, cluster.staff(), time.monotonic()
    # A task's result can be computed again if its worker dies; scattered data cannot.
    samples = {id(job.sample): job.sample for job in waiting}
    shipped = {key: client.submit(_identity, sample, pure=False) for key, sample in samples.items()}
    seconds_each: dict[Job, float] = {}
    running: dict[Any, tuple[Job, list[str]]] = {}
    arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def left() -> int:
        return sum(map(len, waiting.values())) + sum(len(keys) for _, keys in running.values())

    tell(left())
    while left():
        while len(running) < 2 * threads and (open_jobs := [job for job in waiting if waiting[job]]):
            # Slowest first, so that the end is short tasks; each job is timed by a batch of one.
            job = max(open_jobs, key=lambda job: seconds_each.get(job, float("inf")))
            size = int(BATCH_SECONDS / seconds_each.setdefault(job, BATCH_SECONDS))
            keys = [waiting[job].popleft() for _ in range(min(max(size, 1), len(waiting[job])))]
            batch = _Batch([job.tasks[key] for key in keys])
            future = client.submit(batch, shipped[id(job.sample)], pure=False)
            running[future] = job, keys
            future.add_done_callback(arrived.put)
        if time.monotonic() - staffed > 0.5:
            threads, staffed = cluster.staff(), time.monotonic()
        try:
            future = arrived.get(timeout=0.5)
        except queue.Empty:
            continue
        job, keys = running.pop(future)
        outcomes, seconds = _outcomes(future)
        future.release()
        seconds_each[job] = max(seconds / len(outcomes), 1e-3)
        for key, outcome in zip(keys, outcomes, strict=False):
            if isinstance(outcome, Fit):
                store.put(key, outcome)
                job.fits[key] = outcome
            else:
                job.failure = job.failure or outcome
                waiting[job].clear()
        tell(left())


class _Batch:
    """A plain callable, which Dask does not search for nested tasks."""

    def __init__(self, tasks: list[Task]) -> None:
        self._tasks = tasks

    def __call__(self, sample: Sample) -> tuple[list[Fit | Failure], float]:
        return perform_batch(self._tasks, sample)
