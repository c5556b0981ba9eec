"""The tests in the utility tables, their figure, and the clinical NRI of bootstrap samples."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from statsmodels.duration.survfunc import survdiff
from statsmodels.stats.proportion import proportions_chisquare

from markerlab.analyses.canvas import Canvas
from markerlab.stats.at_prevalence import Draws
from tests.cohorts import simulated, write_study
from tests.evidence import fitted


def test_the_tests_match_statsmodels_and_the_figure_is_drawn():
    frame, rng = simulated(400, 3, effect=1.5), np.random.default_rng(0)
    frame = frame.assign(
        m0=rng.normal(size=400) + 0.5 * frame["y"],
        m1=rng.normal(size=400) + 2 * frame["y"],
        biopsy=rng.poisson(0.8, 400),
        ct=rng.poisson(0.8, 400),
        days=rng.integers(5, 120, 400),
    )
    frame.loc[::7, "biopsy"] = frame.loc[::9, "days"] = np.nan
    methods = {
        label: {"use": "combined", "params": {"components": {"marker": {"marker": marker}}}}
        for label, marker in (("old", "m0"), ("new", "m1"))
    }
    settings = {"invasive": ["biopsy"], "scans": "ct", "days": "days"}
    prepared = fitted(
        write_study(
            frame,
            contract={"columns": {name: {"role": "annotation"} for name in ("biopsy", "ct", "days")}},
            methods=methods,
            compare_to="old",
            bands={"low": 0.1, "high": 0.7},
            validation={"cv": {"folds": 2, "repeats": 1}},
            analyses={"clinical_utility": settings},
        )
    )
    (analysis,) = (one for one in prepared.study.all_analyses if one.name == "clinical_utility")
    evidence = prepared.work[0].evidence
    tables = analysis.tables(evidence, {})

    old, new = evidence.held_out["old"], evidence.held_out["new"]
    studied = frame.iloc[new.subject].assign(risk=new.risk)[(old.risk >= 0.1) & (old.risk <= 0.7)]
    benign = studied.query("y == 0").dropna(subset="biopsy")
    cancer = studied.query("y == 1")
    utility = tables["utility"].set_index("one_or_more")
    for name, had, would in (
        ("biopsy", benign["biopsy"] > 0, benign.eval("(biopsy > 0 and risk >= 0.1) or risk > 0.7")),
        ("ct", cancer["ct"] > 0, cancer.eval("(ct > 0 and risk <= 0.7) or risk < 0.1")),
    ):
        statistic, p, _ = proportions_chisquare([had.sum(), would.sum()], [len(had)] * 2)
        expected = [len(had), had.sum(), would.sum(), statistic, p]
        assert utility.loc[name, ["n", "actual", "with_model", "statistic", "p"]].tolist() == approx(
            expected, rel=1e-6, abs=0
        )

    cancer = cancer.dropna(subset="days")
    modelled = np.where(cancer["risk"] > 0.7, 21, cancer["days"] + 90 * (cancer["risk"] < 0.1))
    days, arm = np.r_[cancer["days"], modelled], np.repeat([0, 1], len(cancer))
    statistic, p = survdiff(days, np.ones(len(days)), arm)
    row = tables["utility_days"].iloc[1]
    assert row["log_rank_chi_square"] == approx(statistic) and row["p"] == approx(p, rel=1e-3, abs=1e-15)

    analysis.draw(tables, Canvas(Path("figures"), list(methods)))
    assert "controls: biopsy" in Path("figures/clinical_utility.svg").read_text()


def plain_clinical_nri(old, new):
    """Paynter and Cook (2013): the intermediate row's net rise, less that of the symmetric table."""
    table = pd.crosstab(old, new).reindex(index=range(3), columns=range(3), fill_value=0).to_numpy()
    if not table[1].sum():
        return np.nan
    expected = (table[1] + table[:, 1]) / 2
    return (table[1, 2] - table[1, 0]) / table[1].sum() - (expected[2] - expected[0]) / expected.sum()


@pytest.mark.parametrize("size", [2, 30])
def test_each_samples_clinical_nri_matches_a_plain_version(size):
    rng = np.random.default_rng(size)
    old, new = rng.integers(3, size=(2, 80))
    draws = Draws.of(rng.random(80) < 0.4, size, size + 1, 20, rng)
    cases, controls = draws.clinical_nri(old, new)
    assert cases == approx([plain_clinical_nri(old[at], new[at]) for at in draws.cases], nan_ok=True)
    assert controls == approx([-plain_clinical_nri(old[at], new[at]) for at in draws.controls], nan_ok=True)
    assert np.isnan(cases).any() == (size == 2)
