import io
import json

import numpy as np
import pytest
import skops.io

from markerlab.cohort.sheet import Sheet
from markerlab.errors import DataError
from markerlab.methods import METHODS
from markerlab.model.bands import Bands
from markerlab.model.fitting import fit_model
from markerlab.model.predicting import predict
from markerlab.model.recipe import Recipe
from markerlab.model.saving import pack, unpack
from tests.cohorts import as_sample, simulated

FRAME = simulated(replicates=2)


@pytest.fixture(scope="module")
def model():
    sample = as_sample(FRAME)
    return fit_model(
        Recipe(METHODS["logistic"], sample.table.names, bands=Bands(low=0.1, high=0.7)), sample, 1
    ).model


def test_a_folder_cannot_bring_its_own_code(model):
    files = pack(model) | {"estimator.skops": skops.io.dumps(io.open)}
    with pytest.raises(DataError, match="Untrusted"):
        unpack(files, "folder")


def test_a_later_format_and_a_damaged_file_are_named(model):
    files = pack(model)
    later = json.dumps(json.loads(files["model.json"]) | {"format": 99}).encode()
    with pytest.raises(DataError, match="Upgrade"):
        unpack(files | {"model.json": later}, "folder")
    with pytest.raises(DataError, match="not a whole"):
        unpack(files | {"estimator.skops": files["estimator.skops"][:99]}, "folder")


def test_answers_are_by_subject_in_input_order_whatever_the_order_of_columns(model):
    batch = predict(model, Sheet.of_frame(FRAME)).table
    backwards = predict(model, Sheet.of_frame(FRAME.iloc[::-1, ::-1].drop(columns="y"))).table
    assert list(batch) == ["subject", "score", "risk", "positive", "band", "note"]
    assert list(batch["subject"]) == list(FRAME["id"].unique()) == list(backwards["subject"])[::-1]
    np.testing.assert_allclose(backwards["score"][::-1], batch["score"])


def test_a_gap_is_noted_and_a_broken_or_empty_row_gets_no_score(model):
    rows = FRAME.filter(regex="^m").head(4).astype(object)
    rows.iloc[0, 0], rows.iloc[1, 1], rows.iloc[2, 2], rows.iloc[3] = 63, None, "<LOD", None
    answers = predict(model, Sheet.of_frame(rows))
    assert list(answers.table["risk"].isna()) == list(answers.table["positive"].isna()) == [0, 0, 1, 1]
    assert list(answers.table["note"][:2]) == ["", "missing 1 of 5 inputs: m1"]
    assert len(answers.refusals) == 1 and "row 3, m2: not a number" in answers.refusals[0]


def test_a_score_from_under_half_of_the_inputs_is_called_unreliable(model):
    rows = FRAME.filter(regex="^m").head(3).copy()
    rows.iloc[0, :2], rows.iloc[1, :3], rows.iloc[2] = np.nan, np.nan, np.nan
    assert list(predict(model, Sheet.of_frame(rows)).table["note"]) == [
        "missing 2 of 5 inputs: m0, m1",
        "unreliable, missing 3 of 5 inputs: m0, m1, m2",
        "missing 5 of 5 inputs: m0, m1, m2, m3, m4",
    ]


def test_an_absent_column_is_refused_by_name(model):
    with pytest.raises(DataError, match=r"column 'm1'.*absent"):
        predict(model, Sheet.of_frame(FRAME.drop(columns="m1")))


def test_a_risk_at_a_bands_edge_is_intermediate(model):
    bands = model.band(np.array([0, 0.1, 0.7, 1, np.nan]))
    assert list(bands) == ["low", "intermediate", "intermediate", "high", ""]
