"""The command that turns mass spectra into a table."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from markerlab.cli.models import Force
from markerlab.errors import PlanError


def _defining_columns(like: str) -> list[str]:
    from markerlab.cohort.sheet import read_sheet

    if Path(like).is_file():
        sheet = read_sheet(Path(like))
        return [*sheet.header, *sheet.cells(sheet.header[:1]).to_pylist()]
    from markerlab.registry.loading import load_model
    from markerlab.tracking.workspace import Workspace

    model = load_model(like, Workspace()).model
    return list(model.contract.sources(model.inputs))


def peaks(
    sample_sheet: Annotated[Path, Argument(help="A row for each spectrum, with its `file`.")],
    out: Annotated[Path, Option(help="The table to write: .csv or .parquet.", metavar="FILE")],
    spectra: Annotated[Path | None, Option(help="One table with a spectrum per column.")] = None,
    like: Annotated[str | None, Option(help="Measure the ions of this model or .ions.csv file.")] = None,
    peak_lists: Annotated[bool, Option("--peak-lists", help="The files hold ready peaks.")] = False,
    ppm: Annotated[int | None, Option(min=1, max=50_000, help="The tolerance of alignment.")] = None,
    baseline: Annotated[int | None, Option(min=0, max=9999, help="Half-width in points: 100.")] = None,
    smooth: Annotated[int | None, Option(min=0, max=999, help="Half-width in points: 3.")] = None,
    snr: Annotated[float, Option(min=0, help="The least signal-to-noise ratio of a peak.")] = 3,
    min_share: Annotated[float, Option(min=0, max=1, help="Of spectra that must have an ion.")] = 0.1,
    max_ions: Annotated[int, Option(min=1, max=200_000, help="The commonest are kept.")] = 10_000,
    min_mass: float = 1,
    max_mass: float = float("inf"),
    force: Force = False,
) -> None:
    """Turn mass spectra into a table of aligned peaks."""
    import pandas as pd

    from markerlab.cohort.spectra.batch import Batch
    from markerlab.cohort.spectra.ions import Ions, Processing
    from markerlab.cohort.spectra.plot import draw_check
    from markerlab.csvfile import whole_file, write_csv

    widths = {name: n for name, n in {"baseline": baseline, "smooth": smooth}.items() if n is not None}
    if out.suffix not in (".csv", ".parquet"):
        raise PlanError(f"--out {out} must end in .csv or .parquet. Rename it.")
    if like and (ppm or widths):
        raise PlanError("--like sets the tolerance, baseline and smoothing. Remove those options.")
    batch = Batch(sample_sheet, spectra)
    if like:
        ions = Ions.named(_defining_columns(like), like)
        if peak_lists != ions.processing.lists:
            raise PlanError(f"Give --peak-lists if, and only if, {like} was made from peak lists.")
    else:
        how = Processing(lists=peak_lists, **widths)
        ions = batch.define(how, ppm, snr, min_share, max_ions, (min_mass, max_mass))
    values = batch.measure(ions)
    table = batch.rows.join(pd.DataFrame(values, columns=ions.names))
    paths = out, out.with_suffix(".ions.csv"), out.with_suffix(".png")
    with ExitStack() as stack:  # the table is settled first, so a refusal leaves all three as they were
        plot, definitions, draft = (
            stack.enter_context(whole_file(path, replace=force, source=sample_sheet)) for path in paths[::-1]
        )
        if out.suffix == ".csv":
            write_csv(table.assign(**batch.signed_numbers()), draft)
        else:
            table.to_parquet(draft, index=False)
        write_csv(pd.DataFrame({"ion": ions.names, "mass": ions.masses}), definitions)
        draw_check(batch, ions, values, plot)
    print(f"{len(table):,} spectra x {len(ions.masses):,} ions, within {ions.ppm:,} ppm: {out}")
    print(f"Check {paths[2]} by eye. For new spectra, add --like {paths[1]} or --like MODEL.")


COMMANDS = (peaks,)
