"""Any supported file as a sheet of text."""

import hashlib
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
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


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read(path: Path, reading: Reading, expected: set[str]) -> Sheet:
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        return read_workbook(path, reading, expected)
    if suffix in (".parquet", ".pq"):
        return read_parquet(path)
    return read_statistical(path) if suffix in STATISTICAL else read_delimited(path, reading, expected)


def read_sheet(path: Path, reading: Reading | None = None, expected: Collection[str] = ()) -> Sheet:
    """`expected` names some columns, by which the table is found among titles, notes and other sheets."""
    try:
        within(path, "bytes when unpacked", size := path.stat().st_size)
        if not size:
            raise DataError(f"{path} is empty. Export it again.")
        with ThreadPoolExecutor(1) as meanwhile:
            sha256 = meanwhile.submit(_sha256, path)
            sheet = _read(path, reading or Reading(), set(map(name_key, expected)))
        return replace(sheet, sha256=sha256.result())
    except OSError as error:
        raise DataError(f"{path}: {error.strerror or error}. Check the path and the file.") from error
