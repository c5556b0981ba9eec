"""The suite that every registered method passes."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
from pytest import approx
from sklearn.utils.estimator_checks import check_estimator

from markerlab import stats
from markerlab.cohort.cohort import Origin
from markerlab.engine.task import Split, Task, perform
from markerlab.methods import METHODS
from markerlab.model.fitting import fit_model
from markerlab.model.recipe import Recipe, Search
from markerlab.model.saving import pack, unpack
from markerlab.splits import folds
from tests.cohorts import as_sample, simulated

NO_RISK_FACTORS = dict.fromkeys(["smoker", "cancer_history", "spiculation", "upper_lobe"])
# Settings for the simulated markers m0, m1, ...: the columns that a method names, and sizes that are quick.
PARAMS = {
    "mayo": {"age": "m1", "diameter_mm": "m0", **NO_RISK_FACTORS},
    "column": {"column": "m0"},
    "forest": {"n_estimators": 30},
    "boot_svm_rfe": {"n_bootstraps": 10, "n_decoys": 2},
    "boosting": {"max_iter": 30},
}
# Settings for scikit-learn's checks, whose arrays have no names, where they differ from those above.
CHECKED_PARAMS = {
    "mayo": {"age": 0, "diameter_mm": 0, **NO_RISK_FACTORS},
    "column": {"column": 0},
}

for own in (f"tests.methods.test_{name}" for name in METHODS):  # a method's own tests may give them instead
    if find_spec(own):
        PARAMS |= getattr(import_module(own), "PARAMS", {})
        CHECKED_PARAMS |= getattr(import_module(own), "CHECKED_PARAMS", {})

every_method = pytest.mark.parametrize("name", METHODS)


def recipe(name, sample, search=None):
    method, params = METHODS[name], PARAMS.get(name, {})
    inputs = (
        method.columns({**method.estimator().get_params(), **params})
        if method.columns
        else sample.table.names
    )
    return Recipe(method, tuple(inputs), params, search=search)


@every_method
def test_passes_scikit_learns_checks(name):
    method = METHODS[name]
    estimator = method.estimator(**{**method.defaults, **CHECKED_PARAMS.get(name, PARAMS.get(name, {}))})
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    # A study never weights rows, and scikit-learn's own SVC fails its checks of weights.
    failed = [
        r for r in results if r["status"] == "failed" and "sample_weight_equivalence" not in r["check_name"]
    ]
    assert len(results) > 30
    assert [(r["check_name"], r["exception"]) for r in failed] == []


@every_method
@pytest.mark.parametrize("replicates", [1, 3])
def test_scores_at_chance_on_pure_noise(name, replicates):
    aucs = []
    for seed in range(3):
        sample = as_sample(simulated(100, 20, effect=0, replicates=replicates, seed=seed))
        for train, test in folds(sample.y, sample.origin, 2, np.random.default_rng(seed)):
            fit = perform(Task(recipe(name, sample), Split(train, test), seed), sample)
            aucs.append(stats.auc(sample.y[test][sample.origin.rows(test).first], fit.score).estimate)
    assert np.mean(aucs) == approx(0.5, abs=0.11)  # about three standard errors


@every_method
def test_finds_a_planted_signal_with_a_mean_risk_near_the_prevalence(name):
    train, test = (as_sample(simulated(n, 10, effect=1.2, prevalence=0.3, seed=n)) for n in (400, 3000))
    model = fit_model(recipe(name, train), train, 1).model
    score = model.score(test.table, test.origin)
    assert stats.auc(test.y, score).estimate > 0.77
    if model.method.learns or model.calibration:  # a published formula keeps its own prevalence
        assert model.risk(score).mean() == approx(0.3, abs=0.04)
        assert stats.sensitivity(test.y, score > model.cutoff).estimate > 0.55
        assert stats.specificity(test.y, score > model.cutoff).estimate > 0.55


@every_method
def test_scores_the_same_after_saving_and_one_row_at_a_time(name):
    frame = simulated()
    frame.loc[::7, "m3"] = np.nan
    sample = as_sample(frame)
    search = Search(trials=2, folds=2) if METHODS[name].space else None
    model = fit_model(recipe(name, sample, search), sample, 1).model
    loaded = unpack(pack(model), "saved")
    score = model.score(sample.table, sample.origin)
    np.testing.assert_array_equal(loaded.score(sample.table, sample.origin), score)
    np.testing.assert_array_equal(loaded.risk(score), model.risk(score))
    assert (loaded.cutoff, loaded.contract, loaded.trained_on) == (
        model.cutoff,
        model.contract,
        model.trained_on,
    )
    alone = [loaded.score(sample.table.rows([row]), Origin.independent(1))[0] for row in range(8)]
    assert alone == approx(score[:8], rel=1e-9)


@every_method
def test_copes_with_constant_empty_duplicate_huge_and_tiny_columns(name):
    frame = simulated(effect=2)
    frame = frame.assign(m1=frame["m1"] * 1e-8, m2=0.1, m3=np.nan, m4=frame["m0"], m5=frame["m4"] + 1e13)
    sample = as_sample(frame)
    model = fit_model(recipe(name, sample), sample, 1).model
    score = model.score(sample.table, sample.origin)
    assert np.isfinite(model.risk(score)).all()
    assert stats.auc(sample.y, score).estimate > 0.8
