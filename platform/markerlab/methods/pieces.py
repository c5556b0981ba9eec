"""Scoring many rows in bounded memory."""

from collections.abc import Callable

import numpy as np

from markerlab.arrays import Floats

ROWS = 1024


def in_pieces(score: Callable[[Floats], Floats], X: Floats) -> Floats:
    return np.concatenate([score(X[start : start + ROWS]) for start in range(0, len(X), ROWS)])
