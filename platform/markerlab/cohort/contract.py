"""The contract: what a site must send."""

import re
from collections.abc import Sequence
from fnmatch import translate
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from markerlab.planfile import PlanFile, Settings, Several


def level_key(label: str) -> str:
    """What makes two spellings one level: `Yes` is `yes`, and `1.0` is `1`."""
    label = label.strip().casefold()
    return re.sub(r"\.?0*$", "", label) if re.fullmatch(r"-?\d+\.\d*", label) else label


def _distinct(levels: Sequence[str]) -> None:
    if len({level_key(level) for level in levels}) < len(levels):
        raise ValueError("A level is listed twice (letter case and a trailing .0 do not count). Remove one.")


def matching(patterns: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names that equal a pattern or fit its wildcards."""
    exact = {pattern.casefold() for pattern in patterns}
    wild = re.compile("|".join(translate(p) for p in exact if set(p) & set("*?[")) or "(?!)")
    return [name for name in names if name.casefold() in exact or wild.match(name.casefold())]


class Column(Settings):
    type: Literal["number", "category"] = "number"
    role: Literal["feature", "annotation"] = "feature"
    unit: str = ""
    description: str = ""
    min: float | None = None
    max: float | None = None
    levels: Several[str] | None = None
    missing: Several[str] = ()
    max_missing: float = Field(1.0, ge=0, le=1)
    required: bool = True

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.type == "number" and self.levels is not None:
            raise ValueError("A number has no `levels`. Add `type: category`, or remove them.")
        if self.type == "category" and (self.min, self.max) != (None, None):
            raise ValueError("A category has no `min` or `max`. List its `levels` instead.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`. Swap them.")
        _distinct(self.levels or ())
        return self


class Group(Column):
    match: Several[str]


class Outcome(Settings):
    column: str
    levels: Several[str] = Field(min_length=2)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _distinct(self.levels)
        return self


class Contract(Settings):
    format: int = Field(1, ge=1, le=1)
    name: str
    version: str = "1"
    header: Several[str] | None = None
    subject: Several[str] = ()
    site: str | None = None
    outcome: Outcome
    missing: Several[str] = ("",)
    columns: dict[str, Column] = Field(default_factory=dict)
    groups: dict[str, Group] = Field(default_factory=dict)
    ignore: Several[str] = ()

    @model_validator(mode="after")
    def _keys_are_not_measurements(self) -> Self:
        for name in matching(self.keys, list(self.columns)):
            raise ValueError(f"'{name}' is the outcome, subject or site. Remove it from `columns`.")
        return self

    @classmethod
    def load(cls, path: Path) -> Self:
        return PlanFile(path).parse(cls)

    @property
    def keys(self) -> list[str]:
        """The columns that say who a row is and what became of them."""
        return [*self.subject, *([self.site] if self.site else []), self.outcome.column]

    def members(self, names: Sequence[str]) -> dict[str, list[str]]:
        """Each group's columns among `names`. A column joins the first group that matches it."""
        taken = {name.casefold() for name in (*self.keys, *self.columns, *matching(self.ignore, names))}
        members = {}
        for label, group in self.groups.items():
            members[label] = [name for name in matching(group.match, names) if name.casefold() not in taken]
            taken |= {name.casefold() for name in members[label]}
        return members

    def rules(self, names: Sequence[str]) -> dict[str, Column]:
        """The rule of each listed column, and of each of `names` that a group claims."""
        grouped = {name: self.groups[label] for label, names in self.members(names).items() for name in names}
        return self.columns | grouped
