"""How good calls and risks are."""

import math

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Flags
from markerlab.stats.estimate import Estimate
from markerlab.stats.inputs import outcome_and_score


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


def brier(y: ArrayLike, risk: ArrayLike) -> Estimate:
    """Mean squared difference between risk and outcome, with a t interval."""
    case, values = outcome_and_score(y, risk)
    if not len(case):
        return Estimate(note="no subjects")
    errors = np.square(values - case)
    se = errors.std(ddof=1) / math.sqrt(len(errors)) if len(errors) > 1 else math.nan
    return Estimate.wald(float(errors.mean()), float(se), len(errors) - 1, within=(0, 1))
