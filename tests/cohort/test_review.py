import re

import numpy as np
import pytest

from markerlab.cohort.comparing import missing_codes, site_quantiles
from markerlab.cohort.findings import CODES, WARNINGS
from markerlab.cohort.giveaways import giveaways
from markerlab.cohort.table import Table
from tests.cohort.files import MARKERS, cohort, found
from tests.cohorts import ROOT, simulated

SITED = MARKERS + "site: site\n"


def test_an_id_must_be_unique_within_its_site_where_the_contract_says_so():
    text = "id,site,y,m\n1,A,0,1\n1,B,0,2\n1,A,0,3\n"
    assert found(text, SITED) == []
    assert found(text, SITED + "unique: id") == [("repeated_id", "id", [2, 4])]


def test_one_subjects_measurements_under_two_ids_stop_the_study_even_across_files():
    frame = simulated(features=8).drop(columns="site")
    files = {"a.csv": frame, "b.csv": frame.iloc[[5]].assign(id="X")}
    assert found(files) == [("same_measurements", "id", [7]), ("same_measurements", "id", [2])]
    assert {code for code, *_ in found(files, MARKERS + "accept: same_measurements")} == {"similar_rows"}


def test_answers_that_agree_by_chance_are_no_copies():
    frame = simulated(n=3000, features=8, effect=0)
    frame[[f"m{n}" for n in range(8)]] = frame.filter(regex="^m").gt(1).astype(int)
    assert found(frame, SITED) == []


def test_a_mislabelled_replicate_is_pointed_out_and_a_stated_spread_is_enforced():
    frame = simulated(n=40, features=40, replicates=2)
    assert found(frame, SITED) == []
    frame.iloc[3, 3:] = np.random.default_rng(1).normal(size=40)
    assert found(frame, SITED) == [("replicates_disagree", "id", [4, 5])]
    text = "id,y,m\nA,0,9\nA,0,11\nB,1,10\nB,1,10.5\nC,1,3\n"  # A's SD is 14% of its mean
    assert found(text, "columns: {m: {max_cv: 0.14}}") == [("replicate_cv", "m", [2, 3])]
    assert found(text, "columns: {m: {max_cv: 0.15}}") == []


@pytest.mark.parametrize("factor", [1000, 1 / 18])
def test_a_site_in_another_unit_is_named_and_declaring_the_unit_settles_it(factor):
    frame = simulated().assign(m3=lambda f: np.exp(f.m3 / 2) * np.where(f.site == "B", factor, 1))
    assert found(frame, SITED) == [("other_unit", "m3", [])]
    assert found(frame, SITED + f"sites: {{B: {{columns: {{m3: {{factor: {1 / factor}}}}}}}}}") == []


@pytest.mark.parametrize(("code", "every"), [(0, 1000), (0, 4), (-9, 1000), (9999, 1000)])
def test_a_site_that_fills_a_column_with_a_code_is_named_and_listing_the_code_settles_it(code, every):
    frame = simulated().assign(m3=lambda f: 240 + 30 * f.m3)
    coded = frame.index[frame.site == "B"].delete(slice(0, None, every))
    frame.loc[coded, "m3"] = code
    assert found(frame, SITED) == [("missing_code", "m3", list(coded + 2))]
    assert found(frame, SITED + f"columns: {{m3: {{missing: [{code}]}}}}") == []


@pytest.mark.parametrize(("rows", "sites"), [(10, 2), (15, 4), (100, 3)])
def test_the_zeros_of_a_sparse_table_are_no_missing_code(rows, sites):
    rng, site = np.random.default_rng(rows), np.repeat(np.arange(sites), rows)
    shape = (len(site), 2000)
    logged = rng.normal(20, 1, shape) * (rng.random(shape) < rng.random(2000))
    abundance = rng.lognormal(0, 1.5, shape) * (rng.random(shape) < rng.uniform(-1, 2, (sites, 2000))[site])
    for values in (logged, abundance):
        assert not list(missing_codes(values, site, site_quantiles(values, site)))


@pytest.mark.parametrize(
    "leak",
    [
        lambda y, stage: np.where(y, stage, np.nan),
        lambda y, stage: np.where(y, stage, 0),
        lambda y, stage: np.where(y & (stage > 2), stage + 0.5, np.nan),
        lambda y, stage: np.where(np.arange(len(y)) == 0, 1 - y, y),
    ],
    ids=["only cases have one", "controls have a code", "some cases have one", "the outcome with a slip"],
)
def test_a_feature_that_gives_the_outcome_away_is_refused_until_the_contract_answers_for_it(leak):
    frame = simulated()
    frame["stage"] = leak(frame.y, np.random.default_rng(0).integers(1, 5, len(frame)))
    assert found(frame, SITED + "columns: {stage: {}}") == [("gives_outcome_away", "stage", [])]
    assert "stage" in cohort(frame, SITED + "columns: {stage: {before_diagnosis: true}}").features
    assert "stage" not in cohort(frame, SITED + "columns: {stage: {role: annotation}}").features


def test_a_strong_marker_or_one_that_only_a_site_of_cases_measured_gives_nothing_away():
    frame = simulated(effect=20)
    frame.loc[frame.site == "A", "y"] = 1
    frame["m4"] = frame.m4.where(frame.site == "A")
    assert found(frame, SITED) == []


@pytest.mark.parametrize("subjects", [8, 20, 100])
def test_noise_gives_nothing_away(subjects):
    rng = np.random.default_rng(subjects)
    values = rng.integers(0, rng.integers(2, 20, 2000), (subjects, 2000)).astype(float)
    values[rng.random(values.shape) < rng.random(2000)] = np.nan
    table = Table(values, tuple(map(str, range(2000))), {})
    assert giveaways(table, np.arange(subjects) % 2, np.zeros(subjects, int), "01") == {}


def test_an_unknown_column_and_a_blank_outcome_are_warnings():
    text = "id,y,m,extra\nA,0,1,x\nB,,2,x\n"
    assert found(text) == [("unknown_column", "extra", []), ("blank_outcome", "y", [3])]
    assert cohort(text).features == ("m",)


def test_a_category_without_listed_levels_means_the_same_in_every_file():
    files = {"a.csv": "id,y,c\n1,0,pear\n", "b.csv": "id,y,c\n1,0,Pear\n2,1,apple\n"}
    table = cohort(files, "columns: {c: {type: category}}").table
    assert [table.levels["c"][int(code)].lower() for code in table.column("c")] == ["pear", "pear", "apple"]


def test_each_code_has_its_entry_and_severity_in_the_docs():
    entries = re.findall(
        r"^\| `(\w+)` \| (error|warning) ", (ROOT / "docs/findings.md").read_text("utf-8"), re.M
    )
    assert dict(entries) == {c: "warning" if c in WARNINGS else "error" for c in CODES}


def test_a_misspelt_site_is_pointed_out():
    frame = simulated()
    frame.loc[4, "site"] = "Bb"
    assert found(frame, SITED) == [("rare_site", "site", [6])]
