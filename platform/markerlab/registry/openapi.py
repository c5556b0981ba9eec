"""A served model's interface, described from its contract."""

from typing import Any

import jinja2

from markerlab.cohort.contract import Column
from markerlab.cohort.inputs import required_columns
from markerlab.model.model import Model

ANSWER = {
    "subject": ("string", "the id, if the rows have one"),
    "score": ("number", "the mean over a subject's rows"),
    "risk": ("number", "the probability of being a case"),
    "positive": ("integer", "1 if the score is above the model's cutoff"),
    "band": ("string", "low, intermediate or high, if the model has bands"),
    "note": ("string", "missing inputs, or the rule that a row breaks; it then has no score"),
    "model": ("string", "the model and version that answered"),
}


def _schema(rule: Column) -> dict[str, Any]:
    described = {"description": ", ".join(filter(None, [rule.description, rule.unit]))}
    if rule.type == "category":
        return {
            "type": ["string", "null"],
            **described,
            **({"enum": [*rule.levels, None]} if rule.levels else {}),
        }
    limits = {
        key: limit for key, limit in (("minimum", rule.min), ("maximum", rule.max)) if limit is not None
    }
    return {"type": ["number", "null"], **described, **limits}


def _list_under(key: str, item: dict[str, Any]) -> dict[str, Any]:
    schema = {"type": "object", "required": [key], "properties": {key: {"type": "array", "items": item}}}
    return {"application/json": {"schema": schema}}


def describe(model: Model, version: str, guarded: bool) -> dict[str, Any]:
    rules = model.contract.sources(model.inputs)
    ids = {
        name: {"type": "string", "description": "rows that share it are replicates"}
        for name in model.contract.subject
    }
    if site := model.contract.site_column:
        ids[site] = {"type": "string", "description": "without it, values are in the contract's own units"}
    row = {
        "type": "object",
        "required": required_columns(model.contract, model.inputs),
        "properties": ids | {name: _schema(rule) for name, rule in rules.items()},
    }
    answer = {key: {"type": [kind, "null"], "description": text} for key, (kind, text) in ANSWER.items()}
    scoring = {
        "summary": "Score rows, with one answer per subject",
        "security": [{"token": []}] if guarded else [],
        "requestBody": {
            "required": True,
            "content": _list_under("dataframe_records", {"$ref": "#/components/schemas/Row"}),
        },
        "responses": {
            "200": {
                "description": "The answers",
                "content": _list_under("predictions", {"type": "object", "properties": answer}),
            },
            "400": {"description": "The request cannot be read, or lacks a column"},
            "401": {"description": "The token is missing or wrong"},
            "413": {"description": "The request is too large"},
        },
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": model.contract.name, "version": version, "description": "For research use."},
        "paths": {
            "/invocations": {"post": scoring},
            "/health": {"get": {"responses": {"200": {"description": "The model is ready"}}}},
        },
        "components": {
            "schemas": {"Row": row},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def page(document: dict[str, Any]) -> str:
    """The document as a page that needs no network."""
    environment = jinja2.Environment(loader=jinja2.PackageLoader("markerlab.registry", "."), autoescape=True)
    return environment.get_template("openapi.html").render(api=document, answer=ANSWER)
