"""New rows to be scored, under the contract that the model was trained with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from markerlab.arrays import Texts
from markerlab.cohort.cohort import Cohort, Origin
from markerlab.cohort.contract import Contract
from markerlab.cohort.deriving import subtracted
from markerlab.cohort.findings import Finding, describe, errors
from markerlab.cohort.harmonising import harmonise, sites_of
from markerlab.cohort.identity import identify, read_key
from markerlab.cohort.intake import examine_sheets
from markerlab.cohort.measuring import absent_columns, measure
from markerlab.cohort.sheet import Sheet
from markerlab.cohort.source import Source, open_source
from markerlab.cohort.structure import summary_row, unlisted_sites
from markerlab.cohort.table import Table
from markerlab.errors import DataError, listing


@dataclass(frozen=True)
class Inputs:
    """`subjects` is None when the rows have no ids. `faults` maps a subject to the rules it breaks."""

    table: Table
    origin: Origin
    subjects: Texts | None
    sites: tuple[str, ...]
    faults: dict[int, list[str]]


def _refusal(findings: Sequence[Finding]) -> DataError:
    return DataError(describe(errors(findings)).removeprefix("Error: "))  # whoever shows it adds that


@lru_cache(64)
def required_columns(contract: Contract, names: tuple[str, ...]) -> list[str]:
    """What a file must hold for these inputs to be worked out."""
    sources = contract.sources(names)
    required = [name for name, rule in sources.items() if rule.required]
    if contract.background and subtracted(contract, tuple(sources)):
        required += [contract.background.column, *contract.background.pair_by]
    return required


def open_inputs(source: Source, contract: Contract, names: Sequence[str], sites: Sequence[str]) -> Sheet:
    """A file to be scored. `sites` are those that its name may stand for, beside the contract's."""
    wanted = list(contract.sources(names))
    sheet, findings = open_source(source, contract, wanted)
    if errors(findings):
        raise _refusal(findings)
    return _placed(sheet, source, contract, wanted, sites)


def _placed(
    sheet: Sheet, source: Source, contract: Contract, wanted: Sequence[str], sites: Sequence[str]
) -> Sheet:
    """The sheet with its site settled. Where units or codes differ, a stray file name is no site."""
    if source.site or contract.site_rules(source.stem):
        return sheet
    if contract.site_column and contract.site_column in sheet:
        return replace(sheet, site="")
    labels = {*wanted, *(label for label, members in contract.members(wanted).items() if members)}
    differing = [
        name
        for name, site in contract.sites.items()
        if any(one.unit or one.factor or one.recode for label, one in site.columns.items() if label in labels)
    ]
    if differing and source.stem not in sites:
        raise DataError(
            f"{sheet.name} does not name its site, and units or codes differ at {listing(differing)}. "
            f"Add a column '{contract.site_column}'. Any other name in it means the contract's own units."
        )
    return replace(sheet, site=source.stem)


def read_cohort(path: Path, site: str | None, contract: Contract, names: Sequence[str]) -> Cohort:
    """Rows with outcomes, on which to validate a model. Only the sources of `names` are needed."""
    narrow = contract.narrowed(names)
    source, wanted = Source(path, site), list(contract.sources(names))
    sheet, findings = open_source(source, narrow)
    if not contract.site:
        sheet = _placed(sheet, source, contract, [*wanted, contract.outcome.column], ())
    intake = examine_sheets(narrow, [sheet], findings, wanted)
    if intake.cohort is None:
        raise _refusal(intake.findings)
    return intake.cohort


def read_inputs(sheet: Sheet, contract: Contract, names: Sequence[str]) -> Inputs:
    """Only the sources of `names` are needed. The outcome and the inclusion rules are passed over."""
    names = tuple(names)
    sheet, findings = harmonise(sheet, contract)
    named = any(name in sheet for name in contract.subject)
    needed = [*(contract.subject if named else ()), *required_columns(contract, names)]
    if any(name not in sheet for name in needed):
        raise _refusal(list(absent_columns(sheet, needed, [*contract.named, *needed])))
    if contract.sites and (
        near := [*unlisted_sites(sheet, contract, sites_of(sheet, contract).unique().to_pylist())]
    ):
        raise _refusal(near)
    measured = measure(sheet, contract, names)
    findings += [*summary_row(sheet), *measured.findings]
    sheet = measured.sheet
    if not len(sheet.rows):
        raise DataError(f"{sheet.name}: it has no rows. Send the file with its data.")
    origin, subjects = Origin.independent(len(sheet.rows)), None
    sites: tuple[str, ...] = ("",)
    if named:
        ids, blanks = read_key(sheet, contract.subject, contract.missing)
        findings += blanks
        origin, subjects, sites = identify(ids, sites_of(sheet, contract))
        if blanks:  # rows without an id are not one subject, and each keeps its place in the answer
            nameless = np.isin(sheet.rows, [row for blank in blanks for row in blank.at])
            codes = pd.factorize(np.where(nameless, -1 - np.arange(len(ids)), origin.subject))[0]
            origin = Origin(codes, origin.site)
            subjects = ids.take(origin.first).to_numpy()
    faults: dict[int, list[str]] = {}
    for finding in findings:
        positions = np.searchsorted(sheet.rows, finding.at).clip(max=len(sheet.rows) - 1)
        if (sheet.rows[positions] != finding.at).any():  # a background row, on which others depend
            raise DataError(str(finding))
        for row, subject in zip(finding.rows, origin.index[positions].tolist(), strict=True):
            faults.setdefault(subject, []).append(
                f"row {row}, {finding.column}: {finding.rule}. {finding.remedy}. [{finding.code}]"
            )
    return Inputs(measured.table.select(names), origin, subjects, sites, faults)
