"""Cross-validation inside a training set, which serves the search, the calibration and the cutoff."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from markerlab.arrays import Floats
from markerlab.cohort.cohort import Sample
from markerlab.methods.declaration import Estimator, Params
from markerlab.model.calibration import standardisation
from markerlab.model.estimating import fit_estimator, prepare, prepare_training, row_scores
from markerlab.model.recipe import INNER_FOLDS, Recipe
from markerlab.splits import inner_folds
from markerlab.stats.discrimination import concordance


@dataclass(frozen=True)
class Trial:
    """One setting's estimators, and each training row's score from the one that did not see it."""

    params: Params
    estimators: Sequence[Estimator]
    scores: Floats


class InnerFolds:
    """Each fold is preprocessed once, however many settings are tried."""

    def __init__(self, recipe: Recipe, sample: Sample, response: str, seed: int) -> None:
        self._method, self._sample, self._response, self._seed = recipe.method, sample, response, seed
        k = recipe.search.folds if recipe.search else INNER_FOLDS
        splits = inner_folds(sample.y, sample.origin, k, np.random.default_rng(seed))
        self._tests = [test for _, test in splits]
        self._trainings = [prepare_training(recipe, sample.rows(train)) for train, _ in splits]
        self._held_out = [
            prepare(recipe.method, training.preprocessor, sample.table.rows(test))
            for training, test in zip(self._trainings, self._tests, strict=True)
        ]
        self._latest: dict[int, Estimator] = {}
        self._subjects = [np.unique(sample.origin.index[test]) for test in self._tests]

    def _fit(self, fold: int, params: Params) -> Estimator:
        method, training = self._method, self._trainings[fold]
        if method.retune and fold in self._latest:
            wanted = {**params, **method.unless_final}
            if (
                retuned := method.retune(self._latest[fold], wanted, training.rows.X, training.y)
            ) is not None:
                return retuned
        self._latest[fold] = fit_estimator(method, params, training, self._seed)
        return self._latest[fold]

    def try_out(self, params: Params) -> Trial:
        estimators = [self._fit(fold, params) for fold in range(len(self._tests))]
        scores = np.empty(len(self._sample.y))
        for estimator, test, rows in zip(estimators, self._tests, self._held_out, strict=True):
            scores[test] = row_scores(estimator, self._response, rows)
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
        for estimator, training, test in zip(trial.estimators, self._trainings, self._tests, strict=True):
            centre, spread = standardisation(row_scores(estimator, self._response, training.rows))
            scores[test] = (scores[test] - centre) / spread
        return scores
