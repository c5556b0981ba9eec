import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import markerlab
from markerlab.cohort.expectations import validate
from markerlab.study.prepared import Prepared
from tests.cohort.files import MARKERS, contract, written
from tests.cohorts import cli, simulated, write_study

RULES = "columns:\n  age: {unit: years, min: 18, max: 110}\n  sex: {type: category, levels: [F, M]}\n"


def drafted(*arguments):
    ran = cli("init", *arguments, "--dir", "mine")
    assert ran.status == 0, ran.text
    return Prepared.load(Path("mine/study.yaml"))


def test_check_reports_everything_at_once_and_its_queries_keep_cells_as_text():
    contract(RULES)
    ran = cli(
        "check", "contract.yaml", written("id,y,age,sex\nA,0,=1+1,X\nB,1,5,{=1}\n"), "--queries", "q.xlsx"
    )
    assert ran.status == 1 and all(
        code in ran.text for code in ("not_a_number", "below_min", "unknown_level")
    )
    rows = list(openpyxl.load_workbook("q.xlsx").active.iter_rows(min_row=2))
    assert [(row[3].value, row[4].value, row[6].value, row[6].data_type) for row in rows] == [
        (2, "age", "=1+1", "s"),
        (3, "age", "5", "s"),
        (2, "sex", "X", "s"),
        (3, "sex", "{=1}", "s"),
    ]
    assert cli("check", "contract.yaml", "site.csv", "--queries", "q.xlsx").status == 2  # may hold answers


def test_a_filled_template_passes_its_contract():
    contract(RULES + MARKERS)
    assert (
        cli("template", "contract.yaml", "--like", written("m1,note\n1,x\n"), "--out", "t.xlsx").status == 0
    )
    assert "no_rows" in cli("check", "contract.yaml", "t.xlsx").text
    book = openpyxl.load_workbook("t.xlsx")
    assert next(book["Data"].values) == ("id", "y", "age", "sex", "m1")
    assert ("age", "number", "years", "at least 18, at most 110") in [
        row[:4] for row in book["Dictionary"].values
    ]
    book["Data"].append(["007", "1", 50, "F", 0.5])
    book.save("t.xlsx")
    assert cli("check", "contract.yaml", "t.xlsx").status == 0


@pytest.mark.parametrize(("age", "sex"), [(50, "F"), (5, "F"), (50, "X"), (np.nan, "F")])
def test_the_exported_suite_gives_great_expectations_the_same_verdict(age, sex):
    import great_expectations as gx

    contract(RULES)
    frame = pd.DataFrame({"id": ["A"], "y": ["1"], "age": [age], "sex": [sex]})
    assert cli("suite", "contract.yaml", "--out", "suite.json").status == 0
    suite = gx.ExpectationSuite(**json.loads(Path("suite.json").read_text()))
    passed = cli("check", "contract.yaml", written(frame)).status == 0
    assert validate(frame, suite).success == passed == ((age, sex) == (50, "F"))


def test_init_keeps_stage_and_the_benign_diagnosis_from_the_models(data):
    options = ["--outcome", "diagnosis", "--case", "3", "--site", "sample_origin"]
    cohort = drafted(data / "pancreas_urine/data.csv", *options).cohort
    assert not {"stage", "benign_sample_diagnosis", "sample_id"} & set(cohort.features)
    assert {"LYVE1", "plasma_CA19_9", "REG1A"} <= set(cohort.features)
    path = Path("mine/contract.yaml")
    assert "gives the outcome away" in path.read_text()
    path.write_text(path.read_text().replace(", role: annotation", ""))
    refused = cli("run", "mine/study.yaml")
    assert refused.status == 1 and "column 'stage'" in refused.text and "before_diagnosis" in refused.text


def test_init_leaves_out_quality_control_rows_and_the_row_number(data):
    cohort = drafted(data / "gastric_nmr/GastricCancer_NMR.xlsx", "--outcome", "Class", "--case", "GC").cohort
    assert cohort.features == tuple(f"M{n}" for n in range(1, 150)) and cohort.subjects[0] == "sample_2"
    assert (len(cohort.level), cohort.left_out["quality control sample"]) == (123, 17)


def test_init_takes_a_layout_and_finds_what_gives_a_joined_outcome_away(data):
    layout = "{samples: columns, sample_sheet: {file: samples.csv, by: sample}}"
    options = ["--outcome", "study_condition", "--case", "CRC", "--site", "studyID", "--layout", layout]
    features = drafted(data / "crc_microbiome/abundance.csv.gz", *options).cohort.features
    assert not {"disease", "tnm", "ajcc", "disease_subtype"} & set(features) and "fobt" in features
    assert not {"curator", "DNA_extraction_kit"} & set(features)
    assert "country" in features  # two of the five studies recruited in two countries
    assert sum(name.startswith("s__") for name in features) == 484


@pytest.mark.parametrize("by_column", [True, False])
def test_init_makes_an_annotation_of_a_column_that_only_restates_the_site(by_column):
    frame = simulated().assign(
        kit=lambda f: np.where(f.site == "A", "old", "new"), volts=lambda f: 1.5 + (f.site == "B"), flat=0
    )
    frame["nearly"] = frame.kit.mask(frame.index < 9, "other")
    frame["rare"] = frame.m0.where(~frame.site.duplicated())
    frame.loc[7, "kit"] = None
    files = [written(rows.drop(columns="site"), f"{site}.csv") for site, rows in frame.groupby("site")]
    given = [written(frame), "--site", "site"] if by_column else files
    cohort = drafted(*given, "--outcome", "y", "--case", "1").cohort
    assert set(cohort.table.names) - set(cohort.features) == {"kit", "volts"}
    assert Path("mine/contract.yaml").read_text().count("restates the site") == 2


def test_init_points_out_that_switzerlands_cholesterol_is_a_code(data):
    names = "age, sex, cp, trestbps, chol, fbs, restecg, thalach, exang, oldpeak, slope, ca, thal, num"
    options = ["--outcome", "num", "--case", "1", "--layout", f"{{header: [{names}]}}", "--dir", "mine"]
    ran = cli("init", *sorted(data.glob("heart_4sites/*.data")), *options)
    (line,) = (line for line in ran.text.splitlines() if "[missing_code]" in line)
    assert "switzerland.data, column 'chol', rows 1 ('0')" in line


def test_init_reads_a_pyradiomics_export_and_finds_a_row_number_by_its_values():
    frame = simulated(sites=1).drop(columns="site").rename(columns=lambda c: c.replace("m", "original_glcm_"))
    frame = frame.assign(
        Image=frame.id + ".nrrd", seq=np.arange(120) * 3, diagnostics_Versions_Numpy="1.26.4"
    )
    frame["diagnostics_Mask-original_VoxelNum"] = frame.y * 100.5
    frame["diagnostics_Configuration_Settings"] = "{'minimumROIDimensions': 2, 'label': 1}"
    cohort = drafted(written(frame), "--outcome", "y", "--case", "1").cohort
    assert cohort.features == tuple(f"original_glcm_{n}" for n in range(5))


def test_a_run_records_counts_and_its_model_scores_from_the_source_columns_alone(scheduler):
    frame = simulated().assign(a=lambda f: np.exp(f.m0), b=lambda f: np.exp(f.m2), note="private")
    frame.loc[frame.site == "B", "a"] *= 1000
    rules = {
        "version": 7,
        "columns": {"a": {"role": "source", "unit": "mg"}, "b": {"role": "source"}},
        "sites": {"B": {"columns": {"a": {"unit": "ug"}}}},
        "derived": {"ratio": {"op": "ratio", "of": ["a", "b"]}},
        "include": [{"reason": "pilot", "column": "id", "none_of": ["P0000"]}],
    }
    methods = {"ratio": {"use": "column", "params": {"column": "ratio"}}}
    markerlab.run(write_study(frame, contract=rules, methods=methods), "out", scheduler=scheduler)
    verdict = json.loads(Path("out/manifest.json").read_text())["verdict"]
    assert (verdict["contract"]["version"], verdict["rows"], verdict["left_out"]["pilot"]) == ("7", 119, 1)
    assert verdict["findings"] == {"unknown_column": 1} and "P00" not in json.dumps(verdict)
    new = written(frame[["site", "a", "b"]], "new.csv")
    assert cli("predict", "out/models/main/ratio", new, "--out", "scores.csv").status == 0
    np.testing.assert_allclose(pd.read_csv("scores.csv").score, np.exp(frame.m0 - frame.m2))


def twice(name, subjects=40):
    """Two noisy runs of each subject, under a numeric id."""
    rng = np.random.default_rng(0)
    once = pd.DataFrame({name: rng.permutation(subjects) * 7 + 1000, "y": np.arange(subjects) % 2})
    return pd.concat([once, once], ignore_index=True).assign(m=rng.normal(size=2 * subjects))


@pytest.mark.parametrize(
    ("name", "subjects"),
    [("PatientNo", 40), ("Participant", 40), ("Sample name", 40), ("USUBJID", 40), ("id", 18)],
)
def test_init_keeps_replicates_together(name, subjects):
    cohort = drafted(written(twice(name, subjects)), "--outcome", "y", "--case", "1").cohort
    assert (len(cohort.subjects), cohort.features) == (subjects, ("m",))


@pytest.mark.parametrize(("column", "slip", "code"), [("y", "1", "two_outcomes"), ("id", "", "blank_key")])
def test_init_reports_a_slip_among_replicates_rather_than_split_them(column, slip, code):
    frame = twice("id").astype(str)
    frame.loc[0, column] = slip
    ran = cli("init", written(frame), "--outcome", "y", "--case", "1", "--dir", "mine")
    assert ran.status == 1 and code in ran.text


def test_init_takes_no_batch_for_the_subject():
    frame = twice("x").drop(columns="x").assign(batch_id=np.arange(80) // 2)
    assert len(drafted(written(frame), "--outcome", "y", "--case", "1").cohort.subjects) == 80
