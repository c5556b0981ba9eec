"""Ensembles, panels, bands and prevalence."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from markerlab import stats
from markerlab.cohort.cohort import Origin
from markerlab.cohort.table import Table
from markerlab.engine.task import Split, Task, perform
from markerlab.errors import PlanError
from markerlab.methods import METHODS
from markerlab.methods.declaration import Preprocessing
from markerlab.methods.ensemble import Stack
from markerlab.model.bands import Bands
from markerlab.model.fitting import fit_model
from markerlab.model.preprocessing import Preprocessor
from markerlab.model.recipe import Recipe
from markerlab.model.saving import pack, unpack
from markerlab.study.prepared import Prepared
from tests.cohorts import as_sample, simulated, write_study


def planned(frame, methods, **plan):
    return Prepared.load(write_study(frame, methods=methods, **plan)).work[0].setup


def test_the_stack_is_ridge_logistic_regression_until_a_weight_would_be_negative():
    sample = as_sample(simulated(300, 2))
    X, y = sample.table.values, sample.y
    assert Stack(5).fit(X, y).coef_ == approx(
        LogisticRegression(C=1 / 5, tol=1e-10).fit(X, y).coef_, abs=1e-3
    )
    assert Stack().fit(X * [1, -1], y).coef_[0, 1] == 0


def test_a_member_that_only_tells_sites_apart_gets_no_weight():
    rng = np.random.default_rng(0)
    site = np.arange(2000) % 2
    y = rng.random(2000) < np.where(site, 0.8, 0.2)
    X = np.c_[site * 2.0 - 1, y + rng.normal(size=2000)]
    assert Stack().fit(X, y, Origin(np.arange(2000), site)).coef_[0] == approx([0, 1], abs=0.12)


def test_an_ensemble_joins_its_members_signal_and_is_saved_whole():
    methods = {"a": {"use": "logistic", "features": "m0"}, "b": {"use": "linear", "features": "m1"}}
    methods |= {"overfit": {"use": "forest", "features": ["m2", "m3"], "params": {"n_estimators": 30}}}
    setup = planned(simulated(400, replicates=2), methods | {"ensemble": {}})
    fit = perform(Task(setup.recipes["ensemble"], setup.final, 1), setup.sample)
    assert fit.weights["overfit"] < 0.3 < min(fit.weights["a"], fit.weights["b"])
    model, test = unpack(fit.files, "saved"), as_sample(simulated(4000, seed=1))
    assert model.inputs == ("m0", "m1", "m2", "m3")
    np.testing.assert_array_equal(model.score(setup.sample.table, setup.sample.origin), fit.train_score)
    score = model.score(test.table, test.origin)
    assert stats.auc(test.y, score).estimate == approx(0.841, abs=0.025)  # Phi(1); one marker gives 0.760
    assert model.risk(score).mean() == approx(0.5, abs=0.04)


def test_an_ensemble_is_at_chance_on_replicated_noise_and_is_withheld_with_an_svm_in_it():
    setup = planned(simulated(300, 20, effect=0, replicates=3), ["logistic", "svm", "wda", "ensemble"])
    split = Split(np.arange(300), np.arange(300, 900), final=True)
    fit = perform(Task(setup.recipes["ensemble"], split, 1), setup.sample)
    assert stats.auc(setup.sample.y[300::3], fit.score).estimate == approx(0.5, abs=0.1)
    assert (fit.files, fit.withheld) == ({}, "it embeds training rows")


def test_an_ensemble_never_sees_an_annotation():
    methods = {"old": {"use": "column", "params": {"column": "m0"}}, "logistic": {}, "wda": {}}
    contract = {"columns": {"m0": {"role": "annotation"}}}
    ensemble = planned(simulated(), methods | {"ensemble": {}}, contract=contract).recipes["ensemble"]
    assert list(ensemble.members) == ["logistic", "wda"] and "m0" not in ensemble.inputs
    with pytest.raises(PlanError, match="uses features alone"):
        planned(simulated(), methods | {"ensemble": {"members": ["old", "wda"]}}, contract=contract)


def test_a_panel_is_positive_only_if_every_equation_is():
    frame = simulated(400, effect=0)
    frame["y"] = np.arange(400) % 4  # 0 healthy, 1 the cancer, 2 another cancer, 3 a class in no equation
    frame["m0"] += 3 * frame["y"].isin([1, 2])
    frame["m1"] -= 3 * (frame["y"] == 2)
    setup = planned(
        frame,
        {"panel": {"use": "linear", "equations": {"healthy": [0], "others": [2]}}},
        contract={"outcome": {"column": "y", "levels": [0, 1, 2, 3]}},
        contrasts={"main": {"case": [1], "control": [0, 2, 3]}},
    )
    sample = setup.sample
    model = unpack(pack(fit_model(setup.recipes["panel"], sample, 1).model), "saved")
    calls = [member.score(sample.table, sample.origin) > member.cutoff for member in model.members.values()]
    positive = model.score(sample.table, sample.origin) > model.cutoff
    assert [member.trained_on.controls for member in model.members.values()] == [100, 100]
    assert list(positive) == list(calls[0] & calls[1])
    assert list(np.bincount(frame["y"], positive) > 50) == [False, True, False, False]


def test_a_prevalence_shifts_the_log_odds_and_nothing_else():
    sample = as_sample(simulated(prevalence=0.5))
    recipe = Recipe(METHODS["wda"], sample.table.names)
    plain, shifted = (fit_model(r, sample, 1).model for r in (recipe, replace(recipe, prevalence=0.2)))
    shifted, score = unpack(pack(shifted), "saved"), plain.score(sample.table, sample.origin)
    assert logit(shifted.risk(score)) - logit(plain.risk(score)) == approx(np.log(0.2 / 0.8))
    assert shifted.cutoff == plain.cutoff


def test_learned_bands_hold_their_share_on_new_subjects():
    train, test = (as_sample(simulated(n, seed=n)) for n in (2000, 20_000))
    recipe = Recipe(METHODS["forest"], train.table.names, {"n_estimators": 60}, bands=Bands(share=0.05))
    model = fit_model(recipe, train, 1).model
    band = model.band(model.risk(model.score(test.table, test.origin)))
    assert [np.mean(band[test.y == 1] == "low"), np.mean(band[test.y == 0] == "high")] == approx(
        [0.05] * 2, abs=0.025
    )


def test_frequency_coding_gives_a_level_its_share_plus_those_of_all_rarer_levels():
    table = Table(np.repeat([0.0, 1, 2], [3, 6, 1])[:, None], ("race",), {"race": ("a", "b", "c")})
    coded = Preprocessor.fit(table, Preprocessing("frequency", scale="none"))[1]
    assert coded[[0, 3, 9], 0] == approx([0.4, 1, 0.1])
    assert Preprocessor.fit(table, Preprocessing("frequency", scale="range"))[1][[0, 3, 9], 0] == approx(
        [1 / 3, 1, 0]
    )
