import numpy as np
from pydantic import Field

from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Split
from markerlab.splits import holdout
from markerlab.validation.design import Design, Layout, check_size


class Holdout(Design):
    name = "holdout"
    title = "repeated holdout"

    test_share: float = Field(0.33, gt=0, lt=1)
    repeats: int = Field(20, ge=1, le=10_000)

    def lay_out(self, sample: Sample, final: Split, rng: np.random.Generator) -> Layout:
        check_size(final, self.repeats, "repeats")
        rows = final.train
        y, origin = sample.y[rows], sample.origin.rows(rows)
        drawn = (holdout(y, origin, self.test_share, rng) for _ in range(self.repeats))
        return Layout(
            [Split(rows[train], rows[test], repeat) for repeat, (train, test) in enumerate(drawn, 1)]
        )
