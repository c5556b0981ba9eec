import json
import shutil
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
import yaml
from playwright.sync_api import sync_playwright
from pytest import approx

import markerlab
from tests.cohorts import ROOT, cli, figure, needs, simulated, write_study

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def test_the_report_opens_offline_with_the_answer_first(scheduler):
    needs(shutil.which("chromium"), "Chromium")
    frame = simulated(150).rename(columns={"m0": "m<script>alert(1)</script>", "m1": "m$x^$"})
    frame = frame[(frame["site"] != "A") | (frame["y"] == 1) | (frame.index % 5 == 0)].replace(
        {"site": {"B": "{=1+1}"}}
    )
    methods = {
        "noise": {"use": "linear", "features": "m4"},
        "逻辑回归": {"use": "logistic", "search": {"trials": 3}},
    }
    result = markerlab.run(
        write_study(frame, methods=methods, compare_to="noise", validation={"cv": {"repeats": 2}}),
        scheduler=scheduler,
    )

    with sync_playwright() as playwright:
        page, events = (
            playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page(),
            [],
        )
        for event in ("console", "pageerror", "dialog", "request"):
            page.on(event, lambda happened: events.append(getattr(happened, "url", happened)))
        page.goto(address := (result.folder / "report.html").resolve().as_uri())
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        answer, text = page.inner_text(".answer"), page.inner_text("body")
    assert events == [address]
    assert len(widths) == len(list(result.folder.rglob("*.svg"))) > 5 and all(widths)
    assert answer.startswith(f"逻辑回归 did best: AUC {figure(result, '逻辑回归', 'cv').estimate:.3f}")
    for said in (
        "more than chance",
        "Few events",
        "Site confounding",
        "No site was held out",
        "auc_adjusted",
    ):
        assert said in answer
    assert "3 trials of 5-fold inner" in text and "TRIPOD+AI" in text and "Permutation" not in text

    sheets = pd.read_excel(result.folder / "tables.xlsx", sheet_name=None, engine="openpyxl")
    assert list(sheets["metrics"]["estimate"]) == approx(list(result.metrics["estimate"]), nan_ok=True)
    assert "{=1+1}" in set(sheets["metrics"]["site"])
    audit = sheets["split_audit"].iloc[0]
    tested = result.predictions.query("method == 'noise'").groupby(["repeat", "fold"])["outcome"].sum()
    assert (audit.splits, audit.fewest_test_cases, audit.on_both_sides) == (10, tested.min(), 0)
    trials = result.table("tables/trials").groupby(["design", "repeat", "fold"])["value"].min()
    assert sheets["search_history"]["best"].iloc[-1] == approx(trials.median())


@pytest.mark.parametrize(
    ("kind", "folder", "typo"),
    [
        ("study", "experiments", {"validation": {"cv": {"fold": 3}}}),
        ("contract", "data_contracts", {"columns": {"a": {"mni": 0}}}),
    ],
)
def test_the_schemas_accept_every_shipped_file_and_catch_a_misspelt_key(kind, folder, typo):
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema", kind).text))
    files = [yaml.safe_load(path.read_text("utf-8")) for path in Path(ROOT, folder).glob("*.yaml")]
    assert len(files) > 5 and [error.message for file in files for error in validator.iter_errors(file)] == []
    assert not validator.is_valid(files[0] | typo)
