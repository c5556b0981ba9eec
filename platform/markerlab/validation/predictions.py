"""What one fit said about its test subjects."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from markerlab.arrays import Flags, Floats, Ints
from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Fit, Split


@dataclass(frozen=True)
class Predictions:
    """An entry per subject. In a comparison, `rival` holds another method's for the same subjects."""

    split: Split
    test_to_train: float
    subject: Ints
    site: Ints
    y: Ints
    score: Floats
    risk: Floats
    positive: Flags
    rival: "Predictions | None" = None

    @classmethod
    def of(cls, sample: Sample, split: Split, fit: Fit) -> Self:
        origin = sample.origin
        first = split.test[origin.rows(split.test).first]
        ratio = len(first) / np.count_nonzero(np.bincount(origin.subject[split.train]))
        y = sample.y if split.outcome is None else split.outcome
        who = origin.subject[first], origin.site[first], y[first]
        return cls(split, float(ratio), *who, fit.score, fit.risk, fit.score > fit.cutoff)

    def where(self, kept: Flags) -> Self:
        arrays: dict[str, Any] = {
            name: value[kept] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays, rival=self.rival and self.rival.where(kept))

    def scored(self) -> Self:
        """Those with a score, and with the rival's if there is one."""
        gaps = np.isnan(self.score + self.rival.score if self.rival else self.score)
        return self.where(~gaps) if gaps.any() else self


def merged(folds: list[Predictions], *, keep_scores: bool = False) -> Predictions:
    """Several test sets as one. Scores of different fits do not compare, so the risks stand in for them.

    `keep_scores` is for comparing within sites, when each site was scored by one fit.
    """
    if len(folds) == 1:
        return folds[0]
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(fold, name) for fold in folds])
        for name in ("subject", "site", "y", "score", "risk", "positive")
    }
    arrays["score"] = arrays["score" if keep_scores else "risk"]
    rivals = [fold.rival for fold in folds if fold.rival]
    return replace(folds[0], **arrays, rival=merged(rivals, keep_scores=keep_scores) if rivals else None)


def counts(folds: list[Predictions]) -> tuple[int, int]:
    """Distinct cases and controls."""
    subject, y = np.concatenate([f.subject for f in folds]), np.concatenate([f.y for f in folds])
    cases, controls = (int(np.count_nonzero(np.bincount(subject[y == level]))) for level in (1, 0))
    return cases, controls
