"""What every analysis does."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Annotated, ClassVar

import pandas as pd
from pydantic import Field

from markerlab.analyses.canvas import Canvas
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.engine.task import Fit, Task
from markerlab.planfile import Settings
from markerlab.stats.estimate import Estimate

Tables = Mapping[str, pd.DataFrame]
Extra = Mapping[Hashable, Sequence[tuple[Task, Fit]]]
"""The tasks that an analysis asked for, with their fits. A group in which a fit failed is absent."""
Share = Annotated[float, Field(gt=0, lt=1)]
FIGURE = ["metric", "estimate", "lower", "upper", "note"]
"""The report prints a table that ends in these columns with one column per metric."""


def cells(metric: str, figure: Estimate) -> tuple[str, float, float, float, str]:
    return metric, figure.estimate, figure.lower, figure.upper, figure.note


class Analysis(Settings):
    """Its fields are its settings in the plan. Its tables and figures are shared, so they hold no row."""

    name: ClassVar[str]
    title: ClassVar[str]
    caption: ClassVar[str]
    order: ClassVar[int] = 100
    """Its place in the report: the subjects, then performance, then features, then one method's own."""
    always: ClassVar[bool] = False
    """Whether every study gets it."""
    shown: ClassVar[tuple[str, ...]] = ()
    """The tables that the report prints."""

    def tasks(self, setup: Setup) -> Mapping[Hashable, Sequence[Task]]:
        """More fits, in named groups. Called before any work, so it is also the place to raise PlanError."""
        return {}

    @abstractmethod
    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        """By a name that no other analysis uses. With none, the report leaves the analysis out."""

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        """Draw from the tables alone."""

    def across(self, tables: Tables, canvas: Canvas) -> Tables:
        """With several contrasts: more tables and figures, from its own tables with a `contrast` column."""
        return {}
