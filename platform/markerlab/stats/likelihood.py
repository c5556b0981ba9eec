"""Logistic regression by maximum likelihood, and likelihood-ratio tests between nested models."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from markerlab.arrays import Flags, Floats
from markerlab.errors import FitError
from markerlab.stats.logistic import fit_logistic


@dataclass(frozen=True)
class Regression:
    """A column that those before it explain has a slope of 0, and is not counted in `terms`."""

    intercept: float
    slopes: Floats
    terms: int
    deviance: float
    separated: bool


def _informative(X: Floats) -> Flags:
    kept, basis = np.ptp(X, axis=0) > 0, np.empty((len(X), 0))
    for position in np.flatnonzero(kept):
        column = (X[:, position] - X[:, position].mean()) / X[:, position].std()
        rest = column - basis @ (basis.T @ column)
        kept[position] = rest.std() > 1e-6
        if kept[position]:
            basis = np.c_[basis, rest / np.linalg.norm(rest)]
    return np.asarray(kept)


def _separable(X: Floats, case: Flags) -> bool:
    """Whether some direction moves subjects toward their class and none away (Konis, 2007)."""
    from scipy.optimize import linprog

    signed = np.c_[np.ones(len(X)), X] * np.where(case, -1, 1)[:, None]
    best = linprog(signed.sum(axis=0), signed, np.zeros(len(X)), bounds=(-1, 1))
    return bool(not best.success or best.fun < -1e-6)


def regress(X: Floats, case: Flags) -> Regression:
    """If the classes are separated, no maximum exists, and the standardised slopes get a ridge of 1."""
    kept, target = _informative(X), case.astype(float)
    centre, spread = X[:, kept].mean(axis=0), X[:, kept].std(axis=0)
    Z = (X[:, kept] - centre) / spread
    try:
        beta = fit_logistic(Z, target)
        separated = bool(np.abs(beta[0] + Z @ beta[1:]).max() > 12) and _separable(Z, case)
    except FitError:
        separated = True
    if separated:
        beta = fit_logistic(Z, target, penalty=1.0)
    log_odds, slopes = beta[0] + Z @ beta[1:], np.zeros(X.shape[1])
    slopes[kept] = beta[1:] / spread
    deviance = 2 * float(np.logaddexp(0, np.where(case, -log_odds, log_odds)).sum())
    return Regression(float(beta[0] - slopes[kept] @ centre), slopes, int(kept.sum()), deviance, separated)


def likelihood_ratio_test(smaller: Regression, larger: Regression) -> tuple[float, int, float, str]:
    """Chi-square, degrees of freedom, p, and why there is no test if there is none."""
    df = larger.terms - smaller.terms
    if smaller.separated or larger.separated:
        return math.nan, df, math.nan, "the classes are separated"
    if df <= 0:
        return math.nan, df, math.nan, "it adds no term"
    statistic = max(smaller.deviance - larger.deviance, 0.0)
    return statistic, df, float(chdtrc(df, statistic)), ""
