"""What the analyses that refit a method share: which methods, on which splits, and how figures combine."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field

from markerlab.analyses.analysis import Analysis
from markerlab.analyses.evidence import Setup
from markerlab.engine.task import Probe, Split, Task
from markerlab.errors import PlanError, suggest
from markerlab.fingerprint import derive_seed
from markerlab.model.recipe import Recipe
from markerlab.planfile import Several
from markerlab.stats.pooling import across_folds
from markerlab.validation.cv import CrossValidation
from markerlab.validation.design import shortage
from markerlab.validation.holdout import Holdout
from markerlab.validation.metrics import METRICS

FIGURES = ["auc", "auc_lower", "auc_upper", "accuracy", "accuracy_lower", "accuracy_upper"]


class Refitting(Analysis):
    """Repeated cross-validation of the development rows or, with `test_share`, repeated holdout."""

    methods: Several[str] | None = Field(None, min_length=1)
    folds: int = Field(5, ge=2, le=100)
    repeats: int = Field(5, ge=1, le=1000)
    test_share: float | None = Field(None, gt=0, lt=1)

    def unfit(self, recipe: Recipe) -> str:
        """Why the analysis does not apply to a method, if it does not."""
        return ""

    def recipes(self, setup: Setup) -> dict[str, Recipe]:
        for label in self.methods or ():
            if label not in setup.recipes:
                raise PlanError(
                    f"There is no method '{label}'. {suggest(label, setup.recipes)}", ("methods",)
                )
        reasons = {label: self.unfit(setup.recipes[label]) for label in self.methods or setup.recipes}
        if (any if self.methods else all)(reasons.values()):
            label = max(reasons, key=lambda label: bool(reasons[label]))
            raise PlanError(f"'{label}' {reasons[label]}. Give {self.name} another method, or remove it.")
        return {label: setup.recipes[label] for label, reason in reasons.items() if not reason}

    def splits(self, setup: Setup) -> list[Split]:
        """With the same settings as the study's own design, they are that design's splits."""
        sample = setup.sample
        design = (
            Holdout(test_share=self.test_share, repeats=self.repeats)
            if self.test_share
            else CrossValidation(folds=self.folds, repeats=self.repeats)
        )
        rng = np.random.default_rng(derive_seed(setup.seed, design.name))
        splits = design.lay_out(sample, setup.final, rng).splits
        for split in splits:
            if reason := shortage(sample, split.train):
                raise PlanError(f"In one split, {reason}. Hold out fewer subjects.")
        return splits

    def in_every_split(self, setup: Setup, probe: Callable[[Recipe], Probe]) -> dict[Hashable, list[Task]]:
        splits = self.splits(setup)
        return {
            label: [Task(recipe, split, setup.seed, probe(recipe)) for split in splits]
            for label, recipe in self.recipes(setup).items()
        }

    def _mean(self, values: ArrayLike, subjects: float) -> list[float]:
        known = np.asarray(values)[~np.isnan(values)]
        if not len(known):
            return [np.nan] * 3
        tested = self.test_share or 1 / self.folds
        mean = across_folds(
            known, tested / (1 - tested), subjects=subjects, dependence=METRICS["auc"].dependence
        )
        return [mean.estimate, mean.lower, mean.upper]

    def mean_auc(self, setup: Setup, aucs: ArrayLike) -> list[float]:
        """The mean over splits, and its interval."""
        subjects = METRICS["auc"].subjects
        assert subjects
        return self._mean(aucs, subjects(*setup.sample.counts(setup.final.train)))

    def figures(self, setup: Setup, by_split: Sequence[Sequence[Sequence[float]]]) -> pd.DataFrame:
        """A row for each panel, from each split's AUC and accuracy of each panel."""
        subjects = sum(setup.sample.counts(setup.final.train))
        rows = [
            [*self.mean_auc(setup, aucs), *self._mean(accuracies, subjects)]
            for aucs, accuracies in np.transpose(by_split, (1, 2, 0))
        ]
        return pd.DataFrame(rows, columns=FIGURES)
