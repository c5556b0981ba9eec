from collections.abc import Hashable, Mapping, Sequence

import pandas as pd

from markerlab import stats
from markerlab.analyses.analysis import Analysis, Extra, Share, Tables
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.engine.task import Task
from markerlab.errors import PlanError
from markerlab.stats.development import highest_r2


class SampleSize(Analysis):
    name = "sample_size"
    title = "Sample size"
    caption = (
        "Riley's minimum for an unpenalised regression with one parameter per candidate input, as a guide "
        "for each method that learns. Unless the plan states it, the anticipated Cox-Snell R² is 15% of its "
        "maximum."
    )
    order = 14
    always = True
    shown = ("sample_size",)

    r2: Share | None = None

    def _anticipated(self, setup: Setup) -> tuple[int, float, float]:
        cases, controls = setup.sample.counts(setup.final.train)
        prevalence = cases / (cases + controls)
        most = highest_r2(prevalence)
        if self.r2 and self.r2 >= most:
            raise PlanError(
                f"In contrast '{setup.contrast}' a Cox-Snell R² is below {most:.3f}. Lower it.", ("r2",)
            )
        return cases + controls, prevalence, self.r2 or 0.15 * most

    def tasks(self, setup: Setup) -> Mapping[Hashable, Sequence[Task]]:
        self._anticipated(setup)
        return {}

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        (n, prevalence, r2), levels, rows = (
            self._anticipated(evidence.setup),
            evidence.setup.sample.table.levels,
            [],
        )
        for method, recipe in evidence.setup.recipes.items():
            if recipe.method.learns:
                parameters = sum(
                    max(len(levels[name]) - 1, 0) if name in levels else 1 for name in recipe.inputs
                )
                needed = stats.riley_sample_size(r2, parameters, prevalence).minimum
                rows.append((method, parameters, r2, prevalence, needed, n, "yes" if n >= needed else "no"))
        columns = ["method", "parameters", "r2", "prevalence", "needed", "subjects", "enough"]
        return {self.name: pd.DataFrame(rows, columns=columns)} if rows else {}
