"""Models, manifest and report: into the results folder, and what may be shared of it into MLflow."""

import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from markerlab.analyses.evidence import Evidence, Setup
from markerlab.aside import Aside
from markerlab.csvfile import write_csv
from markerlab.engine.task import Fit
from markerlab.fingerprint import fingerprint
from markerlab.model.saving import checksum
from markerlab.registry.gates import default_gates
from markerlab.report.page import write_report
from markerlab.report.ranking import interval
from markerlab.report.tables_workbook import write_workbook
from markerlab.study.plan import Study
from markerlab.study.prepared import Prepared
from markerlab.study.result import FORMAT
from markerlab.study.writing import Written
from markerlab.tracking.folder import write_folder
from markerlab.tracking.runs import MethodRecord, StudyRecord, safe_key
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


def _final(evidence: Evidence, label: str) -> Fit | None:
    return None if label in evidence.failures else evidence.fits[label][evidence.setup.final]


def _method_record(
    study: Study, written: Written, evidence: Evidence, label: str, model: Path, scratch: Path
) -> MethodRecord:
    setup, recipe = evidence.setup, evidence.setup.recipes[label]
    contrast, final = setup.contrast, _final(evidence, label)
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
    scratch.mkdir(parents=True)
    for name in ("metrics", "features", "tables/trials"):
        if len(table := _own(written.tables[name], contrast, label)):
            write_csv(table, scratch / f"{Path(name).name}.csv")
    files = final.files if final else {}
    return MethodRecord(
        label if len(study.contrasts) == 1 else f"{contrast}: {label}",
        {"contrast": contrast, "method": label, "primary": headline}
        | ({"checksum": checksum(files)} if files else {}),
        {name: str(value) for name, value in params.items()},
        metrics,
        list(scratch.iterdir()),
        final is None,
        model if files else None,
        study.registered_name(contrast),
    )


def _entry(
    study: Study, written: Written, evidence: Evidence, label: str, run_id: str, version: int | None
) -> dict[str, Any]:
    """What the manifest says of one method."""
    setup, final, failure = evidence.setup, _final(evidence, label), evidence.failures.get(label)
    metrics, gains = (
        _own(written.tables[name], setup.contrast, label) for name in ("metrics", "comparisons")
    )
    gates = study.gates or default_gates(setup.primary, shifted=bool(setup.recipes[label].prevalence))
    return {
        "contrast": setup.contrast,
        "method": label,
        "mlflow_run_id": run_id,
        "model": version and f"{study.registered_name(setup.contrast)}/{version}",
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


def _study_params(prepared: Prepared) -> dict[str, object]:
    study, contract = prepared.study, prepared.cohort.contract
    params = {"seed": study.seed, "contract": contract.name, "contract.version": contract.version}
    params |= {f"validation.{name}": design.model_dump_json() for name, design in study.validation.items()}
    return params | {
        f"sha256.{n}.{safe_key(file.name)}": file.sha256 for n, file in enumerate(prepared.cohort.files, 1)
    }


def _model_folder(folder: Path, contrast: str, label: str) -> Path:
    return folder / "models" / contrast / label


def write_models(folder: Path, evidence: Sequence[Evidence], tracking: Aside) -> list[Callable[[], None]]:
    """Returns what waits for each model's folder."""
    return [
        tracking.submit(write_folder, final.files, _model_folder(folder, one.setup.contrast, label))
        for one in evidence
        for label in one.setup.recipes
        if (final := _final(one, label)) and final.files
    ]


def record(
    folder: Path,
    prepared: Prepared,
    written: Written,
    verdict: dict[str, Any],
    workspace: Workspace,
    tracking: Aside,
) -> str:
    """Returns the study's run id."""
    study, failures = prepared.study, written.failures
    run = StudyRecord(workspace, study.name, fingerprint(prepared.fingerprint, sorted(failures)))
    methods = [(evidence, label) for evidence in written.evidence for label in study.methods]
    with tempfile.TemporaryDirectory() as scratch:
        records = [
            _method_record(
                study,
                written,
                one,
                label,
                _model_folder(folder, one.setup.contrast, label),
                Path(scratch, str(n)),
            )
            for n, (one, label) in enumerate(methods)
        ]
        added = tracking.submit(run.add, records)
        write_workbook(folder / "tables.xlsx", written.tables)
        run_id, tracked = added()
    manifest = {
        "format": FORMAT,
        "fingerprint": prepared.fingerprint,
        "mlflow_run_id": run_id,
        **prepared.description,
        "verdict": verdict,
        "failures": failures,
        "subjects": {one.setup.contrast: _subjects(one.setup) for one in written.evidence},
        "models": [
            _entry(study, written, *method, *ids) for method, ids in zip(methods, tracked, strict=True)
        ],
    }
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=1, ensure_ascii=False), "utf-8")
    write_report(folder / "report.html", manifest, written.tables, written.sections)
    tracking.submit(run.finish, _study_params(prepared), [folder / name for name in SHARED])()
    return run_id
