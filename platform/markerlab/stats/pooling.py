"""One figure from the figures of several sites, or of several folds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from markerlab.arrays import Floats
from markerlab.stats.estimate import Estimate, Scale, quantile


@dataclass(frozen=True)
class Pooled(Estimate):
    """`se` and `tau2` are on the scale of pooling. `prediction` is the interval for a new site."""

    tau2: float = math.nan
    prediction: tuple[float, float] = (math.nan, math.nan)

    def widened(self, factor: float, scale: Scale = "plain") -> Self:
        if scale != "share" or factor == 1 or not 0 < self.lower < self.upper < 1:
            return super().widened(factor, scale)
        centre = logit(self.estimate)  # shares are pooled on this scale
        lower, upper = expit(centre + factor * (logit([self.lower, self.upper]) - centre)).tolist()
        return replace(self, lower=lower, upper=upper, se=self.se * factor)


def _reml(effect: Floats, variance: Floats) -> float:
    def deviance(tau2: float) -> float:
        weight = 1 / (variance + tau2)
        residual = effect - weight @ effect / weight.sum()
        return float(weight @ residual**2 - np.log(weight).sum() + np.log(weight.sum()))

    most = max(float(np.ptp(effect)) ** 2, 1e-12)
    from scipy.optimize import minimize_scalar  # slow to import

    best = minimize_scalar(deviance, bounds=(0, most), method="bounded", options={"xatol": most * 1e-10})
    return float(best.x) if best.fun < deviance(0) else 0.0


def _logit_scale(site: Estimate) -> tuple[float, float]:
    share, se = site.estimate, site.se
    if share in (0, 1):  # no logit exists, so the site enters at the middle of its interval
        share, se = (site.lower + site.upper) / 2, (site.upper - site.lower) / 2
    return float(logit(share)), se / (share * (1 - share))


def random_effects(sites: Sequence[Estimate], *, proportion: bool = True, dependence: float = 0) -> Pooled:
    """REML meta-analysis with the Hartung-Knapp interval, on the logit scale for a `proportion` or AUC.

    The interval is on t(k - 1) and the prediction interval on t(k - 2). Sites with no figure or no
    standard error are left out. A standard error of zero would outweigh all other sites, so the largest
    stands in for it. The interval is never narrower than the fixed-effect one with its variance
    multiplied by `dependence`.
    """
    usable = [site for site in sites if site.defined and not math.isnan(site.se)]
    k = len(usable)
    if k == 0:
        return Pooled(note="no site gives this figure with a standard error")
    if k == 1:
        return Pooled(
            **vars(replace(usable[0], note="only one site gives this figure: it is that site's own"))
        )
    effect, se = np.array([_logit_scale(s) if proportion else (s.estimate, s.se) for s in usable]).T
    flat = se < 1e-9  # as from a constant score, or two scores that order a few subjects alike
    variance = np.maximum(np.where(flat, se.max(), se) ** 2, 1e-12)
    tau2 = _reml(effect, variance)
    weight = 1 / (variance + tau2)
    mean = float(weight @ effect / weight.sum())
    spread = math.sqrt(weight @ (effect - mean) ** 2 / (k - 1) / weight.sum())
    edges = [site.estimate for site in usable if proportion and site.estimate in (0, 1)]
    if edges or spread < 1e-9:  # such sites agree by construction, which is no sign of precision
        spread = max(spread, math.sqrt(1 / weight.sum()))
    notes = [f"from {k} of {len(sites)} sites"] * (k < len(sites))
    notes += ["a site with no spread weighs as the least precise one"] * (0 < int(flat.sum()) < k)
    if (least := math.sqrt(dependence / (1 / variance).sum()) * quantile() / quantile(k - 1)) > spread:
        spread = least
        notes.append("the sites agree closely, so the interval is set by their sizes")
    margin = quantile(k - 1) * spread
    reach = quantile(k - 2) * math.sqrt(tau2 + spread**2) if k > 2 else math.nan
    points = mean + np.array([0, -margin, margin, -reach, reach])
    estimate, lower, upper, low, high = (expit(points) if proportion else points).tolist()
    if edges.count(usable[0].estimate) == k:
        estimate = edges[0]
        lower, upper = min(lower, estimate), max(upper, estimate)
    return Pooled(estimate, lower, upper, spread, k - 1, "; ".join(notes), tau2, (low, high))


def across_folds(
    values: ArrayLike, test_to_train: float, *, subjects: float | None = None, dependence: float = 0
) -> Estimate:
    """Mean over resampled test sets, with Nadeau and Bengio's variance (Machine Learning 2003;52:239).

    For a figure between 0 and 1, give the number of `subjects` it rests on: the interval is then
    Wilson's at the sample size that the variance implies, and never narrower than at that number.
    The variance is at least `dependence` times what endlessly many test sets would leave of it.
    """
    folds = np.asarray(values, dtype=float)
    mean = float(folds.mean())
    if len(folds) < 2:
        return Estimate(mean, note="only one split gives this figure, so it has no interval")
    variance = float(max(1 / len(folds) + test_to_train, dependence * test_to_train) * folds.var(ddof=1))
    if subjects is None:
        return Estimate.wald(mean, math.sqrt(variance), len(folds) - 1)
    implied = mean * (1 - mean) / variance if variance else math.inf
    return Estimate.wilson(mean, min(implied, subjects), len(folds) - 1)
