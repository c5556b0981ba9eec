"""A scoring request's body as a sheet."""

import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv
from pydantic_core import from_json

from markerlab.cohort.limits import within
from markerlab.cohort.sheet.text import Sheet, text_column
from markerlab.errors import DataError

NAME = "request"
MAX_CELLS = 5_000_000


def _columns(key: str, given: Any) -> tuple[list[str], Iterable[Sequence[Any]]]:
    if key == "dataframe_split":
        if set(map(type, given["data"])) != {list}:
            raise TypeError
        return given["columns"], zip(*given["data"], strict=True)
    if isinstance(given, dict):
        return list(given), [cells if isinstance(cells, list) else [cells] for cells in given.values()]
    header = list(dict.fromkeys(chain.from_iterable(given)))
    if len(header) * len(given) > MAX_CELLS:  # rows that each bring their own keys
        raise DataError(f"A request may have {MAX_CELLS:,} cells. Send fewer rows at a time.")
    return header, ([row.get(name) for row in given] for name in header)


def _column(cells: Sequence[Any]) -> pa.ChunkedArray:
    kinds = set(map(type, cells)) - {NoneType}
    if kinds <= {int, float}:
        with suppress(pa.ArrowInvalid, OverflowError):  # an id with too many digits
            return pa.chunked_array([pa.array(cells, pa.float64() if float in kinds else pa.int64())])
    return text_column(cells if kinds == {str} else [None if cell is None else str(cell) for cell in cells])


def _from_json(body: bytes) -> Sheet:
    request = from_json(body)
    (key,) = request.keys() & {"dataframe_split", "dataframe_records", "instances", "inputs"}
    header, given = _columns(key, request[key])
    within(NAME, "columns", len(header))
    columns = [_column(cells) for _, cells in zip(header, given, strict=True)]
    (rows,) = set(map(len, columns))
    return Sheet(NAME, tuple(str(name).strip() for name in header), columns, np.arange(1, rows + 1))


def _from_csv(body: bytes) -> Sheet:
    as_text = csv.ConvertOptions(default_column_type=pa.string())
    table = csv.read_csv(io.BytesIO(body), csv.ReadOptions(block_size=len(body) + 1), convert_options=as_text)
    header = tuple(name.strip() for name in table.column_names)
    return Sheet(NAME, header, table.columns, np.arange(1, len(table) + 1))


def read_payload(body: bytes, content_type: str) -> Sheet:
    try:
        return _from_csv(body) if content_type.startswith("text/csv") else _from_json(body)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise DataError(
            'The request is not a table with rows. Send {"dataframe_records": [{"column": value}]} or '
            '{"dataframe_split": {"columns": [...], "data": [[...]]}} as JSON, or a table as text/csv.'
        ) from error
