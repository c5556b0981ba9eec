from collections.abc import Hashable

import numpy as np
import pandas as pd

from markerlab.analyses.analysis import Extra, Tables
from markerlab.analyses.canvas import COLOURS, Canvas, wrapped
from markerlab.analyses.descriptive import Descriptive
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.engine.task import Task
from markerlab.errors import PlanError
from markerlab.methods.declaration import Preprocessing
from markerlab.model.preprocessing import Preprocessor

BINS = 8
REACH = 3
"""The grid spans this many standard deviations either way; the outer cells take whatever lies beyond."""


class Pca(Descriptive):
    name = "pca"
    title = "Principal components"
    caption = (
        "The first two components of the standardised features, found without the outcome. Subjects are "
        "counted in a coarse grid: a circle's area is the number in its cell."
    )
    order = 63

    log: bool = False

    def tasks(self, setup: Setup) -> dict[Hashable, list[Task]]:
        table = self.subjects(setup).table
        if self.log and (negative := (table.values < 0).any(axis=0)).any():
            name = table.names[negative.argmax()]
            raise PlanError(f"'{name}' has negative values, which have no logarithm. Remove `log`.", ("log",))
        return {}

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        from sklearn.decomposition import PCA

        subjects = self.subjects(evidence.setup)
        X = Preprocessor.fit(subjects.table, Preprocessing(), subjects.table.names * self.log)[1]
        if X.any(axis=0).sum() < 2:
            return {}
        pca = PCA(2, whiten=True, random_state=0).fit(X)
        width = 2 * REACH / BINS
        cell = (np.floor(pca.transform(X) / width) + 0.5) * width
        cells = pd.DataFrame(cell.clip(width / 2 - REACH, REACH - width / 2), columns=["pc1", "pc2"])
        cells.insert(0, "level", np.array(subjects.contract.outcome.levels)[subjects.level])
        loadings = {"feature": subjects.table.names, "pc1": pca.components_[0], "pc2": pca.components_[1]}
        return {
            "pca": cells.groupby(["level", "pc1", "pc2"]).size().reset_index(name="subjects"),
            "pca_variance": pd.DataFrame({"component": [1, 2], "share": pca.explained_variance_ratio_}),
            "pca_loadings": pd.DataFrame(loadings),
        }

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        levels, most = tables["pca"].groupby("level"), tables["pca"]["subjects"].max()
        x, y = (
            f"PC{n} ({share:.0%} of variance), SD"
            for n, share in enumerate(tables["pca_variance"]["share"], 1)
        )
        with canvas.figure("pca", (2.8, 3), len(levels), sharex=True, sharey=True) as panels:
            for axes, (level, cells) in zip(panels, levels, strict=True):
                axes.axhline(0, color="0.85", linewidth=1, zorder=0)
                axes.axvline(0, color="0.85", linewidth=1, zorder=0)
                axes.scatter(cells["pc1"], cells["pc2"], 300 * cells["subjects"] / most, COLOURS[0], lw=0)
                title = wrapped(f"{level} (n = {cells['subjects'].sum():,})")
                axes.set(title=title, xlabel=x, xlim=(-REACH, REACH), ylim=(-REACH, REACH))
            panels[0].set_ylabel(y)
