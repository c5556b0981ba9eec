"""A model that adds a weight for each feature past its cutoff, as a table in the measurements' own units."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.evidence import Evidence

COLUMNS = ["feature", "sign", "cutoff", "weight"]


def scorecard(details: Mapping[str, Any], logged: Collection[str]) -> pd.DataFrame | None:
    """From a method's details, if they are of this kind."""
    if not details.keys() >= set(COLUMNS):
        return None
    table = pd.DataFrame({name: details[name] for name in COLUMNS}).dropna().astype({"sign": int})
    on_log_scale = table["feature"].isin(logged)
    table.loc[on_log_scale, "cutoff"] = np.exp(table.loc[on_log_scale, "cutoff"])
    return table.sort_values("weight", ascending=False, kind="stable")


class Scorecard(Analysis):
    name = "scorecard"
    title = "The model as a table"
    caption = (
        "The final model's score is the sum of the weights of the features for which sign x value exceeds "
        "sign x cutoff. A missing value adds nothing. The results' table has the unrounded figures."
    )
    order = 80
    always = True
    shown = ("scorecard",)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        setup, parts = evidence.setup, []
        for label, fits in evidence.fits.items():
            final = fits[setup.final]
            if (table := scorecard(final.details, setup.recipes[label].log)) is not None and len(table):
                parts.append(table.assign(method=label, positive_above=final.cutoff))
        return {"scorecard": pd.concat(parts)[["method", *COLUMNS, "positive_above"]]} if parts else {}
