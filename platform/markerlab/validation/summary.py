"""A design's figures for one method: overall and by site, alone or against a comparator."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from markerlab.stats.discrimination import auc_influence
from markerlab.stats.estimate import Estimate
from markerlab.stats.multiplicity import simultaneous_tail
from markerlab.validation.design import Design, joined
from markerlab.validation.metrics import Metric
from markerlab.validation.predictions import Predictions, counts

FEWEST = 5
"""Subjects that a summary of risks needs, so that it gives away none of theirs."""


@dataclass(frozen=True)
class Measured:
    """`site` is empty for the overall figure. `n` counts the subjects with a score."""

    site: str
    metric: str
    figure: Estimate
    n: int
    cases: int


def _measure(
    design: Design, site: str, metrics: Iterable[Metric], folds: list[Predictions]
) -> Iterator[Measured]:
    scored = [fold.scored() for fold in folds]
    cases, controls = counts(scored)
    unscored = sum(counts(folds)) - cases - controls
    for metric in metrics:
        withheld = metric.shows_risks and 0 < cases + controls < FEWEST
        figure = Estimate(note=f"under {FEWEST} subjects") if withheld else design.combine(metric, scored)
        note = joined(figure.note, f"{unscored} subjects have no score" if unscored else "")
        yield Measured(site, metric.name, replace(figure, note=note), cases + controls, cases)


def summarise(
    design: Design, metrics: Iterable[Metric], folds: list[Predictions], sites: Sequence[str]
) -> list[Measured]:
    metrics = [metric for metric in metrics if design.reports(metric, len(sites))]
    figures = list(_measure(design, "", metrics, folds))
    for code in np.unique(np.concatenate([fold.site for fold in folds])) if len(sites) > 1 else ():
        here = [fold.where(fold.site == code) for fold in folds if code in fold.site]
        figures += _measure(design, sites[code], [m for m in metrics if not m.across_sites], here)
    return figures


def paired(folds: Sequence[Predictions], rivals: Sequence[Predictions]) -> list[Predictions]:
    return [replace(fold, rival=rival) for fold, rival in zip(folds, rivals, strict=True)]


def selection_tail(metric: Metric, methods: Sequence[list[Predictions]]) -> float:
    """The tail for each method's bound, if the best is to be picked. Methods that err alike cost less.

    How alike is known for the AUC only; for another metric they count as independent.
    """
    if metric.name != "auc" or len(methods) < 2:
        return simultaneous_tail(np.eye(max(len(methods), 1)))
    subjects = 1 + max(fold.subject.max(initial=0) for folds in methods for fold in folds)
    influence = np.zeros((len(methods), subjects))
    for own, folds in zip(influence, methods, strict=True):
        for fold in folds:
            own[fold.subject] += auc_influence(fold.y == 1, fold.score, fold.site)
    influence /= np.maximum(np.linalg.norm(influence, axis=1, keepdims=True), 1e-12)
    correlation = influence @ influence.T
    np.fill_diagonal(correlation, 1)
    return simultaneous_tail(correlation)
