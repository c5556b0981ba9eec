"""Models saved by each released format keep their scores. They were fitted on simulated rows.

To add a format's folder: python -m tests.released.test_released
"""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from markerlab.cohort.sheet import Sheet
from markerlab.methods import METHODS
from markerlab.model.fitting import fit_model
from markerlab.model.predicting import predict
from markerlab.model.saving import FORMAT, pack, unpack
from tests.cohorts import as_sample, simulated
from tests.methods.test_common import recipe

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("format_*/*.zip")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_released_model_gives_the_risks_that_it_gave_then(path):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    rows = pd.DataFrame(json.loads(files["rows.json"]))
    assert list(predict(unpack(files, path.name), Sheet.of_frame(rows)).table["risk"]) == approx(
        list(rows["risk"]), rel=1e-5
    )


if __name__ == "__main__":
    (folder := HERE / f"format_{FORMAT}").mkdir()
    frame = simulated(60)
    sample, rows = as_sample(frame), frame.head(5)
    for name in METHODS:
        fitted = fit_model(recipe(name, sample), sample, 1, final=True)
        if not fitted.embeds_rows:
            scored = rows.assign(risk=predict(fitted.model, Sheet.of_frame(rows)).table["risk"])
            with zipfile.ZipFile(folder / f"{name}.zip", "w", zipfile.ZIP_LZMA) as archive:
                for member, content in (
                    pack(fitted.model) | {"rows.json": json.dumps(scored.to_dict("list"))}
                ).items():
                    archive.writestr(member, content)
