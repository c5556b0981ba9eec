"""An existing test or score, as it stands."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Floats
from markerlab.errors import FitError
from markerlab.methods.binary import BinaryClassifier
from markerlab.methods.declaration import RAW, Method
from markerlab.stats.discrimination import youden_cutoff


class ExistingTest(BinaryClassifier):
    """One column as the score. Its direction is declared, never learned; a gap gives no score."""

    _allows_gaps = True
    _learns = False

    def __init__(self, column: str | int = 0, higher_is_case: bool = True) -> None:
        self.column = column
        self.higher_is_case = higher_is_case

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        _, case = self._training_data(X, y)
        if not isinstance(self.higher_is_case, bool):
            raise FitError("`higher_is_case` must be true or false.")
        self.position_ = self._position(self.column)
        score = self.score_samples(X)
        known = ~np.isnan(score)
        self.cutoff_ = youden_cutoff(case[known], score[known]) if len(set(case[known])) == 2 else np.nan
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        return self._scoring_data(X)[:, self.position_] * (1.0 if self.higher_is_case else -1.0)

    def decision_function(self, X: ArrayLike) -> Floats:
        return self.score_samples(X) - self.cutoff_


METHOD = Method(
    "column",
    ExistingTest,
    __name__,
    defaults={"column": "column"},
    preprocessing=RAW,
    response="score_samples",
    learns=False,
    columns=lambda params: [str(params["column"])],
    reads_annotations=True,
)
