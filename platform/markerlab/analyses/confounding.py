from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.arrays import Flags, Floats
from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Fit, Split
from markerlab.errors import listing
from markerlab.fingerprint import derive_seed
from markerlab.stats.estimate import Estimate
from markerlab.validation.cv import CrossValidation
from markerlab.validation.metrics import METRICS
from markerlab.validation.predictions import Predictions

MOST_GAPS = 50


def _gaps(setup: Setup) -> Flags:
    """Which inputs each row lacks. Of many, those missing most evenly, chosen without the outcome."""
    table = setup.sample.table
    names = sorted({name for recipe in setup.recipes.values() for name in recipe.inputs})
    share = np.isnan(table.values).mean(axis=0)[[table.position[name] for name in names]]
    chosen = [names[k] for k in np.argsort(abs(share - 0.5), kind="stable")[:MOST_GAPS] if 0 < share[k] < 1]
    return np.isnan(table.select(chosen).values) if chosen else np.zeros((len(table.values), 0), dtype=bool)


def _from_site(sample: Sample, split: Split) -> Floats:
    """The share of cases among the site's training subjects, drawn a little towards that of all sites."""
    train = split.train[sample.origin.rows(split.train).first]
    site, y, sites = sample.origin.site, sample.y[train], len(sample.sites)
    share = (np.bincount(site[train], y, sites) + y.mean()) / (np.bincount(site[train], minlength=sites) + 1)
    return np.asarray(share[site[split.test]])


def _from_gaps(gaps: Flags, sample: Sample, split: Split) -> Floats:
    """Ridge regression of the outcome on what is missing."""
    X = gaps[split.train] - gaps[split.train].mean(axis=0)
    weights = np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ sample.y[split.train])
    return np.asarray((gaps[split.test] @ weights).round(12))  # equal patterns must tie


class Confounding(Analysis):
    name = "confounding"
    title = "Confounding"
    caption = (
        "How well the outcome is predicted with no measurement at all, in cross-validation. What site alone "
        "achieves can flatter every figure that ignores site, though not the AUC within sites. What "
        "missingness achieves within sites can flatter that too."
    )
    order = 16
    always = True
    shown = ("confounding",)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        setup, sample = evidence.setup, evidence.setup.sample
        if len(sample.sites) < 2:
            return {}
        rows = np.arange(len(sample.y))
        design = CrossValidation(folds=min(5, *sample.counts(rows)), repeats=5 if len(rows) < 20_000 else 1)
        rng = np.random.default_rng(derive_seed(setup.seed, self.name))
        splits, gaps = design.lay_out(sample, Split(rows, rows[:0]), rng).splits, _gaps(setup)

        def held_out(predict: Callable[[Sample, Split], Floats]) -> list[Predictions]:
            scores = [sample.origin.rows(split.test).mean(predict(sample, split)) for split in splits]
            return [Predictions.of(sample, split, Fit(s, s)) for split, s in zip(splits, scores, strict=True)]

        size = np.bincount(sample.origin.site, minlength=len(sample.sites))
        cases = np.bincount(sample.origin.site, sample.y, len(size))
        lone = [site for site, n, k in zip(sample.sites, size, cases, strict=True) if n and k in (0, n)]
        by_site = design.combine(METRICS["auc_pooled"], held_out(_from_site))
        found = {"site": replace(by_site, note=f"one class only at {listing(lone)}" if lone else "")}
        missing = held_out(partial(_from_gaps, gaps)) if gaps.shape[1] else None
        for label, metric in (("missingness", "auc_pooled"), ("missingness, within sites", "auc")):
            found[label] = (
                design.combine(METRICS[metric], missing)
                if missing
                else Estimate(note="no input is partly missing")
            )
        lines = [
            (label, auc.estimate, auc.lower, auc.upper, "yes" if auc.lower > 0.5 else "not shown", auc.note)
            for label, auc in found.items()
        ]
        return {
            self.name: pd.DataFrame(
                lines, columns=["predictor", "auc", "lower", "upper", "beats_chance", "note"]
            )
        }
