"""The combined biomarker model of Kammer et al. (2021): named components in one logistic regression."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from markerlab.arrays import Flags, Floats
from markerlab.cohort.spelling import matching
from markerlab.errors import FitError, PlanError, suggest
from markerlab.methods.combined.components import Component, Finder, Part, fit_component, parse
from markerlab.methods.declaration import RAW, Method, Params
from markerlab.methods.equation import TRUSTED, Columns, Equation, EquationClassifier, Sum, Term
from markerlab.splits import Origin
from markerlab.stats.likelihood import likelihood_ratio_test, regress
from markerlab.stats.splines import restriction, spline_basis, spline_knots

MOST_SEEDS = 1000
ALL_SUBSETS_UP_TO = 4
SEPARATED = "the components separate cases from controls, so a ridge penalty keeps the model finite"
LIBERAL = "p is too small for a signature: on simulated noise, it was under 0.05 in 6 to 9% of sets"


def _nested_tests(
    bases: Mapping[str, Floats], case: Flags, signatures: Collection[str]
) -> list[dict[str, Any]]:
    """Each combination against those with one component fewer, and the whole model against each."""
    k = len(bases)
    sizes = range(k + 1) if k <= ALL_SUBSETS_UP_TO else (0, 1, k - 1, k)
    fits = {
        subset: regress(np.hstack([np.empty((len(case), 0)), *(bases[name] for name in subset)]), case)
        for size in sizes
        for subset in combinations(bases, size)
    }

    def compared(larger: tuple[str, ...], smaller: tuple[str, ...]) -> dict[str, Any]:
        fit = fits[larger]
        chi_square, df, p, untested = likelihood_ratio_test(fits[smaller], fit)
        return {
            "model": " + ".join(larger),
            "against": " + ".join(smaller) or "intercept only",
            "deviance": np.nan if fit.separated else fit.deviance,
            "residual_df": len(case) - 1 - fit.terms,
            "chi_square": chi_square,
            "df": df,
            "p": p,
            "note": untested or LIBERAL * any(name in signatures for name in {*larger} - {*smaller}),
        }

    return [
        compared(larger, smaller)
        for larger in fits
        for smaller in fits
        if set(smaller) < set(larger) and len(larger) in (len(smaller) + 1, k)
    ]


def _term(part: Part, knots: Floats, coefficients: Floats) -> Term:
    bends = (restriction(knots) @ coefficients[1:]).tolist() if len(knots) else []
    return Term(
        float(coefficients[0]), part.equation.log_odds, knots=tuple(knots.tolist()), cube_weights=tuple(bends)
    )


class CombinedModel(EquationClassifier):
    """`components` maps each name to a clinical `score`, a `marker` or a `signature`, with its settings.

    `seeds` is how many times a signature's selection is made, for its frequencies. Columns of a DataFrame
    that no component names are passed over. Rows of one subject in `origin` count once, by their mean.

    Fitted: `equation_`, which prints; `knots_`, `coefficients_` and `signatures_`, by component;
    `intercept_`; `deviance_`; and, with `nested_tests`, the likelihood-ratio `tests_`.
    """

    def __init__(
        self,
        components: Mapping[str, Mapping[str, Any]] | None = None,
        seeds: int = 20,
        nested_tests: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.components = components
        self.seeds = seeds
        self.nested_tests = nested_tests
        self.random_state = random_state

    def _plans(self, names: Sequence[str]) -> dict[str, Component]:
        known = set(names)
        measured = [name for name in names if not name.startswith("diagnostics_")]  # PyRadiomics' own notes

        def find(wanted: Sequence[str]) -> list[str]:
            found = {name: [name] if name in known else matching([name], measured) for name in wanted}
            for name in (name for name, columns in found.items() if not columns):
                raise PlanError(f"There is no column '{name}' in X. {suggest(name, names)}")
            return list(dict.fromkeys(column for columns in found.values() for column in columns))

        try:
            return parse(self.components, find)
        except PlanError as error:
            raise FitError(f"{'.'.join(map(str, error.at))}: {error}") from None

    def fit(self, X: Any, y: ArrayLike, origin: Origin | None = None) -> Self:
        if not (isinstance(self.seeds, int) and 1 <= self.seeds <= MOST_SEEDS):
            raise FitError(f"`seeds` must be a whole number from 1 to {MOST_SEEDS}.")
        plans = None
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns):
            plans = self._plans(list(X.columns))
            used = {name for plan in plans.values() for name in plan.inputs}
            X = X.loc[:, X.columns.isin(used)]
        values, case = self._training_data(X, y)
        plans = plans or self._plans(self._names)
        origin = origin or Origin.independent(len(case))
        case, columns = case[origin.first], dict(zip(self._names, values.T, strict=True))
        seed = int(check_random_state(self.random_state).randint(2**31))
        parts = {
            name: fit_component(name, plan, columns, case, origin, self.seeds, seed)
            for name, plan in plans.items()
        }
        self.signatures_ = {name: part.features for name, part in parts.items() if part.features}
        self.knots_ = {
            name: spline_knots(part.values, plans[name].knots) if plans[name].knots else np.empty(0)
            for name, part in parts.items()
        }
        bases = {name: spline_basis(part.values, self.knots_[name]) for name, part in parts.items()}
        fitted = regress(np.hstack(list(bases.values())), case)
        ends = np.cumsum([basis.shape[1] for basis in bases.values()])[:-1]
        self.coefficients_ = dict(zip(parts, np.split(fitted.slopes, ends), strict=True))
        self.intercept_, self.deviance_ = fitted.intercept, fitted.deviance
        self.tests_ = _nested_tests(bases, case, self.signatures_) if self.nested_tests else []
        self.equation_ = self._equation(parts)
        self.notes_ = [*filter(None, map(self._note, plans, plans.values())), *[SEPARATED] * fitted.separated]
        return self

    def _note(self, name: str, plan: Component) -> str:
        if not self.coefficients_[name].any():
            return f"component {name} is constant, selects nothing or repeats another, so it is not used"
        fewer = len(self.knots_[name]) < plan.knots
        shape = "has fewer knots" if len(self.knots_[name]) else "is linear"
        return f"component {name} has too many tied values for {plan.knots} knots, so it {shape}" * fewer

    def _equation(self, parts: Mapping[str, Part]) -> Equation:
        used = {name: part for name, part in parts.items() if self.coefficients_[name].any()}
        terms = tuple(_term(part, self.knots_[name], self.coefficients_[name]) for name, part in used.items())
        log_odds, equations = Sum("log odds", self.intercept_, terms), [p.equation for p in used.values()]
        fills = {name: fill for equation in equations for name, fill in equation.fills.items()}
        return Equation(
            log_odds,
            {name: codes for equation in equations for name, codes in equation.codes.items()},
            tuple(one for equation in equations for one in equation.ranges),
            {name: fills[name] for name in log_odds.inputs},
        )

    def _columns(self, X: Any) -> Columns:
        named = isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_")
        return super()._columns(X[self._names] if named and set(self._names) <= set(X.columns) else X)


def _expand(params: Params, find: Finder) -> Params:
    plans = parse(params.get("components"), find)
    spelled_out = {name: plan.model_dump(mode="json", exclude_unset=True) for name, plan in plans.items()}
    return {**params, "components": spelled_out}


METHOD = Method(
    "combined",
    CombinedModel,
    __name__,
    unless_final={"seeds": 1, "nested_tests": False},
    preprocessing=RAW,
    gives_risk=True,
    columns=lambda params: [n for plan in parse(params["components"], list).values() for n in plan.inputs],
    expand=_expand,
    selected=lambda model: np.isin(model.feature_names_in_, model.equation_.log_odds.inputs),
    row_notes=CombinedModel.out_of_range,
    notes=lambda model: model.notes_,
    trusted=TRUSTED,
)
