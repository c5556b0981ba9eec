"""What is wrong with a file, where, and how to mend it."""

from collections.abc import Sequence
from dataclasses import dataclass

from markerlab.errors import listing

CODES = (
    "absent_column",
    "unknown_column",
    "no_rows",
    "not_a_number",
    "below_min",
    "above_max",
    "unknown_level",
    "too_many_missing",
    "blank_key",
    "two_outcomes",
)


@dataclass(frozen=True)
class Finding:
    """`rule` and `remedy` quote no cell. `rows` are numbered as the user sees them."""

    code: str
    file: str
    column: str
    rule: str
    remedy: str
    rows: Sequence[int] = ()
    cells: Sequence[str] = ()

    def __str__(self) -> str:
        place = f"{self.file}, column '{self.column}'" if self.column else self.file
        if len(self.rows):
            shown = [f"{row} ({cell[:30]!r})" for row, cell in zip(self.rows[:5], self.cells, strict=False)]
            rows = listing([*shown, *self.rows[len(shown) :]], 5)
            place += f", row{'s' * (len(self.rows) > 1)} {rows}"
        return f"{place}: {self.rule}. {self.remedy}. [{self.code}]"


def describe(findings: Sequence[Finding], most: int = 40) -> str:
    lines = [str(finding) for finding in findings[:most]]
    if len(findings) > most:
        lines.append(f"... and {len(findings) - most} more findings.")
    return "\n".join(lines)
