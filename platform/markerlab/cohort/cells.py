"""A contract's cell rules, evaluated once for checking, training and scoring alike."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from markerlab.arrays import Flags, Floats
from markerlab.cohort.contract import Column, level_key
from markerlab.cohort.findings import Finding
from markerlab.cohort.sheet import Sheet
from markerlab.cohort.table import Table
from markerlab.errors import listing

Breach = tuple[str, Flags, str, str]
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def parse_numbers(cells: pa.ChunkedArray, missing: Sequence[str]) -> tuple[Floats, Flags]:
    """The numbers, and which cells are neither a number nor a missing code."""
    absent = pc.is_in(cells, pa.array(["", *missing]))
    cells = pc.if_else(absent, None, cells)
    try:
        numbers = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, None).cast(pa.float64())
    values = np.array(numbers.to_numpy(), dtype=float)
    finite = np.isfinite(values)
    codes = [float(code) for code in missing if pc.match_substring_regex(code, _NUMBER).as_py()]
    values[~finite | np.isin(values, codes)] = np.nan
    return values, ~finite & ~absent.to_numpy()


def parse_levels(
    cells: pa.ChunkedArray, levels: Sequence[str], missing: Sequence[str]
) -> tuple[Floats, Flags]:
    """Each cell's position among the levels, and which cells are neither a level nor a missing code."""
    known: dict[str, float] = dict.fromkeys(map(level_key, ["", *missing]), np.nan)
    known |= {level_key(level): position for position, level in enumerate(levels)}
    distinct = pc.unique(cells)
    lookup = np.array([known.get(level_key(label), -1) for label in distinct.to_pylist()], dtype=float)
    values = lookup[pc.index_in(cells, distinct).to_numpy()]
    return np.where(values < 0, np.nan, values), values < 0


def levels_in(sheets: Sequence[Sheet], name: str, missing: Sequence[str]) -> tuple[str, ...]:
    """The levels that a column holds, for a category that does not list its own."""
    labels = {
        label for sheet in sheets if name in sheet for label in pc.unique(sheet.cells([name])).to_pylist()
    }
    spelling = {level_key(label): label for label in sorted(labels, reverse=True)}
    return tuple(spelling[key] for key in sorted(spelling.keys() - set(map(level_key, ["", *missing]))))


def _parse(
    cells: pa.ChunkedArray, rule: Column, levels: Sequence[str], missing: Sequence[str]
) -> tuple[Floats, list[Breach]]:
    or_code = "or list it under `missing` in the contract if it means 'not known'"
    if rule.type == "category":
        values, unknown = parse_levels(cells, levels, missing)
        return values, [("unknown_level", unknown, f"not one of {listing(levels)}", f"Correct it, {or_code}")]
    values, unreadable = parse_numbers(cells, missing)
    breaches = [("not_a_number", unreadable, "not a number", f"Enter a number, {or_code}")]
    remedy = f"Check the value and its unit{f' ({rule.unit})' if rule.unit else ''}, {or_code}"
    if rule.min is not None:
        breaches.append(("below_min", values < rule.min, f"below the minimum of {rule.min:g}", remedy))
    if rule.max is not None:
        breaches.append(("above_max", values > rule.max, f"above the maximum of {rule.max:g}", remedy))
    return values, breaches


def _findings(sheet: Sheet, names: Sequence[str], breach: Breach) -> Iterator[Finding]:
    code, broken, rule, remedy = breach
    broken = broken.reshape(len(names), -1)
    for position in np.flatnonzero(broken.any(axis=1)).tolist():
        name, rows = names[position], broken[position]
        cells = sheet.cells([name]).filter(rows).to_pylist()
        yield Finding(code, sheet.name, name, rule, remedy, sheet.rows[rows].tolist(), cells)


def apply_rules(
    sheets: Sequence[Sheet], rules: Mapping[str, Column], missing: Sequence[str]
) -> tuple[Table, list[Finding]]:
    """The sheets' rows as one table. A column that a sheet lacks is missing there."""
    levels = {
        name: rule.levels or levels_in(sheets, name, [*missing, *rule.missing])
        for name, rule in rules.items()
        if rule.type == "category"
    }
    table = Table(np.full((sum(len(s.rows) for s in sheets), len(rules)), np.nan), tuple(rules), levels)
    # Columns under one rule are parsed as one long array, so width costs no more than height.
    alike: dict[tuple[Column, tuple[str, ...]], list[str]] = {}
    for name, rule in rules.items():
        alike.setdefault((rule, levels.get(name, ())), []).append(name)
    findings: list[Finding] = []
    start = 0
    for sheet in sheets:
        block = table.values[start : (start := start + len(sheet.rows))]
        for (rule, own_levels), wanted in alike.items():
            if len(block) and (names := [name for name in wanted if name in sheet]):
                values, breaches = _parse(sheet.cells(names), rule, own_levels, [*missing, *rule.missing])
                block[:, [table.position[name] for name in names]] = values.reshape(len(names), -1).T
                findings += [found for breach in breaches for found in _findings(sheet, names, breach)]
    return table, findings
