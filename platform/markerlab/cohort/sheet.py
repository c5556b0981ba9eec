"""A file's cells as text, before any rule is applied."""

import csv
import hashlib
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from markerlab.arrays import Ints
from markerlab.errors import DataError, listing


@dataclass(frozen=True)
class Sheet:
    """`rows` holds each row's number as the user sees it."""

    name: str
    header: tuple[str, ...]
    columns: Sequence[pa.ChunkedArray]
    rows: Ints
    sha256: str = ""

    def __post_init__(self) -> None:
        counts = Counter(name.casefold() for name in self.header)
        if repeated := [name for name in self.header if counts[name.casefold()] > 1]:
            raise DataError(
                f"{self.name}, header: more than one column is named {listing(dict.fromkeys(repeated))}. "
                "Give each its own name. If the file has no header, name its columns under `header` "
                "in the contract."
            )

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, name: str = "input") -> Self:
        columns = [
            pa.chunked_array([pa.array(cells.astype("str"), pa.string())]) for _, cells in frame.items()
        ]
        header = tuple(str(name).strip() for name in frame.columns)
        return cls(name, header, [pc.fill_null(cells, "") for cells in columns], np.arange(1, len(frame) + 1))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name.casefold(): position for position, name in enumerate(self.header)}

    def __contains__(self, name: str) -> bool:
        return name.casefold() in self._positions

    def cells(self, names: Sequence[str]) -> pa.ChunkedArray:
        """These columns end to end, without the spaces around each cell."""
        chunks = [chunk for name in names for chunk in self.columns[self._positions[name.casefold()]].chunks]
        return pc.utf8_trim_whitespace(pa.chunked_array(chunks, pa.string()))


def read_sheet(path: Path, header: Sequence[str] | None = None) -> Sheet:
    """Read a CSV file. Give `header` for a file that has none."""
    try:
        content = path.read_bytes()
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {line}: this is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    separator = max(",;\t", key=text.partition("\n")[0].count)
    first = [name.strip() for name in next(csv.reader(io.StringIO(text, ""), delimiter=separator), [])]
    if not any(first):
        raise DataError(f"{path}, row 1: it is empty. Put the column names in the first row.")
    names = list(header or first)
    titled = [name.casefold() for name in first] == [name.casefold() for name in names]
    ragged: list[Any] = []
    table = arrow_csv.read_csv(
        io.BytesIO(content + b"\n"),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 26),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=lambda row: ragged.append(row) or "skip",  # type: ignore[func-returns-value]
        ),
        arrow_csv.ConvertOptions(default_column_type=pa.string()),
    )
    if ragged:
        raise DataError(
            f"{path}, row {ragged[0].number}: it has {ragged[0].actual_columns} cells, but there are "
            f"{len(names)} columns. Put quotes around text that holds a '{separator}', or mend the row."
        )
    filled = np.zeros(len(table), dtype=bool)
    for cells in table.columns:
        filled |= pc.binary_length(cells).to_numpy() > 0
    filled[0] &= not titled
    sha256 = hashlib.sha256(content).hexdigest()
    return Sheet(path.name, tuple(names), table.filter(filled).columns, np.flatnonzero(filled) + 1, sha256)
