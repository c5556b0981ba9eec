"""The model: what is validated, registered and served."""

from dataclasses import dataclass

import numpy as np

from markerlab.arrays import Floats, Texts
from markerlab.cohort.cohort import Origin, SourceFile
from markerlab.cohort.contract import Contract
from markerlab.cohort.table import Table
from markerlab.methods.declaration import Estimator, Method, Params
from markerlab.model.calibration import Calibration
from markerlab.model.estimating import prepare, row_scores
from markerlab.model.preprocessing import Preprocessor
from markerlab.model.recipe import Bands


@dataclass(frozen=True)
class TrainedOn:
    sites: tuple[str, ...]
    files: tuple[SourceFile, ...]
    cases: int
    controls: int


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
    bands: Bands | None
    trained_on: TrainedOn

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.preprocessor.encoder.inputs

    def score(self, table: Table, origin: Origin) -> Floats:
        """One score per subject, the mean over replicates; NaN where the inputs allow none."""
        rows = prepare(self.method, self.preprocessor, table)
        return origin.mean(row_scores(self.estimator, self.response, rows))

    def risk(self, score: Floats) -> Floats:
        return self.calibration.risk(score) if self.calibration else score

    def band(self, risk: Floats) -> Texts:
        bands = np.full(len(risk), "", dtype=object)
        if self.bands:
            bands[~np.isnan(risk)] = "intermediate"
            bands[risk < self.bands.low], bands[risk > self.bands.high] = "low", "high"
        return bands
