import numpy as np
import pandas as pd

from markerlab import stats
from markerlab.analyses.analysis import Analysis, Extra, Share, Tables
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.evidence import Evidence


class DecisionCurve(Analysis):
    name = "decision_curve"
    title = "Net benefit"
    caption = (
        "True positives, less false positives weighted by the threshold's odds, per subject, at these "
        "subjects' prevalence. A method helps where it is above treating all (dashed) and none (zero)."
    )
    order = 44
    always = True

    up_to: Share | None = None

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        top = self.up_to or min(float(f"{10 * evidence.setup.sample.y.mean():.1g}"), 0.9)
        thresholds, rows = (top * np.arange(1, 91) / 90).round(12), []
        for subjects, methods in evidence.alike.items():
            for method, one in methods.items():
                prevalence = one.y.mean()
                for limit, plain in zip(
                    thresholds, stats.net_benefit(one.y, one.risk, thresholds), strict=True
                ):
                    benefit = plain.widened(evidence.inflation)
                    rows.append(
                        (subjects, method, prevalence, limit, benefit.estimate, benefit.lower, benefit.upper)
                    )
        columns = ["subjects", "method", "prevalence", "threshold", "net_benefit", "lower", "upper"]
        table = pd.DataFrame(rows, columns=columns)
        table["treat_all"] = (table["prevalence"] - table["threshold"]) / (1 - table["threshold"])
        return {self.name: table} if rows else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        sets = tables[self.name].groupby("subjects", sort=False)
        with canvas.figure(self.name, (4.8, 3.4), len(sets)) as panels:
            for axes, (subjects, curves) in zip(panels, sets, strict=True):
                everyone, top = curves.drop_duplicates("threshold"), 1.15 * curves["prevalence"].iloc[0]
                axes.axhline(0, color="0.4", linewidth=1)
                axes.plot(everyone["threshold"], everyone["treat_all"], "--", color="0.4", linewidth=1)
                canvas.curves(axes, curves, "threshold", "net_benefit")
                axes.set(
                    title=f"Subjects: {subjects}",
                    xlabel="Risk threshold",
                    ylabel="Net benefit",
                    ylim=(-top / 5, top),
                )
            canvas.legend(panels[0], list(tables[self.name]["method"].unique()))
