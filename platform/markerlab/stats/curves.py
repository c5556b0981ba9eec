"""Points on the ROC and precision-recall curves, with pointwise bootstrap bands."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from markerlab.arrays import Floats
from markerlab.stats.discrimination import RocCurve, roc_curve, strata
from markerlab.stats.estimate import TAILS, Estimate
from markerlab.stats.inputs import lacking, outcome_and_score

STEPS = 100


@dataclass(frozen=True)
class Band:
    """A curve's height and 95% interval at each point of `at`."""

    at: Floats
    estimate: Floats
    lower: Floats
    upper: Floats

    def columns(self, x: str, y: str) -> dict[str, Floats]:
        return {x: self.at, y: self.estimate, "lower": self.lower, "upper": self.upper}

    def __getitem__(self, point: int) -> Estimate:
        return Estimate(float(self.estimate[point]), float(self.lower[point]), float(self.upper[point]))


def _height(at: Floats, alarms: Floats, hits: Floats) -> Floats:
    # The nudge reads a vertical step at its top, whatever the rounding.
    return np.asarray(np.interp(at + 1e-12, alarms, hits))


def _errors(
    curve: RocCurve, at: Floats, sizes: tuple[int, int], samples: int, rng: np.random.Generator
) -> Floats:
    """Each resampled curve less the curve. Counts are drawn per step, so the cost does not grow with n."""
    axes = np.array([1 - curve.specificity, curve.sensitivity])
    if axes.shape[1] > 2 * STEPS:
        marks = (1 - np.cos(np.linspace(0, np.pi, STEPS))) / 2  # closer together at the ends
        axes = axes[:, np.unique([*np.searchsorted(axes[0], marks), *np.searchsorted(axes[1], marks)])]
    alarms, hits = (
        rng.multinomial(size, np.diff(axis, prepend=0), samples).cumsum(axis=1) / size
        for axis, size in zip(axes, sizes, strict=True)
    )
    return np.array([_height(at, *drawn) for drawn in zip(alarms, hits, strict=True)]) - _height(at, *axes)


def roc_band(
    y: ArrayLike,
    score: ArrayLike,
    specificities: ArrayLike,
    *,
    site: ArrayLike | None = None,
    bootstrap: int = 2000,
    seed: int = 0,
    inflation: float = 1,
) -> Band:
    """Sensitivity at each specificity, interpolated along ties, with percentile intervals.

    With `site`, the sites' curves are weighted by their pairs, as in the AUC. For rows that are not
    independent, `inflation` multiplies the standard error. An interval is never narrower than Wilson's,
    since resampling finds no doubt where every case is detected.
    """
    case, values = outcome_and_score(y, score)
    at = np.atleast_1d(np.asarray(specificities, dtype=float))
    if not ((at >= 0) & (at <= 1)).all():
        raise ValueError("A sensitivity or specificity lies between 0 and 1, such as 0.9.")
    if not (groups := strata(case, site)):
        raise ValueError(f"There is no curve: {lacking(case) or 'no site has both cases and controls'}.")
    rng, heights, errors = np.random.default_rng(seed), [], []
    sizes = np.array([(controls.sum(), cases.sum()) for cases, controls in groups])
    effective = np.maximum((sizes / inflation**2).round().astype(int), 1)
    for (cases, controls), size in zip(groups, effective, strict=True):
        curve = roc_curve(case[cases | controls], values[cases | controls])
        heights.append(_height(1 - at, 1 - curve.specificity, curve.sensitivity))
        errors.append(_errors(curve, 1 - at, size, bootstrap, rng))
    height, error = (np.average(part, axis=0, weights=sizes.prod(axis=1)) for part in (heights, errors))
    lower, upper = (height + np.quantile(error, TAILS, axis=0)).clip(0, 1)
    least = [Estimate.wilson(share, effective[:, 1].sum()) for share in height.clip(0, 1).tolist()]
    return Band(
        at, height, np.minimum(lower, [e.lower for e in least]), np.maximum(upper, [e.upper for e in least])
    )


def mirrored(y: ArrayLike, score: ArrayLike) -> tuple[Floats, Floats]:
    """Outcomes and scores whose sensitivity is the specificity of these, and the reverse."""
    case, values = outcome_and_score(y, score)
    return 1.0 - case, -values


def sensitivity_at(
    y: ArrayLike, score: ArrayLike, specificity: float, *, bootstrap: int = 2000, seed: int = 0
) -> Estimate:
    return roc_band(y, score, specificity, bootstrap=bootstrap, seed=seed)[0]


def specificity_at(
    y: ArrayLike, score: ArrayLike, sensitivity: float, *, bootstrap: int = 2000, seed: int = 0
) -> Estimate:
    return sensitivity_at(*mirrored(y, score), sensitivity, bootstrap=bootstrap, seed=seed)


def precision_band(
    y: ArrayLike,
    score: ArrayLike,
    recalls: ArrayLike,
    *,
    bootstrap: int = 2000,
    seed: int = 0,
    inflation: float = 1,
) -> Band:
    """Precision at each recall above 0, at these subjects' prevalence. It follows from the ROC curve."""
    band = roc_band(*mirrored(y, score), recalls, bootstrap=bootstrap, seed=seed, inflation=inflation)
    if not band.at.all():
        raise ValueError("Precision is undefined at a recall of 0. Start above it.")
    prevalence = np.mean(np.asarray(y) == 1)
    found = prevalence * band.at
    specificities = band.estimate, band.lower, band.upper
    return Band(band.at, *(found / (found + (1 - prevalence) * (1 - part)) for part in specificities))


def average_precision(y: ArrayLike, score: ArrayLike) -> Estimate:
    """The mean, over cases, of the precision at each one's score, with Wilson's interval on the cases."""
    case, values = outcome_and_score(y, score)
    if reason := lacking(case):
        return Estimate(note=reason)
    everyone, cases = np.sort(-values), np.sort(-values[case])
    precision = np.searchsorted(cases, cases, "right") / np.searchsorted(everyone, cases, "right")
    return Estimate.wilson(float(precision.mean()), len(cases))


def distribution(y: ArrayLike, values: ArrayLike) -> tuple[Floats, Floats]:
    """Round bin edges, and the shares of the controls (row 0) and of the cases (row 1) in each bin.

    The outer bins take in all beyond the 2nd and 98th percentiles, so that no edge shows an extreme value.
    """
    from matplotlib.ticker import MaxNLocator  # slow to import

    case, measured = outcome_and_score(y, values)
    if reason := lacking(case):
        raise ValueError(f"Distributions by class need cases and controls, and there are {reason}.")
    low, high = np.quantile(measured, [0.02, 0.98])
    margin = (low == high) * (abs(low) or 1) / 2
    ticks = MaxNLocator(20, steps=[1, 2, 5, 10]).tick_values(low - margin, high + margin)
    edges = np.array([float(f"{tick:.14g}") for tick in ticks])
    inside = measured.clip(edges[0], edges[-1])
    return edges, np.array([np.histogram(inside[rows], edges)[0] / rows.sum() for rows in (~case, case)])
