import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pytest import approx
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from markerlab.errors import DataError, FitError
from markerlab.methods import Forest
from markerlab.methods.external import by_import_path, holds_rows
from markerlab.methods.forest import ranks_by_feature
from markerlab.model.fitting import fit_model
from markerlab.model.recipe import Recipe
from markerlab.model.saving import pack, unpack
from tests.cohorts import as_sample, simulated


def cohort(rows=300, width=6, seed=0):
    """Simulated, with a quarter cases. Values are exact in scikit-learn's single precision."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width)).astype(np.float32).astype(float)
    return X, 1 * (X[:, :2].sum(axis=1) + rng.normal(size=rows) > 1.2)


def leaf(forest, root, row):
    node = root
    while forest.steps_[node]:
        node += forest.steps_[node] + (row[forest.features_[node]] > forest.values_[node])
    return forest.values_[node]


def one_tree_each(X, y, seed, **settings):
    forest = Forest(1, max_features=None, random_state=seed, **settings).fit(X, y)
    (counts,) = forest._bootstrap
    own = {name: value for name, value in settings.items() if name.startswith(("min_", "max_depth"))}
    return forest, DecisionTreeClassifier(random_state=0, **own).fit(X, y, sample_weight=counts)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize(
    "settings",
    [
        {"max_depth": 3, "min_samples_leaf": 15},
        {"min_samples_leaf": 40},
        {"min_samples_leaf": 0.051},
        {"min_samples_split": 200, "min_samples_leaf": 10},
        {"min_samples_split": 0.3},
        {"max_depth": 2},
    ],
)
def test_with_all_features_a_tree_is_scikit_learns(settings, class_weight, seed):
    X, y = cohort(1000, seed=seed)
    # Many draws make tied gains rare. Ties are broken at random, here and there.
    forest, tree = one_tree_each(X, y, seed, class_weight=class_weight, max_samples=100_000, **settings)
    fresh, _ = cohort(2000, seed=9)
    assert len(forest.steps_) == tree.tree_.node_count > 3
    assert forest.predict_proba(fresh) == approx(tree.predict_proba(fresh), abs=1e-12)
    assert forest.feature_importances_ == approx(tree.feature_importances_, abs=1e-9)


@pytest.mark.parametrize(("rows", "grain"), [(200, 2**-20), (2000, 2**-3), (10_000, 2**-16)])
def test_a_full_tree_on_one_feature_has_scikit_learns_thresholds(rows, grain):
    X, y = cohort(rows, 1)
    X = np.round(X / grain) * grain
    forest, tree = one_tree_each(X, y, 0)
    expected = tree.tree_.threshold[tree.tree_.feature == 0]
    assert np.sort(forest.values_[forest.steps_ > 0]) == approx(np.sort(expected), abs=1e-8)
    assert forest.predict_proba(X) == approx(tree.predict_proba(X), abs=1e-12)


@pytest.mark.parametrize("shape", [(2, 1), (40, 3000), (70_000, 2)])
def test_ranks_match_scipy(shape):
    X = np.random.default_rng(0).normal(size=shape).round(1)
    np.testing.assert_array_equal(ranks_by_feature(X).T, rankdata(X, "dense", axis=0) - 1)


@pytest.mark.parametrize("settings", [{}, {"class_weight": "balanced"}, {"max_samples": 0.5}])
def test_out_of_bag_scores_match_a_plain_version(settings):
    X, y = cohort(100)
    forest = Forest(4, min_samples_leaf=3, random_state=0, **settings).fit(X, y)
    trees = list(zip(forest.roots_, forest._bootstrap, strict=True))
    votes = [[leaf(forest, root, X[row]) for root, counts in trees if not counts[row]] for row in range(100)]
    assert [] in votes
    assert forest.out_of_bag(X) == approx([np.mean(v) if v else np.nan for v in votes], nan_ok=True)
    for root, counts in trees:  # these are the draws that the tree grew on
        leaves = [leaf(forest, root, row) for row in X]
        assert counts @ leaves == approx(counts @ y)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"class_weight": "balanced", "min_samples_leaf": 5},
        {"class_weight": {0: 0.5, 1: 3}, "max_samples": 0.5},
        {"max_features": 1, "max_depth": 3},
        {"max_features": "log2", "max_samples": 0.3, "min_samples_split": 10},
        {"max_features": 0.33, "max_samples": 100},
    ],
)
def test_a_forest_differs_from_scikit_learns_as_much_as_two_seeds_do(settings):
    X, y = cohort(1200, 30)
    X[:, 10:20], X[:, 20:] = 0, X[:, 20:] > 1.5  # constant everywhere, and in many nodes
    train, test = slice(200), slice(200, None)

    def figures(forest):
        forest.fit(X[train], y[train])
        own = isinstance(forest, Forest)
        unseen = forest.out_of_bag(X[train]) if own else forest.oob_decision_function_[:, 1]
        nodes = len(forest.steps_) if own else sum(tree.tree_.node_count for tree in forest.estimators_)
        score = forest.predict_proba(X[test])[:, 1]
        return score, unseen, forest.feature_importances_, roc_auc_score(y[test], score), nodes

    ours = [figures(Forest(60, random_state=seed, **settings)) for seed in range(8)]
    theirs = [
        figures(RandomForestClassifier(60, oob_score=True, random_state=s, **settings)) for s in range(8)
    ]
    # The mean square of t is near 1 if only the seeds differ. A single figure is allowed a t of 4.
    for kind, limit in enumerate([1.6, 1.6, 2.5, 16, 16]):
        a, b = (np.array([run[kind] for run in runs]) for runs in (ours, theirs))
        noise = 2 * b.var(axis=0, ddof=1).sum() / len(b)
        assert ((a.mean(axis=0) - b.mean(axis=0)) ** 2).sum() < limit * noise


def test_class_weights_may_be_keyed_by_text_as_in_a_study_file():
    X, y = cohort()
    forest = Forest(50, class_weight={"1": 5}, random_state=0).fit(X, y)
    drawn = sum(forest._bootstrap)
    assert drawn[y == 1].mean() / drawn[y == 0].mean() == approx(5, rel=0.05)


def test_features_are_drawn_until_one_varies():
    X, y = np.zeros((40, 50)), np.arange(40) % 2
    assert Forest(20, random_state=0).fit(X, y).feature_importances_ == approx(np.zeros(50))
    X[:, 31] = y
    assert list(Forest(20, max_features=1, random_state=0).fit(X, y).score_samples(X)) == list(y)


@pytest.mark.parametrize(("factor", "origin"), [(0.1, 0), (1 / 88.4, 0), (1.8, 32), (1e-30, 0), (1e305, 0)])
def test_a_features_unit_changes_no_score_even_midway_between_training_values(factor, origin):
    X, y = cohort(600)
    X = np.round(20 * X)
    plain, other = (
        Forest(30, random_state=0).fit(values[:100], y[:100]).score_samples(values)
        for values in (X, X * factor + origin)
    )
    np.testing.assert_array_equal(plain, other)


def test_neighbouring_floats_are_told_apart():
    y = np.arange(40) % 2
    X = np.where(y, np.nextafter(1.0, 2), 1.0)[:, None]
    assert list(Forest(5, random_state=0).fit(X, y).score_samples(X)) == list(y)


def test_scores_depend_on_neither_threads_nor_a_rows_place():
    X, y = cohort()

    def scores(rows):
        return Forest(50, min_samples_leaf=3, random_state=1).fit(X, y).score_samples(X[rows])

    batches = [np.random.default_rng(size).integers(len(X), size=size) for size in (1, 7, 500, 2000)]
    with ThreadPoolExecutor(4) as threads:
        for rows, score in zip(batches, threads.map(scores, batches), strict=True):
            np.testing.assert_array_equal(score, scores(slice(None))[rows])


def test_a_saved_forest_holds_nothing_about_single_rows():
    sample = as_sample(simulated())
    method = by_import_path("markerlab.methods.Forest")
    recipe = Recipe(method, sample.table.names, {"n_estimators": 20, "class_weight": "balanced"})
    saved = unpack(pack(fit_model(recipe, sample, 1).model), "saved").estimator
    assert not holds_rows(saved, sample.table.values)
    for forest in (saved, pickle.loads(pickle.dumps(saved))):
        with pytest.raises(FitError, match="Out-of-bag scores need"):
            forest.out_of_bag(sample.table.values)


def test_scikit_learns_forest_can_be_saved_by_import_path():
    sample = as_sample(simulated())
    method = by_import_path("sklearn.ensemble.RandomForestClassifier")
    recipe = Recipe(method, sample.table.names, {"n_estimators": 5, "criterion": "entropy"})
    fitted = fit_model(recipe, sample, 1, final=True)
    assert not fitted.embeds_rows
    loaded = unpack(pack(fitted.model), "saved")
    assert loaded.score(sample.table, sample.origin) == approx(
        fitted.model.score(sample.table, sample.origin)
    )


@pytest.mark.parametrize("name", ["roots_", "steps_", "features_", "values_"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda a: a[:0],
        lambda a: a[:, None],
        lambda a: a.astype(np.float32),
        lambda a: np.full_like(a, -1),
        lambda a: np.full_like(a, 2**31 - 1),
    ],
)
def test_damaged_trees_are_refused(name, damage):
    X, y = cohort(60)
    forest = Forest(3, random_state=0).fit(X, y)
    setattr(forest, name, damage(getattr(forest, name)))
    with pytest.raises(DataError, match="trees are damaged"):
        forest.predict_proba(X)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n_estimators", [0, 0.5, None, "many", True, 10**12]),
        ("max_features", [0, 0.0, 1.5, "auto", [1], np.nan]),
        ("min_samples_leaf", [0, 2.5, None]),
        ("min_samples_split", [1, -0.1]),
        ("max_depth", [0, 0.5]),
        ("max_samples", [0, 1.5]),
        ("class_weight", ["balanced_subsample", {0: 1, 2: 5}, {1: -1}, [1, 5]]),
        ("random_state", [-1, "one"]),
    ],
)
def test_a_bad_setting_is_named(name, values):
    for value in values:
        with pytest.raises(FitError, match=f"`{name}` must be"):
            Forest(**{name: value}).fit(*cohort(60))
