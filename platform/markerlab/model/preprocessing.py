"""Encoding, log transform, imputing and scaling, learned from training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from markerlab.arrays import Floats, Ints, read_only
from markerlab.cohort.table import Table
from markerlab.errors import FitError, listing
from markerlab.methods.declaration import Preprocessing
from markerlab.model.encoding import Encoder

_NONE = np.empty(0)


def _medians(X: Floats) -> Floats:
    """Several times faster than `nanmedian` on wide tables. An empty column gives NaN."""
    ordered, count = np.sort(X, axis=0), (~np.isnan(X)).sum(axis=0)
    columns = np.arange(X.shape[1])
    return np.asarray(ordered[(count - 1) // 2, columns] / 2 + ordered[count // 2, columns] / 2)


@dataclass(frozen=True)
class Preprocessor:
    """An empty array stands for a step that the method does not want."""

    encoder: Encoder
    logged: Ints
    floor: Floats
    fill: Floats
    centre: Floats
    factor: Floats

    @classmethod
    def fit(cls, table: Table, wanted: Preprocessing, log: Sequence[str] = ()) -> tuple[Self, Floats]:
        """The preprocessor, and these rows as it transforms them."""
        encoder = Encoder.fit(table, wanted.categories)
        if not (table.levels or log or wanted.impute or wanted.scale != "none"):
            return cls(encoder, np.empty(0, dtype=int), _NONE, _NONE, _NONE, _NONE), read_only(table.values)
        X, numbers, to_log = encoder.transform(table), len(encoder.plain), set(log)
        logged = np.flatnonzero([name in to_log for name in encoder.plain] if log else [])
        if (negative := (X[:, logged] < 0).any(axis=0)).any():
            names = listing(encoder.plain[position] for position in logged[negative])
            raise FitError(f"Negative values have no logarithm: {names}. Take these columns out of `log`.")
        # Zeros become half of the smallest positive training value.
        floor = np.nan_to_num(np.where(X[:, logged] > 0, X[:, logged], np.inf).min(axis=0) / 2, posinf=1)
        X[:, logged] = np.log(np.maximum(X[:, logged], floor))
        fill = centre = factor = _NONE
        if wanted.impute:
            indicators = X[:, numbers:]
            shares = np.nansum(indicators, axis=0) / np.maximum((~np.isnan(indicators)).sum(axis=0), 1)
            fill = np.nan_to_num(np.r_[_medians(X[:, :numbers]), shares])
            np.copyto(X, fill, where=np.isnan(X))
        if wanted.scale != "none":
            low, high = X.min(axis=0), X.max(axis=0)
            centre, spread = (low, high - low) if wanted.scale == "range" else (X.mean(axis=0), X.std(axis=0))
            factor = np.divide(1, spread, out=np.zeros(len(centre)), where=high > low)
            X -= centre
            X *= factor
        return cls(encoder, logged, floor, fill, centre, factor), X

    def transform(self, table: Table) -> Floats:
        table = table.select(self.encoder.inputs)
        if not (table.levels or len(self.logged) or len(self.fill) or len(self.centre)):
            return read_only(table.values)
        X = self.encoder.transform(table)
        X[:, self.logged] = np.log(np.maximum(X[:, self.logged], self.floor))
        if len(self.fill):
            np.copyto(X, self.fill, where=np.isnan(X))
        if len(self.centre):
            X -= self.centre
            X *= self.factor
        return X
