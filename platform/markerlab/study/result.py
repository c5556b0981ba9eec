"""A results folder: where it goes, how it appears whole, and how it is read."""

import itertools
import json
import os
import platform
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from markerlab.csvfile import read_result
from markerlab.errors import MarkerlabError, PlanError
from markerlab.fingerprint import fingerprint
from markerlab.report.ranking import Ranking, rank

FORMAT = 1


@dataclass(frozen=True)
class Result:
    """`computed` counts the fits that this run made; the others were already stored."""

    folder: Path
    computed: int = 0

    @cached_property
    def manifest(self) -> dict[str, Any]:
        manifest: dict[str, Any] = json.loads((self.folder / "manifest.json").read_bytes())
        if manifest["format"] > FORMAT:
            raise MarkerlabError(f"{self.folder} was written by a later Markerlab. Upgrade to open it.")
        return manifest

    def table(self, name: str) -> pd.DataFrame:
        """A table by its path in the folder, such as `tables/roc`."""
        return read_result(self.folder / f"{name}.csv")

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self.table("metrics")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self.table("predictions")

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return self.table("comparisons")

    @cached_property
    def features(self) -> pd.DataFrame:
        return self.table("features")

    @property
    def failures(self) -> dict[str, str]:
        """The reason, by `contrast/method`, for each method that failed."""
        return dict(self.manifest["failures"])

    @property
    def rankings(self) -> list[Ranking]:
        return [
            rank(name, self.metrics, self.comparisons, self.manifest)
            for name in self.manifest["plan"]["contrasts"]
        ]


def _is_free(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def destination(wanted: Path, numbered: bool, is_current: Callable[[Result], bool]) -> Result | Path:
    """This study's earlier result, or a free folder: `wanted` or, if `numbered`, `wanted-2` and so on."""
    for number in itertools.count(1):
        folder = wanted if number == 1 else wanted.with_name(f"{wanted.name}-{number}")
        if _is_free(folder):
            return folder
        with suppress(OSError, ValueError, KeyError, TypeError):  # not a result at all
            if is_current(earlier := Result(folder)):
                return earlier
        if not numbered:
            break
    raise PlanError(
        f"{wanted} holds an earlier result or other files, which are never overwritten. "
        "Give another --out; the fits already made will be reused."
    )


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden folder beside `folder`, in which a result is written before it is renamed."""
    parent, prefix = folder.resolve().parent, f".partial-{fingerprint(platform.node())[:8]}-"
    for litter in parent.glob(f"{prefix}*"):  # of runs on this machine that were killed
        if not psutil.pid_exists(int(litter.name.split("-")[2])):
            shutil.rmtree(litter, ignore_errors=True)
    draft = parent / f"{prefix}{os.getpid()}-{uuid.uuid4().hex}"
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
