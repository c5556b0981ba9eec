"""A recipe and training rows become a model. Nothing here sees any other row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from markerlab.arrays import Floats
from markerlab.cohort.cohort import Sample
from markerlab.errors import FitError
from markerlab.model.calibration import Calibration, standardisation
from markerlab.model.estimating import fit_estimator, prepare_training, row_scores
from markerlab.model.inner import InnerFolds
from markerlab.model.model import Model, TrainedOn
from markerlab.model.recipe import Recipe
from markerlab.model.search import search
from markerlab.stats.discrimination import youden_cutoff


@dataclass(frozen=True)
class Fitted:
    model: Model
    trials: list[dict[str, Any]]
    X: Floats
    """The training rows as the estimator saw them."""


def _trained_on(sample: Sample) -> TrainedOn:
    sites = tuple(sample.sites[code] for code in np.unique(sample.origin.site))
    files = tuple(file for file in sample.files if set(file.sites) & set(sites))
    return TrainedOn(sites, files, *sample.counts(np.arange(len(sample.y))))


def fit_model(recipe: Recipe, sample: Sample, seed: int) -> Fitted:
    method, origin = recipe.method, sample.origin
    sample = replace(sample, table=sample.table.select(recipe.inputs))
    # A risk learned from rows follows the rows' prevalence, which replicates can tilt from the subjects'.
    own_risk = method.gives_risk and not (method.learns and sample.replicated)
    response = "predict_proba" if own_risk else method.response

    folds, params = None, recipe.params
    trials: list[dict[str, Any]] = []
    if recipe.needs_inner_fits(repeated_rows=len(origin.first) < len(sample.y)):
        folds = InnerFolds(recipe, sample, response, seed)
        if recipe.search:
            best, trials = search(recipe, folds, recipe.search.trials, own_risk, seed)
        else:
            best = folds.try_out(params)
        params = best.params
    training = prepare_training(recipe, sample)
    estimator = fit_estimator(method, params, training, seed)

    # `honest` holds, for each training row, a score from a fit that did not see it.
    centre, spread = 0.0, 1.0
    if folds and own_risk:
        honest = best.scores
    elif folds:
        centre, spread = standardisation(row_scores(estimator, response, training.rows))
        honest = centre + spread * folds.standardised(best)
    else:
        own = method.out_of_bag
        honest = own(estimator, training.rows.X) if own else row_scores(estimator, response, training.rows)
        centre, spread = standardisation(honest)
    score = origin.mean(honest)
    y, score = sample.y[origin.first][~np.isnan(score)], score[~np.isnan(score)]
    if len(np.unique(y)) < 2:
        raise FitError("No training case, or no training control, has a score, so there can be no cutoff.")
    calibration = None if own_risk else Calibration.fit(y, (score - centre) / spread, centre, spread)
    cutoff = youden_cutoff(y, score) if method.cutoff is None else method.cutoff
    model = Model(
        method,
        params,
        sample.contract,
        training.preprocessor,
        estimator,
        response,
        calibration,
        cutoff,
        recipe.bands,
        _trained_on(sample),
    )
    return Fitted(model, trials, np.asarray(training.rows.X))
