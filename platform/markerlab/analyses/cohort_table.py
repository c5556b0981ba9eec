from collections.abc import Hashable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from pydantic import Field

from markerlab import stats
from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.columns import by_subject, check_columns
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.arrays import Flags, Floats, Ints
from markerlab.engine.task import Task
from markerlab.planfile import Several
from markerlab.stats.groups import Tested

MOST_COLUMNS, MOST_LEVELS, MOST_PAIRED = 30, 20, 12
FEWEST = 10
"""Values that a summary needs, so that it is not one subject's."""

Groups = dict[str, Flags]


def _summary(values: Floats) -> str:
    if len(values) < FEWEST:
        return f"under {FEWEST} values" if len(values) else ""
    low, median, high = (f"{float(f'{q:.3g}'):g}" for q in np.quantile(values, [0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"


def _shares(hits: Ints, totals: Ints, fewest: int) -> list[str]:
    return [
        f"{hit} ({hit / total:.0%})" if total >= fewest else f"under {fewest} values" if total else ""
        for hit, total in zip(hits, totals, strict=True)
    ]


def _lines(
    name: str, values: Floats, levels: Sequence[str] | None, groups: Groups, fewest: int = FEWEST
) -> Iterator[tuple[object, ...]]:
    known = [values[members & ~np.isnan(values)] for members in groups.values()]
    sizes, everyone = np.array([len(own) for own in known]), np.array([m.sum() for m in groups.values()])
    if levels is None:
        tested = stats.mann_whitney(*known) if len(known) == 2 else stats.anova(known)
        yield name, "median (IQR)", *map(_summary, known), tested.test, tested.p
    elif len(levels) <= MOST_LEVELS:  # more could be dates or names
        tallies = np.array([np.bincount(own.astype(int), minlength=len(levels)) for own in known]).T
        tested = stats.compare_counts(tallies)
        for level, tally in zip(levels, tallies, strict=True):
            if tally.any():
                yield name, level, *_shares(tally, sizes, fewest), tested.test, tested.p
                tested = Tested()
    if (sizes < everyone).any():
        yield name, "missing", *_shares(everyone - sizes, everyone, fewest), "", np.nan


class CohortTable(Analysis):
    name = "cohort_table"
    title = "Characteristics"
    caption = (
        f"All subjects of the contrast; by default the contract's first {MOST_COLUMNS} columns. Shares are "
        "of those with a value. The p-values describe, and are not adjusted. tables/scheffe.csv compares "
        "each pair of three or more groups."
    )
    order = 12
    always = True
    shown = ("cohort_by_outcome", "cohort_by_level", "cohort_by_site")

    columns: Several[str] | None = Field(None, max_length=1000)

    def tasks(self, setup: Setup) -> Mapping[Hashable, Sequence[Task]]:
        check_columns(setup.sample, self.columns or (), "columns")
        return {}

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        sample, first = evidence.setup.sample, evidence.setup.sample.origin.first
        y, level, site = sample.y[first], sample.level[first], sample.origin.site[first]
        groupings = {"outcome": {"cases": y == 1, "controls": y == 0}}
        for by, codes, labels, least in (
            ("level", level, sample.contract.outcome.levels, 3),
            ("site", site, sample.sites, 2),
        ):
            if len(present := np.unique(codes)) >= least:
                groupings[by] = {f"{by} {labels[code]}": codes == code for code in present}
        names = sample.table.names[:MOST_COLUMNS] if self.columns is None else self.columns
        columns = [(name, by_subject(sample, name), sample.table.levels.get(name)) for name in names]
        tables, pairs = {}, []
        for by, groups in groupings.items():
            labels = tuple(groups)
            lines: list[tuple[object, ...]] = [
                ("Subjects", "", *(str(m.sum()) for m in groups.values()), "", np.nan)
            ]
            if by == "site":
                lines += _lines("Outcome", y.astype(float), ("controls", "cases"), groups, fewest=1)
            for name, values, levels in columns:
                lines += _lines(name, values, levels, groups)
                if levels is None and 2 < len(groups) <= MOST_PAIRED:
                    known = [values[members & ~np.isnan(values)] for members in groups.values()]
                    pairs += [
                        (
                            name,
                            labels[pair.first],
                            labels[pair.second],
                            pair.difference,
                            pair.lower,
                            pair.upper,
                            pair.p,
                        )
                        for pair in stats.scheffe(known)
                        if min(len(known[pair.first]), len(known[pair.second])) >= FEWEST
                    ]
            tables[f"cohort_by_{by}"] = pd.DataFrame(
                lines, columns=["characteristic", "value", *labels, "test", "p"]
            )
        if pairs:
            tables["scheffe"] = pd.DataFrame(
                pairs, columns=["characteristic", "group", "minus", "difference", "lower", "upper", "p"]
            )
        return tables
