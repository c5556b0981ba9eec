"""What a reader wants first: which method did best, how sure that is, and what threatens it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from markerlab.registry.gates import Verdict
from markerlab.report.ranking import Figures, by_site, interval, overall, p_value
from markerlab.report.threats import threats
from markerlab.validation.metrics import METRICS


@dataclass(frozen=True)
class Answer:
    """`gates` are the best method's."""

    headline: str
    details: list[str]
    threats: list[str]
    gates: list[Verdict]


def _spread(sites: list[dict[Any, Any]]) -> Iterator[str]:
    if len(sites := [row for row in sites if pd.notna(row["estimate"])]) > 1:
        low, *_, high = sorted(sites, key=lambda row: row["estimate"])
        yield (
            f"By site it runs from {low['estimate']:.3f} at {low['site']} "
            f"to {high['estimate']:.3f} at {high['site']}."
        )


def _margins(order: list[str], figures: Figures, gains: Figures, metric: str) -> Iterator[str]:
    # If the comparator itself came first, the paired test is that of the runner-up against it.
    tests = [gains[method, "auc"] for method in order[:2] if (method, "auc") in gains]
    gain = next((test for test in tests[:1] if pd.notna(test["p_holm"])), None)
    pair = [gain["method"], gain["compared_to"]] if gain else []
    if len(order) > 1:
        untested = "; the two were not tested against each other" * (set(pair) != set(order[:2]))
        yield f"Next comes {order[1]}, with {interval(figures[order[1], metric])}{untested}."
    if gain:
        fewer = gain["n"] < max(figures[method, "auc"]["n"] for method in pair)
        yield (
            (f"On the {gain['n']:,} subjects that both scored, the" if fewer else "The")
            + f" AUC of {pair[0]} differs from that of {pair[1]} by {interval(gain, signed=True)}. "
            f"After Holm's adjustment, that {'is more than' if gain['p_holm'] < 0.05 else 'could be'} "
            f"chance (p: {p_value(gain['p_holm'])})."
        )


def answer(
    contrast: str, order: list[str], tables: Mapping[str, pd.DataFrame], manifest: Mapping[str, Any]
) -> Answer:
    """`order` ranks the methods, and `tables` hold this contrast's rows."""
    design, metric = manifest["primary"]["design"], manifest["primary"]["metric"]
    figures, gains = (overall(tables[name], contrast, design) for name in ("metrics", "comparisons"))
    failures = [
        f"{name} failed: {why}"
        for name, why in manifest["failures"].items()
        if name.startswith(f"{contrast}/")
    ]
    if not (order := [method for method in order if pd.notna(figures[method, metric]["estimate"])]):
        return Answer(f"No method has a defined {METRICS[metric].title}.", [], failures, [])
    best = order[0]
    entry = next(one for one in manifest["models"] if (one["contrast"], one["method"]) == (contrast, best))
    return Answer(
        f"{best}{' did best' * (len(order) > 1)}: {METRICS[metric].title} {interval(figures[best, metric])}.",
        [
            *_spread(by_site(tables["metrics"], best, design, metric)),
            *_margins(order, figures, gains, metric),
        ],
        [*failures, *threats(best, figures, tables, manifest)],
        [Verdict(gate["gate"], gate["value"], gate["passed"]) for gate in entry["gates"]],
    )
