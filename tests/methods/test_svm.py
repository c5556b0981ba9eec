import numpy as np
import pytest
from pytest import approx
from sklearn.svm import SVC

from markerlab import stats
from markerlab.engine.task import Split, Task, perform
from markerlab.methods import METHODS
from markerlab.methods.svm import SVM
from markerlab.model.recipe import Recipe
from tests.cohorts import as_sample, simulated


def ring(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, np.hypot(X[:, 0], X[:, 1]) + rng.normal(0, 0.3, n) > 1.2


@pytest.mark.parametrize("params", [{}, {"kernel": "poly", "degree": 2, "C": 3, "class_weight": "balanced"}])
def test_is_scikit_learns_machine_on_few_rows(params):
    X, y = ring(300, 0)
    np.testing.assert_array_equal(*(m(**params).fit(X, y).decision_function(X) for m in (SVM, SVC)))


@pytest.mark.parametrize("params", [{}, {"gamma": 0.1}, {"kernel": "poly", "degree": 2}])
def test_the_approximation_ranks_as_well_as_the_exact_machine(params):
    (X, y), (new, truth) = ring(1500, 0), ring(3000, 1)
    exact, near = (
        stats.auc(truth, machine.fit(X, y).decision_function(new)).estimate
        for machine in (SVC(**params), SVM(exact_rows=0, random_state=0, **params))
    )
    assert exact > 0.9 and near > exact - 0.005


def test_finds_rare_cases_among_many_rows_and_is_still_withheld():
    sample = as_sample(simulated(40_000, prevalence=0.005))
    split = Split(np.arange(20_000), np.arange(20_000, 40_000), final=True)
    fit = perform(Task(Recipe(METHODS["svm"], sample.table.names), split, 1), sample)
    assert stats.auc(sample.y[split.test], fit.score).estimate == approx(0.841, abs=0.06)  # Phi(1)
    assert (fit.files, fit.withheld) == ({}, "it embeds training rows")
    assert "approximated" in fit.notes[0]
