"""Any scikit-learn classifier, by import path."""

import importlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from markerlab.arrays import Floats
from markerlab.errors import PlanError
from markerlab.methods.declaration import Estimator, Method


def _arrays(value: Any, seen: set[int], name: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    if id(value) in seen or isinstance(value, type):
        return
    seen.add(id(value))
    if issparse(value):
        yield name, value.toarray()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield name, value
    elif isinstance(value, list | tuple | np.ndarray):
        if len(value) and all(isinstance(item, float | int) for item in value):
            yield name, np.array(value)
        for item in value:
            yield from _arrays(item, seen, name)
    else:
        for key, item in (value if isinstance(value, dict) else getattr(value, "__dict__", {})).items():
            yield from _arrays(item, seen, str(key))


def holds_rows(estimator: Estimator, X: Floats) -> bool:
    """Whether anything inside is a training row, a support vector, or has an entry per training row."""
    rows = {row.tobytes() for row in X.astype(np.float32)}
    for name, array in _arrays(estimator, set()):
        if name == "support_vectors_" or (array.ndim and len(array) == len(X) != X.shape[1]):
            return True
        if array.ndim and array.shape[-1] == X.shape[1] > 1 and array.dtype.kind == "f":
            candidates = array.reshape(-1, X.shape[1]).astype(np.float32)
            if any(row.any() and row.tobytes() in rows for row in candidates):
                return True
    return False


def by_import_path(path: str) -> Method:
    module, _, name = path.rpartition(".")
    try:
        estimator = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        raise PlanError(
            f"'{path}' cannot be imported ({error}). Install its package, or put its file beside the study."
        ) from error
    response = next(
        (call for call in ("decision_function", "predict_proba") if hasattr(estimator, call)), None
    )
    if not (isinstance(estimator, type) and hasattr(estimator, "get_params") and response):
        raise PlanError(
            f"'{path}' is not a scikit-learn classifier. Name a class with `predict_proba` or "
            "`decision_function`."
        )
    if estimator.__module__ == "__main__":
        raise PlanError(f"Workers cannot import '{path}'. Move the class to a file beside the study.")
    return Method(path, estimator, estimator.__module__, response=response, embeds_rows=holds_rows)
