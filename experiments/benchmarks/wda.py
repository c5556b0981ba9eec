"""WDA.fit against a vectorised NumPy and SciPy version, on simulated data of the paper's shape."""

import numpy as np
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits
from timing import best_time, report

from markerlab.methods import WDA


def vectorised(X, case):
    """Like WDA, it finds cutoffs for the kept features only. Unlike WDA, it allows no gaps."""
    cases, controls = case.sum(), (~case).sum()
    margin = rankdata(X, axis=0)[case].sum(axis=0) - cases * (len(X) + 1) / 2
    oriented = 0.5 + np.abs(margin) / (cases * controls)
    kept = np.argsort(-oriented, kind="stable")[:30]
    kept = kept[oriented[kept] > 0.6]
    signs = np.where(margin[kept] >= 0, 1, -1)
    order = np.argsort(X[:, kept] * signs, axis=0)
    rising = np.take_along_axis(X[:, kept] * signs, order, axis=0)
    youden = np.cumsum(np.where(case[order], -controls, cases), axis=0)[:-1]
    best, column = np.where(np.diff(rising, axis=0) > 0, youden, -1).argmax(axis=0), np.arange(len(kept))
    return kept, signs, signs * (rising[best, column] + rising[best + 1, column]) / 2, oriented[kept] - 0.55


case = np.arange(404) < 193
X = np.random.default_rng(0).normal(size=(404, 3000))
X[case, :60] += np.resize([0.5, -0.5], 60)
with threadpool_limits(1):
    ours, wda = best_time(lambda: WDA().fit(X, case), 20)
    theirs, expected = best_time(lambda: vectorised(X, case), 20)
np.testing.assert_allclose([wda.features_, wda.signs_, wda.cutoffs_, wda.weights_], expected)
report("WDA.fit, simulated 404 x 3,000", ours, "NumPy and SciPy", theirs)
