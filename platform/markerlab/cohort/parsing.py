"""A contract's cell rules, evaluated once for checking, training and scoring alike."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from markerlab.arrays import Flags, Floats
from markerlab.cohort.cells import parse_censored, parse_levels, parse_numbers, screened
from markerlab.cohort.contract import Contract
from markerlab.cohort.findings import Finding
from markerlab.cohort.harmonising import parts
from markerlab.cohort.rules import Column, Detection, Local, Site
from markerlab.cohort.sheet import Sheet
from markerlab.cohort.spelling import name_key
from markerlab.cohort.table import Table
from markerlab.cohort.units import conversion
from markerlab.errors import listing

_CELLS_AT_ONCE = 500_000
THREADS = min(pa.cpu_count(), 4)
_OR_CODE = "or list it under `missing` in the contract if it means 'not known'"


@dataclass(frozen=True, slots=True)
class Slot:
    """A column of a file and its place in the table. The synonyms of one measurement share a place."""

    name: str
    position: int
    rule: Column
    slope: float
    offset: float
    synonym: bool


@dataclass(frozen=True)
class Batch:
    """Columns that are parsed as one long array, so that width costs no more than height."""

    missing: tuple[str, ...]
    detection: Detection | None
    limit: float
    slots: list[Slot]


@lru_cache(64)
def rules_for(contract: Contract, names: tuple[str, ...]) -> dict[str, Column]:
    return contract.needs(names)


@lru_cache(64)
def _batches(contract: Contract, names: tuple[str, ...], site: str | None) -> list[Batch]:
    own, rules = contract.sites[site] if site else Site(), rules_for(contract, names)
    local = {
        name_key(name): own.columns[label]
        for label, members in contract.members(list(rules)).items()
        for name in members
        if label in own.columns
    }
    plain = Local()
    for name, entry in own.columns.items():  # a column's own entry adds to its group's
        changes = {key: value for key, value in entry if value}
        if entry.unit or entry.factor:
            changes |= {"unit": entry.unit, "factor": entry.factor}
        local[name_key(name)] = local.get(name_key(name), plain).model_copy(update=changes)
    merge = {name_key(name): members for name, members in contract.merge.items()}
    batches: dict[object, Batch] = {}
    for position, (name, rule) in enumerate(rules.items()):
        if name in contract.derived:
            continue
        here = local.get(name_key(name), plain)
        slope, offset = conversion(here, rule)
        detection = here.detection or rule.detection
        limit = (detection and detection.limit) or np.nan
        if detection and not here.detection:  # the contract's limit is in the contract's unit
            limit = (limit - offset) / slope
        missing = (*contract.missing, *rule.missing, *own.missing, *here.missing)
        key = (missing, detection, str(limit)) if rule.type == "number" else name
        slots = batches.setdefault(key, Batch(missing, detection, limit, [])).slots
        synonyms = [member for member in merge.get(name_key(name), ()) if name_key(member) != name_key(name)]
        slots += [Slot(one, position, rule, slope, offset, one != name) for one in (name, *synonyms)]
    return list(batches.values())


def out_of_range(
    sheet: Sheet, names: Sequence[str], rules: Sequence[Column], values: Floats
) -> Iterator[Finding]:
    """`values` has a row for each name."""
    low = np.array([[-np.inf if rule.min is None else rule.min] for rule in rules])
    high = np.array([[np.inf if rule.max is None else rule.max] for rule in rules])
    for code, broken, words, bound in (
        ("below_min", values < low, "below the minimum", low),
        ("above_max", values > high, "above the maximum", high),
    ):
        for n in np.flatnonzero(broken.any(axis=1)).tolist():
            remedy = (
                f"Check the value and its unit{f' ({rules[n].unit})' if rules[n].unit else ''}, {_OR_CODE}"
            )
            yield sheet.finding(code, names[n], f"{words} of {bound[n, 0]:g}", remedy, broken[n])


def _unreadable(sheet: Sheet, name: str, broken: Flags) -> Finding:
    finding = sheet.finding("not_a_number", name, "not a number", f"Enter a number, {_OR_CODE}", broken)
    if re.fullmatch(r"-?\d+[.,]\d{3}", finding.cells[0]):
        remedy = (
            "Leave out thousands marks, or state the decimal mark as `decimal` in the contract's `layout`"
        )
        return replace(finding, rule="its mark could be a decimal or a thousands mark", remedy=remedy)
    if len(broken) > 1 and broken[0] and not broken[1:].any():
        return replace(finding, remedy=f"{finding.remedy}. If this row holds units, remove it")
    return finding


def _numbers(sheet: Sheet, batch: Batch, slots: Sequence[Slot]) -> tuple[Floats, list[Finding], int]:
    """A row of values for each slot, the findings, and how many values stand in for one beyond a limit."""
    findings: list[Finding] = []
    names = [slot.name for slot in slots]
    if (given := sheet.numbers(names)) is None:
        values, unreadable = parse_numbers(sheet.raw(names), batch.missing, sheet.decimal)
    else:
        values, unreadable = screened(given, np.isnan(given), batch.missing)
    censored: Flags = np.zeros(len(values), dtype=bool)
    if unreadable.any():
        odd = unreadable.copy()
        values[odd], censored[odd] = parse_censored(
            sheet.raw(names).filter(odd), batch.detection, batch.limit, sheet.decimal
        )
        unruled = "Give the column a `detection` rule with its `limit` in the contract"
        shape = (len(names), -1)
        for name, words, limits in zip(
            names, (odd & ~censored).reshape(shape), (censored & np.isnan(values)).reshape(shape), strict=True
        ):
            findings += [_unreadable(sheet, name, words)] if words.any() else []
            findings += sheet.found("detection_limit", name, "not a number, but a limit", unruled, limits)
    values, censored = values.reshape(len(names), -1), censored.reshape(len(names), -1)
    for row, slot in zip(values, slots, strict=True):
        if (slot.slope, slot.offset) != (1, 0):
            row[:] = _rounded(row * slot.slope + slot.offset)
    measured = np.where(censored, np.nan, values) if (count := int(censored.sum())) else values
    findings += out_of_range(sheet, names, [slot.rule for slot in slots], measured)
    return values, findings, count


def _rounded(values: Floats) -> Floats:
    """To 12 figures. A conversion's last bits would cross bounds and break ties with other sites."""
    scale = 10.0 ** (11 - np.floor(np.log10(np.abs(values).clip(1e-100, None))))
    return np.asarray(np.round(values * scale) / scale)


def _category(sheet: Sheet, part: Sheet, batch: Batch) -> tuple[Floats, list[Finding], tuple[str, ...]]:
    """Levels that the contract does not list are those of the whole sheet, so that its sites agree."""
    name, rule = batch.slots[0].name, batch.slots[0].rule
    codes, unknown, levels = parse_levels(part.column(name), rule.levels, batch.missing)
    if not rule.levels and part is not sheet:
        levels = parse_levels(sheet.column(name), None, rule.missing)[2]
        codes = np.where(np.isnan(codes), np.nan, parse_levels(part.column(name), levels, ())[0])
    broken, remedy = f"not one of {listing(levels)}", f"Correct it, {_OR_CODE}"
    return codes, part.found("unknown_level", name, broken, remedy, unknown), levels


def _fill(values: Floats, sheet: Sheet, batch: Batch) -> tuple[list[Finding], int]:
    """Put the batch's numbers in their columns of `values`, and add up synonyms."""
    present = [slot for slot in batch.slots if slot.name in sheet]

    def place(slots: Sequence[Slot]) -> tuple[list[Finding], int]:
        block, findings, censored = _numbers(sheet, batch, slots)
        positions = [slot.position for slot in slots]
        if slots[0].synonym:
            for position, row in zip(positions, block, strict=True):
                so_far = values[:, position]
                values[:, position] = np.where(np.isnan(so_far), row, so_far + np.nan_to_num(row))
        else:
            values[:, positions] = block.T
        return findings, censored

    step, own = max(_CELLS_AT_ONCE // len(values), 1), [slot for slot in present if not slot.synonym]
    pieces = [own[start : start + step] for start in range(0, len(own), step)]
    if len(pieces) > 1:
        with ThreadPoolExecutor(THREADS) as pool:  # Arrow and NumPy work without the interpreter's lock
            results = list(pool.map(place, pieces))
    else:
        results = list(map(place, pieces))
    results += [place([slot]) for slot in present if slot.synonym]
    return [finding for findings, _ in results for finding in findings], sum(count for _, count in results)


def parse(sheet: Sheet, contract: Contract, names: tuple[str, ...]) -> tuple[Table, list[Finding], int]:
    """These columns and their sources, the findings, and the number of results beyond a detection limit.

    A column that the sheet lacks is missing, and so is a derived one as yet.
    """
    rules = rules_for(contract, names)
    values = np.full((len(sheet.rows), len(rules)), np.nan)
    levels = {name: rule.levels or () for name, rule in rules.items() if rule.type == "category"}
    findings: list[Finding] = []
    censored = 0
    for site, rows in parts(sheet, contract).items() if len(values) else ():
        part = sheet.take(rows)
        block = values if part is sheet else values[rows]
        for batch in _batches(contract, names, site):
            first, count = batch.slots[0], 0
            if first.rule.type == "number":
                found, count = _fill(block, part, batch)
            elif first.name in sheet:
                block[:, first.position], found, levels[first.name] = _category(sheet, part, batch)
            else:
                continue
            findings += found
            censored += count
        if part is not sheet:
            values[rows] = block
    return Table(values, tuple(rules), levels), findings, censored
