"""Stacking: the log odds that other methods give, weighted by how well they did out of fold."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit

from markerlab.arrays import Floats
from markerlab.cohort.cohort import Origin
from markerlab.methods.binary import BinaryClassifier, weighted_sum
from markerlab.methods.declaration import Method, Preprocessing, between


class Stack(BinaryClassifier):
    """Ridge logistic regression with no negative weight, so that no member's direction is flipped.

    Each site gets its own intercept while the weights are fitted: a member earns nothing for telling
    sites apart.
    """

    def __init__(self, penalty: float = 5.0) -> None:
        self.penalty = penalty

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on features that point the wrong way
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, origin: Origin | None = None) -> Self:
        values, case = self._training_data(X, y)
        site = np.unique((origin or Origin.independent(len(case))).site, return_inverse=True)[1]
        members, sites = values.shape[1], site.max() + 1
        ridge = np.r_[np.full(members, self.penalty), np.full(sites, 0.01)]  # finite for a one-class site

        def loss(beta: Floats) -> tuple[float, Floats]:
            eta = values @ beta[:members] + beta[members:][site]
            residual = expit(eta) - case
            gradient = np.r_[residual @ values, np.bincount(site, residual)] + ridge * beta
            return np.logaddexp(0, eta).sum() - eta[case].sum() + ridge @ beta**2 / 2, gradient

        bounds = [(0, None)] * members + [(None, None)] * sites
        beta = minimize(loss, np.zeros(len(ridge)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12).x
        self.coef_, self.intercept_ = beta[None, :members], beta[members:][site].mean(keepdims=True)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        return weighted_sum(self._scoring_data(X), self.coef_[0]) + float(self.intercept_[0])


METHOD = Method(
    "ensemble",
    Stack,
    __name__,
    space={"penalty": between(0.1, 100.0, log=True)},
    preprocessing=Preprocessing(scale="none"),
    combines="log_odds",
)
