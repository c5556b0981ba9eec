"""What every design does. A design knows no method."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from markerlab.arrays import Flags, Ints
from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Split
from markerlab.errors import PlanError
from markerlab.planfile import Settings
from markerlab.stats.estimate import Estimate
from markerlab.stats.pooling import across_folds
from markerlab.validation.metrics import Metric
from markerlab.validation.predictions import Predictions, counts, merged

FEWEST = 2
"""Cases, and controls, that a training set needs: its inner folds must leave one of each."""
MOST_ROW_ROUNDS = 50_000_000
"""A design's rounds times its rows. Its splits, and each method's predictions on them, are held in memory."""


@dataclass(frozen=True)
class Layout:
    splits: list[Split]
    skipped: tuple[str, ...] = ()
    """Why each split that could not be made was left out."""


def shortage(sample: Sample, train: Ints) -> str:
    """Why no model can be fitted on these rows, if none can."""
    cases, controls = sample.counts(train)
    if min(cases, controls) >= FEWEST:
        return ""
    return f"{cases} cases and {controls} controls are left to train on, and a model needs {FEWEST} of each"


def check_size(final: Split, rounds: int, setting: str) -> None:
    if rounds > (most := max(MOST_ROW_ROUNDS // len(final.train), 2)):
        raise PlanError(
            f"{rounds:,} {setting} of {len(final.train):,} rows pass the limit of {MOST_ROW_ROUNDS:,} rows "
            f"in all, which are held in memory. Set `{setting}` to {most:,} or fewer.",
            (setting,),
        )


def joined(*notes: str) -> str:
    return "; ".join(dict.fromkeys(filter(None, notes)))


class Design(Settings):
    name: ClassVar[str]
    title: ClassVar[str]
    compares_across_sites: ClassVar[bool] = True
    """Whether one fit scores subjects of several sites."""
    shuffles: ClassVar[bool] = False
    """Whether it fits to shuffled outcomes. If so, its fits say nothing of performance and are kept apart."""

    def reserved(self, sample: Sample) -> Flags:
        """Rows that no other design and no final fit may use."""
        return np.zeros(len(sample.y), dtype=bool)

    def reports(self, metric: Metric, sites: int) -> bool:
        return not metric.across_sites or (self.compares_across_sites and sites > 1)

    @abstractmethod
    def lay_out(self, sample: Sample, final: Split, rng: np.random.Generator) -> Layout:
        """Split the development rows, which are `final.train`. Raises PlanError if they are too few."""

    def inflation(self, folds: list[Predictions]) -> float:
        """How many times too small a standard error is, if the merged test sets are taken as independent.

        This is Nadeau and Bengio's correction.
        """
        return math.sqrt(1 + sum(fold.test_to_train for fold in folds)) if len(folds) > 1 else 1.0

    def combine(self, metric: Metric, folds: list[Predictions]) -> Estimate:
        """One figure from the test sets: the mean of theirs, as scores of different fits do not compare."""
        if not metric.by_fold:
            return metric.clipped(metric.measure(merged(folds)).widened(self.inflation(folds), metric.scale))
        figures = [metric.measure(fold) for fold in folds]
        defined = [figure for figure in figures if figure.defined]
        if len(figures) == 1 or not defined:
            return figures[0] if len(figures) == 1 else Estimate(note=_why_none(folds, figures))
        ratio = float(np.mean([fold.test_to_train for fold in folds]))
        subjects = metric.subjects(*counts(folds)) if metric.subjects else None
        mean = across_folds(
            [figure.estimate for figure in defined], ratio, subjects=subjects, dependence=metric.dependence
        )
        if metric.follows_prevalence:
            every = merged(folds)
            least = metric.measure(every).se * math.sqrt(len(every.y) / sum(counts(folds)))
            mean = Estimate.wald(mean.estimate, least, mean.df) if least > mean.se else mean
        partial = f"from {len(defined)} of {len(figures)} splits" if len(defined) < len(figures) else ""
        return replace(metric.clipped(mean), note=joined(mean.note, partial))


def _why_none(folds: list[Predictions], figures: list[Estimate]) -> str:
    cases, controls = counts(folds)
    if not (cases and controls):
        return "no controls" if cases else "no cases"
    reasons = {figure.note for figure in figures}
    return reasons.pop() if len(reasons) == 1 else "no test set has both cases and controls of one site"
