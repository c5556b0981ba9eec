"""A random forest. Its share of votes is a score, and is calibrated like any other."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from markerlab.arrays import Floats
from markerlab.methods.declaration import Estimator, Method, Preprocessing, between, one_of


def out_of_bag(forest: Estimator, X: Floats) -> Floats:
    """Each training row's mean vote among the trees that never saw it."""
    values, votes, trees = np.asarray(X, dtype=np.float32, order="C"), np.zeros(len(X)), np.zeros(len(X))
    # `estimators_samples_` would hold every tree's rows at once: 700 MB at half a million rows.
    for tree, drawn in zip(forest.estimators_, forest._get_estimators_indices(), strict=True):
        unseen = np.bincount(drawn, minlength=len(X)) == 0
        votes[unseen] += tree.predict_proba(values[unseen], check_input=False)[:, 1]
        trees += unseen
    return votes / np.where(trees > 0, trees, np.nan)


METHOD = Method(
    "forest",
    RandomForestClassifier,
    __name__,
    defaults={"n_estimators": 500},
    space={"max_features": one_of("log2", "sqrt", 0.33), "min_samples_leaf": between(1, 20, log=True)},
    # Trees work in single precision and pass over differences below 1e-7, so units must not matter.
    preprocessing=Preprocessing(scale="standard"),
    response="predict_proba",
    out_of_bag=out_of_bag,
    trusted=("sklearn.tree._tree.Tree",),
)
