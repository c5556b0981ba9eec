import numpy as np
import pandas as pd
from pydantic import Field

from markerlab.analyses.analysis import Extra, Tables
from markerlab.analyses.canvas import COLOURS, Canvas, wrapped
from markerlab.analyses.cohort_table import FEWEST
from markerlab.analyses.descriptive import Descriptive
from markerlab.analyses.evidence import Evidence
from markerlab.analyses.single_features import separation


class FeatureSummary(Descriptive):
    name = "feature_summary"
    title = "Features by class"
    caption = (
        "Median and quartiles, by outcome level, of the features that best separate cases from controls. "
        "They were picked for that, so the differences flatter. The table in the results has every feature."
    )
    order = 61

    top: int = Field(12, ge=1, le=48)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        subjects = self.subjects(evidence.setup)
        values = pd.DataFrame(subjects.table.values, columns=subjects.table.names)
        rank = np.argsort(np.argsort(-separation(subjects.table.values, subjects), kind="stable")) + 1
        parts = []
        for level in np.unique(subjects.level):
            own = values[subjects.level == level]
            n, quartiles = own.count(), own.quantile([0.25, 0.5, 0.75]).set_axis(["q1", "median", "q3"]).T
            quartiles = quartiles.map(lambda q: float(f"{q:.3g}"))  # a quartile can be one subject's value
            figures = pd.DataFrame({"mean": own.mean(), "sd": own.std(), "se": own.sem()}).join(quartiles)
            figures["cv"] = figures["sd"] / figures["mean"].where(figures["mean"] > 0)
            figures.loc[n < FEWEST] = np.nan
            name = subjects.contract.outcome.levels[level]
            keys = pd.DataFrame({"rank": rank, "level": name, "n": n, "missing": len(own) - n})
            parts.append(keys.join(figures).assign(note=np.where(n < FEWEST, f"under {FEWEST} values", "")))
        table = pd.concat(parts).sort_values("rank", kind="stable")
        return {"feature_summary": table.reset_index(names="feature")}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        table = tables["feature_summary"]
        features = table[table["rank"] <= self.top].groupby("feature", sort=False)
        height = 0.9 + 0.2 * table["level"].nunique()
        with canvas.figure("feature_summary", (2.6, height), len(features)) as panels:
            for axes, (feature, rows) in zip(panels, features, strict=True):
                y = np.arange(len(rows))
                axes.hlines(y, rows["q1"], rows["q3"], COLOURS[5], linewidth=7)
                axes.plot(rows["median"], y, "k|", markersize=11)
                axes.set_yticks(y, [wrapped(level, 14) for level in rows["level"]])
                axes.locator_params("x", nbins=4)
                axes.set(title=wrapped(str(feature), 26), ylim=(len(y) - 0.4, -0.6))
