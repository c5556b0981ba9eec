"""The tables that every study gives, for one contrast."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from markerlab.analyses.evidence import Evidence
from markerlab.stats import Estimate, after_selection, holm, permutation_p
from markerlab.validation.design import joined
from markerlab.validation.metrics import ADJUSTED, DIFFERENCES, METRICS, P_VALUE, RESAMPLED_GAIN, Metric
from markerlab.validation.predictions import Predictions, counts
from markerlab.validation.summary import Measured, selection_tail, summarise

METRIC_COLUMNS = ["method", "design", "site", "metric", "estimate", "lower", "upper", "n", "cases", "note"]
COMPARISON_COLUMNS = ["method", "compared_to", *METRIC_COLUMNS[1:7], "p", "p_holm", *METRIC_COLUMNS[7:]]
PREDICTION_COLUMNS = ["method", "design", "repeat", "fold", "subject", "site", "outcome", "score", "risk"]
FEATURE_COLUMNS = ["method", "feature", "rank", "weight", "selection_frequency"]
TRIAL_COLUMNS = ["method", "design", "repeat", "fold", "trial", "objective", "value", "params", "chosen"]
MOST_RESAMPLED = 50_000
"""Subjects. Past this the paired bootstrap is slow, and agrees with DeLong's test."""


def _fit_notes(evidence: Evidence, method: str, design: str) -> list[str]:
    layout = evidence.setup.layouts[design]
    seen = Counter(note for split in layout.splits for note in evidence.fits[method][split].notes)
    total = len(layout.splits)
    notes = [
        note if count == total else f"{note} ({count} of {total} fits)" for note, count in seen.most_common(5)
    ]
    return [*layout.skipped, *notes]


def _adjusted(evidence: Evidence, metric: Metric) -> dict[str, Measured]:
    """By method: the primary figure, with bounds that hold for whichever method turns out best."""
    plain = {
        method: one
        for method in evidence.fits
        for one in evidence.measured[method, evidence.setup.primary]
        if (one.site, one.metric) == ("", metric.name)
    }
    rivals = [evidence.primary[method] for method, one in plain.items() if one.figure.defined]
    tail = selection_tail(metric, rivals)
    note = f"the interval allows for picking the best of {len(rivals)} methods" * (len(rivals) > 1)
    figures = {method: after_selection(one.figure, tail, metric.scale) for method, one in plain.items()}
    return {
        method: replace(
            plain[method],
            metric=metric.name + ADJUSTED,
            figure=replace(metric.clipped(figure), note=joined(figure.note, note)),
        )
        for method, figure in figures.items()
    }


def _row(method: str, design: str, one: Measured, notes: Sequence[str] = ()) -> tuple[object, ...]:
    figure = one.figure
    note = figure.note if one.site else joined(figure.note, *notes)
    return (
        method,
        design,
        one.site,
        one.metric,
        figure.estimate,
        figure.lower,
        figure.upper,
        one.n,
        one.cases,
        note,
    )


def _p_value(evidence: Evidence, method: str, design: str) -> Measured:
    setup, aucs = evidence.setup, evidence.shuffled_aucs[method, design]
    fits = evidence.shuffled_fits[method].items()
    cases, controls = counts(
        [Predictions.of(setup.sample, s, fit).scored() for s, fit in fits if not s.repeat]
    )
    note = "the AUC is undefined" if np.isnan(aucs[0]) else f"of the AUC, from {len(aucs) - 1} shuffles"
    return Measured(
        "", P_VALUE, Estimate(permutation_p(aucs[0], aucs[1:]), note=note), cases + controls, cases
    )


def metrics(evidence: Evidence) -> pd.DataFrame:
    setup, rows = evidence.setup, []
    # The AUC is always among them, since the default gate reads it.
    adjusted = {name + ADJUSTED: _adjusted(evidence, METRICS[name]) for name in (setup.primary_metric, "auc")}
    for method, design in product(setup.recipes, [*setup.designs, *setup.shuffles]):
        ranks = design == setup.primary
        if failure := evidence.failures.get(method):
            names = [P_VALUE] if design in setup.shuffles else [*METRICS, *list(adjusted) * ranks]
            blank = Estimate(note=f"failed: {failure.reason}")
            rows += [_row(method, design, Measured("", name, blank, 0, 0)) for name in names]
        elif design in setup.shuffles:
            rows.append(_row(method, design, _p_value(evidence, method, design)))
        else:
            notes = _fit_notes(evidence, method, design)
            measured = [
                *evidence.measured[method, design],
                *[one[method] for one in adjusted.values()] * ranks,
            ]
            rows += [_row(method, design, one, notes) for one in measured]
    return pd.DataFrame(rows, columns=METRIC_COLUMNS)


def comparisons(evidence: Evidence) -> pd.DataFrame:
    """`p_holm` is adjusted over the methods that share a design, site and metric."""
    setup, rows, p = evidence.setup, [], []
    for (method, name), both in evidence.paired.items():
        design, wanted = setup.designs[name], list(DIFFERENCES.values())
        once = len(both) == 1 or not design.compares_across_sites
        if once and sum(counts(both)) <= MOST_RESAMPLED:
            wanted.append(RESAMPLED_GAIN)
        for one in summarise(design, wanted, both, setup.sample.sites):
            rows.append(_row(method, name, one))
            p.append(one.figure.p)
    table = pd.DataFrame(rows, columns=METRIC_COLUMNS).assign(compared_to=setup.compare_to, p=np.array(p))
    table["p_holm"] = table.groupby(["design", "site", "metric"])["p"].transform(holm)
    return table[COMPARISON_COLUMNS]


def predictions(evidence: Evidence) -> Iterator[pd.DataFrame]:
    """In pieces, because all of them together can be many times the cohort's size."""
    cohort = evidence.setup.cohort
    subjects, sites = pd.array(cohort.subjects, dtype="str"), pd.array(cohort.sites, dtype="str")
    for (method, design), folds in evidence.folds.items():
        piece = max(1, 200_000 // max(len(folds[0].y), 1))
        for some in (folds[start : start + piece] for start in range(0, len(folds), piece)):
            sizes = [len(fold.y) for fold in some]
            repeat, fold = np.repeat([(f.split.repeat, f.split.fold) for f in some], sizes, axis=0).T
            subject, site, *rest = (
                np.concatenate([getattr(f, part) for f in some])
                for part in ("subject", "site", "y", "score", "risk")
            )
            columns = method, design, repeat, fold, subjects[subject], sites[site], *rest
            yield pd.DataFrame(dict(zip(PREDICTION_COLUMNS, columns, strict=True)))


def features(evidence: Evidence) -> pd.DataFrame:
    """Weights are the final model's. Selection frequency is over the validation fits."""
    rows = []
    for method, fits in evidence.fits.items():
        weights = fits[evidence.setup.final].weights
        selections = evidence.selections(method)
        chosen = Counter(name for selected in selections for name in selected)
        details = fits[evidence.setup.final].details
        if selections and not weights:
            weights = dict.fromkeys(details["feature"], 0.0)
        own = dict(zip(details["feature"], details["rank"], strict=True)) if "rank" in details else {}
        order = sorted(weights, key=lambda name: (own.get(name), -abs(weights[name]), -chosen[name]))
        for rank, name in enumerate(order, 1):
            frequency = chosen[name] / len(selections) if selections else np.nan
            weight = fits[evidence.setup.final].weights.get(name, np.nan)
            rows.append((method, name, rank if own or weights[name] else None, weight, frequency))
    return pd.DataFrame(rows, columns=FEATURE_COLUMNS).astype({"rank": "Int64"})


def trials(evidence: Evidence) -> pd.DataFrame:
    setup = evidence.setup
    splits = [("final", setup.final)]
    splits += [
        (name, split) for name, layout in setup.layouts.items() for split in layout.splits if not split.final
    ]
    rows = [
        {
            "method": method,
            "design": design,
            "repeat": split.repeat,
            "fold": split.fold,
            **trial,
            "params": json.dumps(trial["params"]),
        }
        for method, fits in evidence.fits.items()
        for design, split in splits
        for trial in fits[split].trials
    ]
    return pd.DataFrame(rows, columns=TRIAL_COLUMNS)
