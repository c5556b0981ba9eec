from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from pydantic import Field

from markerlab import stats
from markerlab.analyses.analysis import FIGURE, Analysis, Extra, Share, Tables, cells
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.planfile import Several
from markerlab.stats.classification import at_prevalence
from markerlab.stats.curves import mirrored
from markerlab.stats.discrimination import strata
from markerlab.validation.metrics import METRICS
from markerlab.validation.predictions import Predictions, merged

AT_A_THRESHOLD = ("sensitivity", "specificity", "accuracy", "ppv", "npv", "lr_positive", "lr_negative")


class Thresholds(Analysis):
    name = "thresholds"
    title = "Cutoffs and thresholds"
    caption = (
        "At each fit's own cutoff, and calling positive a risk at or above each threshold. The second table "
        "reads the held-out ROC curve: no cutoff set beforehand is sure to reach those points."
    )
    order = 40
    always = True
    shown = ("thresholds", "operating_points")

    at: Several[Share] | None = Field(None, max_length=100)
    prevalence: Share | None = None
    specificity: Several[Share] = Field((0.9,), max_length=100)
    sensitivity: Several[Share] = Field((0.9,), max_length=100)

    def _calls(self, setup: Setup, method: str, folds: list[Predictions]) -> Iterator[tuple[object, ...]]:
        rules = {"own cutoff": folds}
        for limit in setup.limits if self.at is None else self.at:
            rules[f"risk ≥ {limit:g}"] = [replace(fold, positive=fold.risk >= limit) for fold in folds]
        for rule, called in rules.items():
            found = {
                name: setup.designs[setup.primary].combine(METRICS[name], called) for name in AT_A_THRESHOLD
            }
            if stated := self.prevalence or setup.recipes[method].prevalence:
                found[f"PPV at prevalence {stated:g}"] = at_prevalence(found["lr_positive"], stated)
                found[f"NPV at prevalence {stated:g}"] = at_prevalence(found["lr_negative"], stated, of=False)
            yield from ((method, rule, *cells(name, figure)) for name, figure in found.items())

    def _points(self, one: Predictions, inflation: float) -> Iterator[tuple[object, ...]]:
        for name, fixed, (y, score) in (
            ("sensitivity at specificity", self.specificity, (one.y, one.score)),
            ("specificity at sensitivity", self.sensitivity, mirrored(one.y, one.score)),
        ):
            band = stats.roc_band(y, score, fixed, site=one.site, bootstrap=400, inflation=inflation)
            yield from (cells(f"{name} {value:g}", band[point]) for point, value in enumerate(fixed))

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        setup, calls, points = evidence.setup, list[tuple[object, ...]](), []
        for method, folds in evidence.primary.items():
            calls += self._calls(setup, method, folds)
            one = merged(folds, keep_scores=not setup.designs[setup.primary].compares_across_sites)
            if strata(one.y == 1, one.site):
                points += [(method, *row) for row in self._points(one, evidence.inflation)]
        tables = {
            "thresholds": pd.DataFrame(calls, columns=["method", "positive_if", *FIGURE]),
            "operating_points": pd.DataFrame(points, columns=["method", *FIGURE]),
        }
        return {name: table for name, table in tables.items() if len(table)}
