"""A file's cells as text, before any rule is applied."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from markerlab.arrays import Flags, Floats, Ints, Texts
from markerlab.cohort.findings import Finding
from markerlab.cohort.spelling import name_key
from markerlab.errors import DataError, listing

NOTHING = pa.scalar(None, pa.string())
_TEXT = pa.string()
_EMPTY = pa.scalar("", pa.string())


def text_column(cells: Sequence[str | None] | Texts) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(cells, pa.string())])


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(pc.coalesce(cells, _EMPTY) if cells.null_count else cells)


def filled(cells: pa.ChunkedArray) -> Flags:
    if cells.type != _TEXT:
        return np.asarray(~cells.is_null(nan_is_null=True).to_numpy())
    return np.asarray(pc.binary_length(trimmed(cells)).to_numpy() > 0)


def cut(cells: pa.Array, columns: int) -> list[pa.ChunkedArray]:
    """Columns that lie end to end, each on its own."""
    rows = len(cells) // max(columns, 1)
    return [pa.chunked_array([cells.slice(n * rows, rows)]) for n in range(columns)]


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Typed values in their shortest exact spelling. NaN is a blank."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    return cells.cast(pa.string())


def as_column(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Typed values as a sheet holds them. Numbers stay so if spelling them out would change nothing."""
    return cells if cells.type in (pa.float64(), pa.int64()) else as_text(cells)


@dataclass(frozen=True)
class Spot:
    """Where the user finds a column that was renamed, reshaped or joined."""

    file: str
    tab: str
    column: str
    rows: Ints
    under: Texts | None = None

    def take(self, rows: Ints) -> Self:
        return replace(self, rows=self.rows[rows], under=None if self.under is None else self.under[rows])


@dataclass(frozen=True)
class Sheet:
    """A blank cell is null or empty. `rows` ascend, and number the rows as the user sees them.

    A column that arrived as numbers may stay so. It is spelled out only if it is asked for as text.
    """

    name: str
    header: tuple[str, ...]
    columns: Sequence[pa.ChunkedArray]
    rows: Ints
    sha256: str = ""
    tab: str = ""
    decimal: str | None = None
    site: str = ""
    """The site of all its rows, unless a column tells."""
    spots: Mapping[str, Spot] = field(default_factory=dict)
    joined: tuple[tuple[str, str], ...] = ()
    """The name and checksum of a sample sheet that was joined to it."""

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, name: str = "input") -> Self:
        if frame.size <= 100_000:  # a request of a few rows cannot afford a pandas call for each column
            values = frame.to_numpy(object).T.ravel()
            text = [None if gap else str(cell) for cell, gap in zip(values, pd.isna(values), strict=True)]
            columns = cut(pa.array(text, pa.string()), frame.shape[1])
        else:
            columns = [
                as_column(
                    pa.chunked_array(pa.array(cells if cells.dtype.kind in "fiu" else cells.astype("str")))
                )
                for _, cells in frame.items()
            ]
        header = tuple(str(name).strip() for name in frame.columns)
        return cls(name, header, columns, np.arange(1, len(frame) + 1))

    @cached_property
    def _positions(self) -> dict[str, int]:
        keys = [name_key(name) for name in self.header]
        if len(counts := Counter(keys)) < len(keys):
            repeated = [name for name, key in zip(self.header, keys, strict=True) if counts[key] > 1]
            raise DataError(
                f"{self.name}, header: more than one column is named {listing(dict.fromkeys(repeated))}. "
                "Give each its own name. If the file has no header, give its `layout` a `header` "
                "in the contract."
            )
        return {key: position for position, key in enumerate(keys)}

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._positions

    def column(self, name: str) -> pa.ChunkedArray:
        cells = self.columns[self._positions[name_key(name)]]
        return cells if cells.type == _TEXT else as_text(cells)

    def numbers(self, names: Sequence[str]) -> Floats | None:
        """These columns end to end, if all of them arrived as numbers."""
        columns = [self.columns[self._positions[name_key(name)]] for name in names]
        if any(cells.type == _TEXT for cells in columns):
            return None
        return np.concatenate([cells.to_numpy() for cells in columns], dtype=float)

    def raw(self, names: Sequence[str]) -> pa.ChunkedArray:
        """These columns end to end."""
        return pa.chunked_array([chunk for name in names for chunk in self.column(name).chunks], pa.string())

    def cells(self, names: Sequence[str]) -> pa.ChunkedArray:
        """These columns end to end, without the spaces around each cell. A blank is empty text."""
        return trimmed(self.raw(names))

    def take(self, which: Flags | Ints) -> Self:
        if which.dtype == bool and which.all():
            return self
        rows = np.arange(len(self.rows))[which]
        indices = pa.array(rows)
        columns = [cells.take(indices) for cells in self.columns]
        spots = {key: spot.take(rows) for key, spot in self.spots.items()}
        return replace(self, columns=columns, rows=self.rows[rows], spots=spots)

    def having(self, columns: Mapping[str, pa.ChunkedArray], spots: Mapping[str, Spot]) -> Self:
        """With these columns added or replaced."""
        if not columns:
            return self
        merged = {name_key(n): (n, cells) for n, cells in zip(self.header, self.columns, strict=True)}
        merged |= {name_key(name): (name, cells) for name, cells in columns.items()}
        header, cells = zip(*merged.values(), strict=True)
        moved = {name_key(name): spot for name, spot in spots.items()}
        return replace(self, header=header, columns=cells, spots={**self.spots, **moved})

    def spot(self, name: str) -> Spot:
        own = self.spots.get(name_key(name))
        if own is None and "" in self.spots and name not in self:  # about a sample, not about a cell
            own = replace(self.spots[""], column=name)
        return own or Spot(self.name, self.tab, name, self.rows)

    def finding(self, code: str, name: str, rule: str, remedy: str, which: Flags | None = None) -> Finding:
        spot = self.spot(name)
        if which is None:
            return Finding(code, spot.file, spot.column, rule, remedy, tab=spot.tab)
        cells = trimmed(self.column(name).filter(which)).to_pylist() if name in self else ()
        under = () if spot.under is None else spot.under[which].tolist()
        rows, at = spot.rows[which].tolist(), self.rows[which].tolist()
        return Finding(code, spot.file, spot.column, rule, remedy, rows, cells, spot.tab, under, at)

    def found(self, code: str, name: str, rule: str, remedy: str, which: Flags) -> list[Finding]:
        """A finding, if any row is flagged."""
        return [self.finding(code, name, rule, remedy, which)] if which.any() else []
