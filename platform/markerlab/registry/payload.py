"""A scoring request's body as a sheet."""

import io
import json
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from markerlab.cohort.sheet.text import Sheet, cut
from markerlab.errors import DataError

NAME = "request"
MAX_CELLS = 5_000_000


def _table(key: str, given: Any) -> tuple[list[Any], list[Any]]:
    """The header, and the cells row after row."""
    if key == "dataframe_split":
        header, rows = given["columns"], given["data"]
        if set(map(type, rows)) - {list} or set(map(len, rows)) - {len(header)}:
            raise ValueError
        return header, list(chain.from_iterable(rows))
    if isinstance(given, dict):
        columns = [cells if isinstance(cells, list) else [cells] for cells in given.values()]
        return list(given), list(chain.from_iterable(zip(*columns, strict=True)))
    header = list(dict.fromkeys(chain.from_iterable(given)))
    if len(header) * len(given) > MAX_CELLS:  # rows that each bring their own keys
        raise DataError(f"A request may have {MAX_CELLS:,} cells. Send fewer rows at a time.")
    return header, list(chain.from_iterable(map(row.get, header) for row in given))


def _from_json(body: bytes) -> Sheet:
    # Numbers stay as they were written, and meet the same rules as a file's cells.
    request = json.loads(
        body, parse_float=str, parse_int=str, parse_constant=lambda word: None if word == "NaN" else word
    )
    (key,) = request.keys() & {"dataframe_split", "dataframe_records", "instances", "inputs"}
    header, cells = _table(key, request[key])
    try:
        text = pa.array(cells, pa.string())
    except pa.ArrowTypeError:  # true and false
        text = pa.array([json.dumps(cell) if isinstance(cell, bool) else cell for cell in cells], pa.string())
    by_column = np.arange(len(text)).reshape(-1, len(header)).T
    columns = cut(text.take(by_column.ravel()), len(header))
    return Sheet(NAME, tuple(name.strip() for name in header), columns, np.arange(1, by_column.shape[1] + 1))


def _from_csv(body: bytes) -> Sheet:
    as_text = csv.ConvertOptions(default_column_type=pa.string())
    table = csv.read_csv(io.BytesIO(body), csv.ReadOptions(block_size=len(body) + 1), convert_options=as_text)
    header = tuple(name.strip() for name in table.column_names)
    return Sheet(NAME, header, table.columns, np.arange(1, len(table) + 1))


def read_payload(body: bytes, content_type: str) -> Sheet:
    try:
        return _from_csv(body) if content_type.startswith("text/csv") else _from_json(body)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise DataError(
            'The request is not a table with rows. Send {"dataframe_records": [{"column": value}]} or '
            '{"dataframe_split": {"columns": [...], "data": [[...]]}} as JSON, or a table as text/csv.'
        ) from error
