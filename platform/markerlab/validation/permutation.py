from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

import numpy as np
from pydantic import Field

from markerlab.arrays import Floats
from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Split
from markerlab.splits import shuffled
from markerlab.stats.discrimination import concordance
from markerlab.validation.cv import CrossValidation
from markerlab.validation.design import Design, Layout, check_size
from markerlab.validation.predictions import Predictions


class Permutation(Design):
    """A round of cross-validation on the true outcomes, as repeat 0, then one on each shuffle of them."""

    name = "permutation"
    title = "permutation test"
    shuffles = True

    samples: int = Field(200, ge=1, le=10_000)
    folds: int = Field(5, ge=2, le=100)

    def lay_out(self, sample: Sample, final: Split, rng: np.random.Generator) -> Layout:
        check_size(final, self.samples, "samples")
        rows, one_round = final.train, CrossValidation(folds=self.folds, repeats=1)
        splits = [replace(split, repeat=0) for split in one_round.lay_out(sample, final, rng).splits]
        origin = sample.origin.rows(rows)
        for repeat in range(1, self.samples + 1):
            y = sample.y.copy()
            y[rows] = shuffled(y[rows], origin, rng)
            layout = one_round.lay_out(replace(sample, y=y), final, rng)
            splits += [replace(split, repeat=repeat, outcome=y) for split in layout.splits]
        return Layout(splits)


def round_aucs(folds: Iterable[Predictions]) -> Floats:
    """Each round's mean AUC over its folds; the first is that of the true outcomes."""
    means = []
    for _, some in groupby((fold.scored() for fold in folds), lambda fold: fold.split.repeat):
        aucs = np.array([concordance(fold.y == 1, fold.score, fold.site) for fold in some])
        means.append(np.nan if np.isnan(aucs).all() else np.nanmean(aucs))
    return np.array(means)
