"""SVM-RFE: fit, drop the feature of least squared weight, and refit from the last solution.

`X` has a row per sample, `y` is +1 or -1, and `cost` is C times the number of times that a row counts.
"""

import numpy as np

from markerlab.arrays import Floats, Ints
from markerlab.methods.boot_svm_rfe.kernel import NEGLIGIBLE, eliminate, solve


def fit_svm(X: Floats, y: Floats, cost: Floats) -> tuple[Floats, float]:
    """The weights and the intercept."""
    Z, a, wide = np.multiply(X, y[:, None], order="C"), np.zeros(len(y)), X.shape[1] > len(y)
    intercept = solve(Z @ Z.T if wide else Z, wide, y, cost, a)
    weights = a @ Z
    return np.where(np.abs(weights) > NEGLIGIBLE, weights, 0.0), intercept


def svm_rfe(X: Floats, y: Floats, cost: Floats, rng: np.random.Generator) -> Ints:
    """Each feature's position: 1 for the last one left. Ties fall at random, not by column order."""
    drawn, order = cost > 0, rng.permutation(X.shape[1])
    Z = np.multiply(X[np.ix_(drawn, order)], y[drawn, None], order="C")
    position = np.empty(len(order), dtype=np.int32)
    position[order] = eliminate(Z, y[drawn], cost[drawn])
    return position
