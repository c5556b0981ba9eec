"""Checks on how a model was developed: sample size, overfitting and the stability of its selection."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

SHRINKAGE, MARGIN = 0.9, 0.05


@dataclass(frozen=True)
class SampleSize:
    """Subjects needed for at most 10% shrinkage, 0.05 optimism in R2, and the mean risk within 0.05."""

    shrinkage: int
    optimism: int
    mean_risk: int

    @property
    def minimum(self) -> int:
        return max(self.shrinkage, self.optimism, self.mean_risk)


def highest_r2(prevalence: float) -> float:
    """The Cox-Snell R2 of a perfect model."""
    if not 0 < prevalence < 1:
        raise ValueError(f"A prevalence lies between 0 and 1, and {prevalence} does not.")
    return float(1 - (prevalence**prevalence * (1 - prevalence) ** (1 - prevalence)) ** 2)


def riley_sample_size(r2: float, parameters: int, prevalence: float) -> SampleSize:
    """Riley's three criteria for a binary outcome, as in pmsampsize. `r2` is the anticipated Cox-Snell R2."""
    if not 0 < r2 < (most := highest_r2(prevalence)):
        raise ValueError(
            f"At this prevalence a Cox-Snell R2 lies between 0 and {most:.3f}, and {r2} does not."
        )

    def needed(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - r2 / shrinkage)))

    mean_risk = math.ceil((1.96 / MARGIN) ** 2 * prevalence * (1 - prevalence))
    return SampleSize(needed(SHRINKAGE), needed(r2 / (r2 + MARGIN * most)), mean_risk)


def auc_632_plus(apparent: float, out_of_bag: float) -> float:
    """Efron and Tibshirani's .632+ blend, with 0.5 as the AUC of no information.

    It lies between its two arguments, so a model worse than chance is not lifted to chance.
    """
    overfit = 1.0 if out_of_bag <= 0.5 else 0.0
    if 0.5 < out_of_bag < apparent:
        overfit = (apparent - out_of_bag) / (apparent - 0.5)
    return apparent + 0.632 / (1 - 0.368 * overfit) * (out_of_bag - apparent)


def stability(frequencies: ArrayLike, fits: int) -> float:
    """Nogueira's index, from the share of `fits` that selected each candidate feature.

    It is 1 if all fits select the same and 0 if they select at random; NaN if they select all or none.
    """
    share = np.asarray(frequencies, dtype=float)
    if fits < 2 or share.mean() in (0, 1):
        return math.nan
    return float(1 - fits / (fits - 1) * (share * (1 - share)).mean() / (share.mean() * (1 - share.mean())))
