"""All that decides a model, apart from its rows and its seed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import Field

from markerlab.fingerprint import fingerprint
from markerlab.methods.declaration import Dimension, Method, Params
from markerlab.model.bands import Bands
from markerlab.planfile import Settings

INNER_FOLDS = 5


class Search(Settings):
    trials: int = Field(20, ge=1, le=10_000)
    folds: int = Field(INNER_FOLDS, ge=2, le=100)
    space: dict[str, Dimension] | None = None


@dataclass(frozen=True)
class Recipe:
    method: Method
    inputs: tuple[str, ...]
    params: Params = field(default_factory=dict)
    log: tuple[str, ...] = ()
    search: Search | None = None
    bands: Bands | None = None
    prevalence: float | None = None
    members: Mapping[str, "Recipe"] = field(default_factory=dict)
    """For a model made of models. `inputs` are then all that these need."""
    controls: tuple[int, ...] | None = None
    """For a member: the only outcome levels that it is trained against."""

    @property
    def modules(self) -> list[str]:
        """Where the methods that it fits are declared."""
        return sorted({self.method.module, *(module for m in self.members.values() for module in m.modules)})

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
        inner = self.search.trials * self.search.folds if self.search else INNER_FOLDS
        members = sum(member.estimator_fits(repeated_rows) for member in self.members.values())
        return 1 + inner * self.needs_inner_fits(repeated_rows) + members

    @cached_property
    def fingerprint(self) -> str:
        optional = [part and part.model_dump(mode="json") for part in (self.search, self.bands)]
        members = [(label, member.fingerprint) for label, member in self.members.items()]
        settings = self.params, self.log, optional, self.prevalence, self.controls
        return fingerprint(self.method.name, self.inputs, settings, members)
