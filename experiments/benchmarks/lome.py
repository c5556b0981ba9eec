"""LOME.fit against scikit-learn's randomised PCA and LDA with a NumPy Algorithm 2, at the paper's size."""

import runpy
import tracemalloc
from itertools import zip_longest
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits
from timing import best_time, report

from markerlab.methods.lome import LOME
from markerlab.methods.lome.grouping import algorithm_2
from markerlab.splits import Origin, holdout


def numpy_algorithm_2(terms, cases):
    controls = terms.shape[1] - cases

    def best(score, group, ions, first):
        branches = [
            [ion for n, ion in enumerate(ions) if bits >> n & 1] for bits in range(first, 2 ** len(ions))
        ]
        sums = np.array([sum((terms[ion] for ion in branch), score) for branch in branches])
        up = sums > 0
        merit = up[:, :cases].sum(axis=1) * controls - up[:, cases:].sum(axis=1) * cases
        keys = [(m, -len(branch)) for m, branch in zip(merit.tolist(), branches, strict=True)]
        tied = [n for n, key in enumerate(keys) if key == max(keys)]

        def gap(n):
            return sums[n, :cases][up[n, :cases]].min() - sums[n, cases:][~up[n, cases:]].max()

        n = max(tied, key=gap) if len(tied) > 1 else tied[0]
        return sums[n], group + branches[n]

    sns, spc = (terms[:, :cases] > 0).sum(axis=1) * controls, (terms[:, cases:] <= 0).sum(axis=1) * cases
    left, groups = np.argsort(-sns - spc, kind="stable"), []
    while True:
        a, b = left[(sns > spc)[left]].tolist(), left[(sns <= spc)[left]].tolist()
        if groups and min(len(a), len(b)) < 2:
            return groups
        score, group = best(np.zeros(terms.shape[1]), [], a[:2] + b[:2], 1)
        for pair in zip_longest(a[2:], b[2:]):
            score, group = best(score, group, [ion for ion in pair if ion is not None], 0)
        groups.append(group)
        left = left[~np.isin(left, group)]


def peer(X, case):
    Z = X.reshape(len(case), 5, -1)
    Z = np.einsum("srj,sr->sj", Z, 0.2 / Z.sum(axis=2))
    Z = (Z - Z.mean(axis=0)) / np.sqrt(Z.std(axis=0))
    a0, _ = holdout(case.astype(int), Origin.independent(len(case)), 0.5, np.random.default_rng(0))
    for _ in range(20):
        pca = PCA(20, svd_solver="randomized", random_state=0)
        lda = LinearDiscriminantAnalysis(priors=[0.5, 0.5]).fit(scores := pca.fit_transform(Z[a0]), case[a0])
        if (right := lda.predict(scores) == case[a0]).all():
            break
        a0 = a0[right]
    weights = lda.coef_[0] @ pca.components_
    terms = (Z - lda.means_.mean(axis=0) @ pca.components_ - pca.mean_) * weights
    kept = (np.abs(terms[a0]) > np.sqrt(np.mean(terms[a0] ** 2))).mean(axis=0) > 0.5
    terms = np.ascontiguousarray(terms[:, kept][np.argsort(~case, kind="stable")].T)
    return weights, terms, numpy_algorithm_2(terms, case.sum())


rows, X, _ = runpy.run_path(Path(__file__).parents[1] / "simulate_spectra.py")["lee"](
    np.random.default_rng(1)
)
y, subject = (rows["group"] == "CRC").to_numpy(), np.arange(len(X)) // 5
origin, cases = Origin(subject, 0 * subject), int(y[::5].sum())
with threadpool_limits(1):
    ours, lome = best_time(lambda: LOME().fit(X, y, origin), 2)
    theirs, (weights, terms, expected) = best_time(lambda: peer(X, y[::5]), 2)
    report("LOME.fit, simulated 1,127 x 5 x 10,000", ours, "scikit-learn and NumPy", theirs)
    ours, groups = best_time(lambda: algorithm_2(terms, cases))
    theirs, _ = best_time(lambda: numpy_algorithm_2(terms, cases))
    report(f"Algorithm 2, {len(terms)} candidates", ours, "NumPy", theirs)
    tracemalloc.start()
    LOME().fit(X, y, origin)
print(f"Peak memory, with the matrix: {1 + tracemalloc.get_traced_memory()[1] / X.nbytes:.2f} times its size")
print(f"The weights correlate at {(r := np.corrcoef(weights, lome.weights_)[0, 1]):.3f}")
assert sorted(groups) == sorted(expected) and r > 0.9  # randomised PCA is approximate
