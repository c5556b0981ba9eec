from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import norm, wilcoxon, zscore
from sklearn.feature_selection import RFE
from sklearn.svm import SVC
from statsmodels.stats.multitest import multipletests

from markerlab.errors import FitError
from markerlab.methods import BootSVMRFE
from markerlab.methods.boot_svm_rfe import METHOD
from markerlab.methods.boot_svm_rfe.elimination import fit_svm, svm_rfe
from markerlab.methods.boot_svm_rfe.kernel import solve
from markerlab.methods.boot_svm_rfe.significance import (
    bootstrap_counts,
    donor_rows,
    hochberg,
    published_test,
)
from markerlab.model.fitting import fit_model
from markerlab.model.recipe import Recipe, Search
from markerlab.splits import Origin
from tests.cohorts import as_sample, simulated

# Rows, features, the planted difference, the share of cases, and the weight of a factor that all share.
SHAPES = {
    "tall": (150, 12, 0.8, 0.5, 0),
    "wide": (30, 120, 0.8, 0.5, 0),
    "separable": (80, 10, 5, 0.5, 0),
    "collinear": (80, 10, 1, 0.5, 6),
    "imbalanced": (200, 10, 1.5, 0.1, 0),
}


def cohort(n, features, effect, prevalence=0.5, shared=0, seed=0):
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) < n * prevalence, 1.0, -1.0)
    X = rng.normal(size=(n, features)) + shared * rng.normal(size=(n, 1))
    X[:, :7] += effect * (y[:, None] > 0)
    return zscore(X), y


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("C", [0.05, 1, 10])
def test_the_weights_are_scikit_learns(shape, C):
    X, y = cohort(*SHAPES[shape])
    weights, intercept = fit_svm(X, y, np.full(len(y), float(C)))
    svc = SVC(kernel="linear", C=C, tol=1e-9).fit(X, y)
    assert weights == approx(svc.coef_[0], abs=1e-4)  # libsvm keeps its kernel in single precision
    assert intercept == approx(svc.intercept_[0], abs=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_the_elimination_order_of_a_bootstrap_sample_is_scikit_learns(shape, seed):
    (X, y), rng = cohort(*SHAPES[shape], seed=seed), np.random.default_rng(seed)
    counts = bootstrap_counts(y, Origin.independent(len(y)), rng)
    rows = np.repeat(np.arange(len(y)), counts)
    rfe = RFE(SVC(kernel="linear", tol=1e-8), n_features_to_select=1).fit(X[rows], y[rows])
    assert svm_rfe(X, y, counts.astype(float), rng).tolist() == rfe.ranking_.tolist()


@given(st.integers(0, 10_000), st.integers(2, 60), st.integers(1, 40), st.sampled_from([0.01, 1, 100]))
def test_the_duality_gap_closes_with_binary_features_and_repeated_rows_and_columns(seed, n, features, C):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (n, features))[rng.integers(n, size=n)][:, rng.integers(features, size=features)]
    y, cost = np.r_[1.0, -1.0, rng.choice([1.0, -1.0], n - 2)], C * rng.integers(1, 4, n).astype(float)
    Z = np.ascontiguousarray(X * y[:, None])
    for gram in (False, True):
        a = np.zeros(n)
        intercept = solve(Z @ Z.T if gram else Z, gram, y, cost, a)
        w = a @ Z
        assert (a >= 0).all() and (a <= cost).all() and a @ y == approx(0, abs=1e-8)
        primal = w @ w / 2 + cost @ np.maximum(0, 1 - Z @ w - y * intercept)
        assert primal == approx(a.sum() - w @ w / 2, rel=1e-7)


def test_a_problem_that_rounding_makes_unsolvable_is_an_error():
    X, y = cohort(30, 3, 0.5)
    with pytest.raises(FitError, match="did not converge"):
        fit_svm(X * 1e9, y, np.ones(30))


def test_identical_features_take_turns_at_the_top():
    (X, y), rng = cohort(40, 1, 2), np.random.default_rng(0)
    first = [svm_rfe(np.tile(X, 2), y, np.ones(40), rng)[0] for _ in range(200)]
    assert np.mean(first) == approx(1.5, abs=0.11)


def test_the_published_test_and_its_adjustment_match_scipy_and_statsmodels():
    rng = np.random.default_rng(0)
    positions = (rng.random((40, 8)) + np.arange(8) / 20).argsort(axis=1).argsort(axis=1) + 1
    expected = []
    for d in ((9 - positions) / 8 - 0.5).T:
        W, n = wilcoxon(d, alternative="greater").statistic, np.count_nonzero(d)
        expected.append(norm.sf((W - n * (n + 1) / 4) / np.sqrt(n * (n + 1) * (2 * n + 1) / 24)))
    p = published_test(positions)
    assert p == approx(expected)
    assert hochberg(p) == approx(multipletests(p, method="simes-hochberg")[1])


@given(st.integers(0, 10_000))
def test_bootstraps_and_decoys_move_whole_subjects(seed):
    rng = np.random.default_rng(seed)
    subject = rng.permutation(np.r_[0:8, rng.integers(8, size=12)])
    origin, y = Origin(subject * 3, subject % 2), np.where(subject == 0, 1.0, -1.0)
    counts, donors = bootstrap_counts(y, origin, rng), donor_rows(origin, rng)
    assert (counts == counts[origin.first][subject]).all() and counts[origin.first].sum() == 8
    assert counts[y > 0].all()
    giver = subject[donors][origin.first]
    assert (subject[donors] == giver[subject]).all() and sorted(giver) == list(range(8))
    assert (origin.site[donors] == origin.site).all()


@pytest.mark.parametrize(("shared", "replicates"), [(0, 1), (1, 1), (0, 3)])
def test_noise_passes_the_published_test_but_seldom_the_decoy_test(shared, replicates):
    fits = []
    for seed in range(30):
        X, y = cohort(60, 10, 0, shared=shared, seed=seed)
        rows = np.repeat(np.arange(60), replicates)
        fits.append(BootSVMRFE(100, random_state=seed).fit(X[rows], y[rows], Origin(rows, rows * 0)))
    assert np.mean([fit.significant_.any() for fit in fits]) <= 0.15
    assert all((fit.published_adjusted_p_values_ < 0.01).any() for fit in fits)


def test_planted_features_are_significant_and_ranked_first():
    fitted = BootSVMRFE(50, n_features=7, random_state=0).fit(*cohort(349, 27, 0.8))
    assert fitted.significant_[:7].sum() >= 6 and fitted.significant_[7:].sum() <= 1
    assert fitted.get_support(indices=True).tolist() == list(range(7))


def test_the_classifier_is_an_svm_on_the_standardised_panel_whatever_the_units():
    X, y = cohort(100, 10, 1, prevalence=0.3)
    raw = X * np.logspace(-6, 6, 10) + 5
    for balanced, weight in ((False, None), (True, "balanced")):
        fitted = BootSVMRFE(10, n_features=4, n_decoys=0, balanced=balanced, random_state=0).fit(raw, y)
        svc = SVC(kernel="linear", tol=1e-9, class_weight=weight).fit(fitted.transform(X), y)
        assert fitted.decision_function(raw) == approx(svc.decision_function(fitted.transform(X)), abs=1e-4)
        assert not fitted.significant_.any()


def test_another_panel_size_reuses_the_ranking_and_equals_a_fresh_fit():
    X, y = cohort(60, 10, 1)
    fitted = BootSVMRFE(10, n_features=8, n_decoys=0, random_state=0).fit(X, y)
    other = fitted.retuned({"n_bootstraps": 10, "n_features": 2}, X, y)
    fresh = BootSVMRFE(10, n_features=2, n_decoys=0, random_state=0).fit(X, y)
    assert other.ranking_ is fitted.ranking_ and fitted.support_.sum() == 8
    np.testing.assert_array_equal(other.decision_function(X), fresh.decision_function(X))
    assert fitted.retuned({"C": 2}, X, y) is None


@pytest.mark.parametrize(
    "params", [{"n_bootstraps": 0}, {"C": -1}, {"n_features": 2.5}, {"n_decoys": -1}, {"balanced": "no"}]
)
def test_a_bad_setting_is_named(params):
    with pytest.raises(FitError, match=next(iter(params))):
        BootSVMRFE(**params).fit(*cohort(20, 3, 1))


def test_a_rare_class_without_a_signal_gives_a_constant_score_and_a_note():
    X, y = cohort(200, 3, 0, prevalence=0.1)
    plain, balanced = (BootSVMRFE(5, n_decoys=0, balanced=b, random_state=0).fit(X, y) for b in (False, True))
    assert set(plain.decision_function(X).round(6)) == {-1} and np.ptp(plain.decision_function(X)) == 0
    assert "constant" in METHOD.notes(plain)[0] and not METHOD.notes(balanced)


@pytest.mark.parametrize("final", [False, True])
def test_a_search_ranks_once_a_fold_and_only_a_final_fit_tests_decoys(final):
    sample = as_sample(simulated(60, 8))
    recipe = Recipe(
        METHOD, sample.table.names, {"n_bootstraps": 3, "n_decoys": 2}, search=Search(trials=8, folds=3)
    )
    with mock.patch(f"{METHOD.module}.published_test", wraps=published_test) as rankings:
        fitted = fit_model(recipe, sample, 0, final=final)
    assert len({trial["params"]["n_features"] for trial in fitted.trials}) > 1
    assert rankings.call_count == 3 + 1
    assert np.isfinite(fitted.model.estimator.decoy_p_values_).all() == final
