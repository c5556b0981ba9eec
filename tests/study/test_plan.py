import re
from pathlib import Path

import pytest

from tests.cohorts import cli, simulated, write_study

ANNOTATED = {"columns": {"m4": {"role": "annotation"}}}


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"sede": 1}, r"line \d+ \(sede\).*Did you mean 'seed'"),
        ({"validation": {"cv": {"fold": 3}}}, r"\(validation.cv.fold\).*Did you mean 'folds'"),
        ({"validation": {"leave_one_site_out": {}}}, "Did you mean 'leave_site_out'"),
        ({"validation": {"cv": {"folds": "many"}}}, r"\(validation.cv.folds\).*integer"),
        ({"validation": {"cv": {"folds": 5}}}, "there are 3 cases and 27 controls. Use fewer folds"),
        ({"validation": {"external": {"sites": ["Leeds"]}}}, "no site 'Leeds'. Choose from: A, B, C"),
        ({"methods": {"logistc": {}}}, r"\(methods.logistc\).*Did you mean 'logistic'"),
        ({"methods": {"wda": {"params": {"max_feature": 3}}}}, "Did you mean 'max_features'"),
        ({"methods": {"wda": {"features": ["markerz"]}}}, "Did you mean 'markers'"),
        ({"methods": {"wda": {"features": ["m4"]}}}, "'m4' is an annotation"),
        ({"methods": {"mayo": {}}}, "needs a column for `age`"),
        ({"methods": {"x": {"use": "nowhere.Model"}}}, "cannot be imported"),
        ({"methods": {"../up": {"use": "wda"}}}, "names a folder"),
        ({"contrasts": {"main": {"case": [2], "control": [0]}}}, r"\(contrasts.main.case\).*no level '2'"),
        ({"contrasts": {"main": {"case": [1], "control": [1]}}}, "both case and control"),
        ({"compare_to": "mayo"}, "not one of this study's methods"),
        ({"gates": [{"design": "external", "at_least": 0.6}]}, "not under `validation`"),
        ({"data": ["gone.csv"]}, r"\(data\).*no file gone.csv"),
        ({"data": ["${NOT_SET}/a.csv"]}, "NOT_SET is not set"),
    ],
)
def test_a_bad_plan_is_refused_with_its_place_and_remedy_before_anything_is_written(plan, message):
    ran = cli("run", write_study(simulated(30, prevalence=0.1), contract=ANNOTATED, **plan))
    assert ran.status == 2 and "study.yaml, line" in ran.text and re.search(message, ran.text)
    assert {path.name for path in Path().iterdir()} == {"study.yaml", "contract.yaml", "data.csv"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\nname: b\n", "line 2 (name): 'name' is given twice"),
        ("name: [a\nseed: 1\n", "line 1: not valid YAML"),
        ("", "'name' is required"),
        ("[" * 100_000, "nesting depth"),
    ],
    ids=["repeated", "unclosed", "empty", "deep"],
)
def test_bad_yaml_is_explained(text, message):
    Path("study.yaml").write_text(text)
    ran = cli("run", "study.yaml")
    assert ran.status == 2 and message in ran.text


def test_a_study_does_not_start_on_data_that_break_the_contract():
    frame = simulated().astype({"m1": object})
    frame.loc[3, "m1"] = "high"
    ran = cli("run", write_study(frame))
    assert (
        ran.status == 1 and "data.csv, column 'm1', row 5 ('high'): not a number. Enter a number" in ran.text
    )
    assert {path.name for path in Path().iterdir()} == {"study.yaml", "contract.yaml", "data.csv"}


def test_a_dry_run_counts_the_fits_and_writes_nothing():
    ran = cli("run", write_study(simulated(), methods={"logistic": {"search": {"trials": 4}}}), "--dry-run")
    assert ran.status == 0 and re.search(r"logistic +4 +0 +84 ", ran.text)  # 4 x (4 trials x 5 folds + 1)
    assert {path.name for path in Path().iterdir()} == {"study.yaml", "contract.yaml", "data.csv"}
