"""Models, manifest and report: into the results folder, and what may be shared of it into MLflow."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from markerlab.analyses.evidence import Evidence, Setup
from markerlab.csvfile import write_csv
from markerlab.fingerprint import fingerprint
from markerlab.model.saving import checksum
from markerlab.registry.gates import default_gates
from markerlab.report.page import write_report
from markerlab.report.ranking import interval
from markerlab.report.tables_workbook import write_workbook
from markerlab.study.prepared import Prepared
from markerlab.study.result import FORMAT
from markerlab.study.writing import Written
from markerlab.tracking.pyfunc import write_folder
from markerlab.tracking.runs import MethodRecord, StudyRun, safe_key
from markerlab.tracking.workspace import Workspace

# Only what is named here leaves the results folder: never predictions.csv or failures.txt.
SHARED = (
    "manifest.json",
    "report.html",
    "metrics.csv",
    "comparisons.csv",
    "features.csv",
    "tables.xlsx",
    "tables",
    "figures",
)


def _own(table: pd.DataFrame, contrast: str, method: str) -> pd.DataFrame:
    return table[(table["contrast"] == contrast) & (table["method"] == method)]


def _record_method(
    run: StudyRun, prepared: Prepared, written: Written, evidence: Evidence, label: str, folder: Path
) -> dict[str, Any]:
    """Track one method, and return its entry in the manifest."""
    study, setup, recipe = prepared.study, evidence.setup, evidence.setup.recipes[label]
    contrast, failure = setup.contrast, evidence.failures.get(label)
    final = None if failure else evidence.fits[label][setup.final]
    model = folder / "models" / contrast / label if final and final.files else None
    if final and model:
        write_folder(final.files, model)
    metrics = _own(written.tables["metrics"], contrast, label)
    rows = {(row["design"], row["site"], row["metric"]): row for row in metrics.to_dict("records")}
    headline = (
        f"{setup.primary} {study.primary.metric} {interval(rows[setup.primary, '', study.primary.metric])}"
    )
    settings = {**recipe.method.defaults, **(final.params if final else recipe.params)}
    params = {"use": recipe.method.name, "features": len(recipe.inputs), "data": setup.sample.fingerprint}
    params |= {f"params.{safe_key(name)}": value for name, value in settings.items()}
    if recipe.search:
        params |= {"search.trials": recipe.search.trials, "search.folds": recipe.search.folds}
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("metrics", "features", "tables/trials"):
            if len(table := _own(written.tables[name], contrast, label)):
                write_csv(table, Path(scratch, f"{Path(name).name}.csv"))
        record = MethodRecord(
            label if len(study.contrasts) == 1 else f"{contrast}: {label}",
            {"contrast": contrast, "method": label, "primary": headline}
            | ({"checksum": checksum(final.files)} if final and model else {}),
            params,
            metrics,
            list(Path(scratch).iterdir()),
            bool(failure),
            model,
            study.registered_name(contrast),
        )
        run_id, version = run.add(record)
    gains = _own(written.tables["comparisons"], contrast, label)
    gates = study.gates or default_gates(setup.primary, shifted=bool(recipe.prevalence))
    return {
        "contrast": contrast,
        "method": label,
        "mlflow_run_id": run_id,
        "model": version and f"{record.registered_as}/{version}",
        "withheld": final.withheld if final else "",
        "failure": failure.reason if failure else "",
        "gates": [
            {"rule": gate.model_dump(exclude_none=True), **asdict(gate.judge(metrics, gains))}
            for gate in gates
        ],
    }


def _subjects(setup: Setup) -> dict[str, Any]:
    sample = setup.sample
    who = fingerprint(sample.y, sample.origin.subject, sample.origin.site)
    return {"fingerprint": who, "development": sum(sample.counts(setup.final.train))}


def record(
    folder: Path, prepared: Prepared, written: Written, verdict: dict[str, Any], workspace: Workspace
) -> None:
    study, description, failures = prepared.study, prepared.description, written.failures
    with workspace.mlflow() as client:
        key = fingerprint(prepared.fingerprint, sorted(failures))
        run = StudyRun(client, study.name, key, None if workspace.server else workspace.artifacts)
        manifest = {
            "format": FORMAT,
            "fingerprint": prepared.fingerprint,
            "mlflow_run_id": run.id,
            **description,
        }
        manifest |= {"verdict": verdict, "failures": failures}
        manifest["subjects"] = {one.setup.contrast: _subjects(one.setup) for one in written.evidence}
        manifest["models"] = [
            _record_method(run, prepared, written, evidence, label, folder)
            for evidence in written.evidence
            for label in study.methods
        ]
        (folder / "manifest.json").write_text(json.dumps(manifest, indent=1, ensure_ascii=False), "utf-8")
        write_report(folder / "report.html", manifest, written.tables, written.sections)
        write_workbook(folder / "tables.xlsx", written.tables)
        contract = prepared.cohort.contract
        params = {"seed": study.seed, "contract": contract.name, "contract.version": contract.version}
        params |= {
            f"validation.{name}": design.model_dump_json() for name, design in study.validation.items()
        }
        params |= {
            f"sha256.{n}.{safe_key(file.name)}": file.sha256
            for n, file in enumerate(prepared.cohort.files, 1)
        }
        run.finish(params, [folder / name for name in SHARED])
