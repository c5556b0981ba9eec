"""Whether risks mean what they say. Risks of exactly 0 and 1 count as EDGE and 1 - EDGE."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from markerlab.arrays import Flags, Floats
from markerlab.stats.curves import Band
from markerlab.stats.estimate import Estimate, quantile
from markerlab.stats.inputs import lacking, outcome_and_risk
from markerlab.stats.logistic import fit_logistic

EDGE = 1e-9
KNOTS = (0.05, 0.35, 0.65, 0.95)


def _log_odds(risk: ArrayLike) -> Floats:
    return np.asarray(logit(np.clip(risk, EDGE, 1 - EDGE)))


def _no_slope(case: Flags, x: Floats) -> str:
    if reason := lacking(case):
        return reason
    if np.ptp(x) < 1e-9:
        return "all risks are equal"
    apart = x[case].min() >= x[~case].max() or x[case].max() <= x[~case].min()
    return "the classes do not overlap" if apart else ""


def _regress(case: Flags, X: Floats, penalty: float = 0) -> tuple[Floats, Floats]:
    """Coefficients, the intercept first, and their covariance."""
    beta, design = fit_logistic(X, case.astype(float), penalty), np.c_[np.ones(len(X)), X]
    fitted = expit(design @ beta)
    return beta, np.linalg.pinv((design.T * (fitted * (1 - fitted))) @ design + penalty * np.eye(len(beta)))


def calibration_slope(y: ArrayLike, risk: ArrayLike) -> Estimate:
    """The slope of a logistic regression on the risks' log odds. Below 1, the risks are too extreme."""
    case, values = outcome_and_risk(y, risk)
    if reason := _no_slope(case, x := _log_odds(values)):
        return Estimate(note=reason)
    beta, covariance = _regress(case, ((x - x.mean()) / x.std())[:, None])
    return Estimate.wald(float(beta[1] / x.std()), float(math.sqrt(covariance[1, 1]) / x.std()))


def calibration_intercept(y: ArrayLike, risk: ArrayLike) -> Estimate:
    """The intercept of that regression with the slope held at 1. Above 0, the risks are too low."""
    case, values = outcome_and_risk(y, risk)
    if reason := lacking(case):
        return Estimate(note=reason)
    x = _log_odds(values)
    from scipy.optimize import brentq  # slow to import

    shift = brentq(lambda shift: expit(x + shift).sum() - case.sum(), -50, 50, xtol=1e-10)
    return Estimate.wald(shift, 1 / math.sqrt(expit(x + shift) @ expit(-x - shift)))


def oe_ratio(y: ArrayLike, risk: ArrayLike) -> Estimate:
    """Observed cases over the sum of the risks, with a binomial interval on the log scale."""
    case, values = outcome_and_risk(y, risk)
    if reason := lacking(case):
        return Estimate(note=reason)
    ratio = float(case.sum() / np.maximum(values, EDGE).sum())
    return Estimate.ratio(ratio, math.sqrt((1 - case.mean()) / case.sum()))


def calibration_curve(y: ArrayLike, risk: ArrayLike, at: ArrayLike, *, inflation: float = 1) -> Band:
    """Observed risk at each predicted one: a logistic fit on a 4-knot natural spline of the log odds.

    `inflation` multiplies the standard error. Where no slope exists, the band is NaN.
    """
    from scipy.interpolate import CubicSpline  # slow to import

    case, values = outcome_and_risk(y, risk)
    points = np.atleast_1d(np.asarray(at, dtype=float))
    if _no_slope(case, x := _log_odds(values)):
        return Band(points, *np.full((3, len(points)), np.nan))
    knots = np.unique(np.quantile(x, KNOTS).round(9))
    knots = knots if len(knots) > 1 else np.array([x.min(), x.max()])
    spline = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")

    def basis(log_odds: Floats) -> Floats:
        inside = log_odds.clip(knots[0], knots[-1])  # straight beyond the outer knots
        return np.asarray(spline(inside) + spline(inside, 1) * (log_odds - inside)[:, None])

    beta, covariance = _regress(case, basis(x), penalty=1e-6)  # finite even if one end is all of one class
    design = np.c_[np.ones(len(points)), basis(_log_odds(points))]
    margin = quantile() * inflation * np.sqrt(np.maximum((design @ covariance * design).sum(axis=1), 0))
    return Band(points, *(expit(design @ beta + side * margin) for side in (0, -1, 1)))
