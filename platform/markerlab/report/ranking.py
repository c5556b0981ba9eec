"""The comparison of methods, in words and rounded figures, for the page and the terminal alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from markerlab.validation import DESIGNS
from markerlab.validation.metrics import ADJUSTED, METRICS

BESIDE = ("auc", "sensitivity", "specificity", "brier")
Figures = Mapping[tuple[str, str], Mapping[Any, Any]]
"""Rows of a table, by method and metric."""
PAIRED = (
    "A gain is summarised from paired differences, on the subjects that both methods scored, "
    "so it need not equal the difference of the two AUCs"
)


@dataclass(frozen=True)
class Ranking:
    contrast: str
    basis: str
    table: pd.DataFrame
    picked: str
    """The best method's figure, allowing for the choice."""
    notes: list[str]


def interval(row: Mapping[Any, Any], signed: bool = False) -> str:
    if pd.isna(row["estimate"]):
        return ""
    estimate, lower, upper = (f"{row[part]:{'+' * signed}.3f}" for part in ("estimate", "lower", "upper"))
    return estimate if pd.isna(row["lower"]) else f"{estimate} ({lower} to {upper})"


def p_value(p: float) -> str:
    return "" if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def overall(table: pd.DataFrame, contrast: str, design: str) -> Figures:
    rows = table[(table["contrast"] == contrast) & (table["design"] == design) & (table["site"] == "")]
    return {(row["method"], row["metric"]): row for row in rows.to_dict("records")}


def by_site(metrics: pd.DataFrame, method: str, design: str, metric: str) -> list[dict[Any, Any]]:
    """From one contrast's rows."""
    wanted = metrics[["method", "design", "metric"]].eq([method, design, metric]).all(axis=1)
    return metrics[wanted & (metrics["site"] != "")].to_dict("records")


def _unlike_the_difference(gain: Mapping[Any, Any], figures: Figures) -> bool:
    ours, theirs = (figures[gain[side], "auc"]["estimate"] for side in ("method", "compared_to"))
    return bool(abs(ours - theirs - gain["estimate"]) > 0.001)


def rank(
    contrast: str, metrics: pd.DataFrame, comparisons: pd.DataFrame, manifest: Mapping[str, Any]
) -> Ranking:
    design, primary = manifest["primary"]["design"], METRICS[manifest["primary"]["metric"]]
    figures, gains = overall(metrics, contrast, design), overall(comparisons, contrast, design)
    models = {entry["method"]: entry for entry in manifest["models"] if entry["contrast"] == contrast}
    estimates = pd.Series({method: figures[method, primary.name]["estimate"] for method in models})
    rows, notes = [], dict[str, list[str]]()
    for method in estimates.sort_values(ascending=not primary.higher_is_better, kind="stable").index:
        entry, main = models[method], figures[method, primary.name]
        row = {
            "Method": method,
            f"{primary.title} (95% CI)": interval(main) or ("failed" if entry["failure"] else "undefined"),
        }
        for name in (name for name in BESIDE if name != primary.name):
            row[METRICS[name].title] = f"{figures[method, name]['estimate']:.3f}".replace("nan", "")
        if gain := gains.get((method, "auc")):
            row |= {
                f"AUC gain on {gain['compared_to']}": interval(gain, signed=True),
                "p (Holm)": p_value(gain["p_holm"]),
            }
        if entry["gates"]:
            row["Gates"] = "pass" if all(gate["passed"] for gate in entry["gates"]) else "fail"
        rows.append(row | {"Model": entry["model"] or ""})
        withheld = f"not registered, because {entry['withheld']}" if entry["withheld"] else ""
        for note in filter(None, [main["note"], withheld]):
            notes.setdefault(note, []).append(method)
    table = pd.DataFrame(rows).fillna("")
    table = table[sorted(table.columns, key=lambda column: {"Gates": 1, "Model": 2}.get(column, 0))]
    most = max((figures[method, primary.name] for method in models), key=lambda row: row["n"])
    basis = f"{DESIGNS[design].title}, {most['n']:,} subjects of whom {most['cases']:,} are cases"
    remarks = [f"{', '.join(methods)}: {note}" for note, methods in notes.items()]
    if any(_unlike_the_difference(gain, figures) for (_, name), gain in gains.items() if name == "auc"):
        remarks.append(PAIRED)
    best, picked = table["Method"].iloc[0], ""
    if (compared := estimates.count()) > 1:
        bounded = interval(figures[best, primary.name + ADJUSTED])
        picked = (
            f"Allowing for its being picked as the best of {compared}, {best} has {primary.title} {bounded}."
        )
    return Ranking(contrast, basis, table, picked, remarks)
