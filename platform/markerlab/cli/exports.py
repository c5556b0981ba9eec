"""The commands that export a model for use without Markerlab."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from markerlab.cli.models import Force, Reference
from markerlab.errors import PlanError

if TYPE_CHECKING:
    from markerlab.model.model import Model


@contextmanager
def _export(model: str, out: Path, suffix: str, force: bool) -> Iterator[tuple["Model", Path]]:
    """Yield the model, and where to write it."""
    from markerlab.csvfile import whole_file
    from markerlab.registry.loading import load_model
    from markerlab.tracking.workspace import Workspace

    if out.suffix.lower() != suffix:
        raise PlanError(f"--out {out} is no {suffix} file. Give a name that ends in {suffix}.")
    loaded = load_model(model, Workspace()).model
    with whole_file(out, replace=force, source=Path()) as draft:
        yield loaded, draft
    print(f"Wrote {out}")


def calculator(
    model: Reference,
    out: Annotated[Path, Option(help="The page to write.", metavar="FILE.html")],
    title: Annotated[str | None, Option(help="The page's heading; by default, the file's name.")] = None,
    force: Force = False,
) -> None:
    """Export a combined model or a clinical score as an offline web page."""
    from markerlab.report.calculator_page import calculator_page

    with _export(model, out, ".html", force) as (loaded, draft):
        draft.write_text(calculator_page(loaded, title or out.stem), "utf-8")


def scorecard(
    model: Reference,
    out: Annotated[Path, Option(help="The workbook to write.", metavar="FILE.xlsx")],
    force: Force = False,
) -> None:
    """Export a wda model as a workbook that scores samples."""
    from markerlab.report.scorecard import write_scorecard

    with _export(model, out, ".xlsx", force) as (loaded, draft):
        write_scorecard(loaded, draft)


COMMANDS = (calculator, scorecard)
