import numpy as np
from pydantic import Field

from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Split
from markerlab.errors import PlanError
from markerlab.splits import resample
from markerlab.validation.design import Design, Layout, check_size, shortage

DRAWS_PER_SAMPLE = 20


class Bootstrap(Design):
    """Its figures are out of bag: each fit is tested on the subjects that its sample left out."""

    name = "bootstrap"
    title = "out-of-bag bootstrap"

    samples: int = Field(200, ge=2, le=10_000)

    def lay_out(self, sample: Sample, final: Split, rng: np.random.Generator) -> Layout:
        check_size(final, self.samples, "samples")
        rows, splits = final.train, list[Split]()
        y, origin = sample.y[rows], sample.origin.rows(rows)
        for _ in range(DRAWS_PER_SAMPLE * self.samples):
            train, test = resample(y, origin, rng)
            if len(test) and not shortage(sample, rows[train]):
                splits.append(Split(rows[train], rows[test], len(splits) + 1, score_train=True))
            if len(splits) == self.samples:
                return Layout(splits)
        cases, controls = sample.counts(rows)
        raise PlanError(f"{cases} cases and {controls} controls are too few to resample. Add subjects.")
