"""Excel and OpenDocument workbooks."""

import datetime
import re
import zipfile
from collections.abc import Set
from dataclasses import replace
from pathlib import Path

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from markerlab.cohort.layout import Reading
from markerlab.cohort.limits import within
from markerlab.cohort.sheet.grid import TOP_ROWS, decimal_mark, find_header, known_names, tidy
from markerlab.cohort.sheet.text import Sheet, text_column
from markerlab.cohort.spelling import matching
from markerlab.errors import DataError, suggest

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')


def _measure(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one far cell in a tiny file could take all memory."""
    with zipfile.ZipFile(path) as archive:
        within(path, "bytes when unpacked", sum(member.file_size for member in archive.infolist()))
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            height = width = 0
            with archive.open(name) as member:
                while block := member.read(1 << 22):
                    if cells := _FILLED_CELL.findall(block):
                        last = max({cell[0] for cell in cells}, key=lambda letters: (len(letters), letters))
                        width = max(width, sum((c - 64) * 26**n for n, c in enumerate(last[::-1])))
                        height = max(height, int(cells[-1][1]))
                        within(path, "cells in a worksheet", height * width)


def _text(cell: object, decimal: str | None = None) -> str | None:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal or ".")
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime.date):
        return cell.isoformat()
    return None if cell == "" else str(cell)


def _top(book: CalamineWorkbook, tab: str) -> list[list[str]]:
    rows = book.get_sheet_by_name(tab, load_merged_cells=False).to_python(False, TOP_ROWS)
    return [[_text(cell) or "" for cell in row] for row in rows]


def _choose(path: Path, book: CalamineWorkbook, wanted: str | None, expected: Set[str]) -> str:
    """The sheet that was asked for, or else the one that has the most of the expected columns."""
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted:
        if not (found := matching([wanted], names)):
            raise DataError(f"{path} has no sheet '{wanted}'. {suggest(wanted, names)}")
        return found[0]
    hidden = {sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}
    names = [name for name in names if name not in hidden] or names
    if len(names) > 1:
        scores = {
            name: max(known_names(row, expected) for row in top)
            for name in names
            if (top := _top(book, name))
        }
        names = [name for name, score in scores.items() if score == max(scores.values())] or names[:1]
    if len(names) != 1:
        raise DataError(
            f"{path}: more than one sheet could hold the data. Name it with --sheet, or as `sheet` in the "
            f"study's `data` or the contract's `layout`. {suggest('', names)}"
        )
    return names[0]


def read_workbook(path: Path, reading: Reading, expected: Set[str]) -> Sheet:
    try:
        if zipfile.is_zipfile(path):
            _measure(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            tab = _choose(path, book, reading.sheet, expected)
            grid = book.get_sheet_by_name(tab, load_merged_cells=False).to_python(False, preserve_errors=True)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DataError(
            f"{path} cannot be opened as a workbook ({error}). Save it again as .xlsx, without a password."
        ) from error
    if not grid:
        raise DataError(f"{path}, sheet '{tab}' is empty. Send the file with its data.")
    top = [[_text(cell) or "" for cell in row] for row in grid[:TOP_ROWS]]
    above, names = find_header(top, reading, expected)
    if len(names) != len(top[0]):
        raise DataError(f"{path} has {len(top[0])} columns, but `header` names {len(names)}. Correct one.")
    body = grid[above:]
    # Only numbers that were typed as text have a decimal mark. The true ones are given the same.
    decimal = reading.decimal or decimal_mark(top[above:])
    columns = [text_column([_text(row[n], decimal) for row in body]) for n in range(len(names))]
    return replace(tidy(path, names, columns, np.arange(len(body)) + above + 1), tab=tab, decimal=decimal)
