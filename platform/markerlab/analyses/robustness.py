from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from markerlab.analyses.analysis import Extra, Tables
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.analyses.panels import SIZES, Ranked, Sizes, indivisible, sizes_for
from markerlab.analyses.refitting import Refitting
from markerlab.arrays import Floats, Ints
from markerlab.cohort.cohort import Origin, Sample
from markerlab.engine.task import Probe, Task
from markerlab.fingerprint import derive_seed
from markerlab.model.fitting import fit_model
from markerlab.model.model import Model
from markerlab.model.recipe import Recipe
from markerlab.stats.discrimination import concordance

KEPT = 0.9
"""The share of the full panel's AUC below which it counts as degraded."""


def _auc_of_scored(test: Sample, score: Floats) -> float:
    """A subject who is left without a score ties with the middle one, so that losing scores never helps."""
    gaps, first = np.isnan(score), test.origin.first
    score = np.where(gaps, 0 if gaps.all() else np.median(score[~gaps]), score)
    return concordance(test.y[first] == 1, score, test.origin.site[first])


def decay(model: Model, panel: list[str], test: Sample, orders: Ints) -> Floats:
    """For each order of loss, the AUC with none, one, ... all but one of the panel's features missing."""
    table, aucs = test.table.select(panel), np.empty(orders.shape)
    subjects, copies = len(test.origin.first), len(orders)
    subject = (np.arange(copies)[:, None] * subjects + test.origin.index).ravel()
    origin = Origin(subject, np.tile(test.origin.site, copies))
    for lost in range(len(panel)):
        values = np.where(orders[:, None, :] < lost, np.nan, table.values).reshape(-1, len(panel))
        scores = model.score(replace(table, values=values), origin).reshape(copies, subjects)
        aucs[:, lost] = [_auc_of_scored(test, score) for score in scores]
    return aucs


def losses_borne(aucs: Floats) -> Ints:
    """For each order of loss, how many features go before the one that degrades the AUC."""
    return np.asarray(np.cumprod(aucs[:, 1:] >= KEPT * aucs[:, :1], axis=1).sum(axis=1))


class Losses(Probe):
    needs_model = False

    sizes: tuple[int, ...]
    orders: int

    def measure(self, task: Task, train: Sample, test: Sample, model: Model | None) -> list[Any]:
        ranked = None if indivisible(task.recipe) else Ranked.fit(task.recipe, train, task.seed)
        curves = []
        for size in self.sizes:
            panel = ranked.order[:size] if ranked else list(task.recipe.inputs)
            model = (
                ranked.refit(panel, train, task.seed)
                if ranked
                else fit_model(task.recipe, train, task.seed).model
            )
            # Every split loses the same ranks in the same order, so that their curves can be averaged.
            rng = np.random.default_rng(derive_seed(task.study_seed, "robustness", size))
            curves.append(decay(model, panel, test, rng.random((self.orders, size)).argsort()).tolist())
        return curves


class Robustness(Refitting):
    name = "robustness"
    title = "Robustness to lost features"
    caption = (
        "How many of a panel's features can go missing, in random order, before the AUC on held-out subjects "
        "falls below 90% of the whole panel's. The solid line is the mean over orders; the dashed line is "
        "three standard deviations lower, and no less than zero."
    )
    order = 72
    shown = ("robustness",)

    sizes: Sizes = SIZES
    orders: int = Field(30, ge=2, le=200)

    def _sizes(self, recipe: Recipe) -> tuple[int, ...]:
        return (len(recipe.inputs),) if indivisible(recipe) else sizes_for(recipe, self.sizes)

    def tasks(self, setup: Setup) -> dict[Hashable, list[Task]]:
        return self.in_every_split(
            setup, lambda recipe: Losses(sizes=self._sizes(recipe), orders=self.orders)
        )

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        rows = []
        for label, done in extra.items():
            for position, size in enumerate(self._sizes(done[0][0].recipe)):
                curves = np.ma.masked_invalid([fit.probed[position] for _, fit in done])
                aucs = curves.mean(axis=0).filled(np.nan)
                borne = losses_borne(aucs)
                mean, sd, note = borne.mean(), borne.std(ddof=1), ""
                if not KEPT * aucs[0, 0] > 0.5:  # even a model with no feature left would pass
                    mean, sd, note = (
                        np.nan,
                        np.nan,
                        "the AUC is undefined, or too near chance to lose a tenth",
                    )
                rows.append((label, size, aucs[0, 0], mean, sd, np.maximum(mean - 3 * sd, 0), note))
        columns = ["method", "size", "auc", "robustness", "sd", "robustness_less_3_sd", "note"]
        return {"robustness": pd.DataFrame(rows, columns=columns)} if rows else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        table = tables["robustness"]
        with canvas.figure("robustness", (4.8, 3.4)) as (axes,):
            for method, rows in table.groupby("method", sort=False):
                for column, style in (("robustness", "o-"), ("robustness_less_3_sd", "v--")):
                    axes.plot(rows["size"], rows[column], style, color=canvas.colour(str(method)), ms=3)
            axes.set(xlabel="Number of features", ylabel="Features that can be lost")
            canvas.legend(axes, list(table["method"].unique()))
