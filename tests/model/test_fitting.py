from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from markerlab.cohort.cohort import Origin
from markerlab.cohort.table import Table
from markerlab.engine.task import Split, Task, perform
from markerlab.errors import FitError
from markerlab.methods import METHODS, Logistic
from markerlab.methods.declaration import RAW, Preprocessing, one_of
from markerlab.model.calibration import Calibration
from markerlab.model.fitting import fit_model
from markerlab.model.preprocessing import Preprocessor
from markerlab.model.recipe import Recipe, Search
from tests.cohorts import as_sample, simulated


def test_imputing_and_scaling_match_scikit_learn_fitted_on_the_training_rows():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((60, 4)) < 0.2, np.nan, rng.lognormal(size=(60, 4)))
    table = Table(X, tuple("abcd"), {})
    preprocessor, seen = Preprocessor.fit(table.rows(np.arange(40)), Preprocessing(), log=["b"])
    X = np.c_[X[:, 0], np.log(np.maximum(X[:, 1], np.nanmin(X[:40, 1]) / 2)), X[:, 2:]]
    expected = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(X[:40]).transform(X)
    assert preprocessor.transform(table) == approx(expected)
    assert seen == approx(expected[:40])


def test_a_level_that_training_never_saw_is_taken_as_missing():
    table = Table(np.array([[0.0], [0], [0], [1], [2], [np.nan]]), ("lobe",), {"lobe": ("up", "low", "mid")})
    preprocessor, _ = Preprocessor.fit(table.rows(np.arange(4)), Preprocessing(scale="none"))
    assert preprocessor.encoder.names == ["lobe=low"]
    assert list(preprocessor.transform(table)[:, 0]) == [0, 0, 0, 1, 0.25, 0.25]
    assert list(preprocessor.encoder.unseen(table)["lobe"]) == [0, 0, 0, 0, 1, 0]


@pytest.mark.parametrize("levels", [("1", "0"), ("Yes", "No")])
def test_a_raw_category_reads_as_its_meaning_whatever_the_order_of_levels(levels):
    table = Table(np.array([[0.0], [1.0]]), ("smoker",), {"smoker": levels})
    assert list(Preprocessor.fit(table, RAW)[1][:, 0]) == [1, 0]


def test_the_log_of_negative_values_is_refused():
    with pytest.raises(FitError, match="no logarithm: a"):
        Preprocessor.fit(Table(np.array([[-1.0], [1.0]]), ("a",), {}), Preprocessing(), log=["a"])


def test_calibration_never_flips_a_score_and_stays_finite_when_classes_are_apart():
    y, score = np.repeat([0, 1], [30, 10]), np.arange(40.0)
    assert Calibration.fit(y, -score, 0, 1).risk(score) == approx(np.full(40, 0.25))
    risk = Calibration.fit(y, score, 0, 1).risk(score)
    assert 0 < risk.min() < risk.max() < 1 and risk.mean() == approx(0.25, abs=0.01)


@pytest.mark.parametrize("name", ["logistic", "wda", "svm"])
def test_nothing_about_the_test_rows_reaches_the_model(name):
    sample = as_sample(simulated())
    split = Split(np.arange(80), np.arange(80, 120))
    values, y = sample.table.values.copy(), sample.y.copy()
    values[81:] *= 100
    y[80:] = 1 - y[80:]
    changed = replace(sample, table=replace(sample.table, values=values), y=y)
    task = Task(Recipe(METHODS[name], sample.table.names, search=Search(trials=3)), split, 1)
    before, after = perform(task, sample), perform(task, changed)
    assert (before.risk[0], before.cutoff, before.trials) == (after.risk[0], after.cutoff, after.trials)


def test_a_split_through_a_subject_is_refused():
    sample = as_sample(simulated(replicates=2))
    task = Task(Recipe(METHODS["logistic"], sample.table.names), Split(np.arange(99), np.arange(99, 240)), 1)
    with pytest.raises(FitError, match="both sides"):
        perform(task, sample)


class Watched(Logistic):
    def __init__(self, C=1.0, cv=3):
        self.C, self.cv = C, cv

    def fit(self, X, y, origin=None):
        assert all(set(origin.subject[a]).isdisjoint(origin.subject[b]) for a, b in self.cv)
        self.seen_ = {row.tobytes() for row in np.asarray(X)}
        return super().fit(X, y)


def test_an_estimator_gets_each_rows_origin_and_folds_that_keep_subjects_whole():
    sample = as_sample(simulated(replicates=3))
    method = replace(METHODS["logistic"], estimator=Watched)
    estimator = fit_model(Recipe(method, sample.table.names), sample, 1).model.estimator
    assert (len(estimator.seen_), estimator.cv) == (360, 3)


def test_risk_follows_the_subjects_prevalence_when_cases_have_more_replicates():
    frame = simulated(300, effect=0.5, prevalence=0.3, replicates=4)
    sample = as_sample(frame[(frame["y"] == 1) | ~frame["id"].duplicated()])
    model = fit_model(Recipe(METHODS["logistic"], sample.table.names), sample, 1).model
    assert model.risk(model.score(sample.table, sample.origin)).mean() == approx(0.3, abs=0.03)


def test_wda_keeps_its_mean_risk_when_inner_fits_select_more_features():
    train, test = (as_sample(simulated(n, 400, effect=1, seed=n)) for n in (200, 2000))
    model = fit_model(Recipe(METHODS["wda"], train.table.names), train, 1).model
    assert model.risk(model.score(test.table, test.origin)).mean() == approx(0.5, abs=0.05)


def test_a_search_takes_its_best_trial_and_passes_over_one_that_fails():
    sample = as_sample(simulated())
    search = Search(trials=12, space={"C": one_of(-1, 1e-6, 1.0)})
    fitted = fit_model(Recipe(METHODS["logistic"], sample.table.names, search=search), sample, 1)
    values = {trial["params"]["C"]: trial["value"] for trial in fitted.trials}
    assert np.isnan(values[-1]) and values[1e-6] == approx(np.log(2), abs=1e-3)
    assert (
        [trial["params"] for trial in fitted.trials if trial["chosen"]]
        == [fitted.model.params]
        == [{"C": 1.0}]
    )


def test_replicates_are_averaged_over_those_that_have_a_value():
    subject, values = np.array([5, 2, 5, 9, 2, 5]), np.array([0.1, np.nan, 0.1, np.nan, 3, 0.1])
    mean = Origin(subject, subject * 0).mean(values)
    assert mean == approx(pd.Series(values).groupby(subject).mean(), nan_ok=True)
    assert mean[1] == 0.1
