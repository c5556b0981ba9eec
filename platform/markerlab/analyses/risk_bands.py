from collections.abc import Iterator

import numpy as np
import pandas as pd

from markerlab.analyses.analysis import FIGURE, Analysis, Extra, Tables, cells
from markerlab.analyses.evidence import Evidence
from markerlab.model.bands import NAMES, band_of
from markerlab.stats.estimate import Estimate
from markerlab.validation.predictions import counts


def _shares(evidence: Evidence, method: str, design: str) -> Iterator[tuple[object, ...]]:
    """Each test set is banded by its own fit's limits, which never saw it."""
    folds, tally = [fold.scored() for fold in evidence.folds[method, design]], np.zeros((2, len(NAMES)))
    for fold in folds:
        limits = evidence.fits[method][fold.split].bands
        assert limits
        band = band_of(fold.risk, (limits[0], limits[1]))
        tally += [np.bincount(band[fold.y == level], minlength=len(NAMES)) for level in (1, 0)]
    inflation = evidence.setup.designs[design].inflation(folds)
    for who, n, seen in zip(("cases", "controls"), counts(folds), tally, strict=True):
        # The limits move from fit to fit, so repeats never count as more subjects than there are.
        trials = min(n, seen.sum() / inflation**2)
        for name, count in zip(NAMES, seen, strict=True):
            share = Estimate.wilson(count / seen.sum(), trials) if n else Estimate(note=f"no {who}")
            yield method, design, who, n, *cells(name, share)


class RiskBands(Analysis):
    name = "risk_bands"
    title = "Risk stratification"
    caption = (
        "The share of held-out cases and controls in each risk band, by the limits of the fit that scored "
        "them. The second table has the final models' limits: a risk below the first is low, and one above "
        "the second is high."
    )
    order = 41
    always = True
    shown = ("risk_bands", "band_limits")

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        setup = evidence.setup
        limits = {
            method: bands for method, fits in evidence.fits.items() if (bands := fits[setup.final].bands)
        }
        if not limits:
            return {}
        shares = [
            row for method in limits for name in setup.designs for row in _shares(evidence, method, name)
        ]
        return {
            "risk_bands": pd.DataFrame(shares, columns=["method", "design", "subjects", "n", *FIGURE]),
            "band_limits": pd.DataFrame(
                [(method, *bands) for method, bands in limits.items()],
                columns=["method", "low_below", "high_above"],
            ),
        }
