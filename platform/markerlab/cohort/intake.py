"""Sites' files examined against a contract, and the cohort that they make."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from markerlab.arrays import Flags, Texts
from markerlab.cohort.cells import apply_rules
from markerlab.cohort.cohort import Cohort, SourceFile
from markerlab.cohort.contract import Column, Contract, matching
from markerlab.cohort.findings import CODES, Finding
from markerlab.cohort.identity import identify, read_key
from markerlab.cohort.sheet import Sheet, read_sheet
from markerlab.errors import DataError, suggest


@dataclass(frozen=True)
class Source:
    """A file, and its site if the file does not say."""

    path: Path
    site: str | None = None


@dataclass(frozen=True)
class Intake:
    """`summary` has a row per file and column, counts the breaches of each rule, and holds no value."""

    findings: list[Finding]
    summary: pd.DataFrame
    cohort: Cohort | None


def absent_columns(sheet: Sheet, needed: Sequence[str], known: Sequence[str]) -> Iterator[Finding]:
    claimed = {name.casefold() for name in known}
    spare = [name for name in sheet.header if name.casefold() not in claimed]
    for count, name in enumerate(name for name in needed if name not in sheet):
        near = suggest(name, spare) if count < 50 else ""
        remedy = f"{near} If so rename it; if not, add it" if near.startswith("Did") else "Add it"
        yield Finding("absent_column", sheet.name, name, "the contract requires it, but it is absent", remedy)


def _layout(
    sheet: Sheet, source: Source, contract: Contract, rules: Mapping[str, Column]
) -> Iterator[Finding]:
    keys = [key for key in contract.keys if not (key == contract.site and source.site)]
    known = [*contract.keys, *rules, *matching(contract.ignore, sheet.header)]
    yield from absent_columns(sheet, [*keys, *(name for name in rules if rules[name].required)], known)
    claimed = {name.casefold() for name in known}
    for name in sheet.header:
        if name.casefold() not in claimed:
            remedy = "Rename or remove it, or list it under `ignore` in the contract"
            yield Finding(
                "unknown_column", sheet.name, name, "the contract does not know this column", remedy
            )
    for label, members in contract.members(sheet.header).items():
        if not members and contract.groups[label].required:
            remedy = "Add its columns, or correct the group's `match` in the contract"
            yield Finding("absent_column", sheet.name, label, "no column belongs to this group", remedy)
    if not len(sheet.rows):
        yield Finding("no_rows", sheet.name, "", "it has no rows", "Send the file with its data")


def _gaps(sheet: Sheet, rules: Mapping[str, Column], gaps: Flags) -> Iterator[Finding]:
    for (name, rule), share in zip(rules.items(), gaps.mean(axis=0) if len(gaps) else (), strict=False):
        if name not in sheet or (share == 1 and not rule.required):
            continue
        if share > rule.max_missing:
            broken = f"{share:.1%} of its values are missing, and the contract allows {rule.max_missing:.1%}"
            yield Finding(
                "too_many_missing", sheet.name, name, broken, "Fill them in, or raise `max_missing`"
            )
        elif share == 1 and rule.role == "feature":
            remedy = "Fill it in, or give it `required: false` in the contract"
            yield Finding("too_many_missing", sheet.name, name, "it is entirely empty", remedy)


def _keys(sheet: Sheet, source: Source, contract: Contract) -> tuple[Texts, Texts, list[Finding]]:
    ids = np.array([f"{sheet.name}:{row}" for row in sheet.rows.tolist()], dtype=object)
    sites = np.full(len(ids), source.site or source.path.stem, dtype=object)
    findings: list[Finding] = []
    if contract.subject and all(name in sheet for name in contract.subject):
        ids, findings = read_key(sheet, contract.subject, contract)
    if contract.site and contract.site in sheet and not source.site:
        sites, more = read_key(sheet, [contract.site], contract)
        findings += more
    return ids, sites, findings


def _summary(sheets: Sequence[Sheet], names: Sequence[str], findings: Sequence[Finding]) -> pd.DataFrame:
    counts = {(sheet.name, name): [0] * len(CODES) for sheet in sheets for name in names}
    for finding in findings:
        row = counts.setdefault((finding.file, finding.column), [0] * len(CODES))
        row[CODES.index(finding.code)] += max(len(finding.rows), 1)
    return pd.DataFrame([(*place, *row) for place, row in counts.items()], columns=["file", "column", *CODES])


def _read(sources: Sequence[Source], contract: Contract) -> list[Sheet]:
    sheets = [read_sheet(source.path, contract.header) for source in sources]
    seen: dict[str, Path] = {}
    for source, sheet in zip(sources, sheets, strict=True):
        if sheet.sha256 in seen:
            raise DataError(f"{source.path} has the same content as {seen[sheet.sha256]}. Give it once.")
        seen[sheet.sha256] = source.path
    return sheets


def examine(contract: Contract, sources: Sequence[Source]) -> Intake:
    """Find all that is wrong with the files. They make a cohort only if nothing is."""
    sheets = _read(sources, contract)
    headers = {name.casefold(): name for sheet in sheets[::-1] for name in sheet.header}
    rules = contract.rules(list(headers.values()))
    table, breaches = apply_rules(sheets, rules, contract.missing)
    outcome = contract.outcome.column
    outcome_rule = Column(type="category", levels=contract.outcome.levels)
    outcomes, findings = apply_rules(sheets, {outcome: outcome_rule}, contract.missing)
    level = outcomes.column(outcome)
    kept = ~np.isnan(level)

    ids, sites, blanks = zip(
        *(_keys(*pair, contract) for pair in zip(sheets, sources, strict=True)), strict=True
    )
    origin, subjects, site_names = identify(np.concatenate(ids)[kept], np.concatenate(sites)[kept])
    torn = np.zeros(len(level), dtype=bool)
    torn[kept] = np.isin(
        origin.subject, origin.subject[level[kept] != level[kept][origin.first][origin.index]]
    )
    file = np.repeat(np.arange(len(sheets)), [len(sheet.rows) for sheet in sheets])
    gaps, files = np.isnan(table.values), []
    for number, (sheet, source) in enumerate(zip(sheets, sources, strict=True)):
        here = file == number
        findings += [
            *_layout(sheet, source, contract, rules),
            *blanks[number],
            *_gaps(sheet, rules, gaps[here]),
        ]
        if torn[here].any():
            rule, remedy = "one subject has more than one outcome", "Correct the outcome or the subject's id"
            findings.append(
                Finding("two_outcomes", sheet.name, outcome, rule, remedy, sheet.rows[torn[here]].tolist())
            )
        its_sites = tuple(site_names[code] for code in np.unique(origin.site[here[kept]]))
        files.append(SourceFile(sheet.name, sheet.sha256, its_sites))
    findings += breaches

    cohort = Cohort(
        contract,
        table if kept.all() else table.rows(kept),
        tuple(name for name, rule in rules.items() if rule.role == "feature"),
        level[kept].astype(int),
        origin,
        subjects,
        site_names,
        tuple(files),
        {"blank outcome": int((~kept).sum())},
    )
    return Intake(
        findings, _summary(sheets, [*contract.keys, *rules], findings), None if findings else cohort
    )
