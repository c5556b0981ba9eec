"""A method's entry in the plan, checked against the cohort and turned into a recipe."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from markerlab.cohort.cohort import Cohort
from markerlab.cohort.contract import level_key, matching
from markerlab.errors import Place, PlanError, suggest, under
from markerlab.methods import METHODS, panel
from markerlab.methods.declaration import Method, Params
from markerlab.methods.external import by_import_path
from markerlab.model.recipe import Recipe
from markerlab.study.plan import MethodPlan, Study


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


def outcome_levels(wanted: Sequence[str], cohort: Cohort, at: Place) -> list[int]:
    levels = cohort.contract.outcome.levels
    known = [level_key(level) for level in levels]
    for level in wanted:
        if level_key(level) not in known:
            raise PlanError(f"The contract's outcome has no level '{level}'. {suggest(level, levels)}", at)
    return [known.index(level_key(level)) for level in wanted]


def _recipe(method: Method, plan: MethodPlan, cohort: Cohort) -> Recipe:
    if method.expand:
        with under("params"):
            spelled_out = method.expand(plan.params, lambda wanted: _columns(wanted, cohort, ()))
        plan = plan.model_copy(update={"params": spelled_out})
    inputs = _inputs(method, plan, _all_params(method, plan), cohort)
    if plan.log and method.gives_risk and method.columns:
        raise PlanError(f"{method.name} is a formula on raw values. Remove `log`.", ("log",))
    log = set(inputs * plan.log if isinstance(plan.log, bool) else _columns(plan.log, cohort, ("log",)))
    numbers = tuple(name for name in inputs if name in log and name not in cohort.table.levels)
    recipe = Recipe(method, inputs, plan.params, numbers, plan.search)
    if plan.search and not recipe.space:
        raise PlanError(
            f"{method.name} has nothing to search. Give a `space`, or remove `search`.", ("search",)
        )
    for name in recipe.space.keys() & plan.params.keys():
        raise PlanError(f"'{name}' is both fixed and searched. Remove it from one.", ("params", name))
    return recipe


def _panel(recipe: Recipe, equations: Mapping[str, Sequence[str]], cohort: Cohort) -> Recipe:
    members = {
        name: replace(recipe, controls=tuple(outcome_levels(controls, cohort, ("equations", name))))
        for name, controls in equations.items()
    }
    return Recipe(panel.PANEL, recipe.inputs, members=members)


def _stack(recipe: Recipe, plan: MethodPlan, others: Mapping[str, Recipe], cohort: Cohort) -> Recipe:
    for key in ("features", "log", "equations"):
        if getattr(plan, key):
            raise PlanError(f"An ensemble's inputs are its members. Remove `{key}`.", (key,))
    usable = {label: other for label, other in others.items() if set(other.inputs) <= set(cohort.features)}
    for label in plan.members or ():
        if label not in usable:
            problem = f"'{label}' is not another method of this study that uses features alone."
            raise PlanError(f"{problem} {suggest(label, usable)}", ("members",))
    members = {label: usable[label] for label in plan.members or usable}
    if len(members) < 2:
        raise PlanError("An ensemble needs two other methods to stack. Add them, or remove it.")
    needed = {name for member in members.values() for name in member.inputs}
    return replace(recipe, inputs=tuple(name for name in cohort.features if name in needed), members=members)


def make_recipes(study: Study, cohort: Cohort) -> dict[str, Recipe]:
    own: dict[str, Recipe] = {}
    for label, plan in study.methods.items():
        with under("methods", label):
            own[label] = recipe = _recipe(_method(plan.use or label), plan, cohort)
            if plan.members and not recipe.method.combines:
                raise PlanError("Only an ensemble has `members`. Remove them.", ("members",))
            if plan.equations and not recipe.method.combines:
                own[label] = _panel(recipe, plan.equations, cohort)
    singles = {label: recipe for label, recipe in own.items() if recipe.members or not recipe.method.combines}
    recipes = {}
    for label, plan in study.methods.items():
        with under("methods", label):
            recipe = singles.get(label) or _stack(own[label], plan, singles, cohort)
        recipes[label] = replace(
            recipe, bands=plan.bands or study.bands, prevalence=plan.prevalence or study.prevalence
        )
    return recipes
