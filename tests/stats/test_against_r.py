"""Expected values are R's, from reference/make.R."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from markerlab import stats
from markerlab.validation.leave_site_out import pool_sites
from markerlab.validation.metrics import METRICS

R = json.loads((Path(__file__).parent / "reference/simulated.json").read_text())


@pytest.fixture(params=R["cohorts"])
def c(request):
    cohort = R["cohorts"][request.param]
    columns = {name: np.array(cohort[name]) for name in ("y", "new", "old", "site")}
    return SimpleNamespace(**columns, r=cohort["expected"], called=columns["new"] >= 0.4)


def three(figure):
    return [figure.estimate, figure.lower, figure.upper]


def test_delong_matches_proc(c):
    assert three(stats.auc(c.y, c.new)) == approx(c.r["auc"])
    gain = stats.auc_difference(c.y, c.new, c.old)
    assert [gain.lower, gain.upper, gain.p] == approx(c.r["paired"])


def test_the_bootstrap_matches_proc_within_its_noise(c):
    assert three(stats.auc(c.y, c.new, bootstrap=10_000))[1:] == approx(c.r["auc_bootstrap"], abs=0.007)
    gain = stats.auc_difference(c.y, c.new, c.old, bootstrap=10_000)
    assert gain.estimate / gain.se == approx(c.r["paired_bootstrap_z"], rel=0.03)


def test_points_on_the_curve_match_proc(c):
    found = stats.sensitivity_at(c.y, c.new, 0.83)
    assert found.estimate == approx(c.r["sensitivity_at"])
    assert [found.lower, found.upper] == approx(c.r["sensitivity_band"], abs=0.045)  # a case is up to 0.042
    assert stats.specificity_at(c.y, c.new, 0.83).estimate == approx(c.r["specificity_at"])


def test_calibration_matches_glm_and_rms(c):
    slope = stats.calibration_slope(c.y, c.new)
    assert three(slope) == approx(c.r["slope"], abs=1e-6)
    assert three(stats.calibration_intercept(c.y, c.new)) == approx(c.r["intercept"], abs=1e-6)
    assert [slope.estimate, stats.brier(c.y, c.new).estimate] == approx(c.r["val_prob"], abs=1e-5)
    curve = stats.calibration_curve(c.y, c.new, [0.03, 0.3, 0.6])
    assert [*curve.estimate, *curve.lower] == approx(c.r["curve"], abs=1e-4)


def test_rates_match_prop_test_and_metafor(c):
    for name in ("accuracy", "ppv", "npv"):
        assert three(getattr(stats, name)(c.y, c.called)) == approx(c.r[name])
    assert three(stats.likelihood_ratio(c.y, c.called)) == approx(c.r["lr_positive"])
    assert three(stats.likelihood_ratio(c.y, c.called, of=False)) == approx(c.r["lr_negative"])


def test_pooling_sites_matches_metafor(c):
    sites = [c.site == k for k in (1, 2, 3, 4)]
    aucs = [stats.auc(c.y[here], c.new[here]) for here in sites]
    assert three(pool_sites(METRICS["auc"], aucs)) == approx(c.r["pooled_auc"], abs=1e-5)
    ratios = [stats.likelihood_ratio(c.y[here], c.called[here]) for here in sites]
    assert three(pool_sites(METRICS["lr_positive"], ratios)) == approx(c.r["pooled_lr"], rel=1e-5)


def test_the_cohort_tables_tests_match_r(c):
    assert stats.mann_whitney(c.new[c.y == 1], c.new[c.y == 0]).p == approx(c.r["mann_whitney"], abs=1e-10)
    counts = [np.bincount(c.called[c.site == k]) for k in (1, 2, 3, 4)]
    assert stats.compare_counts(counts).p == approx(c.r["chi_square"])
    groups = [c.new[c.site == k] for k in (1, 2, 3, 4)]
    assert [stats.anova(groups).statistic, stats.anova(groups).p] == approx(c.r["anova"])
    pair = stats.scheffe(groups)[1]
    assert [pair.difference, pair.lower, pair.p] == approx(c.r["scheffe_1_3"])


def test_exact_tests_and_holm_match_r():
    assert stats.compare_counts([[1, 6], [7, 3]]).p == approx(R["fisher"])
    assert stats.mann_whitney([1.1, 2.3, 5.2, 0.4], [3.1, 4.5, 6.6, 7.2, 2.9]).p == approx(
        R["exact_mann_whitney"]
    )
    p, adjusted = R["holm"]
    assert stats.holm([np.nan, *p]) == approx([np.nan, *adjusted], nan_ok=True)


@pytest.mark.parametrize("case", R["riley"])
def test_sample_sizes_match_pmsampsize(case):
    size = stats.riley_sample_size(*case[:3])
    assert [size.shrinkage, size.optimism, size.mean_risk] == approx(case[3:], rel=0.005)  # it rounds midway
