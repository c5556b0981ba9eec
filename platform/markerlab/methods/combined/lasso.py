"""The LASSO path of logistic regression, by coordinate descent (Friedman, Hastie and Tibshirani, 2010).

It minimises mean log loss + penalty * sum(|weights|). Each penalty starts from the solution of the one
before, which scikit-learn's liblinear cannot do; a study solves many thousands of these paths.
"""

import numpy as np

from markerlab.arrays import Floats
from markerlab.compiled import kernel


@kernel
def _descend(
    features: Floats, curvature: Floats, residual: Floats, beta: Floats, penalty: float, tolerance: float
) -> float:
    """Solve one weighted least-squares LASSO in place. Returns how far the weights moved."""
    rows, start = len(residual), beta.copy()
    scale = np.zeros(len(beta))
    everyone = True
    for _ in range(10_000):
        largest = 0.0
        for j in range(len(beta)):
            if j and not everyone and beta[j] == 0:
                continue
            x, limit = features[j], penalty if j else 0.0
            slope = np.dot(x, residual) / rows
            if beta[j] == 0 and abs(slope) <= limit:
                continue
            if scale[j] == 0:
                scale[j] = np.dot(x * curvature, x) / rows
            pull = slope + scale[j] * beta[j]
            step = np.sign(pull) * max(abs(pull) - limit, 0.0) / scale[j] - beta[j]
            beta[j] += step
            for i in range(rows):
                residual[i] -= step * curvature[i] * x[i]
            largest = max(largest, scale[j] * step**2)
        if largest < tolerance and everyone:
            break
        everyone = largest < tolerance  # the active features have settled, so look at all again
    return float((scale * (beta - start) ** 2).max())


@kernel
def _path(features: Floats, y: Floats, penalties: Floats, tolerance: float) -> Floats:
    beta, path = np.zeros(len(features)), np.empty((len(penalties), len(features)))
    beta[0] = np.log(y.mean() / (1 - y.mean()))
    for position, penalty in enumerate(penalties):
        for _ in range(100):
            risk = 1 / (1 + np.exp(-np.dot(beta, features)))
            curvature = np.maximum(risk * (1 - risk), 1e-5)
            if _descend(features, curvature, y - risk, beta, penalty, tolerance) < tolerance:
                break
        path[position] = beta
    return path


def lasso_path(X: Floats, y: Floats, penalties: Floats, tolerance: float = 1e-7) -> Floats:
    """A row for each of the falling `penalties`: the intercept, then the weights."""
    return _path(np.ascontiguousarray(np.vstack([np.ones(len(X)), X.T])), y, penalties, tolerance)
