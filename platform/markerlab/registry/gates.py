"""Gates: what a method's evidence must show."""

import math
import operator
from dataclasses import dataclass
from typing import Literal, Self

import pandas as pd
from pydantic import model_validator

from markerlab.planfile import Settings

REMOTE = "remote"
"""The design of evidence that `pool` records."""

CALIBRATED = (0.8, 1.25)
"""A calibration slope or O:E is clearly off if its whole interval lies outside this range."""

_LIMITS = {"above": operator.gt, "at_least": operator.ge, "at_most": operator.le}


@dataclass(frozen=True)
class Verdict:
    """`value` is None if the evidence is missing or undefined."""

    gate: str
    value: float | None
    passed: bool

    def __str__(self) -> str:
        found = "no evidence" if self.value is None else f"{self.value:.3f}"
        return f"{'pass' if self.passed else 'FAIL'}  {self.gate}: {found}"


class Gate(Settings):
    """With `site: worst`, every site must pass. With `over`, the figure is the gain over that method."""

    design: str
    metric: str = "auc"
    bound: Literal["estimate", "lower", "upper"] = "estimate"
    site: Literal["overall", "worst"] = "overall"
    over: str | None = None
    above: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if not self._limits:
            raise ValueError("A gate needs a limit. Add `at_least`, `above` or `at_most`.")
        return self

    @property
    def _limits(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in _LIMITS if getattr(self, name) is not None}

    def __str__(self) -> str:
        words = [
            self.design,
            self.metric,
            self.over and f"gain over {self.over}",
            self.bound != "estimate" and f"{self.bound} bound",
            self.site == "worst" and "at the worst site",
            " and ".join(f"{name.replace('_', ' ')} {limit:g}" for name, limit in self._limits.items()),
        ]
        return " ".join(word for word in words if word)

    def judge(self, metrics: pd.DataFrame, comparisons: pd.DataFrame) -> Verdict:
        """From one method's rows of each table. Missing evidence fails."""
        table = comparisons[comparisons["compared_to"] == self.over] if self.over else metrics
        wanted = (table["design"] == self.design) & (table["metric"] == self.metric)
        values = table[wanted & ((table["site"] != "") == (self.site == "worst"))][self.bound].tolist()
        if not values or any(map(math.isnan, values)):
            return Verdict(str(self), None, False)
        limits = self._limits.items()
        worst = min(
            values, key=lambda v: min(limit - v if name == "at_most" else v - limit for name, limit in limits)
        )
        passed = all(_LIMITS[name](value, limit) for value in values for name, limit in limits)
        return Verdict(str(self), worst, passed)


def default_gates(design: str, shifted: bool) -> list[Gate]:
    """Better than chance, allowing for the choice among methods; and calibration not clearly off.

    Risks `shifted` to another prevalence are meant to differ from this cohort's, so their O:E is not judged.
    """
    gates = [Gate(design=design, metric="auc_adjusted", bound="lower", above=0.5)]
    for metric in ("calibration_slope", *(() if shifted else ("oe_ratio",))):
        gates.append(Gate(design=design, metric=metric, bound="upper", at_least=CALIBRATED[0]))
        gates.append(Gate(design=design, metric=metric, bound="lower", at_most=CALIBRATED[1]))
    return gates
