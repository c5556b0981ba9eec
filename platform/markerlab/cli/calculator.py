"""The command that exports a model as a web page."""

from pathlib import Path
from typing import Annotated

from typer import Option

from markerlab.cli.models import Force, Reference
from markerlab.errors import PlanError


def calculator(
    model: Reference,
    out: Annotated[Path, Option(help="The page to write.", metavar="FILE.html")],
    title: Annotated[str | None, Option(help="The page's heading; by default, the file's name.")] = None,
    force: Force = False,
) -> None:
    """Export a combined model or a clinical score as an offline web page."""
    from markerlab.csvfile import whole_file
    from markerlab.registry.models import load_model
    from markerlab.report.calculator_page import calculator_page
    from markerlab.tracking.workspace import Workspace

    if out.suffix.lower() != ".html":
        raise PlanError(f"--out {out} is no .html file. Give a name that ends in .html.")
    page = calculator_page(load_model(model, Workspace()).model, title or out.stem)
    with whole_file(out, replace=force, source=Path()) as draft:
        draft.write_text(page, "utf-8")
    print(f"Wrote {out}")


COMMANDS = (calculator,)
