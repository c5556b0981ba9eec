"""Cross-validation inside a training set, which serves the search, the calibration and the cutoff."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from markerlab.arrays import Floats
from markerlab.cohort.cohort import Sample
from markerlab.methods.declaration import Estimator, Params
from markerlab.model.calibration import standardisation
from markerlab.model.estimating import (
    Prepared,
    Training,
    fit_estimator,
    prepare,
    prepare_training,
    row_scores,
)
from markerlab.model.recipe import INNER_FOLDS, Recipe
from markerlab.splits import inner_folds
from markerlab.stats.discrimination import concordance

MOST_BYTES_KEPT = 500_000_000
"""For a search. One setting alone needs a fold twice at most, and keeps a tenth of that."""


@dataclass(frozen=True)
class Trial:
    """One setting's estimators, and each training row's score from the one that did not see it."""

    params: Params
    estimators: Sequence[Estimator]
    scores: Floats


class InnerFolds:
    """Each fold is preprocessed once, however many settings are tried, unless the table is too large."""

    def __init__(self, recipe: Recipe, sample: Sample, response: str, seed: int) -> None:
        self._recipe, self._sample, self._response, self._seed = recipe, sample, response, seed
        k = recipe.search.folds if recipe.search else INNER_FOLDS
        self._splits = inner_folds(sample.y, sample.origin, k, np.random.default_rng(seed))
        self._kept: dict[int, tuple[Training, Prepared]] = {}
        self._latest: dict[int, Estimator] = {}
        self._subjects = [np.unique(sample.origin.index[test]) for _, test in self._splits]

    def _prepared(self, fold: int) -> tuple[Training, Prepared]:
        """A fold's training rows and held-out rows."""
        if fold in self._kept:
            return self._kept[fold]
        (train, test), table = self._splits[fold], self._sample.table
        training = prepare_training(self._recipe, self._sample.rows(train))
        both = training, prepare(self._recipe.method, training.preprocessor, table.rows(test))
        if table.values.nbytes * len(self._splits) <= MOST_BYTES_KEPT / (1 if self._recipe.search else 10):
            self._kept[fold] = both
        return both

    def _fit(self, fold: int, training: Training, params: Params) -> Estimator:
        method = self._recipe.method
        estimator = None
        if method.retune and fold in self._latest:
            wanted = {**params, **method.unless_final}
            estimator = method.retune(self._latest[fold], wanted, training.rows.X, training.y)
        if estimator is None:
            estimator = fit_estimator(method, params, training, self._seed)
        self._latest[fold] = estimator
        return estimator

    def try_out(self, params: Params) -> Trial:
        estimators, scores = [], np.empty(len(self._sample.y))
        for fold, (_, test) in enumerate(self._splits):
            training, held_out = self._prepared(fold)
            estimators.append(self._fit(fold, training, params))
            scores[test] = row_scores(estimators[-1], self._response, held_out)
            del training, held_out  # before the next fold is copied
        return Trial(params, estimators, scores)

    def auc(self, trial: Trial) -> float:
        """Mean within-fold AUC among subjects of one site; across sites only if no site has both classes."""
        origin = self._sample.origin
        case, site, score = (
            self._sample.y[origin.first] == 1,
            origin.site[origin.first],
            origin.mean(trial.scores),
        )
        scored = [subjects[~np.isnan(score[subjects])] for subjects in self._subjects]
        for strata in (site, np.zeros_like(site)):
            aucs = np.array([concordance(case[fold], score[fold], strata[fold]) for fold in scored])
            if not np.isnan(aucs).all():
                return float(np.nanmean(aucs))
        return np.nan

    def log_loss(self, trial: Trial) -> float:
        origin = self._sample.origin
        y, risk = self._sample.y[origin.first], origin.mean(trial.scores).clip(1e-15, 1 - 1e-15)
        return -float(np.nanmean(xlogy(y, risk) + xlogy(1 - y, 1 - risk)))

    def standardised(self, trial: Trial) -> Floats:
        """Scores on the scale of each fit's own training rows, since fits differ in scale."""
        scores = trial.scores.copy()
        for fold, (_, test) in enumerate(self._splits):
            own = row_scores(trial.estimators[fold], self._response, self._prepared(fold)[0].rows)
            centre, spread = standardisation(own)
            scores[test] = (scores[test] - centre) / spread
        return scores
