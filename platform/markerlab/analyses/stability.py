from collections import Counter

import numpy as np
import pandas as pd

from markerlab import stats
from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.evidence import Evidence


class Stability(Analysis):
    name = "stability"
    title = "Stability of feature selection"
    caption = (
        "Nogueira's index over the validation fits: 1 if all select the same features, 0 if they select at "
        "random, and blank if they select all or none. The fits share most subjects, so a new cohort would "
        "agree less. features.csv has each feature's frequency."
    )
    order = 60
    always = True
    shown = ("stability",)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        rows = []
        for method, fits in evidence.fits.items():
            if len(selections := evidence.selections(method)) > 1:
                chosen = Counter(name for selected in selections for name in selected)
                candidates = sorted({*fits[evidence.setup.final].details["feature"], *chosen})
                share = np.array([chosen[name] for name in candidates]) / len(selections)
                index = stats.stability(share, len(selections))
                rows.append(
                    (method, len(selections), len(share), share.sum(), int((share >= 0.8).sum()), index)
                )
        columns = ["method", "fits", "candidates", "mean_selected", "in_80_percent_of_fits", "stability"]
        return {self.name: pd.DataFrame(rows, columns=columns)} if rows else {}
