"""The metrics that every design reports, and what a design must know to combine them."""

from collections.abc import Callable
from dataclasses import dataclass

from markerlab import stats
from markerlab.stats.estimate import Estimate
from markerlab.validation.predictions import Predictions


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    measure: Callable[[Predictions], Estimate]
    """The figure on one test set."""
    within: tuple[float, float] = (0, 1)
    higher_is_better: bool = True
    subjects: Callable[[int, int], float] | None = None
    """For a share: from the cases and controls, the most independent trials that it can rest on."""
    across_sites: bool = False
    """Whether it compares subjects of different sites, and so has no figure for one site."""


def _auc_subjects(cases: int, controls: int) -> float:
    # By chance alone the variance is (1/cases + 1/controls) / 12, which is that of this many trials.
    return 3 * cases * controls / (cases + controls)


def _auc_gain(fold: Predictions) -> Estimate:
    assert fold.rival
    return stats.auc_difference(fold.y, fold.score, fold.rival.score, site=fold.site)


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
        Metric("brier", "Brier score", lambda p: stats.brier(p.y, p.risk), higher_is_better=False),
    )
}

DIFFERENCES = {"auc": Metric("auc", "AUC", _auc_gain, within=(-1, 1))}
"""Paired differences from the comparator."""
