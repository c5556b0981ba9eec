from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from markerlab.analyses.analysis import Extra, Tables
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.analyses.panels import Ranked, Sizes, Spans, indivisible, judge, sizes_for
from markerlab.analyses.probing import is_lome
from markerlab.analyses.refitting import FIGURES, Refitting
from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Probe, Split, Task
from markerlab.model.model import Model
from markerlab.model.recipe import Recipe

HONEST = "honest: chosen in each split"
OPTIMISTIC = "optimistic: chosen on all subjects"


class Honest(Probe):
    """The method as it stands, then its best features of each size: all from the training rows."""

    sizes: tuple[int, ...]

    def measure(self, task: Task, train: Sample, test: Sample, model: Model | None) -> list[list[float]]:
        assert model
        panels = Spans.best(self.sizes).measure(task, train, test, None) if self.sizes else []
        return [judge(model, test), *panels]


class Leaking(Probe):
    """The same, with features fixed on all rows before they are split. `tests` are positions among them."""

    needs_model = False

    sizes: tuple[int, ...]
    tests: tuple[tuple[int, ...], ...]

    def measure(self, task: Task, train: Sample, test: Sample, model: Model | None) -> list[Any]:
        ranked = Ranked.fit(task.recipe, train, task.seed)
        panels = [ranked.selected, *(ranked.order[:size] for size in self.sizes)]
        figures = []
        for rows in self.tests:
            tested = np.isin(np.arange(len(train.y)), rows)
            rest, held_out = train.rows(~tested), train.rows(tested)
            fits = (ranked.refit(panel, rest, task.seed) if panel else None for panel in panels)
            figures.append([judge(fit, held_out) if fit else [np.nan, np.nan] for fit in fits])
        return figures


class PaperProtocol(Refitting):
    name = "paper_protocol"
    title = "The papers' protocol, which is optimistic"
    caption = (
        "Rai and Phillips chose their features on all subjects and only then split them, so the test "
        "subjects helped to choose. That scores above chance on pure noise. It is shown beside the honest "
        "figure from the same splits, for comparison with the papers only: do not report it as performance."
    )
    order = 74
    shown = ("paper_protocol",)

    sizes: Sizes | None = None

    def unfit(self, recipe: Recipe) -> str:
        if is_lome(recipe) and recipe.params.get("total_area", True):
            return "scales by the area of all ions, so on its selection alone it would be another model"
        return indivisible(recipe) or ("" if recipe.method.selected else "selects no features")

    def _sizes(self, recipe: Recipe) -> tuple[int, ...]:
        return sizes_for(recipe, self.sizes or ())

    def tasks(self, setup: Setup) -> dict[Hashable, list[Task]]:
        tasks = self.in_every_split(setup, lambda recipe: Honest(sizes=self._sizes(recipe)))
        rows = setup.final.train
        tests = tuple(tuple(np.searchsorted(rows, split.test).tolist()) for split in self.splits(setup))
        for group in tasks.values():
            recipe = group[0].recipe
            leaking = Leaking(sizes=self._sizes(recipe), tests=tests)
            group.append(Task(recipe, Split(rows, rows[:0]), setup.seed, leaking))
        return tasks

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        parts = []
        for label, (*honest, (task, leaking)) in extra.items():
            panels = ["its own selection", *(f"best {size}" for size in self._sizes(task.recipe))]
            both = [
                self.figures(evidence.setup, figures).assign(method=str(label), panel=panels, protocol=name)
                for name, figures in (
                    (HONEST, [fit.probed for _, fit in honest]),
                    (OPTIMISTIC, leaking.probed),
                )
            ]
            parts.append(pd.concat(both).sort_index(kind="stable"))
        if not parts:
            return {}
        table = pd.concat(parts, ignore_index=True)[["method", "panel", "protocol", *FIGURES]]
        note = np.where(table["accuracy"].isna(), "no feature qualified", "")
        return {"paper_protocol": table.assign(note=note)}
