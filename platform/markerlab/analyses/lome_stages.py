from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from markerlab.analyses.analysis import FIGURE, Extra, Tables, cells
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.analyses.probing import Probing
from markerlab.arrays import Flags
from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Fit, Probe, Task
from markerlab.methods.lome import STAGES
from markerlab.model.model import Model
from markerlab.model.recipe import Recipe
from markerlab.validation.metrics import METRICS
from markerlab.validation.predictions import Predictions

SHOWN = {"auc": "AUC", "sensitivity": "Sensitivity", "specificity": "Specificity"}
LABELS = dict(zip(STAGES, ("all ions", "Algorithm 1", "Algorithm 2"), strict=True))


def _at_stage(model: Model, stage: str) -> Model:
    if model.members:
        return replace(model, members={name: _at_stage(one, stage) for name, one in model.members.items()})
    return replace(model, estimator=model.estimator.at_stage(stage))


class StageScores(Probe):
    """By stage, for the model and then each of its equations: the number of ions, and the test scores."""

    def measure(self, task: Task, train: Sample, test: Sample, model: Model | None) -> dict[str, list[Any]]:
        assert model

        def scored(one: Model) -> tuple[int, list[float]]:
            ions = {ion for part in one.members.values() or [one] for ion in part.estimator.features_}
            return len(ions), one.score(test.table, test.origin).tolist() if len(test.y) else []

        staged = {stage: _at_stage(model, stage) for stage in STAGES}
        return {stage: [*map(scored, (one, *one.members.values()))] for stage, one in staged.items()}


def _equations(setup: Setup, recipe: Recipe) -> Iterator[tuple[str, Flags]]:
    """The model, on everyone; then each equation, on the cases and its own controls. By subject code."""
    sample, subjects = setup.sample, len(setup.cohort.subjects)
    yield "all" if recipe.members else "", np.ones(subjects, dtype=bool)
    for name, member in recipe.members.items():
        own = (sample.y == 1) | np.isin(sample.level, member.controls or ())
        yield name, np.bincount(sample.origin.subject[own], minlength=subjects) > 0


class LomeStages(Probing):
    name = "lome_stages"
    title = "LOME at each stage"
    caption = (
        "Held-out performance of the same weights on all ions, on those that Algorithm 1 keeps, and on those "
        "that Algorithm 2 assembles. A panel's equations are each judged against their own controls."
    )
    order = 90
    shown = ("lome_stages",)

    def tasks(self, setup: Setup) -> dict[Hashable, list[Task]]:
        return self.probing(setup, StageScores(), lome_only=True)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        setup, rows = evidence.setup, []
        for label, done in extra.items():
            for number, (equation, members) in enumerate(_equations(setup, done[0][0].recipe)):
                for stage, name in LABELS.items():
                    folds, sizes = [], []
                    for task, fit in done:
                        size, scores = fit.probed[stage][number]
                        score = np.array(scores, dtype=float)
                        fold = Predictions.of(setup.sample, task.split, Fit(score, score, cutoff=0))
                        folds.append(fold.where(members[fold.subject]).scored())
                        sizes.append(size)
                    for metric in SHOWN:
                        figure = setup.designs[setup.primary].combine(METRICS[metric], folds)
                        rows.append((label, equation, name, int(np.median(sizes)), *cells(metric, figure)))
        columns = ["method", "equation", "stage", "ions", *FIGURE]
        return {self.name: pd.DataFrame(rows, columns=columns)} if rows else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        models = tables[self.name].groupby(["method", "equation"], sort=False)
        with canvas.figure(self.name, (3.3, 2.8), len(models), sharey=True) as panels:
            for axes, ((method, equation), table) in zip(panels, models, strict=True):
                for shift, marker, (metric, label) in zip(
                    (-0.15, 0, 0.15), "o^v", SHOWN.items(), strict=True
                ):
                    own, x, colour = table[table["metric"] == metric], np.arange(3) + shift, "0.55"
                    colour = canvas.colour(str(method)) if metric == "auc" else colour
                    axes.vlines(x, own["lower"], own["upper"], colour, linewidth=1)
                    axes.plot(x, own["estimate"], marker, color=colour, label=label)
                ticks = [f"{stage}\n{ions:,}" for stage, ions in zip(own["stage"], own["ions"], strict=True)]
                axes.set_xticks(range(3), ticks)
                axes.set(title=wrapped(f"{method}: {equation}" if equation else str(method)), ylim=(0, 1.03))
            panels[0].legend(loc="lower left")
