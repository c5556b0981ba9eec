"""Every fit that a contrast needs, and the evidence that the finished ones make."""

from collections.abc import Hashable, Sequence
from functools import cached_property

from markerlab.analyses.analysis import Analysis, Extra
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.engine.backlog import Job
from markerlab.engine.keys import task_keys
from markerlab.engine.task import Failure, Fit, Task
from markerlab.errors import under


class Work:
    """A job per method, and one per group of tasks that an analysis asks for."""

    def __init__(self, setup: Setup, analyses: Sequence[Analysis]) -> None:
        self.setup = setup
        splits = dict.fromkeys(
            [setup.final, *(s for layout in setup.layouts.values() for s in layout.splits)]
        )
        self._shuffled = dict.fromkeys(s for layout in setup.shuffles.values() for s in layout.splits)
        self._tasks: dict[tuple[str, Hashable], Sequence[Task]] = {
            ("", label): [Task(recipe, split, setup.seed) for split in splits | self._shuffled]
            for label, recipe in setup.recipes.items()
        }
        for analysis in analyses:
            with under("analyses", analysis.name):
                self._tasks |= {
                    (analysis.name, group): tasks for group, tasks in analysis.tasks(setup).items()
                }
        self._keys = task_keys(setup.sample, (task for tasks in self._tasks.values() for task in tasks))
        self.jobs = {
            name: Job(setup.sample, {self._keys[task]: task for task in tasks})
            for name, tasks in self._tasks.items()
        }

    def extra(self, analysis: str) -> Extra:
        return {
            group: self._done(owner, group)
            for (owner, group), job in self.jobs.items()
            if owner == analysis and not job.failure
        }

    def _done(self, owner: str, group: Hashable) -> list[tuple[Task, Fit]]:
        return [(task, self.jobs[owner, group].fits[self._keys[task]]) for task in self._tasks[owner, group]]

    @cached_property
    def evidence(self) -> Evidence:
        """Asked for once the jobs are done."""
        fits = {str(label): {task.split: fit for task, fit in done} for label, done in self.extra("").items()}
        failures = {
            label: failure for label in self.setup.recipes if (failure := self.jobs["", label].failure)
        }
        shuffled = {label: {split: own.pop(split) for split in self._shuffled} for label, own in fits.items()}
        return Evidence(self.setup, fits, failures, shuffled)

    def failures(self) -> dict[str, Failure]:
        return {
            "/".join(filter(None, [self.setup.contrast, owner, str(group)])): job.failure
            for (owner, group), job in self.jobs.items()
            if job.failure
        }
