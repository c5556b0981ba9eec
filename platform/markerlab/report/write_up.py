"""A methods paragraph, written from the manifest and the flow of subjects."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from markerlab.errors import listing
from markerlab.validation import DESIGNS
from markerlab.validation.metrics import METRICS

_RESAMPLED = (
    "Resampled AUCs are means over the test sets, with intervals from Nadeau and Bengio's corrected "
    "variance, to which a floor was set."
)
_INTERVALS = {
    "external": "The external AUC has DeLong's interval.",
    "leave_site_out": "Held-out sites were summarised by random-effects meta-analysis (REML, Hartung-Knapp), "
    "with intervals no narrower than the sites' sizes allow.",
    "permutation": "The permutation test shuffled outcomes within sites and repeated the whole procedure.",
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
            entry["use"] not in (label, *entry["params"]) and entry["use"],
            _settings(entry["params"]),
            entry["features"] and f"on {listing(entry['features'])}",
            entry["members"] and f"stacking {listing(entry['members'])}",
            entry["log"]
            and "after a log transform" + ("" if entry["log"] is True else f" of {listing(entry['log'])}"),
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


def site_names(manifest: Mapping[str, Any]) -> list[str]:
    return list(dict.fromkeys(site for file in manifest["data"] for site in file["sites"]))


def shifts(plan: Mapping[str, Any]) -> dict[str, float]:
    """By method, the prevalence that its risks are shifted to."""
    wanted = {label: entry["prevalence"] or plan["prevalence"] for label, entry in plan["methods"].items()}
    return {label: value for label, value in wanted.items() if value}


def shifted(plan: Mapping[str, Any]) -> str:
    moves = [f"{label} to a prevalence of {value:g}" for label, value in shifts(plan).items()]
    return f"Risks were shifted: {', '.join(moves)}." if moves else ""


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def analysed(flow: pd.DataFrame) -> str:
    """A contrast can leave out many of the files' subjects, and whole sites."""
    return " ".join(
        f"The contrast {contrast} had {_counted(sites['cases'].sum(), 'case')} and "
        f"{_counted(sites['controls'].sum(), 'control')} from {_counted(len(sites), 'site')}."
        for contrast, sites in flow.dropna(subset="cases").groupby("contrast", sort=False)
    )


def paragraph(manifest: Mapping[str, Any], flow: pd.DataFrame) -> str:
    plan, checked, primary, sites = (
        manifest["plan"],
        manifest["verdict"],
        manifest["primary"],
        site_names(manifest),
    )
    failed = [f"{one['method']} in {one['contrast']}" for one in manifest["models"] if one["failure"]]
    sentences = [
        f"Data on {checked['subjects']:,} subjects from {_counted(len(sites), 'site')} were "
        f"checked against a data contract ({checked['suite']}).",
        analysed(flow),
        f"The analysis used Markerlab {manifest['versions']['markerlab']} (seed {plan['seed']}).",
        checked["rows"] > checked["subjects"] and "A subject's score was the mean over their replicates.",
        f"The methods were {_methods(plan)}.",
        f"All were assessed on the same splits, which kept each subject's rows together: {_designs(plan)}.",
        (
            "In these designs, any imputation, scaling, feature selection, tuning, calibration and cutoff "
            "was learned from the training rows of each split alone."
        ),
        failed and f"These failed, and have no result: {', '.join(failed)}.",
        shifted(plan),
        (
            f"The primary measure was the {METRICS[primary['metric']].title} "
            f"in {DESIGNS[primary['design']].title}."
        ),
        len(plan["methods"]) > 1
        and "The best method was picked on that same measure, so its interval is also given widened for "
        "the choice.",
        len(sites) > 1 and "The AUC compared cases with controls of the same site.",
        *(_INTERVALS.get(name, _RESAMPLED) for name in plan["validation"]),
        any(one["method"] == plan["compare_to"] and not one["failure"] for one in manifest["models"])
        and f"Methods were compared with {plan['compare_to']} by paired tests, with Holm's adjustment.",
    ]
    return " ".join(dict.fromkeys(sentence for sentence in sentences if sentence))
