from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from pydantic import Field

from markerlab.analyses.analysis import FIGURE, Analysis, Extra, Tables, cells
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.columns import by_subject, check_columns
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.analyses.roc import draw_roc, roc_columns
from markerlab.arrays import Flags, Ints
from markerlab.engine.task import Task
from markerlab.errors import PlanError, suggest
from markerlab.planfile import Several
from markerlab.stats.estimate import Estimate
from markerlab.validation.metrics import DIFFERENCES, METRICS, Metric
from markerlab.validation.predictions import Predictions, counts, merged
from markerlab.validation.summary import FEWEST

MOST_LEVELS = 30
MOST_PANELS = 12
SHOWN = {name: METRICS[name] for name in ("auc", "sensitivity", "specificity")}
TOO_FEW = f"under {FEWEST} cases or controls"


def _too_few(folds: list[Predictions]) -> bool:
    return min(counts(folds)) < FEWEST


class Subgroups(Analysis):
    name = "subgroups"
    title = "Subgroups"
    caption = (
        "The same fits, judged within each subgroup. One that only cases can be in, such as a stage, is set "
        "against all controls, and the reverse. Intervals are not adjusted for the number of subgroups. "
        f"An AUC needs {FEWEST} cases and {FEWEST} controls."
    )
    order = 55
    shown = ("subgroups",)

    by: Several[str] = Field(min_length=1, max_length=50)
    cuts: dict[str, Several[float]] = Field(default_factory=dict)

    def _levels(self, setup: Setup, name: str) -> dict[str, Flags]:
        """The subjects at each level that has any."""
        values, labels = by_subject(setup.sample, name), setup.sample.table.levels.get(name)
        if cuts := sorted(set(self.cuts.get(name, ()))):
            if labels:
                raise PlanError(f"'{name}' is a category, so it cannot be cut. Remove its cuts.", ("cuts",))
            labels = (f"< {cuts[0]:g}", *(f"{a:g} to < {b:g}" for a, b in pairwise(cuts)), f"≥ {cuts[-1]:g}")
            values = np.where(np.isnan(values), np.nan, np.digitize(values, cuts))
        present = np.unique(values[~np.isnan(values)])
        if len(present) > MOST_LEVELS or (present % 1).any():
            remedy = "Name another column." if labels else f"Group them, as in `cuts: {{{name}: [50, 65]}}`."
            raise PlanError(f"'{name}' has over {MOST_LEVELS} values, or fractions. {remedy}", ("by",))
        return {labels[int(value)] if labels else f"{value:g}": values == value for value in present}

    def tasks(self, setup: Setup) -> Mapping[Hashable, Sequence[Task]]:
        check_columns(setup.sample, self.by, "by")
        for name in self.cuts.keys() - set(self.by):
            raise PlanError(f"'{name}' is not under `by`. {suggest(name, self.by)}", ("cuts",))
        for name in self.by:
            self._levels(setup, name)
        return {}

    def _groups(self, setup: Setup) -> Iterator[tuple[str, str, str, Ints]]:
        """Column, level, whom it is set against, and the codes of all those subjects."""
        origin = setup.sample.origin
        case, codes = setup.sample.y[origin.first] == 1, origin.subject[origin.first]
        for name in self.by:
            levels = self._levels(setup, name)
            one_sided = all(len(set(case[members])) == 1 for members in levels.values())
            for level, members in levels.items():
                if one_sided:
                    cases = case[members][0]
                    yield (
                        name,
                        level,
                        "all controls" if cases else "all cases",
                        codes[members | (case != cases)],
                    )
                else:
                    yield name, level, "its own controls", codes[members]

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        setup, rows, curves = evidence.setup, [], []
        design = setup.designs[setup.primary]

        def combined(metric: Metric, folds: list[Predictions], members: Flags) -> Estimate:
            own = [fold.where(members[fold.subject]).scored() for fold in folds]
            # DeLong's interval from two or three subjects is often narrow, and means nothing.
            if metric.name == "auc" and _too_few(own):
                return Estimate(note=TOO_FEW)
            if design.compares_across_sites:
                return design.combine(metric, own)
            return metric.measure(merged(own, keep_scores=True))  # a site's part is too small to stand alone

        for name, level, against, codes in self._groups(setup):
            members = np.bincount(codes, minlength=len(setup.cohort.subjects)) > 0
            for method, folds in evidence.primary.items():
                found = {label: combined(metric, folds, members) for label, metric in SHOWN.items()}
                if both := evidence.paired.get((method, setup.primary)):
                    found["AUC gain"] = combined(DIFFERENCES["auc"], both, members)
                own = [fold.where(members[fold.subject]) for fold in folds]
                sizes = counts(scored := [fold.scored() for fold in own])
                if not _too_few(scored) and (curve := roc_columns(setup, setup.primary, method, own)):
                    curves.append(pd.DataFrame({"by": name, "subgroup": level, "method": method, **curve}))
                rows += [(name, level, against, method, *sizes, *cells(*figure)) for figure in found.items()]
        columns = ["by", "subgroup", "against", "method", "cases", "controls", *FIGURE]
        made = {self.name: pd.DataFrame(rows, columns=columns)} if rows else {}
        return made | ({"subgroup_roc": pd.concat(curves, ignore_index=True)} if curves else {})

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        table = tables[self.name].query("metric == 'auc'")
        row, labels = pd.factorize(table["by"] + ": " + table["subgroup"])
        rank, methods = pd.factorize(table["method"])
        y, colours = row + (rank + 0.5) * 0.7 / len(methods) - 0.35, [*map(canvas.colour, table["method"])]
        with canvas.figure(self.name, (5.5, min(0.8 + len(labels) * (0.2 + 0.07 * len(methods)), 100))) as (
            axes,
        ):
            axes.axvline(0.5, color="0.8", linewidth=1)
            axes.hlines(y, table["lower"], table["upper"], colours)
            axes.scatter(table["estimate"], y, 12, colours)
            for blank in set(row) - set(row[table["estimate"].notna()]):
                axes.text(0.52, int(blank), "undefined", color="0.4", va="center")
            axes.set_yticks(range(len(labels)), [wrapped(label) for label in labels])
            axes.set(xlabel="AUC", xlim=(0, 1.02), ylim=(len(labels) - 0.5, -0.5))
            canvas.legend(axes, list(methods))
        if (curves := tables.get("subgroup_roc")) is not None:
            titles = curves["by"] + ": " + curves["subgroup"]
            first = titles.isin(titles.unique()[:MOST_PANELS])
            draw_roc("subgroup_roc", curves[first], list(titles[first]), canvas)
