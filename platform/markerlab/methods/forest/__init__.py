"""Breiman's random forest (2001). Its share of votes is a score, and is calibrated like any other."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, isqrt, log2
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Flags, Floats, Ints, read_only
from markerlab.errors import DataError, FitError
from markerlab.methods.binary import BinaryClassifier
from markerlab.methods.declaration import Method, between, one_of
from markerlab.methods.forest.kernel import add_votes, grow

MOST = 10**9
"""The limit of any setting that counts, so that the kernel's tallies fit in 32 bits."""
CELLS = 2**16
KINDS = [(np.dtype(kind), 1) for kind in (np.int64, np.int32, np.int32, np.float64)]


def _uniform(X: Floats) -> Floats:
    """Contiguous and read-only, since each other kind of array would be compiled for anew."""
    return read_only(np.ascontiguousarray(X))


def ranks_by_feature(X: Floats) -> Ints:
    """Each value's place among its feature's distinct values, a few columns at a time to spare memory."""
    ranks, width = np.zeros(X.shape[::-1], np.uint32), ceil(CELLS / len(X))
    for start in range(0, X.shape[1], width):
        part = X[:, start : start + width].T.copy()
        order = part.argsort(axis=1)
        rising = np.take_along_axis(part, order, axis=1)
        places = (rising[:, 1:] > rising[:, :-1]).cumsum(axis=1)
        np.put_along_axis(ranks[start : start + width], order[:, 1:], places, axis=1)
    return ranks


@dataclass(frozen=True)
class Bootstrap:
    """How often each tree draws each row. Every pass gives the same counts, so none need be kept."""

    trees: int
    rows: int
    draws: int
    chances: Floats | None
    seed: int

    def __iter__(self) -> Iterator[Ints]:
        rng = np.random.default_rng(self.seed)
        for _ in range(self.trees):
            yield np.bincount(rng.choice(self.rows, self.draws, p=self.chances), minlength=self.rows)


class Forest(BinaryClassifier):
    """The algorithm of scikit-learn's `RandomForestClassifier`, with its meaning for each parameter.

    The score is the mean, over trees, of the share of cases in a row's leaf. After `fit`:
    `feature_importances_`, and the trees end to end in `steps_`, `features_` and `values_`, from `roots_` on.
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_features: float | str | None = "sqrt",
        min_samples_leaf: float = 1,
        min_samples_split: float = 2,
        max_depth: int | None = None,
        max_samples: float | None = None,
        class_weight: str | dict[Any, float] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_split = min_samples_split
        self.max_depth = max_depth
        self.max_samples = max_samples
        self.class_weight = class_weight
        self.random_state = random_state

    def __getstate__(self) -> dict[str, Any]:
        # A weighted bootstrap knows each training row's class, which no saved model may.
        return {name: value for name, value in super().__getstate__().items() if name != "_bootstrap"}

    def _count(
        self, name: str, *, least: int = 1, of: float = 0, words: dict[Any, int] | None = None
    ) -> float:
        """A setting given as a whole number, as a share `of` something, or as one of some words."""
        value, words = getattr(self, name), words or {}
        if isinstance(value, str | None) and value in words:
            return words[value]
        if isinstance(value, Integral):
            if least <= int(value) <= MOST and not isinstance(value, bool):
                return int(value)
        elif of and isinstance(value, Real) and 0 < float(value) <= 1:
            return float(value) * of
        forms = [f"a whole number from {least} to {MOST:,}", *["a share above 0 and up to 1.0"] * (of > 0)]
        raise FitError(f"`{name}` must be {', or '.join(forms + [word or 'null' for word in words])}.")

    def _limits(self, rows: int, width: int) -> tuple[int, int, int, int]:
        words = {"sqrt": isqrt(width), "log2": int(log2(width)), None: width}
        features = max(1, int(self._count("max_features", of=width, words=words)))
        leaf = ceil(self._count("min_samples_leaf", of=rows))
        split = max(2 * leaf, ceil(self._count("min_samples_split", least=2, of=rows)))
        return features, leaf, split, int(self._count("max_depth", words={None: rows}))

    def _weights(self, case: Flags) -> Floats:
        """Each row's weight, to which its chance of being drawn is proportional."""
        given: Any = self.class_weight or {}
        if given == "balanced":
            given = dict(zip(self.classes_, len(case) / 2 / np.bincount(case), strict=True))
        names = [str(label) for label in self.classes_]  # a study file's keys are text
        if not isinstance(given, dict) or not all(
            str(label) in names and isinstance(weight, Real) and 0 < float(weight) <= MOST
            for label, weight in given.items()
        ):
            raise FitError("`class_weight` must be null, balanced, or positive weights such as {0: 1, 1: 5}.")
        weights = {str(label): float(weight) for label, weight in given.items()}
        return np.where(case, weights.get(names[1], 1.0), weights.get(names[0], 1.0))

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, case = self._training_data(X, y)
        (rows, width), trees = values.shape, int(self._count("n_estimators"))
        limits = self._limits(rows, width)
        weights = self._weights(case)
        total = float(weights.sum())
        draws = int(np.clip(self._count("max_samples", of=total, words={None: rows}), 1, MOST))
        try:
            rng = np.random.default_rng(self.random_state)
        except (TypeError, ValueError) as error:
            raise FitError("`random_state` must be a whole number, 0 or more, or null.") from error
        chances = weights / total if self.class_weight else None
        self._bootstrap = Bootstrap(trees, rows, draws, chances, int(rng.integers(2**63)))

        values, ranks = _uniform(values), ranks_by_feature(values)
        grown, importance = [], np.zeros(width)
        for counts, seed in zip(
            self._bootstrap, rng.integers(2**64, size=trees, dtype=np.uint64), strict=True
        ):
            falls = np.zeros(width)
            grown.append(grow(values, ranks, case, counts, limits, seed, falls))
            importance += falls / (falls.sum() or 1)
        self.steps_, self.features_, self.values_ = map(np.concatenate, zip(*grown, strict=True))
        self.roots_ = np.cumsum([0, *(len(steps) for steps, _, _ in grown[:-1])])
        self.feature_importances_ = importance / (importance.sum() or 1)
        return self

    def _add_votes(self, values: Floats, rows: Ints, roots: Ints, votes: Floats) -> None:
        nodes = self.steps_, self.features_, self.values_
        kinds = [(array.dtype, array.ndim) for array in (roots, *nodes)]
        whole = kinds == KINDS and len(roots) and len({len(array) for array in nodes}) == 1
        if not (whole and add_votes(values, rows, roots, *nodes, votes)):
            raise DataError("The forest's trees are damaged. Copy the model's folder again.")

    def score_samples(self, X: ArrayLike) -> Floats:
        values = _uniform(self._scoring_data(X))
        votes = np.zeros(len(values))
        self._add_votes(values, np.arange(len(values)), self.roots_, votes)
        return votes / len(self.roots_)

    def predict_proba(self, X: ArrayLike) -> Floats:
        score = self.score_samples(X)
        return np.column_stack([1 - score, score])

    def decision_function(self, X: ArrayLike) -> Floats:
        return self.score_samples(X) - 0.5

    def out_of_bag(self, X: ArrayLike) -> Floats:
        """Each training row's mean vote among the trees that never drew it; NaN if all did."""
        values = _uniform(self._scoring_data(X))
        if not hasattr(self, "_bootstrap") or len(values) != self._bootstrap.rows:
            raise FitError(
                "Out-of-bag scores need the rows given to `fit`, and a forest not loaded from a copy."
            )
        votes, trees = np.zeros(len(values)), np.zeros(len(values))
        for tree, counts in enumerate(self._bootstrap):
            unseen = counts == 0
            self._add_votes(values, np.flatnonzero(unseen), self.roots_[tree : tree + 1], votes)
            trees += unseen
        return votes / np.where(trees > 0, trees, np.nan)


METHOD = Method(
    "forest",
    Forest,
    __name__,
    space={"max_features": one_of("log2", "sqrt", 0.33), "min_samples_leaf": between(1, 20, log=True)},
    response="predict_proba",
    out_of_bag=Forest.out_of_bag,
    trusted=("sklearn.tree._tree.Tree",),  # so that scikit-learn's own forest, by import path, is saved too
)
