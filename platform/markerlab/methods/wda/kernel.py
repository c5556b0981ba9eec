"""WDA's per-feature statistics. Each input has a row per feature, sorted, with its gaps (NaN) last."""

import numpy as np

from markerlab.arrays import Floats
from markerlab.compiled import kernel


@kernel
def _observed(values: Floats) -> int:
    count = len(values)
    while count > 0 and np.isnan(values[count - 1]):
        count -= 1
    return count


@kernel
def aucs(cases: Floats, controls: Floats) -> tuple[Floats, Floats]:
    """Each feature's AUC, and the greater of it and its complement; 0.5 if a class has no value.

    AUC = 1/2 + (pairs won by the case - pairs lost) / (2 pairs). Counting in integers makes a feature
    and its mirror image tie exactly.
    """
    auc, oriented = np.full(len(cases), 0.5), np.full(len(cases), 0.5)
    for feature in range(len(cases)):
        ill, well = cases[feature], controls[feature]
        n_ill, n_well = _observed(ill), _observed(well)
        below, margin = 0, 0
        for value in ill[:n_ill]:
            while below < n_well and well[below] < value:
                below += 1
            not_above = below
            if below < n_well and well[below] == value:
                not_above = int(np.searchsorted(well[:n_well], value, side="right"))
            margin += below - (n_well - not_above)
        pairs = n_ill * n_well
        if pairs:
            auc[feature] = (pairs + margin) / (2 * pairs)
            oriented[feature] = (pairs + abs(margin)) / (2 * pairs)
    return auc, oriented


@kernel
def cutoffs(cases: Floats, controls: Floats) -> Floats:
    """Each feature's cutoff, for features that are higher in cases.

    It maximises Youden's J = controls at or below / controls - cases at or below / cases, and lies
    midway to the next value. Of tied cutoffs the lowest, which is the most sensitive, wins.
    """
    best = np.full(len(cases), np.inf)
    for feature in range(len(cases)):
        ill, well = cases[feature], controls[feature]
        n_ill, n_well = _observed(ill), _observed(well)
        missed, cleared, best_youden = 0, 0, 0
        while missed < n_ill and cleared < n_well:
            value = min(ill[missed], well[cleared])
            while missed < n_ill and ill[missed] == value:
                missed += 1
            while cleared < n_well and well[cleared] == value:
                cleared += 1
            youden = cleared * n_ill - missed * n_well
            if youden > best_youden:
                following = min(ill[missed], well[cleared]) if cleared < n_well else ill[missed]
                middle = value / 2 + following / 2
                best_youden, best[feature] = youden, middle if middle < following else value
    return best
