"""The one kind of work: fit a model on these rows, score those."""

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from markerlab.arrays import Floats, Ints
from markerlab.cohort.cohort import Sample
from markerlab.errors import FitError, listing
from markerlab.fingerprint import derive_seed, fingerprint
from markerlab.model.fitting import Fitted, fit_model
from markerlab.model.model import Model
from markerlab.model.recipe import Recipe
from markerlab.model.saving import pack


@dataclass(frozen=True, eq=False)
class Split:
    """Rows of a sample. The `final` split trains on all development rows, and its model is kept."""

    train: Ints
    test: Ints
    repeat: int = 1
    fold: int = 1
    final: bool = False

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.train, self.test, self.final)


@dataclass(frozen=True, eq=False)
class Task:
    recipe: Recipe
    split: Split
    study_seed: int

    @property
    def seed(self) -> int:
        # Not derived from the recipe, so that all methods get the same inner splits too.
        return derive_seed(self.study_seed, self.split.train.astype(np.int64))


@dataclass(frozen=True)
class Fit:
    """A finished task. `score` and `risk` have an entry per test subject, in order of their codes."""

    score: Floats
    risk: Floats
    cutoff: float
    params: dict[str, Any]
    trials: list[dict[str, Any]]
    notes: list[str]
    selected: list[str] | None
    weights: dict[str, float] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    withheld: str = ""
    """Why a final model has no files."""


@dataclass(frozen=True)
class Failure:
    """`reason` may be shared. `detail` may quote cells, so it stays in the local results."""

    reason: str
    detail: str


def _notes(model: Model, train: Sample, test: Sample) -> list[str]:
    notes = list(model.method.notes(model.estimator))
    inputs = np.array(model.inputs)
    for rows, side, rule in (
        (train, "training", "so it is not used"),
        (test, "held-out", "so it is taken as missing"),
    ):
        empty = np.isnan(rows.table.values).all(axis=0)
        if len(rows.y) and empty.any():
            notes.append(f"no {side} row has {listing(inputs[empty], 5)}, {rule}")
    if unseen := model.preprocessor.encoder.unseen(test.table):
        notes.append(
            f"a held-out level of {listing(unseen, 5)} was not seen in training, so it is taken as missing"
        )
    return notes


def _keep(fit: Fit, fitted: Fitted) -> Fit:
    model = fitted.model
    weights, names = model.method.weights(model.estimator), model.preprocessor.encoder.names
    if weights is not None and len(weights) == len(names):
        fit = replace(fit, weights=dict(zip(names, weights.tolist(), strict=True)))
    if model.method.embeds_rows(model.estimator, fitted.X):
        return replace(fit, withheld="it embeds training rows")
    try:
        return replace(fit, files=pack(model))
    except FitError as error:
        return replace(fit, withheld=str(error))


def perform(task: Task, sample: Sample) -> Fit:
    sample = replace(sample, table=sample.table.select(task.recipe.inputs))
    train, test = sample.rows(task.split.train), sample.rows(task.split.test)
    if np.isin(test.origin.subject, train.origin.subject).any():
        raise FitError("A subject is on both sides of a split.")
    with warnings.catch_warnings(record=True) as caught:  # their text can quote cells, so none is logged
        warnings.simplefilter("always")
        fitted = fit_model(task.recipe, train, task.seed)
        model = fitted.model
        score = model.score(test.table, test.origin) if len(test.y) else np.empty(0)
    kinds = {w.category.__name__ for w in caught if issubclass(w.category, UserWarning | RuntimeWarning)}
    notes = [*_notes(model, train, test), *(f"the estimator gave a {kind}" for kind in sorted(kinds))]
    selects, names = model.method.selected, np.array(model.preprocessor.encoder.names)
    selected = names[selects(model.estimator)].tolist() if selects else None
    fit = Fit(score, model.risk(score), model.cutoff, dict(model.params), fitted.trials, notes, selected)
    return _keep(fit, fitted) if task.split.final else fit
