from collections.abc import Hashable

import pandas as pd

from markerlab.analyses.analysis import Extra, Tables
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.curves import draw_auc_and_accuracy
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.analyses.panels import SIZES, Sizes, Spans, indivisible, sizes_for
from markerlab.analyses.refitting import FIGURES, Refitting
from markerlab.engine.task import Task
from markerlab.model.recipe import Recipe


class PanelSize(Refitting):
    name = "panel_size"
    title = "Performance by number of features"
    caption = (
        "In each split, features are ranked on the training subjects and the method is refitted on the best. "
        "Bands are 95% intervals. The highest point was picked by its result, so it flatters; to choose a "
        "size, search over it."
    )
    order = 70
    shown = ("panel_size",)

    sizes: Sizes = SIZES

    def unfit(self, recipe: Recipe) -> str:
        return indivisible(recipe)

    def tasks(self, setup: Setup) -> dict[Hashable, list[Task]]:
        return self.in_every_split(setup, lambda recipe: Spans.best(sizes_for(recipe, self.sizes)))

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        parts = [
            self.figures(evidence.setup, [fit.probed for _, fit in done]).assign(
                method=str(label), size=sizes_for(done[0][0].recipe, self.sizes)
            )
            for label, done in extra.items()
        ]
        return {"panel_size": pd.concat(parts)[["method", "size", *FIGURES]]} if parts else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        draw_auc_and_accuracy(canvas, "panel_size", tables["panel_size"], "size", "Number of features")
