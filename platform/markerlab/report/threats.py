"""Reasons to doubt the best method's figure."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from markerlab.analyses.analysis import Tables
from markerlab.errors import listing
from markerlab.registry.gates import CALIBRATED
from markerlab.report.ranking import Figures, by_site, interval
from markerlab.report.write_up import shifts
from markerlab.validation import DESIGNS
from markerlab.validation.metrics import ADJUSTED, METRICS

FEW = 100
"""The usual least number of events, and of non-events, for a validation."""
FEW_SITES = 3
"""A prediction interval for a new site needs this many."""
HOLD_OUT_SITES = ("leave_site_out", "external")


def _rows(tables: Tables, name: str, method: str | None = None) -> list[dict[Any, Any]]:
    rows = tables[name].to_dict("records") if name in tables else []
    return [row for row in rows if method is None or row["method"] == method]


def _chance(best: str, figures: Figures, tables: Tables) -> Iterator[str]:
    auc = figures[best, "auc"]
    if not (adjusted := figures[best, "auc" + ADJUSTED])["lower"] > 0.5:
        picked = "allowing for the choice of method, " * (len({method for method, _ in figures}) > 1)
        yield f"Chance is not ruled out: {picked}the AUC is {interval(adjusted) or 'undefined'}."
    for row in _rows(tables, "metrics", best):
        if (row["site"], row["metric"]) == ("", "auc") and row["estimate"] < auc["lower"]:
            yield f"By {DESIGNS[row['design']].title}, the AUC is only {interval(row)}."


def _subjects(best: str, metric: str, figures: Figures, tables: Tables) -> Iterator[str]:
    main = figures[best, metric]
    sites = by_site(tables["metrics"], best, main["design"], "auc") if metric == "auc" else []
    # The AUC pairs subjects within a site, so a site with one class adds nothing to it.
    idle = [row for row in sites if row["n"] and row["cases"] in (0, row["n"])]
    n, cases = (main[count] - sum(row[count] for row in idle) for count in ("n", "cases"))
    if idle:
        yield (
            f"The AUC rests on {n:,} of the {main['n']:,} subjects: there is one class only at "
            f"{listing(row['site'] for row in idle)}."
        )
    if min(cases, n - cases) < FEW:
        yield (
            f"Few events: the figure rests on {cases:,} cases and {n - cases:,} controls, "
            f"where {FEW} of each is the usual least."
        )
    if main["n"] < (most := max(row["n"] for (_, name), row in figures.items() if name == metric)):
        yield f"It scored only {main['n']:,} of {most:,} subjects, so the ranking compares different people."
    for row in _rows(tables, "tables/sample_size", best):
        if row["needed"] > row["subjects"]:
            yield (
                "Few subjects for the inputs: Riley's rule asks for "
                f"{row['needed']:,} to train on, and there are {row['subjects']:,}."
            )


def _clearly_off(row: Mapping[Any, Any]) -> bool:
    return bool(row["upper"] < CALIBRATED[0] or row["lower"] > CALIBRATED[1])


def _calibration(row: Mapping[Any, Any], metrics: pd.DataFrame) -> Iterator[str]:
    """Sites that err in opposite ways cancel in the overall figure."""
    title, sites = METRICS[row["metric"]].title, by_site(metrics, row["method"], row["design"], row["metric"])
    if pd.isna(row["estimate"]):
        yield f"Calibration is not known: {title} is undefined."
    elif _clearly_off(row):
        yield f"Poor calibration: {title} is {interval(row)}, where 1 is right."
    elif off := [f"{interval(site)} at {site['site']}" for site in sites if _clearly_off(site)]:
        yield f"Poor calibration at some sites: {title} is {listing(off, 4)}, where 1 is right."


def _confounding(metric: str, tables: Tables) -> Iterator[str]:
    for row in _rows(tables, "tables/confounding"):
        auc = interval({**row, "estimate": row["auc"]})
        if row["lower"] > 0.5 and row["predictor"] == "site":
            yield (
                f"Site confounding: site alone has an AUC of {auc}. That can flatter any figure that takes "
                f"sites together{', though not the AUC above, which is within sites' * (metric == 'auc')}."
            )
        elif row["lower"] > 0.5 and row["predictor"] != "missingness":
            yield f"Which values are missing predicts the outcome within sites, with an AUC of {auc}."


def _new_sites(best: str, tables: Tables) -> Iterator[str]:
    for row in _rows(tables, "tables/forest", best):
        if row["prediction_lower"] < 0.5:
            yield (
                f"At a new site the AUC could be from {row['prediction_lower']:.2f} "
                f"to {row['prediction_upper']:.2f}."
            )
    held_out = [row for design in HOLD_OUT_SITES for row in by_site(tables["metrics"], best, design, "auc")]
    judged = [row["site"] for row in held_out if pd.notna(row["estimate"])]
    if not held_out:
        yield "No site was held out, so nothing shows how it does at a new one."
    elif len(judged) < FEW_SITES:
        yield (
            f"Too few held-out sites have an AUC to show how it varies between sites: "
            f"{listing(judged) or 'none'}."
        )


def threats(best: str, figures: Figures, tables: Tables, manifest: Mapping[str, Any]) -> Iterator[str]:
    """`figures` are the primary design's, and `tables` hold one contrast's rows."""
    metric = manifest["primary"]["metric"]
    yield from _chance(best, figures, tables)
    yield from _subjects(best, metric, figures, tables)
    yield from _calibration(figures[best, "calibration_slope"], tables["metrics"])
    if best not in shifts(manifest["plan"]):  # shifted risks are meant to differ from this cohort's
        yield from _calibration(figures[best, "oe_ratio"], tables["metrics"])
    yield from _confounding(metric, tables)
    yield from _new_sites(best, tables)
    if warned := manifest["verdict"]["findings"]:
        yield f"The data checks gave warnings, which `markerlab check` explains: {listing(warned)}."
