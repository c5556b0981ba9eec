import csv
import tempfile
from pathlib import Path

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from markerlab.csvfile import read_result, write_csv


@given(st.lists(st.text("=+-@'\",\n 7aé", max_size=5), min_size=1, max_size=5))
def test_text_never_opens_as_a_formula_and_reads_back_unchanged(cells):
    with tempfile.TemporaryDirectory() as folder:
        write_csv(pd.DataFrame({"subject": cells, "number": -1.5}), path := Path(folder, "t.csv"))
        with path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        assert not any(row["subject"].startswith(tuple("=+-@")) for row in rows)
        assert {row["number"] for row in rows} == {"-1.5"}
        assert list(read_result(path)["subject"]) == cells
