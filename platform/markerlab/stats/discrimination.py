"""The ROC curve and its area. A higher score always means a case; ties count half."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Flags, Floats, Ints
from markerlab.stats.estimate import ALPHA, TAILS, Estimate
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


def _groups(case: Flags, site: ArrayLike | None) -> tuple[Ints, Ints]:
    """Each subject's group, and the groups' sizes. Site k has groups 2k (controls) and 2k + 1 (cases)."""
    code = np.zeros(len(case), dtype=int) if site is None else np.unique(site, return_inverse=True)[1]
    return 2 * code + case, np.bincount(2 * code + case, minlength=2 * code.max(initial=0) + 2)


def _placements(score: Floats, group: Ints, size: Ints) -> Floats:
    """For each subject, the share of its site's other class that the score orders correctly against it."""
    rank = np.unique(score, return_inverse=True)[1].astype(float)
    other = group ^ 1
    below = _beaten(rank + group * len(rank), rank + other * len(rank)) - (size.cumsum() - size)[other]
    share = below / np.maximum(size[other], 1)
    return np.asarray(np.where(group & 1, share, 1 - share))


def _centred(values: Floats, group: Ints, size: Ints) -> Floats:
    return np.asarray(values - (np.bincount(group, values, len(size)) / np.maximum(size, 1))[group])


def auc_influence(case: Flags, score: Floats, site: ArrayLike | None = None) -> Floats:
    """Each subject's part in the AUC's sampling error. Two scores' AUCs correlate as these do."""
    group, size = _groups(case, site)
    pairs = max(int(size[::2] @ size[1::2]), 1)
    return np.asarray(_centred(_placements(score, group, size), group, size) * size[group ^ 1] / pairs)


def _delong(case: Flags, site: ArrayLike | None, score: Floats, minus: Floats | None = None) -> Estimate:
    group, size = _groups(case, site)
    if not (pairs := size[::2] @ size[1::2]):
        return Estimate(note=lacking(case) or "no site has both cases and controls")
    placed = _placements(score, group, size) - (0 if minus is None else _placements(minus, group, size))
    partners = size[group ^ 1]
    spread = np.bincount(group, _centred(placed, group, size) ** 2, len(size)) / np.maximum(size - 1, 1)
    # A site with one case shows no spread of its own, so it borrows that of all sites.
    for side in set(group[(size[group] == 1) & (partners > 0)] & 1):
        everyone = placed[(case == side) & (partners > 0)]
        spread[side::2][size[side::2] == 1] = everyone.var(ddof=1) if len(everyone) > 1 else math.nan
    se = math.sqrt(spread[group] @ (partners / pairs) ** 2)
    estimate = float(placed[case] @ partners[case] / pairs)
    return Estimate.wald(estimate, se, within=(0 if minus is None else -1, 1))


def _resampled(
    result: Estimate,
    case: Flags,
    site: ArrayLike | None,
    scores: list[Floats],
    samples: int | None,
    seed: int,
) -> Estimate:
    """The percentile interval in place of DeLong's, of one AUC or of the first minus the second."""
    if samples is None or math.isnan(result.se):
        return result
    from markerlab.stats.resampling import resampled_aucs  # loads the compiler

    drawn = resampled_aucs(strata(case, site), scores, samples, seed)
    figures = drawn[0] - drawn[1:].sum(axis=0)
    lower, upper = np.quantile(figures, TAILS).tolist()
    return Estimate(result.estimate, lower, upper, float(figures.std(ddof=1)))


def auc(
    y: ArrayLike,
    score: ArrayLike,
    *,
    site: ArrayLike | None = None,
    bootstrap: int | None = None,
    seed: int = 0,
) -> Estimate:
    """Area under the ROC curve, with DeLong's interval (Biometrics 1988;44:837).

    With `site`, a case is compared only with the controls of its own site. With `bootstrap`, the interval
    is the percentile one from that many samples, drawn within class and site. When the classes do not
    overlap neither interval has any width; the exact bound from independent pairs replaces it.
    """
    case, values = outcome_and_score(y, score)
    result = _delong(case, site, values)
    if result.estimate not in (0, 1):
        return _resampled(result, case, site, [values], bootstrap, seed)
    pairs = sum(min(cases.sum(), controls.sum()) for cases, controls in strata(case, site))
    bound = float((ALPHA / 2) ** (1 / pairs))
    lower, upper = (bound, 1.0) if result.estimate == 1 else (0.0, 1 - bound)
    return replace(result, lower=lower, upper=upper, se=0.0, note="the classes do not overlap: exact bound")


def auc_difference(
    y: ArrayLike,
    score: ArrayLike,
    other: ArrayLike,
    *,
    site: ArrayLike | None = None,
    bootstrap: int | None = None,
    seed: int = 0,
) -> Estimate:
    """AUC of `score` minus that of `other` on the same subjects.

    `.p` is DeLong's paired test or, with `bootstrap`, the difference over its bootstrap SD, as in pROC.
    """
    case, values = outcome_and_score(y, score)
    rival = outcome_and_score(y, other)[1]
    return _resampled(_delong(case, site, values, rival), case, site, [values, rival], bootstrap, seed)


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
