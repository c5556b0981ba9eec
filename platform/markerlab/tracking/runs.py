"""A study as a parent run, with a child run and a model version per method.

Each step looks for its own earlier result first, so a rerun completes or reuses the record.
MLflow is imported late, because the driver only names these functions, for another process to call.
"""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from markerlab.fingerprint import fingerprint
from markerlab.tracking.workspace import Workspace

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Metric, Run

KEY = "markerlab.key"
STUDY = "markerlab.study"
MODEL = "model"


@dataclass(frozen=True)
class MethodRecord:
    """All that MLflow learns of one method in one contrast. None of it is a patient's."""

    name: str
    tags: Mapping[str, str]
    params: Mapping[str, object]
    metrics: pd.DataFrame
    artifacts: Sequence[Path]
    failed: bool
    model: Path | None
    registered_as: str


def safe_key(name: str) -> str:
    """A name as MLflow allows it; a checksum keeps apart those that differ only in what was replaced."""
    plain = re.sub(r"[^\w\- ]", "_", name)[:80]
    return name if plain == name else f"{plain}-{fingerprint(name)[:6]}"


def _metrics(table: pd.DataFrame) -> list[Metric]:
    from mlflow.entities import Metric

    now, logged = int(time.time() * 1000), []
    for row in table.to_dict("records"):
        key = f"{row['design']}.{row['metric']}" + (f".site.{safe_key(row['site'])}" if row["site"] else "")
        values = {key: row["estimate"], f"{key}.lower": row["lower"], f"{key}.upper": row["upper"]}
        logged += [Metric(name, float(value), now, 0) for name, value in values.items() if pd.notna(value)]
    return logged


def _experiment(client: MlflowClient, name: str, artifacts: str | None) -> str:
    from mlflow.exceptions import MlflowException

    if client.get_experiment_by_name(name) is None:
        try:
            kind = {"mlflow.experimentKind": "custom_model_development"}  # so that its page opens on the runs
            client.create_experiment(name, artifacts and f"{artifacts}/{fingerprint(name)[:12]}", kind)
        except MlflowException as error:  # another machine may have been quicker
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
    experiment = client.get_experiment_by_name(name)
    assert experiment
    if experiment.lifecycle_stage != "active":
        client.restore_experiment(experiment.experiment_id)
    return str(experiment.experiment_id)


class _StudyRun:
    def __init__(self, client: MlflowClient, study: StudyRecord) -> None:
        self._client = client
        self._artifacts = None if study.workspace.server else study.workspace.artifacts
        self._experiment = _experiment(client, study.name, self._artifacts)
        self.parent = self._run(study.name, study.key, {STUDY: study.name})
        self.id: str = self.parent.info.run_id

    def _run(self, name: str, key: str, tags: Mapping[str, str]) -> Run:
        found = self._client.search_runs([self._experiment], f"tags.`{KEY}` = '{key}'", max_results=1)
        return (
            found[0] if found else self._client.create_run(self._experiment, None, {**tags, KEY: key}, name)
        )

    def complete(
        self,
        run: Run,
        params: Mapping[str, object],
        metrics: list[Metric],
        artifacts: Mapping[str, Path],
        status: str,
    ) -> None:
        from mlflow.entities import Param

        if run.info.status != "RUNNING":
            return
        run_id = run.info.run_id
        self._client.log_batch(
            run_id, metrics, [Param(key, str(value)[:6000]) for key, value in params.items()]
        )
        for name, path in artifacts.items():
            if path.is_dir():
                self._client.log_artifacts(run_id, str(path), name)
            elif path.exists():
                self._client.log_artifact(run_id, str(path))
        self._client.set_terminated(run_id, status)

    def add(self, record: MethodRecord) -> tuple[str, int | None]:
        run = self._run(
            record.name, fingerprint(self.id, record.name), {**record.tags, "mlflow.parentRunId": self.id}
        )
        artifacts = {path.name: path for path in record.artifacts} | (
            {MODEL: record.model} if record.model else {}
        )
        self.complete(
            run, record.params, _metrics(record.metrics), artifacts, "FAILED" if record.failed else "FINISHED"
        )
        return run.info.run_id, self._register(run, record) if record.model else None

    def _register(self, run: Run, record: MethodRecord) -> int:
        from markerlab.tracking.history import register_name

        client, name, run_id = self._client, record.registered_as, run.info.run_id
        if versions := [v for v in client.search_model_versions(f"run_id = '{run_id}'") if v.name == name]:
            return int(versions[0].version)
        register_name(client, name, lambda: _experiment(client, f"{name}: promotions", self._artifacts))
        source = f"{run.info.artifact_uri}/{MODEL}"
        return int(
            client.create_model_version(
                name, source, run_id, dict(record.tags), description=record.name
            ).version
        )


def is_recorded(workspace: Workspace, run_id: str) -> bool:
    from mlflow.exceptions import MlflowException

    with workspace.mlflow() as client:
        try:
            return bool(client.get_run(run_id).info.lifecycle_stage == "active")
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return False


@dataclass(frozen=True)
class StudyRecord:
    """A study's run is found again by its `key`."""

    workspace: Workspace
    name: str
    key: str

    def add(self, methods: Sequence[MethodRecord]) -> tuple[str, list[tuple[str, int | None]]]:
        """The study's run id; and each method's, with its model's version if it has a model."""
        with self.workspace.mlflow() as client:
            run = _StudyRun(client, self)
            return run.id, [run.add(method) for method in methods]

    def finish(self, params: Mapping[str, object], artifacts: Sequence[Path]) -> None:
        with self.workspace.mlflow() as client:
            run = _StudyRun(client, self)
            run.complete(run.parent, params, [], {path.name: path for path in artifacts}, "FINISHED")
