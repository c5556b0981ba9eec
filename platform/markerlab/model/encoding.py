"""Categories as numbers, by what the training rows hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from markerlab.arrays import Flags, Floats, Ints
from markerlab.cohort.contract import level_key
from markerlab.cohort.table import Table
from markerlab.errors import FitError

_WORDS = {"no": 0, "false": 0, "negative": 0, "absent": 0, "yes": 1, "true": 1, "positive": 1, "present": 1}
_WORDS |= {"none": 0, "faint": 1, "moderate": 2, "intense": 3}  # uptake on PET


def as_number(column: str, level: str) -> float:
    try:
        return float(_WORDS.get(level_key(level), level))
    except ValueError:
        raise FitError(
            f"This method needs '{column}' as numbers, or as yes and no. Recode its levels."
        ) from None


def _recoded(codes: Floats, lookup: Floats) -> Floats:
    """Row `code` of `lookup` for each code, and its last row for a gap."""
    return np.asarray(lookup[np.nan_to_num(codes, nan=-1).astype(int)])


@dataclass(frozen=True)
class Encoder:
    """Number columns, then an indicator for each level in `seen`; two levels need only the second's.

    A level that training never saw is a gap. A category in `shares` becomes one column, of its level's
    entry there. One that is not in `seen` reads as its number.
    """

    inputs: tuple[str, ...]
    seen: Mapping[str, tuple[str, ...]]
    shares: Mapping[str, Sequence[float]]

    @classmethod
    def fit(cls, table: Table, categories: str) -> Self:
        seen, shares = {}, {}
        for name in (name for name in table.levels if categories != "numbers"):
            codes = table.column(name)
            present, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
            seen[name] = tuple(table.levels[name][int(code)] for code in present)
            if categories == "frequency" and len(present) > 2:
                rarer_first = np.argsort(counts, kind="stable")
                shares[name] = (counts[rarer_first].cumsum() / counts.sum())[np.argsort(rarer_first)].tolist()
        return cls(table.names, seen, shares)

    def _coding(self, name: str) -> tuple[list[str], Floats]:
        """A category's columns, and their values for each seen level."""
        levels = self.seen[name]
        if name in self.shares or not levels:
            return [name], np.array(self.shares.get(name, ()))[:, None]
        first = len(levels) == 2
        return [f"{name}={level}" for level in levels[first:]], np.eye(len(levels))[:, int(first) :]

    def _seen_as(self, table: Table, name: str) -> Ints:
        """For each of this table's levels, and then for a gap, its position among the seen; else -1."""
        positions = {level_key(level): position for position, level in enumerate(self.seen[name])}
        return np.array([*(positions.get(level_key(level), -1) for level in table.levels[name]), -1])

    @cached_property
    def plain(self) -> list[str]:
        return [name for name in self.inputs if name not in self.seen]

    @cached_property
    def names(self) -> list[str]:
        return [*self.plain, *(column for name in self.seen for column in self._coding(name)[0])]

    def unseen(self, table: Table) -> dict[str, Flags]:
        """By column, the rows whose level training never saw."""
        rows = {n: np.isin(table.column(n), np.flatnonzero(self._seen_as(table, n) < 0)) for n in self.seen}
        return {name: flags for name, flags in rows.items() if flags.any()}

    def transform(self, table: Table) -> Floats:
        plain = table.select(self.plain)
        blocks = [plain.values]
        for name in self.seen:
            columns, values = self._coding(name)
            lookup = np.vstack([values, np.full(len(columns), np.nan)])[self._seen_as(table, name)]
            blocks.append(_recoded(table.column(name), lookup))
        X = np.hstack(blocks)
        for name, levels in plain.levels.items():
            numbers = np.array([*(as_number(name, level) for level in levels), np.nan])
            X[:, plain.position[name]] = _recoded(plain.column(name), numbers)
        return X
