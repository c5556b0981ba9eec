"""The tests of a cohort table: whether groups of subjects differ in a characteristic."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc, fdtri

from markerlab.arrays import Floats
from markerlab.stats.estimate import ALPHA


@dataclass(frozen=True)
class Tested:
    test: str = ""
    statistic: float = math.nan
    p: float = math.nan


@dataclass(frozen=True)
class Pair:
    """The mean of group `first` minus that of group `second`, with Scheffé's simultaneous interval."""

    first: int
    second: int
    difference: float
    lower: float
    upper: float
    p: float


def compare_counts(table: ArrayLike) -> Tested:
    """Uncorrected chi-square; or Fisher's test, for a 2 x 2 table that expects under 5 in a cell."""
    from scipy.stats import chi2_contingency, fisher_exact  # slow to import

    counts = np.asarray(table)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return Tested()
    result = chi2_contingency(counts, correction=False)
    sparse = result.expected_freq.min() < 5
    if sparse and counts.shape == (2, 2):
        return Tested("Fisher", p=float(fisher_exact(counts).pvalue))
    return Tested(
        "chi-square" + ", sparse cells" * bool(sparse), float(result.statistic), float(result.pvalue)
    )


def mann_whitney(first: ArrayLike, second: ArrayLike) -> Tested:
    """Two-sided, as in R: exact for groups under 50 with no ties, else continuity-corrected."""
    from scipy.stats import mannwhitneyu  # slow to import

    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    if not (len(a) and len(b)) or not np.ptp(both := np.r_[a, b]):
        return Tested()
    exact = max(len(a), len(b)) < 50 and len(np.unique(both)) == len(both)
    result = mannwhitneyu(a, b, method="exact" if exact else "asymptotic")
    return Tested("Mann-Whitney", float(result.statistic), float(result.pvalue))


def _one_way(groups: Sequence[ArrayLike]) -> tuple[dict[int, Floats], float, tuple[int, int]]:
    """The groups that have values, the variance within them (0 if unknown), and degrees of freedom."""
    filled = {k: values for k, group in enumerate(groups) if len(values := np.asarray(group, dtype=float))}
    df = len(filled) - 1, sum(map(len, filled.values())) - len(filled)
    squares = sum(float(values.var()) * len(values) for values in filled.values() if np.ptp(values))
    return filled, squares / df[1] if min(df) > 0 else 0.0, df


def anova(groups: Sequence[ArrayLike]) -> Tested:
    """One-way analysis of variance. Empty groups are passed over."""
    filled, within, df = _one_way(groups)
    if not within:
        return Tested()
    mean = np.concatenate(list(filled.values())).mean()
    f = float(sum(len(values) * (values.mean() - mean) ** 2 for values in filled.values()) / df[0] / within)
    return Tested("ANOVA", f, float(fdtrc(*df, f)))


def scheffe(groups: Sequence[ArrayLike]) -> list[Pair]:
    """Every pair of the groups that have values."""
    filled, within, df = _one_way(groups)
    pairs = []
    for a, b in combinations(filled, 2) if within else ():
        difference = float(filled[a].mean() - filled[b].mean())
        unit = df[0] * within * (1 / len(filled[a]) + 1 / len(filled[b]))
        margin, p = math.sqrt(unit * fdtri(*df, 1 - ALPHA)), float(fdtrc(*df, difference**2 / unit))
        pairs.append(Pair(a, b, difference, difference - margin, difference + margin, p))
    return pairs
