"""R's values are in reference/combined.json, which reference/combined.R wrote."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit

from markerlab.errors import FitError, PlanError
from markerlab.methods.combined import CombinedModel
from markerlab.methods.combined.lasso import lasso_path
from markerlab.methods.combined.signature import not_redundant
from markerlab.model.fitting import fit_model
from markerlab.splits import Origin
from markerlab.stats.agreement import icc
from markerlab.stats.splines import spline_basis, spline_knots
from markerlab.study.prepared import Prepared
from tests.cohorts import ROOT, simulated, write_study

COMPONENTS = {"one": {"marker": "m0"}, "rest": {"signature": ["m1", "m2", "m3", "m4"]}}
PARAMS = {"combined": {"components": COMPONENTS, "seeds": 2}}
CHECKED_PARAMS = {"combined": {"seeds": 1}}
R = json.loads((Path(__file__).parent / "reference/combined.json").read_text())
DATA = pd.DataFrame(R["data"])
MARKERS = {
    "a": {"marker": "a", "knots": 4},
    "b": {"marker": "b", "transform": "log"},
    "c": {"marker": "c", "knots": 0},
    "floor": {"marker": "floor"},
}


def test_knots_and_bases_match_rms_with_and_without_detection_limits():
    for one in R["knots"]:
        x = DATA[one["column"]].to_numpy()[: one["rows"]]
        knots = spline_knots(x, one["k"])
        assert knots == approx(one["knots"], abs=1e-9)
        assert spline_basis(np.r_[-9, x[:3], 9], knots) == approx(np.array(one["basis"]), abs=1e-8)


def test_coefficients_risks_and_likelihood_ratio_tests_match_rms():
    model = CombinedModel(MARKERS).fit(DATA, DATA["y"])
    assert np.r_[model.intercept_, *model.coefficients_.values()] == approx(R["coefficients"], abs=1e-7)
    assert model.deviance_ == approx(R["deviance"], abs=1e-7)
    assert model.predict_proba(DATA.iloc[:, ::-1])[:, 1] == approx(R["risk"], abs=1e-8)
    tests = pd.DataFrame(model.tests_).set_index(["model", "against"])[["chi_square", "df", "p"]]
    for one in R["tests"]:
        assert tests.loc[one["model"], one["against"]].tolist() == approx(one["stats"], abs=1e-7)


def test_the_lasso_matches_glmnet_and_the_icc_matches_aov():
    X, y, penalties = DATA.iloc[:, :5].to_numpy(), DATA["y"].to_numpy(float), np.array(R["penalties"])
    assert lasso_path(X, y, penalties, 1e-18) == approx(np.array(R["path"]), abs=1e-5)
    subject, x = np.r_[R["subject"], 1, 99], np.r_[R["repeated"], np.nan, 50]  # a gap, and one measured once
    assert icc(np.c_[x, np.ones(92)], subject) == approx([R["icc"], np.nan], nan_ok=True)


def test_the_printed_equation_gives_the_models_log_odds():
    frame = DATA.assign(age=60 + 5 * DATA["a"], mm=3 + 5 * DATA["b"])
    absent = dict.fromkeys(["smoker", "cancer_history", "spiculation", "upper_lobe"])
    clinical = {"score": "mayo", "columns": {"diameter_mm": "mm", **absent}}
    parts = {"a": clinical, "b": MARKERS["b"], "c": {"signature": ["c", "floor", "a"]}}
    model = CombinedModel(parts, seeds=1).fit(frame, frame["y"])
    names = {"max": np.maximum, "ln": np.log, "expit": expit, **frame}
    for line in str(model.equation_).splitlines()[:-1]:
        exec(re.sub(r"\[(\w+).*?\]", r"step_\1", line).replace("^", "**"), names)
    assert names["step_log"].to_numpy() == approx(model.decision_function(frame), abs=1e-5)


@pytest.mark.parametrize("quasi", [False, True])
def test_separation_gives_a_finite_model_a_note_and_no_test(quasi):
    x = DATA["y"] * (DATA["c"] > 0.8) if quasi else DATA["y"] + DATA["c"] / 2
    model = CombinedModel({"x": {"marker": "x"}}).fit(X := x.to_frame("x"), DATA["y"])
    assert np.abs(model.decision_function(X)).max() < 12
    assert "separate" in model.notes_[-1] and np.isnan(model.tests_[0]["p"])


@given(st.lists(st.sampled_from([0, 0, 0, 0, 1, 1, 2, 3, 5, 8, 13, 1e6]), min_size=4, max_size=40))
def test_any_ties_give_a_finite_model(values):
    X = pd.DataFrame({"x": values})
    model = CombinedModel({"x": {"marker": "x", "knots": 4}, "copy": {"marker": "x"}}).fit(X, X.index % 2)
    assert model.predict_proba(X)[:, 1].mean() == approx(np.mean(X.index % 2), abs=1e-3)


def test_a_signature_reads_a_pyradiomics_export_and_drops_unsteady_and_redundant_features():
    rng = np.random.default_rng(0)
    frame = simulated(200, 12, effect=1.5, replicates=2).rename(columns=lambda n: n.replace("m", "original_"))
    frame["original_1"] += rng.normal(0, 2, 400)
    frame["original_copy"] = np.exp(frame["original_0"] + rng.normal(0, 0.1, 400))
    frame["diagnostics_Image-original_Hash"], frame["original_flat"] = "5c9ce3ca", 1.0
    origin = Origin(pd.factorize(frame["id"])[0], np.zeros(400, dtype=int))
    components = {"image": {"signature": "*original_*"}}
    model = CombinedModel(components).fit(frame, frame["y"], origin)
    table = pd.DataFrame(model.signatures_["image"]).set_index("feature").rename(lambda name: name[9:])
    fates = ["selected", "poor agreement", "redundant", "constant"]
    assert table["fate"][["0", "1", "copy", "flat"]].tolist() == fates
    assert table["selection_frequency"]["0"] == 1 > table["selection_frequency"].mean()
    assert model.tests_[0]["residual_df"] == 200 - 3
    quick = CombinedModel(components, seeds=1, nested_tests=False).fit(frame, frame["y"], origin)
    assert quick.equation_ == model.equation_


def test_redundancy_is_that_of_a_plain_loop():
    X = np.random.default_rng(0).normal(size=(12, 600))
    alike, kept = pd.DataFrame(X).corr("spearman").abs().to_numpy() > 0.7, []
    for position in range(600):
        kept += [position] * (not alike[position, kept].any())
    assert not_redundant(X, np.arange(600), 0.7).tolist() == kept


def test_a_signature_of_noise_does_not_displace_a_real_marker():
    components = {"real": {"marker": "m0", "knots": 0}, "noise": {"signature": "m??", "knots": 0}}
    frames = [simulated(100, 100, seed=seed) for seed in range(12)]
    models = [CombinedModel(components, seeds=1).fit(frame, frame["y"]) for frame in frames]
    assert np.mean([model.coefficients_["real"][0] for model in models]) == approx(1, abs=0.25)
    assert sum(model.tests_[1]["p"] < 0.01 for model in models) <= 1


@pytest.mark.parametrize(
    ("component", "message"),
    [
        ({"marker": "m00"}, "Did you mean 'm0'"),
        ({"marker": "m*"}, "not the name of one column"),
        ({"marker": "m0", "knots": 2}, "0, 3, 4"),
        ({"marker": "m0", "signature": "m1"}, "Give one of"),
        ({"marker": "m0", "min_icc": 0.5}, "A marker has no `min_icc`"),
        ({"markr": "m0"}, "Did you mean 'marker'"),
        ({"score": "mayo", "columns": {"size": "m0"}}, "mayo has no input 'size'"),
        ({"score": "mayo", "columns": {"age": None}}, "needs `age`"),
    ],
)
def test_a_bad_component_is_refused_alone_and_in_a_plan(component, message):
    frame, params = simulated(30), {"components": {"x": component}}
    with pytest.raises(FitError, match=f"components.x.*{message}"):
        CombinedModel(**params).fit(frame, frame["y"])
    with pytest.raises(PlanError, match=rf"(?s)study.yaml.*{message}"):
        Prepared.load(write_study(frame, methods={"combined": {"params": params}}))


def test_a_plan_names_a_contracts_group_and_cannot_log_a_scores_inputs():
    plan = {"params": {"components": {"all": {"signature": "markers"}}}}
    setup = Prepared.load(write_study(simulated(30, 3), methods={"combined": plan})).work[0].setup
    assert setup.recipes["combined"].inputs == ("m0", "m1", "m2")
    with pytest.raises(PlanError, match="Remove `log`"):
        Prepared.load(write_study(simulated(30, 3), methods={"combined": plan | {"log": True}}))


def test_the_real_patients_give_the_papers_deviance_and_intermediate_nodules(data):
    setup = Prepared.load(ROOT / "experiments/kammer_pooled.yaml").work[0].setup
    model = fit_model(setup.recipes["mayo_refitted"], setup.sample, 0, final=True).model
    (test,) = model.estimator.tests_
    assert (test["deviance"], test["residual_df"]) == (approx(543.5515, abs=1e-4), 453)
    bands = model.band(model.risk(model.score(setup.sample.table, setup.sample.origin)))
    assert (bands == "intermediate").sum() == 435
