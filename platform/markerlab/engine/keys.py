"""Keys of stored work: data, settings, split, source code and library versions."""

import platform
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from importlib.metadata import packages_distributions, version

from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Task
from markerlab.fingerprint import fingerprint, source_fingerprint

LIBRARIES = ("numba", "numpy", "optuna", "pandas", "scikit-learn", "scipy", "skops")


@cache
def library_versions() -> dict[str, str]:
    return {"python": ".".join(platform.python_version_tuple()[:2])} | {
        name: version(name) for name in LIBRARIES
    }


def code_fingerprint(module: str) -> str:
    """All the code that runs when the method or probe declared in `module` does."""
    package = module.partition(".")[0]
    foreign = [] if package in ("markerlab", "sklearn") else packages_distributions().get(package, [])
    own = "markerlab.methods.external" if package == "sklearn" else module
    # The list of all methods is left out, so that editing one recomputes no other.
    source = source_fingerprint(own, "markerlab.engine.task", without="markerlab.methods")
    return fingerprint(source, library_versions(), sorted(map(version, foreign)))


def task_keys(sample: Sample, tasks: Iterable[Task]) -> dict[Task, str]:
    code = cache(code_fingerprint)
    # A kept model also records its contract and where its rows came from.
    kept = fingerprint(
        sample.contract.model_dump(mode="json"), sample.sites, [asdict(f) for f in sample.files]
    )
    return {
        task: fingerprint(
            sample.fingerprint,
            task.recipe.fingerprint,
            task.split.fingerprint,
            task.study_seed,
            [code(module) for module in task.modules],
            task.probe and (type(task.probe).__name__, task.probe.model_dump(mode="json")),
            task.split.final and kept,
        )
        for task in tasks
    }
