"""One harmonised sheet as a table of measurements."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from markerlab.arrays import Flags
from markerlab.cohort.contract import Contract
from markerlab.cohort.deriving import background_rows, derive, subtract, subtracted
from markerlab.cohort.findings import Finding
from markerlab.cohort.parsing import parse
from markerlab.cohort.sheet import Sheet
from markerlab.cohort.spelling import name_key
from markerlab.cohort.table import Table
from markerlab.errors import suggest


@dataclass(frozen=True)
class Measured:
    """The sheet and the table are without background rows. `unpaired` flags the rows that had none."""

    sheet: Sheet
    table: Table
    findings: list[Finding]
    censored: int
    unpaired: Flags


def absent_columns(sheet: Sheet, needed: Sequence[str], known: Sequence[str]) -> Iterator[Finding]:
    absent = [name for name in needed if name not in sheet]
    claimed = set(map(name_key, known)) if absent else set()
    spare = [name for name in sheet.header if name_key(name) not in claimed][:2000] if absent else []
    for count, name in enumerate(absent):
        near = suggest(name, spare) if count < 20 else ""
        remedy = f"{near} If so rename it; if not, add it" if near.startswith("Did") else "Add it"
        yield sheet.finding("absent_column", name, "the contract requires it, but it is absent", remedy)


def measure(sheet: Sheet, contract: Contract, names: tuple[str, ...]) -> Measured:
    table, findings, censored = parse(sheet, contract, names)
    unpaired = np.zeros(len(sheet.rows), dtype=bool)
    if (rule := contract.background) and all(name in sheet for name in rule.pair_by):
        blanks = background_rows(sheet, contract)
        if subtracted(contract, table.names):
            unpaired = ~subtract(sheet, contract, rule, table, blanks)
        sheet, table, unpaired = sheet.take(~blanks), table.rows(~blanks), unpaired[~blanks]
        broken = f"no background row has the same {', '.join(rule.pair_by)}"
        findings += sheet.found("no_background", rule.column, broken, "Add it, or correct these", unpaired)
    return Measured(sheet, table, findings + derive(sheet, contract, names, table), censored, unpaired)
