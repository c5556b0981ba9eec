from collections.abc import Hashable

import numpy as np
import pandas as pd
from pydantic import Field

from markerlab.analyses.analysis import Extra, Tables
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.curves import draw_auc_and_accuracy
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.analyses.panels import Spans, indivisible
from markerlab.analyses.refitting import Refitting
from markerlab.engine.task import Task
from markerlab.errors import PlanError
from markerlab.model.recipe import Recipe


class Windows(Refitting):
    name = "windows"
    title = "Sliding windows"
    caption = (
        "The method is refitted on a window of consecutive ranks, which slides down the ranking made in each "
        "training set. A good ranking gives a falling line. The table gives the mean and spread of accuracy "
        "over the windows that lie within the top features."
    )
    order = 71
    shown = ("windows_summary",)

    top: int = Field(15, ge=1, le=200)
    size: int = Field(3, ge=1, le=200)
    step: int = Field(1, ge=1, le=200)

    def _spans(self, recipe: Recipe) -> tuple[tuple[int, int], ...]:
        top = min(self.top, len(recipe.inputs))
        return tuple((end - self.size, end) for end in range(self.size, top + 1, self.step))

    def unfit(self, recipe: Recipe) -> str:
        return indivisible(recipe) or ("" if self._spans(recipe) else f"has fewer than {self.size} features")

    def tasks(self, setup: Setup) -> dict[Hashable, list[Task]]:
        if self.size > self.top:
            raise PlanError(f"A window of {self.size} does not fit in the top {self.top}. Raise `top`.")
        return self.in_every_split(setup, lambda recipe: Spans(spans=self._spans(recipe)))

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        windows, summaries = [], []
        for label, done in extra.items():
            start, end = np.transpose(self._spans(done[0][0].recipe))
            figures = self.figures(evidence.setup, [fit.probed for _, fit in done])
            ranks = pd.DataFrame({"method": label, "first_rank": start + 1, "last_rank": end})
            windows.append(ranks.join(figures))
            so_far = figures["accuracy"].expanding()
            spread = {"windows": figures.index + 1, "mean_accuracy": so_far.mean(), "sd": so_far.std()}
            summaries.append(pd.DataFrame({"method": label, "top": end, **spread}))
        return {"windows": pd.concat(windows), "windows_summary": pd.concat(summaries)} if windows else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        label = f"First rank of a window of {self.size}"
        draw_auc_and_accuracy(canvas, "windows", tables["windows"], "first_rank", label)
