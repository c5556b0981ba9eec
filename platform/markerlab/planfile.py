"""Contracts and studies: YAML parsed into typed settings, with errors that name the line."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, create_model, model_validator
from pydantic_core import PydanticCustomError

from markerlab.errors import Place, PlanError, suggest

MAX_BYTES = 20_000_000
MAX_DEPTH = 32
MAX_ENTRIES = 1_000_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
T = TypeVar("T")


class _Unquoted(str):
    """A bare YAML word. Its field decides its type, so a level `no` or an id `007` stays as written."""


def _typed(value: Any) -> Any:
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if not isinstance(value, _Unquoted):
        return value
    if re.fullmatch(r"[-+]?(0|[1-9]\d*)", value):
        return int(value)
    if re.fullmatch(r"[-+]?(\d+\.\d*|\.\d+|[1-9]\d*(?=[eE]))([eE][-+]?\d+)?", value):
        return float(value)
    return None if value in _NULLS else {"true": True, "false": False}.get(value.lower(), str(value))


Value = Annotated[Any, BeforeValidator(_typed)]
"""A setting of no fixed type, such as an estimator's parameter."""

Several = Annotated[tuple[T, ...], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])]
"""A list, which may be written as its only item."""


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                context = {"key": key, "remedy": suggest(key, cls.model_fields)}
                raise PydanticCustomError("unknown_key", "'{key}' is not a setting here. {remedy}", context)
        return {} if given is None else given


S = TypeVar("S", bound=Settings)


def any_of(title: str, kinds: Mapping[str, type[Settings]]) -> type[Settings]:
    """Settings with an optional entry for each registered kind. Iterate for (name, settings or None)."""
    fields: dict[str, Any] = {name: (kind, None) for name, kind in kinds.items()}
    return create_model(title, __base__=Settings, **fields)


class PlanFile:
    def __init__(self, path: Path, text: str | None = None) -> None:
        """With `text`, the path only names it in messages."""
        self.path = path
        self._lines: dict[Place, int] = {}
        try:
            if text is None and path.stat().st_size > MAX_BYTES:
                raise PlanError(f"{path} is over {MAX_BYTES:,} bytes. Describe many columns with `groups`.")
            content = path.read_bytes() if text is None else text
            # Counted first, since the tree takes hundreds of bytes for each key and value.
            if next(islice(yaml.parse(content, _LOADER), 2 * MAX_ENTRIES, None), None):
                raise PlanError(
                    f"{path} passes {MAX_ENTRIES:,} entries. Describe many columns with `groups`."
                )
            root = yaml.compose(content, _LOADER)
        except OSError as error:
            raise PlanError(f"{path}: {error.strerror}. Check the path.") from error
        except yaml.MarkedYAMLError as error:
            mark = error.context_mark or error.problem_mark
            raise PlanError(
                f"{path}, line {mark.line + 1 if mark else 1}: not valid YAML ({error.problem}). Indent "
                "with plain spaces (no tabs, no-break spaces or ``` lines), close each bracket, "
                "and put quotes around text with : # * ? or { in it."
            ) from error
        except yaml.YAMLError as error:
            raise PlanError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
        with self.locating():
            self._content = self._plain(root, ()) if root else {}

    def _plain(self, node: yaml.Node, at: Place) -> Any:
        self._lines.setdefault(at, node.start_mark.line + 1)
        if len(self._lines) > MAX_ENTRIES or len(at) > MAX_DEPTH:
            raise PlanError(f"It passes {MAX_DEPTH} levels or {MAX_ENTRIES:,} entries. Check its *aliases.")
        if isinstance(node, yaml.ScalarNode):
            if node.style:
                return node.value
            return None if node.value in _NULLS and at and isinstance(at[-1], str) else _Unquoted(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, (*at, index)) for index, item in enumerate(node.value)]
        entries = {}
        for key, value in node.value:
            name = str(key.value)
            self._lines[(*at, name)] = key.start_mark.line + 1
            if name in entries:
                raise PlanError(f"'{name}' is given twice. Remove or rename one.", (*at, name))
            entries[name] = self._plain(value, (*at, name))
        return entries

    def parse(self, settings: type[S]) -> S:
        try:
            with self.locating():
                return settings.model_validate(self._content)
        except ValidationError as invalid:
            raise PlanError("\n".join(self._explain(error) for error in invalid.errors()[:10])) from invalid

    def _explain(self, error: Any) -> str:
        at, message = error["loc"], error["msg"].removeprefix("Value error, ")
        if error["type"] == "unknown_key":
            at = (*at, error["ctx"]["key"])
        elif error["type"] == "missing":
            at, message = at[:-1], f"'{at[-1]}' is required. Add it."
        elif error["input"] is None:
            message = "It has no value. Give one."
        elif error["type"] in ("model_type", "dict_type"):
            message = "Write this as `key: value` entries."
        elif error["type"] != "value_error":
            given = f", not '{error['input']}'" if isinstance(error["input"], str) else ""
            message = f"{message.replace('Input should', 'This should')}{given}. Correct it."
        return self._located(at, message)

    def _located(self, at: Place, message: str) -> str:
        while at and at not in self._lines:
            at = at[:-1]
        keys = ".".join(str(key) for key in at if isinstance(key, str))
        return f"{self.path}, line {self._lines[at]} ({keys}): {message}" if at else f"{self.path}: {message}"

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Add this file's name and line to the plan errors raised inside."""
        try:
            yield
        except PlanError as error:
            raise PlanError(self._located(error.at, str(error))) from error

    def resolve(self, written: str, at: Place) -> Path:
        """A path as written here: relative to this file, with ${VARIABLES}."""

        def variable(match: re.Match[str]) -> str:
            if match[1] not in os.environ:
                raise PlanError(f"The environment variable {match[1]} is not set. Set it.", at)
            return os.environ[match[1]]

        path = self.path.parent / Path(re.sub(r"\$\{(\w+)\}", variable, written)).expanduser()
        if not path.is_file():
            raise PlanError(f"There is no file {path}. Paths are relative to this file's folder.", at)
        return path


def flow(value: object) -> str:
    """A value as one line of YAML, quoted where it must be."""
    line = yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=1 << 30
    )
    return line.strip()[1:-1]
