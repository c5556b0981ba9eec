"""A cohort's columns by subject, for the analyses that name some."""

from collections.abc import Iterable

from markerlab.arrays import Floats
from markerlab.cohort.cohort import Sample
from markerlab.errors import PlanError, suggest


def check_columns(sample: Sample, names: Iterable[str], setting: str) -> None:
    for name in names:
        if name not in sample.table.position:
            remedy = suggest(name, sample.table.names)
            raise PlanError(f"'{name}' is not a feature or annotation of the contract. {remedy}", (setting,))


def by_subject(sample: Sample, name: str) -> Floats:
    """A number's mean over replicates; for a category, the position of the first replicate's level."""
    values = sample.table.column(name)
    return values[sample.origin.first] if name in sample.table.levels else sample.origin.mean(values)
