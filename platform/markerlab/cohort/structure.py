"""Checks of one file: its columns, its last row and its gaps."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from markerlab.cohort.contract import Contract
from markerlab.cohort.findings import Finding
from markerlab.cohort.measuring import absent_columns
from markerlab.cohort.rules import Column
from markerlab.cohort.sheet import Sheet
from markerlab.cohort.spelling import matching, name_key
from markerlab.cohort.table import Table

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(rf"\d\d?[- ]{_MONTH}(-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}", re.I)
_SUMMARY = {"total", "totals", "grand total", "sum", "mean", "average", "median"}


def column_findings(sheet: Sheet, contract: Contract, rules: Mapping[str, Column]) -> Iterator[Finding]:
    keys = [key for key in contract.keys if not (key == contract.site and sheet.site)]
    known = [*contract.named, *rules, *matching(contract.ignore, sheet.header)]
    required = [name for name, rule in rules.items() if rule.required and name not in contract.derived]
    yield from absent_columns(sheet, [*keys, *required], known)
    claimed = set(map(name_key, [*known, contract.layout.id]))
    for name in sheet.header:
        if _DATE.fullmatch(name) and not matching([*contract.named, *contract.ignore], [name]):
            rule = "its name is a date, as Excel makes of genes such as MARCH1 and SEPT2"
            yield sheet.finding("date_header", name, rule, "Restore the name, or list it under `columns`")
        elif name_key(name) not in claimed and not contract.ignore_others:
            remedy = "Correct its name, or list it under `ignore` in the contract"
            yield sheet.finding(
                "unknown_column", name, "the contract does not know it, so it is not used", remedy
            )
    for label, members in contract.members(sheet.header).items():
        if not members and contract.groups[label].required:
            remedy = "Add its columns, or correct the group's `match` in the contract"
            yield sheet.finding("absent_column", label, "no column belongs to this group", remedy)


def summary_row(sheet: Sheet) -> Iterator[Finding]:
    """A last row of totals would pass for a subject."""
    if len(sheet.rows) < 2:
        return
    last = (cells := sheet.column(sheet.header[0]))[-1].as_py() or ""
    if name_key(last).rstrip(":") in _SUMMARY and cells.index(last).as_py() == len(cells) - 1:
        final = sheet.rows == sheet.rows[-1]
        yield sheet.finding("summary_row", sheet.header[0], "it sums up other rows", "Remove it", final)


def gap_findings(sheet: Sheet, rules: Mapping[str, Column], table: Table) -> Iterator[Finding]:
    holed = np.flatnonzero(np.isnan(table.values)) % max(len(table.names), 1)
    shares = np.bincount(holed) / max(len(table.values), 1)
    for position in np.flatnonzero(shares).tolist():
        name, share = table.names[position], shares[position]
        rule = rules.get(name)
        if rule is None or (share == 1 and not rule.required):
            continue
        if share > rule.max_missing:
            broken = f"{share:.1%} of its values are missing, and the contract allows {rule.max_missing:.1%}"
            yield sheet.finding("too_many_missing", name, broken, "Fill them in, or raise `max_missing`")
        elif share == 1 and rule.role == "feature":
            remedy = "Fill it in, or give it `required: false` in the contract"
            yield sheet.finding("too_many_missing", name, "it is entirely empty", remedy)


def unlisted_sites(sheet: Sheet, contract: Contract, sites: Sequence[str]) -> Iterator[Finding]:
    """`Leeds_2025` would be read without the units and codes of `Leeds`."""
    for site in (site for site in sites if contract.sites and not contract.site_rules(site)):
        words = set(re.split(r"[\W_]+", name_key(site)))
        for listed in contract.sites:
            if name_key(listed) in words or difflib.get_close_matches(
                name_key(site), [name_key(listed)], 1, 0.9
            ):
                rule = f"a site is named like '{listed}', but would not get its rules"
                remedy = (
                    "Name the site exactly (--site, or `site` in the study), or list it under `sites` too"
                )
                yield sheet.finding("unlisted_site", contract.site or "", rule, remedy)
