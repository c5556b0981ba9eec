import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from markerlab import stats

tied = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 6)), min_size=4, max_size=40).filter(
    lambda rows: 2 <= sum(y for y, _ in rows) <= len(rows) - 2
)


@pytest.fixture(scope="module")
def nodules(data):
    table = pd.read_csv(data / "nodules_4sites/nodules.csv")
    inputs = ["Age", "Smoking", "Prior.Cancer", "Nodule.Diam.mm", "Nodule.Spiculation", "Nodule.Upper.Lobe"]
    weights = [0.0391, 0.7917, 1.3388, 0.1274, 1.0407, 0.7838]
    # Summed in the formula's order, as for the R values: two patients tie exactly, and rounding parts them.
    return table.assign(
        mayo=expit(sum((table[name] * w for name, w in zip(inputs, weights, strict=True)), -6.8272))
    )


def test_mayo_on_the_nodules_matches_proc(nodules):
    y, mayo = nodules["y"], nodules["mayo"]
    whole = stats.auc(y, mayo)
    assert (whole.estimate, whole.lower, whole.upper) == approx((0.738302, 0.692601, 0.784004), abs=1e-6)
    paired = stats.auc_difference(y, mayo, nodules["Nodule.Diam.mm"])
    assert (paired.estimate / paired.se, paired.p) == approx((-0.361608, 0.717645), abs=1e-6)
    cutoff = stats.youden_cutoff(y, mayo)
    rates = stats.sensitivity(y, mayo > cutoff).estimate, stats.specificity(y, mayo > cutoff).estimate
    assert (cutoff, *rates) == approx((0.449943, 0.634241, 0.733668), abs=1e-6)
    assert stats.brier(y, mayo).estimate == approx(0.222202, abs=1e-6)
    assert stats.auc(y, nodules["Nodule.Diam.mm"]).estimate == approx(0.745987, abs=1e-6)


def test_mayos_calibration_on_the_nodules_matches_rms(nodules):
    measures = stats.calibration_slope, stats.calibration_intercept, stats.oe_ratio
    found = [measure(nodules["y"], nodules["mayo"]).estimate for measure in measures]
    assert found == approx([0.682945, 0.615807, 1.241899], abs=1e-6)


def test_random_effects_on_the_nodules_match_metafor(nodules):
    sites = [stats.auc(site["y"], site["mayo"]) for _, site in nodules.groupby("cohort")]
    assert [site.se for site in sites] == approx([0.041858, 0.057595, 0.037860, 0.057829], abs=1e-6)
    assert [site.estimate for site in sites] == approx([0.756385, 0.587347, 0.858475, 0.669792], abs=1e-6)
    pooled = stats.random_effects(sites)
    assert (pooled.estimate, pooled.lower, pooled.upper) == approx((0.727228, 0.500966, 0.876245), abs=1e-5)
    assert (*pooled.prediction, pooled.tau2) == approx((0.152444, 0.975320, 0.298466), abs=1e-5)


@given(tied)
def test_auc_and_its_variance_match_a_count_of_pairs(rows):
    y, score = np.array(rows).T
    wins = (np.sign(score[y == 1][:, None] - score[y == 0]) + 1) / 2
    variance = wins.mean(1).var(ddof=1) / wins.shape[0] + wins.mean(0).var(ddof=1) / wins.shape[1]
    result = stats.auc(y, score)
    assert result.estimate == approx(roc_auc_score(y, score))
    assert result.se**2 == approx(variance, abs=1e-12)


@given(tied)
def test_the_cutoff_is_the_most_sensitive_of_the_best(rows):
    y, score = np.array(rows).T
    distinct = np.unique(score)
    cuts = (distinct[1:] + distinct[:-1]) / 2 if len(distinct) > 1 else distinct
    youden = [(score[y == 1] > c).sum() * (y == 0).sum() + (score[y == 0] <= c).sum() * y.sum() for c in cuts]
    assert stats.youden_cutoff(y, score) == cuts[np.argmax(youden)]


def test_a_score_is_never_flipped():
    assert stats.auc([0, 0, 1, 1], [4, 3, 2, 1]).estimate == 0


def test_ties_count_half_in_any_row_order():
    y, score = np.array([0, 1, 0, 1]), np.array([1, 1, 1, 2])
    for order in ([0, 1, 2, 3], [3, 2, 1, 0], [1, 3, 0, 2]):
        assert stats.auc(y[order], score[order]).estimate == 0.75
        curve = stats.roc_curve(y[order], score[order])
        assert (list(curve.sensitivity), list(curve.specificity)) == ([0, 0.5, 1], [1, 1, 0])


@pytest.mark.parametrize("low", [0.3, np.nextafter(0.3, 1)])
def test_the_cutoff_separates_neighbouring_floats(low):
    assert low <= stats.youden_cutoff([0, 1], [low, np.nextafter(low, 1)]) < np.nextafter(low, 1)


def test_of_two_best_cutoffs_the_more_sensitive_is_taken():
    assert stats.youden_cutoff([0, 1, 0, 1], [1, 2, 3, 4]) == 1.5


def test_telling_sites_apart_earns_nothing():
    site = np.repeat([0, 1], 10)
    y = np.r_[[1] * 9, 0, 1, [0] * 9]
    assert stats.auc(y, -site).estimate == approx(0.9)
    assert stats.auc(y, -site, site=site).estimate == 0.5
    assert stats.auc(site, site, site=site).note == "no site has both cases and controls"


def test_a_perfect_score_on_few_subjects_is_not_certain():
    result = stats.auc([0, 0, 0, 1, 1, 1], range(6))
    assert (result.estimate, result.lower) == approx((1, 0.025 ** (1 / 3)))
    pooled = stats.random_effects([result] * 3)
    assert (pooled.estimate, pooled.upper) == (1, 1) and pooled.lower < 0.8


def test_one_class_is_undefined_with_a_reason():
    result = stats.auc([0, 0], [1, 2])
    assert (result.defined, result.note) == (False, "no cases")


@pytest.mark.parametrize(
    ("y", "score"), [([1, 2], [0, 1]), (["a", "b"], [0, 1]), ([0, 1], [0, np.nan]), ([0, 1], [0])]
)
def test_unclear_input_is_refused(y, score):
    with pytest.raises(ValueError):
        stats.auc(y, score)
