"""A methods paragraph and the TRIPOD+AI checklist (BMJ 2024;385:e078378), written from the manifest."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from markerlab.errors import listing
from markerlab.validation import DESIGNS
from markerlab.validation.metrics import METRICS

_RESAMPLED = (
    "Resampled AUCs are means over the test sets, with intervals from Nadeau and Bengio's corrected variance."
)
_INTERVALS = {
    "external": "The external AUC has DeLong's interval.",
    "leave_site_out": "Held-out sites were summarised by random-effects meta-analysis (REML, Hartung-Knapp), "
    "with intervals no narrower than the sites' sizes allow.",
    "permutation": "The permutation test shuffled outcomes within sites and repeated the whole procedure.",
}
_AUTHOR = {
    "1 to 4": "Title, abstract, background and objectives",
    "5, 6b, 6c": "Sources and dates of the data; eligibility; treatments",
    "8, 9c": "How the outcome and the predictors were assessed, and any blinding",
    "17 to 19": "Ethical approval; open science; patient and public involvement",
    "25, 26, 27b, 27c": "Interpretation; limitations; use in care and next steps",
}


def _settings(given: Mapping[str, Any]) -> str:
    words = {key: listing(value) if isinstance(value, list) else value for key, value in given.items()}
    return ", ".join(f"{key.replace('_', ' ')}: {value}" for key, value in words.items())


def _with(name: str, *details: object) -> str:
    inside = "; ".join(str(detail) for detail in details if detail)
    return f"{name} ({inside})" if inside else name


def _methods(plan: Mapping[str, Any]) -> str:
    return ", ".join(
        _with(
            label,
            entry["use"],
            _settings(entry["params"]),
            entry["features"] and f"on {listing(entry['features'])}",
            entry["log"] and "after a log transform",
            entry["search"]
            and "tuned by Optuna in {trials} trials of {folds}-fold inner cross-validation".format(
                **entry["search"]
            ),
        )
        for label, entry in plan["methods"].items()
    )


def _designs(plan: Mapping[str, Any]) -> str:
    return ", ".join(
        _with(DESIGNS[name].title, _settings(given)) for name, given in plan["validation"].items()
    )


def _sites(manifest: Mapping[str, Any]) -> list[str]:
    return list(dict.fromkeys(site for file in manifest["data"] for site in file["sites"]))


def _shifts(plan: Mapping[str, Any]) -> str:
    wanted = {label: entry["prevalence"] or plan["prevalence"] for label, entry in plan["methods"].items()}
    return listing(f"{label} to a prevalence of {value:g}" for label, value in wanted.items() if value)


def paragraph(manifest: Mapping[str, Any]) -> str:
    plan, checked, primary, sites = (
        manifest["plan"],
        manifest["verdict"],
        manifest["primary"],
        _sites(manifest),
    )
    sentences = [
        f"Data on {checked['subjects']:,} subjects from {len(sites)} site{'s' * (len(sites) > 1)} were "
        f"checked against a data contract ({checked['suite']}) and analysed with Markerlab "
        f"{manifest['versions']['markerlab']} (seed {plan['seed']}).",
        checked["rows"] > checked["subjects"] and "A subject's score was the mean over their replicates.",
        f"The methods were {_methods(plan)}.",
        f"All were assessed on the same splits, which kept each subject's rows together: {_designs(plan)}.",
        (
            "Any imputation, scaling, feature selection, tuning, calibration and cutoff "
            "was learned from the training rows of each split alone."
        ),
        _shifts(plan) and f"Risks were shifted: {_shifts(plan)}.",
        (
            f"The primary measure was the {METRICS[primary['metric']].title} "
            f"in {DESIGNS[primary['design']].title}."
        ),
        len(sites) > 1 and "The AUC compared cases with controls of the same site.",
        *(_INTERVALS.get(name, _RESAMPLED) for name in plan["validation"]),
        plan["compare_to"]
        and f"Methods were compared with {plan['compare_to']} by paired tests, with Holm's adjustment.",
    ]
    return " ".join(dict.fromkeys(sentence for sentence in sentences if sentence))


def checklist(manifest: Mapping[str, Any]) -> pd.DataFrame:
    plan, checked = manifest["plan"], manifest["verdict"]
    left_out = _settings({reason: rows for reason, rows in checked["left_out"].items() if rows})
    groups = listing(plan["analyses"].get("subgroups", {}).get("by", ()))
    saved = listing(
        f"{entry['method']} as {entry['model']}" for entry in manifest["models"] if entry["model"]
    )
    weighted = [
        label
        for label, entry in plan["methods"].items()
        if entry["params"].keys() & {"class_weight", "balanced"}
    ]
    cells = max(checked["rows"] * checked["features"], 1)
    filled = {
        "6a": ("Centres", listing(_sites(manifest), 50)),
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
            f"{checked['subjects']:,} subjects. See Sample size; say how the number came about.",
        ),
        "11": (
            "Missing data",
            f"{checked['missing_values']:,} values are missing, in a table of {cells:,} feature values. "
            "Methods that need complete inputs imputed within each split; formulas gave no score.",
        ),
        "12a to 12g": ("Analysis", "See the paragraph above, and Split audit."),
        "13": (
            "Class imbalance",
            f"Class weights were set for {listing(weighted)}."
            if weighted
            else "The plan sets no class weights, and outcomes were not rebalanced.",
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
            f"Rows left out: {left_out or 'none'}. See Subjects and Characteristics.",
        ),
        "21": ("Events", "See Subjects and Split audit."),
        "22": (
            "The full model",
            f"In models/, and registered: {saved}." if saved else "No model could be saved.",
        ),
        "23": ("Performance", "See Each design and the figures; metrics.csv has every site."),
        "24": (
            "Updating",
            f"Risks were shifted: {_shifts(plan)}."
            if _shifts(plan)
            else "No model was updated after its validation.",
        ),
        "27a": (
            "Bad inputs in use",
            "A row that breaks the contract gets a named error and no score. Gaps are noted.",
        ),
    }
    rows = [(item, *rest) for item, rest in filled.items()]
    rows += [(item, topic, "For the author.") for item, topic in _AUTHOR.items()]
    return pd.DataFrame(rows, columns=["Item", "Topic", "This study"])
