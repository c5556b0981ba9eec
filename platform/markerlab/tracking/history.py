"""A registered model's history: a log in MLflow that can only be appended to.

It is one run, named by a tag that the model gets as it is created. Entry n is the run's parameter n.
MLflow never lets a parameter change, so of two writers that want the same n, exactly one succeeds.
"""

import json
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from markerlab.errors import PlanError

_TAG = "markerlab.history"


def register_name(client: MlflowClient, name: str, experiment: Callable[[], str]) -> None:
    """Create the registered model with its empty history, unless it exists."""
    if client.search_registered_models(f"name = '{name}'"):
        return
    run_id = client.create_run(experiment(), run_name="history").info.run_id
    client.set_terminated(run_id)
    try:
        client.create_registered_model(name, {_TAG: run_id})
    except MlflowException as error:
        client.delete_run(run_id)
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise


def read_json(client: MlflowClient, run_id: str, path: str) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        return json.loads(Path(client.download_artifacts(run_id, path, scratch)).read_bytes())


class History:
    def __init__(self, client: MlflowClient, name: str) -> None:
        self._client = client
        tags = client.get_registered_model(name).tags
        if _TAG not in tags:
            raise PlanError(f"'{name}' was not registered by Markerlab. Give the study another name.")
        self._run = tags[_TAG]

    def _files(self) -> list[str]:
        return [file for _, file in sorted(self._client.get_run(self._run).data.params.items())]

    def read(self) -> list[dict[str, Any]]:
        return [read_json(self._client, self._run, file) for file in self._files()]

    def append(self, entry: dict[str, Any], after: int) -> bool:
        """False if the log has grown past `after` entries; then read it again."""
        file = f"{after + 1}-{entry['action']}-{uuid.uuid4().hex[:12]}.json"
        self._client.log_dict(self._run, entry, file)
        try:
            self._client.log_param(self._run, f"{after + 1:06}", file)
        except MlflowException:
            if len(files := self._files()) <= after:
                raise
            return bool(files[after] == file)
        return True
