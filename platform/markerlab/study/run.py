"""`markerlab.run`. It imports little, so that MLflow can load on another core from the very start."""

import os
import warnings
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from markerlab.aside import Aside
from markerlab.errors import PlanError
from markerlab.tracking.workspace import LIBRARIES

if TYPE_CHECKING:
    from markerlab.study.result import Result

Progress = Callable[[int, int], None]
"""Told how many of how many fits are settled."""


class MethodFailed(UserWarning):
    """A study finished without one of its methods."""


def run(
    study: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    workers: int | None = None,
    scheduler: object = None,
    progress: Progress = lambda settled, total: None,
) -> "Result":
    """Run a study file, reusing whatever is already done.

    Results go to `out`, which must be new or hold this same result. By default they go to `results/NAME`
    beside the study, or to `NAME-2` and so on when that holds another result. Fits run on `workers`
    local processes (default: one per core), or on `scheduler`, a Dask address or cluster object.
    """
    if workers is not None and (workers < 1 or scheduler):
        raise PlanError("Give either a number of workers, 1 or more, or a scheduler.")
    with closing(Aside(*LIBRARIES)) as tracking:
        from markerlab.study.conduct import conduct

        result = conduct(Path(study), Path(out) if out else None, workers, scheduler, progress, tracking)
    for name, reason in result.failures.items():
        warnings.warn(f"{name} failed: {reason}", MethodFailed, stacklevel=2)
    return result
