import numpy as np
from pydantic import Field

from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Split
from markerlab.errors import PlanError
from markerlab.splits import folds
from markerlab.validation.design import Design, Layout, check_size


class CrossValidation(Design):
    name = "cv"
    title = "cross-validation"

    folds: int = Field(5, ge=2, le=1000)
    repeats: int = Field(10, ge=1, le=10_000)

    def lay_out(self, sample: Sample, final: Split, rng: np.random.Generator) -> Layout:
        check_size(final, self.repeats, "repeats")
        rows = final.train
        cases, controls = sample.counts(rows)
        if min(cases, controls) < self.folds:
            raise PlanError(
                f"{self.folds} folds need {self.folds} cases and {self.folds} controls, and there are "
                f"{cases} cases and {controls} controls. Use fewer folds, or more subjects."
            )
        y, origin = sample.y[rows], sample.origin.rows(rows)
        return Layout(
            [
                Split(rows[train], rows[test], repeat, fold)
                for repeat in range(1, self.repeats + 1)
                for fold, (train, test) in enumerate(folds(y, origin, self.folds, rng), 1)
            ]
        )
