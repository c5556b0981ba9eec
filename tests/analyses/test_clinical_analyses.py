import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import yaml
from pytest import approx
from scipy.special import logit
from scipy.stats import mannwhitneyu
from sklearn.metrics import average_precision_score, roc_auc_score
from statsmodels.stats.multitest import multipletests

from markerlab.analyses import ANALYSES
from markerlab.analyses.confounding import Confounding
from markerlab.analyses.evidence import Evidence
from markerlab.errors import PlanError
from markerlab.study import tables
from markerlab.study.prepared import Prepared
from tests.cohorts import ROOT, simulated, write_study
from tests.evidence import evidence_of, fitted, written

ANNOTATED = {
    "columns": {
        "old": {"role": "annotation"},
        "stage": {"type": "category", "role": "annotation"},
        "sex": {"type": "category", "role": "annotation"},
    }
}
METHODS = {"logistic": {}, "wda": {}, "old": {"use": "column", "params": {"column": "old"}}}


def annotated(n=300):
    frame, rng = simulated(n, sites=2), np.random.default_rng(1)
    return frame.assign(
        old=frame["m0"].where(frame.index % 3 > 0),
        stage=np.where(frame["y"], rng.choice(["early", "$x^$"], n), ""),
        sex=rng.choice(["F", "M"], n),
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Tables, and the external subjects with each method's score and risk."""
    folder, frame = tmp_path_factory.mktemp("study"), annotated()
    analyses = {
        "subgroups": {"by": ["stage", "sex", "m1"], "cuts": {"m1": [0]}},
        "thresholds": {"at": [0.4], "prevalence": 0.1},
        "distributions": {"features": ["old"]},
    }
    designs = {"external": {"sites": ["B"]}, "cv": {"folds": 3, "repeats": 2}}
    plan = {
        "methods": METHODS,
        "validation": designs,
        "analyses": analyses,
        "bands": {"low": 0.3, "high": 0.6},
    }
    out = written(write_study(frame, folder, ANNOTATED, compare_to="old", **plan), folder / "out")
    every = pd.read_csv(folder / "out/predictions.csv")
    risks = every.query("design == 'external'").pivot(index="subject", columns="method", values="risk")
    return out.tables, frame.join(risks.add_prefix("risk_"), "id", "inner"), every, frame


def one(table, query, column="estimate"):
    return table.query(query)[column].item()


def test_calibration_in_cross_validation_is_that_of_all_held_out_risks(study):
    made, _, every, _ = study
    own = every.query("method == 'wda' and design == 'cv'")
    fit = sm.Logit(own["outcome"], sm.add_constant(logit(own["risk"]))).fit(disp=0)
    found = made["metrics"].query("method == 'wda' and design == 'cv' and site == ''").set_index("metric")
    slope = found.loc["calibration_slope"]
    assert slope["estimate"] == approx(fit.params.iloc[1])
    assert slope["upper"] - slope["estimate"] == approx(
        1.959964 * fit.bse.iloc[1] * (1 + 6 / 2) ** 0.5, rel=1e-4
    )
    assert found.loc["oe_ratio", "estimate"] == approx(own["outcome"].sum() / own["risk"].sum())
    assert found.loc["average_precision", "estimate"] == approx(
        average_precision_score(own["outcome"], own["risk"])
    )


def test_thresholds_and_net_benefit_follow_from_the_risks(study):
    made, held, *_ = study
    called, case = held["risk_logistic"] >= 0.4, held["y"] == 1
    found = made["tables/thresholds"].query("method == 'logistic' and positive_if == 'risk ≥ 0.4'")
    hits, alarms = 0.1 * called[case].mean(), 0.9 * called[~case].mean()
    assert one(found, "metric == 'ppv'") == approx(case[called].mean())
    assert one(found, "metric == 'PPV at prevalence 0.1'") == approx(hits / (hits + alarms))
    benefit = (called & case) - (called & ~case) * 0.4 / 0.6
    curve = made["tables/decision_curve"].query("method == 'logistic' and threshold == 0.4")
    assert list(curve["net_benefit"]) == approx([benefit.mean(), benefit[held["old"].notna()].mean()])


def test_a_partly_measured_comparator_is_compared_on_its_own_subjects(study):
    made, held, *_ = study
    both = held.dropna(subset="old")
    was, now = (np.digitize(both[name], [0.3, 0.6]) for name in ("risk_old", "risk_logistic"))
    net = pd.Series(np.sign(now - was)).groupby(both["y"].to_numpy()).mean()
    assert one(made["tables/nri"], "method == 'logistic' and metric == 'NRI'") == approx(net[1] - net[0])
    moved = made["tables/reclassification"].query("method == 'logistic'").filter(like="to_")
    assert moved.to_numpy().sum() == len(both) == 100
    gains = made["comparisons"].query("design == 'external' and site == ''")
    delong, resampled = (gains[gains["metric"] == name] for name in ("auc", "auc_bootstrap"))
    assert list(delong["p_holm"]) == approx(multipletests(delong["p"], method="holm")[1])
    assert list(resampled["lower"]) == approx(list(delong["lower"]), abs=0.015) and set(gains["n"]) == {100}


def test_a_stage_is_set_against_all_controls_and_a_sex_against_its_own(study):
    made, held, *_ = study
    found = made["tables/subgroups"].query("method == 'logistic' and metric == 'auc'").set_index("subgroup")
    for level, query in {"early": "stage == 'early' or y == 0", "F": "sex == 'F'", "≥ 0": "m1 >= 0"}.items():
        own = held.query(query)
        assert found.loc[level, "estimate"] == approx(roc_auc_score(own["y"], own["risk_logistic"]))
        assert found.loc[level, "cases"] == own["y"].sum()
        curve = made["tables/subgroup_roc"].query("method == 'logistic' and subgroup == @level")
        assert curve["sensitivity"].mean() == approx(found.loc[level, "estimate"], abs=0.015)


def test_the_cohort_table_and_the_distributions_describe_the_subjects(study):
    made, *_, frame = study
    cases, controls = (frame[frame["y"] == level] for level in (1, 0))
    table = made["tables/cohort_by_outcome"]
    assert one(table, "characteristic == 'm2'", "p") == approx(
        mannwhitneyu(cases["m2"], controls["m2"]).pvalue
    )
    assert one(table, "value == 'F'", "cases").startswith(f"{(cases['sex'] == 'F').sum()} (")
    bins = made["tables/distributions"].query("kind == 'feature' and to <= 0")
    assert bins["cases"].sum() == approx((cases["old"].dropna() < 0).mean())
    assert one(made["tables/sample_size"], "method == 'wda'", "parameters") == 5
    assert one(made["tables/stability"], "method == 'wda'", "in_80_percent_of_fits") == 2


def confounding(frame):
    setup = Prepared.load(write_study(frame)).work[0].setup
    return Confounding().tables(Evidence(setup, {}, {}), {})["confounding"].set_index("predictor")


def test_confounding_is_found_where_it_was_planted_and_not_elsewhere():
    frame, draw = simulated(400, sites=2), np.random.default_rng(0).random(400)
    assert set(confounding(frame.assign(m4=frame["m4"].where(draw < 0.5)))["beats_chance"]) == {"not shown"}
    telling = draw < 0.2 + 0.6 * frame["y"]
    by_gap = confounding(frame.assign(m4=frame["m4"].where(telling)))
    assert list(by_gap["beats_chance"]) == ["not shown", "yes", "yes"]
    by_site = confounding(frame.assign(site=np.where(telling, "A", "B"), m4=frame["m4"].where(telling)))
    assert list(by_site["auc"]) == approx([*[roc_auc_score(frame["y"], telling)] * 2, 0.5], abs=0.01)


@pytest.mark.parametrize(
    ("analyses", "words"),
    [
        ({"subgroups": {"by": ["stag"]}}, "Did you mean 'stage'"),
        ({"subgroups": {"by": ["m0"]}}, "cuts: {m0"),
        ({"subgroups": {"by": ["sex"], "cuts": {"sex": [1]}}}, "cannot be cut"),
        ({"distributions": {"features": ["sex"]}}, "is a category"),
        ({"thresholds": {"prevalence": 5}}, "less than 1"),
        ({"reclassification": {"limits": [0.7, 0.1]}}, "Swap them"),
        ({"sample_size": {"r2": 0.9}}, "below 0.750"),
    ],
)
def test_a_bad_setting_is_refused_before_any_fit(analyses, words):
    with pytest.raises(PlanError, match=words):
        Prepared.load(write_study(annotated(60), ".", ANNOTATED, analyses=analyses))


@pytest.mark.parametrize(
    "design", [{"cv": {"folds": 3, "repeats": 1}}, {"leave_site_out": {}}, {"external": {"sites": "C"}}]
)
def test_tiny_cohorts_constant_scores_and_one_class_sites_give_blanks_with_reasons(design):
    frame = simulated(21, effect=9).assign(m2=1.0, m3=lambda rows: rows["m3"].where(rows["site"] == "A"))
    frame.loc[frame["site"] == "C", "y"] = 0
    methods = {name: {"use": "column", "params": {"column": name}} for name in ("m0", "m2")} | {
        "logistic": {}
    }
    evidence = evidence_of(write_study(frame, methods=methods, validation=design, compare_to="m2"))
    made = {"metrics": tables.metrics(evidence), "comparisons": tables.comparisons(evidence)}
    for kind in (kind for kind in ANALYSES.values() if kind.always):
        made |= kind().tables(evidence, {})
    for table in (table for table in made.values() if {"estimate", "note"} <= set(table)):
        assert (np.isfinite(table["estimate"]) | (table["note"] != "")).all()
        assert not (table["lower"] > table["estimate"] + 1e-9).any()


def test_the_pancreas_study_shows_its_confounding_and_survives_the_one_class_site(data, tmp_path):
    plan = yaml.safe_load((ROOT / "experiments/pancreas_urine.yaml").read_text())
    plan["contract"] = str(ROOT / "data_contracts/pancreas_urine.yaml")
    plan["validation"] = {"cv": {"repeats": 1}, "leave_site_out": {}}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(plan))
    contrasts = [work.evidence for work in fitted(tmp_path / "study.yaml").work]
    assert len(contrasts) == 3
    for evidence in contrasts:
        assert Confounding().tables(evidence, {})["confounding"].iloc[0]["lower"] > 0.55
        found = tables.metrics(evidence).query("method == 'logistic'")
        if evidence.setup.contrast == "cancer_vs_benign":
            lone = found.query("design == 'leave_site_out' and site == 'UCL'")
            assert (
                one(lone, "metric == 'auc'", "note") == "no cases"
                and one(lone, "metric == 'specificity'") > 0
            )
        assert one(found, "design == 'cv' and site == '' and metric == 'auc'") > 0.6


def test_a_site_of_one_subject_does_not_show_that_subject():
    frame = annotated(90)
    frame.loc[1, "site"] = "Z"
    evidence = evidence_of(write_study(frame, contract=ANNOTATED))
    brier = tables.metrics(evidence).query("metric == 'brier'").set_index("site")["estimate"]
    assert brier.isna().to_dict() == {"": False, "A": False, "B": False, "Z": True}
    by_site = ANALYSES["cohort_table"]().tables(evidence, {})["cohort_by_site"]
    rest = by_site.query("characteristic not in ['Subjects', 'Outcome']")
    assert set(rest["site Z"]) <= {"", "under 10 values"}
