from pathlib import Path

import pandas as pd
import pytest
import yaml
from pytest import approx

import markerlab
from tests.cohorts import ROOT, cli, figure, simulated


def lightened(study, **changes):
    """The study with fewer trees and splits, so that the test is quick."""
    plan = yaml.safe_load(Path(study).read_text()) | changes
    plan["methods"]["forest"] = plan["methods"]["forest"] | {"params": {"n_estimators": 10}}
    plan["contract"] = str((Path(study).parent / plan["contract"]).resolve())
    return plan


def test_the_demo_runs_and_its_next_step_works():
    ran = cli("demo")
    assert ran.status == 0 and "Simulated data" in Path("demo/results/demo/report.html").read_text()
    step = next(line for line in ran.text.splitlines() if "markerlab predict" in line)
    assert cli(*step.split()[1:]).status == 0
    assert set(pd.read_csv("demo/scores.csv")["band"]) == {"low", "intermediate", "high"}
    assert cli("check", "demo/contract.yaml", "demo/west.csv").status == 0
    other = cli("predict", "demo/1", "demo/east.csv", "--out", "demo/scores.csv")
    assert other.status == 2 and "--force" in other.text


def test_the_nodule_study_gives_the_published_mayo_figures(data, scheduler):
    plan = lightened(ROOT / "experiments/nodules_4sites.yaml", validation={"leave_site_out": {}})
    Path("study.yaml").write_text(yaml.safe_dump(plan, sort_keys=False))
    result = markerlab.run("study.yaml", scheduler=scheduler)
    sites = [figure(result, "mayo", "leave_site_out", site=site).estimate for site in "1234"]
    assert sites == approx([0.756385, 0.587347, 0.858475, 0.669792], abs=1e-4)
    summary = figure(result, "mayo", "leave_site_out")
    assert (summary.estimate, summary.lower, summary.upper) == approx(
        (0.727228, 0.500966, 0.876245), abs=1e-4
    )
    assert (
        cli("predict", "nodules_4sites/1", data / "nodules_4sites/nodules.csv", "--out", "mayo.csv").status
        == 0
    )
    held_out = result.predictions.query("method == 'mayo'").set_index("subject")["risk"]
    assert dict(pd.read_csv("mayo.csv").set_index("subject")["risk"]) == approx(dict(held_out))


def test_the_heart_files_pass_their_contract(data):
    ran = cli("check", ROOT / "data_contracts/heart_4sites.yaml", *data.glob("heart_4sites/*.data"))
    assert ran.status == 0 and "subjects: 920" in ran.text


@pytest.mark.parametrize(
    ("file", "options", "features"),
    [
        ("nodules_4sites/nodules.csv", ["--outcome", "y", "--case", "1", "--site", "cohort"], 19),
        ("colon_genes/alon.csv", ["--outcome", "y", "--case", "t"], 2000),
    ],
)
def test_a_drafted_study_is_ready_to_run(data, file, options, features):
    drafted = cli("init", data / file, *options, "--dir", "mine")
    assert drafted.status == 0 and f"Features ({features:,})" in drafted.text
    assert cli("run", "mine/study.yaml", "--dry-run").status == 0
    assert cli("init", data / file, *options, "--dir", "mine").status == 2  # never overwritten


def test_init_takes_a_repeated_id_for_the_subject_and_needs_the_case_to_exist():
    simulated(replicates=2).to_csv("a.csv", index=False)
    options = ["a.csv", "--outcome", "y", "--site", "site", "--dir", "mine", "--case"]
    wrong = cli("init", *options, "cancer")
    assert wrong.status == 2 and "Choose from: 0, 1" in wrong.text
    assert "Subjects: 120, by id" in cli("init", *options, "1").text
