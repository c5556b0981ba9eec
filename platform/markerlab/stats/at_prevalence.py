"""A test set's figures in many bootstrap samples that have a chosen prevalence, all samples at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from markerlab.arrays import Flags, Floats, Ints
from markerlab.stats.calibration import EDGE


def _tally(codes: Ints, levels: int) -> Ints:
    """How often each row holds each code."""
    offsets = levels * np.arange(len(codes))[:, None]
    return np.bincount((codes + offsets).ravel(), minlength=levels * len(codes)).reshape(-1, levels)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom != 0))


def _net_rise(tables: Floats) -> Floats:
    return _ratio(tables[:, 1, 2] - tables[:, 1, 0], tables[:, 1].sum(axis=1))


def _recalibrated(x: Floats, y: Floats, *, free_slope: bool) -> Floats:
    """By Newton's method, each row's slope; or its intercept with the slope held at 1."""
    a = np.full(len(x), logit(y.mean())) if free_slope else logit(y.mean()) - x.mean(axis=1)
    b, moving = np.full(len(x), 0.0 if free_slope else 1.0), np.arange(len(x))
    for _ in range(100):
        own = x[moving]
        risk = expit(a[moving, None] + b[moving, None] * own)
        error, weight = y - risk, risk * (1 - risk)
        centre = _ratio((weight * own).sum(axis=1), weight.sum(axis=1))
        own = own - centre[:, None]  # which makes the Hessian diagonal
        tilt = _ratio((error * own).sum(axis=1), (weight * own**2).sum(axis=1)) if free_slope else 0 * centre
        rise = _ratio(error.sum(axis=1), weight.sum(axis=1)).clip(-2, 2)
        a[moving] += rise - tilt * centre
        b[moving] += tilt
        if not len(moving := moving[np.abs(rise) + np.abs(tilt) > 1e-6]):
            break
    a[moving] = b[moving] = np.nan
    return b if free_slope else a


@dataclass(frozen=True)
class Draws:
    """A row per sample, of positions among the subjects. Each figure has an entry per sample."""

    cases: Ints
    controls: Ints

    @classmethod
    def of(cls, case: Flags, cases: int, controls: int, samples: int, rng: np.random.Generator) -> Self:
        return cls(
            rng.choice(np.flatnonzero(case), (samples, cases)),
            rng.choice(np.flatnonzero(~case), (samples, controls)),
        )

    def rates(self, positive: Flags) -> tuple[Floats, Floats]:
        """Sensitivity and specificity."""
        return positive[self.cases].mean(axis=1), (~positive[self.controls]).mean(axis=1)

    def ranking(self, score: Floats, risk: Floats) -> dict[str, Floats]:
        """AUC, average precision, and each sample's own Youden point; of tied points, the most sensitive.

        `cutoff` is the lowest risk that is positive there.
        """
        _, first, rank = np.unique(-score, return_index=True, return_inverse=True)
        (samples, m), n = self.cases.shape, self.controls.shape[1]
        cases, controls = (_tally(rank[drawn], len(first)) for drawn in (self.cases, self.controls))
        true, false = cases.cumsum(axis=1), controls.cumsum(axis=1)
        youden = np.where(cases > 0, true * n - false * m, -m * n)
        best = np.arange(samples), len(first) - 1 - youden[:, ::-1].argmax(axis=1)
        return {
            "auc": (controls * (true - cases / 2)).sum(axis=1) / (m * n),
            "average_precision": (cases * true / np.maximum(true + false, 1)).sum(axis=1) / m,
            "cutoff": risk[first][best[1]],
            "sensitivity": true[best] / m,
            "specificity": 1 - false[best] / n,
        }

    def calibration(self, risk: Floats) -> tuple[Floats, Floats]:
        """The slope, which is NaN where the classes do not overlap, and the intercept at slope 1."""
        log_odds = logit(risk.clip(EDGE, 1 - EDGE))
        cases, controls = log_odds[self.cases], log_odds[self.controls]
        x, y = np.hstack([cases, controls]), np.repeat([1.0, 0.0], [cases.shape[1], controls.shape[1]])
        overlap = (cases.min(axis=1) < controls.max(axis=1)) & (cases.max(axis=1) > controls.min(axis=1))
        slope = np.full(len(x), np.nan)
        slope[overlap] = _recalibrated(x[overlap], y, free_slope=True)
        return slope, _recalibrated(x, y, free_slope=False)

    def clinical_nri(self, old_band: Ints, new_band: Ints) -> tuple[Floats, Floats]:
        """Bias-corrected, of cases and of controls; NaN where none of them was intermediate."""

        def corrected(drawn: Ints) -> Floats:
            tables = _tally((3 * old_band + new_band)[drawn], 9).reshape(-1, 3, 3).astype(float)
            return _net_rise(tables) - _net_rise(tables + tables.transpose(0, 2, 1))

        return corrected(self.cases), -corrected(self.controls)
