from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from markerlab.analyses.analysis import FIGURE, Analysis, Extra, Tables, cells
from markerlab.analyses.evidence import Evidence
from markerlab.model.bands import NAMES, band_of
from markerlab.validation.metrics import METRICS
from markerlab.validation.predictions import counts


def _shares(evidence: Evidence, method: str, design: str) -> Iterator[tuple[object, ...]]:
    """Each test set is banded by its own fit's limits, which never saw it."""
    folds, bands = [fold.scored() for fold in evidence.folds[method, design]], []
    for fold in folds:
        limits = evidence.fits[method][fold.split].bands
        assert limits
        bands.append(band_of(fold.risk, (limits[0], limits[1])))
    cases, controls = counts(folds)
    # A band's share is a sensitivity or a specificity, so its interval allows for limits that vary by fit.
    for who, n, metric in (("cases", cases, "sensitivity"), ("controls", controls, "specificity")):
        for code, name in enumerate(NAMES):
            called = [
                replace(fold, positive=(band == code) == (who == "cases"))
                for fold, band in zip(folds, bands, strict=True)
            ]
            share = evidence.setup.designs[design].combine(METRICS[metric], called)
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
