import numpy as np
import pandas as pd

from markerlab import stats
from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.evidence import Evidence
from markerlab.stats.discrimination import strata
from markerlab.validation import DESIGNS
from markerlab.validation.predictions import merged

HUNDREDTHS = np.linspace(0, 1, 101).round(2)
SAMPLES = 400


class Roc(Analysis):
    name = "roc"
    title = "ROC curves"
    caption = (
        "Sensitivity at each hundredth of specificity, averaged over sites, with pointwise bootstrap bands."
    )
    order = 20
    always = True

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        parts = []
        for (method, name), folds in evidence.folds.items():
            # One fold has too few controls per site to show high specificities without flattering them.
            design = evidence.setup.designs[name]
            one = merged(folds, keep_scores=not design.compares_across_sites).scored()
            if strata(one.y == 1, one.site):
                band = stats.roc_band(
                    one.y,
                    one.score,
                    HUNDREDTHS[::-1],
                    site=one.site,
                    bootstrap=SAMPLES,
                    inflation=design.inflation(folds),
                )
                parts.append(
                    pd.DataFrame(
                        {"method": method, "design": name, **band.columns("specificity", "sensitivity")}
                    )
                )
        return {"roc": pd.concat(parts)} if parts else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        designs = tables["roc"].groupby("design", sort=False)
        with canvas.figure("roc", (3.8, 3.8), len(designs), 2 if len(designs) == 4 else 3) as panels:
            for axes, (design, curves) in zip(panels, designs, strict=True):
                axes.plot([0, 1], [0, 1], color="0.7", linestyle=":")
                canvas.curves(axes, curves.assign(alarms=1 - curves["specificity"]), "alarms", "sensitivity")
                title = DESIGNS[str(design)].title.capitalize()
                axes.set(title=title, xlabel="1 - specificity", ylabel="Sensitivity")
            canvas.legend(panels[0], list(tables["roc"]["method"].unique()))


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
