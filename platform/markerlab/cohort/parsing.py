"""A contract's cell rules, evaluated once for checking, training and scoring alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from markerlab.arrays import Flags, Floats
from markerlab.cohort.cells import parse_censored, parse_levels, parse_numbers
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
    own, plain = contract.sites[site] if site else Site(), Local()
    local = {name_key(name): entry for name, entry in own.columns.items()}
    labels = {id(group): name_key(label) for label, group in contract.groups.items()}
    merge = {name_key(name): members for name, members in contract.merge.items()}
    batches: dict[object, Batch] = {}
    for position, (name, rule) in enumerate(rules_for(contract, names).items()):
        if name in contract.derived:
            continue
        here = local.get(name_key(name)) or local.get(labels.get(id(rule), ""), plain)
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


def _numbers(
    sheet: Sheet, batch: Batch, slots: Sequence[Slot], findings: list[Finding]
) -> tuple[Floats, int]:
    """A row of values for each slot, and how many of them stand in for a result beyond a limit."""
    names = [slot.name for slot in slots]
    cells = sheet.raw(names)
    values, unreadable = parse_numbers(cells, batch.missing, sheet.decimal)
    censored: Flags = np.zeros(len(values), dtype=bool)
    if unreadable.any():
        odd = unreadable.copy()
        values[odd], censored[odd] = parse_censored(
            cells.filter(odd), batch.detection, batch.limit, sheet.decimal
        )
        unruled = "Give the column a `detection` rule with its `limit` in the contract"
        spelling = f"Enter a number, plainly as in 1234{sheet.decimal or '.'}5, {_OR_CODE}"
        for code, broken, rule, remedy in (
            ("not_a_number", odd & ~censored, "not a number", spelling),
            ("detection_limit", censored & np.isnan(values), "not a number, but a limit", unruled),
        ):
            broken = broken.reshape(len(names), -1)
            findings += [
                sheet.finding(code, names[n], rule, remedy, broken[n])
                for n in np.flatnonzero(broken.any(axis=1))
            ]
    values, censored = values.reshape(len(names), -1), censored.reshape(len(names), -1)
    for row, slot in zip(values, slots, strict=True):
        if (slot.slope, slot.offset) != (1, 0):
            row[:] = _rounded(row * slot.slope + slot.offset)
    measured = np.where(censored, np.nan, values) if (count := int(censored.sum())) else values
    findings += out_of_range(sheet, names, [slot.rule for slot in slots], measured)
    return values, count


def _rounded(values: Floats) -> Floats:
    """To 12 figures. A conversion's last bits would cross bounds and break ties with other sites."""
    scale = 10.0 ** (11 - np.floor(np.log10(np.abs(values).clip(1e-100, None))))
    return np.asarray(np.round(values * scale) / scale)


def parse(sheet: Sheet, contract: Contract, names: tuple[str, ...]) -> tuple[Table, list[Finding], int]:
    """These columns and their sources, the findings, and the number of results beyond a detection limit.

    A column that the sheet lacks is missing, and so is a derived one as yet.
    """
    rules = rules_for(contract, names)
    values = np.full((len(sheet.rows), len(rules)), np.nan)
    levels = {name: rule.levels or () for name, rule in rules.items() if rule.type == "category"}
    findings: list[Finding] = []
    censored = 0
    for site, flags in parts(sheet, contract).items() if len(values) else ():
        part, rows = sheet.take(flags), slice(None) if flags.all() else np.flatnonzero(flags)[:, None]
        step = max(_CELLS_AT_ONCE // len(part.rows), 1)
        for batch in _batches(contract, names, site):
            slots = [slot for slot in batch.slots if slot.name in sheet]
            if slots and (slot := slots[0]).rule.type == "category":
                codes, unknown, held = parse_levels(part.column(slot.name), slot.rule.levels, batch.missing)
                if not slot.rule.levels:  # levels that the file decides must agree between its sites
                    held = parse_levels(sheet.column(slot.name), None, contract.missing + slot.rule.missing)[
                        2
                    ]
                    codes = np.where(
                        np.isnan(codes), np.nan, parse_levels(part.column(slot.name), held, ())[0]
                    )
                values[rows, [slot.position]], levels[slot.name] = codes[:, None], held
                if unknown.any():
                    rule, remedy = f"not one of {listing(held)}", f"Correct it, {_OR_CODE}"
                    findings.append(part.finding("unknown_level", slot.name, rule, remedy, unknown))
                continue
            for start in range(0, len(slots), step):
                some = slots[start : start + step]
                block, count = _numbers(part, batch, some, findings)
                own = [n for n, slot in enumerate(some) if not slot.synonym]
                values[rows, [some[n].position for n in own]] = (
                    block if len(own) == len(some) else block[own]
                ).T
                censored += count
                for slot, row in zip(some, block, strict=True):
                    if slot.synonym:
                        so_far = values[flags, slot.position]
                        values[flags, slot.position] = np.where(
                            np.isnan(so_far), row, so_far + np.nan_to_num(row)
                        )
    return Table(values, tuple(rules), levels), findings, censored
