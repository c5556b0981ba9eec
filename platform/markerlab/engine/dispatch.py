"""Feeding tasks to a cluster in batches, and storing each fit as it arrives."""

import queue
import time
from asyncio import CancelledError
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from markerlab.cohort.cohort import Sample
from markerlab.engine.backlog import Backlog, Entry
from markerlab.engine.batch import perform_batch
from markerlab.engine.cluster import Cluster, lost
from markerlab.engine.store import Store
from markerlab.engine.task import Failure, Fit, Task


def _identity(sample: Sample) -> Sample:
    return sample


def _settle(future: Any, batch: list[Entry], backlog: Backlog, store: Store) -> bool:
    """False if the batch's workers died."""
    from distributed import KilledWorker

    try:
        outcomes, seconds = future.result()
    except KilledWorker:
        backlog.killed(batch)
        return False
    except (Exception, CancelledError) as error:
        raise lost(error) from error
    backlog.took(batch, seconds)
    for (job, key), outcome in zip(batch, outcomes, strict=True):
        if isinstance(outcome, Fit):
            store.put(key, outcome)
            job.fits[key] = outcome
        else:
            job.failure = job.failure or outcome
    return True


def dispatch(backlog: Backlog, cluster: Cluster, store: Store, tell: Callable[[int], None]) -> None:
    """Work off the backlog. `tell` hears how many tasks are left."""
    client, threads, staffed = cluster.client, cluster.staff(), time.monotonic()
    shipped: dict[int, Any] = {}
    running: dict[Any, list[Entry]] = {}
    arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()

    while left := backlog.unsent + sum(map(len, running.values())):
        tell(left)
        while len(running) < 2 * threads and (batch := backlog.take(len(running))):
            sample = batch[0][0].sample
            if id(sample) not in shipped:
                # A task's result can be computed again if its worker dies; scattered data cannot.
                shipped[id(sample)] = client.submit(_identity, sample, pure=False)
            tasks = _Batch([job.tasks[key] for job, key in batch])
            running[future := client.submit(tasks, shipped[id(sample)], pure=False)] = batch
            future.add_done_callback(arrived.put)
        if time.monotonic() - staffed > 0.5:
            threads, staffed = cluster.staff(), time.monotonic()
        with suppress(queue.Empty):
            future = arrived.get(timeout=0.5 if running or backlog.unsent else 0)
            if not _settle(future, running.pop(future), backlog, store):
                shipped.clear()  # Dask may have blamed a sample too, and would fail all that use it
            future.release()
    tell(0)


class _Batch:
    """A plain callable, which Dask does not search for nested tasks."""

    def __init__(self, tasks: list[Task]) -> None:
        self._tasks = tasks

    def __call__(self, sample: Sample) -> tuple[list[Fit | Failure], float]:
        return perform_batch(self._tasks, sample)
