"""Text with commas, semicolons, tabs, bars or spaces between its cells, gzipped or not."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from markerlab.cohort.layout import Reading
from markerlab.cohort.limits import within, within_shape
from markerlab.cohort.sheet.grid import TOP_ROWS, decimal_mark, find_header, tidy
from markerlab.cohort.sheet.text import Sheet
from markerlab.errors import DataError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK = 1 << 27
_STEP = 1 << 18


@contextmanager
def _unpacked(path: Path) -> Iterator[io.BufferedIOBase]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (EOFError, zlib.error) as error:
        raise DataError(f"{path} is cut short or damaged. Copy it again.") from error


def _content(path: Path) -> bytes:
    """A large file is measured a block at a time first, so that one past a limit costs no memory."""
    size = lines = 0
    with _unpacked(path) as file:
        first = block = file.read(_BLOCK)
        while block:
            marks, size = np.frombuffer(block, np.uint8), size + len(block)
            ends = sum(int(np.count_nonzero(marks[n : n + _STEP] == 10)) for n in range(0, len(marks), _STEP))
            lines += ends or block.count(b"\r")
            within(path, "bytes when unpacked", size)
            within(path, "rows", lines - TOP_ROWS)
            block = file.read(_BLOCK)
        end = re.search(b"[\r\n]", first)
        within(path, "bytes in the first line", end.start() if end else len(first))
        if size == len(first):
            return first
        sample = _top_lines(first)
        within_shape(path, lines - TOP_ROWS, max(len(row) for row, _ in _records(sample, _separator(sample))))
        file.seek(0)
        return file.read()


def _as_utf8(path: Path, content: bytes) -> bytes:
    if content.isascii():
        return content
    from charset_normalizer import from_bytes

    # In our order, not by its score, which takes a lone minus sign or µ in UTF-8 for noise.
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not readings:
        raise DataError(f"{path} is not text that can be read. Save it as 'CSV UTF-8' or as .xlsx.")
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding))).encode()


def _top_lines(content: bytes) -> list[str]:
    """As Latin-1, in which a line's length is its length in bytes."""
    lines: list[str] = []
    for line in islice(io.TextIOWrapper(io.BytesIO(content), "latin-1", newline=""), TOP_ROWS):
        lines.append(line)
        if sum(map(len, lines)) > 300_000 and sum(len(one) > len(line) / 4 for one in lines) > 2:
            break
    return lines


def _records(lines: list[str], separator: str) -> list[tuple[list[str], int]]:
    """Each row, and the number of lines up to its end."""
    reader = csv.reader(lines, delimiter=separator)
    try:
        return [(row, reader.line_num) for row in reader]
    except csv.Error:  # one enormous cell: not this separator
        return [([], 0)]


def _separator(lines: list[str]) -> str:
    """The one that gives most rows the same width. A comma loses a tie, since it may be a decimal mark."""

    def agreement(separator: str) -> int:
        widths = Counter(len(row) for row, _ in _records(lines, separator) if len(row) > 1)
        return max(widths.values(), default=0)

    present = [separator for separator in "\t;|," if any(separator in line for line in lines)]
    best = max(present, key=agreement, default=",")
    spaced = sum(len(line.split()) > 1 for line in lines)
    return " " if spaced > max(len(lines) / 2, 4 * agreement(best)) else best


def _parse(
    path: Path, content: bytes, start: int, separator: str, width: int, above: int
) -> tuple[pa.Table, list[int]]:
    """The cells, and the numbers of the rows that were passed over as blank."""
    blank: list[int] = []
    ragged: list[Any] = []

    def misfit(row: Any) -> str:
        if row.text.strip(f' \t\x1a"{separator}'):
            ragged.append(row)
            return "error"
        blank.append(row.number)
        return "skip"

    ended = start < len(content) and content.endswith(b"\n")
    body = pa.py_buffer(content).slice(start) if ended else pa.py_buffer(content[start:] + b"\n")
    block = min(max(1 << 22, 4096 * width), 1 << 28)

    def read(handler: Callable[[Any], str] | None) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(
                column_names=list(map(str, range(width))), use_threads=not handler, block_size=block
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=b'"' in content,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            arrow_csv.ConvertOptions(
                default_column_type=pa.string(), null_values=[""], strings_can_be_null=True, check_utf8=False
            ),
        )

    if len(body) > block:
        with suppress(pa.ArrowInvalid):  # threads are quicker, but cannot tell a misfit row's number
            return read(None), blank
    try:
        table = read(misfit)
    except pa.ArrowInvalid as error:
        if not ragged:
            raise DataError(f"{path}: a cell never ends. Close each quotation mark.") from error
        raise DataError(
            f"{path}, row {above + ragged[0].number}: it has {ragged[0].actual_columns} cells, but there are "
            f"{width} columns. Put quotes around text that holds a {separator!r}, remove notes from below "
            "the table, or mend the row."
        ) from error
    return table, blank


def read_delimited(path: Path, reading: Reading, expected: Set[str]) -> Sheet:
    content = _as_utf8(path, _content(path)).replace(b"\0", b"")  # fixed-width exports pad with these
    if not content or content.isspace():
        raise DataError(f"{path} is empty. Export it again.")
    if content.startswith((b"PK\x03\x04", b"PAR1")):
        raise DataError(f"{path} is not text. Unzip it, or give it its own ending, such as .xlsx.")
    separator = _separator(lines := _top_lines(content))
    if separator == " ":
        content = b"\n".join(b" ".join(line.split()) for line in content.splitlines())
    elif any(f'{separator} "' in line and f'"{separator}"' not in line for line in lines):
        content = content.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    records = _records(lines := _top_lines(content), separator)
    within(path, "columns", max(len(row) for row, _ in records))
    top = [[cell.encode("latin-1").decode() for cell in row] for row, _ in records]
    above, names = find_header(top, reading, expected)
    if not names:
        raise DataError(f"{path}: there is no header in its first rows. Put the column names at the top.")
    below = [row for row in top[above:] if any(row)]
    if below and all(len(row) == len(names) + 1 for row in below):
        if not any(row[-1] for row in below):
            names.append("")
        elif separator in "\t " and len({row[0] for row in below}) == len(below):
            names.insert(0, "")  # R's write.table gives its row names no heading
    start = sum(map(len, lines[: records[above - 1][1]])) if above else 0
    table, blank = _parse(path, content, start, separator, len(names), above)
    within_shape(path, *table.shape)
    rows = np.delete(np.arange(len(table) + len(blank)), np.array(blank, dtype=int) - 1) + above + 1
    if len(table) and "\n" in (table.columns[-1][-1].as_py() or "") and b'"' not in content[-3:]:
        raise DataError(f"{path}, row {rows[-1]}: a quotation mark opens and never closes. Remove it.")
    decimal = reading.decimal or decimal_mark(top[above:])
    return replace(tidy(path, names, table.columns, rows), decimal=decimal)
