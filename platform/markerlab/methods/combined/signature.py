"""A signature: drop the features that repeat poorly, then the redundant ones, then LASSO."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from markerlab.arrays import Flags, Floats, Ints
from markerlab.methods.combined.lasso import lasso_path
from markerlab.splits import Origin, inner_folds
from markerlab.stats.agreement import icc

FOLDS = 10
PENALTIES = 30
FEWEST_REPEATED = 5
_BLOCK = 256


@dataclass(frozen=True)
class Lasso:
    weights: Floats
    out_of_fold: Floats
    """Each subject's score from the weights that were fitted without that subject."""
    frequency: Floats


def agreement(X: Floats, origin: Origin) -> Floats:
    """Each feature's ICC; NaN if too few subjects were measured again. A copy of a row is no repeat."""
    if len(origin.first) < len(X):
        distinct = ~pd.DataFrame(np.c_[origin.index, X]).duplicated().to_numpy()
        if (np.bincount(origin.index[distinct]) > 1).sum() >= FEWEST_REPEATED:
            return icc(X[distinct], origin.index[distinct])
    return np.full(X.shape[1], np.nan)


def not_redundant(X: Floats, candidates: Ints, most: float) -> Ints:
    """In order, the candidates whose Spearman correlation with each one kept before is at most `most`."""
    ranks = pd.DataFrame(X[:, candidates]).rank().to_numpy() - (len(X) + 1) / 2
    ranks = ranks / np.linalg.norm(ranks, axis=0)
    kept = np.ones(len(candidates), dtype=bool)
    for start in range(0, len(candidates), _BLOCK):  # so that memory grows with the features, not its square
        alike = np.abs(ranks[:, start : start + _BLOCK].T @ ranks[:, : start + _BLOCK]) > most + 1e-12
        for position, row in enumerate(alike, start):
            kept[position] = not (row[:position] & kept[:position]).any()
    return candidates[kept]


def _cross_validated(
    Z: Floats, y: Floats, origin: Origin, penalties: Floats, rng: np.random.Generator
) -> tuple[int, Floats]:
    """The position of the penalty with the least held-out deviance, and the held-out scores at it."""
    scores, deviance = np.empty((len(y), len(penalties))), np.zeros(len(penalties))
    for train, test in inner_folds(y.astype(int), origin, FOLDS, rng):
        path = lasso_path(Z[train], y[train], penalties)
        scores[test] = Z[test] @ path[:, 1:].T  # no intercept, which would tell of the fold's outcomes
        deviance += np.logaddexp(0, (1 - 2 * y[test, None]) * (scores[test] + path[:, 0])).sum(axis=0)
    return int(deviance.argmin()), scores[:, deviance.argmin()]


def lasso(Z: Floats, case: Flags, origin: Origin, seeds: int, rng: np.random.Generator) -> Lasso:
    """Z is standardised, a row per subject. Each seed deals new folds; the model uses the first."""
    y = case.astype(float)
    emptying = np.abs(Z.T @ (y - y.mean())).max(initial=1e-12) / len(y) * (1 + 1e-9)
    penalties = emptying * np.geomspace(1, 0.01 if len(y) > 5 * Z.shape[1] else 0.05, PENALTIES)
    weights = lasso_path(Z, y, penalties)[:, 1:]
    best, scores = zip(
        *(_cross_validated(Z, y, origin, penalties, own) for own in rng.spawn(seeds)), strict=True
    )
    chosen = weights[best[0]]
    return Lasso(chosen, scores[0] * chosen.any(), (weights[list(best)] != 0).mean(axis=0))
