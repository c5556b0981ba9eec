import gzip
import json
import subprocess
import sys

import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from markerlab.errors import PlanError
from tests.cohort.files import MARKERS, contract, written

REFUSALS = """
import json, resource, sys
from pathlib import Path
from markerlab.cohort.contract import Contract
from markerlab.cohort.intake import Source, examine
from markerlab.errors import DataError
resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
for name in sys.argv[1:]:
    try:
        examine(Contract.load(Path("contract.yaml")), [Source(Path(name))])
    except DataError as error:
        print(json.dumps([name, str(error)]))
"""


def repeated(name, piece, times):
    """A small gzip file that unpacks to a huge one."""
    written(gzip.compress(piece, 1) * times, name)


def test_a_file_past_a_limit_is_refused_within_two_gigabytes():
    contract(MARKERS + "layout: {long: {by: id, name: peak, value: height}}")
    repeated("rows.csv.gz", b"1,0,1\n" * 1_000_000, 21)
    repeated("bytes.csv.gz", (b"1" * 9_999 + b"\n") * 1000, 201)
    repeated("cells.csv.gz", (b"1," * 999 + b"1\n") * 1000, 251)
    repeated("line.csv.gz", b"1" * 1_000_000, 17)
    written("a," * 250_001 + "\n", "columns.csv")
    written("id,y,peak,height\n" + "".join(f"{n},0,{n},1\n" for n in range(20_000)), "long.csv")
    parquet.write_table(pa.table({"y": pa.nulls(20_000_001)}), "rows.parquet")
    with xlsxwriter.Workbook("far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", 1)
    limits = {
        "rows.csv.gz": "20,000,000 rows",
        "bytes.csv.gz": "bytes when unpacked",
        "cells.csv.gz": "250,000,000 cells",
        "line.csv.gz": "bytes in the first line",
        "columns.csv": "250,000 columns",
        "long.csv": "250,000,000 cells",
        "rows.parquet": "20,000,000 rows",
        "far.xlsx": "cells in a worksheet",
    }
    ran = subprocess.run(
        [sys.executable, "-c", REFUSALS, *limits], capture_output=True, text=True, check=True
    )
    messages = dict(map(json.loads, ran.stdout.splitlines()))
    assert [name for name, limit in limits.items() if limit not in messages.get(name, "")] == []


@pytest.mark.parametrize(
    "rules",
    [
        "ignore: " + "[" * 200_000 + "]" * 200_000,
        "ignore: &itself [*itself]",
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
    ],
    ids=["deep", "circular", "multiplying"],
)
def test_yaml_that_nests_without_end_is_refused(rules):
    with pytest.raises(PlanError, match=r"32 levels|nesting depth"):
        contract(rules)
