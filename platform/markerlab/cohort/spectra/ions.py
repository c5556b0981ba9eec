"""Peak definitions. An ion's column name says all about how it is measured, so any model keeps them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from markerlab.arrays import Floats
from markerlab.errors import DataError

BASELINE, SMOOTH = 100, 3
_NAME = re.compile(r"mz(\d+\.\d+)_([1-9]\d{0,4})ppm(?:_b(\d{1,4}))?(?:_s(\d{1,3}))?(_list)?")


@dataclass(frozen=True)
class Processing:
    """Half-widths in points, of which 0 skips the step. Ready peak `lists` skip both."""

    baseline: int = BASELINE
    smooth: int = SMOOTH
    lists: bool = False

    @property
    def suffix(self) -> str:
        own = f"_b{self.baseline}" * (self.baseline != BASELINE) + f"_s{self.smooth}" * (
            self.smooth != SMOOTH
        )
        return "_list" if self.lists else own


def mass_of(name: str) -> float:
    """The m/z of a column named like `mz169.0653_100ppm`, `m/z 169.07` or `169.07`; otherwise NaN."""
    found = re.fullmatch(r"(?:m/?z[ _]?)?(\d+(?:\.\d+)?)(?:_\d+ppm\w*)?", name, re.IGNORECASE)
    return float(found[1]) if found else np.nan


@dataclass(frozen=True)
class Ions:
    masses: Floats
    ppm: int
    processing: Processing

    @property
    def names(self) -> list[str]:
        return [f"mz{mass:.4f}_{self.ppm}ppm{self.processing.suffix}" for mass in self.masses]

    @classmethod
    def named(cls, names: Iterable[str], source: object) -> Self:
        """The ions among these columns."""
        found = [match for match in map(_NAME.fullmatch, names) if match]
        if len(ways := {match.groups()[1:] for match in found}) != 1:
            fault = "has ions that were measured in different ways" if ways else "defines no ion"
            raise DataError(f"{source} {fault}. Give the .ions.csv of one table, or a model trained on it.")
        ppm, baseline, smooth, lists = ways.pop()
        processing = Processing(int(baseline or BASELINE), int(smooth or SMOOTH), bool(lists))
        return cls(np.unique([float(match[1]) for match in found]), int(ppm), processing)
