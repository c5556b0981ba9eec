"""Validation at a site that cannot share rows: a locked model, its own file, and a summary to send back."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from markerlab.cohort.cohort import Sample
from markerlab.cohort.contract import level_key
from markerlab.cohort.inputs import read_cohort
from markerlab.engine.task import Fit, Split
from markerlab.errors import DataError
from markerlab.model.model import Model, content_checksum
from markerlab.stats.estimate import Estimate
from markerlab.validation.design import joined
from markerlab.validation.metrics import METRICS
from markerlab.validation.predictions import Predictions
from markerlab.validation.summary import FEWEST

HIDDEN = f"hidden, because it rests on a count below {FEWEST}"
SHARED = (
    "auc",
    "sensitivity",
    "specificity",
    "brier",
    "calibration_slope",
    "calibration_intercept",
    "oe_ratio",
)
COLUMNS = ["site", "metric", "estimate", "lower", "upper", "n", "cases", "note"]
MAX_BYTES = 10_000_000


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Figure(_Record):
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    se: float | None = Field(None, ge=0)
    note: str = ""

    @classmethod
    def of(cls, figure: Estimate) -> Self:
        parts = {name: getattr(figure, name) for name in ("estimate", "lower", "upper", "se")}
        return cls(**{name: value for name, value in parts.items() if math.isfinite(value)}, note=figure.note)


class SiteSummary(_Record):
    """`files` and `content` are checksums: of the files, and of the site's rows in them.

    Too few rows have no `content`, since their values could be guessed from it.
    """

    site: str
    files: tuple[str, ...]
    content: str
    n: int | None
    cases: int | None
    figures: dict[str, Figure]

    def figure(self, name: str) -> Estimate:
        return Estimate(**self.figures.get(name, Figure(note="not sent")).model_dump(exclude_none=True))

    def overlap(self, model: Model) -> str:
        """Why this is no evidence about the model, if it is not."""
        trained = model.trained_on
        if level_key(self.site) in map(level_key, trained.sites):
            return f"the model was trained on site {self.site}"
        if self.content in trained.contents:
            return f"the model was trained on the rows of site {self.site}, under another name"
        if set(self.files) & {file.sha256 for file in trained.files}:
            return f"the model was trained on the file that site {self.site} was read from"
        return ""


class Summary(_Record):
    format: int = Field(1, ge=1, le=1)
    model: str = Field(pattern="^[0-9a-f]{64}$")
    sites: list[SiteSummary] = Field(min_length=1)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                return cls.model_validate_json(file.read(MAX_BYTES))
        except ValidationError as invalid:
            first = invalid.errors()[0]
            raise DataError(
                f"{path} is not a summary that this Markerlab can read ({'.'.join(map(str, first['loc']))}: "
                f"{first['msg']}). Ask the site for the file that `markerlab validate` wrote."
            ) from invalid


def tabulate(sites: Sequence[SiteSummary]) -> pd.DataFrame:
    figures = [(site, name, site.figure(name)) for site in sites for name in SHARED]
    rows = [(s.site, name, f.estimate, f.lower, f.upper, s.n, s.cases, f.note) for s, name, f in figures]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"n": "Int64", "cases": "Int64"})


def _small(*counts: int) -> bool:
    return any(0 < count < FEWEST for count in counts)


def _site(sample: Sample, model: Model) -> SiteSummary:
    score, rows = model.score(sample.table, sample.origin), np.arange(len(sample.y))
    said = Predictions.of(sample, Split(rows, rows), Fit(score, model.risk(score), model.cutoff)).scored()
    cleared, alarms, missed, found = np.bincount(2 * said.y + said.positive, minlength=4).tolist()
    few = _small(missed + found, cleared + alarms)
    hidden = {"sensitivity": _small(missed, found), "specificity": _small(cleared, alarms)}
    # With only a few distinct scores, the other figures can be solved for a hidden count.
    solvable = any(hidden.values()) and len(np.unique(said.score)) < FEWEST
    unscored = len(score) - len(said.y)
    gap = f"{f'under {FEWEST}' if _small(unscored) else unscored} subjects have no score" if unscored else ""

    def figure(name: str) -> Figure:
        if few or hidden.get(name, solvable):
            return Figure(note=HIDDEN)
        measured = METRICS[name].measure(said)
        return Figure.of(replace(measured, note=joined(measured.note, gap)))

    return SiteSummary(
        site=sample.sites[sample.origin.site[0]],
        files=tuple(file.sha256 for file in sample.files),
        content="" if _small(len(score)) else content_checksum(sample.table.values),
        n=None if few else len(said.y),
        cases=None if few else missed + found,
        figures={name: figure(name) for name in SHARED},
    )


def summarise_file(model: Model, checksum: str, path: Path, site: str | None = None) -> Summary:
    sample = read_cohort(path, site, model.contract, model.inputs).sample(*model.trained_on.contrast)
    sample = replace(sample, table=sample.table.select(model.inputs))
    if not len(sample.y):
        raise DataError(
            f"{path}: no row is a case or a control of this model's contrast. Check the outcome column."
        )
    codes = sample.origin.site
    return Summary(
        model=checksum, sites=[_site(sample.rows(codes == code), model) for code in np.unique(codes)]
    )
