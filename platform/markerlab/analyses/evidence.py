"""One contrast of a study: what is planned for it, and then what the fits showed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from markerlab.arrays import Floats
from markerlab.cohort.cohort import Cohort, Sample
from markerlab.engine.task import Failure, Fit, Split
from markerlab.model.recipe import Recipe
from markerlab.validation.design import Design, Layout
from markerlab.validation.metrics import METRICS
from markerlab.validation.permutation import round_aucs
from markerlab.validation.predictions import Predictions, merged
from markerlab.validation.summary import Measured, paired, summarise

RARE = 0.02


@dataclass(frozen=True)
class Setup:
    """`recipes` are by the methods' labels; `designs` and `layouts` by the designs' names."""

    contrast: str
    cohort: Cohort
    sample: Sample
    recipes: Mapping[str, Recipe]
    designs: Mapping[str, Design]
    layouts: Mapping[str, Layout]
    final: Split
    primary: str
    compare_to: str | None
    seed: int
    primary_metric: str = "auc"
    shuffles: Mapping[str, Layout] = field(default_factory=dict)
    """The designs that shuffle outcomes. They are in neither `designs` nor `layouts`."""

    @property
    def limits(self) -> tuple[float, float]:
        """The study's fixed risk bands, the comparator's first.

        Without any, 0.1 and 0.7; or, for an outcome so rare that nobody's risk would reach those, its
        prevalence and ten times that.
        """
        for label in sorted(self.recipes, key=lambda label: label != self.compare_to):
            if (bands := self.recipes[label].bands) and bands.low is not None and bands.high is not None:
                return bands.low, bands.high
        stated = [recipe.prevalence for recipe in self.recipes.values() if recipe.prevalence]
        usual = max(stated or [self.sample.y[self.final.train].mean()])
        return (0.1, 0.7) if usual >= RARE else (float(f"{usual:.1g}"), float(f"{10 * usual:.1g}"))


@dataclass(frozen=True)
class Evidence:
    """A method is in `fits` or in `failures`, never in both."""

    setup: Setup
    fits: Mapping[str, Mapping[Split, Fit]]
    failures: Mapping[str, Failure]
    shuffled_fits: Mapping[str, Mapping[Split, Fit]] = field(default_factory=dict)
    """Those of `setup.shuffles`, which are never performance."""

    @cached_property
    def folds(self) -> dict[tuple[str, str], list[Predictions]]:
        """By method and design."""
        return {
            (method, design): [
                Predictions.of(self.setup.sample, split, fits[split]) for split in layout.splits
            ]
            for method, fits in self.fits.items()
            for design, layout in self.setup.layouts.items()
        }

    @cached_property
    def measured(self) -> dict[tuple[str, str], list[Measured]]:
        """By method and design."""
        return {
            (method, design): summarise(
                self.setup.designs[design], METRICS.values(), folds, self.setup.sample.sites
            )
            for (method, design), folds in self.folds.items()
        }

    @cached_property
    def primary(self) -> dict[str, list[Predictions]]:
        """By method: the primary design's test sets, less the subjects who have no score."""
        return {
            method: [fold.scored() for fold in self.folds[method, self.setup.primary]] for method in self.fits
        }

    @cached_property
    def held_out(self) -> dict[str, Predictions]:
        """Those test sets as one, for each method that scored both cases and controls."""
        every = {method: merged(folds) for method, folds in self.primary.items()}
        return {method: one for method, one in every.items() if 0 < one.y.sum() < len(one.y)}

    @cached_property
    def alike(self) -> dict[str, dict[str, Predictions]]:
        """`held_out` in sets that share their subjects, for curves that depend on the prevalence.

        If some method lacks scores, a second set has all the methods on the subjects that each one scored.
        """
        every = {method: merged(self.folds[method, self.setup.primary]) for method in self.held_out}
        scored = {method: ~np.isnan(one.score) for method, one in every.items()}
        whole = {method: one for method, one in every.items() if scored[method].all()}
        sets = {"all": whole} if whole else {}
        if len(whole) < len(every):
            common = np.logical_and.reduce(list(scored.values()))
            if len(set(next(iter(every.values())).y[common])) == 2:
                sets["scored by every method"] = {method: one.where(common) for method, one in every.items()}
        return sets

    @cached_property
    def inflation(self) -> float:
        """What standard errors from `held_out` must be multiplied by."""
        return self.setup.designs[self.setup.primary].inflation(next(iter(self.primary.values())))

    @cached_property
    def paired(self) -> dict[tuple[str, str], list[Predictions]]:
        """By method and design, with the comparator as rival. Empty if there is none, or it failed."""
        rival = self.setup.compare_to
        return {
            (method, design): paired(folds, self.folds[rival, design])
            for (method, design), folds in self.folds.items()
            if rival and rival in self.fits and method != rival
        }

    @cached_property
    def shuffled_aucs(self) -> dict[tuple[str, str], Floats]:
        """By method and design: the AUC of the true outcomes, then that of each shuffle."""
        return {
            (method, design): round_aucs(Predictions.of(self.setup.sample, s, fits[s]) for s in layout.splits)
            for method, fits in self.shuffled_fits.items()
            for design, layout in self.setup.shuffles.items()
        }

    def selections(self, method: str) -> list[list[str]]:
        """The features that each validation fit selected, if the method selects."""
        fits = self.fits[method].items()
        return [fit.selected for split, fit in fits if fit.selected is not None and not split.final]
