"""Categories as numbers, by what the training rows hold."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from markerlab.arrays import Flags, Floats
from markerlab.cohort.contract import level_key
from markerlab.cohort.table import Table
from markerlab.errors import FitError

_WORDS = {"no": 0, "false": 0, "negative": 0, "absent": 0, "yes": 1, "true": 1, "positive": 1, "present": 1}


def _as_number(column: str, level: str) -> float:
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

    A level that training never saw is a gap. A category that is not in `seen` reads as its number.
    """

    inputs: tuple[str, ...]
    seen: Mapping[str, tuple[str, ...]]

    @classmethod
    def fit(cls, table: Table, indicators: bool) -> Self:
        def present(name: str) -> tuple[str, ...]:
            codes = table.column(name)
            return tuple(table.levels[name][int(code)] for code in np.unique(codes[~np.isnan(codes)]))

        return cls(table.names, {n: present(n) for n in table.names if n in table.levels and indicators})

    def _indicated(self, name: str) -> tuple[str, ...]:
        return self.seen[name][len(self.seen[name]) == 2 :] or ("",)

    @cached_property
    def plain(self) -> list[str]:
        return [name for name in self.inputs if name not in self.seen]

    @cached_property
    def names(self) -> list[str]:
        return [*self.plain, *(f"{name}={level}" for name in self.seen for level in self._indicated(name))]

    def _unknown(self, table: Table, name: str) -> Flags:
        return np.isin(
            [level_key(level) for level in table.levels[name]],
            [level_key(level) for level in self.seen[name]],
            invert=True,
        )

    def unseen(self, table: Table) -> dict[str, Flags]:
        """By column, the rows whose level training never saw."""
        rows = {n: np.isin(table.column(n), np.flatnonzero(self._unknown(table, n))) for n in self.seen}
        return {name: flags for name, flags in rows.items() if flags.any()}

    def transform(self, table: Table) -> Floats:
        plain = table.select(self.plain)
        blocks = [plain.values]
        for name in self.seen:
            lookup = np.full((len(table.levels[name]) + 1, len(self._indicated(name))), np.nan)
            for code in np.flatnonzero(~self._unknown(table, name)):
                key = level_key(table.levels[name][code])
                lookup[code] = [key == level_key(level) for level in self._indicated(name)]
            blocks.append(_recoded(table.column(name), lookup))
        X = np.hstack(blocks)
        for name, levels in plain.levels.items():
            numbers = np.array([*(_as_number(name, level) for level in levels), np.nan])
            X[:, plain.position[name]] = _recoded(plain.column(name), numbers)
        return X
