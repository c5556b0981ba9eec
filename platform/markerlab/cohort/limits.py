"""The largest file that is read. Each limit is checked before the memory is spent."""

from markerlab.errors import DataError

LIMITS = {
    "rows": 20_000_000,
    "columns": 250_000,
    "cells": 250_000_000,
    "cells in a worksheet": 25_000_000,
    "bytes when unpacked": 2_000_000_000,
    "bytes in the first line": 16_000_000,
}


def within(file: object, what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise DataError(
            f"{file} passes the limit of {LIMITS[what]:,} {what}. Remove what is not needed, or divide it."
        )


def within_shape(file: object, rows: int, columns: int) -> None:
    within(file, "rows", rows)
    within(file, "columns", columns)
    within(file, "cells", rows * columns)
