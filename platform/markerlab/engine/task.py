"""The one kind of work: fit a model on these rows, score those."""

import warnings
from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from markerlab.arrays import Floats, Ints
from markerlab.cohort.cohort import Sample
from markerlab.errors import FitError, listing
from markerlab.fingerprint import derive_seed, fingerprint
from markerlab.model.fitting import Fitted, fit_model
from markerlab.model.model import Model
from markerlab.model.recipe import Recipe
from markerlab.model.saving import pack
from markerlab.planfile import Settings


@dataclass(frozen=True, eq=False)
class Split:
    """Rows of a sample; `train` may repeat some. The `final` split has all development rows."""

    train: Ints
    test: Ints
    repeat: int = 1
    fold: int = 1
    final: bool = False
    outcome: Ints | None = None
    """An outcome for every row of the sample, in place of the true one."""
    score_train: bool = False

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.train, self.test, self.final, self.outcome, self.score_train)


class Probe(Settings):
    """A measurement made on the worker, so that no model has to travel. Its fields are part of the key."""

    needs_model: ClassVar[bool] = True

    @abstractmethod
    def measure(self, task: "Task", train: Sample, test: Sample, model: Model | None) -> Any:
        """Anything that JSON can hold. `model` is fitted on `train`, if the probe needs it."""


@dataclass(frozen=True, eq=False)
class Task:
    recipe: Recipe
    split: Split
    study_seed: int
    probe: Probe | None = None

    @property
    def seed(self) -> int:
        # Not derived from the recipe, so that all methods get the same inner splits too.
        return derive_seed(self.study_seed, self.split.train.astype(np.int64))

    @property
    def modules(self) -> list[str]:
        """The code that it runs, beyond the engine's."""
        return [*self.recipe.modules, *([type(self.probe).__module__] if self.probe else [])]


def _none() -> Floats:
    return np.empty(0)


@dataclass(frozen=True)
class Fit:
    """A finished task. Scores and risks have an entry per subject, in order of their codes."""

    score: Floats = field(default_factory=_none)
    risk: Floats = field(default_factory=_none)
    cutoff: float = np.nan
    params: dict[str, Any] = field(default_factory=dict)
    trials: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    selected: list[str] | None = None
    bands: list[float] | None = None
    train_score: Floats = field(default_factory=_none)
    train_risk: Floats = field(default_factory=_none)
    probed: Any = None
    weights: dict[str, float] = field(default_factory=dict)
    """This and what follows are given for a final fit only."""
    details: dict[str, list[Any]] = field(default_factory=dict)
    """Columns about the features: `feature`, the method's `rank` if it has one, and its own."""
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
    inputs = np.array(train.table.names)
    for rows, side, rule in (
        (train, "training", "so it is not used"),
        (test, "held-out", "so it is taken as missing"),
    ):
        empty = np.isnan(rows.table.values).all(axis=0)
        if len(rows.y) and empty.any():
            notes.append(f"no {side} row has {listing(inputs[empty], 5)}, {rule}")
    if model.shift:
        notes.append("risks are shifted to the stated prevalence, which is not this cohort's")
    return [
        *notes,
        *(f"some held-out rows: {text}" for text in (model.remarks(test.table) if len(test.y) else ())),
    ]


def _keep(fit: Fit, fitted: Fitted) -> Fit:
    model = fitted.model
    method, estimator, names = model.method, model.estimator, model.preprocessor.encoder.names
    weights = method.weights(estimator)
    if weights is not None and len(weights) == len(names):
        fit = replace(fit, weights=dict(zip(names, weights.tolist(), strict=True)))
    columns = {
        "feature": names,
        **({"rank": method.ranking(estimator)} if method.ranking else {}),
        **method.details(estimator),
    }
    fit = replace(fit, details={name: np.asarray(column).tolist() for name, column in columns.items()})
    if fitted.embeds_rows:
        return replace(fit, withheld="it embeds training rows")
    try:
        return replace(fit, files=pack(model))
    except FitError as error:
        return replace(fit, withheld=str(error))


Shared = dict[str, tuple[Fitted, list[warnings.WarningMessage]]]
"""Models fitted on one split, and their warnings, by recipe: an ensemble need not fit them again."""


def _fit(task: Task, train: Sample, shared: Shared, caught: list[warnings.WarningMessage]) -> Fitted:
    ready = {}
    for label, member in task.recipe.members.items():
        if member.fingerprint in shared:
            ready[label], warned = shared[member.fingerprint]
            caught += warned
    fitted = fit_model(task.recipe, train, task.seed, final=task.split.final, ready=ready)
    shared[task.recipe.fingerprint] = fitted, caught.copy()
    return fitted


def _score(task: Task, train: Sample, test: Sample, fitted: Fitted) -> Fit:
    split, probe = task.split, task.probe
    model = fitted.model
    score = model.score(test.table, test.origin) if len(test.y) else _none()
    own = model.score(train.table, train.origin) if split.final or split.score_train else _none()
    selects, names = model.method.selected, np.array(model.preprocessor.encoder.names)
    fit = Fit(
        score,
        model.risk(score),
        model.cutoff,
        dict(model.params),
        fitted.trials,
        _notes(model, train, test),
        names[selects(model.estimator)].tolist() if selects else None,
        list(model.bands) if model.bands else None,
        own,
        model.risk(own),
        probe.measure(task, train, test, model) if probe else None,
    )
    return _keep(fit, fitted) if split.final else fit


def perform(task: Task, sample: Sample, shared: Shared | None = None) -> Fit:
    y = sample.y if task.split.outcome is None else task.split.outcome
    sample = replace(sample, table=sample.table.select(task.recipe.inputs), y=y)
    train, test = sample.rows(task.split.train), sample.rows(task.split.test)
    if np.isin(test.origin.subject, train.origin.subject).any():
        raise FitError("A subject is on both sides of a split.")
    with warnings.catch_warnings(record=True) as caught:  # their text can quote cells, so none is logged
        warnings.simplefilter("always")
        if task.probe and not task.probe.needs_model:
            fit = Fit(probed=task.probe.measure(task, train, test, None))
        else:
            fit = _score(task, train, test, _fit(task, train, {} if shared is None else shared, caught))
    kinds = {w.category.__name__ for w in caught if issubclass(w.category, UserWarning | RuntimeWarning)}
    return replace(fit, notes=[*fit.notes, *(f"the estimator gave a {kind}" for kind in sorted(kinds))])
