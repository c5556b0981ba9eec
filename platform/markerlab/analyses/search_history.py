import json

import numpy as np
import pandas as pd

from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.evidence import Evidence

_BEST = {"auc": np.fmax, "log_loss": np.fmin}


def _plain(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


class SearchHistory(Analysis):
    name = "search_history"
    title = "Search"
    caption = (
        "The settings that the final model's search chose, and the best value so far in all the fits' "
        "searches (median and quartiles). These inner values chose the settings, so they are not performance."
    )
    order = 59
    always = True
    shown = ("chosen_settings",)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        chosen, curves = [], []
        for method, fits in evidence.fits.items():
            for best in (trial for trial in fits[evidence.setup.final].trials if trial["chosen"]):
                settings = ", ".join(f"{name} = {_plain(value)}" for name, value in best["params"].items())
                chosen.append((method, settings, best["trial"]))
                values = np.array([[trial["value"] for trial in fit.trials] for fit in fits.values()])
                so_far = pd.DataFrame(_BEST[best["objective"]].accumulate(values, axis=1))
                curve = so_far.quantile([0.25, 0.5, 0.75]).T.set_axis(["lower", "best", "upper"], axis=1)
                curves.append(curve.assign(method=method, objective=best["objective"], trial=curve.index + 1))
        if not chosen:
            return {}
        history = pd.concat(curves)[["method", "objective", "trial", "best", "lower", "upper"]]
        return {
            "chosen_settings": pd.DataFrame(chosen, columns=["method", "settings", "trial"]),
            self.name: history,
        }

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        methods = tables[self.name].groupby("method", sort=False)
        with canvas.figure(self.name, (3.4, 2.4), len(methods)) as panels:
            for axes, (method, rows) in zip(panels, methods, strict=True):
                canvas.curves(axes, rows, "trial", "best")
                objective = rows["objective"].iloc[0].replace("_", " ").replace("auc", "AUC")
                axes.set(title=wrapped(str(method)), xlabel="Trial", ylabel=f"Inner {objective}")
                axes.locator_params("x", integer=True, nbins=5)
