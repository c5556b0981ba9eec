"""Table 3 of Kammer et al.: the care that subjects had, against the care that a model would have led to."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import astuple
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from markerlab import stats
from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.columns import check_columns
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.arrays import Floats, Ints
from markerlab.engine.task import Task
from markerlab.errors import FitError, PlanError
from markerlab.model.bands import band_of
from markerlab.model.encoding import Encoder
from markerlab.planfile import Several
from markerlab.validation.predictions import merged

LOW, INTERMEDIATE, HIGH = range(3)
ANY_INVASIVE = "any invasive procedure"
Care = Mapping[str, Floats]
_COLUMNS = {
    "utility_bands": ["subjects", "intermediate", "ruled_out", "ruled_in"],
    "utility": [
        "subjects",
        "one_or_more",
        "n",
        "actual",
        "with_model",
        "share_spared",
        "test",
        "statistic",
        "p",
    ],
    "utility_days": ["care", "n", "median", "lower_quartile", "upper_quartile", "log_rank_chi_square", "p"],
}


def _log_rank(first: Floats, second: Floats) -> tuple[float, float]:
    from scipy.stats import logrank  # slow to import

    if not np.ptp(np.r_[first, second]):
        return np.nan, np.nan
    result = logrank(first, second)
    return float(result.statistic) ** 2, float(result.pvalue)


class ClinicalUtility(Analysis):
    name = "clinical_utility"
    title = "Clinical utility"
    caption = (
        "Among subjects at intermediate risk by the comparator: the care that they had, and the care that "
        "the plan's rules assign from each method's held-out risk. That care is hypothetical, and assumes "
        "that clinicians follow the model. As in the paper, the tests treat the two as separate groups."
    )
    order = 54
    shown = tuple(_COLUMNS)

    invasive: Several[str] = ()
    noninvasive: Several[str] = ()
    scans: str | None = None
    days: str | None = None
    ruled_in_procedure: str | None = None
    """What a control who is ruled in undergoes; by default, the first of `invasive`."""
    ruled_in_days: float = Field(21, ge=0, allow_inf_nan=False)
    ruled_out_days: float = Field(90, ge=0, allow_inf_nan=False)
    ruled_out_days_are_added: bool = True
    ruled_out_scans: int = Field(1, ge=0)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.invasive or self.noninvasive or self.scans or self.days):
            raise ValueError("Name the columns of care under `invasive`, `noninvasive`, `scans` or `days`.")
        if self.ruled_in_procedure not in (None, *self.invasive):
            raise ValueError("`ruled_in_procedure` is not among `invasive`. Add it there.")
        return self

    def _care(self, setup: Setup) -> Care:
        """Each subject's counts and days."""
        sample, care = setup.sample, {}
        for setting in ("invasive", "noninvasive", "scans", "days"):
            given = getattr(self, setting) or ()
            for name in [given] if isinstance(given, str) else given:
                check_columns(sample, [name], setting)
                table = sample.table.select([name])
                try:
                    values = Encoder.fit(table, "numbers").transform(table)[:, 0]
                except FitError:
                    raise PlanError(
                        f"'{name}' must be numbers, or yes and no. Recode it.", (setting,)
                    ) from None
                if (values < 0).any():
                    raise PlanError(
                        f"'{name}' has negative values. List such codes as `missing`.", (setting,)
                    )
                care[name] = sample.origin.mean(values)
        return care

    def tasks(self, setup: Setup) -> Mapping[Hashable, Sequence[Task]]:
        if not setup.compare_to:
            raise PlanError("It studies those whom a comparator finds intermediate. Set `compare_to`.")
        self._care(setup)
        return {}

    def _counts(self, care: Care, y: Ints, band: Ints) -> Iterator[tuple[str, str, Floats, Floats]]:
        """Whose count of what, as it was and under the model. Only the first holds the gaps."""
        controls, cases = y == 0, y == 1
        extra = self.ruled_in_procedure or next(iter(self.invasive), None)
        counts = {
            name: np.array(
                [care[name], np.where(band == LOW, 0, care[name] + (band == HIGH) * (name == extra))]
            )
            for name in (*self.noninvasive, *self.invasive)
        }
        if self.invasive:
            counts[ANY_INVASIVE] = np.sum([counts[name] for name in self.invasive], axis=0)
        for name, (actual, modelled) in counts.items():
            yield "controls", name, actual[controls], modelled[controls]
        if self.scans:
            actual = care[self.scans]
            modelled = np.choose(band, [actual + self.ruled_out_scans, actual, 0 * actual])
            yield "cases", self.scans, actual[cases], modelled[cases]

    def _rows(self, care: Care, y: Ints, band: Ints) -> Iterator[tuple[str, tuple[Any, ...]]]:
        for who, level in (("controls", 0), ("cases", 1)):
            moves = np.bincount(band[y == level], minlength=3).tolist()
            yield "utility_bands", (who, sum(moves), moves[LOW], moves[HIGH])
        for who, name, actual, modelled in self._counts(care, y, band):
            if n := int((known := ~np.isnan(actual)).sum()):
                had, would = (int((count[known] > 0).sum()) for count in (actual, modelled))
                tested = stats.compare_counts([[had, n - had], [would, n - would]])
                yield "utility", (who, name, n, had, would, (had - would) / n, *astuple(tested))
        if self.days and (known := (y == 1) & ~np.isnan(care[self.days])).any():
            actual = care[self.days][known]
            late = self.ruled_out_days + actual * self.ruled_out_days_are_added
            modelled = np.choose(band[known], [late, actual, np.full(len(actual), self.ruled_in_days)])
            for kind, days, test in (
                ("actual", actual, (np.nan, np.nan)),
                ("with the model", modelled, _log_rank(actual, modelled)),
            ):
                yield "utility_days", (kind, len(days), *np.quantile(days, [0.5, 0.25, 0.75]), *test)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        setup, rows = evidence.setup, dict[str, list[tuple[Any, ...]]]()
        care, codes = self._care(setup), setup.sample.origin.subject[setup.sample.origin.first]
        recorded = np.asarray(~np.isnan(list(care.values())).all(axis=0))
        for method in (method for method, design in evidence.paired if design == setup.primary):
            both = merged(evidence.paired[method, setup.primary]).scored()
            assert both.rival
            # A subject tested several times counts once, as first tested: a mean would be a better model's.
            subjects, first = np.unique(both.subject, return_index=True)
            position = np.searchsorted(codes, subjects)
            studied = recorded[position] & (band_of(both.rival.risk[first], setup.limits) == INTERMEDIATE)
            own = {name: values[position[studied]] for name, values in care.items()}
            band = band_of(both.risk[first[studied]], setup.limits)
            for table, row in self._rows(own, both.y[first[studied]], band):
                rows.setdefault(table, []).append((method, *row))
        return {name: pd.DataFrame(own, columns=["method", *_COLUMNS[name]]) for name, own in rows.items()}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        if "utility" not in tables:
            return
        methods = tables["utility"].groupby("method", sort=False)
        size = 4.4, 1.2 + 0.45 * methods.size().max()
        with canvas.figure(self.name, size, len(methods), 2, sharex=True) as panels:
            for axes, (method, own) in zip(panels, methods, strict=True):
                at, colour = np.arange(len(own)), canvas.colour(str(method))
                axes.barh(at - 0.2, own["actual"] / own["n"], 0.4, color="0.7")
                axes.barh(at + 0.2, own["with_model"] / own["n"], 0.4, color=colour)
                axes.set_yticks(
                    at, [wrapped(label, 20) for label in own["subjects"] + ": " + own["one_or_more"]]
                )
                axes.set(title=wrapped(str(method)), xlabel="Share with one or more (grey: actual care)")
                axes.invert_yaxis()
