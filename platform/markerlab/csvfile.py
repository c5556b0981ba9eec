"""CSV files that Markerlab writes, in which text stays text when a spreadsheet opens them."""

import filecmp
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from markerlab.errors import PlanError

_TEXT = ("contrast", "method", "compared_to", "design", "site", "metric", "note", "subject", "feature")
_REAL = ("estimate", "lower", "upper", "p", "score", "risk", "weight", "selection_frequency")
_FORMULA = r"^('*[=+\-@\t\r])"


def _as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.replace_substring_regex(cells.cast(pa.large_string()), _FORMULA, r"'\1")
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _needs_quotes(cells: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring_regex(pc.unique(cells), '[",\r\n]')).as_py())


def write_csv(frame: pd.DataFrame, path: Path, *, append: bool = False) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    text = [not pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    columns = [_as_text(cells) if is_text else cells for cells, is_text in zip(table, text, strict=True)]
    header = _as_text(pa.chunked_array([table.column_names], pa.string()))
    quoted = any(_needs_quotes(cells) for cells, is_text in zip(columns, text, strict=True) if is_text)
    options = csv.WriteOptions(
        include_header=not append,
        quoting_style="needed" if quoted else "none",
        quoting_header="needed" if _needs_quotes(header) else "none",
    )
    with path.open("ab" if append else "wb") as file:
        csv.write_csv(pa.table(columns, names=header.to_pylist()), file, options)


@contextmanager
def whole_file(path: Path, *, replace: bool, source: Path) -> Iterator[Path]:
    """Yield where to write. The file appears whole, and replaces a different one only if asked to."""
    if path.exists() and path.samefile(source):
        raise PlanError(f"--out {path} is the input file. Give another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        yield (draft := Path(scratch, path.name))
        if path.exists() and not replace and not filecmp.cmp(draft, path, shallow=False):
            raise PlanError(
                f"{path} exists with other content. Give another --out, or add --force to replace it."
            )
        draft.replace(path)


def read_result(path: Path) -> pd.DataFrame:
    """Undo `write_csv`. A site or subject such as 007 stays text, and an empty figure stays a float."""
    kinds = dict.fromkeys(_TEXT, pa.string()) | dict.fromkeys(_REAL, pa.float64())
    types = csv.ConvertOptions(column_types=kinds)
    table = csv.read_csv(path, parse_options=csv.ParseOptions(newlines_in_values=True), convert_options=types)
    columns = [
        pc.replace_substring_regex(cells, "^'" + _FORMULA[1:], r"\1") if cells.type == pa.string() else cells
        for cells in table
    ]
    frame: pd.DataFrame = pa.table(columns, names=table.column_names).to_pandas()
    return frame
