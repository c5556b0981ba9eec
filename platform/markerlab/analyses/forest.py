import numpy as np
import pandas as pd

from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.evidence import Evidence
from markerlab.stats.pooling import Pooled
from markerlab.validation import DESIGNS

COLUMNS = [
    "method",
    "design",
    "site",
    "n",
    "auc",
    "lower",
    "upper",
    "tau2",
    "prediction_lower",
    "prediction_upper",
]


class Forest(Analysis):
    name = "forest"
    title = "AUC by site"
    caption = (
        "Each site's AUC and the overall figure (diamond), with 95% intervals. Where sites were held out in "
        "turn, the diamond is the random-effects summary and the dotted line is the range to expect at a "
        "new site."
    )
    order = 30
    always = True

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        rows = []
        for (method, design), measured in evidence.measured.items():
            aucs = [one for one in measured if one.metric == "auc"]
            for one in [*aucs[1:], aucs[0]] if len(aucs) > 2 else ():
                auc = one.figure
                spread = (auc.tau2, *auc.prediction) if isinstance(auc, Pooled) else (np.nan,) * 3
                rows.append((method, design, one.site, one.n, auc.estimate, auc.lower, auc.upper, *spread))
        return {"forest": pd.DataFrame(rows, columns=COLUMNS)} if rows else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        for design, table in tables["forest"].groupby("design", sort=False):
            methods = table.groupby("method", sort=False)
            labels = [wrapped(site, 22) or "Overall" for site in table["site"].unique()]
            height = 0.9 + len(labels) * (0.15 + 0.13 * max(label.count("\n") + 1 for label in labels))
            with canvas.figure(f"forest_{design}", (2.8, height), len(methods), 4, sharey=True) as panels:
                for axes, (method, rows) in zip(panels, methods, strict=True):
                    colour, y = canvas.colour(str(method)), np.arange(len(rows))
                    axes.axvline(0.5, color="0.8", linewidth=1)
                    axes.hlines(y, rows["prediction_lower"], rows["prediction_upper"], colour, ":")
                    axes.hlines(y, rows["lower"], rows["upper"], colour, linewidth=2)
                    axes.plot(rows["auc"].iloc[:-1], y[:-1], "s", color=colour, markersize=5)
                    axes.plot(rows["auc"].iloc[-1], y[-1], "D", color=colour, markersize=8)
                    for row in y[rows["auc"].isna()]:
                        axes.text(0.52, row, "undefined", color="0.4", va="center")
                    axes.set_yticks(y, labels)
                    xlabel = f"AUC, {DESIGNS[str(design)].title}"
                    axes.set(
                        title=wrapped(str(method)), xlim=(0, 1.02), ylim=(len(y) - 0.4, -0.6), xlabel=xlabel
                    )
