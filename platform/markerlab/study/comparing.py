"""Finished studies side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from markerlab.engine.task import Split
from markerlab.registry.evidence import TrackedStudy, find_study
from markerlab.report.ranking import interval, p_value
from markerlab.stats import holm
from markerlab.study.result import Result
from markerlab.tracking.workspace import Workspace
from markerlab.validation import DESIGNS
from markerlab.validation.metrics import DIFFERENCES
from markerlab.validation.predictions import Predictions
from markerlab.validation.summary import paired


@dataclass(frozen=True)
class _Run:
    """`local` is its results folder, which alone holds the subjects' scores."""

    label: str
    manifest: dict[str, Any]
    metrics: pd.DataFrame
    local: Result | None


@dataclass(frozen=True)
class Comparison:
    title: str
    table: pd.DataFrame
    notes: list[str]


def _open(reference: str, workspace: Workspace) -> _Run:
    if Path(reference, "manifest.json").is_file():
        result = Result(Path(reference))
        return _Run(reference, result.manifest, result.metrics, result)
    with workspace.existing() as client:
        tracked = TrackedStudy(client, find_study(client, reference))
        manifest, metrics = tracked.manifest, tracked.table("metrics")
    local = Result(Path(workspace.store.get_json(tracked.id) or "."))
    there = (local.folder / "manifest.json").is_file() and local.manifest["mlflow_run_id"] == tracked.id
    return _Run(f"{manifest['plan']['name']} {tracked.id[:8]}", manifest, metrics, local if there else None)


def _obstacle(first: _Run, other: _Run, contrast: str, design: str) -> str:
    """Why the two cannot be paired, if they cannot."""

    def facts(run: _Run) -> dict[str, object]:
        return {
            "data": [file["sha256"] for file in run.manifest["data"]],
            "cases or controls": run.manifest["subjects"][contrast]["fingerprint"],
            "splits": run.manifest["splits"][contrast][design],
        }

    for what, ours in facts(first).items():
        if facts(other)[what] != ours:
            return f"their {what} differ"
    return "" if first.local and other.local else "a results folder is not on this machine; name the folders"


def _folds(run: _Run, contrast: str, design: str, method: str) -> list[Predictions]:
    assert run.local
    rows = run.local.predictions.query("contrast == @contrast and design == @design and method == @method")
    rows = rows.assign(site=pd.factorize(rows["site"])[0], subject=rows.groupby(["site", "subject"]).ngroup())
    developed, folds = run.manifest["subjects"][contrast]["development"], []
    for _, fold in rows.groupby(["repeat", "fold"]):
        split = Split(np.arange(0), np.arange(0), fold["repeat"].iloc[0], fold["fold"].iloc[0])
        arrays = [fold[name].to_numpy() for name in ("subject", "site", "outcome", "score", "risk")]
        ratio = len(fold) / max(developed - len(fold), 1)
        folds.append(Predictions(split, ratio, *arrays, np.zeros(len(fold), dtype=bool)))  # type: ignore[call-arg,arg-type]
    return folds


def _compare(runs: Sequence[_Run], contrast: str, design: str) -> Comparison:
    wanted = [contrast, design, "", "auc"]
    aucs = [
        run.metrics[run.metrics[["contrast", "design", "site", "metric"]].eq(wanted).all(axis=1)].set_index(
            "method"
        )
        for run in runs
    ]
    first, baseline = runs[0], aucs[0]["estimate"].dropna()
    settings = DESIGNS[design].model_validate(first.manifest["plan"]["validation"][design])
    rows, notes, tests = list[dict[str, object]](), [], {}
    for run, figures in zip(runs, aucs, strict=True):
        obstacle = run is not first and _obstacle(first, run, contrast, design)
        if obstacle:
            notes.append(f"No paired test of {run.label} against {first.label}: {obstacle}")
        for method, figure in figures.to_dict("index").items():
            failed = f"{contrast}/{method}" in run.manifest["failures"]
            auc = interval(figure) or ("failed" if failed else "undefined")
            rows.append({"Run": run.label, "Method": method, "AUC (95% CI)": auc, "n": figure["n"]})
            if run is not first and not obstacle and len(baseline) and pd.notna(figure["estimate"]):
                rival = str(method if method in baseline else baseline.idxmax())
                both = paired(
                    _folds(run, contrast, design, str(method)), _folds(first, contrast, design, rival)
                )
                gain = settings.combine(DIFFERENCES["auc"], [fold.scored() for fold in both])
                rows[-1] |= {
                    "Against": f"{first.label}: {rival}",
                    "AUC gain": interval(vars(gain), signed=True),
                }
                tests[len(rows) - 1] = gain.p
    for row, p in zip(tests, holm(list(tests.values())), strict=True):
        rows[row]["p (Holm)"] = p_value(p)
    return Comparison(f"{contrast}: {settings.title}", pd.DataFrame(rows).fillna(""), notes)


def compare(references: Sequence[str], workspace: Workspace) -> Iterator[Comparison]:
    """A table for each contrast and design. A method is paired with its namesake in the first run that has
    them, or else with that run's best."""
    runs = [_open(reference, workspace) for reference in references]
    groups: dict[tuple[str, str], list[_Run]] = {}
    for run in runs:
        for contrast, designs in run.manifest["splits"].items():
            for design in (design for design in designs if not DESIGNS[design].shuffles):
                groups.setdefault((contrast, design), []).append(run)
    for (contrast, design), having in groups.items():
        comparison = _compare(having, contrast, design)
        comparison.notes.extend(
            f"{run.label} has no such contrast and design"
            for run in runs
            if not any(run is h for h in having)
        )
        yield comparison
