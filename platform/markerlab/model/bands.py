"""Risk bands: low, intermediate and high."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from markerlab.arrays import Floats, Ints
from markerlab.planfile import Settings

Limits = tuple[float, float]
NAMES = ("low", "intermediate", "high")


class Bands(Settings):
    """Fixed limits on the risk; or the `share` of training cases called low, and of controls called high."""

    low: float | None = Field(None, ge=0, le=1)
    high: float | None = Field(None, ge=0, le=1)
    share: float | None = Field(None, gt=0, lt=0.5)

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if not (self.low is None) == (self.high is None) == (self.share is not None):
            raise ValueError("Give both `low` and `high`, or `share` alone.")
        if (self.low or 0) > (self.high or 0):
            raise ValueError("`low` is above `high`. Swap them.")
        return self

    def limits(self, y: Ints, risk: Floats) -> Limits:
        if self.share is None:
            return self.low or 0.0, self.high or 0.0
        low = float(np.quantile(risk[y == 1], self.share, method="lower"))
        high = float(np.quantile(risk[y == 0], 1 - self.share, method="higher"))
        return min(low, high), max(low, high)  # they cross when the classes hardly overlap


def band_of(risk: Floats, limits: Limits) -> Ints:
    """Positions in NAMES. A risk exactly at a limit is intermediate."""
    return np.asarray(1 - (risk < limits[0]).astype(int) + (risk > limits[1]))
