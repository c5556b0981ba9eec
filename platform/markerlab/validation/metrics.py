"""The metrics that every design reports, and what a design must know to combine them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from markerlab import stats
from markerlab.stats.estimate import Estimate, Scale
from markerlab.validation.predictions import Predictions, counts

ANY, POSITIVE = (-math.inf, math.inf), (0, math.inf)


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    measure: Callable[[Predictions], Estimate]
    """The figure on one test set."""
    within: tuple[float, float] = (0, 1)
    higher_is_better: bool | None = True
    """None if it is best at some value between, and so cannot rank methods."""
    subjects: Callable[[int, int], float] | None = None
    """For a share: from the cases and controls, the most independent trials that it can rest on."""
    across_sites: bool = False
    """Whether it compares subjects of different sites, and so has no figure for one site."""
    by_fold: bool = True
    """Whether the mean over small test sets is sound. If not, it is measured on all of them together."""
    follows_prevalence: bool = False
    """Stratified test sets all have the cohort's prevalence, so their spread hides the doubt about that."""
    shows_risks: bool = False
    """Whether the risks of a very few subjects could be worked out from it."""
    dependence: float = 1.6
    """When subjects take turns at training and testing, a chance pattern counts in both roles. On weak
    signal that up to doubles the variance of the mean, which the spread between test sets cannot show.
    experiments/intervals.py measures the intervals that this allowance gives."""

    @property
    def scale(self) -> Scale:
        return "share" if self.within == (0, 1) else "ratio" if self.within == POSITIVE else "plain"

    def clipped(self, figure: Estimate) -> Estimate:
        lower, upper = np.clip([figure.lower, figure.upper], *self.within).tolist()
        return replace(figure, lower=lower, upper=upper)


def _merging(name: str, title: str, measure: Callable[[Predictions], Estimate], **rest: Any) -> Metric:
    return Metric(name, title, measure, by_fold=False, **rest)


def _auc_subjects(cases: int, controls: int) -> float:
    # By chance alone the variance is (1/cases + 1/controls) / 12, which is that of this many trials.
    return 3 * cases * controls / (cases + controls)


def _ratio(of: bool, fold: Predictions) -> Estimate:
    copies = len(fold.y) / max(sum(counts([fold])), 1)
    return stats.likelihood_ratio(fold.y, fold.positive, of=of, copies=copies)


def _auc_gain(fold: Predictions, bootstrap: int | None = None) -> Estimate:
    assert fold.rival
    return stats.auc_difference(fold.y, fold.score, fold.rival.score, site=fold.site, bootstrap=bootstrap)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("auc", "AUC", lambda p: stats.auc(p.y, p.score, site=p.site), subjects=_auc_subjects),
        Metric(
            "auc_pooled",
            "AUC ignoring site",
            lambda p: stats.auc(p.y, p.score),
            subjects=_auc_subjects,
            across_sites=True,
        ),
        Metric(
            "sensitivity",
            "Sensitivity",
            lambda p: stats.sensitivity(p.y, p.positive),
            subjects=lambda cases, _: cases,
        ),
        Metric(
            "specificity",
            "Specificity",
            lambda p: stats.specificity(p.y, p.positive),
            subjects=lambda _, controls: controls,
        ),
        Metric(
            "brier",
            "Brier score",
            lambda p: stats.brier(p.y, p.risk),
            higher_is_better=False,
            follows_prevalence=True,
            shows_risks=True,
        ),
        Metric(
            "accuracy",
            "Accuracy",
            lambda p: stats.accuracy(p.y, p.positive),
            subjects=lambda cases, controls: cases + controls,
        ),
        _merging("average_precision", "Average precision", lambda p: stats.average_precision(p.y, p.score)),
        _merging("ppv", "PPV", lambda p: stats.ppv(p.y, p.positive)),
        _merging("npv", "NPV", lambda p: stats.npv(p.y, p.positive)),
        _merging("lr_positive", "LR+", partial(_ratio, True), within=POSITIVE),
        _merging(
            "lr_negative",
            "LR-",
            partial(_ratio, False),
            within=POSITIVE,
            higher_is_better=False,
        ),
        _merging(
            "calibration_slope",
            "Calibration slope",
            lambda p: stats.calibration_slope(p.y, p.risk),
            shows_risks=True,
            within=ANY,
            higher_is_better=None,
        ),
        _merging(
            "calibration_intercept",
            "Calibration intercept",
            lambda p: stats.calibration_intercept(p.y, p.risk),
            shows_risks=True,
            within=ANY,
            higher_is_better=None,
        ),
        _merging(
            "oe_ratio",
            "O:E",
            lambda p: stats.oe_ratio(p.y, p.risk),
            shows_risks=True,
            within=POSITIVE,
            higher_is_better=None,
        ),
    )
}

DIFFERENCES = {"auc": Metric("auc", "AUC", _auc_gain, within=(-1, 1), dependence=2)}
"""Paired differences from the comparator. Signal that both share cancels, so they get the whole allowance."""
RESAMPLED_GAIN = replace(DIFFERENCES["auc"], name="auc_bootstrap", measure=lambda p: _auc_gain(p, 2000))
"""The paired bootstrap. It holds the fits fixed, so it suits only a design that tests each site once."""

ADJUSTED = "_adjusted"
"""Follows the primary metric's name in the row whose interval allows for picking the best method."""
P_VALUE = "p_value"
"""All that a design with shuffled outcomes reports."""
REPORTED = (*METRICS, *(name + ADJUSTED for name in METRICS), P_VALUE)
"""Every name that metrics.csv can hold."""
