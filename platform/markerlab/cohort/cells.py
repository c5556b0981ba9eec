"""Cells of text as numbers and levels."""

import contextlib
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from markerlab.arrays import Flags, Floats
from markerlab.cohort.identity import codes_of
from markerlab.cohort.rules import Detection
from markerlab.cohort.sheet.text import NOTHING, trimmed
from markerlab.cohort.spelling import level_key, name_key

_PLAIN = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
_GROUPED = r"[-+]?[1-9][0-9]{0,2}(?P<gap>[,. '\u2019])[0-9]{3}((?P=gap)[0-9]{3})*((?!(?P=gap))[.,][0-9]+)?"
_EITHER = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_SHARE = {"half": 0.5, "root2": 2**-0.5, "limit": 1.0, "zero": 0.0}


def read_number(text: str, decimal: str | None = None) -> float:
    """NaN unless it can mean only one number: `12,5` can, and `1,234` cannot until `decimal` is known."""
    if any(unicodedata.category(mark) == "No" for mark in text):  # 10² is not 102
        return np.nan
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").strip()
    if re.fullmatch(_EITHER, text):
        if text[-4] != (decimal or "."):
            return float(text.replace(",", "")) if decimal == "." else np.nan
    elif grouped := re.fullmatch(_GROUPED, text):
        text = text.replace(grouped["gap"], "")
    text = text.replace(",", ".")
    return float(text) if re.match(_PLAIN, text) else np.nan


@lru_cache(256)
def _codes(missing: tuple[str, ...]) -> tuple[pa.Array, Floats]:
    """The missing codes that are words, and those that are numbers."""
    words = [code for code in missing if code and not re.match(_PLAIN, code)]
    return pa.array(words, pa.string()), np.array([float(c) for c in missing if re.match(_PLAIN, c)])


def _spelled(cells: pa.ChunkedArray, missing: Sequence[str], decimal: str | None) -> tuple[Floats, Flags]:
    """The slow way, for cells that are not all plain numbers."""
    cells = plain = trimmed(cells)
    if decimal == ",":
        plain = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
    numbers = pc.if_else(pc.match_substring_regex(plain, _PLAIN), plain, NOTHING).cast(pa.float64())
    values, absent = np.array(numbers.to_numpy()), np.zeros(len(cells), dtype=bool)
    rest = np.isnan(values)
    codes, labels = codes_of(cells.filter(rest))
    words, texts = {"", *map(name_key, missing)}, labels.to_pylist()
    absent[rest] = np.array([name_key(text) in words for text in texts], dtype=bool)[codes]
    values[rest] = np.array([read_number(text, decimal) for text in texts])[codes]
    values[absent] = np.nan
    return values, absent


def parse_numbers(
    cells: pa.ChunkedArray, missing: Sequence[str], decimal: str | None = None
) -> tuple[Floats, Flags]:
    """The numbers, and which cells are neither a number nor a missing code."""
    words, _ = _codes(tuple(missing))
    values = None
    if decimal != ",":
        known = pc.if_else(pc.is_in(cells, words), NOTHING, cells) if len(words) else cells
        with contextlib.suppress(pa.ArrowInvalid):
            values = np.require(known.cast(pa.float64()).to_numpy(), requirements="W")
            absent = known.is_null().to_numpy()
    if values is None:
        values, absent = _spelled(cells, missing, decimal)
    return screened(values, absent, missing)


def screened(values: Floats, absent: Flags, missing: Sequence[str]) -> tuple[Floats, Flags]:
    """Blank the missing codes among the numbers, and flag what is neither finite nor absent."""
    _, numbers = _codes(tuple(missing))
    unreadable = ~(np.isfinite(values) | absent)
    values[unreadable | np.isin(values, numbers) if len(numbers) else unreadable] = np.nan
    return values, unreadable


def parse_censored(
    cells: pa.ChunkedArray, detection: Detection | None, limit: float, decimal: str | None
) -> tuple[Floats, Flags]:
    """What stands in for each cell, and which cells speak of a limit. `>1000` reads as 1000."""
    codes, labels = codes_of(trimmed(cells))
    words = {name_key(code).replace(" ", "") for code in (detection or Detection()).codes}
    values, speaks = np.full(len(labels), np.nan), np.zeros(len(labels), dtype=bool)
    for n, label in enumerate(labels.to_pylist()):
        stated, coded = re.match(r"([<>≤≥])=?(.+)", label), name_key(label).replace(" ", "") in words
        speaks[n] = bool(stated) or coded
        if detection and coded:
            values[n] = 0 if detection.use == "zero" else limit * _SHARE[detection.use]
        elif detection and stated:
            values[n] = read_number(stated[2], decimal) * (_SHARE[detection.use] if stated[1] in "<≤" else 1)
    return np.where(np.isfinite(values), values, np.nan)[codes], speaks[codes]


def parse_levels(
    cells: pa.ChunkedArray, levels: Sequence[str] | None, missing: Sequence[str]
) -> tuple[Floats, Flags, tuple[str, ...]]:
    """Each cell's position among the levels; which cells are neither a level nor missing; the levels.

    Without `levels`, they are those that the cells hold.
    """
    codes, distinct = codes_of(cells)
    labels = [(label or "").strip() for label in distinct.to_pylist()]
    known: dict[str, float] = dict.fromkeys(map(level_key, ["", *missing]), np.nan)
    levels = levels or distinct_levels([label for label in labels if level_key(label) not in known])
    known |= {level_key(level): position for position, level in enumerate(levels)}
    lookup = np.array([known.get(level_key(label), -1) for label in labels], dtype=float)
    return np.where(lookup < 0, np.nan, lookup)[codes], (lookup < 0)[codes], tuple(levels)


def distinct_levels(labels: Sequence[str]) -> tuple[str, ...]:
    spelling = {level_key(label): label for label in sorted(labels, reverse=True)}
    return tuple(spelling[key] for key in sorted(spelling))
