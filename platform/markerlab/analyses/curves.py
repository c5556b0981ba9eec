"""The figure that several analyses draw: AUC or accuracy against a setting, with a band for its interval."""

from typing import TYPE_CHECKING

import pandas as pd

from markerlab.analyses.canvas import Canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LABELS = {"auc": "AUC", "accuracy": "Accuracy"}


def draw_curves(axes: "Axes", canvas: Canvas, table: pd.DataFrame, x: str, y: str) -> None:
    for method, rows in table.groupby("method", sort=False):
        colour = canvas.colour(str(method))
        axes.fill_between(rows[x], rows[f"{y}_lower"], rows[f"{y}_upper"], color=colour, alpha=0.12, lw=0)
        axes.plot(rows[x], rows[y], "o-", color=colour, markersize=3)
    axes.locator_params("x", integer=table[x].dtype.kind == "i")
    axes.set_ylabel(LABELS.get(y, "AUC"))


def draw_auc_and_accuracy(canvas: Canvas, name: str, table: pd.DataFrame, x: str, label: str) -> None:
    with canvas.figure(name, (3.8, 3.2), 2, sharey=True) as panels:
        for axes, y in zip(panels, LABELS, strict=True):
            draw_curves(axes, canvas, table, x, y)
            axes.set_xlabel(label)
        canvas.legend(panels[0], list(table["method"].unique()))
