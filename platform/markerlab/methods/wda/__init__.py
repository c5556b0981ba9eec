"""Weighted digital analysis (Phillips et al., 2008)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Flags, Floats
from markerlab.errors import FitError
from markerlab.methods.binary import BinaryClassifier, weighted_sum
from markerlab.methods.declaration import Method, Preprocessing, between
from markerlab.methods.wda.kernel import aucs, cutoffs
from markerlab.stats.discrimination import youden_cutoff

WEIGHT_ORIGIN = 0.55


def _sorted_by_feature(X: Floats) -> Floats:
    by_feature = X.T.copy()
    by_feature.sort(axis=1)  # NumPy's vectorised sort is several times faster than numba's
    return by_feature


class WDA(BinaryClassifier):
    """Each feature that passes its cutoff adds its weight, its AUC less 0.55, to the score.

    Features are kept if their AUC, in the better direction, exceeds `min_auc`: at most `max_features`.
    After `fit`, `features_` holds their positions, best first, with `signs_`, `cutoffs_` and `weights_`.
    `ranking_` orders all features by AUC, 1 being best. A missing value adds nothing.
    """

    _allows_gaps = True

    def __init__(self, max_features: int = 30, min_auc: float = 0.6) -> None:
        self.max_features = max_features
        self.min_auc = min_auc

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, case = self._training_data(X, y)
        if self.max_features < 1 or not WEIGHT_ORIGIN <= self.min_auc < 1:
            raise FitError(
                f"`max_features` must be 1 or more, and `min_auc` from {WEIGHT_ORIGIN} to below 1."
            )
        cases, controls = _sorted_by_feature(values[case]), _sorted_by_feature(values[~case])
        self.auc_, oriented = aucs(cases, controls)
        order = np.argsort(-oriented, kind="stable")
        self.ranking_, best = np.empty_like(order), order[: self.max_features]
        self.ranking_[order] = np.arange(1, len(order) + 1)
        self.features_ = kept = best[oriented[best] > self.min_auc]
        self.signs_ = np.where(self.auc_[kept] >= 0.5, 1.0, -1.0)
        self.weights_ = oriented[kept] - WEIGHT_ORIGIN
        upward = (np.sort(side[kept] * self.signs_[:, None]) for side in (cases, controls))
        self.cutoffs_ = self.signs_ * cutoffs(*upward)
        self.threshold_ = youden_cutoff(case, self._discriminant(values))
        return self

    def _discriminant(self, values: Floats) -> Floats:
        passed = self.signs_ * values[:, self.features_] > self.signs_ * self.cutoffs_
        return weighted_sum(passed.astype(float), self.weights_)

    def score_samples(self, X: ArrayLike) -> Floats:
        """The paper's discriminant function: the sum of weights."""
        return self._discriminant(self._scoring_data(X))

    def decision_function(self, X: ArrayLike) -> Floats:
        return self.score_samples(X) - self.threshold_

    def signed_weights(self) -> Floats:
        weights = np.zeros(self.n_features_in_)
        weights[self.features_] = self.signs_ * self.weights_
        return weights

    def get_support(self) -> Flags:
        return np.isin(np.arange(self.n_features_in_), self.features_)


def _details(wda: WDA) -> dict[str, Floats]:
    columns = np.full((3, wda.n_features_in_), np.nan)
    columns[:, wda.features_] = wda.signs_, wda.cutoffs_, wda.weights_
    return dict(zip(("sign", "cutoff", "weight"), columns, strict=True))


METHOD = Method(
    "wda",
    WDA,
    __name__,
    space={"max_features": between(1, 100, log=True), "min_auc": between(0.55, 0.7)},
    preprocessing=Preprocessing(impute=False, scale="none"),
    response="score_samples",
    weights=WDA.signed_weights,
    selected=WDA.get_support,
    ranking=lambda wda: wda.ranking_,
    details=_details,
    whole_panel=lambda size: {"max_features": size, "min_auc": WEIGHT_ORIGIN},
    notes=lambda wda: [] if len(wda.features_) else ["no feature qualified, so the score is constant"],
)
