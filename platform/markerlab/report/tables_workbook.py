"""A study's shared tables in one workbook."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from markerlab.xlsxfile import add_table, workbook

MOST_CELLS = 100_000
"""A larger table is for a program to read, and stays in its CSV file alone."""


def write_workbook(path: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    sheets = {name: Path(name).name[:31] for name, table in tables.items() if 0 < table.size <= MOST_CELLS}
    with workbook(path) as book:
        contents = [
            (f"{name}.csv", len(table), sheets.get(name, "not here")) for name, table in tables.items()
        ]
        add_table(book, "contents", {"table": 40, "rows": 10, "sheet": 32}, contents)
        for name, sheet in sheets.items():
            table = tables[name]
            widths = {
                str(column): 60 if column == "note" else max(len(str(column)) + 2, 14) for column in table
            }
            add_table(
                book, sheet, widths, table.astype(object).where(table.notna(), None).to_numpy().tolist()
            )
