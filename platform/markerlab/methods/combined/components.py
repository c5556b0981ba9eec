"""The parts of a combined model: how a plan states them, and how each becomes one number per subject."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from markerlab.arrays import Flags, Floats
from markerlab.errors import FitError, PlanError, suggest, under
from markerlab.methods.brock import Brock
from markerlab.methods.combined.signature import agreement, lasso, not_redundant
from markerlab.methods.equation import Columns, Equation, Sum, Term
from markerlab.methods.formula import Formula
from markerlab.methods.herder import Herder
from markerlab.methods.mayo import Mayo
from markerlab.planfile import Settings, Several
from markerlab.splits import Origin

SCORES: dict[str, type[Formula]] = {"mayo": Mayo, "brock": Brock, "herder": Herder}
MOST_COMPONENTS = 50
Finder = Callable[[Sequence[str]], Sequence[str]]
_SETTINGS = {
    "score": {"columns"},
    "marker": {"transform"},
    "signature": {"transform", "min_icc", "max_correlation"},
}


class Component(Settings):
    score: Literal["mayo", "brock", "herder"] | None = None
    marker: str | None = None
    signature: Several[str] | None = Field(None, min_length=1)
    columns: dict[str, str | None] = Field(default_factory=dict)
    transform: Literal["log"] | None = None
    knots: Literal[0, 3, 4, 5, 6, 7] = 3
    min_icc: float = Field(0.8, ge=-1, le=1)
    max_correlation: float = Field(0.9, gt=0, le=1)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in _SETTINGS if getattr(self, kind) is not None]
        if len(kinds) != 1:
            raise ValueError("Give one of `score`, `marker` and `signature`.")
        for setting in sorted(self.model_fields_set - {"knots", kinds[0], *_SETTINGS[kinds[0]]}):
            raise ValueError(f"A {kinds[0]} has no `{setting}`. Remove it.")
        if self.score:
            terms = SCORES[self.score].formula.inputs
            for term in sorted(self.columns.keys() - terms):
                raise ValueError(f"{self.score} has no input '{term}'. {suggest(term, terms)}")
        return self

    @property
    def published(self) -> Equation | None:
        if not self.score:
            return None
        score = SCORES[self.score]
        return score.equation({term: term for term in score.formula.inputs} | self.columns)

    @property
    def inputs(self) -> list[str]:
        published = self.published
        return published.log_odds.inputs if published else list(self.signature or [str(self.marker)])


def _component(given: Any, find: Finder) -> Component:
    try:
        component = Component.model_validate(given)
        found = {name: find([name]) for name in component.inputs if not component.signature}
    except ValidationError as error:
        first = error.errors()[0]
        raise PlanError(first["msg"].removeprefix("Value error, "), first["loc"][:1]) from None
    except FitError as error:
        raise PlanError(str(error)) from None
    for name, columns in found.items():
        if list(columns) != [name]:
            raise PlanError(f"'{name}' is not the name of one column. {suggest(name, columns)}")
    if component.signature:
        return component.model_copy(update={"signature": tuple(find(component.signature))})
    return component


def parse(components: Any, find: Finder) -> dict[str, Component]:
    """Check them, and spell out the signatures' features. None is one signature over all columns."""
    if components is None:
        components = {"signature": {"signature": "*"}}
    if not isinstance(components, Mapping) or not 0 < len(components) <= MOST_COMPONENTS:
        raise PlanError(
            f"Name 1 to {MOST_COMPONENTS} components, as in {{blood: {{marker: CYFRA}}}}.", ("components",)
        )
    parsed = {}
    for name, given in components.items():
        with under("components", name):
            parsed[str(name)] = _component(given, find)
    return parsed


@dataclass(frozen=True)
class Part:
    """A fitted component, with its value for each training subject. `features` describes a signature's."""

    equation: Equation
    values: Floats
    features: dict[str, list[Any]] = field(default_factory=dict)


def _medians(names: Sequence[str], columns: Columns) -> dict[str, float]:
    """The lower of two middle values, so that a code stays a code. An empty column has none."""
    known = {name: np.sort(columns[name][~np.isnan(columns[name])]) for name in names}
    return {name: float(x[(len(x) - 1) // 2]) for name, x in known.items() if len(x)}


def _term(name: str, transform: str | None, x: Floats) -> Term:
    if not transform:
        return Term(1, name)
    if (x < 0).any():
        raise FitError(f"Negative values have no logarithm: {name}. Remove `transform`.")
    return Term(1, name, "log", float(x[x > 0].min()) / 2 if (x > 0).any() else 1.0)


def _signature(
    name: str, plan: Component, columns: Columns, case: Flags, origin: Origin, seeds: int, seed: int
) -> Part:
    terms = [_term(feature, plan.transform, columns[feature]) for feature in plan.inputs]
    fills = _medians(plan.inputs, columns)
    rows = np.column_stack([term.value(columns) for term in terms])
    iccs = agreement(rows, origin)
    X = np.column_stack([origin.mean(column) for column in rows.T])
    medians = {feature: np.array([fills.get(feature, 0.0)]) for feature in plan.inputs}
    X = np.where(np.isnan(X), np.concatenate([term.value(medians) for term in terms]), X)

    varies, repeats = np.ptp(X, axis=0) > 0, ~(iccs < plan.min_icc)
    steadiest_first = np.argsort(-iccs, kind="stable")
    kept = not_redundant(X, steadiest_first[(varies & repeats)[steadiest_first]], plan.max_correlation)
    centre, spread = X[:, kept].mean(axis=0), X[:, kept].std(axis=0)
    subjects, rng = origin.rows(origin.first), np.random.default_rng(seed)
    fitted = lasso((X[:, kept] - centre) / spread, case, subjects, seeds, rng)

    chosen = tuple(
        replace(terms[position], weight=float(weight), centre=float(mean))
        for position, weight, mean in zip(kept, fitted.weights / spread, centre, strict=True)
        if weight
    )
    weight, frequency = np.full((2, len(terms)), np.nan)
    weight[kept], frequency[kept] = fitted.weights, fitted.frequency
    fates = {
        "constant": ~varies,
        "poor agreement": ~repeats,
        "redundant": np.isnan(weight),
        "not selected": weight == 0,
    }
    features = {
        "feature": plan.inputs,
        "icc": iccs.tolist(),
        "fate": np.select(list(fates.values()), list(fates), "selected").tolist(),
        "weight_per_sd": weight.tolist(),
        "selection_frequency": frequency.tolist(),
    }
    return Part(Equation(Sum(name, 0, chosen), fills=fills), fitted.out_of_fold, features)


def fit_component(
    name: str, plan: Component, columns: Columns, case: Flags, origin: Origin, seeds: int, seed: int
) -> Part:
    """`columns` and `origin` are by row, and `case` is by subject."""
    if plan.signature:
        return _signature(name, plan, columns, case, origin, seeds, seed)
    fills = _medians(plan.inputs, columns)
    for empty in sorted(set(plan.inputs) - fills.keys()):
        raise FitError(f"No training row has '{empty}'. Remove it from component '{name}'.")
    if published := plan.published:
        equation = replace(published, log_odds=replace(published.log_odds, name=name, as_risk=True))
    else:
        (marker,) = plan.inputs
        equation = Equation(Sum(name, 0, (_term(marker, plan.transform, columns[marker]),)))
    equation = replace(equation, fills=fills)
    return Part(equation, origin.mean(equation.value(columns)))
