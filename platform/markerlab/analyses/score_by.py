from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.columns import by_subject, check_columns
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.analyses.subgroups import MOST_LEVELS
from markerlab.engine.task import Task
from markerlab.errors import PlanError
from markerlab.planfile import Several
from markerlab.stats.estimate import Estimate
from markerlab.stats.groups import anova, scheffe
from markerlab.validation.predictions import Predictions

FEWEST = 3  # the mean and SD of two subjects would give their scores away
KEYS = ["method", "by", "among"]
FIGURES = ["score", "score_sd", "risk", "risk_sd", "positive", "lower", "upper"]
COLUMNS = {
    "score_by": [*KEYS, "level", "n", *FIGURES, "note"],
    "score_by_tests": [*KEYS, "test", "levels", "risk_difference", "p"],
}


def _levels(setup: Setup, name: str) -> "pd.Series[Any]":
    """By subject code."""
    sample, outcome = setup.sample, setup.sample.contract.outcome
    if name == outcome.column:
        codes, labels = sample.level[sample.origin.first], outcome.levels
    else:
        check_columns(sample, [name], "by")
        labels = sample.table.levels.get(name, ())
        if not 0 < len(labels) <= MOST_LEVELS:
            raise PlanError(f"'{name}' is no category of up to {MOST_LEVELS} levels. Make it one.", ("by",))
        codes = np.nan_to_num(by_subject(sample, name), nan=-1).astype(int)
    levels = pd.Categorical.from_codes(codes, pd.Index(labels))
    return pd.Series(levels, sample.origin.subject[sample.origin.first])


def _subjects(folds: list[Predictions]) -> pd.DataFrame:
    """Each subject once, as the mean over the fits that held it out."""
    names = "subject", "y", "score", "risk", "positive"
    every = pd.DataFrame({name: np.concatenate([getattr(fold, name) for fold in folds]) for name in names})
    return every.groupby("subject").mean()


def _summary(own: pd.DataFrame) -> list[Any]:
    if len(own) < FEWEST:
        return [*[np.nan] * len(FIGURES), f"fewer than {FEWEST} subjects"]
    positive = Estimate.wilson(own["positive"].mean(), len(own))
    moments = own[["score", "risk"]].agg(["mean", "std"]).to_numpy().T.ravel()
    return [*moments, positive.estimate, positive.lower, positive.upper, ""]


def _tests(groups: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, str, float, float]]:
    names = [name for name, own in groups.items() if len(own) >= FEWEST]
    risks = [groups[name]["risk"] for name in names]
    if (overall := anova(risks)).test:
        yield overall.test, "all", np.nan, overall.p
    for pair in scheffe(risks):
        yield "Scheffé", f"{names[pair.first]} less {names[pair.second]}", pair.difference, pair.p


class ScoreBy(Analysis):
    name = "score_by"
    title = "Scores by stage or class"
    caption = (
        "Held-out scores and risks (mean and SD), and the share called positive with its 95% interval. "
        "Cases are compared only with cases, and controls with controls."
    )
    order = 56
    shown = ("score_by",)

    by: Several[str] = Field(min_length=1, max_length=20)

    def tasks(self, setup: Setup) -> Mapping[Hashable, Sequence[Task]]:
        for name in self.by:
            _levels(setup, name)
        return {}

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        rows: dict[str, list[Any]] = {name: [] for name in COLUMNS}
        for method, folds in evidence.primary.items():
            subjects = _subjects(folds)
            for name in self.by:
                subjects["level"] = _levels(evidence.setup, name)
                for y, among in ((1, "cases"), (0, "controls")):
                    grouped = subjects[subjects["y"] == y].groupby("level", observed=True)
                    groups, key = {str(level): own for level, own in grouped}, (method, name, among)
                    rows["score_by"] += [(*key, n, len(own), *_summary(own)) for n, own in groups.items()]
                    rows["score_by_tests"] += [(*key, *test) for test in _tests(groups)]
        return {n: pd.DataFrame(rows[n], columns=COLUMNS[n]) for n in COLUMNS} if rows["score_by"] else {}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        parts = tables[self.name].groupby(["method", "by"], sort=False)
        height = 1 + 0.25 * parts.size().max()
        with canvas.figure(self.name, (4, height), 2 * len(parts), 2) as panels:
            for left, right, ((method, by), own) in zip(panels[::2], panels[1::2], parts, strict=True):
                y, colour = -np.arange(len(own)), canvas.colour(str(method))
                left.errorbar(own["score"], y, xerr=own["score_sd"], fmt="o", color=colour)
                left.set_yticks(y, [*map(wrapped, own["level"] + " (" + own["among"] + ")")])
                left.set(title=wrapped(f"{method}, by {by}"), xlabel="Score, mean and SD")
                right.hlines(y, own["lower"], own["upper"], colour)
                right.plot(own["positive"], y, "o", color=colour)
                right.set(xlabel="Share called positive", xlim=(-0.03, 1.03), yticks=[])
                for axes in (left, right):
                    axes.set_ylim(0.5 - len(own), 0.5)
