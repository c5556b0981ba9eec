"""How a site's file is arranged."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from markerlab.planfile import Settings, Several


class Reading(Settings):
    """`header` names the columns of a file without a header row; `numbered: V` calls them V1, V2, ..."""

    sheet: str | None = None
    header: Several[str] | None = None
    numbered: str | None = None
    decimal: Literal[".", ","] | None = None


class SampleSheet(Reading):
    """A second file, beside the measurements. `by` is the id's column in both, or `position`."""

    file: str
    by: str
    named: str | None = None
    """What the sample sheet calls that column, if not the same."""

    @field_validator("file")
    @classmethod
    def _beside(cls, file: str) -> str:
        if set(file) & set("/\\:"):
            raise ValueError("Give a name in the data file's folder, or a path as `samples` in the study.")
        return file


class Long(Settings):
    """One row per sample and measurement. The columns in `by` identify the sample."""

    by: Several[str] = Field(min_length=1)
    name: str
    value: str
    prefix: str = ""


class Layout(Reading):
    samples: Literal["rows", "columns"] = "rows"
    id: str = "sample"
    """With samples in columns, the name that their headings get."""
    long: Long | None = None
    sample_sheet: SampleSheet | None = None

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if self.long and self.samples == "columns":
            raise ValueError("A long table has no samples in columns. Remove `long` or `samples`.")
        return self
