"""A tracked study's shared results, read back from MLflow."""

import tempfile
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow import MlflowClient

from markerlab.csvfile import read_result
from markerlab.errors import MarkerlabError, PlanError
from markerlab.registry.models import pages, when
from markerlab.tracking.history import read_json
from markerlab.tracking.runs import STUDY


class TrackedStudy:
    def __init__(self, client: MlflowClient, run_id: str) -> None:
        self._client, self.id = client, run_id
        if client.get_run(run_id).info.status != "FINISHED":
            raise MarkerlabError(
                f"Run {run_id} was cut short, so its evidence is not whole. Run the study again."
            )

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return dict(read_json(self._client, self.id, "manifest.json"))

    def table(self, name: str) -> pd.DataFrame:
        with tempfile.TemporaryDirectory() as scratch:
            return read_result(Path(self._client.download_artifacts(self.id, f"{name}.csv", scratch)))

    def of_method(self, name: str, contrast: str, method: str) -> pd.DataFrame:
        table = self.table(name)
        return table[(table["contrast"] == contrast) & (table["method"] == method)]


def list_studies(client: MlflowClient) -> pd.DataFrame:
    """The finished studies' runs, the latest first."""
    experiments = [experiment.experiment_id for experiment in pages(client.search_experiments)]
    search = partial(client.search_runs, experiments, f"tags.`{STUDY}` != '' and status = 'FINISHED'")
    rows = [(run.info.run_id, run.data.tags[STUDY], when(run.info.start_time)) for run in pages(search)]
    return pd.DataFrame(rows, columns=["run", "study", "started"])


def find_study(client: MlflowClient, reference: str) -> str:
    """The run whose id starts so, or the latest run of the study of that name."""
    runs = list_studies(client)
    named, by_id = runs[runs["study"] == reference], runs[runs["run"].str.startswith(reference)]
    if len(named) or len(by_id) == 1:
        return str((named if len(named) else by_id)["run"].iloc[0])
    raise PlanError(
        f"'{reference}' names no single run, study or results folder. `markerlab compare` lists the runs."
    )
