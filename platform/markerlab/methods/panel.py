"""A panel of equations, which is positive only if all of them are."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Floats
from markerlab.methods.binary import BinaryClassifier
from markerlab.methods.declaration import RAW, Method


class AllPositive(BinaryClassifier):
    """Each column is an equation's score less its cutoff. The panel's score is the least of them."""

    _allows_gaps = True
    _learns = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._training_data(X, y)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        return np.asarray(self._scoring_data(X).min(axis=1))


PANEL = Method("panel", AllPositive, __name__, preprocessing=RAW, cutoff=0.0, learns=False, combines="margin")
