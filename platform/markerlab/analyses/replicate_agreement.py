from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from markerlab.analyses.analysis import FIGURE, Extra, Tables, cells
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.analyses.probing import Probing
from markerlab.cohort.cohort import Origin, Sample
from markerlab.engine.task import Probe, Task
from markerlab.errors import PlanError
from markerlab.model.model import Model
from markerlab.stats.agreement import icc
from markerlab.stats.estimate import Estimate

SINGLE, HALVES = "single measurements", "two halves of the replicates"


class RepeatedScores(Probe):
    """Subjects and scores of single test rows, and of each subject's earlier and later half of rows."""

    def measure(self, task: Task, train: Sample, test: Sample, model: Model | None) -> dict[str, Any]:
        assert model
        origin, found = test.origin, {}
        place = pd.Series(origin.index).groupby(origin.index).cumcount().to_numpy()
        halves = 2 * origin.index + (2 * place >= np.bincount(origin.index)[origin.index])
        for name, unit in ((SINGLE, np.arange(len(place))), (HALVES, halves)):
            units = Origin(unit, origin.site)
            scores = model.score(test.table, units).tolist() if len(place) else []
            found[name] = {"subject": origin.subject[units.first].tolist(), "score": scores}
        return found


def _agreement(folds: list[tuple[dict[str, Any], float]]) -> tuple[int, dict[str, Estimate]]:
    """From each test set's scores and cutoff. Each subject counts once, however often it was tested."""
    parts, correlations = [], []
    for found, cutoff in folds:
        scores = pd.DataFrame(found, dtype=float).dropna()
        scores = scores[scores["subject"].duplicated(keep=False)]
        calls = (scores["score"] > cutoff).groupby(scores["subject"])
        n, positive = calls.size(), calls.sum()
        same = 1 - 2 * positive * (n - positive) / (n * (n - 1))
        parts.append(pd.DataFrame({"same": same, "positive": positive / n}))
        correlations.append(icc(scores[["score"]].to_numpy(), scores["subject"].to_numpy(int))[0])
    subjects = pd.concat(parts).groupby(level=0).mean()
    if not len(subjects):
        return 0, {"same decision": Estimate(note="no held-out subject has two scores")}
    agreed, share = subjects.mean()
    by_chance_not, constant = 2 * share * (1 - share), Estimate(note="too little varies")
    correlation = pd.Series(correlations).mean()
    return len(subjects), {
        "same decision": Estimate.wilson(agreed, len(subjects)),
        "kappa": Estimate(1 - (1 - agreed) / by_chance_not) if by_chance_not else constant,
        "ICC": constant if np.isnan(correlation) else Estimate(correlation),
    }


class ReplicateAgreement(Probing):
    name = "replicate_agreement"
    title = "Agreement between repeated measurements"
    caption = (
        "Among held-out subjects with replicates: how often two measurements give the same decision, that "
        "share beyond chance (kappa), and the intraclass correlation of their scores."
    )
    order = 58
    shown = ("replicate_agreement",)

    def tasks(self, setup: Setup) -> dict[Hashable, list[Task]]:
        if not setup.sample.replicated:
            raise PlanError("No subject has replicates. Check the contract's `subject`, or remove this.")
        return self.probing(setup, RepeatedScores())

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        rows = []
        for label, done in extra.items():
            for between in (SINGLE, HALVES):
                n, figures = _agreement([(fit.probed[between], fit.cutoff) for _, fit in done])
                rows += [(label, between, n, *cells(*figure)) for figure in figures.items()]
        return {self.name: pd.DataFrame(rows, columns=["method", "between", "n", *FIGURE])} if rows else {}
