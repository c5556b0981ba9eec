from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from markerlab.errors import FitError
from markerlab.methods.herder import Herder
from markerlab.model.fitting import fit_model
from markerlab.model.predicting import predict_file
from markerlab.study.prepared import Prepared
from tests.cohorts import simulated, write_study

ABSENT = dict.fromkeys(["smoker", "cancer_history", "spiculation", "upper_lobe", "uptake"])
PARAMS = {"herder": {"age": "m1", "diameter_mm": "m0", **ABSENT}}
CHECKED_PARAMS = {"herder": {"age": 0, "diameter_mm": 0, **ABSENT}}
SMOKER = {"age": 65, "smoker": 1, "cancer_history": 0, "diameter_mm": 15, "spiculation": 0, "upper_lobe": 1}


def test_uptake_in_words_gives_the_reference_risks_and_a_large_nodule_is_noted():
    grades = ["None", "faint", "moderate", "intense"]
    frame = simulated(40, 2).assign(**SMOKER, uptake=grades * 10)
    frame.loc[4, "uptake"], frame.loc[5, "diameter_mm"] = "", 31
    columns = {name: {} for name in SMOKER} | {"uptake": {"type": "category", "levels": sorted(grades)}}
    study = write_study(frame, contract={"columns": columns}, methods={"herder": {}})
    setup = Prepared.load(study).work[0].setup
    answers = predict_file(fit_model(setup.recipes["herder"], setup.sample, 0).model, Path("data.csv")).table
    assert answers["risk"][:4].tolist() == approx([0.0267511, 0.2189041, 0.7355441, 0.7643964], abs=1e-7)
    assert answers["risk"].isna().tolist() == (frame.index == 4).tolist()
    notes = ["", "missing 1 of 7 inputs: uptake", "diameter_mm is outside the Herder model's 4 to 30"]
    assert answers["note"][3:6].tolist() == notes


def test_uptake_graded_from_1_to_4_is_refused():
    X = pd.DataFrame([SMOKER] * 4).assign(uptake=[1, 2, 3, 4])
    with pytest.raises(FitError, match="`uptake` must be 0, 1, 2 or 3"):
        Herder().fit(X, [0, 0, 1, 1]).predict(X)
