"""New rows to be scored, under the contract that the model was trained with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from markerlab.arrays import Texts
from markerlab.cohort.cells import apply_rules
from markerlab.cohort.cohort import Origin
from markerlab.cohort.contract import Contract
from markerlab.cohort.findings import describe
from markerlab.cohort.identity import identify, read_key
from markerlab.cohort.intake import absent_columns
from markerlab.cohort.sheet import Sheet
from markerlab.cohort.table import Table
from markerlab.errors import DataError


@dataclass(frozen=True)
class Inputs:
    """`subjects` is None when the rows have no ids. `faults` maps a subject to the rules it breaks."""

    table: Table
    origin: Origin
    subjects: Texts | None
    sites: tuple[str, ...]
    faults: dict[int, list[str]]


def read_inputs(sheet: Sheet, contract: Contract, names: Sequence[str]) -> Inputs:
    """Only the columns in `names` are needed; the outcome and all others are passed over."""
    known = contract.rules(names)
    rules = {name: known[name] for name in names}
    named = any(name in sheet for name in contract.subject)
    needed = [*(contract.subject if named else ()), *(name for name in names if rules[name].required)]
    if absent := list(absent_columns(sheet, needed, [*contract.keys, *known])):
        raise DataError(describe(absent))
    if not len(sheet.rows):
        raise DataError(f"{sheet.name}: it has no rows. Send the file with its data.")
    table, findings = apply_rules([sheet], rules, contract.missing)
    origin, subjects = Origin.independent(len(sheet.rows)), None
    sites: tuple[str, ...] = ("",)
    if named:
        ids, blanks = read_key(sheet, contract.subject, contract)
        findings += blanks
        at = np.full(len(ids), "", dtype=object)
        if contract.site and contract.site in sheet:
            at = read_key(sheet, [contract.site], contract)[0]
        origin, subjects, sites = identify(ids, at)
    faults: dict[int, list[str]] = {}
    for finding in findings:
        for row, subject in zip(
            finding.rows, origin.index[np.searchsorted(sheet.rows, finding.rows)], strict=True
        ):
            faults.setdefault(int(subject), []).append(
                f"row {row}, {finding.column}: {finding.rule}. {finding.remedy}. [{finding.code}]"
            )
    return Inputs(table, origin, subjects, sites, faults)
