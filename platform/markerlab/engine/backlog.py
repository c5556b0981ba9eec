"""What is still to be fitted, and which of it to send next."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from markerlab.cohort.cohort import Sample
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


Entry = tuple[Job, str]


class Backlog:
    """A member's task travels just `ahead` of its ensemble's on that split, which shares its model."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        tasks = {(job, key): job.tasks[key] for job in jobs for key in job.pending}
        self.modules = sorted({module for task in tasks.values() for module in task.modules})
        self.unsent = len(tasks)
        plain = {
            (task.split, task.recipe.fingerprint): entry for entry, task in tasks.items() if not task.probe
        }
        self.ahead: dict[Entry, list[Entry]] = {}
        for entry, task in tasks.items():
            wanted = ((task.split, member.fingerprint) for member in task.recipe.members.values())
            self.ahead[entry] = [plain.pop(member) for member in wanted if member in plain]
        carried = {entry for members in self.ahead.values() for entry in members}
        self._waiting: dict[Job, deque[list[Entry]]] = defaultdict(deque)
        for entry in tasks:
            if entry not in carried:
                self._waiting[entry[0]].append([*self.ahead[entry], entry])
        self._seconds_each: dict[Job, float] = {}
        self._suspects: deque[Entry] = deque()
        self._on_trial: list[Entry] | None = None

    def _next(self) -> list[Entry]:
        """The slowest job first, so that the end is short tasks; each job is timed by a batch of one."""
        open_jobs = [job for job, waiting in self._waiting.items() if waiting]
        job = max(open_jobs, key=lambda job: self._seconds_each.get(job, float("inf")))
        size = max(int(BATCH_SECONDS / self._seconds_each.setdefault(job, BATCH_SECONDS)), 1)
        waiting = self._waiting[job]
        return [entry for _ in range(min(size, len(waiting))) for entry in waiting.popleft()]

    def take(self, running: int = 0) -> list[Entry]:
        """A batch to run beside so many others; an empty one if there is none."""
        while self.unsent and not (running and (self._suspects or self._on_trial)):
            alone = bool(self._suspects)
            drawn = [self._suspects.popleft()] if alone else self._next()
            self.unsent -= len(drawn)
            if batch := [(job, key) for job, key in drawn if not job.failure]:
                self._on_trial = batch if alone else None
                return batch
        return []

    def took(self, batch: Sequence[Entry], seconds: float) -> None:
        last = batch[-1][0]
        self._seconds_each[last] = max(seconds / sum(job is last for job, _ in batch), 1e-3)

    def killed(self, batch: Sequence[Entry]) -> None:
        """This batch's workers kept dying. Dask blames all that they held, so each task is tried alone."""
        if batch is self._on_trial:
            reason = "It kills its worker even when it runs alone, probably for lack of memory."
            batch[0][0].failure = Failure(reason, reason)
        else:
            self._suspects.extend(batch)
            self.unsent += len(batch)
