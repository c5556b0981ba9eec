import json
from pathlib import Path

import pandas as pd
import yaml
from pytest import approx

import markerlab
from markerlab import stats
from markerlab.registry.remote import _table, pool
from markerlab.registry.site_summary import SHARED, Figure, SiteSummary
from markerlab.tracking.workspace import Workspace
from tests.cohorts import ROOT, cli, figure, simulated, write_study


def test_pooled_summaries_give_the_central_figures_and_a_training_site_is_no_evidence(data, scheduler):
    source = data / "nodules_4sites/nodules.csv"
    plan = {
        "name": "nodules",
        "contract": str(ROOT / "data_contracts/nodules_4sites.yaml"),
        "data": [str(source)],
        "contrasts": {"cancer": {"case": [1], "control": [0]}},
        "methods": {"logistic": {"params": {"C": 0.03}}},
        "validation": {"external": {"sites": [2, 3, 4]}},
        "gates": [{"design": "remote", "site": "worst", "at_least": 0.6}],
    }
    Path("study.yaml").write_text(yaml.safe_dump(plan))
    central = markerlab.run("study.yaml", scheduler=scheduler)
    folder, table = (
        central.folder / "models/cancer/logistic",
        pd.read_csv(source, dtype=str, keep_default_na=False),
    )
    files = {
        **dict(list(table.groupby("cohort"))),
        "renamed": table.query("cohort == '1'").assign(cohort="9")[::-1],
    }
    for name, rows in files.items():
        rows.to_csv(f"{name}.csv", index=False)
        assert cli("validate", folder, f"{name}.csv", "--out", f"{name}.json").status == 0
        assert "CBM" not in Path(f"{name}.json").read_text()

    for name, reason in (
        ("1", "trained on site 1"),
        ("renamed", "under another name"),
        ("2", "repeats site 2"),
    ):
        refused = cli("pool", "2.json", f"{name}.json")
        assert refused.status == 1 and reason in refused.text
    assert "no evidence" in cli("promote", "nodules/1").text

    assert cli("pool", "2.json", "3.json").status == 0
    pooled = pool([Path("4.json")], Workspace()).table.set_index(["site", "metric"])
    parts = ["estimate", "lower", "upper", "n", "cases"]
    for site in "234":
        for metric in SHARED:
            expected = figure(central, "logistic", "external", metric, site)
            assert list(pooled.loc[(site, metric), parts]) == approx(list(expected[parts]))
    sites = [stats.auc(rows["outcome"], rows["score"]) for _, rows in central.predictions.groupby("site")]
    assert pooled.loc[("", "auc"), "lower"] == approx(stats.random_effects(sites, dependence=1).lower)
    assert cli("promote", "nodules/1").status == 0


def test_small_counts_are_hidden_and_a_hidden_rate_is_not_pooled(scheduler):
    markerlab.run(write_study(simulated(effect=1.8)), scheduler=scheduler)
    simulated(40, prevalence=0.075, seed=1).assign(site="tiny").to_csv("tiny.csv", index=False)
    simulated(40, effect=1.8, seed=2).assign(site="good").to_csv("good.csv", index=False)
    for name in ("tiny", "good"):
        assert cli("validate", "trial/1", f"{name}.csv", "--out", f"{name}.json").status == 0
    tiny, good = (json.loads(Path(f"{name}.json").read_text())["sites"][0] for name in ("tiny", "good"))
    assert (tiny["n"], tiny["cases"], {f["estimate"] for f in tiny["figures"].values()}) == (
        None,
        None,
        {None},
    )
    assert good["cases"] == 20 and good["figures"]["sensitivity"]["estimate"] is None
    assert "a site hid this figure" in cli("pool", "tiny.json", "good.json").text
    simulated(effect=1.8).assign(site="all three").to_csv("merged.csv", index=False)
    assert "under another name" in cli("validate", "trial/1", "merged.csv", "--out", "merged.json").text
    assert "not a summary" in cli("pool", "tiny.csv").text

    simulated(60, seed=3).assign(site="good").to_csv("other.csv", index=False)
    cli("validate", "trial/1", "other.csv", "--out", "other.json")
    assert "replaces the earlier summary of site good" in cli("pool", "other.json").text
    assert cli("predict", "trial/1", "other.csv", "--out", "scores.xlsx").status == 2


def test_sites_that_agree_by_chance_pool_no_tighter_than_their_sizes_allow():
    sites = [
        SiteSummary(site=name, files=(), content=name, n=90, cases=45, figures={"calibration_slope": slope})
        for name, slope in (("a", Figure(estimate=0.928, se=0.2)), ("b", Figure(estimate=0.930, se=0.2)))
    ]
    pooled = _table(sites).set_index(["site", "metric"]).loc[("", "calibration_slope")]
    assert pooled["upper"] - pooled["estimate"] == approx(1.96 * 0.2 / 2**0.5, rel=1e-3)


def test_a_yes_or_no_test_gives_no_hidden_count_away_and_unscored_subjects_are_told(scheduler):
    def calls(frame):
        return frame.assign(m0=(frame["m0"] > 0.5).astype(float))

    methods = {"strip": {"use": "column", "params": {"column": "m0"}}}
    markerlab.run(write_study(calls(simulated()), methods=methods), scheduler=scheduler)

    def summary(name, positive_cases, blank=0, rows=60):
        frame = simulated(60, seed=1).sort_values("y").assign(site=name)
        frame["m0"] = [1.0] * 10 + [0.0] * (50 - positive_cases) + [1.0] * positive_cases
        frame.loc[frame.index[:blank], "m0"] = None
        frame.tail(rows).to_csv(f"{name}.csv", index=False)
        assert cli("validate", "trial/1", f"{name}.csv", "--out", f"{name}.json").status == 0
        return json.loads(Path(f"{name}.json").read_text())["sites"][0]

    # Twice the AUC less the specificity would be the hidden sensitivity, 28 of 30.
    figures = summary("few misses", 28)["figures"]
    assert {name for name in SHARED if figures[name]["estimate"] is not None} == {"specificity"}
    auc = summary("gaps", 20, blank=2)["figures"]["auc"]
    assert (
        auc["estimate"] == approx((20 / 30 + 20 / 28) / 2) and auc["note"] == "under 5 subjects have no score"
    )
    assert summary("one", 20, rows=1)["content"] == summary("two", 20, rows=2)["content"] == ""
    assert cli("pool", "one.json", "two.json", "gaps.json").status == 0
