"""Workbooks for a site's data manager: the cells to fix, and an empty one to fill."""

from collections.abc import Sequence
from itertools import islice, zip_longest
from pathlib import Path

from markerlab.cohort.contract import Contract
from markerlab.cohort.findings import CODES, Finding
from markerlab.cohort.rules import Column, Group
from markerlab.errors import PlanError
from markerlab.xlsxfile import add_table, workbook

MAX_QUERIES = 100_000
_ROWS_TO_FILL = 10_000
_EXCEL_COLUMNS = 16_384
_QUERY = {"severity": 9, "file": 22, "sheet": 10, "row": 7, "column": 22, "sample": 12, "value": 14}
_QUERY |= {"problem": 50, "what to do": 60, "code": 20, "your answer": 30}
_DICTIONARY = {"column": 26, "type": 10, "unit": 10, "allowed values": 36, "not known": 16, "required": 9}
_DICTIONARY |= {"description": 60}


def write_queries(findings: Sequence[Finding], path: Path) -> int:
    """A row for each cell, errors first. Returns how many were written; each finding gets its share."""
    share = max(MAX_QUERIES // max(len(findings), 1), 1)
    if sum(len(finding.rows) for finding in findings) <= MAX_QUERIES:
        share = MAX_QUERIES
    rows = [
        (f.severity, f.file, f.tab, row, f.column, under, cell, f.rule, f.remedy, f.code)
        for f in sorted(findings, key=lambda finding: CODES.index(finding.code))
        for row, under, cell, _ in islice(zip_longest(f.rows, f.under, f.cells, [None]), share)
    ][:MAX_QUERIES]
    with workbook(path) as book:
        add_table(book, "Queries", _QUERY, rows).autofilter(0, 0, len(rows), len(_QUERY) - 1)
    return len(rows)


def _allowed(rule: Column) -> str:
    bounds = [f"{word} {v:g}" for word, v in (("at least", rule.min), ("at most", rule.max)) if v is not None]
    return ", ".join(rule.levels or bounds) + (
        "; below the detection limit, as <0.5" if rule.detection else ""
    )


def _validation(rule: Column) -> dict[str, object] | None:
    """Excel only warns, since a missing code is as good as a value."""
    warning: dict[str, object] = {
        "error_type": "warning",
        "error_message": f"Expected: {_allowed(rule)}"[:255],
    }
    if rule.levels and len(joined := ",".join(rule.levels)) < 255 and joined.count(",") < len(rule.levels):
        return warning | {"validate": "list", "source": list(rule.levels)}
    if (rule.min, rule.max) == (None, None):
        return None
    low, high = (-1e300 if rule.min is None else rule.min), (1e300 if rule.max is None else rule.max)
    return warning | {"validate": "decimal", "criteria": "between", "minimum": low, "maximum": high}


def write_template(contract: Contract, names: Sequence[str], path: Path) -> None:
    """One row per sample. A group gets those of `names` that it claims, and those that it spells out."""
    about = dict.fromkeys(contract.unique, "identifies the row")
    about |= dict.fromkeys(contract.subject, "the subject's id; replicates share it")
    about |= {contract.site or "": "the site", contract.outcome.column: "the outcome"}
    keys = {
        name: rule.model_copy(update={"description": about.get(name, "")})
        for name, rule in contract.sources(contract.keys).items()
    }
    spelled = [m for group in contract.groups.values() for m in group.match if not set(m) & set("*?[")]
    names = list(dict.fromkeys([*names, *spelled, *contract.sources(contract.derived)]))
    rules = keys | {
        name: rule for name, rule in contract.rules(names).items() if name not in contract.derived
    }
    if len(rules) > _EXCEL_COLUMNS:
        raise PlanError(f"Excel holds {_EXCEL_COLUMNS:,} columns, not {len(rules):,}. Ask for CSV files.")
    unnamed = {
        f"any column named like {', '.join(contract.groups[label].match)}": contract.groups[label]
        for label, members in contract.members(names).items()
        if not members
    }
    dictionary = (
        (
            name,
            "text" if rule.type == "category" and not rule.levels else rule.type,
            rule.unit,
            _allowed(rule),
            ""
            if name in keys
            else ", ".join(code or "blank" for code in dict.fromkeys(("", *contract.missing, *rule.missing))),
            "yes" if rule.required else "no",
            rule.description,
        )
        for name, rule in (rules | unnamed).items()
    )
    with workbook(path) as book:
        data = add_table(book, "Data", {name: max(len(name) + 2, 12) for name in rules}, ())
        text = book.add_format({"num_format": "@"})  # keeps 007 and 1-2 as they are typed
        for column, (name, rule) in enumerate(rules.items()):
            if rule.type == "category":
                data.set_column(column, column, max(len(name) + 2, 12), text)
            if (validation := _validation(rule)) and (not isinstance(rule, Group) or len(rules) < 500):
                data.data_validation(1, column, _ROWS_TO_FILL, column, validation)
        add_table(book, "Dictionary", _DICTIONARY, dictionary)
