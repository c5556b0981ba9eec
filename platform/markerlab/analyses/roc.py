from itertools import groupby

import numpy as np
import pandas as pd

from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.evidence import Evidence
from markerlab.arrays import Floats
from markerlab.stats.discrimination import roc_curve, strata
from markerlab.validation import DESIGNS
from markerlab.validation.predictions import Predictions

FALSE_POSITIVES = np.linspace(0, 1, 101)


def _on_grid(folds: list[Predictions]) -> Floats | None:
    """One repeat's curve: those of the sites, weighted by their pairs as in the AUC.

    A fold has too few controls per site to show high specificities without flattering them, so folds are
    joined, on the risk scale that they share.
    """
    y, site, score, risk = (
        np.concatenate([getattr(f, part) for f in folds]) for part in ("y", "site", "score", "risk")
    )
    fold = np.repeat(np.arange(len(folds)), [len(f.y) for f in folds])
    curves, pairs = [], []
    for cases, controls in strata(y == 1, site):
        here = cases | controls
        curve = roc_curve(y[here], (risk if np.ptp(fold[here]) else score)[here])
        # The nudge reads a vertical step at its top, whatever the rounding.
        curves.append(np.interp(FALSE_POSITIVES + 1e-12, 1 - curve.specificity, curve.sensitivity))
        pairs.append(cases.sum() * controls.sum())
    return np.average(curves, axis=0, weights=pairs) if curves else None


class Roc(Analysis):
    name = "roc"
    title = "ROC curves"
    caption = "Sensitivity at each hundredth of specificity, averaged over sites and repeats."
    order = 20
    always = True

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        parts = []
        for (method, design), folds in evidence.folds.items():
            repeats = groupby((fold.scored() for fold in folds), lambda fold: fold.split.repeat)
            if curves := [curve for _, some in repeats if (curve := _on_grid(list(some))) is not None]:
                points = {
                    "specificity": (1 - FALSE_POSITIVES).round(2),
                    "sensitivity": np.mean(curves, axis=0),
                }
                parts.append(pd.DataFrame({"method": method, "design": design, **points}))
        return {"roc": pd.concat(parts)} if parts else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        designs = tables["roc"].groupby("design", sort=False)
        with canvas.figure("roc", (3.8, 3.8), len(designs), 2 if len(designs) == 4 else 3) as panels:
            for axes, (design, curves) in zip(panels, designs, strict=True):
                axes.plot([0, 1], [0, 1], color="0.7", linestyle=":")
                for method, curve in curves.groupby("method", sort=False):
                    x, y = np.r_[0, 1 - curve["specificity"]], np.r_[0, curve["sensitivity"]]
                    axes.plot(x, y, color=canvas.colour(str(method)))
                title = DESIGNS[str(design)].title.capitalize()
                axes.set(title=title, xlabel="1 - specificity", ylabel="Sensitivity")
            canvas.legend(panels[0], list(tables["roc"]["method"].unique()))
