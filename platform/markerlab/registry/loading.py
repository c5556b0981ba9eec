"""Loading a model by name or from a folder."""

import importlib
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from markerlab.aside import Aside
from markerlab.errors import DataError
from markerlab.model.model import Model
from markerlab.model.saving import checksum, unpack
from markerlab.registry.models import find_version
from markerlab.tracking.folder import read_files
from markerlab.tracking.runs import MODEL
from markerlab.tracking.workspace import Workspace


@dataclass(frozen=True)
class Loaded:
    """`version` is `name/3` for a registered model, and the start of the checksum for a folder."""

    model: Model
    checksum: str
    version: str


def _download(reference: str, workspace: Workspace) -> tuple[dict[str, bytes], str]:
    with tempfile.TemporaryDirectory() as scratch, workspace.existing() as client:
        version = find_version(client, reference)
        files = read_files(Path(client.download_artifacts(version.run_id, MODEL, scratch)))
    if checksum(files) != version.tags.get("checksum"):
        raise DataError(
            f"The files of {reference} have changed since it was registered. Restore them from a backup."
        )
    return files, f"{version.name}/{version.version}"


def load_model(reference: str, workspace: Workspace) -> Loaded:
    """`reference` is `name/3`, `name@alias` or a model folder."""
    if Path(reference, "MLmodel").is_file() or (Path(reference).is_dir() and workspace.is_empty):
        files = read_files(Path(reference))
        version = f"sha256:{checksum(files)[:12]}"
    else:
        with closing(Aside("mlflow")) as tracking:
            downloaded = tracking.submit(_download, reference, workspace)
            importlib.import_module("skops.io")  # meanwhile
            files, version = downloaded()
    return Loaded(unpack(files, reference), checksum(files), version)
