"""A validated cohort, and the sample of it that one contrast studies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from markerlab.arrays import Flags, Floats, Ints, Texts
from markerlab.cohort.contract import Contract
from markerlab.cohort.table import Table
from markerlab.fingerprint import fingerprint


@dataclass(frozen=True)
class Origin:
    """Each row's subject and site, as integer codes. A subject has one site."""

    subject: Ints
    site: Ints

    @classmethod
    def independent(cls, rows: int) -> Self:
        """One site, at which each row is a subject."""
        return cls(np.arange(rows), np.zeros(rows, dtype=int))

    def rows(self, rows: Ints | Flags) -> Self:
        return type(self)(self.subject[rows], self.site[rows])

    @cached_property
    def _grouping(self) -> tuple[Ints, Ints]:
        _, first, index = np.unique(self.subject, return_index=True, return_inverse=True)
        return first, index

    @property
    def first(self) -> Ints:
        """Each subject's first row. Whatever is given by subject comes in this order."""
        return self._grouping[0]

    @property
    def index(self) -> Ints:
        """Each row's position among the subjects."""
        return self._grouping[1]

    def mean(self, values: Floats) -> Floats:
        """Each subject's mean over the replicates that have a value."""
        if len(self.first) == len(values):
            return values[self.first]
        known = ~np.isnan(values)
        # Averaged as departures from one replicate, so that equal values keep their ties exactly.
        base = np.full(len(self.first), np.nan)
        base[self.index[known]] = values[known]
        departures = np.bincount(self.index, np.where(known, values - base[self.index], 0))
        return np.asarray(base + departures / np.maximum(np.bincount(self.index, known), 1))


@dataclass(frozen=True)
class SourceFile:
    name: str
    sha256: str
    sites: tuple[str, ...]


@dataclass(frozen=True)
class Sample:
    """Rows with a binary outcome: all that a worker needs, and no subject id."""

    table: Table
    y: Ints
    origin: Origin
    sites: tuple[str, ...]
    contract: Contract
    files: tuple[SourceFile, ...]
    replicated: bool
    """Whether the cohort measured any subject more than once."""
    level: Ints
    """Each row's position among the outcome's levels."""
    contrast: tuple[tuple[int, ...], tuple[int, ...]] = ((1,), (0,))
    """The levels of the cases, and those of the controls."""

    def rows(self, rows: Ints | Flags) -> Self:
        table, origin = self.table.rows(rows), self.origin.rows(rows)
        return replace(self, table=table, y=self.y[rows], origin=origin, level=self.level[rows])

    def counts(self, rows: Ints | Flags) -> tuple[int, int]:
        """Cases and controls among these rows, by subject."""
        outcomes = self.y[rows][self.origin.rows(rows).first]
        return int(outcomes.sum()), int((outcomes == 0).sum())

    @cached_property
    def fingerprint(self) -> str:
        table, origin = self.table, self.origin
        rows = table.values, self.y, self.level, origin.subject, origin.site
        return fingerprint(*rows, table.names, table.levels, self.replicated, self.contrast)


@dataclass(frozen=True)
class Cohort:
    """Features and annotations share `table`. `level` is a position among the outcome's levels."""

    contract: Contract
    table: Table
    features: tuple[str, ...]
    level: Ints
    origin: Origin
    subjects: Texts
    sites: tuple[str, ...]
    files: tuple[SourceFile, ...]
    left_out: Mapping[str, int]
    """Rows of the files that are not in the cohort, by reason."""

    def sample(self, case: Sequence[int], control: Sequence[int]) -> Sample:
        y = np.isin(self.level, case).astype(np.int8)
        replicated = len(self.subjects) < len(y)
        whole = Sample(
            self.table,
            y,
            self.origin,
            self.sites,
            self.contract,
            self.files,
            replicated,
            self.level,
            (tuple(case), tuple(control)),
        )
        studied = np.isin(self.level, [*case, *control])
        return whole if studied.all() else whole.rows(studied)
