"""The tables and figures of a results folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from markerlab.analyses.analysis import Analysis
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.evidence import Evidence
from markerlab.csvfile import write_csv
from markerlab.engine.batch import failure
from markerlab.report.page import Section
from markerlab.study import tables
from markerlab.study.work import Work

_STANDARD = {
    "metrics": tables.metrics,
    "comparisons": tables.comparisons,
    "features": tables.features,
    "tables/trials": tables.trials,
}


@dataclass(frozen=True)
class Written:
    """`tables` are by their path in the folder, without the suffix."""

    evidence: list[Evidence]
    tables: dict[str, pd.DataFrame]
    sections: list[Section]
    failures: dict[str, str]


def _of_contrast(table: pd.DataFrame, contrast: str) -> pd.DataFrame:
    return table.assign(contrast=contrast)[["contrast", *table.columns]]


def _write_predictions(path: Path, evidence: Sequence[Evidence]) -> None:
    write_csv(pd.DataFrame(columns=["contrast", *tables.PREDICTION_COLUMNS]), path)
    for one in evidence:
        for piece in tables.predictions(one):
            write_csv(_of_contrast(piece, one.setup.contrast), path, append=True)


def write_tables_and_figures(folder: Path, work: Sequence[Work], analyses: Sequence[Analysis]) -> Written:
    evidence = [one.evidence() for one in work]
    parts: dict[str, list[pd.DataFrame]] = {}
    sections = []
    failures = {name: failed for one in work for name, failed in one.failures().items()}
    made_by: dict[str, set[str]] = {}
    for done, shown in zip(work, evidence, strict=True):
        contrast = done.setup.contrast
        made = {name: make(shown) for name, make in _STANDARD.items()}
        for analysis in analyses:
            canvas = Canvas(folder / "figures" / contrast, list(done.setup.recipes))
            try:
                if own := analysis.tables(shown, done.extra(analysis.name)):
                    analysis.draw(own, canvas)
            except OSError:
                raise
            except Exception as error:  # like a method, it fails visibly and the others finish
                own, failures[f"{contrast}/{analysis.name}"] = {}, failure(error)
            if own:
                printed = [own[name] for name in analysis.shown if name in own]
                sections.append(Section(contrast, analysis.title, analysis.caption, printed, canvas.drawn))
                made_by.setdefault(analysis.name, set()).update(own)
                made |= {f"tables/{name}": table for name, table in own.items()}
        for name, table in made.items():
            parts.setdefault(name, []).append(_of_contrast(table, contrast))
    whole = {
        name: pd.concat([p for p in pieces if len(p)] or pieces, ignore_index=True)
        for name, pieces in parts.items()
    }
    for analysis in analyses if len(work) > 1 else ():
        canvas = Canvas(folder / "figures", list(work[0].setup.recipes))
        own = {name: whole[f"tables/{name}"] for name in made_by.get(analysis.name, ())}
        if own and ((spanning := analysis.across(own, canvas)) or canvas.drawn):
            printed = [spanning[name] for name in analysis.shown if name in spanning]
            sections.append(Section("", analysis.title, analysis.caption, printed, canvas.drawn))
            whole |= {f"tables/{name}": table for name, table in spanning.items()}
    (folder / "tables").mkdir()
    for name, table in whole.items():
        write_csv(table, folder / f"{name}.csv")
    _write_predictions(folder / "predictions.csv", evidence)
    if failures:
        details = (f"{name}\n{failed.detail}" for name, failed in failures.items())
        (folder / "failures.txt").write_text("\n".join(details), "utf-8")
    return Written(evidence, whole, sections, {name: failed.reason for name, failed in failures.items()})
