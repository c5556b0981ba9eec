"""One contrast of a study: what is planned for it, and then what the fits showed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from markerlab.cohort.cohort import Cohort, Sample
from markerlab.engine.task import Failure, Fit, Split
from markerlab.model.recipe import Recipe
from markerlab.validation.design import Design, Layout
from markerlab.validation.metrics import METRICS
from markerlab.validation.predictions import Predictions
from markerlab.validation.summary import Measured, summarise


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


@dataclass(frozen=True)
class Evidence:
    """A method is in `fits` or in `failures`, never in both."""

    setup: Setup
    fits: Mapping[str, Mapping[Split, Fit]]
    failures: Mapping[str, Failure]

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
