"""Gates: what a method's evidence must show."""

import math
from typing import Literal, Self

import pandas as pd
from pydantic import model_validator

from markerlab.planfile import Settings


class Gate(Settings):
    design: str
    metric: str = "auc"
    bound: Literal["estimate", "lower", "upper"] = "estimate"
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("A gate needs a limit. Add `at_least` or `at_most`.")
        return self

    def __str__(self) -> str:
        limits = {"at least": self.at_least, "at most": self.at_most}
        demand = " and ".join(f"{words} {limit:g}" for words, limit in limits.items() if limit is not None)
        return f"{self.design} {self.metric}{f' {self.bound} bound' * (self.bound != 'estimate')} {demand}"

    def judge(self, metrics: pd.DataFrame) -> tuple[float, bool]:
        """The figure among one method's metrics, and whether it passes. Missing evidence fails."""
        row = metrics[
            (metrics["design"] == self.design) & (metrics["metric"] == self.metric) & (metrics["site"] == "")
        ]
        value = float(row[self.bound].iloc[0]) if len(row) else math.nan
        low = -math.inf if self.at_least is None else self.at_least
        return value, low <= value <= (math.inf if self.at_most is None else self.at_most)
