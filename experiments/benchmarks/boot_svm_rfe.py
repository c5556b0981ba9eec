"""SVM-RFE against scikit-learn's RFE(SVC) on the same bootstrap samples, and the paper's whole ranking."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr, zscore
from sklearn.feature_selection import RFE
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from timing import best_time, report

from markerlab.methods import BootSVMRFE
from markerlab.methods.boot_svm_rfe.elimination import svm_rfe
from markerlab.methods.boot_svm_rfe.significance import bootstrap_counts
from markerlab.splits import Origin

rng = np.random.default_rng(0)


def simulated(level, features):
    """Seven features rise by 0.8 SD from level 0 to level 1."""
    X = rng.normal(size=(len(level), features))
    X[:, :7] += 0.8 * level[:, None]
    return X


def compare(name, X, case, samples):
    X, y = zscore(X), np.where(case, 1.0, -1.0)
    counts = [bootstrap_counts(y, Origin.independent(len(y)), rng) for _ in range(samples)]
    drawn = [np.repeat(np.arange(len(y)), count) for count in counts]
    peer = RFE(SVC(kernel="linear"), n_features_to_select=1)
    ours, found = best_time(lambda: [svm_rfe(X, y, count.astype(float), rng) for count in counts])
    theirs, expected = best_time(lambda: [peer.fit(X[rows], y[rows]).ranking_ for rows in drawn], 1)
    # SVC stops at a tolerance of 0.001, which reorders features whose weights are close.
    agreement = spearmanr(np.mean(found, axis=0), np.mean(expected, axis=0)).statistic
    assert agreement > 0.85, agreement
    report(f"SVM-RFE, {name}, {samples} samples (rank correlation {agreement:.4f})", ours, "RFE(SVC)", theirs)


def five_contrasts():
    level = np.repeat([0, 0.4, 1], [193, 65, 156])
    X = simulated(level, 27)
    contrasts = [([1], [0]), ([1], [0.4]), ([0.4], [0]), ([0.4, 1], [0]), ([1], [0, 0.4])]
    for case, control in contrasts:
        rows = np.isin(level, case + control)
        BootSVMRFE(n_decoys=0, random_state=0).fit(X[rows], np.isin(level[rows], case))


with threadpool_limits(1):
    for controls, cases, features, samples in ((193, 156, 27, 20), (500, 500, 100, 2)):
        level = np.repeat([0, 1], [controls, cases])
        compare(f"simulated {len(level):,} x {features}", simulated(level, features), level == 1, samples)
    colon = pd.read_csv(Path(os.environ["MARKERLAB_DATA"], "colon_genes", "alon.csv"))
    compare("colon_genes", colon.drop(columns="y").to_numpy(float), colon["y"] == "t", 3)
    print(f"Five contrasts x 500 bootstraps, simulated 414 x 27: {best_time(five_contrasts, 1)[0]:.3g} s")
