"""How often each design's 95% AUC interval holds its estimand, and how often its paired test rejects.

All cohorts are simulated. Splits and summaries are Markerlab's own. The method is least squares, fitted
here directly because a study's calibration and cutoff would only add time. Prints the table of
docs/statistics.md:

    python experiments/intervals.py [COHORTS [DESIGN...]]
"""

import sys

import numpy as np
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

from markerlab.cohort.cohort import Origin, Sample
from markerlab.cohort.contract import Contract
from markerlab.cohort.table import Table
from markerlab.engine.task import Fit, Split
from markerlab.validation import DESIGNS
from markerlab.validation.metrics import DIFFERENCES, METRICS
from markerlab.validation.predictions import Predictions
from markerlab.validation.summary import paired

SUBJECTS, PREVALENCE = 240, 0.4
# Three panels of five markers. Cases are this many SDs higher, times the signal, in two markers of each.
EFFECTS = {"first": 0.8, "equal": 0.8, "weaker": 0.4}
PANEL = np.array([1, 1, 0, 0, 0])
SHIFT = np.concatenate([effect * PANEL for effect in EFFECTS.values()])
SITE_SPREAD = 0.2  # the SD of a site's effect, relative to the mean effect
REPLICATE_NOISE = 0.5
CONTRACT = Contract.model_validate({"name": "simulated", "outcome": {"column": "y", "levels": [0, 1]}})
# Label: design, its settings where they are not the defaults, and the number of sites.
PLANS = {
    "external": ("external", {"sites": ["0"]}, 3),
    "leave_site_out, 4 sites": ("leave_site_out", {}, 4),
    "leave_site_out, 8 sites": ("leave_site_out", {}, 8),
    "cv": ("cv", {}, 4),
    "holdout": ("holdout", {}, 4),
    "bootstrap": ("bootstrap", {"samples": 100}, 4),
}


def cohort(rng, sites, signal, replicates):
    """A sample, and the strength of the signal at each of its sites."""
    site = np.arange(SUBJECTS) % sites
    y = (rng.random(SUBJECTS) < PREVALENCE).astype(int)
    strength = signal * rng.normal(1, SITE_SPREAD, sites)
    X = rng.normal(size=(SUBJECTS, len(SHIFT))) + np.outer(y * strength[site], SHIFT)
    X += rng.normal(0, 0.3, (sites, len(SHIFT)))[site]
    subject = np.repeat(np.arange(SUBJECTS), replicates)
    X = X[subject] + rng.normal(0, noise(replicates), (len(subject), len(SHIFT)))
    table, origin = Table(X, tuple(map(str, range(len(SHIFT)))), {}), Origin(subject, site[subject])
    y, names = y[subject], tuple(map(str, range(sites)))
    return Sample(table, y, origin, names, CONTRACT, (), replicates > 1, y), strength


def noise(replicates):
    return REPLICATE_NOISE * (replicates > 1)


def fitted(sample, split, panel, replicates):
    """One panel's weights, and its predictions."""
    X = sample.table.values[:, panel * len(PANEL) :][:, : len(PANEL)]
    train = X[split.train] - X[split.train].mean(axis=0)
    weights = np.linalg.solve(train.T @ train, train.T @ sample.y[split.train])
    score = (X[split.test] @ weights).reshape(-1, replicates).mean(axis=1)
    return weights, Predictions.of(sample, split, Fit(score, score, 0.0))


def true_auc(weights, strength, replicates):
    """The exact AUC of linear scores, averaged over fits and over sites of these strengths."""
    spread = np.linalg.norm(weights, axis=1) * np.sqrt(2 + 2 * noise(replicates) ** 2 / replicates)
    separation = weights @ SHIFT[: len(PANEL)] / spread
    return ndtr(np.outer(separation, strength)).mean()


def trial(rng, design, sites, signal, replicates):
    sample, strength = cohort(rng, sites, signal, replicates)
    rows, reserved = np.arange(len(sample.y)), design.reserved(sample)
    splits = design.lay_out(sample, Split(rows[~reserved], rows[reserved], final=True), rng).splits
    (weights, first), *others = (
        zip(*(fitted(sample, split, panel, replicates) for split in splits), strict=True)
        for panel in range(3 if signal else 2)
    )
    auc = design.combine(METRICS["auc"], list(first))
    p = [design.combine(DIFFERENCES["auc"], paired(first, rival)).p for _, rival in others]
    strength = strength[:1] if reserved.any() else strength
    truth = true_auc(np.array(weights), strength if design.compares_across_sites else [signal], replicates)
    return auc.estimate, auc.lower, auc.upper, truth, p[0], p[-1]


def measure(label, signal, replicates, cohorts, seed=2):
    name, settings, sites = PLANS[label]
    design, rng = DESIGNS[name](**settings), np.random.default_rng([seed, signal, replicates])
    trials = np.array([trial(rng, design, sites, signal, replicates) for _ in range(cohorts)])
    estimate, lower, upper, truth, equal, planted = trials.T
    if name != "external":  # the others estimate the procedure's AUC, not that of one fitted model
        truth = truth.mean()
    return {
        "estimand": np.mean(truth),
        "bias": np.mean(estimate - truth),
        "coverage": np.mean((lower <= truth) & (truth <= upper)),
        "width": np.mean(upper - lower) / (2 * 1.96 * np.std(estimate - truth, ddof=1)),
        "false": np.mean(equal < 0.05),
        "power": np.mean(planted < 0.05),
    }


def main(cohorts=1000, *labels):
    print("| design | signal | replicates | estimand | bias | coverage | width | false rejections | power |")
    print("|---" * 9 + "|")
    for label in labels or PLANS:
        for signal, replicates in ((0, 1), (0, 3), (1, 1), (1, 3)):
            found = measure(label, signal, replicates, int(cohorts))
            figures = "{estimand:.3f} | {bias:+.3f} | {coverage:.1%} | {width:.2f} | {false:.1%}".format(
                **found
            )
            power = f"{found['power']:.0%}" if signal else ""
            print(
                f"| {label} | {'yes' if signal else 'no'} | {replicates} | {figures} | {power} |", flush=True
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
