"""The tables and figures of a results folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from markerlab.analyses.analysis import Analysis, Tables
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.evidence import Evidence
from markerlab.aside import Aside
from markerlab.csvfile import write_csv
from markerlab.engine.batch import failure
from markerlab.engine.task import Failure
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


def _draw(analysis: Analysis, own: Tables, canvas: Canvas) -> list[Path] | Failure:
    try:
        analysis.draw(own, canvas)
    except Exception as error:
        return _failure(error)
    return canvas.drawn


def _failure(error: Exception) -> Failure:
    """Like a method, an analysis fails visibly and the others finish. A full disk stops all."""
    if isinstance(error, OSError):
        raise error
    return failure(error)


def _analyse(
    folder: Path, done: Work, analysis: Analysis, painter: Aside
) -> tuple[Tables, Callable[[], list[Path] | Failure]]:
    """Its tables, and what waits for its figures."""
    try:
        own = analysis.tables(done.evidence, done.extra(analysis.name))
    except Exception as error:
        failed = _failure(error)
        return {}, lambda: failed
    canvas = Canvas(folder / "figures" / done.setup.contrast, list(done.setup.recipes))
    return own, painter.submit(_draw, analysis, own, canvas) if own else list


def write_tables_and_figures(
    folder: Path, work: Sequence[Work], analyses: Sequence[Analysis], painters: Sequence[Aside]
) -> Written:
    evidence = [one.evidence for one in work]
    parts: dict[str, list[pd.DataFrame]] = {}
    sections = []
    failures = {name: failed for one in work for name, failed in one.failures().items()}
    made_by: dict[str, set[str]] = {}
    begun = [
        [_analyse(folder, done, one, min(painters, key=Aside.backlog)) for one in analyses] for done in work
    ]
    _write_predictions(folder / "predictions.csv", evidence)
    for shown, analysed in zip(evidence, begun, strict=True):
        contrast = shown.setup.contrast
        made = {name: make(shown) for name, make in _STANDARD.items()}
        for analysis, (own, drawing) in zip(analyses, analysed, strict=True):
            if isinstance(drawn := drawing(), Failure):
                failures[f"{contrast}/{analysis.name}"] = drawn
            elif own:
                printed = [own[name] for name in analysis.shown if name in own]
                sections.append(Section(contrast, analysis.title, analysis.caption, printed, drawn))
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
        try:
            spanning = analysis.across(own, canvas) if own else {}
        except Exception as error:
            failures[analysis.name] = _failure(error)
            continue
        if spanning or canvas.drawn:
            printed = [spanning[name] for name in analysis.shown if name in spanning]
            sections.append(Section("", analysis.title, analysis.caption, printed, canvas.drawn))
            whole |= {f"tables/{name}": table for name, table in spanning.items()}
    (folder / "tables").mkdir()
    for name, table in whole.items():
        write_csv(table, folder / f"{name}.csv")
    if failures:
        details = (f"{name}\n{failed.detail}" for name, failed in failures.items())
        (folder / "failures.txt").write_text("\n".join(details), "utf-8")
    return Written(evidence, whole, sections, {name: failed.reason for name, failed in failures.items()})
