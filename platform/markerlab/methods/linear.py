"""Least squares on the outcome."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Floats
from markerlab.errors import FitError
from markerlab.methods.binary import BinaryClassifier, weighted_sum
from markerlab.methods.declaration import Method, between


class LeastSquares(BinaryClassifier):
    """Regresses +1 for a case and -1 for a control on the features, with a ridge penalty `alpha`.

    With no penalty and more features than rows, it takes the solution of least norm.
    """

    def __init__(self, alpha: float = 0.0) -> None:
        self.alpha = alpha

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, case = self._training_data(X, y)
        if not self.alpha >= 0:
            raise FitError("`alpha` must not be negative.")
        centre, target = values.mean(axis=0), 2.0 * case - 1
        left, singular, right = np.linalg.svd(values - centre, full_matrices=False)
        rank = singular > singular[0] * 1e-10
        gain = singular[rank] / (singular[rank] ** 2 + self.alpha)
        self.coef_ = ((target @ left[:, rank] * gain) @ right[rank])[None]
        self.intercept_ = target.mean() - self.coef_ @ centre
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        return weighted_sum(self._scoring_data(X), self.coef_[0]) + float(self.intercept_[0])


METHOD = Method("linear", LeastSquares, __name__, space={"alpha": between(0.01, 1e4, log=True)})
