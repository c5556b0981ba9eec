"""Listing and finding registered models."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from markerlab.errors import PlanError, listing, suggest
from markerlab.tracking.workspace import Workspace

if TYPE_CHECKING:
    from mlflow import MlflowClient

COLUMNS = ["model", "method", "primary", "aliases", "created"]


def pages(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page


def when(milliseconds: int) -> str:
    return pd.Timestamp(milliseconds, unit="ms").strftime("%Y-%m-%d %H:%M UTC")


def _versions(client: "MlflowClient") -> Iterator[tuple[Any, list[str]]]:
    """Each version with its aliases, which a search of versions leaves out."""
    aliases = {model.name: model.aliases for model in pages(client.search_registered_models)}
    for one in sorted(pages(client.search_model_versions), key=lambda v: (v.name, int(v.version))):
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
                when(one.creation_timestamp),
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


def check_name(client: "MlflowClient", name: str) -> str:
    if name not in (names := [model.name for model in pages(client.search_registered_models)]):
        raise PlanError(f"No model is registered as '{name}'. {suggest(name, names)}")
    return name


def versions_with(client: "MlflowClient", checksum: str) -> list[Any]:
    """The versions that are this very model. A study rerun with other designs can register it again."""
    return [one for one, _ in _versions(client) if one.tags.get("checksum") == checksum]
