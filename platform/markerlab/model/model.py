"""The model: what is validated, registered and served."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from markerlab.arrays import Flags, Floats, Texts
from markerlab.cohort.cohort import Origin, SourceFile
from markerlab.cohort.contract import Contract
from markerlab.cohort.table import Table
from markerlab.fingerprint import fingerprint
from markerlab.methods.declaration import Estimator, Method, Params
from markerlab.model.bands import NAMES, Limits, band_of
from markerlab.model.calibration import Calibration
from markerlab.model.estimating import prepare, row_scores
from markerlab.model.preprocessing import Preprocessor


@dataclass(frozen=True)
class TrainedOn:
    sites: tuple[str, ...]
    files: tuple[SourceFile, ...]
    cases: int
    controls: int
    contrast: tuple[tuple[int, ...], tuple[int, ...]]
    contents: tuple[str, ...]
    """For a final model, checksums of each site's rows and of all, by which a resaved copy is known."""


def content_checksum(values: Floats) -> str:
    return fingerprint(np.sort(np.sort(np.nan_to_num(values), axis=0), axis=1))  # in any order


@dataclass(frozen=True)
class Model:
    """A score above `cutoff` is positive. Without a calibration, the score is the risk."""

    method: Method
    params: Params
    contract: Contract
    preprocessor: Preprocessor
    estimator: Estimator
    response: str
    calibration: Calibration | None
    cutoff: float
    trained_on: TrainedOn
    members: Mapping[str, "Model"] = field(default_factory=dict)
    shift: float = 0.0
    """Added to the log odds, to move the risk to another prevalence."""
    bands: Limits | None = None

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        of_members = dict.fromkeys(name for member in self.members.values() for name in member.inputs)
        return tuple(of_members) or self.preprocessor.encoder.inputs

    def score(self, table: Table, origin: Origin) -> Floats:
        """One score per subject, the mean over replicates; NaN where the inputs allow none."""
        if self.members:
            scores = [member.score(table, origin) for member in self.members.values()]
            table, origin = combined(self.method, self.members, scores), Origin.independent(len(origin.first))
        rows = prepare(self.method, self.preprocessor, table)
        return origin.mean(row_scores(self.estimator, self.response, rows))

    def risk(self, score: Floats) -> Floats:
        risk = self.calibration.risk(score) if self.calibration else score
        return np.asarray(expit(logit(risk) + self.shift)) if self.shift else risk

    def band(self, risk: Floats) -> Texts:
        if self.bands is None:
            return np.full(len(risk), "", dtype=object)
        return np.where(np.isnan(risk), "", np.array(NAMES, dtype=object)[band_of(risk, self.bands)])

    def remarks(self, table: Table) -> dict[str, Flags]:
        """What a reader of these rows' scores should know, and the rows that it concerns."""
        if self.members:
            return {text: rows for m in self.members.values() for text, rows in m.remarks(table).items()}
        unseen = self.preprocessor.encoder.unseen(table)
        remarks = {
            f"{name}: level not seen in training, taken as missing": rows for name, rows in unseen.items()
        }
        if self.method.row_notes:
            remarks |= self.method.row_notes(self.estimator, prepare(self.method, self.preprocessor, table).X)
        return {text: rows for text, rows in remarks.items() if rows.any()}


def combined(method: Method, members: Mapping[str, Model], scores: Sequence[Floats]) -> Table:
    """The members' scores as the inputs of the method that combines them."""
    columns = [
        score - member.cutoff
        if method.combines == "margin"
        else logit(member.risk(score).clip(1e-6, 1 - 1e-6))
        for member, score in zip(members.values(), scores, strict=True)
    ]
    return Table(np.column_stack(columns), tuple(members), {})
