"""How a new risk moves subjects between the low, intermediate and high bands of an old one."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Floats, Ints
from markerlab.stats.estimate import Estimate
from markerlab.stats.inputs import outcome_and_risk

_MOVE = np.sign(np.arange(3) - np.arange(3)[:, None])


@dataclass(frozen=True)
class Improvement:
    """The net share moved the right way: cases up, controls down, and the sum of the two."""

    cases: Estimate
    controls: Estimate

    @property
    def total(self) -> Estimate:
        if not (self.cases.defined and self.controls.defined):
            return Estimate(note=self.cases.note or self.controls.note)
        se = math.hypot(self.cases.se, self.controls.se)
        return Estimate.wald(self.cases.estimate + self.controls.estimate, se)


def reclassification_tables(
    y: ArrayLike, old: ArrayLike, new: ArrayLike, low: float, high: float
) -> tuple[Ints, Ints]:
    """Counts by [old band][new band], of cases and of controls. A risk at an edge is intermediate."""
    if not 0 <= low <= high <= 1:
        raise ValueError(f"Bands need 0 <= low <= high <= 1, and these are {low} and {high}.")
    (case, before), (_, after) = outcome_and_risk(y, old), outcome_and_risk(y, new)
    was, now = ((risk >= low).astype(int) + (risk > high) for risk in (before, after))
    controls, cases = np.bincount(9 * case + 3 * was + now, minlength=18).reshape(2, 3, 3)
    return cases, controls


def _net(table: Floats, sign: int, who: str) -> Estimate:
    if not (n := table.sum()):
        return Estimate(note=f"no {who}")
    net = float((table * _MOVE).sum() / n)
    return Estimate.wald(sign * net, math.sqrt((table * (_MOVE - net) ** 2).sum()) / n, within=(-1, 1))


def nri(cases: ArrayLike, controls: ArrayLike) -> Improvement:
    """The net reclassification improvement, from the two tables, with Wald intervals."""
    return Improvement(_net(np.asarray(cases), 1, "cases"), _net(np.asarray(controls), -1, "controls"))


def _corrected(table: Floats, sign: int, who: str) -> Estimate:
    if not table[1].sum():
        return Estimate(note=f"no {who} were intermediate")
    # Both terms are ratios of sums over cells, so the delta method gives each cell's influence.
    row = np.outer([0, 1, 0], np.ones(3))
    net, influence = 0.0, np.zeros((3, 3))
    for weight, moved, among in ((1, row * _MOVE, row), (-1, row * _MOVE + (row * _MOVE).T, row + row.T)):
        n = (table * among).sum()
        share = float((table * moved).sum() / n)
        net, influence = net + weight * share, influence + weight * (moved - share * among) / n
    return Estimate.wald(sign * net, math.sqrt((table * influence**2).sum()))


def clinical_nri(cases: ArrayLike, controls: ArrayLike) -> Improvement:
    """The NRI among those who were intermediate, less its value in the table made symmetric.

    That removes what a second, equally noisy copy of the old risk would earn.
    """
    return Improvement(
        _corrected(np.asarray(cases), 1, "cases"), _corrected(np.asarray(controls), -1, "controls")
    )
