"""Bootstrap rankings, and the two tests of them: the published one, and the one against decoys."""

import numpy as np
from scipy.special import ndtr
from scipy.stats import rankdata

from markerlab.arrays import Floats, Ints
from markerlab.methods.boot_svm_rfe.elimination import svm_rfe
from markerlab.splits import Origin

BOOTSTRAPS_PER_DECOY = 8


def bootstrap_counts(y: Floats, origin: Origin, rng: np.random.Generator) -> Ints:
    """How often each row's subject is drawn. A sample of one class is drawn again."""
    subjects = len(origin.first)
    while True:
        counts = np.bincount(rng.integers(subjects, size=subjects), minlength=subjects)[origin.index]
        if np.ptp(y[counts > 0]):
            return counts


def bootstrap_positions(
    X: Floats, y: Floats, cost: Floats, origin: Origin, samples: int, rng: np.random.Generator
) -> Ints:
    """A row of positions for each bootstrap sample."""
    return np.array([svm_rfe(X, y, cost * bootstrap_counts(y, origin, rng), rng) for _ in range(samples)])


def mean_rank_score(positions: Ints) -> Floats:
    features = positions.shape[1]
    return np.asarray((features + 1 - positions.mean(axis=0)) / features)


def published_test(positions: Ints) -> Floats:
    """The paper's signed-rank test that a feature's rank score is above one half."""
    features = positions.shape[1]
    excess = 2 * (features + 1 - positions) - features  # in integers, so that equal sizes tie exactly
    n = np.count_nonzero(excess, axis=0).astype(float)
    ranks = rankdata(np.abs(excess), axis=0) - (len(positions) - n)  # the zeros are dropped
    W = (ranks * (excess > 0)).sum(axis=0)
    spread = np.sqrt(n * (n + 1) * (2 * n + 1) / 24)
    return np.asarray(
        ndtr(np.divide(n * (n + 1) / 4 - W, spread, out=np.full(features, np.inf), where=n > 0))
    )


def hochberg(p: Floats) -> Floats:
    falling, adjusted = np.argsort(-p), np.empty(len(p))
    adjusted[falling] = np.minimum.accumulate(p[falling] * np.arange(1, len(p) + 1))
    return adjusted


def donor_rows(origin: Origin, rng: np.random.Generator) -> Ints:
    """Rows that give each subject the measurements of a random subject of the same site.

    A decoy so keeps what replicates share and what tells sites apart, neither of which is a finding.
    """
    site, sizes = origin.site[origin.first], np.bincount(origin.index)
    donor = np.empty(len(site), dtype=int)
    donor[np.argsort(site, kind="stable")] = np.lexsort((rng.random(len(site)), site))
    by_subject, start = np.argsort(origin.index, kind="stable"), np.cumsum(sizes) - sizes
    replicate, giver = np.argsort(by_subject) - start[origin.index], donor[origin.index]
    return np.asarray(by_subject[start[giver] + replicate % sizes[giver]])


def decoy_test(
    X: Floats, y: Floats, cost: Floats, origin: Origin, shuffles: int, rng: np.random.Generator
) -> Floats:
    """For each feature, the share of decoys whose mean rank score is at least its own."""
    positions = np.array(
        [
            bootstrap_positions(
                np.hstack([X, X[donor_rows(origin, rng)]]), y, cost, origin, BOOTSTRAPS_PER_DECOY, rng
            ).mean(axis=0)
            for _ in range(shuffles)
        ]
    )
    own, decoys = np.hsplit(positions, 2)
    as_good = np.searchsorted(np.sort(decoys, axis=None), own.mean(axis=0), side="right")
    return np.asarray((1 + as_good) / (1 + decoys.size))
