"""Sites' files examined against a contract, and the cohort that they make."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from markerlab.arrays import Floats
from markerlab.cohort.cells import distinct_levels
from markerlab.cohort.cohort import Cohort, SourceFile
from markerlab.cohort.contract import Contract
from markerlab.cohort.deriving import background_rows, evaluate, holds
from markerlab.cohort.findings import CODES, Finding, errors
from markerlab.cohort.harmonising import harmonise, sites_of
from markerlab.cohort.identity import identify, read_key
from markerlab.cohort.measuring import measure
from markerlab.cohort.review import Review
from markerlab.cohort.rules import Column
from markerlab.cohort.sheet import Sheet
from markerlab.cohort.source import Source, open_source
from markerlab.cohort.spelling import level_key, name_key
from markerlab.cohort.structure import column_findings, gap_findings, summary_row, unlisted_sites
from markerlab.cohort.table import Table
from markerlab.errors import DataError

__all__ = ["Intake", "Source", "examine", "examine_sheets"]


@dataclass(frozen=True)
class Intake:
    """`summary` counts the breaches of each rule by file and column. An error leaves no cohort."""

    findings: list[Finding]
    summary: pd.DataFrame
    cohort: Cohort | None
    censored: int
    """The number of results that lay beyond a detection limit."""


@dataclass(frozen=True)
class _File:
    """A sheet's included rows. One whose `level` is NaN is checked, but stays out of the cohort."""

    sheet: Sheet
    table: Table
    level: Floats
    ids: pa.ChunkedArray
    sites: pa.ChunkedArray
    findings: list[Finding]
    left_out: dict[str, int]
    censored: int


def _include(sheet: Sheet, contract: Contract) -> tuple[Sheet, list[Finding], dict[str, int]]:
    """The rows that pass each inclusion rule in turn, and the count that each rule leaves out."""
    blanks, findings = background_rows(sheet, contract), []
    left_out = {"background": int(blanks.sum())} if contract.background else {}
    kept = ~blanks
    if contract.include:
        tested = tuple(c.column for rule in contract.include for c in (rule, rule.when) if c)
        table, breaches = evaluate(sheet, contract, tested)
        for rule in contract.include:
            fails = kept & ~holds(rule, table) & (holds(rule.when, table) if rule.when else True)
            left_out[rule.reason], kept = int(fails.sum()), kept & ~fails
        # A slip in a tested column must not pass for a reason to leave its row out.
        findings = evaluate(sheet.take(~kept & ~blanks), contract, tested)[1] if breaches else []
    return sheet.take(kept | blanks), findings, left_out


def _examine_file(sheet: Sheet, contract: Contract, rules: Mapping[str, Column]) -> _File:
    findings = [*column_findings(sheet, contract, rules), *summary_row(sheet)]
    given, outcome = len(sheet.rows), contract.outcome.column
    sheet, slips, left_out = _include(sheet, contract)
    measured = measure(sheet, contract, tuple(rules))
    sheet = measured.sheet
    outcomes, unknown = evaluate(sheet, contract, (outcome,))
    unknown = [finding for finding in unknown if finding not in measured.findings]
    findings += [*slips, *unknown, *measured.findings]
    level = outcomes.column(outcome)
    blank = np.isnan(level) & ~measured.unpaired
    if contract.background:
        left_out["no background"] = int(measured.unpaired.sum())
    left_out["blank outcome"] = int(blank.sum())
    if outcome in sheet or outcome in contract.derived:
        blank &= ~np.isin(sheet.rows, [row for finding in unknown for row in finding.at])
        findings += sheet.found(
            "blank_outcome",
            outcome,
            "it has no outcome, so it is left out",
            "Fill it in if it is known",
            blank,
        )
    level = np.where(measured.unpaired, np.nan, level)
    if not given:
        findings.append(sheet.finding("no_rows", "", "it has no rows", "Send the file with its data"))

    if contract.subject and all(name in sheet for name in contract.subject):
        ids, blanks = read_key(sheet, contract.subject, contract.missing)
        findings += blanks
    else:
        name = f"{sheet.name}:"
        ids = pa.chunked_array(
            [pc.binary_join_element_wise(name, pa.array(sheet.rows).cast(pa.string()), "")]
        )
    if contract.site and contract.site in sheet and not sheet.site:
        findings += read_key(sheet, [contract.site], contract.missing)[1]
    sites = sites_of(sheet, contract)
    if contract.sites:
        findings += unlisted_sites(sheet, contract, pc.unique(sites).to_pylist())
    table = measured.table.rows(~np.isnan(level)) if np.isnan(level).any() else measured.table
    faulty = {f.column for f in findings if f.code in ("absent_column", "not_a_number", "unknown_level")}
    findings += [finding for finding in gap_findings(sheet, rules, table) if finding.column not in faulty]
    return _File(sheet, table, level, ids, sites, findings, left_out, measured.censored)


def _stack(tables: Sequence[Table], rules: Mapping[str, Column]) -> Table:
    """One table of the features and annotations, in which a category without `levels` has all files' own."""
    names = [name for name, rule in rules.items() if rule.role != "source"]
    tables = [table.select(names) for table in tables]
    if len(tables) == 1:
        return tables[0]
    levels = {
        name: rules[name].levels or distinct_levels([lv for table in tables for lv in table.levels[name]])
        for name in tables[0].levels
    }
    for name in (name for name in levels if not rules[name].levels):
        position = {level_key(level): n for n, level in enumerate(levels[name])}
        for table in tables:
            lookup = np.array([*(position[level_key(level)] for level in table.levels[name]), np.nan])
            table.column(name)[:] = lookup[np.nan_to_num(table.column(name), nan=-1).astype(int)]
    return Table(np.concatenate([table.values for table in tables]), tuple(names), levels)


def _summary(findings: Sequence[Finding]) -> pd.DataFrame:
    counts = {("", ""): [0] * len(CODES)}  # so that a clean cohort has a row to be judged
    for finding in findings:
        row = counts.setdefault((finding.file, finding.column), [0] * len(CODES))
        row[CODES.index(finding.code)] += max(len(finding.rows), 1)
    return pd.DataFrame([(*place, *row) for place, row in counts.items()], columns=["file", "column", *CODES])


def examine_sheets(
    contract: Contract, sheets: Sequence[Sheet], earlier: Sequence[Finding] = (), wanted: Sequence[str] = ()
) -> Intake:
    """`wanted` names members of groups that must be there."""
    harmonised = [harmonise(sheet, contract) for sheet in sheets]
    headers: dict[str, str] = {}
    for name in (name for sheet, _ in harmonised for name in sheet.header):
        headers.setdefault(name_key(name), name)
    # A member of a group that the contract mentions keeps the contract's spelling.
    for name in [
        *wanted,
        *contract.merge,
        *contract.needs(contract.derived),
        *(c.column for _, c in contract.conditions),
    ]:
        headers[name_key(name)] = name
    rules = contract.rules(list(headers.values()))
    files = [_examine_file(sheet, contract, rules) for sheet, _ in harmonised]
    findings = [
        *earlier,
        *(f for _, found in harmonised for f in found),
        *(f for file in files for f in file.findings),
    ]

    level = np.concatenate([file.level for file in files])
    kept = ~np.isnan(level)
    ids = pa.chunked_array([chunk for file in files for chunk in file.ids.chunks], pa.string())
    sites = pa.chunked_array([chunk for file in files for chunk in file.sites.chunks], pa.string())
    origin, subjects, site_names = identify(
        *(keys if kept.all() else keys.filter(kept) for keys in (ids, sites))
    )
    of_file = np.split(origin.site, np.cumsum([len(file.table.values) for file in files])[:-1])
    cohort = Cohort(
        contract,
        _stack([file.table for file in files], rules),
        tuple(name for name, rule in rules.items() if rule.role == "feature"),
        level[kept].astype(int),
        origin,
        subjects,
        site_names,
        tuple(
            SourceFile(name, sha256, tuple(site_names[c] for c in np.flatnonzero(np.bincount(codes))))
            for file, codes in zip(files, of_file, strict=True)
            for name, sha256 in ((file.sheet.name, file.sheet.sha256), *file.sheet.joined)
        ),
        {reason: sum(file.left_out[reason] for file in files) for reason in files[0].left_out},
    )
    if kept.any():
        findings += Review(cohort, rules, [file.sheet for file in files], kept).findings()
    elif not errors(findings):
        remedy = "Check the outcome column, and `include` in the contract"
        findings.append(files[0].sheet.finding("no_rows", "", "every row is left out", remedy))
    censored = sum(file.censored for file in files)
    return Intake(findings, _summary(findings), None if errors(findings) else cohort, censored)


def _told_apart(contract: Contract, sources: Sequence[Source], sheets: Sequence[Sheet]) -> list[Sheet]:
    """Files of one name, from several folders or sheets, must not pass for one file or one site."""
    seen: dict[tuple[str, str], Source] = {}
    counts = Counter(sheet.name for sheet in sheets)
    named: list[Sheet] = []
    for source, sheet in zip(sources, sheets, strict=True):
        if (first := seen.setdefault((sheet.sha256, sheet.tab), source)) is not source:
            raise DataError(f"{source.path} has the same content as {first.path}. Give it once.")
        if counts[sheet.name] > 1:
            label = source.sheet or source.path.resolve().parent.name
            site = sheet.site if source.site or contract.site_rules(sheet.site) else sheet.site and label
            sheet = replace(sheet, name=f"{label}/{sheet.name}", site=site)
        if any(sheet.name == other.name for other in named):
            raise DataError(f"{source.path} and another file are both '{sheet.name}'. Rename one.")
        named.append(sheet)
    return named


def examine(contract: Contract, sources: Sequence[Source]) -> Intake:
    """Find all that is wrong with the files. They make a cohort only if no finding is an error."""
    sheets, findings = zip(*(open_source(source, contract) for source in sources), strict=True)
    return examine_sheets(
        contract, _told_apart(contract, sources, sheets), [f for found in findings for f in found]
    )
