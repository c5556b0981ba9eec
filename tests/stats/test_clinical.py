import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit, ndtr, ndtri
from sklearn.metrics import average_precision_score, precision_recall_curve
from statsmodels.stats.inter_rater import fleiss_kappa

from markerlab import stats

CASES, CONTROLS = [[2, 3, 0], [4, 60, 36], [0, 6, 20]], [[20, 8, 0], [40, 55, 5], [0, 7, 3]]
tied = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 10)), min_size=4, max_size=40).filter(
    lambda rows: 0 < sum(y for y, _ in rows) < len(rows)
)


def binormal(n, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < 0.3).astype(int)
    return y, rng.normal(size=n) + y


def test_published_values():
    found = stats.clinical_nri(CASES, CONTROLS)
    assert (found.cases.estimate, found.controls.estimate) == approx((0.1128994, 0.1382353), abs=1e-7)
    assert stats.nri(CASES, CONTROLS).total.estimate == approx((39 - 10) / 131 + (47 - 13) / 138)
    assert stats.compare_counts([[51, 30], [41, 40]]).statistic == approx(2.52, abs=0.005)
    size = stats.riley_sample_size(0.288, 24, 0.174)
    assert (size.shrinkage, size.optimism, size.mean_risk, size.minimum) == (623, 662, 221, 662)


@pytest.mark.parametrize("improvement", [stats.nri, stats.clinical_nri])
def test_an_nris_standard_error_is_that_of_resampled_tables(improvement):
    drawn = np.random.default_rng(0).multinomial(131, np.ravel(CASES) / 131, 2000).reshape(-1, 3, 3)
    spread = np.std([improvement(table, CONTROLS).cases.estimate for table in drawn])
    assert improvement(CASES, CONTROLS).cases.se == approx(spread, rel=0.06)


def test_an_equally_noisy_copy_earns_no_clinical_nri():
    y, truth = binormal(200_000)
    old, new = expit(truth - 1 + np.random.default_rng(1).normal(size=(2, len(y))))
    tables = stats.reclassification_tables(y, old, new, 0.1, 0.7)
    assert stats.clinical_nri(*tables).total.estimate == approx(0, abs=0.005)


def test_a_risk_at_a_limit_is_intermediate_and_one_at_a_threshold_is_positive():
    cases, controls = stats.reclassification_tables([1, 0], [0.1, 0.09], [0.7, 0.71], 0.1, 0.7)
    assert (cases[1, 1], controls[0, 2]) == (1, 1)
    assert stats.net_benefit([1, 0], [0.2, 0.1], 0.2)[0].estimate == 0.5


@given(tied)
def test_average_precision_and_net_benefit_match_plain_versions(rows):
    y, risk = np.array(rows).T / [[1], [10]]
    assert stats.average_precision(y, risk).estimate == approx(average_precision_score(y, risk))
    each = (risk >= 0.3) * np.where(y == 1, 1, -0.3 / 0.7)
    (found,) = stats.net_benefit(y, risk, 0.3)
    assert (found.estimate, found.se) == approx((each.mean(), each.std() / len(y) ** 0.5), abs=1e-7)


@given(tied)
def test_risks_of_0_and_1_give_finite_calibration_or_a_reason(rows):
    y, risk = np.array(rows).T / [[1], [10]]
    for measure in (stats.calibration_slope, stats.calibration_intercept, stats.oe_ratio):
        found = measure(y, risk)
        assert np.isfinite([found.estimate, found.lower, found.upper]).all() or found.note
    assert stats.calibration_intercept(y, risk).defined
    curve = stats.calibration_curve(y, risk, [0.2, 0.5])
    assert np.isfinite(curve.upper).all() == stats.calibration_slope(y, risk).defined


def test_a_slope_that_does_not_exist_is_blank_with_a_reason():
    assert stats.calibration_slope([0, 1, 0], [0.3] * 3).note == "all risks are equal"
    assert stats.calibration_slope([0, 0, 1], [0.1, 0.2, 0.3]).note == "the classes do not overlap"


def test_predictive_values_follow_bayes_rule():
    y, called = np.repeat([1, 1, 0, 0], [80, 20, 10, 90]), np.repeat([1, 0, 1, 0], [80, 20, 10, 90])
    ppv, npv = stats.ppv(y, called, prevalence=0.01), stats.npv(y, called, prevalence=0.01)
    assert (ppv.estimate, npv.estimate) == approx((0.008 / (0.008 + 0.099), 0.891 / (0.891 + 0.002)))
    assert ppv.lower < ppv.estimate < ppv.upper and npv.lower < npv.estimate < npv.upper
    assert stats.ppv(y, 0 * called).note == "nobody is called positive"


def test_the_precision_curve_passes_through_scikit_learns_points():
    y, score = binormal(300)
    precision, recall, _ = precision_recall_curve(y, score)
    at = np.unique(recall)[1:]
    between = stats.precision_band(y, score, at, bootstrap=50)
    assert between.estimate == approx([precision[recall == r].max() for r in at])


@pytest.mark.parametrize("n", [200, 3000])
def test_a_band_covers_the_true_curve(n):
    truth = ndtr(1 - ndtri(0.9))
    found = [stats.sensitivity_at(*binormal(n, seed), 0.9, bootstrap=200) for seed in range(150)]
    assert 0.9 <= np.mean([one.lower <= truth <= one.upper for one in found]) <= 0.995


def test_half_a_million_rows_give_the_same_interval_by_delong_and_by_bootstrap():
    y, score = binormal(500_000)
    delong, resampled = stats.auc(y, score), stats.auc(y, score, bootstrap=200)
    assert (resampled.lower, resampled.upper) == approx((delong.lower, delong.upper), abs=4e-4)


def test_the_bootstrap_ignores_row_order_and_keeps_sites_apart():
    y, score = binormal(600)
    site = (np.random.default_rng(1).random(600) < 0.2 + 0.6 * y).astype(int)
    found = stats.auc(y, score + 9 * site, site=site, bootstrap=4000)
    assert found.se == approx(stats.auc(y, score, site=site).se, rel=0.06) and found.upper < 0.9
    assert stats.auc(y[::-1], score[::-1], site=site[::-1], bootstrap=4000).lower == found.lower


@given(st.floats(0, 1), st.floats(0, 1))
def test_632_plus_lies_between_its_parts_even_below_chance(apparent, out_of_bag):
    low, high = sorted([apparent, out_of_bag])
    assert low - 1e-12 <= stats.auc_632_plus(apparent, out_of_bag) <= high + 1e-12


def test_632_plus_weighs_by_the_rate_of_overfitting():
    weight = 0.632 / (1 - 0.368 * 0.5)
    assert stats.auc_632_plus(0.9, 0.7) == approx((1 - weight) * 0.9 + weight * 0.7)


def test_stability_is_fleiss_kappa():
    chosen = (np.random.default_rng(0).random((12, 30)) < np.linspace(0, 1, 30)).sum(axis=0)
    assert stats.stability(chosen / 12, 12) == approx(fleiss_kappa(np.c_[chosen, 12 - chosen]))


@pytest.mark.parametrize("correlation", [0, 0.8])
def test_the_bound_for_the_best_of_five_holds_where_the_plain_one_fails(correlation):
    rng = np.random.default_rng(1)
    errors = correlation**0.5 * rng.normal(size=(50_000, 1)) + (1 - correlation) ** 0.5 * rng.normal(
        size=(50_000, 5)
    )
    tail = stats.simultaneous_tail(correlation + (1 - correlation) * np.eye(5))
    plain = stats.Estimate.wald(0, 1)
    assert np.mean(errors.max(axis=1) > -stats.after_selection(plain, tail).lower) == approx(0.025, abs=0.003)
    assert np.mean(errors.max(axis=1) > -plain.lower) > 0.05


@given(st.integers(0, 20))
def test_widening_a_share_is_having_fewer_subjects(hits):
    wide, few = stats.Estimate.wilson(hits / 20, 80).widened(2, "share"), stats.Estimate.wilson(hits / 20, 20)
    assert (wide.lower, wide.upper) == approx((few.lower, few.upper), abs=1e-9)


def test_a_permutation_p_counts_ties_and_the_observed():
    assert stats.permutation_p(0.7, [0.5, 0.7, 0.8, 0.6]) == 3 / 5


@pytest.mark.parametrize(
    "call",
    [
        lambda: stats.oe_ratio([0, 1], [0.2, 1.5]),
        lambda: stats.net_benefit([0, 1], [0.2, 0.5], 1),
        lambda: stats.ppv([0, 1], [0, 1], prevalence=5),
        lambda: stats.sensitivity_at([0, 1], [0, 1], 90),
        lambda: stats.auc([0, 1, 0, 1], [1, 2, 3, 4], bootstrap=True),
        lambda: stats.riley_sample_size(0.9, 3, 0.1),
    ],
)
def test_a_setting_out_of_range_is_refused(call):
    with pytest.raises(ValueError):
        call()
