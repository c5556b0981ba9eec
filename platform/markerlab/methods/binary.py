"""What Markerlab's own estimators share: two classes, of which the later in sorted order is the case."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from markerlab.arrays import Flags, Floats
from markerlab.errors import FitError, suggest


class BinaryClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass gives `fit` and `decision_function`, which is above zero for a case."""

    _allows_gaps = False
    _learns = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = not self._learns
        tags.input_tags.allow_nan = self._allows_gaps
        return tags

    @property
    def _checks(self) -> dict[str, Any]:
        return {"dtype": np.float64, "ensure_all_finite": "allow-nan" if self._allows_gaps else True}

    def _is_plain(self, X: Any) -> bool:
        """Whether X needs none of scikit-learn's checks, which take longer than a small fit does."""
        plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
        if not plain or hasattr(self, "feature_names_in_"):
            return False
        return not np.isinf(X).any() if self._allows_gaps else bool(np.isfinite(X).all())

    def _validated(self, X: Any, y: Any) -> Any:
        if not (
            self._is_plain(X) and type(y) is np.ndarray and y.dtype.kind in "biu" and y.shape == X.shape[:1]
        ):
            return validate_data(self, X, y, **self._checks)
        self.n_features_in_ = X.shape[1]
        return X, y

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Flags]:
        values, labels = self._validated(X, y)
        if labels.dtype.kind not in "biu":
            check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise FitError(f"Only binary classification is supported. y has {len(self.classes_)} class(es).")
        return values, labels == self.classes_[1]

    def _scoring_data(self, X: Any) -> Floats:
        if not (self._is_plain(X) and X.shape[1] == getattr(self, "n_features_in_", None)):
            check_is_fitted(self)
            X = validate_data(self, X, reset=False, **self._checks)
        return cast(Floats, X)

    def _position(self, column: str | int) -> int:
        """Where a column is that a parameter gives by name or, for an array, by position."""
        names = list(getattr(self, "feature_names_in_", ()))
        if str(column) in names:
            return names.index(str(column))
        if isinstance(column, int) and column < self.n_features_in_:
            return column
        raise FitError(f"There is no column '{column}' in X. {suggest(str(column), names)}")

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(int)])


class RiskClassifier(BinaryClassifier):
    """For a `decision_function` that is the log odds of being a case."""

    def predict_proba(self, X: ArrayLike) -> Floats:
        log_odds = self.decision_function(X)
        return np.column_stack([expit(-log_odds), expit(log_odds)])


def weighted_sum(X: Floats, weights: Floats) -> Floats:
    # Unlike BLAS, this gives equal rows equal sums wherever they stand in a batch, so ties stay ties.
    return np.asarray(np.einsum("ij,j->i", np.ascontiguousarray(X), weights))
