"""A recipe and training rows become a model. Nothing here sees any other row."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import logit

from markerlab.arrays import Floats
from markerlab.cohort.cohort import Sample
from markerlab.errors import FitError
from markerlab.model.calibration import Calibration, standardisation
from markerlab.model.estimating import fit_estimator, prepare_training, row_scores
from markerlab.model.inner import InnerFolds
from markerlab.model.model import Model, TrainedOn, combined, content_checksum
from markerlab.model.recipe import Recipe
from markerlab.model.search import search
from markerlab.stats.discrimination import youden_cutoff


@dataclass(frozen=True)
class Fitted:
    model: Model
    trials: list[dict[str, Any]]
    honest: Floats
    """Each training subject's score from a fit that did not see that subject, on this model's scale."""
    embeds_rows: bool
    """Looked into only for a final model."""


def _trained_on(sample: Sample, final: bool) -> TrainedOn:
    sites = tuple(sample.sites[code] for code in np.unique(sample.origin.site))
    files = tuple(file for file in sample.files if set(file.sites) & set(sites))
    values, site = sample.table.values, sample.origin.site
    parts = [*(site == code for code in np.unique(site)), site >= 0] if final else []
    contents = tuple(dict.fromkeys(content_checksum(values[rows]) for rows in parts))
    return TrainedOn(sites, files, *sample.counts(np.arange(len(sample.y))), sample.contrast, contents)


def _fit_one(recipe: Recipe, sample: Sample, seed: int, final: bool) -> Fitted:
    method, origin = recipe.method, sample.origin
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
    estimator = fit_estimator(method, params, training, seed, final=final)

    centre, spread = 0.0, 1.0
    if folds and own_risk:
        by_row = best.scores
    elif folds:
        centre, spread = standardisation(row_scores(estimator, response, training.rows))
        by_row = centre + spread * folds.standardised(best)
    else:
        own = method.out_of_bag
        by_row = own(estimator, training.rows.X) if own else row_scores(estimator, response, training.rows)
        centre, spread = standardisation(by_row)
    honest = origin.mean(by_row)
    y, score = sample.y[origin.first][~np.isnan(honest)], honest[~np.isnan(honest)]
    if len(np.unique(y)) < 2:
        raise FitError(
            "No training case, or no training control, has a score, so there can be no cutoff. "
            "If only one site measured its inputs, use designs that train on that site, such as `cv`."
        )
    model = Model(
        method,
        params,
        sample.contract,
        training.preprocessor,
        estimator,
        response,
        None if own_risk else Calibration.fit(y, (score - centre) / spread, centre, spread),
        youden_cutoff(y, score) if method.cutoff is None else method.cutoff,
        _trained_on(sample, final),
        shift=float(logit(recipe.prevalence) - logit(y.mean())) if recipe.prevalence else 0.0,
    )
    if recipe.bands:
        model = replace(model, bands=recipe.bands.limits(y, model.risk(score)))
    return Fitted(model, trials, honest, final and method.embeds_rows(estimator, np.asarray(training.rows.X)))


def _fit_member(recipe: Recipe, sample: Sample, seed: int, final: bool) -> Fitted:
    if recipe.controls is None:
        return fit_model(recipe, sample, seed, final=final)
    # A case whose outcome was shuffled or flipped is a control of every equation.
    own = (sample.y == 1) | np.isin(sample.level, [*recipe.controls, *sample.contrast[0]])
    fitted = fit_model(recipe, sample.rows(own), seed, final=final)
    honest = fitted.model.score(sample.table, sample.origin)  # honest for the classes that it never saw
    honest[own[sample.origin.first]] = fitted.honest
    return replace(fitted, honest=honest)


def fit_model(
    recipe: Recipe, sample: Sample, seed: int, *, final: bool = False, ready: Mapping[str, Fitted] = {}
) -> Fitted:
    """`ready` holds, by label, the members that are already fitted on these rows."""
    sample = replace(sample, table=sample.table.select(recipe.inputs))
    if not recipe.members:
        return _fit_one(recipe, sample, seed, final)
    parts = {
        label: ready.get(label) or _fit_member(member, sample, seed, final)
        for label, member in recipe.members.items()
    }
    members = {label: part.model for label, part in parts.items()}
    scores = combined(recipe.method, members, [part.honest for part in parts.values()])
    subjects = replace(sample.rows(sample.origin.first), table=scores, replicated=False)
    top = _fit_one(replace(recipe, inputs=scores.names), subjects, seed, final)
    embeds_rows = any(part.embeds_rows for part in parts.values())
    model = replace(top.model, members=members, trained_on=_trained_on(sample, final))
    return replace(top, model=model, embeds_rows=embeds_rows)
