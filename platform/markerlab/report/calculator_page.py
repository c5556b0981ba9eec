"""A model that is an equation, as one web page that needs no network."""

from dataclasses import asdict
from typing import Any

import jinja2

from markerlab.analyses.equation import equation_lines
from markerlab.cohort.rules import Column
from markerlab.errors import PlanError
from markerlab.methods.equation import Equation, EquationClassifier
from markerlab.model.encoding import as_number
from markerlab.model.model import Model


def _field(name: str, rule: Column, model: Model, equation: Equation) -> dict[str, Any]:
    levels = rule.levels or [str(code) for code in equation.codes.get(name, ())]
    derived = name in model.contract.derived
    return {
        "name": name,
        "hint": "; ".join(
            filter(None, [rule.unit, rule.description, "as the contract derives it" * derived])
        ),
        "choices": [(level, as_number(name, level)) for level in levels],
        "min": rule.min,
        "max": rule.max,
        "missing": [] if derived or levels else [*model.contract.missing, *rule.missing],
        "recode": [] if levels else list(rule.recode.items()),
    }


def calculator_page(model: Model, title: str) -> str:
    if not isinstance(model.estimator, EquationClassifier):
        raise PlanError(
            f"A {model.method.name} model is no equation. Name a combined, mayo, brock or herder model; "
            "for wda, use `markerlab scorecard`."
        )
    equation = model.estimator.equation_
    if not (names := equation.log_odds.inputs):
        raise PlanError("This model uses none of its inputs, so its risk is a constant. Refit it.")
    rules = model.contract.rules(names)
    page = {
        "fields": [_field(name, rules[name], model, equation) for name in names],
        "log_odds": asdict(equation.log_odds),
        "fills": [equation.fills.get(name) for name in names],
        "ranges": equation.ranges,
        "calibration": model.calibration and asdict(model.calibration),
        "shift": model.shift,
        "bands": model.bands,
    }
    environment = jinja2.Environment(loader=jinja2.PackageLoader("markerlab.report", "."), autoescape=True)
    return environment.get_template("calculator.html").render(
        title=title, page=page, trained_on=model.trained_on, lines=equation_lines(model)
    )
