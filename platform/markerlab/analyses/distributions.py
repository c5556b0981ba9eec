from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
from pydantic import Field

from markerlab import stats
from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.columns import by_subject, check_columns
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.engine.task import Task
from markerlab.errors import PlanError
from markerlab.planfile import Several

CASES, CONTROLS = "#B2182B", "#4D4D4D"


class Distributions(Analysis):
    name = "distributions"
    title = "Distributions by class"
    caption = (
        "The share of cases (above) and of controls (below) in each bin. The outer bins take in the tails."
    )
    order = 46
    always = True

    features: Several[str] = Field((), max_length=60)
    draw_scores: bool = False

    def tasks(self, setup: Setup) -> Mapping[Hashable, Sequence[Task]]:
        check_columns(setup.sample, self.features, "features")
        for name in set(self.features) & set(setup.sample.table.levels):
            raise PlanError(
                f"'{name}' is a category, which the cohort table counts. Remove it.", ("features",)
            )
        return {}

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        sample, parts = evidence.setup.sample, []
        wanted = {
            ("feature", name): (sample.y[sample.origin.first], by_subject(sample, name))
            for name in self.features
        }
        for method, one in evidence.held_out.items():
            wanted["risk", method] = one.y, one.risk
            wanted["score", method] = one.y, np.concatenate([fold.score for fold in evidence.primary[method]])
        for (kind, name), (y, values) in wanted.items():
            known = np.isfinite(values)
            if 0 < y[known].sum() < known.sum():
                edges, (controls, cases) = stats.distribution(y[known], values[known])
                bins = {"from": edges[:-1], "to": edges[1:], "cases": cases, "controls": controls}
                parts.append(pd.DataFrame({"kind": kind, "name": name, **bins}))
        return {self.name: pd.concat(parts)} if parts else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        for kind, table in tables[self.name].groupby("kind", sort=False):
            if kind == "score" and not self.draw_scores:
                continue
            names = table.groupby("name", sort=False)
            with canvas.figure(f"distribution_{kind}", (2.6, 2), len(names), 4) as panels:
                for axes, (name, bins) in zip(panels, names, strict=True):
                    edges = np.r_[bins["from"], bins["to"].iloc[-1]]
                    axes.stairs(bins["cases"], edges, fill=True, color=CASES)
                    axes.stairs(-bins["controls"], edges, fill=True, color=CONTROLS)
                    reach = float(np.ceil(10 * bins[["cases", "controls"]].to_numpy().max()) / 10)
                    axes.set_yticks(
                        [-reach, 0, reach], [f"{reach:.0%}\ncontrols", "0", f"cases\n{reach:.0%}"]
                    )
                    axes.set(
                        title=wrapped(str(name)),
                        xlabel="Value" if kind == "feature" else str(kind).capitalize(),
                    )
