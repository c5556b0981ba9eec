"""Workbooks that Markerlab writes, in which text stays text."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from markerlab.errors import PlanError


@contextmanager
def workbook(path: Path) -> Iterator[Any]:
    import xlsxwriter

    if path.suffix.lower() != ".xlsx":
        raise PlanError(f"{path} will be a workbook. End its name in .xlsx.")
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True, "nan_inf_to_errors": True}) as book:
        yield book
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.getvalue())


def add_sheet(book: Any, name: str) -> Any:
    sheet = book.add_worksheet(name)
    # Left to itself, `write` takes text such as =1+1 or {=A1} for a formula.
    sheet.add_write_handler(str, lambda to, *cell: to.write_string(*cell) if cell[2] else 0)
    return sheet


def add_table(book: Any, name: str, widths: Mapping[str, int], rows: Iterable[Sequence[object]]) -> Any:
    """A sheet with a heading and a width for each column."""
    sheet, bold = add_sheet(book, name), book.add_format({"bold": True, "bottom": 1})
    for column, (title, width) in enumerate(widths.items()):
        sheet.set_column(column, column, width)
        sheet.write(0, column, title, bold)
    for number, row in enumerate(rows, 1):
        sheet.write_row(number, 0, row)
    sheet.freeze_panes(1, 0)
    return sheet
