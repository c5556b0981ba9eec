"""Allowing for having looked more than once."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtrit

from markerlab.arrays import Floats
from markerlab.stats.estimate import ALPHA, Estimate, Scale, quantile

DRAWS = 100_000


def holm(p: ArrayLike) -> Floats:
    """Holm's step-down adjustment. A missing p-value stays missing, and is not counted."""
    adjusted = np.array(p, dtype=float)
    order = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    adjusted[order] = np.maximum.accumulate(adjusted[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def simultaneous_tail(correlation: ArrayLike) -> float:
    """The tail that each of several one-sided bounds may have, for all to hold with probability 97.5%.

    It is that of the largest of normal errors with this correlation, found from a fixed set of draws.
    """
    matrix = np.atleast_2d(correlation)
    if (matrix > 1 - 1e-9).all():
        return ALPHA / 2
    errors = np.random.default_rng(0).multivariate_normal(np.zeros(len(matrix)), matrix, DRAWS, method="eigh")
    tail = ndtr(-np.quantile(errors.max(axis=1), 1 - ALPHA / 2))
    return float(np.clip(tail, ALPHA / 2 / len(matrix), ALPHA / 2))


def after_selection(figure: Estimate, tail: float, scale: Scale = "plain") -> Estimate:
    """The figure with bounds that each leave `tail`, so that they hold even if it was picked as the best."""
    return figure.widened(float(stdtrit(figure.df, 1 - tail)) / quantile(figure.df), scale)


def permutation_p(observed: float, shuffled: ArrayLike) -> float:
    """(1 + shuffles as good) / (1 + shuffles). A shuffle with no figure counts as good."""
    null = np.asarray(shuffled, dtype=float)
    return (
        math.nan
        if math.isnan(observed)
        else float((1 + (~(null < observed - 1e-12)).sum()) / (1 + len(null)))
    )
