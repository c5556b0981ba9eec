import numpy as np
import pandas as pd
from pydantic import Field

from markerlab.analyses.analysis import Extra, Tables
from markerlab.analyses.canvas import COLOURS, Canvas
from markerlab.analyses.descriptive import Descriptive
from markerlab.analyses.evidence import Evidence
from markerlab.analyses.label_noise import randomised
from markerlab.analyses.single_features import aucs_and_z
from markerlab.fingerprint import derive_seed


class FeatureAuc(Descriptive):
    name = "feature_auc"
    title = "Each feature's AUC, under true and shuffled labels"
    caption = (
        "A point is a feature; its AUC is taken in the better direction. The horizontal spread "
        "is what chance alone gives. Coloured features beat the best of all features in at least 95% of "
        "shuffles, which allows for their number."
    )
    order = 60
    shown = ("feature_auc_counts",)

    shuffles: int = Field(200, ge=19, le=2000)
    min_auc: float = Field(0.6, gt=0.5, lt=1)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        subjects = self.subjects(evidence.setup)
        rng = np.random.default_rng(derive_seed(evidence.setup.seed, self.name))
        labellings = np.array([subjects.y, *(randomised(subjects, 1, rng) for _ in range(self.shuffles))])
        auc, z = aucs_and_z(subjects.table.values, subjects.origin.site, labellings)
        oriented, best_by_chance = np.maximum(auc, 1 - auc), np.abs(z[1:]).max(axis=1)
        as_good = (best_by_chance[:, None] >= np.abs(z[0]) - 1e-9).sum(axis=0)
        table = pd.DataFrame(
            {
                "feature": subjects.table.names,
                "auc": oriented[0],
                "higher_in": np.select([auc[0] > 0.5, auc[0] < 0.5], ["cases", "controls"], ""),
                "shuffled_auc": oriented[1],
                "familywise_p": (1 + as_good) / (1 + self.shuffles),
                "note": np.where(np.isnan(auc[0]), "no site has it for a case and a control", ""),
            }
        )
        above = (oriented > self.min_auc).sum(axis=1)
        counts = {
            "features": len(table),
            "min_auc": self.min_auc,
            "above_with_true_labels": above[0],
            "above_when_shuffled": above[1:].mean(),
            "beyond_chance": (table["familywise_p"] <= 0.05).sum(),
        }
        ordered = table.sort_values("auc", ascending=False, kind="stable")
        return {"feature_auc": ordered, "feature_auc_counts": pd.DataFrame([counts])}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        table = tables["feature_auc"]
        with canvas.figure("feature_auc", (4.2, 4)) as (axes,):
            colours = np.where(table["familywise_p"] <= 0.05, COLOURS[1], "#999999")
            axes.scatter(table["shuffled_auc"], table["auc"], 9, colours, rasterized=len(table) > 500)
            axes.axhline(self.min_auc, color="0.4", linestyle=":")
            axes.axvline(self.min_auc, color="0.4", linestyle=":")
            limits = 0.49, max(axes.get_xlim()[1], axes.get_ylim()[1])
            axes.set(xlabel="AUC, labels shuffled", ylabel="AUC, true labels", xlim=limits, ylim=limits)
