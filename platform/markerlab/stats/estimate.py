"""A figure with its 95% interval, and the intervals that several statistics share."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

from scipy.special import stdtr, stdtrit

ALPHA = 0.05
TAILS = (ALPHA / 2, 1 - ALPHA / 2)

Scale = Literal["share", "ratio", "plain"]
"""A share lies between 0 and 1, and a ratio is symmetric in its logarithm."""


def quantile(df: float = math.inf) -> float:
    """The multiple of a standard error that gives a 95% interval."""
    return float(stdtrit(df, 1 - ALPHA / 2))


@dataclass(frozen=True)
class Estimate:
    """An undefined figure is NaN, and `note` says why."""

    estimate: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    se: float = math.nan
    df: float = math.inf
    note: str = ""

    @classmethod
    def wald(
        cls,
        estimate: float,
        se: float,
        df: float = math.inf,
        within: tuple[float, float] = (-math.inf, math.inf),
    ) -> Self:
        if math.isnan(se):
            return cls(estimate, note="too few subjects for an interval")
        margin = quantile(df) * se
        return cls(estimate, max(estimate - margin, within[0]), min(estimate + margin, within[1]), se, df)

    @classmethod
    def wilson(cls, share: float, n: float, df: float = math.inf) -> Self:
        spread = quantile(df) ** 2 / n
        centre = (share + spread / 2) / (1 + spread)
        margin = math.sqrt(spread * (share * (1 - share) + spread / 4)) / (1 + spread)
        lower, upper = max(min(centre - margin, share), 0), min(max(centre + margin, share), 1)
        return cls(share, lower, upper, math.sqrt(share * (1 - share) / n), df)

    @classmethod
    def ratio(cls, estimate: float, log_se: float, note: str = "") -> Self:
        reach = math.exp(quantile() * log_se)
        return cls(estimate, estimate / reach, estimate * reach, estimate * log_se, note=note)

    def widened(self, factor: float, scale: Scale = "plain") -> Self:
        """The interval that a standard error `factor` times as large would give."""

        def moved(bound: float, side: str) -> float:
            if scale == "plain":
                return self.estimate + factor * (bound - self.estimate)
            if scale == "ratio":
                return self.estimate * math.exp(min(factor * math.log(bound / self.estimate), 700))
            if bound in (0, 1, self.estimate):
                return bound
            trials = bound * (1 - bound) * (quantile() / (bound - self.estimate)) ** 2  # Wilson's, reversed
            return float(getattr(Estimate.wilson(self.estimate, trials / factor**2), side))

        if factor == 1 or math.isnan(self.lower):
            return self
        return replace(
            self, lower=moved(self.lower, "lower"), upper=moved(self.upper, "upper"), se=self.se * factor
        )

    @property
    def defined(self) -> bool:
        return not math.isnan(self.estimate)

    @property
    def p(self) -> float:
        """Two-sided p-value against zero, for a difference."""
        if self.se == 0:
            return 1.0 if self.estimate == 0 else math.nan
        return float(2 * stdtr(self.df, -abs(self.estimate / self.se)))
