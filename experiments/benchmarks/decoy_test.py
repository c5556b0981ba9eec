"""How often the decoy test and the published test select noise, and the decoy test's power. All simulated."""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

from markerlab.methods import BootSVMRFE

COHORTS = int(sys.argv[1]) if len(sys.argv) > 1 else 10  # docs/methods/boot_svm_rfe.md reports 100
y = np.repeat([0, 1], [193, 156])


def fits(correlation, effect, cohorts):
    for seed in range(cohorts):
        rng = np.random.default_rng(seed)
        shared = np.repeat(rng.normal(size=(len(y), 3)), 9, axis=1)  # three blocks of nine features
        X = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=(len(y), 27))
        X[:, :7] += effect * y[:, None]
        yield BootSVMRFE(n_bootstraps=50, random_state=seed).fit(X, y)


with threadpool_limits(1):
    for correlation in (0, 0.7):
        noise = list(fits(correlation, 0, COHORTS))
        published = np.mean([(fit.published_adjusted_p_values_ < 0.01).sum() for fit in noise])
        print(
            f"Noise, correlation {correlation}: {sum(fit.significant_.any() for fit in noise)} of {COHORTS} "
            f"cohorts have a significant feature. The published test passes {published:.1f} features at 1%."
        )
        found = np.mean([fit.significant_ for fit in fits(correlation, 0.8, COHORTS // 5)], axis=0)
        print(f"Planted: {found[:7].sum():.2f} of 7 found, with {found[7:].sum():.2f} others.", flush=True)
