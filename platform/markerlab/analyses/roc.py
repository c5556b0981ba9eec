from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from markerlab import stats
from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.arrays import Floats
from markerlab.stats.discrimination import strata
from markerlab.validation import DESIGNS
from markerlab.validation.predictions import Predictions, merged

HUNDREDTHS = np.linspace(0, 1, 101).round(2)
SAMPLES = 400


def roc_columns(setup: Setup, name: str, method: str, folds: list[Predictions]) -> Mapping[str, Floats]:
    """A design's curve and band; empty if no site has both classes."""
    # One fold has too few controls per site to show high specificities without flattering them.
    design, recipe = setup.designs[name], setup.recipes[method]
    one_scale = not design.compares_across_sites or not (recipe.method.learns or recipe.members)
    one = merged(folds, keep_scores=one_scale).scored()
    if not strata(one.y == 1, one.site):
        return {}
    band = stats.roc_band(
        one.y,
        one.score,
        HUNDREDTHS[::-1],
        site=one.site,
        bootstrap=SAMPLES,
        inflation=design.inflation(folds),
    )
    return band.columns("specificity", "sensitivity")


def draw_roc(name: str, table: pd.DataFrame, titles: Sequence[str], canvas: Canvas) -> None:
    """`titles` gives each row's panel."""
    groups = table.assign(alarms=1 - table["specificity"], title=titles).groupby("title", sort=False)
    with canvas.figure(name, (3.4, 3.4), len(groups), 2 if len(groups) == 4 else 3) as panels:
        for axes, (title, curves) in zip(panels, groups, strict=True):
            axes.plot([0, 1], [0, 1], color="0.7", linestyle=":")
            canvas.curves(axes, curves, "alarms", "sensitivity")
            axes.set(title=wrapped(str(title)), xlabel="1 - specificity", ylabel="Sensitivity")
        canvas.legend(panels[0], list(table["method"].unique()))


class Roc(Analysis):
    name = "roc"
    title = "ROC curves"
    caption = (
        "Sensitivity at each hundredth of specificity, averaged over sites, with pointwise bootstrap bands."
    )
    order = 20
    always = True

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        parts = [
            pd.DataFrame({"method": method, "design": name, **curve})
            for (method, name), folds in evidence.folds.items()
            if (curve := roc_columns(evidence.setup, name, method, folds))
        ]
        return {"roc": pd.concat(parts)} if parts else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        titles = [DESIGNS[name].title.capitalize() for name in tables["roc"]["design"]]
        draw_roc("roc", tables["roc"], titles, canvas)


class PrecisionRecall(Analysis):
    name = "precision_recall"
    title = "Precision and recall"
    caption = "Over all sites together, with pointwise bootstrap bands. The dotted line is the prevalence."
    order = 22
    always = True

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        parts = []
        for subjects, methods in evidence.alike.items():
            for method, one in methods.items():
                band = stats.precision_band(
                    one.y, one.score, HUNDREDTHS[1:], bootstrap=SAMPLES, inflation=evidence.inflation
                )
                keys = {"subjects": subjects, "method": method, "prevalence": one.y.mean()}
                parts.append(pd.DataFrame(keys | band.columns("recall", "precision")))
        return {self.name: pd.concat(parts)} if parts else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        sets = tables[self.name].groupby("subjects", sort=False)
        with canvas.figure(self.name, (4.8, 3.4), len(sets)) as panels:
            for axes, (subjects, curves) in zip(panels, sets, strict=True):
                axes.axhline(curves["prevalence"].iloc[0], color="0.7", linestyle=":")
                canvas.curves(axes, curves, "recall", "precision")
                top = min(2 * curves["precision"].max(), 1.02)  # a rare outcome's curve stays near zero
                axes.set(title=f"Subjects: {subjects}", xlabel="Recall", ylabel="Precision", ylim=(0, top))
            canvas.legend(panels[0], list(tables[self.name]["method"].unique()))
