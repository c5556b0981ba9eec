"""A first contract, drafted from what the files hold."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from markerlab.cohort.cells import levels_in, parse_numbers
from markerlab.cohort.contract import level_key, matching
from markerlab.cohort.sheet import Sheet, read_sheet
from markerlab.errors import PlanError, suggest
from markerlab.planfile import flow

MISSING_CODES = ("NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "#N/A", "?", ".")
MAX_LEVELS = 20
MAX_LISTED = 60
_ID = re.compile(r"(?i:(^|[\W_])(id|idx|index|subject|patient)$|^$)|[a-z]I[Dd]$")


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns."""

    outcome: str
    case: Sequence[str]
    control: Sequence[str] = ()
    site: str | None = None
    subject: str | None = None
    ignore: Sequence[str] = ()


def _rule(sheets: Sequence[Sheet], name: str, missing: Sequence[str]) -> dict[str, Any] | None:
    """None for text that is no measurement."""
    parsed = [parse_numbers(sheet.cells([name]), missing) for sheet in sheets if name in sheet]
    given = [int((~np.isnan(values) | text).sum()) for values, text in parsed]
    rule: dict[str, Any] = {"type": "number"}
    # A few stray words in a column of numbers are mistakes for `check` to find, not levels.
    if 2 * sum(int(text.sum()) for _, text in parsed) > sum(given):
        levels = levels_in(sheets, name, missing)
        if len(levels) > min(MAX_LEVELS, sum(given) / 2):
            return None
        rule = {"type": "category", "levels": list(levels)}
    return rule if len(parsed) == len(sheets) and all(given) else rule | {"required": False}


def _could_be_subject(sheets: Sequence[Sheet], name: str, outcome: str, missing: Sequence[str]) -> bool:
    if not all(name in sheet for sheet in sheets):
        return False
    rows = [
        (number, id_, level_key(level))
        for number, sheet in enumerate(sheets)
        for id_, level in zip(
            sheet.cells([name]).to_pylist(), sheet.cells([outcome]).to_pylist(), strict=True
        )
        if level not in ("", *missing)
    ]
    ids = {row[:2] for row in rows}
    return MAX_LEVELS < len(ids) == len(set(rows)) and not any(id_ in ("", *missing) for _, id_ in ids)


def draft_contract(name: str, paths: Sequence[Path], roles: Roles) -> str:
    sheets = [read_sheet(path) for path in paths]
    for option, column in (
        ("--outcome", roles.outcome),
        ("--site", roles.site),
        ("--subject", roles.subject),
    ):
        for sheet in sheets:
            if column and column not in sheet:
                raise PlanError(
                    f"{option}: {sheet.name} has no column '{column}'. {suggest(column, sheet.header)}"
                )
    names = list({column.casefold(): column for sheet in sheets for column in sheet.header}.values())
    taken = set(matching([*roles.ignore, *filter(None, [roles.outcome, roles.site, roles.subject])], names))
    free = [column for column in names if column not in taken]
    seen = [sheet.cells([c for c in (*free, roles.outcome) if c in sheet]) for sheet in sheets]
    found = {
        code
        for cells in seen
        for code in pc.unique(cells.filter(pc.is_in(cells, pa.array(MISSING_CODES)))).to_pylist()
    }
    missing = ["", *(code for code in MISSING_CODES if code in found)]

    levels = levels_in(sheets, roles.outcome, missing)
    for option, chosen in (("--case", roles.case), ("--control", roles.control)):
        for level in chosen:
            if level_key(level) not in map(level_key, levels):
                raise PlanError(
                    f"{option}: column '{roles.outcome}' has no value '{level}'. {suggest(level, levels)}"
                )
    if not 2 <= len(levels) <= MAX_LEVELS:
        raise PlanError(
            f"--outcome: '{roles.outcome}' has {len(levels)} values. Name a column with 2 to {MAX_LEVELS}."
        )

    drafted = {column: None if _ID.search(column) else _rule(sheets, column, missing) for column in free}
    rules = {column: rule for column, rule in drafted.items() if rule}
    unused = [column for column in free if column not in rules]
    # Replicates taken for separate subjects would leak, so the coarsest id that fits is assumed.
    candidates = [column for column in unused if _could_be_subject(sheets, column, roles.outcome, missing)]
    subject = roles.subject or min(candidates, key=lambda c: len(levels_in(sheets, c, missing)), default=None)
    lines = [
        "# What each site must send. Drafted from the files: add units, ranges (min, max) and missing codes.",
        f"name: {flow(name)}",
        "version: 1",
        f"subject: {flow(subject)}  # rows that share it are one person's replicates"
        if subject
        else "# subject: COLUMN  # without it, each row is a subject",
        f"site: {flow(roles.site)}" if roles.site else "# site: COLUMN  # without it, each file is a site",
        f"outcome: {flow({'column': roles.outcome, 'levels': list(levels)})}",
        f"missing: {flow(missing)}",
    ]
    common, count = next(iter(Counter(map(flow, rules.values())).most_common(1)), ("", 0))
    grouped = count > MAX_LISTED and "category" not in common
    listed = [
        f"  {flow(c)}: {flow(rule)}" for c, rule in rules.items() if not grouped or flow(rule) != common
    ]
    if listed:
        lines += ["columns:  # `role: annotation` keeps a column from the models", *listed]
    if grouped:
        lines += ["groups:", f"  markers: {{match: ['*'], {common[1:]}  # the other {count:,} columns"]
    if ignored := [*roles.ignore, *(column for column in unused if column != subject)]:
        lines.append(f"ignore: {flow(ignored)}  # ids, free text, and what --ignore named")
    return "\n".join(lines) + "\n"
