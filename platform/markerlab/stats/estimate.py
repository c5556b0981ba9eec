"""A figure with its 95% interval, and the intervals that several statistics share."""

import math
from dataclasses import dataclass
from typing import Self

from scipy.special import stdtr, stdtrit

ALPHA = 0.05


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

    @property
    def defined(self) -> bool:
        return not math.isnan(self.estimate)

    @property
    def p(self) -> float:
        """Two-sided p-value against zero, for a difference."""
        if self.se == 0:
            return 1.0 if self.estimate == 0 else math.nan
        return float(2 * stdtr(self.df, -abs(self.estimate / self.se)))
