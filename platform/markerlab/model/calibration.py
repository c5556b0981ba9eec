"""From score to risk."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from markerlab.arrays import Floats, Ints
from markerlab.stats.logistic import fit_logistic


def standardisation(scores: Floats) -> tuple[float, float]:
    """Centre and spread; a constant score has a spread of 1."""
    known = scores[~np.isnan(scores)]
    if not len(known) or known.min() == known.max():
        return float(known[0]) if len(known) else 0.0, 1.0
    return float(known.mean()), float(known.std())


@dataclass(frozen=True)
class Calibration:
    """risk = expit(intercept + slope * (score - centre) / spread)."""

    centre: float
    spread: float
    intercept: float
    slope: float

    @classmethod
    def fit(cls, y: Ints, standardised: Floats, centre: float, spread: float) -> Self:
        """Platt's method, whose softened outcomes keep the slope finite when the classes do not overlap."""
        cases, controls = (y == 1).sum(), (y == 0).sum()
        target = np.where(y == 1, (cases + 1) / (cases + 2), 1 / (controls + 2))
        intercept, slope = fit_logistic(standardised[:, None], target, penalty=1e-9)
        if slope <= 0 or np.ptp(standardised) == 0:  # a score's direction is never flipped
            intercept, slope = logit(y.mean()), 0
        return cls(centre, spread, float(intercept), float(slope))

    def risk(self, score: Floats) -> Floats:
        return np.asarray(expit(self.intercept + self.slope * (score - self.centre) / self.spread))
