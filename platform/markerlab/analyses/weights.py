import pandas as pd

from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.evidence import Evidence

MOST = 12


def _shortened(name: str) -> str:
    return name if len(name) <= 26 else f"{name[:14]}\N{HORIZONTAL ELLIPSIS}{name[-11:]}"


class Weights(Analysis):
    name = "weights"
    title = "Features"
    caption = (
        "The heaviest features of each final model; features.csv has them all. A negative weight points to "
        "the controls, and a forest's importances have no direction. Weights compare only within a method, "
        "and correlated features share theirs."
    )
    order = 58
    always = True

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        rows = [
            (method, name, weight)
            for method, fits in evidence.fits.items()
            for name, weight in sorted(
                fits[evidence.setup.final].weights.items(), key=lambda item: -abs(item[1])
            )[:MOST]
            if weight
        ]
        return {"heaviest": pd.DataFrame(rows, columns=["method", "feature", "weight"])} if rows else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        methods = tables["heaviest"].groupby("method", sort=False)
        most = int(methods.size().max())
        with canvas.figure("weights", (3.7, 0.9 + 0.18 * most), len(methods)) as panels:
            for axes, (method, rows) in zip(panels, methods, strict=True):
                axes.barh(range(len(rows)), rows["weight"], color=canvas.colour(str(method)))
                axes.set_yticks(range(len(rows)), [_shortened(name) for name in rows["feature"]])
                axes.set(title=wrapped(str(method), 22), xlabel="Weight", ylim=(most - 0.4, -0.6))
                axes.locator_params("x", nbins=3)
