"""The table within a grid of cells: below any titles, and without blank rows and columns."""

import re
from collections.abc import Iterable, Sequence, Set
from pathlib import Path

import numpy as np
import pyarrow as pa

from markerlab.arrays import Ints
from markerlab.cohort.layout import Reading
from markerlab.cohort.sheet.text import Sheet, filled
from markerlab.cohort.spelling import name_key
from markerlab.errors import DataError

TOP_ROWS = 50
UNNAMED = "unnamed"
_LETTER = re.compile(r"[^\d.,\s-]")
_CLEAR_DECIMAL = re.compile(r" *-?(?:\d+([.,])(?:\d\d?|\d{4,})|0([.,])\d+) *")


def known_names(row: Sequence[str], expected: Set[str]) -> int:
    """A name such as `101` does not count, since a row of data may hold it too."""
    return len(expected & set(map(name_key, filter(_LETTER.search, row)))) if expected else 0


def find_header(top: Sequence[Sequence[str]], reading: Reading, expected: Set[str]) -> tuple[int, list[str]]:
    """How many of the top rows precede the data, and the columns' names."""
    if reading.numbered is not None:
        return 0, [f"{reading.numbered}{n + 1}" for n in range(max(map(len, top)))]
    if reading.header:
        titled = [
            n + 1 for n, row in enumerate(top) if [*map(name_key, row)] == [*map(name_key, reading.header)]
        ]
        return min(titled, default=0), list(reading.header)
    counts = [sum(1 for cell in row if cell and not cell.isspace()) for row in top]
    full = [n for n, count in enumerate(counts) if 2 * count >= max(counts)]
    # A title can be as wide as a narrow table, so a row with more of the expected names wins.
    best = max(full[:10], key=lambda n: known_names(top[n], expected))
    return best + 1, [name.strip() for name in top[best]]


def decimal_mark(rows: Iterable[Sequence[str]]) -> str | None:
    """A comma, if some cells can only be read with one and none only with a point."""
    numbers = (_CLEAR_DECIMAL.fullmatch(cell) for row in rows for cell in row[:1000])
    return "," if {number[1] or number[2] for number in numbers if number} == {","} else None


def tidy(path: Path, names: Sequence[str], columns: Sequence[pa.ChunkedArray], rows: Ints) -> Sheet:
    kept = [(name, cells) for name, cells in zip(names, columns, strict=True) if name or filled(cells).any()]
    if not kept:
        raise DataError(f"{path} is empty. Export it again.")
    unnamed = (f"{UNNAMED} {n}" for n in range(1, len(kept) + 1))
    header = tuple(name or next(unnamed) for name, _ in kept)
    blank = np.flatnonzero(~filled(kept[0][1]))
    for _, cells in kept[1:]:
        if not len(blank):
            break
        blank = blank[~filled(cells.take(blank))]
    used = np.ones(len(rows), dtype=bool)
    used[blank] = False
    return Sheet(path.name, header, [cells for _, cells in kept], rows).take(used)
