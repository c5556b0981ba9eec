"""A 2,000-sample bootstrap AUC interval, against a vectorised scipy.stats.bootstrap. Simulated data."""

import numpy as np
from scipy.stats import bootstrap, rankdata
from timing import best_time, report

from markerlab import stats

SAMPLES = 2000


def rank_auc(cases, controls, axis):
    n, m = cases.shape[axis], controls.shape[axis]
    ranks = rankdata(np.concatenate([cases, controls], axis=axis), axis=axis)
    return (ranks[..., :n].sum(axis=axis) - n * (n + 1) / 2) / (n * m)


def compare(rows, repeats):
    rng = np.random.default_rng(0)
    y = rng.random(rows) < 0.4
    score = rng.normal(size=rows) + y
    ours, found = best_time(lambda: stats.auc(y, score, bootstrap=SAMPLES), max(repeats, 3))
    options = {
        "n_resamples": SAMPLES,
        "batch": min(SAMPLES, 4_000_000 // rows),
        "method": "percentile",
        "rng": 0,
    }
    theirs, peer = best_time(lambda: bootstrap((score[y], score[~y]), rank_auc, **options), repeats)
    np.testing.assert_allclose([found.lower, found.upper], peer.confidence_interval, atol=0.35 * found.se)
    report(f"Bootstrap AUC interval, {rows:,} rows", ours, "scipy.stats.bootstrap", theirs)


if __name__ == "__main__":
    compare(456, 10)
    compare(150_000, 1)
