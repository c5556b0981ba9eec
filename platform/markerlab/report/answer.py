"""What a reader wants first: which method did best, how sure that is, and what threatens it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from markerlab.registry.gates import CALIBRATED, Verdict
from markerlab.report.ranking import interval, overall, p_value
from markerlab.validation.metrics import ADJUSTED, METRICS

FEW = 100
"""The usual least number of events, and of non-events, for a validation."""

Tables = Mapping[str, pd.DataFrame]
Figures = Mapping[tuple[str, str], Mapping[Any, Any]]


@dataclass(frozen=True)
class Answer:
    """`gates` are the best method's."""

    headline: str
    details: list[str]
    threats: list[str]
    gates: list[Verdict]


def _rows(tables: Tables, name: str, method: str | None = None) -> list[dict[Any, Any]]:
    rows = tables[name].to_dict("records") if name in tables else []
    return [row for row in rows if method is None or row["method"] == method]


def _margins(order: list[str], figures: Figures, gains: Figures, metric: str) -> Iterator[str]:
    if len(order) > 1:
        yield f"Next comes {order[1]}, with {interval(figures[order[1], metric])}."
    # If the comparator itself came first, the paired test is that of the runner-up against it.
    for gain in [gains[method, "auc"] for method in order[:2] if (method, "auc") in gains][:1]:
        if pd.notna(gain["p_holm"]):
            verdict = "is more than chance" if gain["p_holm"] < 0.05 else "could be chance"
            yield (
                f"The AUC of {gain['method']} differs from that of {gain['compared_to']} by "
                f"{interval(gain, signed=True)}. That {verdict} (p, after "
                f"Holm's adjustment: {p_value(gain['p_holm'])})."
            )


def _evidence_threats(best: str, figures: Figures, metric: str) -> Iterator[str]:
    auc = figures[best, "auc" + ADJUSTED]
    if not auc["lower"] > 0.5:
        yield (
            "Chance is not ruled out: allowing for the choice of method, "
            f"the AUC is {interval(auc) or 'undefined'}."
        )
    cases, controls = auc["cases"], auc["n"] - auc["cases"]
    if min(cases, controls) < FEW:
        yield (
            f"Few events: {cases:,} cases and {controls:,} controls were "
            f"tested, where {FEW} of each is the usual least."
        )
    if auc["n"] < (most := max(row["n"] for (_, name), row in figures.items() if name == metric)):
        yield f"It scored only {auc['n']:,} of {most:,} subjects, so the ranking compares different people."
    for name in ("calibration_slope", "oe_ratio"):
        if (row := figures[best, name])["upper"] < CALIBRATED[0] or row["lower"] > CALIBRATED[1]:
            yield f"Poor calibration: {METRICS[name].title} is {interval(row)}, where 1 is right."


def _cohort_threats(best: str, design: str, tables: Tables) -> Iterator[str]:
    for row in _rows(tables, "tables/confounding"):
        auc = interval({**row, "estimate": row["auc"]})
        if row["lower"] > 0.5 and row["predictor"] == "site":
            yield (
                f"Site confounding: site alone has an AUC of {auc}. The AUC "
                "above is within sites; the other figures are not."
            )
        elif row["lower"] > 0.5 and row["predictor"] != "missingness":
            yield f"Which values are missing predicts the outcome within sites, with an AUC of {auc}."
    for row in _rows(tables, "tables/sample_size", best):
        if row["needed"] > row["subjects"]:
            yield (
                "Few subjects for the inputs: Riley's rule asks for "
                f"{row['needed']:,}, and there are {row['subjects']:,}."
            )
    for row in _rows(tables, "tables/forest", best):
        if row["design"] == design and row["prediction_lower"] < 0.5:
            yield (
                f"At a new site the AUC could be from {row['prediction_lower']:.2f} "
                f"to {row['prediction_upper']:.2f}."
            )
    if not {"leave_site_out", "external"} & set(tables["metrics"]["design"]):
        yield "No site was held out, so nothing shows how it does at a new one."


def answer(contrast: str, order: list[str], tables: Tables, manifest: Mapping[str, Any]) -> Answer:
    """`order` ranks the methods, and `tables` hold this contrast's rows."""
    design, metric = manifest["primary"]["design"], manifest["primary"]["metric"]
    figures, gains = (overall(tables[name], contrast, design) for name in ("metrics", "comparisons"))
    threats = [
        f"{name} failed: {why}"
        for name, why in manifest["failures"].items()
        if name.startswith(f"{contrast}/")
    ]
    if not (order := [method for method in order if pd.notna(figures[method, metric]["estimate"])]):
        return Answer(f"No method has a defined {METRICS[metric].title}.", [], threats, [])
    best = order[0]
    entry = next(one for one in manifest["models"] if (one["contrast"], one["method"]) == (contrast, best))
    return Answer(
        f"{best}{' did best' * (len(order) > 1)}: {METRICS[metric].title} {interval(figures[best, metric])}.",
        list(_margins(order, figures, gains, metric)),
        [*threats, *_evidence_threats(best, figures, metric), *_cohort_threats(best, design, tables)],
        [Verdict(gate["gate"], gate["value"], gate["passed"]) for gate in entry["gates"]],
    )
