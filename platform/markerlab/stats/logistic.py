"""Logistic regression by Newton's method, for the many small fits that a study makes."""

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.special import expit

from markerlab.arrays import Floats
from markerlab.errors import FitError


def fit_logistic(X: Floats, target: Floats, penalty: float = 0.0, start: Floats | None = None) -> Floats:
    """Minimise the summed log loss plus `penalty` / 2 times the squared slopes.

    Returns the intercept, then the slopes, as `start` has them. `target` may be any value from 0 to 1.
    """
    design = np.empty((len(X), X.shape[1] + 1), order="F")
    design[:, 0], design[:, 1:] = 1, X
    ridge = np.full(design.shape[1], penalty)
    ridge[0] = 0

    def loss(beta: Floats, eta: Floats) -> float:
        softplus = np.log1p(np.exp(-np.abs(eta))) + np.maximum(eta, 0)  # `logaddexp` is not vectorised
        return float(softplus.sum() - target @ eta + ridge @ beta**2 / 2)

    beta = np.zeros(design.shape[1]) if start is None else start
    eta = design @ beta
    current = loss(beta, eta)
    for _ in range(200):
        risk = expit(eta)
        gradient = design.T @ (risk - target) + ridge * beta
        hessian = (design.T * (risk * (1 - risk))) @ design + np.diag(ridge)
        _, step, singular = dposv(hessian, gradient)
        if singular:
            step = np.linalg.lstsq(hessian, gradient)[0]
        if gradient @ step < 1e-10 * (1 + current):
            return np.asarray(beta - step)
        for _ in range(50):
            eta = design @ (beta - step)
            if (trial := loss(beta - step, eta)) <= current:
                break
            step /= 2
        beta, current = beta - step, trial
    raise FitError("Logistic regression did not converge. Use a stronger penalty or fewer features.")
