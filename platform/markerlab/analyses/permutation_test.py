import pandas as pd

from markerlab import stats
from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.evidence import Evidence


class PermutationTest(Analysis):
    name = "permutation_test"
    title = "Permutation test"
    caption = (
        "One round of cross-validation, search included, on the true outcomes and on outcomes shuffled "
        "within site. The shuffled AUCs should average 0.5. The p-values are not adjusted for the number of "
        "methods."
    )
    order = 34
    always = True
    shown = ("permutation",)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        rows = []
        for (method, _), aucs in evidence.shuffled_aucs.items():
            null = pd.Series(aucs[1:]).dropna()
            p = stats.permutation_p(aucs[0], aucs[1:])
            rows.append((method, aucs[0], len(aucs) - 1, null.mean(), null.quantile(0.95), p))
        columns = ["method", "auc", "shuffles", "shuffled_mean", "shuffled_95th_percentile", "p"]
        return {"permutation": pd.DataFrame(rows, columns=columns)} if rows else {}
