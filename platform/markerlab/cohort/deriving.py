"""Conditions, background subtraction and derived columns: a fixed set of operations, and no expressions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from markerlab.arrays import Flags, Floats
from markerlab.cohort.cells import read_number
from markerlab.cohort.contract import Contract
from markerlab.cohort.findings import Finding
from markerlab.cohort.harmonising import sites_of
from markerlab.cohort.identity import codes_of, joined_key, site_codes
from markerlab.cohort.parsing import out_of_range, parse, rules_for
from markerlab.cohort.rules import Background, Condition, Derived
from markerlab.cohort.sheet.text import Sheet, filled
from markerlab.cohort.spelling import level_key
from markerlab.cohort.table import Table
from markerlab.errors import listing

_OPERATIONS = {
    "copy": lambda x: x[0],
    "log": lambda x: np.log(x[0]),
    "difference": lambda x: x[0] - x[1],
    "ratio": lambda x: x[0] / x[1],
    "sum": lambda x: np.nansum(x, axis=0),
    "mean": lambda x: np.nansum(x, axis=0) / (~np.isnan(x)).sum(axis=0),
    "product": lambda x: np.nanprod(x, axis=0),
    "min": np.fmin.reduce,
    "max": np.fmax.reduce,
}


def _among(table: Table, name: str, labels: tuple[str, ...]) -> Flags:
    if name not in table.levels:
        return np.isin(table.column(name), [read_number(label) for label in labels])
    keys = set(map(level_key, labels))
    return np.isin(
        table.column(name), [n for n, lv in enumerate(table.levels[name]) if level_key(lv) in keys]
    )


def holds(condition: Condition, table: Table) -> Flags:
    values = table.column(condition.column)
    met = ~np.isnan(values) & ~_among(table, condition.column, condition.none_of)
    if condition.one_of is not None:
        met &= _among(table, condition.column, condition.one_of)
    if condition.min is not None:
        met &= values >= condition.min
    if condition.max is not None:
        met &= values <= condition.max
    return np.asarray(met)


def _input(table: Table, name: str, mapping: Mapping[str, float | None]) -> tuple[Floats, Flags]:
    """A column as numbers, and where it has a level that is neither mapped nor a number."""
    values = table.column(name)
    known = ~np.isnan(values)
    if name in table.levels:
        numbers = np.array([*map(read_number, table.levels[name]), np.nan])
        values = numbers[np.where(known, values, -1).astype(int)]
    for label, meant in mapping.items():
        rows = _among(table, name, (label,))
        values, known = np.where(rows, np.nan if meant is None else meant, values), known & ~rows
    return values, known & np.isnan(values)


def _compute(rule: Derived, table: Table) -> tuple[Floats, Flags]:
    """The values, and where known inputs give none."""
    if rule.op == "flag":
        met = np.array([holds(condition, table) for condition in rule.where])
        unknown = np.isnan([table.column(condition.column) for condition in rule.where])
        result, undefined = met.all(axis=0).astype(float), np.zeros(met.shape[1], dtype=bool)
        missing = unknown.any(axis=0) & (met | unknown).all(axis=0)  # one failed test settles it
    else:
        columns, unmapped = zip(*(_input(table, name, rule.map) for name in rule.of), strict=True)
        gaps = np.isnan(inputs := np.array(columns))
        missing = gaps.all(axis=0) if rule.skip_missing else gaps.any(axis=0)
        with np.errstate(all="ignore"):
            result = _OPERATIONS[rule.op](inputs) * rule.times  # type: ignore[operator]
        undefined = np.any(unmapped, axis=0) | ~(missing | np.isfinite(result))
    result = np.where(missing | undefined, np.nan, result)
    return result.clip(*rule.clip) if rule.clip else result, undefined


def derive(sheet: Sheet, contract: Contract, names: tuple[str, ...], table: Table) -> list[Finding]:
    """Fill in the derived columns of a parsed table."""
    findings: list[Finding] = []
    for name, rule in rules_for(contract, names).items() if contract.derived else ():
        if not isinstance(rule, Derived):
            continue
        values, undefined = _compute(rule, table)
        broken = f"it cannot be worked out from {listing(rule.inputs, 4)}"
        remedy = "Look for a zero divisor, the log of zero or less, or a level that `map` lacks"
        findings += sheet.found("undefined_value", name, broken, remedy, undefined)
        findings += out_of_range(sheet, [name], [rule], values[None])
        if rule.levels:
            equal = values[:, None] == [read_number(level) for level in rule.levels]
            unknown, remedy = ~np.isnan(values) & ~equal.any(axis=1), "Correct its inputs or its `levels`"
            findings += sheet.found(
                "unknown_level", name, f"not one of {listing(rule.levels)}", remedy, unknown
            )
            values = np.where(equal.any(axis=1), equal.argmax(axis=1), np.nan)
        table.column(name)[:] = values
    return findings


def evaluate(sheet: Sheet, contract: Contract, names: tuple[str, ...]) -> tuple[Table, list[Finding]]:
    """These columns, with no background subtracted."""
    table, findings, _ = parse(sheet, contract, names)
    return table, findings + derive(sheet, contract, names, table)


def background_rows(sheet: Sheet, contract: Contract) -> Flags:
    if not (rule := contract.background) or rule.column not in sheet:
        return np.zeros(len(sheet.rows), dtype=bool)
    return holds(rule, evaluate(sheet, contract, (rule.column,))[0])


def subtracted(contract: Contract, names: tuple[str, ...]) -> list[str]:
    """Those of the columns from which a background is taken."""
    if not contract.background:
        return []
    groups = contract.members(names)
    chosen = {name for label in contract.background.subtract for name in groups.get(label, [label])}
    return [name for name in names if name in chosen]


def subtract(sheet: Sheet, contract: Contract, rule: Background, table: Table, blanks: Flags) -> Flags:
    """Take from each row the mean of the blanks of its site and pair. Returns the rows that have any."""
    site, sites = site_codes(sites_of(sheet, contract))
    pair = codes_of(joined_key(sheet, rule.pair_by))[0] * len(sites) + site
    keyed = np.all([filled(sheet.column(name)) for name in rule.pair_by], axis=0)
    columns = [table.position[name] for name in subtracted(contract, table.names)]
    means = pd.DataFrame(table.values[np.ix_(blanks & keyed, columns)]).groupby(pair[blanks & keyed]).mean()
    table.values[:, columns] -= means.reindex(pair).to_numpy()
    return np.isin(pair, means.index)
