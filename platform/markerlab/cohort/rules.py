"""What a contract can say of one column, one condition or one site."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from markerlab.cohort.layout import Layout
from markerlab.cohort.spelling import level_key
from markerlab.planfile import Settings, Several


def _distinct(levels: Sequence[str]) -> None:
    if len({level_key(level) for level in levels}) < len(levels):
        raise ValueError("A level is listed twice (letter case and a trailing .0 do not count). Remove one.")


class Finite(Settings):
    model_config = ConfigDict(allow_inf_nan=False)


class Detection(Finite):
    """What stands in for a result below the detection limit. `<0.5` states its own limit."""

    limit: float | None = Field(None, gt=0)
    use: Literal["half", "root2", "limit", "zero"] = "half"
    codes: Several[str] = ("<LOD", "<LOQ", "<LLOQ", "n.d.", "ND", "BDL", "BLQ")


class Column(Finite):
    type: Literal["number", "category"] = "number"
    role: Literal["feature", "annotation", "source"] = "feature"
    unit: str = ""
    molar_mass: float | None = Field(None, gt=0)
    description: str = ""
    min: float | None = None
    max: float | None = None
    levels: Several[str] | None = None
    missing: Several[str] = ()
    max_missing: float = Field(1.0, ge=0, le=1)
    required: bool = True
    aliases: Several[str] = ()
    recode: dict[str, str] = Field(default_factory=dict)
    detection: Detection | None = None
    max_cv: float | None = Field(None, gt=0)
    before_diagnosis: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.type == "number" and self.levels is not None:
            raise ValueError("A number has no `levels`. Add `type: category`, or remove them.")
        if self.type == "category" and (self.min, self.max, self.detection, self.max_cv) != (None,) * 4:
            raise ValueError("A category has no `min`, `max`, `detection` or `max_cv`. List its `levels`.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`. Swap them.")
        _distinct(self.levels or ())
        return self


class Group(Column):
    match: Several[str]

    @model_validator(mode="after")
    def _unnamed(self) -> Self:
        if self.aliases:
            raise ValueError("A group has no `aliases`. Add the other names to `match`.")
        return self


class Outcome(Settings):
    column: str
    levels: Several[str] = Field(min_length=2)
    missing: Several[str] = ()
    recode: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _distinct(self.levels)
        return self


class Condition(Finite):
    """Holds where the column's value is known and passes every test that is given."""

    column: str
    one_of: Several[str] | None = None
    none_of: Several[str] = ()
    min: float | None = None
    max: float | None = None


class Inclusion(Condition):
    """Rows that fail are left out, and counted under `reason`. With `when`, only rows that meet it can."""

    reason: str
    when: Condition | None = None


class Background(Condition):
    """Rows that meet the condition are blanks, such as room air, for the rows with the same `pair_by`."""

    pair_by: Several[str] = Field(min_length=1)
    subtract: Several[str] = Field(min_length=1)


class Derived(Column):
    """In this order: `map` each input, combine them by `op`, multiply by `times`, `clip`."""

    op: Literal["copy", "log", "difference", "ratio", "sum", "mean", "product", "min", "max", "flag"] = "copy"
    of: Several[str] = ()
    where: Several[Condition] = ()
    map: dict[str, float | None] = Field(default_factory=dict)
    skip_missing: bool = False
    times: float = 1
    clip: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        count = {"flag": 0, "copy": 1, "log": 1, "difference": 2, "ratio": 2}.get(self.op)
        if (self.op == "flag") != bool(self.where):
            raise ValueError("`op: flag` and `where` go together. Give both or neither.")
        if len(self.of) != (max(len(self.of), 2) if count is None else count):
            raise ValueError(f"`op: {self.op}` takes {count or '2 or more'} columns under `of`. Correct it.")
        if self.type == "category" and not self.levels:
            raise ValueError("A derived category needs its `levels`, which are numbers. List them.")
        if self.missing or self.aliases or self.recode or self.detection:
            raise ValueError("Put `missing`, `aliases`, `recode` and `detection` on the columns under `of`.")
        if self.clip and self.clip[0] > self.clip[1]:
            raise ValueError("`clip` is [lowest, highest]. Swap them.")
        return self

    @property
    def inputs(self) -> list[str]:
        return [*self.of, *(condition.column for condition in self.where)]


class Local(Finite):
    """How one site writes a column or a group. `factor` converts where units cannot."""

    named: str | None = None
    recode: dict[str, str] = Field(default_factory=dict)
    unit: str = ""
    factor: float | None = Field(None, gt=0)
    missing: Several[str] = ()
    detection: Detection | None = None


class Site(Settings):
    layout: Layout | None = None
    missing: Several[str] = ()
    columns: dict[str, Local] = Field(default_factory=dict)
