"""The three-component model on the simulated cohort: its analyses, and its calculator in Chromium."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from playwright.sync_api import sync_playwright
from pytest import approx

from markerlab.methods.combined import CombinedModel
from markerlab.model.predicting import predict_file
from markerlab.model.saving import unpack
from markerlab.report.calculator_page import calculator_page
from tests.cohorts import ROOT, needs
from tests.evidence import fitted

SIMULATION = runpy.run_path(str(ROOT / "experiments/simulate_nodules.py"))


def study(**changes):
    frame = SIMULATION["nodules"](np.random.default_rng(1))
    frame.to_csv("data.csv", index=False)
    plan = yaml.safe_load((ROOT / "experiments/kammer_simulated.yaml").read_text())
    plan |= {"contract": str(ROOT / "data_contracts/kammer_simulated.yaml"), "data": ["data.csv"]} | changes
    plan["validation"] = {"external": {"sites": ["D"]}}
    plan["analyses"]["at_prevalence"] = {"repeats": 2, "samples": 50}
    Path("study.yaml").write_text(yaml.safe_dump(plan, sort_keys=False))
    prepared = fitted("study.yaml")
    work = prepared.work[0]
    return frame, prepared, unpack(work.evidence.fits["combined"][work.setup.final].files, "")


def test_the_planted_model_is_recovered_and_care_is_counted_by_the_rules():
    frame, prepared, _ = study()
    work, tables = prepared.work[0], {}
    for analysis in prepared.study.all_analyses:
        if analysis.name in ("equation", "at_prevalence", "clinical_utility"):
            tables |= analysis.tables(work.evidence, work.extra(analysis.name))
    assert set(tables["signature"].nlargest(3, "weight_per_sd")["feature"][:2]) < set(SIMULATION["SIGNATURE"])
    assert (tables["nested_tests"]["p"] < 1e-6).all()
    for test in tables["nested_tests"].itertuples():
        assert ("too small" in test.note) == ("radiomics" in test.model and "radiomics" not in test.against)
    figures = tables["at_prevalence"].query("method == 'combined'").set_index("metric")["estimate"]
    assert figures["calibration_slope"] == approx(1, abs=0.25) and figures["AUC gain"] > 0.1

    site = frame.query("site == 'D'").drop_duplicates("id")
    old, new = (work.evidence.held_out[label].risk for label in ("mayo_refitted", "combined"))
    assert np.corrcoef(new, site["planted_risk"])[0, 1] > 0.9
    site = site.assign(new=new)[(old >= 0.1) & (old <= 0.7)]
    benign, cancer = site.query("cancer == 0"), site.query("cancer == 1")
    had = benign[["bronchoscopy", "surgery", "needle"]].any(axis=1)
    would = (had & (benign["new"] >= 0.1)) | (benign["new"] > 0.7)
    row = tables["utility"].set_index("one_or_more").loc["any invasive procedure"]
    assert row[["n", "actual", "with_model"]].tolist() == [len(benign), had.sum(), would.sum()]
    days = np.where(cancer["new"] > 0.7, 21, cancer["days_to_diagnosis"] + 90 * (cancer["new"] < 0.1))
    assert tables["utility_days"]["median"].tolist() == [
        cancer["days_to_diagnosis"].median(),
        np.median(days),
    ]


def test_linear_components_recover_the_planted_coefficients():
    frame = SIMULATION["nodules"](np.random.default_rng(2), {"A": 10_000}).drop_duplicates("id")
    components = {
        "mayo": {"score": "mayo", "knots": 0},
        "blood": {"marker": "cyfra", "transform": "log", "knots": 0},
        "image": {"signature": "original_*", "knots": 0},
    }
    model = CombinedModel(components, seeds=1).fit(frame, frame["cancer"])
    slopes = {name: slope for name, (slope,) in model.coefficients_.items()}
    assert [model.intercept_, slopes["mayo"], slopes["blood"]] == approx([-1.2, 3, 1.2], rel=0.12)
    weights = pd.DataFrame(model.signatures_["image"]).set_index("feature")["weight_per_sd"] * slopes["image"]
    assert weights[list(SIMULATION["SIGNATURE"])].to_dict() == approx(SIMULATION["SIGNATURE"], abs=0.1)


def test_in_chromium_the_calculator_gives_predicts_risk_and_band():
    needs(chromium := shutil.which("chromium"), "chromium on PATH")
    frame, _, model = study()
    rows = frame.drop_duplicates("id").head(4).reset_index(drop=True)
    rows.loc[1, "cyfra"], rows.loc[2, "cyfra"], rows.loc[3, "age"] = np.nan, 0, 500
    rows.to_csv("new.csv", index=False)
    expected = predict_file(model, Path("new.csv")).table
    Path("page.html").write_text(calculator_page(model, "<b>x</b>"), "utf-8")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page(offline=True)
        page.goto(Path("page.html").resolve().as_uri())
        assert page.inner_text("h1") == "<b>x</b>"
        for row in range(len(rows)):
            for number, name in enumerate(model.estimator.equation_.log_odds.inputs):
                field, value = page.locator(f"#field{number}"), rows.loc[row, name]
                enter = field.select_option if name in model.estimator.equation_.codes else field.fill
                enter("" if pd.isna(value) else str(value))
            risk = float(page.get_attribute("#risk", "value") or "nan")
            assert risk == approx(expected["risk"][row], rel=1e-9, nan_ok=True)
            assert page.text_content("#band") == expected["band"][row]
