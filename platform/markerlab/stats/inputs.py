"""The checks that every statistic makes on its arguments."""

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Flags, Floats


def outcome_and_score(y: ArrayLike, score: ArrayLike) -> tuple[Flags, Floats]:
    outcome, values = np.asarray(y), np.asarray(score, dtype=float)
    if outcome.ndim != 1 or outcome.shape != values.shape:
        raise ValueError(f"Give one score per outcome: the shapes are {outcome.shape} and {values.shape}.")
    case = outcome == 1
    if not (case | (outcome == 0)).all():
        raise ValueError("Outcomes must be 1 for a case and 0 for a control, as in `y == 'cancer'`.")
    if gaps := np.isnan(values).sum():
        raise ValueError(f"{gaps} scores are missing. Leave those subjects out first.")
    return case, values


def outcome_and_risk(y: ArrayLike, risk: ArrayLike) -> tuple[Flags, Floats]:
    case, values = outcome_and_score(y, risk)
    if ((values < 0) | (values > 1)).any():
        raise ValueError("Risks must lie between 0 and 1. Calibrate the score first.")
    return case, values


def lacking(case: Flags) -> str:
    """Why these subjects cannot be compared, if they cannot."""
    return "no cases" if not case.any() else "no controls" if case.all() else ""
