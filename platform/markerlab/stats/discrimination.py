"""The ROC curve and its area. A higher score always means a case; ties count half."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Flags, Floats
from markerlab.stats.estimate import ALPHA, Estimate
from markerlab.stats.inputs import lacking, outcome_and_score


def _beaten(others: Floats, scores: Floats) -> Floats:
    ordered = np.sort(others)
    return (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")) / 2


def strata(case: Flags, site: ArrayLike | None) -> list[tuple[Flags, Flags]]:
    """The cases and the controls of each site that has both."""
    sites = [np.True_] if site is None else [np.asarray(site) == name for name in np.unique(site)]
    pairs = [(case & here, ~case & here) for here in sites]
    return [(cases, controls) for cases, controls in pairs if cases.any() and controls.any()]


def concordance(case: Flags, score: Floats, site: ArrayLike | None = None) -> float:
    """The AUC alone, unchecked, for inner loops. NaN if there is no pair to compare."""
    groups = strata(case, site)
    pairs = sum(int(cases.sum()) * int(controls.sum()) for cases, controls in groups)
    won = sum(float(_beaten(score[controls], score[cases]).sum()) for cases, controls in groups)
    return won / pairs if pairs else math.nan


def _delong(case: Flags, site: ArrayLike | None, score: Floats, minus: Floats | None = None) -> Estimate:
    groups = strata(case, site)
    if not groups:
        return Estimate(note=lacking(case) or "no site has both cases and controls")

    def placements(values: Floats, cases: Flags, controls: Flags) -> list[Floats]:
        ill, well = values[cases], values[controls]
        return [_beaten(well, ill) / len(well), 1 - _beaten(ill, well) / len(ill)]

    by_site = [placements(score, *group) for group in groups]
    if minus is not None:
        for own, group in zip(by_site, groups, strict=True):
            own[:] = [a - b for a, b in zip(own, placements(minus, *group), strict=True)]
    pairs = np.array([len(ill) * len(well) for ill, well in by_site], dtype=float)
    estimate = float(pairs @ [ill.mean() for ill, _ in by_site] / pairs.sum())
    variance = 0.0
    for side in (0, 1):
        # A site with one case shows no spread of its own, so it borrows that of all sites.
        everyone = np.concatenate([own[side] for own in by_site])
        borrowed = everyone.var(ddof=1) if len(everyone) > 1 else math.nan
        for weight, own in zip(pairs / pairs.sum(), by_site, strict=True):
            variance += (
                weight**2 * (own[side].var(ddof=1) if len(own[side]) > 1 else borrowed) / len(own[side])
            )
    return Estimate.wald(estimate, math.sqrt(variance), within=(0 if minus is None else -1, 1))


def auc(y: ArrayLike, score: ArrayLike, *, site: ArrayLike | None = None) -> Estimate:
    """Area under the ROC curve, with DeLong's interval (Biometrics 1988;44:837).

    With `site`, a case is compared only with the controls of its own site. When the classes do not
    overlap DeLong's interval has no width; the exact bound from independent pairs replaces it.
    """
    case, values = outcome_and_score(y, score)
    result = _delong(case, site, values)
    if result.estimate not in (0, 1):
        return result
    pairs = sum(min(cases.sum(), controls.sum()) for cases, controls in strata(case, site))
    bound = float((ALPHA / 2) ** (1 / pairs))
    lower, upper = (bound, 1.0) if result.estimate == 1 else (0.0, 1 - bound)
    return replace(result, lower=lower, upper=upper, se=0.0, note="the classes do not overlap: exact bound")


def auc_difference(
    y: ArrayLike, score: ArrayLike, other: ArrayLike, *, site: ArrayLike | None = None
) -> Estimate:
    """AUC of `score` minus that of `other` on the same subjects; `.p` is DeLong's paired test."""
    case, values = outcome_and_score(y, score)
    return _delong(case, site, values, outcome_and_score(y, other)[1])


@dataclass(frozen=True)
class RocCurve:
    """A point per distinct score, from calling nobody positive to calling everybody positive."""

    lowest_positive: Floats
    sensitivity: Floats
    specificity: Floats


def roc_curve(y: ArrayLike, score: ArrayLike) -> RocCurve:
    case, values = outcome_and_score(y, score)
    if reason := lacking(case):
        raise ValueError(f"An ROC curve needs cases and controls, and there are {reason}.")
    distinct, position = np.unique(-values, return_inverse=True)
    hits, alarms = (
        np.r_[0, np.bincount(position[rows], minlength=len(distinct)).cumsum()] for rows in (case, ~case)
    )
    return RocCurve(np.r_[np.inf, -distinct], hits / hits[-1], 1 - alarms / alarms[-1])


def youden_cutoff(y: ArrayLike, score: ArrayLike) -> float:
    """The cutoff that maximises sensitivity + specificity, when scores above it are positive.

    It lies midway between two neighbouring scores. Of tied cutoffs it is the most sensitive. If all
    scores are equal, none is above it.
    """
    curve = roc_curve(y, score)
    youden = (curve.sensitivity + curve.specificity)[1:-1]
    if not len(youden):
        return float(curve.lowest_positive[-1])
    best = 1 + np.flatnonzero(youden >= youden.max() - 1e-14)[-1]
    above, below = curve.lowest_positive[best : best + 2]
    middle = below / 2 + above / 2
    return float(middle if middle < above else below)
