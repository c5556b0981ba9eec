"""What the analyses that describe features, and fit nothing, share."""

from collections.abc import Hashable
from dataclasses import replace

from pydantic import Field

from markerlab.analyses.analysis import Analysis
from markerlab.analyses.evidence import Setup
from markerlab.analyses.single_features import by_subject
from markerlab.cohort.cohort import Sample
from markerlab.cohort.spelling import matching
from markerlab.engine.task import Task
from markerlab.errors import PlanError, suggest
from markerlab.planfile import Several


class Descriptive(Analysis):
    """Describes the development subjects' numeric features, or those that `features` names."""

    features: Several[str] | None = Field(None, min_length=1)

    def names(self, setup: Setup) -> list[str]:
        cohort = setup.cohort
        numbers = [name for name in cohort.features if name not in cohort.table.levels]
        groups, wanted = cohort.contract.members(numbers), set()
        for entry in self.features or ():
            if not (found := groups.get(entry) or matching([entry], numbers)):
                problem = f"'{entry}' is no numeric feature or group of them."
                raise PlanError(f"{problem} {suggest(entry, [*groups, *numbers])}", ("features",))
            wanted.update(found)
        if not numbers:
            raise PlanError(f"{self.name} needs numeric features, and there are none. Remove it.")
        return [name for name in numbers if name in wanted or not wanted]

    def tasks(self, setup: Setup) -> dict[Hashable, list[Task]]:
        self.names(setup)
        return {}

    def subjects(self, setup: Setup) -> Sample:
        """A row for each subject: the mean of the replicates."""
        rows = replace(setup.sample, table=setup.sample.table.select(self.names(setup))).rows(
            setup.final.train
        )
        means = replace(rows.table, values=by_subject(rows.table.values, rows.origin))
        return replace(rows.rows(rows.origin.first), table=means)
