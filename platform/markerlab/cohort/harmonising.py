"""A site's own names and codes as the contract's."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from markerlab.arrays import Flags
from markerlab.cohort.contract import Contract
from markerlab.cohort.findings import Finding
from markerlab.cohort.identity import codes_of, joined_key, site_codes
from markerlab.cohort.sheet.text import Sheet, filled, text_column, trimmed
from markerlab.cohort.spelling import level_key


def sites_of(sheet: Sheet, contract: Contract) -> pa.ChunkedArray:
    if not sheet.site and (column := contract.site_column) and column in sheet:
        return joined_key(sheet, [column])
    return pa.chunked_array([pa.repeat(pa.scalar(sheet.site, pa.string()), len(sheet.rows))])


def parts(sheet: Sheet, contract: Contract) -> dict[str | None, Flags]:
    """The rows of each site that has rules of its own, and under None the others."""
    if not contract.sites or not len(sheet.rows):
        return {contract.site_rules(sheet.site): np.ones(len(sheet.rows), dtype=bool)}
    site, names = site_codes(sites_of(sheet, contract))
    entries = [contract.site_rules(name) for name in names]
    return {entry: np.array([e == entry for e in entries])[site] for entry in dict.fromkeys(entries)}


def _recoded(cells: pa.ChunkedArray, recode: Mapping[str, str], rows: Flags) -> pa.ChunkedArray:
    keyed = {level_key(written): meant for written, meant in recode.items()}
    codes, labels = codes_of(trimmed(cells))
    meant = text_column([keyed.get(level_key(label), label) for label in labels.to_pylist()])
    return pc.if_else(rows, meant.take(codes), cells)


def _adopt(sheet: Sheet, name: str, other: str, rows: Flags) -> tuple[Sheet, list[Finding]]:
    """Fill a column, in these rows, from the one that stands for it."""
    if name not in sheet:
        return sheet.having(
            {name: pc.if_else(rows, sheet.column(other), None)}, {name: sheet.spot(other)}
        ), []
    own, given = sheet.cells([name]), sheet.cells([other])
    used = rows & filled(given)
    clash = used & filled(own) & pc.not_equal(own, given).to_numpy()
    findings = sheet.found(
        "conflicting_values", other, f"it stands for '{name}', which differs", "Keep one", clash
    )
    return sheet.having({name: pc.if_else(used, given, own)}, {}), findings


def harmonise(sheet: Sheet, contract: Contract) -> tuple[Sheet, list[Finding]]:
    """Rename and recode. Units, missing codes and detection limits are dealt with as numbers are read."""
    findings, everyone = [], np.ones(len(sheet.rows), dtype=bool)
    own = [(contract.sites[site], rows) for site, rows in parts(sheet, contract).items() if site]
    names = [(name, local.named, rows) for site, rows in own for name, local in site.columns.items()]
    names += [(name, alias, everyone) for name, rule in contract.columns.items() for alias in rule.aliases]
    for name, other, rows in names:
        if other and other in sheet:
            sheet, clashes = _adopt(sheet, name, other, rows)
            findings += clashes
    merged = [
        n for n, members in contract.merge.items() if n not in sheet and any(m in sheet for m in members)
    ]
    sheet = sheet.having({name: text_column([None] * len(everyone)) for name in merged}, {})

    recodes = [(name, local.recode, rows) for site, rows in own for name, local in site.columns.items()]
    shared = {**contract.columns, **contract.groups}
    recodes += [(name, rule.recode, everyone) for name, rule in shared.items() if rule.recode]
    recodes.append((contract.outcome.column, contract.outcome.recode, everyone))
    for label, recode, rows in (entry for entry in recodes if entry[1]):
        members = contract.members(sheet.header)[label] if label in contract.groups else [label]
        columns = {name: _recoded(sheet.column(name), recode, rows) for name in members if name in sheet}
        sheet = sheet.having(columns, {})
    return sheet, findings
