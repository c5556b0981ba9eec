import numpy as np
import pandas as pd
from pydantic import Field

from markerlab.analyses.analysis import Extra, Tables
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.descriptive import Descriptive
from markerlab.analyses.evidence import Evidence
from markerlab.analyses.single_features import separation


class FeatureSimilarity(Descriptive):
    name = "feature_similarity"
    title = "Similarity of features"
    caption = (
        "Spearman's correlations among the features that best separate cases from controls, and their "
        "dendrogram by average linkage on one minus the correlation. An undefined correlation is blank, and "
        "counts as zero in the dendrogram."
    )
    order = 62

    top: int = Field(20, ge=2, le=100)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        from scipy.cluster.hierarchy import linkage

        subjects = self.subjects(evidence.setup)
        best = np.argsort(-separation(subjects.table.values, subjects), kind="stable")[: self.top]
        if len(best) < 2:
            return {}
        names = np.array(subjects.table.names)[best]
        r = pd.DataFrame(subjects.table.values[:, best]).corr("spearman", min_periods=5).to_numpy()
        merges = linkage((1 - np.nan_to_num(r)).clip(0)[np.triu_indices(len(r), 1)], "average")
        pairs = {"feature": names.repeat(len(r)), "other": np.tile(names, len(r)), "correlation": r.ravel()}
        return {
            "feature_correlations": pd.DataFrame(pairs),
            "feature_dendrogram": pd.DataFrame(merges, columns=["left", "right", "distance", "features"]),
        }

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        from scipy.cluster.hierarchy import dendrogram

        pairs, merges = tables["feature_correlations"], tables["feature_dendrogram"].to_numpy(float)
        names, tree = pairs["feature"].unique(), dendrogram(merges, no_plot=True)
        order, ticks = tree["leaves"], np.arange(len(names))
        labels = [name if len(name) <= 32 else f"{name[:20]}…{name[-11:]}" for name in names[order]]
        side = 1.2 + 0.18 * len(names) + 0.06 * max(map(len, labels))
        with canvas.figure("feature_similarity", (side * 0.75 + 0.6, side), 2, width_ratios=[1, 3]) as panels:
            branches, grid = panels
            for across, height in zip(tree["icoord"], tree["dcoord"], strict=True):
                branches.plot(
                    height, (np.array(across) - 5) / 10, color="0.25", linewidth=1
                )  # leaves are 10 apart
            branches.set(xlabel="1 - correlation", yticks=[], ylim=(len(names) - 0.5, -0.5))
            branches.set_xlim(branches.get_xlim()[1], 0)
            branches.spines["left"].set_visible(False)
            r = pairs["correlation"].to_numpy().reshape(len(names), -1)[np.ix_(order, order)]
            image = grid.imshow(r, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
            grid.set_xticks(ticks, labels, rotation=90)
            grid.set_yticks(ticks, labels)
            grid.figure.colorbar(image, label="Correlation", shrink=0.6)
