"""What is wrong with a file, where, and how to mend it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

ERRORS = (
    "absent_column",
    "no_rows",
    "date_header",
    "summary_row",
    "unmatched_row",
    "repeated_measurement",
    "conflicting_values",
    "unlisted_site",
    "not_a_number",
    "detection_limit",
    "below_min",
    "above_max",
    "unknown_level",
    "undefined_value",
    "too_many_missing",
    "blank_key",
    "repeated_id",
    "two_outcomes",
    "same_measurements",
    "replicate_cv",
    "gives_outcome_away",
)
WARNINGS = (
    "unknown_column",
    "unused_row",
    "blank_outcome",
    "no_background",
    "similar_rows",
    "replicates_disagree",
    "missing_code",
    "other_unit",
    "rare_site",
)
CODES = (*ERRORS, *WARNINGS)


@dataclass(frozen=True)
class Finding:
    """`rule` and `remedy` quote no cell. `rows` are numbered as the user sees them.

    With samples in columns, `under` holds each cell's heading. `at` holds the `Sheet.rows` concerned.
    """

    code: str
    file: str
    column: str
    rule: str
    remedy: str
    rows: Sequence[int] = ()
    cells: Sequence[str] = ()
    tab: str = ""
    under: Sequence[str] = ()
    at: Sequence[int] = ()

    @property
    def severity(self) -> str:
        return "warning" if self.code in WARNINGS else "error"

    @property
    def source(self) -> str:
        return f"{self.file}, sheet '{self.tab}'" if self.tab else self.file

    def __str__(self) -> str:
        what = "measurement" if self.under else "column"
        place = [self.source, f"{what} '{self.column}'"] if self.column else [self.source]
        if self.rows:
            shown = [str(row) for row in self.rows[:5]]
            for n, heading in enumerate(self.under[:5]):
                shown[n] += f" under '{heading}'"
            for n, cell in enumerate(self.cells[:5]):
                shown[n] += f" ({cell[:30]!r})" if cell else ""
            rest = f" and {len(self.rows) - 5:,} more" if len(self.rows) > 5 else ""
            place.append(f"row{'s' * (len(self.rows) > 1)} {', '.join(shown)}{rest}")
        return f"{', '.join(place)}: {self.rule}. {self.remedy}. [{self.code}]"


def errors(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


def describe(findings: Sequence[Finding], most: int = 20) -> str:
    """Grouped by file and kind, errors first. Every kind is shown, with at most `most` of its columns."""
    lines = []
    ordered = sorted(findings, key=lambda finding: (finding.source, CODES.index(finding.code)))
    for (_, code), group in groupby(ordered, lambda finding: (finding.source, finding.code)):
        kind = list(group)
        lines.append(f"{kind[0].severity.capitalize()}: {code.replace('_', ' ')}")
        lines += [f"  {finding}" for finding in kind[:most]]
        if len(kind) > most:
            lines.append(f"  ... and {len(kind) - most:,} more. `markerlab check --queries` lists them all.")
    return "\n".join(lines)
