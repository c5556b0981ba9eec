"""Agreement between repeated measurements."""

import numpy as np
import pandas as pd

from markerlab.arrays import Floats, Ints


def icc(X: Floats, subject: Ints) -> Floats:
    """Each column's one-way intraclass correlation, ICC(1,1), among the subjects measured more than once.

    Their numbers of rows may differ. NaN for a column that is constant, or has under two such subjects.
    """
    groups = pd.DataFrame(X).groupby(subject)
    rows = groups.count().where(lambda count: count > 1)
    means, subjects, total = groups.mean(), rows.count(), rows.sum()
    between = (rows * (means - (rows * means).sum() / total) ** 2).sum() / (subjects - 1)
    within = ((rows - 1) * groups.var()).sum() / (total - subjects)
    typical = (total - (rows**2).sum() / total) / (subjects - 1)
    defined = (subjects > 1) & (groups.max().max() > groups.min().min())  # a constant's means may round apart
    return np.asarray(((between - within) / (between + (typical - 1) * within)).where(defined))
