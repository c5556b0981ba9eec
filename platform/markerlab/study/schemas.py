"""JSON Schemas of the two YAML files, for an editor's completion."""

import json
from typing import Any

from markerlab.cohort.contract import Contract
from markerlab.methods import METHODS
from markerlab.study.plan import CHOICES, MethodPlan, Study

_KEPT = ("$ref", "enum", "required", "description", "default", "minimum", "maximum")


def _loosened(schema: Any) -> Any:
    """Keys and their meanings without types, since YAML has short forms, such as `a` for `[a]`."""
    if not isinstance(schema, dict):
        return schema
    options = [option for option in schema.get("anyOf", ()) if option.get("type") != "null"]
    schema = schema | options[0] if len(options) == 1 else schema
    loose = {key: schema[key] for key in _KEPT if key in schema}
    loose |= {key: _loosened(schema[key]) for key in ("items", "additionalProperties") if key in schema}
    named = (key for key in ("properties", "$defs") if key in schema)
    return loose | {key: {name: _loosened(part) for name, part in schema[key].items()} for key in named}


def _study() -> dict[str, Any]:
    schema = Study.model_json_schema()
    for key, choices in CHOICES.items():
        schema["properties"][key] = choices.model_json_schema()
        schema["$defs"] |= schema["properties"][key].pop("$defs")
    schema["properties"]["methods"]["properties"] = {
        name: {"$ref": f"#/$defs/{MethodPlan.__name__}"} for name in METHODS
    }
    return schema


def schema_text(kind: str) -> str:
    schema = _loosened(_study() if kind == "study" else Contract.model_json_schema())
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=1)
