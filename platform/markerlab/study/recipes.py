"""A method's entry in the plan, checked against the cohort and turned into a recipe."""

from collections.abc import Sequence

from markerlab.cohort.cohort import Cohort
from markerlab.cohort.contract import matching
from markerlab.errors import Place, PlanError, suggest
from markerlab.methods import METHODS
from markerlab.methods.declaration import Method, Params
from markerlab.methods.external import by_import_path
from markerlab.model.recipe import Bands, Recipe
from markerlab.study.plan import MethodPlan


def _method(name: str) -> Method:
    if name in METHODS:
        return METHODS[name]
    if "." in name:
        return by_import_path(name)
    raise PlanError(
        f"'{name}' is not a method or an import path. {suggest(name, METHODS)} Set `use` to keep this label."
    )


def _all_params(method: Method, plan: MethodPlan) -> Params:
    try:
        known: Params = method.estimator(**method.defaults).get_params(deep=False)
    except TypeError:  # it has required parameters
        try:
            known = method.estimator(**plan.params).get_params(deep=False)
        except TypeError as error:
            raise PlanError(f"{error}. Correct `params`.", ("params",)) from error
    searched = (plan.search and plan.search.space) or {}
    for at, names in ((("params",), plan.params), (("search", "space"), searched)):
        for name in names:
            if name not in known:
                raise PlanError(
                    f"{method.name} has no parameter '{name}'. {suggest(name, known)}", (*at, name)
                )
    return {**known, **plan.params}


def _refuse(name: str, cohort: Cohort, known: Sequence[str], at: Place) -> PlanError:
    if name in cohort.table.names:
        return PlanError(f"'{name}' is an annotation, which only the `column` method may use. Remove it.", at)
    return PlanError(f"The contract has no feature '{name}'. {suggest(name, known)}", at)


def _columns(wanted: Sequence[str], cohort: Cohort, at: Place) -> tuple[str, ...]:
    """Features by name, by group or by wildcard, in the cohort's order."""
    groups, features = cohort.contract.members(cohort.table.names), set(cohort.features)
    chosen: set[str] = set()
    for name in wanted:
        found = [name] if name in features else groups.get(name) or matching([name], cohort.features)
        if not features.intersection(found):
            raise _refuse(name, cohort, [*cohort.features, *groups], at)
        chosen.update(found)
    return tuple(name for name in cohort.features if name in chosen)


def _inputs(method: Method, plan: MethodPlan, params: Params, cohort: Cohort) -> tuple[str, ...]:
    if not method.columns:
        if not cohort.features:
            raise PlanError("The contract has no feature. List some under `columns` or `groups`.")
        return _columns(plan.features, cohort, ("features",)) if plan.features else cohort.features
    if plan.features:
        raise PlanError(f"{method.name} takes its columns from `params`. Remove `features`.", ("features",))
    allowed = cohort.table.names if method.reads_annotations else cohort.features
    named = tuple(dict.fromkeys(method.columns(params)))
    for name in named:
        if name in allowed:
            continue
        key = next((key for key, value in params.items() if str(value) == name), "")
        if key and key not in plan.params:
            raise PlanError(f"{method.name} needs a column for `{key}`. Name it under `params`.", ("params",))
        raise _refuse(name, cohort, allowed, ("params", key))
    return named


def make_recipe(label: str, plan: MethodPlan, cohort: Cohort, bands: Bands | None) -> Recipe:
    method = _method(plan.use or label)
    inputs = _inputs(method, plan, _all_params(method, plan), cohort)
    if plan.log and method.gives_risk and not method.learns:
        raise PlanError(f"{method.name} is a fixed formula on raw values. Remove `log`.", ("log",))
    log = set(inputs * plan.log if isinstance(plan.log, bool) else _columns(plan.log, cohort, ("log",)))
    numbers = tuple(name for name in inputs if name in log and name not in cohort.table.levels)
    recipe = Recipe(method, inputs, plan.params, numbers, plan.search, bands)
    if plan.search and not recipe.space:
        raise PlanError(
            f"{method.name} has nothing to search. Give a `space`, or remove `search`.", ("search",)
        )
    for name in recipe.space.keys() & plan.params.keys():
        raise PlanError(f"'{name}' is both fixed and searched. Remove it from one.", ("params", name))
    return recipe
