"""How good calls and risks are."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from markerlab.arrays import Flags, Floats
from markerlab.stats.estimate import Estimate
from markerlab.stats.inputs import lacking, outcome_and_risk, outcome_and_score


def _share(hits: Flags, if_empty: str) -> Estimate:
    return Estimate.wilson(float(hits.mean()), len(hits)) if len(hits) else Estimate(note=if_empty)


def sensitivity(y: ArrayLike, positive: ArrayLike) -> Estimate:
    """The share of cases called positive, with Wilson's interval."""
    case, called = outcome_and_score(y, positive)
    return _share(called[case] == 1, "no cases")


def specificity(y: ArrayLike, positive: ArrayLike) -> Estimate:
    """The share of controls called negative, with Wilson's interval."""
    case, called = outcome_and_score(y, positive)
    return _share(called[~case] == 0, "no controls")


def accuracy(y: ArrayLike, positive: ArrayLike) -> Estimate:
    """The share of subjects called correctly, with Wilson's interval."""
    case, called = outcome_and_score(y, positive)
    return _share(called == case, "no subjects")


def likelihood_ratio(y: ArrayLike, positive: ArrayLike, *, of: bool = True, copies: float = 1) -> Estimate:
    """How much likelier a positive call (or with `of=False` a negative one) is in a case than in a control.

    The interval is on the log scale. If one class has no such call, or everyone has, half a subject is added
    to each cell. That is `copies` / 2 rows, where each subject appears `copies` times.
    """
    case, called = outcome_and_score(y, positive)
    hits, sizes = np.bincount(case, called == of, 2), np.bincount(case, minlength=2)
    if reason := lacking(case) or ("" if hits.any() else _nobody(of)):
        return Estimate(note=reason)
    empty = not (hits.all() and (sizes - hits).any())
    calls, totals = hits + empty * copies / 2, sizes + empty * copies
    in_controls, in_cases = (calls / totals).tolist()
    note = "a cell is empty, so 0.5 is added to each" * empty
    return Estimate.ratio(in_cases / in_controls, math.sqrt((1 / calls - 1 / totals).sum()), note)


def _nobody(called: bool) -> str:
    return f"nobody is called {'positive' if called else 'negative'}"


def at_prevalence(ratio: Estimate, prevalence: float, *, of: bool = True) -> Estimate:
    """The predictive value of a call with this likelihood ratio: Bayes' rule, applied to the bounds too."""
    if not 0 < prevalence < 1:
        raise ValueError(f"A prevalence lies between 0 and 1, and {prevalence} does not.")
    log_odds = logit(prevalence) + np.log([ratio.estimate, ratio.lower, ratio.upper])
    estimate, *bounds = expit(log_odds if of else -log_odds).tolist()
    return Estimate(estimate, min(bounds), max(bounds), note=ratio.note)


def _predictive(y: ArrayLike, positive: ArrayLike, of: bool, prevalence: float | None) -> Estimate:
    if prevalence is not None:
        return at_prevalence(likelihood_ratio(y, positive, of=of), prevalence, of=of)
    case, called = outcome_and_score(y, positive)
    return Estimate(note=lacking(case)) if lacking(case) else _share(case[called == of] == of, _nobody(of))


def ppv(y: ArrayLike, positive: ArrayLike, *, prevalence: float | None = None) -> Estimate:
    """The share of positive calls that are cases, in these subjects or at a stated `prevalence`."""
    return _predictive(y, positive, True, prevalence)


def npv(y: ArrayLike, positive: ArrayLike, *, prevalence: float | None = None) -> Estimate:
    """The share of negative calls that are controls, in these subjects or at a stated `prevalence`."""
    return _predictive(y, positive, False, prevalence)


def net_benefit(y: ArrayLike, risk: ArrayLike, thresholds: ArrayLike) -> list[Estimate]:
    """True positives less false positives times the threshold's odds, per subject (Vickers and Elkin).

    A risk at or above a threshold is positive. The intervals are Wald's.
    """
    case, values = outcome_and_risk(y, risk)
    limits: Floats = np.atleast_1d(np.asarray(thresholds, dtype=float))
    if not ((limits >= 0) & (limits < 1)).all():
        raise ValueError("A threshold is a risk of at least 0 and below 1.")
    if not len(case):
        return [Estimate(note="no subjects")] * len(limits)
    true, false = (
        (rows.sum() - np.searchsorted(np.sort(values[rows]), limits)) / len(case) for rows in (case, ~case)
    )
    odds = limits / (1 - limits)
    benefit = true - false * odds
    se = np.sqrt(np.maximum(true + false * odds**2 - benefit**2, 0) / len(case))
    return [Estimate.wald(*pair) for pair in zip(benefit.tolist(), se.tolist(), strict=True)]


def brier(y: ArrayLike, risk: ArrayLike) -> Estimate:
    """Mean squared difference between risk and outcome, with a t interval."""
    case, values = outcome_and_score(y, risk)
    if not len(case):
        return Estimate(note="no subjects")
    errors = np.square(values - case)
    se = errors.std(ddof=1) / math.sqrt(len(errors)) if len(errors) > 1 else math.nan
    return Estimate.wald(float(errors.mean()), float(se), len(errors) - 1, within=(0, 1))
