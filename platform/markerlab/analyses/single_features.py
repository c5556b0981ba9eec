"""Features one at a time: their values by subject, and how well each separates cases from controls."""

import numpy as np
from scipy.stats import rankdata

from markerlab.arrays import Floats, Ints
from markerlab.cohort.cohort import Origin, Sample


def by_subject(X: Floats, origin: Origin) -> Floats:
    return X[origin.first] if len(origin.first) == len(X) else np.column_stack([*map(origin.mean, X.T)])


def aucs_and_z(X: Floats, site: Ints, labellings: Ints) -> tuple[Floats, Floats]:
    """For each labelling of the subjects and each feature: the AUC within sites, and Mann-Whitney's z."""
    won, pairs, variance = np.zeros((3, len(labellings), X.shape[1]))
    for code in np.unique(site):
        here, case = X[site == code], labellings[:, site == code].astype(float)
        known = ~np.isnan(here)
        n, cases = known.sum(axis=0), case @ known
        ranks = rankdata(np.where(known, here, np.inf), axis=0)
        centred = np.where(known, ranks - (n + 1) / 2, 0)
        won += case @ centred
        pairs += cases * (n - cases)
        variance += cases * (n - cases) * (centred**2).sum(axis=0) / np.maximum(n * (n - 1), 1)
    auc = 0.5 + np.divide(won, pairs, out=np.full_like(won, np.nan), where=pairs > 0)
    return auc, np.divide(won, np.sqrt(variance), out=np.zeros_like(won), where=variance > 0)


def separation(X: Floats, sample: Sample) -> Floats:
    """The size of each column's z, by which a feature with many gaps does not lead by luck."""
    first = sample.origin.first
    z = aucs_and_z(by_subject(X, sample.origin), sample.origin.site[first], sample.y[None, first])[1]
    return np.asarray(np.abs(z[0]))
