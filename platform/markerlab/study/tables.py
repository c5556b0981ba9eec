"""The tables that every study gives, for one contrast."""

import json
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from markerlab.analyses.evidence import Evidence
from markerlab.validation.design import joined
from markerlab.validation.metrics import DIFFERENCES, METRICS
from markerlab.validation.summary import paired, summarise

METRIC_COLUMNS = ["method", "design", "site", "metric", "estimate", "lower", "upper", "n", "cases", "note"]
COMPARISON_COLUMNS = ["method", "compared_to", *METRIC_COLUMNS[1:7], "p", *METRIC_COLUMNS[7:]]
PREDICTION_COLUMNS = ["method", "design", "repeat", "fold", "subject", "site", "outcome", "score", "risk"]
FEATURE_COLUMNS = ["method", "feature", "rank", "weight", "selection_frequency"]
TRIAL_COLUMNS = ["method", "design", "repeat", "fold", "trial", "objective", "value", "params", "chosen"]


def _fit_notes(evidence: Evidence, method: str, design: str) -> list[str]:
    layout = evidence.setup.layouts[design]
    seen = Counter(note for split in layout.splits for note in evidence.fits[method][split].notes)
    total = len(layout.splits)
    notes = [
        note if count == total else f"{note} ({count} of {total} fits)" for note, count in seen.most_common(5)
    ]
    return [*layout.skipped, *notes]


def _metric_rows(evidence: Evidence, method: str, design: str) -> Iterator[tuple[object, ...]]:
    if failure := evidence.failures.get(method):
        for name in METRICS:
            yield method, design, "", name, np.nan, np.nan, np.nan, 0, 0, f"failed: {failure.reason}"
        return
    notes = _fit_notes(evidence, method, design)
    for one in evidence.measured[method, design]:
        figure = one.figure
        note = figure.note if one.site else joined(figure.note, *notes)
        yield (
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


def metrics(evidence: Evidence) -> pd.DataFrame:
    setup = evidence.setup
    rows = [
        row
        for method in setup.recipes
        for design in setup.designs
        for row in _metric_rows(evidence, method, design)
    ]
    return pd.DataFrame(rows, columns=METRIC_COLUMNS)


def comparisons(evidence: Evidence) -> pd.DataFrame:
    setup, rows = evidence.setup, []
    for (method, design), folds in evidence.folds.items():
        if setup.compare_to and setup.compare_to in evidence.fits and method != setup.compare_to:
            both = paired(folds, evidence.folds[setup.compare_to, design])
            for one in summarise(setup.designs[design], DIFFERENCES.values(), both, setup.sample.sites):
                gain = one.figure
                figures = gain.estimate, gain.lower, gain.upper, gain.p, one.n, one.cases, gain.note
                rows.append((method, setup.compare_to, design, one.site, one.metric, *figures))
    return pd.DataFrame(rows, columns=COMPARISON_COLUMNS)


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
        selections = [
            fit.selected for split, fit in fits.items() if fit.selected is not None and not split.final
        ]
        chosen = Counter(name for selected in selections for name in selected)
        details = fits[evidence.setup.final].details
        own = dict(zip(details["feature"], details["rank"], strict=True)) if "rank" in details else {}
        order = sorted(weights, key=lambda name: (own.get(name), -abs(weights[name]), -chosen[name]))
        for rank, name in enumerate(order, 1):
            frequency = chosen[name] / len(selections) if selections else np.nan
            rows.append((method, name, rank if own or weights[name] else None, weights[name], frequency))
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
