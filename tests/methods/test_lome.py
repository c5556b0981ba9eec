from fractions import Fraction
from itertools import zip_longest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from markerlab import stats
from markerlab.cohort.cohort import Origin
from markerlab.errors import FitError
from markerlab.methods import METHODS
from markerlab.methods.lome import LOME, STAGES
from markerlab.methods.lome.grouping import algorithm_2, assemble
from markerlab.methods.lome.weighting import algorithm_1, find_a0
from markerlab.model import inner
from markerlab.model.fitting import fit_model
from markerlab.model.recipe import Recipe, Search
from tests.cohorts import as_sample, simulated


def spectra(subjects=80, ions=150, replicates=3, effect=1.0, seed=0):
    rng = np.random.default_rng(seed)
    y, subject = np.arange(subjects) % 2, np.repeat(np.arange(subjects), replicates)
    logs = rng.normal(size=(subjects, ions))
    logs[:, :8] += effect * y[:, None] * np.resize([1, -1], 8)
    X = np.exp(0.3 * logs[subject] + rng.normal(0, 0.1, (len(subject), ions)))
    return X * rng.lognormal(0, 0.5, (len(X), 1)), y[subject], Origin(subject, 0 * subject)


def plain_performance(terms, cases, ions):
    score = [sum(terms[ion][subject] for ion in ions) for subject in range(len(terms[0]))]
    hits, clears = [s for s in score[:cases] if s > 0], [s for s in score[cases:] if s <= 0]
    gap = min(hits) - max(clears) if hits and clears else -np.inf
    return Fraction(len(hits), cases), Fraction(len(clears), len(score) - cases), gap


def plain_priorities(terms, cases, ions):
    sensitivity, specificity, gap = plain_performance(terms, cases, ions)
    return sensitivity + specificity, -len(ions), gap


def plain_algorithm_2(terms, cases):
    """Steps (i) to (vi), with every branch judged in full."""

    def judged(ions):
        return plain_priorities(terms, cases, ions)

    def combinations(ions):
        return [[ion for n, ion in enumerate(ions) if bits >> n & 1] for bits in range(2 ** len(ions))]

    own = [plain_performance(terms, cases, [ion]) for ion in range(len(terms))]
    left, groups = sorted(range(len(terms)), key=lambda ion: -own[ion][0] - own[ion][1]), []
    while True:
        sns, spc = [i for i in left if own[i][0] > own[i][1]], [i for i in left if own[i][0] <= own[i][1]]
        if groups and min(len(sns), len(spc)) < 2:
            return sorted(groups, key=judged, reverse=True)
        group = max(combinations(sns[:2] + spc[:2])[1:], key=judged)
        for pair in zip_longest(sns[2:], spc[2:]):
            group = max(
                (group + more for more in combinations([i for i in pair if i is not None])), key=judged
            )
        groups.append(group)
        left = [ion for ion in left if ion not in group]


@given(st.integers(1, 30), st.integers(1, 9), st.integers(1, 9), st.booleans(), st.integers(0, 10**6))
def test_algorithm_2_and_the_assembly_equal_a_plain_version(ions, cases, controls, tied, seed):
    terms = np.random.default_rng(seed).normal(0, 1.5, (ions, cases + controls))
    terms = terms.round() if tied else terms
    groups = algorithm_2(terms, cases)
    assert groups == plain_algorithm_2(terms.tolist(), cases)
    merged = [plain_priorities(terms, cases, np.concatenate(groups[: n + 1])) for n in range(len(groups))]
    assert assemble(terms, cases, groups)[0] == merged.index(max(merged)) + 1


@pytest.mark.parametrize(
    ("a", "b", "best"),
    [
        ([2, -1, -1, -1], [-1, 2, -1, -1], [0, 1]),  # 1: each finds one case, and together they find both
        ([1, 1, -1, -1], [5, 5, -5, 0.5], [0]),  # 2: both are no better than a alone, despite a wider gap
        ([1, 1, -1, -1], [2, 3, -2, -3], [1]),  # 3: either alone is perfect, and b's gap is 4 to a's 2
    ],
)
def test_each_priority_decides_in_the_worked_example(a, b, best):
    assert sorted(algorithm_2(np.array([a, b], dtype=float), 2)[0]) == best


@pytest.mark.parametrize("ions", [12, 200])
def test_the_a0_loop_equals_scikit_learns_pca_and_lda(ions):
    rng, case = np.random.default_rng(1), np.arange(90) < 35
    Z = rng.normal(size=(90, ions)) + 0.2 * case[:, None]
    kept, rounds = np.ones(90, dtype=bool), 0
    while True:
        pca = PCA(5, svd_solver="full").fit(Z[kept])
        lda = LinearDiscriminantAnalysis().fit(pca.transform(Z[kept]), case[kept])
        expected = lda.coef_[0] @ pca.components_
        score = Z @ expected
        wrong = kept & ((score > (score[kept & case].mean() + score[kept & ~case].mean()) / 2) != case)
        if not wrong.any():
            break
        kept, rounds = kept & ~wrong, rounds + 1
    a0, weights = find_a0(Z, case, 5)
    assert rounds and (a0 == kept).all()
    assert weights / np.linalg.norm(weights) == approx(expected / np.linalg.norm(expected))


def test_algorithm_1_needs_a_large_term_in_more_than_half():
    terms = np.array([[0.2, -0.2, 0.2, 0]] * 4 + [[0.2, 0.2, 0, 0], [0.1] * 4]).T
    assert algorithm_1(terms, 0.1, 0.5).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("gaps", [False, True])
def test_the_scale_of_all_spectra_or_of_one_changes_no_decision(gaps):
    (X, y, origin), (new, _, _) = spectra(), spectra(seed=1)
    if gaps:
        X[::5, 3] = new[::5, 4] = np.nan
    lome = LOME().fit(X, y, origin)
    first_doubled = np.where(np.arange(len(X)) == 0, 2.0, 1.0)[:, None]
    for factor in (1000, first_doubled):
        scaled = LOME().fit(X * factor, y, origin)
        assert scaled.groups_ == lome.groups_
        assert scaled.decision_function(new * factor) == approx(lome.decision_function(new))
        assert (scaled.predict(new * factor) == lome.predict(new)).all()


def test_the_score_is_the_papers_sum_and_its_training_figures_are_those_of_mean_scores():
    X, y, origin = spectra()
    lome = LOME().fit(X, y, origin)
    shares = X / X.sum(axis=1, keepdims=True)
    scaled = (shares - lome.centre_) / np.sqrt(shares.reshape(80, 3, -1).mean(axis=1).std(axis=0))
    assert lome.decision_function(X) == approx(scaled[:, lome.features_] @ lome.weights_[lome.features_])
    positive, case = origin.mean(lome.decision_function(X)) > 0, y[origin.first] == 1
    expected = [positive[case].mean(), 1 - positive[~case].mean()]
    assert lome.group_performance_[lome.n_groups_ - 1, 2:] == approx(expected)
    assert lome.set_sizes_[:2] == [40, 40]


def test_each_stage_keeps_fewer_ions_and_finds_the_signal():
    lome, (X, y, origin) = LOME().fit(*spectra(300, effect=1.5)), spectra(300, effect=1.5, seed=1)
    stages = [lome.at_stage(stage) for stage in STAGES]
    assert set(stages[0].features_) > set(stages[1].features_) >= set(stages[2].features_)
    for one in stages:
        assert stats.auc(y[origin.first], origin.mean(one.decision_function(X))).estimate > 0.95


def test_a_spectrum_without_area_has_no_score_and_a_gap_does_not_inflate_the_other_ions():
    X, y, origin = spectra(effect=2)
    X[:, -1] = X[:, :-1].sum(axis=1)  # half of the area, and of no use
    X[:3] = 0
    lome = LOME().fit(X, y, origin)
    assert np.isnan(lome.decision_function(X)).tolist() == [True] * 3 + [False] * (len(X) - 3)
    gapped = np.c_[X[3:, :-1], np.full(len(X) - 3, np.nan)]
    assert lome.decision_function(gapped) == approx(lome.decision_function(X[3:]))


@pytest.mark.parametrize("bad", [{"stage": "2"}, {"n_components": 2.5}, {"n_groups": 0}, {"a2_share": 1}])
def test_refuses_a_bad_setting_by_name(bad):
    with pytest.raises(FitError, match=next(iter(bad))):
        LOME(**bad).fit(*spectra(10, 8))


def test_a_table_too_large_to_keep_in_folds_gives_the_same_model(monkeypatch):
    sample = as_sample(simulated(60, 8, replicates=2))
    recipe = Recipe(METHODS["lome"], sample.table.names, search=Search(trials=3, folds=3))
    kept = fit_model(recipe, sample, 1)
    monkeypatch.setattr(inner, "MOST_BYTES_KEPT", 0)
    remade = fit_model(recipe, sample, 1)
    assert (remade.trials, remade.model.calibration) == (kept.trials, kept.model.calibration)
    assert kept.model.cutoff == 0
