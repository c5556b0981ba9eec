"""Listing registered models, and loading one by name or from a folder."""

import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from markerlab.errors import PlanError, listing, suggest
from markerlab.model.model import Model
from markerlab.tracking.pyfunc import read_folder
from markerlab.tracking.workspace import Workspace

if TYPE_CHECKING:
    from mlflow import MlflowClient

COLUMNS = ["model", "method", "primary", "aliases", "created"]


def _pages(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page


def _versions(client: "MlflowClient") -> Iterator[tuple[Any, list[str]]]:
    """Each version with its aliases, which a search of versions leaves out."""
    aliases = {model.name: model.aliases for model in _pages(client.search_registered_models)}
    for one in sorted(_pages(client.search_model_versions), key=lambda v: (v.name, int(v.version))):
        yield one, [alias for alias, number in aliases[one.name].items() if int(number) == int(one.version)]


def list_models(workspace: Workspace) -> pd.DataFrame:
    if workspace.is_empty:
        return pd.DataFrame(columns=COLUMNS)
    with workspace.mlflow() as client:
        rows = [
            (
                f"{one.name}/{one.version}",
                one.tags.get("method", ""),
                one.tags.get("primary", ""),
                ", ".join(aliases),
                pd.Timestamp(one.creation_timestamp, unit="ms").strftime("%Y-%m-%d %H:%M UTC"),
            )
            for one, aliases in _versions(client)
        ]
    return pd.DataFrame(rows, columns=COLUMNS)


def find_version(client: "MlflowClient", reference: str) -> Any:
    name = re.split("[/@]", reference)[0]
    known = {
        spelling: one
        for one, aliases in _versions(client)
        for spelling in (f"{one.name}/{one.version}", *(f"{one.name}@{alias}" for alias in aliases))
    }
    if reference in known:
        return known[reference]
    own = [spelling for spelling, one in known.items() if one.name == name]
    remedy = (
        f"Choose from: {listing(own[::-1])}."
        if own
        else suggest(reference, known)
        if known
        else "Run a study."
    )
    raise PlanError(f"'{reference}' is neither a registered model nor a folder. {remedy}")


def load_model(reference: str, workspace: Workspace) -> Model:
    """`reference` is `name/3`, `name@alias` or a model folder."""
    if Path(reference, "MLmodel").is_file() or (Path(reference).is_dir() and workspace.is_empty):
        return read_folder(Path(reference))
    if workspace.is_empty:
        raise PlanError(
            f"'{reference}' is no folder, and no study has run in {workspace}. "
            "Work where the study ran, or set MARKERLAB_WORKSPACE."
        )
    from markerlab.tracking.runs import MODEL

    with tempfile.TemporaryDirectory() as scratch:
        with workspace.mlflow() as client:
            folder = client.download_artifacts(find_version(client, reference).run_id, MODEL, scratch)
        return read_folder(Path(folder))
