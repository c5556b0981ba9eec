"""Each contrast's sample and splits, settled before any fit."""

from collections.abc import Mapping

import numpy as np

from markerlab.analyses.evidence import Setup
from markerlab.cohort.cohort import Cohort, Sample
from markerlab.engine.task import Split
from markerlab.errors import PlanError, under
from markerlab.fingerprint import derive_seed
from markerlab.model.recipe import Recipe
from markerlab.study.plan import Study
from markerlab.study.recipes import make_recipes, outcome_levels
from markerlab.validation.design import Layout, shortage
from markerlab.validation.metrics import METRICS


def _final(study: Study, sample: Sample, contrast: str) -> Split:
    reserved = np.zeros(len(sample.y), dtype=bool)
    for name, design in study.validation.items():
        with under("validation", name):
            reserved |= design.reserved(sample)
    rows = np.arange(len(sample.y), dtype=np.int32)
    if reason := shortage(sample, rows[~reserved]):
        raise PlanError(f"Only {reason}. Check the levels and the external sites.", ("contrasts", contrast))
    return Split(rows[~reserved], rows[reserved], final=True)


def _layout(study: Study, name: str, sample: Sample, final: Split, contrast: str) -> Layout:
    try:
        layout = study.validation[name].lay_out(
            sample, final, np.random.default_rng(derive_seed(study.seed, name))
        )
        for split in layout.splits:
            if reason := shortage(sample, split.train):
                raise PlanError(f"In one split, {reason}. Hold out fewer subjects.")
    except PlanError as error:
        raise PlanError(f"Contrast '{contrast}': {error}", ("validation", name, *error.at)) from error
    return layout


def _setup(study: Study, contrast: str, cohort: Cohort, recipes: Mapping[str, Recipe]) -> Setup:
    levels = study.contrasts[contrast]
    with under("contrasts", contrast):
        sample = cohort.sample(
            outcome_levels(levels.case, cohort, ("case",)),
            outcome_levels(levels.control, cohort, ("control",)),
        )
    final = _final(study, sample, contrast)
    layouts = {name: _layout(study, name, sample, final, contrast) for name in study.validation}
    shuffles = {name: layouts.pop(name) for name, design in study.validation.items() if design.shuffles}
    return Setup(
        contrast,
        cohort,
        sample,
        recipes,
        {name: study.validation[name] for name in layouts},
        layouts,
        final,
        study.primary_design,
        study.compare_to,
        study.seed,
        study.primary.metric,
        shuffles,
    )


def make_setups(study: Study, cohort: Cohort) -> list[Setup]:
    primary = study.validation[study.primary_design]
    if primary.shuffles:
        raise PlanError(
            f"A {primary.title} measures no performance, so it cannot rank the methods. Add another design, "
            "such as `cv`, and let that be the primary one.",
            ("primary", "design") if study.primary.design else ("validation",),
        )
    if METRICS[study.primary.metric].higher_is_better is None:
        raise PlanError(
            f"{study.primary.metric} is best neither high nor low, so it cannot rank the methods. Use `auc` "
            "or `brier`, and put it in a gate.",
            ("primary", "metric"),
        )
    if not primary.reports(METRICS[study.primary.metric], len(cohort.sites)):
        raise PlanError(
            f"{primary.name} gives no {study.primary.metric} here. Use `auc`.", ("primary", "metric")
        )
    recipes = make_recipes(study, cohort)
    return [_setup(study, contrast, cohort, recipes) for contrast in study.contrasts]
