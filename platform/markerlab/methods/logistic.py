"""Ridge logistic regression."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression

from markerlab.arrays import Floats
from markerlab.errors import FitError
from markerlab.methods.binary import RiskClassifier, weighted_sum
from markerlab.methods.declaration import Method, Params, between
from markerlab.stats.logistic import fit_logistic

NEWTON_RANK = 250  # beyond this, forming the Hessian costs more than L-BFGS's extra steps


def _newton(X: Floats, target: Floats, penalty: float, start: Floats | None) -> Floats:
    if X.shape[1] <= len(X):
        return fit_logistic(X, target, penalty, start)
    # Ridge weights lie in the span of the rows, so a wide problem is solved exactly in that small basis.
    variance, basis = np.linalg.eigh(X @ X.T)
    kept = variance > variance[-1] * 1e-12
    length, basis = np.sqrt(variance[kept]), basis[:, kept]
    beta = fit_logistic(basis * length, target, penalty)
    return np.concatenate([beta[:1], basis @ (beta[1:] / length) @ X])


class Logistic(RiskClassifier):
    """The model of scikit-learn's `LogisticRegression(C=C)`: a smaller `C` is a stronger penalty."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._solve(X, y, None)

    def retuned(self, params: Params, X: ArrayLike, y: ArrayLike) -> Self:
        """The fit for other parameters, in fewer steps because it starts from this one."""
        return type(self)(**params)._solve(X, y, np.concatenate([self.intercept_, self.coef_[0]]))

    def _solve(self, X: ArrayLike, y: ArrayLike, start: Floats | None) -> Self:
        values, case = self._training_data(X, y)
        if not (isinstance(self.C, int | float) and self.C > 0):
            raise FitError("C must be a positive number.")
        if min(values.shape) <= NEWTON_RANK:
            beta = _newton(values, case.astype(float), 1 / self.C, start)
        else:
            solved = LogisticRegression(C=self.C, tol=1e-6, max_iter=5000).fit(values, case)
            beta = np.r_[solved.intercept_, solved.coef_[0]]
        self.intercept_, self.coef_ = beta[:1], beta[None, 1:]
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        return weighted_sum(self._scoring_data(X), self.coef_[0]) + float(self.intercept_[0])


METHOD = Method(
    "logistic",
    Logistic,
    __name__,
    space={"C": between(1e-4, 100.0, log=True)},
    retune=Logistic.retuned,
    gives_risk=True,
)
