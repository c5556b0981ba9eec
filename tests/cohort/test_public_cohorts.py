"""Each contract in data_contracts/ reads its cohort's files as they were published."""

import numpy as np
import pandas as pd
import pytest

from markerlab.cohort.contract import Contract
from markerlab.cohort.findings import describe
from markerlab.cohort.inputs import read_cohort, read_inputs
from markerlab.cohort.intake import Source, examine
from markerlab.cohort.sheet import Sheet
from markerlab.errors import DataError
from tests.cohorts import ROOT

# The files, then the published counts: features, sites, and subjects at each outcome level.
COHORTS = {
    "arcene": ("arcene/*.gz", 10_000, 2, [112, 88]),
    "breath_gcms": ("breath_gcms/vocs.csv", 113, 5, [195, 100]),
    "breath_gradients": ("breath_gcms/vocs.csv", 111, 5, [48, 50]),
    "colon_genes": ("colon_genes/alon.csv", 2000, 1, [22, 40]),
    "crc_microbiome": ("crc_microbiome/abundance.csv.gz", 484, 5, [260, 291]),
    "gastric_nmr": ("gastric_nmr/*.xlsx", 149, 1, [40, 40, 43]),
    "heart_4sites": ("heart_4sites/*.data", 13, 4, [411, 265, 109, 107, 28]),
    "liver_seldi": ("liver_seldi/peaks.csv", 53, 1, [71, 61]),
    "nhis_2017": ("nhis_2017/*.gz", 13, 4, [23_655, 45]),
    "nodules_4sites": ("nodules_4sites/nodules.csv", 19, 4, [199, 257]),
    "nodules_uk": ("nodules_uk/nodules.csv", 6, 1, [775, 224]),
    "pancreas_urine": ("pancreas_urine/data.csv", 8, 4, [183, 208, 199]),
    "sacurine": ("sacurine/*dataMatrix.tsv", 109, 1, [83, 100]),
}


def load(data, name):
    contract = Contract.load(ROOT / f"data_contracts/{name}.yaml")
    intake = examine(contract, [Source(path) for path in sorted(data.glob(COHORTS[name][0]))])
    assert intake.cohort, describe(intake.findings)
    assert "missing_code" not in {finding.code for finding in intake.findings}
    return intake.cohort


@pytest.mark.parametrize("name", COHORTS)
def test_a_cohort_has_its_published_shape_and_its_contract_survives_saving(data, name):
    cohort = load(data, name)
    counts = np.bincount(cohort.level[cohort.origin.first]).tolist()
    assert (len(cohort.features), len(cohort.sites), counts) == COHORTS[name][1:]
    saved = cohort.contract.model_dump(mode="json", exclude_defaults=True)
    assert Contract.model_validate(saved) == cohort.contract


def test_the_survey_counts_each_exclusion_and_derives_the_papers_inputs(data):
    cohort, raw = (
        load(data, "nhis_2017"),
        pd.read_csv(data / "nhis_2017/sample_adult.csv.gz", low_memory=False),
    )
    ages = raw.filter(regex="^CANAGE").where(lambda age: age < 97)
    steps = [
        raw.CANEV.isin([1, 2]),
        raw.CNKIND14.eq(1),
        ages.CANAGE14.notna(),
        ages.CANAGE14.le(ages.min(axis=1)),
        (raw.AGE_P - ages.CANAGE14).le(4),
    ]
    kept = np.cumprod([step | raw.CANEV.eq(2) for step in steps], axis=0).astype(bool)
    assert list(cohort.left_out.values()) == [*-np.diff([len(raw), *kept.sum(axis=1)]), 0]
    raw = raw[kept[-1]]
    heart = raw[["CHDEV", "ANGEV", "MIEV", "HRTEV"]].where(lambda answer: answer < 3)
    expected = {
        "heart_disease": (2 - heart).sum(axis=1, skipna=False) / 4,
        "body_mass_index": raw.BMI.where(raw.BMI < 9999) / 100,
        "exercise": raw.VIGFREQW.replace([95, 96], 0).where(lambda times: times < 97),
        "diabetes": raw.DIBEV1.map({1: 1, 2: 0, 3: 0}),
        "hispanic": raw.HISPAN_I.ne(12),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(cohort.table.column(name), values.astype(float))
    # Scoring asks for the sources of its inputs, and for nothing about cancer.
    sheet = Sheet.of_frame(raw[["BMI", "DIBEV1"]].head(500))
    scored = read_inputs(sheet, cohort.contract, ["diabetes", "body_mass_index"]).table
    np.testing.assert_array_equal(scored.values, cohort.table.select(scored.names).values[:500])


def test_a_gradient_is_the_breath_minus_the_room_air_of_its_date_place_and_time(data):
    cohort, raw = load(data, "breath_gradients"), pd.read_csv(data / "breath_gcms/vocs.csv")
    raw = raw.copy().assign(Xylenes=raw[["o-Xylene", "m-Xylene", "p-Xylene"]].sum(axis=1))
    pairs = raw.query("SampleType == 'b'").merge(
        raw.query("SampleType == 'ra'"), on=["Date", "Location", "Time"], suffixes=("", " air")
    )
    assert list(cohort.subjects) == list(pairs.SampleID)
    expected = np.array([pairs[name] - pairs[f"{name} air"] for name in cohort.features]).T
    np.testing.assert_allclose(cohort.table.values, expected, atol=1e-6)
    assert cohort.left_out == {"background": 195, "no background": 2, "blank outcome": 0}


def test_long_and_transposed_files_hold_what_pandas_finds(data):
    peaks = pd.read_csv(data / "liver_seldi/peaks.csv")
    wide = peaks.pivot(index="Spectrum", columns="Peak", values="Intensity").loc[peaks.Spectrum.unique()]
    np.testing.assert_allclose(load(data, "liver_seldi").table.values, wide)
    cohort, species = (
        load(data, "crc_microbiome"),
        pd.read_csv(data / "crc_microbiome/abundance.csv.gz", index_col=0),
    )
    samples = pd.read_csv(data / "crc_microbiome/samples.csv", index_col=0).loc[species.columns]
    np.testing.assert_allclose(cohort.table.select(list(species.index)).values, species.T)
    assert list(cohort.level) == list(samples.study_condition == "CRC")


def test_validating_a_model_needs_only_its_inputs_and_the_outcome(data, tmp_path):
    contract = Contract.load(ROOT / "data_contracts/nodules_4sites.yaml")
    raw = pd.read_csv(data / "nodules_4sites/nodules.csv")[["Person.id", "y", "Age", "Flatness"]]
    raw.to_csv(path := tmp_path / "site.csv", index=False)
    cohort = read_cohort(path, "Leeds", contract, ["Age", "Flatness"])
    assert (cohort.features, cohort.sites, len(cohort.level)) == (("Age", "Flatness"), ("Leeds",), 456)
    with pytest.raises(DataError, match=r"'Strength'.*absent_column"):
        read_cohort(path, "Leeds", contract, ["Age", "Flatness", "Strength"])
