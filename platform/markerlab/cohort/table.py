"""Measurements as one matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from markerlab.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Table:
    """NaN is missing. A category, which is a name in `levels`, holds the position of its level."""

    values: Floats
    names: tuple[str, ...]
    levels: Mapping[str, tuple[str, ...]]

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def column(self, name: str) -> Floats:
        return self.values[:, self.position[name]]

    def rows(self, rows: Ints | Flags) -> Self:
        return replace(self, values=self.values[rows])

    def select(self, names: Sequence[str]) -> Self:
        if tuple(names) == self.names:
            return self
        values = np.take(self.values, [self.position[name] for name in names], axis=1)
        return type(self)(values, tuple(names), {n: self.levels[n] for n in names if n in self.levels})
