"""Any supported file as a sheet of text."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from markerlab.cohort.layout import Reading
from markerlab.cohort.limits import within
from markerlab.cohort.sheet.delimited import read_delimited
from markerlab.cohort.sheet.text import Sheet
from markerlab.cohort.sheet.typed import STATISTICAL, read_parquet, read_statistical
from markerlab.cohort.sheet.workbook import WORKBOOKS, read_workbook
from markerlab.cohort.spelling import name_key
from markerlab.errors import DataError

__all__ = ["Sheet", "read_sheet"]


def read_sheet(path: Path, reading: Reading | None = None, expected: Collection[str] = ()) -> Sheet:
    """`expected` names some columns, by which the table is found among titles, notes and other sheets."""
    reading, keys, suffix = reading or Reading(), set(map(name_key, expected)), path.suffix.lower()
    try:
        within(path, "bytes when unpacked", size := path.stat().st_size)
        if not size:
            raise DataError(f"{path} is empty. Export it again.")
        if suffix in WORKBOOKS:
            sheet = read_workbook(path, reading, keys)
        elif suffix in (".parquet", ".pq"):
            sheet = read_parquet(path)
        elif suffix in STATISTICAL:
            sheet = read_statistical(path)
        else:
            sheet = read_delimited(path, reading, keys)
        with path.open("rb") as file:
            return replace(sheet, sha256=hashlib.file_digest(file, "sha256").hexdigest())
    except OSError as error:
        raise DataError(f"{path}: {error.strerror or error}. Check the path and the file.") from error
