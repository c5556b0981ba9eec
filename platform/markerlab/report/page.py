"""One HTML page that needs no network and runs no script."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from markerlab.report import printing, write_up
from markerlab.report.answer import answer
from markerlab.report.checklist import checklist
from markerlab.report.ranking import rank


@dataclass(frozen=True)
class Section:
    """One analysis of one contrast; with no `contrast`, of all. `figures` are paths without a suffix."""

    contrast: str
    title: str
    caption: str
    tables: Sequence[pd.DataFrame]
    figures: Sequence[Path]


def _embedded(figure: Path) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(Path(f"{figure}.svg").read_bytes()).decode()


def _contrast(name: str, manifest: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    own = {key: table[table["contrast"] == name] for key, table in tables.items() if "contrast" in table}
    ranking = rank(name, own["metrics"], own["comparisons"], manifest)
    return {
        "name": name,
        "levels": manifest["plan"]["contrasts"][name],
        "ranking": ranking,
        "answer": answer(name, list(ranking.table["Method"]), own, manifest),
        "by_design": printing.by_design(own["metrics"]),
    }


def write_report(
    path: Path, manifest: Mapping[str, Any], tables: Mapping[str, pd.DataFrame], sections: Sequence[Section]
) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("markerlab.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"printed": printing.printed, "embedded": _embedded}
    page = environment.get_template("page.html").render(
        manifest=manifest,
        contrasts=[_contrast(name, manifest, tables) for name in manifest["plan"]["contrasts"]],
        sections=list(enumerate(sections)),
        paragraph=write_up.paragraph(manifest, tables["tables/flow"]),
        checklist=checklist(manifest, tables["tables/flow"]),
    )
    path.write_text(page, "utf-8")
