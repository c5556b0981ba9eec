"""Result tables as a page prints them."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from markerlab.analyses.analysis import FIGURE
from markerlab.report.ranking import BESIDE, interval
from markerlab.validation import DESIGNS
from markerlab.validation.metrics import METRICS

MOST_ROWS = 400


@dataclass(frozen=True)
class Printed:
    """Each row ends in the numbers of its `notes`, which stand below the table."""

    header: list[str]
    rows: list[tuple[list[str], str]]
    notes: list[str]
    omitted: int


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 1e5 else f"{value:.2e}"
    if type(value) is int:
        return f"{value:,}"
    # A line may break before an interval, but not inside it.
    return re.sub(r"\(\S+ to \S+\)", lambda found: found[0].replace(" ", "\N{NO-BREAK SPACE}"), str(value))


def _wide(table: pd.DataFrame) -> pd.DataFrame:
    """A table with a row per figure gets a column per metric instead, with the interval in the cell."""
    keys, rows = table.columns[: -len(FIGURE)], dict[tuple[str, ...], dict[str, Any]]()
    for row in table.to_dict("records"):
        own = rows.setdefault(
            tuple(str(row[key]) for key in keys), {key: row[key] for key in keys} | {"note": ""}
        )
        title = METRICS[row["metric"]].title if row["metric"] in METRICS else row["metric"]
        own[title] = interval(row)
        own["note"] += f"; {row['note']}"
    return pd.DataFrame(rows.values())


def printed(table: pd.DataFrame) -> Printed:
    table = _wide(table) if list(table.columns[-len(FIGURE) :]) == FIGURE else table
    shown, numbers, rows = table.head(MOST_ROWS), dict[str, int](), []
    notes = shown["note"].fillna("") if "note" in shown else [""] * len(shown)
    shown = shown.drop(columns="note", errors="ignore")
    counts = [
        name
        for name, cells in shown.select_dtypes(float).items()
        if (cells % 1 == 0).all() and 1 < cells.max() < 1e9
    ]
    shown = shown.astype(dict.fromkeys(counts, int))
    for row, note in zip(shown.astype(object).to_numpy().tolist(), notes, strict=True):
        marks = {numbers.setdefault(part, len(numbers) + 1) for part in note.split("; ") if part}
        rows.append(([_cell(value) for value in row], ",".join(map(str, sorted(marks)))))
    header = [
        str(column).replace("_", " ") if str(column).isidentifier() else str(column) for column in shown
    ]
    return Printed(header, rows, list(numbers), len(table) - len(shown))


def by_design(metrics: pd.DataFrame) -> pd.DataFrame:
    rows = metrics[(metrics["site"] == "") & metrics["metric"].isin([*BESIDE, "auc_pooled"])]
    rows = rows.assign(design=[DESIGNS[name].title for name in rows["design"]], subjects=rows["n"])
    return rows.sort_values("design", kind="stable")[["design", "method", "subjects", *FIGURE]]
