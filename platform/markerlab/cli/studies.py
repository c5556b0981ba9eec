"""Commands that run a study."""

import os
import shlex
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from markerlab.cli.display import fit_progress, show_table

if TYPE_CHECKING:
    from markerlab.study.result import Result

Workers = Annotated[
    int | None, Option(min=1, max=1024, help="Local worker processes. Default: one per core.", metavar="N")
]


def _run(study: Path, out: Path | None, workers: int | None, scheduler: str | None) -> "Result":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a study uses one, and spare ones spin as they start
    with fit_progress() as progress, warnings.catch_warnings():
        from markerlab.study.run import MethodFailed, run

        warnings.simplefilter("ignore", MethodFailed)
        result = run(study, out, workers=workers, scheduler=scheduler, progress=progress)
    for ranking in result.rankings:
        print(f"\n{ranking.contrast}: {ranking.basis}\n")
        show_table(ranking.table)
        print(*(f"\n{note.rstrip('.')}." for note in (ranking.picked, *ranking.notes) if note), sep="")
    print(f"Made {result.computed:,} new fits." if result.computed else "No new fit was needed.")
    print(f"Report: {result.folder / 'report.html'}")
    if result.failures:
        print(
            f"Error: {', '.join(result.failures)} failed. See {result.folder / 'failures.txt'}.",
            file=sys.stderr,
        )
        raise Exit(1)
    return result


def _dry_run(study: Path, workers: int | None) -> None:
    from markerlab.study.cost import estimate_cost

    cost = estimate_cost(study, workers)
    show_table(cost.table)
    fits, stored = cost.table["Fits"].sum(), cost.table["Already stored"].sum()
    time = f"{cost.seconds:.0f} s" if cost.seconds < 120 else f"{cost.seconds / 60:.0f} min"
    print(f"\nPlan and data pass. {fits - stored:,} fits to make: about {time} on {cost.workers} workers.")
    if cost.failures:
        print(*(f"Error: {failure}" for failure in cost.failures), sep="\n", file=sys.stderr)
        raise Exit(1)


def run(
    study: Annotated[Path, Argument(help="The study file.")],
    out: Annotated[
        Path | None, Option(help="The results folder. Default: results/NAME beside the study.", metavar="DIR")
    ] = None,
    workers: Workers = None,
    scheduler: Annotated[
        str | None, Option(help="A Dask scheduler to use instead.", metavar="ADDRESS")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the plan and data, and estimate the cost.")
    ] = False,
) -> None:
    """Run a study: validate, fit, compare, track and register."""
    if dry_run:
        _dry_run(study, workers)
    else:
        _run(study, out, workers, scheduler)


def demo(
    out: Annotated[Path, Option(help="Where to write the demo's files.", metavar="DIR")] = Path("demo"),
    workers: Workers = None,
    files_only: Annotated[bool, Option("--files-only", help="Write the files, and run nothing.")] = False,
) -> None:
    """Write a simulated four-site consortium, and run it."""
    from markerlab.study.demo import write_demo

    study = write_demo(out)
    print(f"The simulated data, their contract and the study are in {out}.")
    if files_only:
        return
    best = next(filter(None, _run(study, None, workers, None).rankings[0].table["Model"]), "MODEL")
    plan, data, scores = (shlex.quote(str(path)) for path in (study, out / "west.csv", out / "scores.csv"))
    print(
        f"\nNext:\n  markerlab predict {best} {data} --out {scores}\n"
        "  markerlab ui                  # the tracked runs\n"
        f"  markerlab run {plan}   # after you edit it\n"
        "  markerlab init --help         # your own files"
    )


def schema(kind: Annotated[Literal["study", "contract"], Argument(help="Which file.")]) -> None:
    """Print a YAML file's JSON Schema, for an editor's completion."""
    from markerlab.study.schemas import schema_text

    print(schema_text(kind))


COMMANDS = (demo, run, schema)
