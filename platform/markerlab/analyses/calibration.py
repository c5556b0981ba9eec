import numpy as np
import pandas as pd

from markerlab import stats
from markerlab.analyses.analysis import FIGURE, Analysis, Extra, Tables, cells
from markerlab.analyses.canvas import Canvas
from markerlab.analyses.evidence import Evidence

SUMMARIES = ("calibration_slope", "calibration_intercept", "oe_ratio", "brier")


class Calibration(Analysis):
    name = "calibration"
    title = "Calibration"
    caption = (
        "Perfect risks have slope 1, intercept 0 and O:E 1, and follow the diagonal. Each curve is a spline "
        "over the middle 95% of the held-out risks, with a pointwise band."
    )
    order = 42
    always = True
    shown = ("calibration",)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        rows, curves = [], []
        for method, one in evidence.held_out.items():
            overall = [m for m in evidence.measured[method, evidence.setup.primary] if not m.site]
            rows += [(method, *cells(m.metric, m.figure)) for m in overall if m.metric in SUMMARIES]
            low, high = (float(f"{end:.2g}") for end in np.quantile(one.risk, [0.025, 0.975]))
            band = stats.calibration_curve(
                one.y, one.risk, np.linspace(low, high, 50), inflation=evidence.inflation
            )
            curves.append(pd.DataFrame({"method": method, **band.columns("predicted", "observed")}))
        if not curves:
            return {}
        return {
            "calibration": pd.DataFrame(rows, columns=["method", *FIGURE]),
            "calibration_curve": pd.concat(curves).dropna(),
        }

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        if len(curves := tables["calibration_curve"]):
            top = min(1.1 * curves[["predicted", "observed"]].to_numpy().max(), 1)
            with canvas.figure(self.name, (4.8, 4)) as (axes,):
                axes.plot([0, top], [0, top], color="0.7", linestyle=":")
                canvas.curves(axes, curves, "predicted", "observed")
                axes.set(xlabel="Predicted risk", ylabel="Observed risk", xlim=(0, top), ylim=(0, top))
                canvas.legend(axes, list(curves["method"].unique()))
