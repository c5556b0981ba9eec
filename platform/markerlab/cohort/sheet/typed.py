"""Files whose columns have names and types: Parquet, SPSS, Stata and SAS. Rows count from 1."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from markerlab.cohort.limits import within, within_shape
from markerlab.cohort.sheet.grid import tidy
from markerlab.cohort.sheet.text import Sheet, as_column
from markerlab.errors import DataError

STATISTICAL = {
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}


def _sheet(path: Path, table: pa.Table) -> Sheet:
    names, columns = [], []
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_nested(cells.type):
            raise DataError(f"{path}, column '{name}': its cells hold lists. Give each value its own column.")
        if not name.startswith("__index_level_"):  # pandas' own row labels
            names.append(name.strip())
            columns.append(as_column(cells))
    return tidy(path, names, columns, np.arange(1, len(table) + 1))


def read_parquet(path: Path) -> Sheet:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            facts = file.metadata
            within_shape(path, facts.num_rows, facts.num_columns)
            size = sum(facts.row_group(n).total_byte_size for n in range(facts.num_row_groups))
            within(path, "bytes when unpacked", size)
            return _sheet(path, file.read(use_threads=False))
    except pa.ArrowException as error:
        raise DataError(f"{path} cannot be opened as Parquet ({error}). Export it again.") from error


def read_statistical(path: Path) -> Sheet:
    """Values are read as their codes, not their labels. What the file declares missing is blank."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{STATISTICAL[path.suffix.lower()]}")
    try:
        facts = read(str(path), metadataonly=True)[1]
        within_shape(path, facts.number_rows or 0, facts.number_columns)
        frame = read(str(path))[0]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise DataError(f"{path} cannot be opened ({error}). Export it again.") from error
    within_shape(path, *frame.shape)
    return _sheet(path, pa.Table.from_pandas(frame, preserve_index=False, nthreads=1))
