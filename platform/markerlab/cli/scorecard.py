"""The command that exports a model as a spreadsheet."""

from pathlib import Path
from typing import Annotated

from typer import Option

from markerlab.cli.models import Reference
from markerlab.errors import PlanError


def scorecard(
    model: Reference, out: Annotated[Path, Option(help="The workbook to write.", metavar="FILE.xlsx")]
) -> None:
    """Export a wda model as a workbook that scores samples."""
    from markerlab.registry.models import load_model
    from markerlab.report.calculator import calculator
    from markerlab.tracking.workspace import Workspace

    if out.suffix.lower() != ".xlsx" or out.exists():
        raise PlanError(f"--out {out} exists or is no .xlsx file. Give a new name that ends in .xlsx.")
    out.write_bytes(calculator(load_model(model, Workspace()).model))
    print(f"Wrote {out}")


COMMANDS = (scorecard,)
