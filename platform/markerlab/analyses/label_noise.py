from collections.abc import Hashable
from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from markerlab.analyses.analysis import Extra, Tables
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.curves import draw_curves
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.analyses.refitting import FIGURES, Refitting
from markerlab.arrays import Ints
from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Split, Task
from markerlab.fingerprint import derive_seed
from markerlab.stats.discrimination import concordance

Share = Annotated[float, Field(ge=0, le=1)]
AGAINST = {"randomised": "Judged by the randomised labels", "true": "Judged by the true labels"}


def randomised(sample: Sample, share: float, rng: np.random.Generator) -> Ints:
    """Each row's outcome after a share of each site's subjects have shuffled theirs among themselves."""
    origin = sample.origin
    y, site = sample.y[origin.first], origin.site[origin.first]
    for code in np.unique(site):
        here = np.flatnonzero(site == code)
        chosen = rng.choice(here, round(share * len(here)), replace=False)
        y[chosen] = rng.permutation(y[chosen])
    return y[origin.index]


class LabelNoise(Refitting):
    name = "label_noise"
    title = "Randomised labels"
    caption = (
        "A share of the subjects shuffle their outcomes within their site, and the method is fitted afresh. "
        "A real signal decays to an AUC of 0.5 when all have. Bands are 95% intervals over splits."
    )
    order = 73

    shares: tuple[Share, ...] = Field((0, 0.2, 0.4, 0.6, 0.8, 1), min_length=1, max_length=101)

    def _noisy_splits(self, setup: Setup, share: float) -> list[Split]:
        """Each repeat has its own noise, and splits that are stratified by it."""
        rows, splits = setup.final.train, []
        once = self.model_copy(update={"repeats": 1})
        for repeat in range(1, self.repeats + 1):
            seed, y = derive_seed(setup.seed, self.name, repeat), setup.sample.y.copy()
            y[rows] = randomised(setup.sample.rows(rows), share, np.random.default_rng(seed))
            noisy = replace(setup, seed=seed, sample=replace(setup.sample, y=y))
            splits += [replace(split, repeat=repeat, outcome=y) for split in once.splits(noisy)]
        return splits

    def tasks(self, setup: Setup) -> dict[Hashable, list[Task]]:
        splits = {share: self._noisy_splits(setup, share) for share in sorted(self.shares)}
        return {
            (label, share): [Task(recipe, split, setup.seed) for split in splits[share]]
            for label, recipe in self.recipes(setup).items()
            for share in splits
        }

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        sample, rows = evidence.setup.sample, []
        for group, done in extra.items():
            assert isinstance(group, tuple)
            for against in AGAINST:
                aucs = []
                for task, fit in done:
                    split, scored = task.split, ~np.isnan(fit.score)
                    y = sample.y if against == "true" or split.outcome is None else split.outcome
                    first = split.test[sample.origin.rows(split.test).first][scored]
                    aucs.append(concordance(y[first] == 1, fit.score[scored], sample.origin.site[first]))
                rows.append((*group, against, *self.mean_auc(evidence.setup, aucs)))
        columns = ["method", "share", "labels", *FIGURES[:3]]
        return {"label_noise": pd.DataFrame(rows, columns=columns).astype({"share": float})} if rows else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        table = tables["label_noise"]
        with canvas.figure("label_noise", (3.8, 3.2), 2, sharey=True) as panels:
            for axes, (against, title) in zip(panels, AGAINST.items(), strict=True):
                axes.axhline(0.5, color="0.7", linestyle=":")
                draw_curves(axes, canvas, table[table["labels"] == against], "share", "auc")
                axes.set(title=title, xlabel="Share of labels randomised")
            canvas.legend(panels[0], list(table["method"].unique()))
