"""The one place where an estimator is fitted, and the one where it is asked for scores."""

import inspect
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from markerlab.arrays import Flags, Floats, Ints
from markerlab.cohort.cohort import Origin, Sample
from markerlab.cohort.table import Table
from markerlab.errors import FitError
from markerlab.methods.declaration import Estimator, Method, Params
from markerlab.model.preprocessing import Preprocessor
from markerlab.model.recipe import INNER_FOLDS, Recipe
from markerlab.splits import inner_folds


@dataclass(frozen=True)
class Prepared:
    """Rows as an estimator takes them. A `blank` row has no input at all, and gets no score."""

    X: Any
    blank: Flags


@dataclass(frozen=True)
class Training:
    preprocessor: Preprocessor
    rows: Prepared
    y: Ints
    origin: Origin


def _prepared(method: Method, preprocessor: Preprocessor, inputs: Table, X: Floats) -> Prepared:
    named = pd.DataFrame(X, columns=preprocessor.encoder.names) if method.columns else X
    return Prepared(named, np.asarray(np.isnan(inputs.values).all(axis=1)))


def prepare(method: Method, preprocessor: Preprocessor, table: Table) -> Prepared:
    inputs = table.select(preprocessor.encoder.inputs)
    return _prepared(method, preprocessor, inputs, preprocessor.transform(inputs))


def prepare_training(recipe: Recipe, sample: Sample) -> Training:
    inputs = sample.table.select(recipe.inputs)
    preprocessor, X = Preprocessor.fit(inputs, recipe.method.preprocessing, recipe.log)
    X.flags.writeable = False  # every trial of a search gets this same array
    return Training(preprocessor, _prepared(recipe.method, preprocessor, inputs, X), sample.y, sample.origin)


@cache
def _takes(function: Any, parameter: str) -> bool:
    return parameter in inspect.signature(function).parameters


def fit_estimator(
    method: Method, params: Params, training: Training, seed: int, *, final: bool = False
) -> Estimator:
    seeded = {"random_state": seed} if _takes(method.estimator, "random_state") else {}
    estimator = method.estimator(
        **{**seeded, **method.defaults, **params, **({} if final else method.unless_final)}
    )
    y, origin, folds = training.y, training.origin, getattr(estimator, "cv", False)
    # A library's own cross-validation would put one subject's replicates on both sides.
    regroup = len(origin.first) < len(y) and (folds is None or type(folds) is int)
    if regroup:
        estimator.cv = inner_folds(y, origin, folds or INNER_FOLDS, np.random.default_rng(seed))
    estimator.fit(
        training.rows.X, y, **({"origin": origin} if _takes(method.estimator.fit, "origin") else {})
    )
    if regroup:
        estimator.cv = folds
    return estimator


def row_scores(estimator: Estimator, response: str, rows: Prepared) -> Floats:
    answer = getattr(estimator, response if hasattr(estimator, response) else "predict_proba")(rows.X)
    score = np.asarray(answer, dtype=float).reshape(len(rows.blank), -1)[:, -1]
    if np.isinf(score).any():
        raise FitError("The estimator gave an infinite score. Use a stronger penalty.")
    return np.where(rows.blank, np.nan, score)
