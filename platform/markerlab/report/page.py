"""One HTML page that needs no network and runs no script."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from markerlab.analyses.analysis import FIGURE
from markerlab.report.ranking import BESIDE, interval, rank
from markerlab.validation import DESIGNS
from markerlab.validation.design import joined
from markerlab.validation.metrics import METRICS


@dataclass(frozen=True)
class Section:
    """One analysis of one contrast; with no `contrast`, of all. `figures` are paths without a suffix."""

    contrast: str
    title: str
    caption: str
    tables: Sequence[pd.DataFrame]
    figures: Sequence[Path]


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 1e5 else f"{value:.2e}"
    return f"{value:,}" if type(value) is int else str(value)


def _embedded(figure: Path) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(Path(f"{figure}.svg").read_bytes()).decode()


def _by_design(metrics: pd.DataFrame) -> pd.DataFrame:
    rows: dict[tuple[str, str], dict[str, object]] = {}
    for row in metrics[(metrics["site"] == "") & metrics["metric"].isin([*BESIDE, "auc_pooled"])].to_dict(
        "records"
    ):
        start = {"Design": DESIGNS[row["design"]].title, "Method": row["method"], "Subjects": row["n"]}
        rows.setdefault((row["design"], row["method"]), start)[METRICS[row["metric"]].title] = interval(row)
    return pd.DataFrame(sorted(rows.values(), key=lambda row: str(row["Design"])))


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    """A table with a row per figure gets a column per metric instead, with the interval in the cell."""
    if list(table.columns[-len(FIGURE) :]) != FIGURE:
        return table
    keys, rows = table.columns[: -len(FIGURE)], dict[tuple[str, ...], dict[str, Any]]()
    for row in table.to_dict("records"):
        start = {key: row[key] for key in keys} | {"note": ""}
        own = rows.setdefault(tuple(str(row[key]) for key in keys), start)
        title = METRICS[row["metric"]].title if row["metric"] in METRICS else row["metric"]
        own[title] = interval(row).replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")
        own["note"] = joined(*own["note"].split("; "), *row["note"].split("; "))
    wide = pd.DataFrame(rows.values())
    notes = wide.pop("note")
    return wide.assign(note=notes) if any(notes) else wide


def write_report(
    path: Path,
    manifest: Mapping[str, Any],
    metrics: pd.DataFrame,
    comparisons: pd.DataFrame,
    sections: Sequence[Section],
) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("markerlab.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"cell": _cell, "readable": _readable, "embedded": _embedded}
    contrasts = [
        {
            "ranking": rank(contrast, metrics, comparisons, manifest),
            "by_design": _by_design(metrics[metrics["contrast"] == contrast]),
            "sections": [section for section in sections if section.contrast == contrast],
        }
        for contrast in manifest["plan"]["contrasts"]
    ]
    path.write_text(
        environment.get_template("page.html").render(
            manifest=manifest, contrasts=contrasts, spanning=[s for s in sections if not s.contrast]
        ),
        "utf-8",
    )
