import numpy as np
import pandas as pd

from markerlab import stats
from markerlab.analyses.analysis import Analysis, Extra, Share, Tables
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.evidence import Evidence
from markerlab.validation.predictions import counts


class DecisionCurve(Analysis):
    name = "decision_curve"
    title = "Net benefit"
    caption = (
        "True positives, less false positives weighted by the threshold's odds, per subject, at this "
        "cohort's prevalence. A method helps where it is above both treating all (dashed) and treating none "
        "(zero). One that scored only some subjects does not compare with the others here."
    )
    order = 44
    always = True

    up_to: Share | None = None

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        top = self.up_to or min(float(f"{10 * evidence.setup.sample.y.mean():.1g}"), 0.9)
        thresholds, rows = (top * np.arange(1, 91) / 90).round(12), []
        for method, one in evidence.held_out.items():
            n, everyone = sum(counts([one])), (one.y.mean() - thresholds) / (1 - thresholds)
            benefits = (b.widened(evidence.inflation) for b in stats.net_benefit(one.y, one.risk, thresholds))
            for threshold, benefit, treat_all in zip(thresholds, benefits, everyone, strict=True):
                rows.append((method, n, threshold, benefit.estimate, benefit.lower, benefit.upper, treat_all))
        columns = ["method", "n", "threshold", "net_benefit", "lower", "upper", "treat_all"]
        return {self.name: pd.DataFrame(rows, columns=columns)} if rows else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        table = tables[self.name]
        everyone = table[table["method"] == table["method"].iloc[int(table["n"].argmax())]]
        top = 1.15 * max(table[["net_benefit", "treat_all"]].to_numpy().max(), 1e-6)
        with canvas.figure(self.name, (4.8, 3.4)) as (axes,):
            axes.axhline(0, color="0.4", linewidth=1)
            axes.plot(everyone["threshold"], everyone["treat_all"], "--", color="0.4", linewidth=1)
            canvas.curves(axes, table, "threshold", "net_benefit")
            axes.set(xlabel="Risk threshold", ylabel="Net benefit", ylim=(-0.2 * top, top))
            canvas.legend(axes, list(table["method"].unique()))
