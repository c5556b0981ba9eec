import numpy as np
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import t
from statsmodels.stats.proportion import proportion_confint

from markerlab import stats
from markerlab.stats.logistic import fit_logistic


@given(st.integers(0, 30), st.integers(1, 30))
def test_sensitivity_has_wilsons_interval(hits, misses):
    result = stats.sensitivity([1] * (hits + misses), [1] * hits + [0] * misses)
    assert (result.lower, result.upper) == approx(
        proportion_confint(hits, hits + misses, method="wilson"), abs=1e-12
    )


def test_folds_have_nadeau_and_bengios_variance():
    values = [0.1, 0.3, -0.1, 0.2, 0.0]
    se = np.sqrt((1 / 5 + 1 / 4) * np.var(values, ddof=1))
    result = stats.across_folds(values, 1 / 4)
    assert (result.lower, result.upper) == approx(t.interval(0.95, 4, 0.1, se))
    assert result.p == approx(2 * t.sf(0.1 / se, 4))


def test_folds_that_all_agree_are_no_surer_than_their_subjects():
    assert (
        stats.across_folds([1.0] * 50, 1 / 4, subjects=10).lower
        < proportion_confint(10, 10, method="wilson")[0]
    )


def test_two_sites_give_no_prediction_interval_and_one_gives_its_own_figure():
    one, two = stats.Estimate.wald(0.7, 0.05), stats.Estimate.wald(0.8, 0.04)
    assert np.isnan(stats.random_effects([one, two]).prediction).all()
    alone = stats.random_effects([one, stats.Estimate(note="no cases")])
    assert (alone.estimate, alone.lower) == (one.estimate, one.lower) and "only one site" in alone.note


def test_logistic_regression_matches_statsmodels():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    y = (X[:, 0] + rng.logistic(size=200) > 0).astype(float)
    assert fit_logistic(X, y) == approx(sm.Logit(y, sm.add_constant(X)).fit(disp=0).params, abs=1e-8)


def test_a_site_with_no_spread_does_not_outweigh_the_others():
    others = [stats.Estimate.wald(gain, 0.1) for gain in (0.06, 0.05, 0.07)]
    alike = stats.auc_difference([0, 0, 1, 1], [1, 2, 3, 4], [2, 1, 4, 3])
    pooled = stats.random_effects([*others, alike], proportion=False, dependence=2)
    assert alike.se == 0
    assert pooled.estimate == approx(0.045)
    assert pooled.upper > 0.1
    assert "no spread" in pooled.note
