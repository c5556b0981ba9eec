"""The Mayo Clinic model for a solitary pulmonary nodule (Swensen et al., 1997)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Floats
from markerlab.errors import FitError
from markerlab.methods.binary import RiskClassifier
from markerlab.methods.declaration import RAW, Method

INTERCEPT = -6.8272
PER_UNIT = {"age": 0.0391, "diameter_mm": 0.1274}
IF_PRESENT = {"smoker": 0.7917, "cancer_history": 1.3388, "spiculation": 1.0407, "upper_lobe": 0.7838}
COEFFICIENTS = PER_UNIT | IF_PRESENT


class Mayo(RiskClassifier):
    """Each parameter names its column; None takes a risk factor that was not recorded as absent.

    `fit` learns nothing. A row with a missing input gets no risk.
    """

    _allows_gaps = True
    _learns = False

    def __init__(
        self,
        age: str | int = "age",
        smoker: str | int | None = "smoker",
        cancer_history: str | int | None = "cancer_history",
        diameter_mm: str | int = "diameter_mm",
        spiculation: str | int | None = "spiculation",
        upper_lobe: str | int | None = "upper_lobe",
    ) -> None:
        self.age = age
        self.smoker = smoker
        self.cancer_history = cancer_history
        self.diameter_mm = diameter_mm
        self.spiculation = spiculation
        self.upper_lobe = upper_lobe

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._training_data(X, y)
        given = {term: column for term, column in self.get_params().items() if column is not None}
        if not PER_UNIT.keys() <= given.keys():
            raise FitError("The Mayo model needs `age` and `diameter_mm`. Name their columns.")
        self.positions_ = {term: self._position(column) for term, column in given.items()}
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        values = self._scoring_data(X)
        log_odds = np.full(len(values), INTERCEPT)
        for term, position in self.positions_.items():
            column = values[:, position]
            if term in IF_PRESENT and not np.isin(column[~np.isnan(column)], (0, 1)).all():
                raise FitError(f"`{term}` must be 0 or 1, and '{getattr(self, term)}' is not. Recode it.")
            log_odds += COEFFICIENTS[term] * column
        return log_odds


METHOD = Method(
    "mayo",
    Mayo,
    __name__,
    preprocessing=RAW,
    gives_risk=True,
    learns=False,
    columns=lambda params: [str(params[term]) for term in COEFFICIENTS if params[term] is not None],
)
