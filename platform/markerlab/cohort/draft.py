"""What the files suggest of each column, for a first contract."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from markerlab.arrays import Floats
from markerlab.cohort.cells import parse_censored, parse_levels, parse_numbers
from markerlab.cohort.giveaways import STRAYS
from markerlab.cohort.rules import Detection
from markerlab.cohort.sheet import Sheet
from markerlab.cohort.sheet.grid import UNNAMED
from markerlab.cohort.spelling import level_key, matching, name_key
from markerlab.errors import PlanError, suggest

MISSING_CODES = ("NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "#N/A", "?", ".")
MAX_LEVELS = 20
_LABEL = r"[\W_]*(id|identifier|no|nr|num|number|name|code|tag|#)\.?"
_PERSON = re.compile(
    rf"(?i:(^|[\W_])((u?subj|pat|pt){_LABEL}|(subject|patient|participant|person|mrn)({_LABEL})?)$)"
)
_ID = re.compile(
    rf"{_PERSON.pattern}|[a-z]I[Dd]$|(?i:(^|[\W_])(id|idx|index)$|^({UNNAMED}:? \d+|sample)$"
    rf"|(^|[\W_])(sample|specimen|record|case|donor){_LABEL}$)"
)
_SLIPS = 0.1  # the share of repeated ids that may have two outcomes, and still be taken for people
_ROWS_A_SITE = 5  # fewer may agree by chance
_NO_SUBJECT = re.compile(r"(pooled )?qc( pool)?|quality control|pool(ed)?|blank")
_PYRADIOMICS = "diagnostics_*"


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns."""

    outcome: str
    case: Sequence[str]
    control: Sequence[str] = ()
    site: str | None = None
    subject: str | None = None
    ignore: Sequence[str] = ()

    @property
    def keys(self) -> dict[str, str]:
        given = {"--outcome": self.outcome, "--site": self.site, "--subject": self.subject}
        return {option: column for option, column in given.items() if column}


@dataclass
class Draft:
    """`ignored` gives the reason for each column, and `annotated` how it gives the outcome away.

    `of_site` are columns that restate the site. `not_subjects` are outcome levels.
    """

    roles: Roles
    missing: list[str]
    levels: tuple[str, ...]
    not_subjects: list[str]
    subject: str | None = None
    rules: dict[str, dict[str, Any]] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    annotated: dict[str, str] = field(default_factory=dict)
    of_site: list[str] = field(default_factory=list)


def _levels(sheets: Sequence[Sheet], name: str, missing: Sequence[str]) -> tuple[str, ...]:
    chunks = [chunk for sheet in sheets if name in sheet for chunk in sheet.column(name).chunks]
    return parse_levels(pa.chunked_array(chunks, pa.string()), None, missing)[2]


def _coded(sheets: Sequence[Sheet], name: str, missing: Sequence[str]) -> Floats:
    """The level of each row of all sheets; NaN for a gap."""
    levels = _levels(sheets, name, missing)
    return np.concatenate(
        [
            parse_levels(sheet.column(name), levels, missing)[0]
            if name in sheet
            else np.full(len(sheet.rows), np.nan)
            for sheet in sheets
        ]
    )


def _counts_rows(values: Floats) -> bool:
    """Whole numbers that only rise, or that are 1 to n in any order."""
    if len(values) < 10 or not (values == np.round(values)).all():
        return False
    return bool((np.diff(values) > 0).all() or (np.diff(np.sort(values)) == 1).all())


def _rule(sheets: Sequence[Sheet], name: str, missing: Sequence[str]) -> dict[str, Any] | str:
    """A rule, or the reason why the column is no measurement."""
    if _ID.search(name):
        return "an id"
    holders = [sheet for sheet in sheets if name in sheet]
    parsed = [parse_numbers(sheet.column(name), missing, sheet.decimal) for sheet in holders]
    if all(_counts_rows(values) for values, _ in parsed):
        return "a row number"
    given = [int((~np.isnan(values) | text).sum()) for values, text in parsed]
    rule: dict[str, Any] = {"type": "number"}
    words = 0
    for sheet, (_, text) in zip(holders, parsed, strict=True):
        if text.any():
            stated, censored = parse_censored(
                sheet.column(name).filter(text), Detection(), np.nan, sheet.decimal
            )
            words += int((~censored).sum())
            if not np.isnan(stated).all():
                rule["detection"] = {"use": "half"}
    # A few stray words in a column of numbers are mistakes for `check` to find, not levels.
    if 2 * words > sum(given) or (words and all(np.isnan(values).all() for values, _ in parsed)):
        levels = _levels(sheets, name, missing)
        if len(levels) > min(MAX_LEVELS, sum(given) / 2):
            return "an id, a date or free text"
        rule = {"type": "category", "levels": list(levels)}
    return rule if len(holders) == len(sheets) and all(given) else rule | {"required": False}


def _subjects(sheets: Sequence[Sheet], name: str, outcome: str, missing: Sequence[str]) -> int:
    """How many subjects the column would make, or 0 if it cannot be their id.

    A slip in a repeated id or its outcome is for `check` to find: passing over the id would split replicates.
    """
    groups, blanks = [], 0
    for sheet in sheets:
        if name not in sheet:
            return 0
        level = parse_levels(sheet.column(outcome), None, missing)[0]
        rows = pd.DataFrame({"id": sheet.cells([name]).to_pandas(), "level": level}).dropna()
        blank = rows["id"].isin(missing)
        groups.append(rows[~blank].groupby("id")["level"].agg(["size", "nunique"]))
        blanks += int(blank.sum())
    ids = pd.concat(groups)
    repeated, torn = int((ids["size"] > 1).sum()), int((ids["nunique"] > 1).sum())
    if len(ids) <= MAX_LEVELS and not (_ID.search(name) and len(ids) >= 6 and ids["size"].median() <= 5):
        return 0  # a batch or a group
    forgiven = repeated and _ID.search(name) and (_PERSON.match(name) or torn <= _SLIPS * repeated)
    return len(ids) + blanks if forgiven or not (torn or blanks) else 0


def _of_site(
    sheets: Sequence[Sheet], names: Iterable[str], site: str | None, missing: Sequence[str]
) -> Iterator[str]:
    """Columns that differ between sites and, gaps and a few rows aside, not within one."""
    if site:
        sites = _coded(sheets, site, missing)
    else:
        sites = np.repeat(np.arange(len(sheets), dtype=float), [len(sheet.rows) for sheet in sheets])
    if (count := len(np.unique(sites))) < 2:
        return
    for name in names:
        if any(len(s.column(name).unique()) > 2 * count + len(missing) for s in sheets if name in s):
            continue  # as nearly all are, in a wide table
        pairs = np.column_stack([sites, _coded(sheets, name, missing)])
        pairs = pairs[~np.isnan(pairs).any(axis=1)].astype(int)
        counts = np.zeros(pairs.max(axis=0, initial=0) + 1, dtype=int)
        np.add.at(counts, tuple(pairs.T), 1)
        counts = counts[counts.any(axis=1)]
        steady = counts.max(axis=1).sum() >= max((1 - STRAYS) * len(pairs), _ROWS_A_SITE * len(counts))
        if steady and len(set(counts.argmax(axis=1))) > 1:
            yield name


def _outcome_levels(sheets: Sequence[Sheet], roles: Roles, missing: Sequence[str]) -> tuple[str, ...]:
    levels = _levels(sheets, roles.outcome, missing)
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
    return levels


def draft(sheets: Sequence[Sheet], roles: Roles) -> Draft:
    for option, column in roles.keys.items():
        for sheet in (sheet for sheet in sheets if column not in sheet):
            raise PlanError(
                f"{option}: {sheet.name} has no column '{column}'. {suggest(column, sheet.header)}"
            )
    names = list({name_key(column): column for sheet in sheets for column in sheet.header}.values())
    ignored = dict.fromkeys(roles.ignore, "named by --ignore")
    if matching([_PYRADIOMICS], names):
        ignored[_PYRADIOMICS] = "PyRadiomics' record of its settings"
    taken = set(matching([*ignored, *roles.keys.values()], names))
    free = [column for column in names if column not in taken]
    seen = [sheet.raw([c for c in (*free, roles.outcome) if c in sheet]) for sheet in sheets]
    codes = pa.array(MISSING_CODES)
    found = {code for cells in seen for code in pc.unique(cells.filter(pc.is_in(cells, codes))).to_pylist()}
    missing = ["", *(code for code in MISSING_CODES if code in found)]

    levels = _outcome_levels(sheets, roles, missing)
    chosen = set(map(level_key, [*roles.case, *roles.control]))
    not_subjects = [
        lv for lv in levels if _NO_SUBJECT.fullmatch(level_key(lv)) and level_key(lv) not in chosen
    ]
    result = Draft(roles, missing, levels, not_subjects, ignored=ignored)
    studied = [
        sheet.take(~pc.is_in(sheet.cells([roles.outcome]), pa.array(not_subjects, pa.string())).to_numpy())
        for sheet in sheets
    ]
    for column in free:
        rule = _rule(studied, column, missing)
        if isinstance(rule, str):
            ignored[column] = rule
        elif len(rule.get("levels", "..")) == 1 and all(
            sheet.column(column).null_count == 0 for sheet in studied if column in sheet
        ):
            ignored[column] = "the same for everyone"
        else:
            result.rules[column] = rule
    result.of_site = list(_of_site(studied, result.rules, roles.site, missing))
    # Replicates taken for separate subjects would leak, so the coarsest id that fits is assumed.
    ids = [column for column in free if ignored.get(column, "").startswith("an id")]
    counts = {
        column: count for column in ids if (count := _subjects(studied, column, roles.outcome, missing))
    }
    result.subject = roles.subject or min(reversed(counts), key=counts.__getitem__, default=None)
    ignored.pop(result.subject or "", None)
    return result
