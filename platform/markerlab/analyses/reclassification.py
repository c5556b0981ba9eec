from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from markerlab import stats
from markerlab.analyses.analysis import FIGURE, Analysis, Extra, Share, Tables, cells
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.distributions import CASES, CONTROLS
from markerlab.analyses.evidence import Evidence
from markerlab.model.bands import NAMES
from markerlab.validation.predictions import counts, merged

CLASSES = {"cases": 1, "controls": 0}


class Reclassification(Analysis):
    name = "reclassification"
    title = "Reclassification"
    caption = (
        "Moves from the comparator's risk band to each method's, among the subjects that both scored. The "
        "clinical NRI is of those who were intermediate, less what noise alone would earn. Squares show the "
        "share of cases (red) and of controls (grey) by bin of risk; dotted lines are the bands' limits."
    )
    order = 50
    always = True
    shown = ("nri", "reclassification")

    limits: tuple[Share, Share] | None = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.limits and self.limits[0] > self.limits[1]:
            raise ValueError("The first of `limits` is above the second. Swap them.")
        return self

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        low, high = self.limits or evidence.setup.limits
        moves, figures, bins = [], [], []
        for method in (method for method, design in evidence.paired if design == evidence.setup.primary):
            both = merged(evidence.paired[method, evidence.setup.primary]).scored()
            assert both.rival
            if not all(subjects := counts([both])):
                continue
            y, old, new = both.y, both.rival.risk, both.risk
            tallies = stats.reclassification_tables(y, old, new, low, high)
            for name, found in (("NRI", stats.nri(*tallies)), ("clinical NRI", stats.clinical_nri(*tallies))):
                for whose, figure in (
                    (", cases", found.cases),
                    (", controls", found.controls),
                    ("", found.total),
                ):
                    figures.append(
                        (
                            method,
                            sum(subjects),
                            low,
                            high,
                            *cells(name + whose, figure.widened(evidence.inflation)),
                        )
                    )
            edges = np.linspace(0, min(float(f"{2 * high:.1g}"), 1) or 1, 11)
            centres = ((edges[1:] + edges[:-1]) / 2).round(12)
            for (who, level), tally, n in zip(CLASSES.items(), tallies, subjects, strict=True):
                # A subject tested several times is spread over the cells that it reached.
                moves += [
                    (method, who, band, *row)
                    for band, row in zip(NAMES, tally * n / tally.sum(), strict=True)
                ]
                before, after = (risk[y == level].clip(max=edges[-1]) for risk in (old, new))
                grid = np.histogram2d(before, after, [edges, edges])[0]
                bins += [
                    (method, who, centres[i], centres[j], grid[i, j] / grid.sum())
                    for i, j in np.argwhere(grid)
                ]
        tables = {
            "nri": pd.DataFrame(figures, columns=["method", "n", "low", "high", *FIGURE]),
            "reclassification": pd.DataFrame(
                moves, columns=["method", "subjects", "from", *(f"to_{band}" for band in NAMES)]
            ),
            "reclassification_bins": pd.DataFrame(
                bins, columns=["method", "subjects", "old_risk", "new_risk", "share"]
            ),
        }
        return tables if moves else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        methods = tables["reclassification_bins"].groupby("method", sort=False)
        limits = tables["nri"][["low", "high"]].iloc[0]
        top = 1.06 * max(tables["reclassification_bins"][["old_risk", "new_risk"]].to_numpy().max(), *limits)
        with canvas.figure(self.name, (3, 3), len(methods), sharex=True, sharey=True) as panels:
            for axes, (method, bins) in zip(panels, methods, strict=True):
                axes.plot([0, top], [0, top], color="0.8", linewidth=1)
                for lines in (axes.hlines, axes.vlines):
                    lines(limits, 0, top, "0.5", ":", linewidth=1)
                colours = np.where(bins["subjects"] == "cases", CASES, CONTROLS).tolist()
                areas = 1200 * bins["share"] / max(1, 4 * bins["share"].max())
                axes.scatter(
                    bins["old_risk"],
                    bins["new_risk"],
                    areas,
                    marker="s",
                    facecolors="none",
                    edgecolors=colours,
                )
                axes.set(title=wrapped(str(method)), xlabel="Comparator's risk", ylabel="New risk")
