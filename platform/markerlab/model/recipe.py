"""All that decides a model, apart from its rows and its seed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from markerlab.fingerprint import fingerprint
from markerlab.methods.declaration import Dimension, Method, Params
from markerlab.planfile import Settings

INNER_FOLDS = 5


class Search(Settings):
    trials: int = Field(20, ge=1, le=10_000)
    folds: int = Field(INNER_FOLDS, ge=2, le=100)
    space: dict[str, Dimension] | None = None


class Bands(Settings):
    """A risk below `low` is low and one above `high` is high; the rest are intermediate."""

    low: float = Field(ge=0, le=1)
    high: float = Field(ge=0, le=1)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high:
            raise ValueError("`low` is above `high`. Swap them.")
        return self


@dataclass(frozen=True)
class Recipe:
    method: Method
    inputs: tuple[str, ...]
    params: Params = field(default_factory=dict)
    log: tuple[str, ...] = ()
    search: Search | None = None
    bands: Bands | None = None

    @property
    def space(self) -> Mapping[str, Dimension]:
        """The plan's space; or the method's own, less the parameters that the plan fixes."""
        if self.search and self.search.space is not None:
            return self.search.space
        return {name: range_ for name, range_ in self.method.space.items() if name not in self.params}

    def needs_inner_fits(self, repeated_rows: bool) -> bool:
        return bool(self.search) or (self.method.learns and (repeated_rows or not self.method.out_of_bag))

    def estimator_fits(self, repeated_rows: bool) -> int:
        """How many times one model fits its estimator, at most."""
        if self.search:
            return 1 + self.search.trials * self.search.folds
        return 1 + INNER_FOLDS * self.needs_inner_fits(repeated_rows)

    @cached_property
    def fingerprint(self) -> str:
        optional = [part and part.model_dump(mode="json") for part in (self.search, self.bands)]
        return fingerprint(self.method.name, self.inputs, self.params, self.log, optional)
