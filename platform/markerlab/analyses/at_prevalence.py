"""Table 2 of Kammer et al.: repeated holdout, with each test set resampled to a target prevalence."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field

from markerlab.analyses.analysis import FIGURE, Extra, Share, Tables
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.analyses.refitting import Refitting
from markerlab.arrays import Floats
from markerlab.engine.task import Task
from markerlab.errors import PlanError
from markerlab.fingerprint import derive_seed
from markerlab.model.bands import Limits, band_of
from markerlab.stats.at_prevalence import Draws
from markerlab.stats.estimate import TAILS
from markerlab.validation.predictions import Predictions

MOST_DRAWN = 1_000_000
OPTIMISTIC = "Youden on the test sample (optimistic)"
OWN_CUTOFF = "the model's cutoff"
DRAWN = {
    "auc_pooled": "AUC ignoring site",
    "average precision": "Average precision",
    "sensitivity": "Sensitivity at its cutoff",
    "specificity": "Specificity at its cutoff",
}
Figures = dict[tuple[str, str], float]
"""By decision rule, which is blank for a figure that needs none, and metric."""


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _mean(values: Floats) -> float:
    return float(known.mean()) if len(known := _known(values)) else math.nan


def _rule(rule: str, sensitivities: Floats, specificities: Floats) -> Figures:
    """The ratios are of the mean rates, since one sample's is often infinite."""
    sensitivity, specificity = sensitivities.mean(), specificities.mean()
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            (rule, "sensitivity"): sensitivity,
            (rule, "specificity"): specificity,
            (rule, "DLR+"): sensitivity / (1 - specificity),
            (rule, "DLR-"): (1 - sensitivity) / specificity,
        }


def split_figures(draws: Draws, one: Predictions, limits: Limits) -> Figures:
    """One test set's figures, averaged over its bootstrap samples."""
    ranking, (slope, intercept) = draws.ranking(one.score, one.risk), draws.calibration(one.risk)
    band = band_of(one.risk, limits)
    figures = {
        ("", "auc_pooled"): _mean(ranking["auc"]),
        ("", "average precision"): _mean(ranking["average_precision"]),
        # A sample in which the classes barely overlap has a huge slope.
        ("", "calibration_slope"): float(np.median(slope)) if len(slope := _known(slope)) else math.nan,
        ("", "calibration_intercept"): _mean(intercept),
        **_rule(OWN_CUTOFF, *draws.rates(one.positive)),
        **_rule(OPTIMISTIC, ranking["sensitivity"], ranking["specificity"]),
        (OPTIMISTIC, "cutoff"): _mean(ranking["cutoff"]),
        **_rule(f"rule out below {limits[0]:g}", *draws.rates(band > 0)),
        **_rule(f"rule in above {limits[1]:g}", *draws.rates(band > 1)),
    }
    if rival := one.rival:
        cases, controls = draws.clinical_nri(band_of(rival.risk, limits), band)
        figures |= {
            ("", "AUC gain"): _mean(ranking["auc"] - draws.ranking(rival.score, rival.risk)["auc"]),
            ("", "clinical NRI, cases"): _mean(cases),
            ("", "clinical NRI, controls"): _mean(controls),
        }
    return figures


def _across_splits(metric: str, values: Floats) -> tuple[float, float, float, str]:
    if not len(known := _known(values)):
        return math.nan, math.nan, math.nan, f"{metric} is undefined in every split"
    lower, median, upper = np.quantile(known, [TAILS[0], 0.5, TAILS[1]], method="closest_observation")
    note = f"{metric} is from {len(known)} of {len(values)} splits" * (len(known) < len(values))
    return float(median if metric.startswith("DLR") else known.mean()), float(lower), float(upper), note


class AtPrevalence(Refitting):
    name = "at_prevalence"
    title = "Performance at the target prevalence"
    caption = (
        "In each split, the methods are fitted and shifted to the target prevalence, and the test subjects "
        "that every method scored are resampled to it, ignoring site. Figures are means over the splits "
        "(medians, for the diagnostic likelihood ratios), with the range of 95% of the splits. Gains are "
        "over the comparator."
    )
    order = 52
    shown = ("at_prevalence", "at_prevalence_rules")

    repeats: int = Field(200, ge=1, le=1000)
    test_share: float | None = Field(1 / 3, gt=0, lt=1)
    prevalence: Share | None = None
    samples: int = Field(500, ge=1, le=10_000)
    size: int = Field(100, ge=2, le=100_000)
    paper_cutoff: bool = False

    def _target(self, setup: Setup) -> float:
        stated = {self.prevalence or recipe.prevalence for recipe in self.recipes(setup).values()}
        if len(stated) > 1 or not (prevalence := stated.pop()):
            raise PlanError(
                "The methods have no one target prevalence. Set `prevalence`, here or for the study."
            )
        if not 0 < round(prevalence * self.size) < self.size:
            raise PlanError("A sample this small would lack cases or controls. Raise it.", ("size",))
        if self.samples * self.size > MOST_DRAWN:
            raise PlanError(f"`samples` times `size` is over {MOST_DRAWN:,}. Lower one.", ("samples",))
        return prevalence

    def tasks(self, setup: Setup) -> Mapping[Hashable, Sequence[Task]]:
        prevalence, splits = self._target(setup), self.splits(setup)
        return {
            label: [Task(replace(recipe, prevalence=prevalence), split, setup.seed) for split in splits]
            for label, recipe in self.recipes(setup).items()
        }

    def _by_split(self, setup: Setup, extra: Extra) -> dict[Hashable, list[Figures]]:
        """All methods get the same samples, of the subjects that all of them scored."""
        cases, found = round(self._target(setup) * self.size), dict[Hashable, list[Figures]]()
        for number, done in enumerate(zip(*extra.values(), strict=True)):
            every = [Predictions.of(setup.sample, task.split, fit) for task, fit in done]
            scored = ~np.isnan(np.sum([one.score for one in every], axis=0))
            tested = {label: one.where(scored) for label, one in zip(extra, every, strict=True)}
            if len(set(y := every[0].y[scored])) < 2:
                continue
            rng = np.random.default_rng(derive_seed(setup.seed, self.name, number))
            draws = Draws.of(y == 1, cases, self.size - cases, self.samples, rng)
            for label, one in tested.items():
                rival = tested.get(setup.compare_to) if label != setup.compare_to else None
                found.setdefault(label, []).append(
                    split_figures(draws, replace(one, rival=rival), setup.limits)
                )
        return found

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        rows = [
            (
                label,
                len(splits),
                rule,
                metric,
                *_across_splits(metric, np.array([s[rule, metric] for s in splits])),
            )
            for label, splits in self._by_split(evidence.setup, extra).items()
            for rule, metric in splits[0]
            if self.paper_cutoff or rule != OPTIMISTIC
        ]
        table = pd.DataFrame(rows, columns=["method", "splits", "rule", *FIGURE])
        ruled = table["rule"] != ""
        tables = {
            self.name: table[~ruled].drop(columns="rule"),
            "at_prevalence_rules": table[ruled].drop(columns="splits"),
        }
        return tables if rows else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        rules = tables["at_prevalence_rules"]
        table = pd.concat([tables[self.name], rules[rules["rule"] == OWN_CUTOFF]])
        labels = [wrapped(method) for method in table["method"].unique()]
        height = 0.7 + len(labels) * (0.15 + 0.13 * max(label.count("\n") + 1 for label in labels))
        with canvas.figure(self.name, (3.6, height), len(DRAWN), 2, sharey=True) as panels:
            for axes, (metric, title) in zip(panels, DRAWN.items(), strict=True):
                rows = table[table["metric"] == metric]
                y, colours = np.arange(len(rows)), [*map(canvas.colour, rows["method"])]
                axes.hlines(y, rows["lower"], rows["upper"], colours, linewidth=2)
                axes.scatter(rows["estimate"], y, 25, colours)
                axes.set_yticks(y, labels)
                axes.set(xlabel=title, xlim=(0, 1.02), ylim=(len(y) - 0.4, -0.6))
