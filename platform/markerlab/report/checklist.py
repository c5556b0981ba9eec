"""The TRIPOD+AI checklist (BMJ 2024;385:e078378), with the items that a run can fill."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from markerlab.analyses.flow import LEFT_OUT
from markerlab.errors import listing
from markerlab.report.write_up import analysed, shifted, site_names

_AUTHOR = {
    "1 to 4": "Title, abstract, background and objectives",
    "5, 6b, 6c": "Sources and dates of the data; eligibility; treatments",
    "8, 9c": "How the outcome and the predictors were assessed, and any blinding",
    "17 to 19": "Ethical approval; open science; patient and public involvement",
    "25, 26, 27b, 27c": "Interpretation; limitations; use in care and next steps",
}


def _left_out(flow: pd.DataFrame) -> str:
    steps = flow[flow["step"].str.startswith(LEFT_OUT)]
    return "; ".join(
        f"{row['rows']:,} from {row['contrast']} ({row['step'].removeprefix(LEFT_OUT)})"
        for row in steps.to_dict("records")
    )


def checklist(manifest: Mapping[str, Any], flow: pd.DataFrame) -> pd.DataFrame:
    plan, checked = manifest["plan"], manifest["verdict"]
    groups = listing(plan["analyses"].get("subgroups", {}).get("by", ()))
    saved = listing(
        f"{entry['method']} as {entry['model']}" for entry in manifest["models"] if entry["model"]
    )
    weighted = [
        label
        for label, entry in plan["methods"].items()
        if entry["params"].get("class_weight") or entry["params"].get("balanced")
    ]
    cells = max(checked["rows"] * checked["features"], 1)
    filled = {
        "6a": ("Centres", listing(site_names(manifest), 50)),
        "7": (
            "Data checks",
            (
                f"The files passed the contract {checked['suite']}. Warnings: "
                f"{listing(checked['findings']) or 'none'}."
            ),
        ),
        "9a, 9b": (
            "Predictors",
            f"{checked['features']:,} candidates, defined in the contract. See features.csv.",
        ),
        "10": (
            "Sample size",
            f"{analysed(flow)} See Sample size; say how the number came about.",
        ),
        "11": (
            "Missing data",
            f"{checked['missing_values']:,} values are missing, of the files' {cells:,} feature values. "
            "Any imputation was within each split. Each design notes the subjects that got no score.",
        ),
        "12a to 12g": ("Analysis", "See the paragraph above, and Split audit."),
        "13": (
            "Class imbalance",
            f"Class weights were set for {listing(weighted)}."
            if weighted
            else "The plan sets no class weights or resampling, beyond what a method does by default.",
        ),
        "14": (
            "Fairness",
            f"Performance is given by {groups}. See Subgroups." if groups else "No subgroup was analysed.",
        ),
        "15": (
            "Output and thresholds",
            "A score, a risk, and a call at a cutoff. See Cutoffs and thresholds.",
        ),
        "16": (
            "Training against evaluation data",
            "One contract governs both. See Characteristics for differences between sites.",
        ),
        "20": (
            "Flow and characteristics",
            f"Rows left out: {_left_out(flow) or 'none'}. See Subjects and Characteristics.",
        ),
        "21": ("Events", "See Subjects and Split audit."),
        "22": (
            "The full model",
            f"In models/, and registered: {saved}." if saved else "No model could be saved.",
        ),
        "23": ("Performance", "See Each design and the figures; metrics.csv has every site."),
        "24": (
            "Updating",
            shifted(plan) or "No model was updated after its validation.",
        ),
        "27a": (
            "Bad inputs in use",
            "A row that breaks the contract gets a named error and no score. Gaps are noted.",
        ),
    }
    rows = [(item, *rest) for item, rest in filled.items()]
    rows += [(item, topic, "For the author.") for item, topic in _AUTHOR.items()]
    return pd.DataFrame(rows, columns=["Item", "Topic", "This study"])
