"""Gradient-boosted trees."""

from sklearn.ensemble import HistGradientBoostingClassifier

from markerlab.methods.declaration import Method, between

METHOD = Method(
    "boosting",
    HistGradientBoostingClassifier,
    __name__,
    # Early stopping would split rows without regard to their subjects.
    defaults={"early_stopping": False, "max_depth": 3, "learning_rate": 0.05, "min_samples_leaf": 10},
    space={
        "learning_rate": between(0.01, 0.3, log=True),
        "max_depth": between(1, 6),
        "min_samples_leaf": between(5, 50, log=True),
    },
    trusted=("sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",),
)
