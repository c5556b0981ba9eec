"""Commands about tracked runs and registered models."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from markerlab.cli.display import show_table

Reference = Annotated[str, Argument(help="name/3, name@alias, or a model folder.", metavar="MODEL")]
Force = Annotated[bool, Option("--force", help="Replace the output file if it exists.")]


def models() -> None:
    """List the registered models."""
    from markerlab.registry.models import list_models
    from markerlab.tracking.workspace import Workspace

    workspace = Workspace()
    if len(table := list_models(workspace)):
        show_table(table.rename(columns=str.capitalize))
    else:
        print(f"No model is registered in {workspace}. Run a study, or set MARKERLAB_WORKSPACE.")


def predict(
    model: Reference,
    file: Annotated[Path, Argument(help="The rows to score. No outcome is needed.")],
    out: Annotated[Path, Option(help="The CSV file to write.", metavar="FILE")],
    force: Force = False,
) -> None:
    """Score a file with a model."""
    from markerlab.csvfile import whole_file, write_csv
    from markerlab.errors import DataError, PlanError
    from markerlab.model.predicting import predict_file
    from markerlab.registry.loading import load_model
    from markerlab.tracking.workspace import Workspace

    if out.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz"):
        raise PlanError(f"--out {out}: scores are written as CSV. Give a name that ends in .csv.")
    answers = predict_file(load_model(model, Workspace()).model, file)
    with whole_file(out, replace=force, source=file) as draft:
        write_csv(answers.table, draft)
    scored = answers.table[answers.table["score"].notna()]
    print(f"Scored {len(scored):,} of {len(answers.table):,} subjects: {out}")
    if noted := (scored["note"] != "").sum():
        print(f"Scores with a `note`, such as of missing inputs: {noted:,}. Read it before you rely on one.")
    if answers.refusals:
        count, first = len(answers.refusals), "\n".join(answers.refusals[:5])
        print(
            f"Error: {count:,} subjects break the contract and have no score; see `note`.\n{first}",
            file=sys.stderr,
        )
        raise Exit(1)
    if scored.empty:
        raise DataError(f"{file}: no subject has the inputs for a score. Fill in those named under `note`.")


def ui(port: Annotated[int, Option(min=1, max=65535, help="The port, on this machine only.")] = 5000) -> None:
    """Browse the tracked runs in MLflow."""
    from markerlab.tracking.ui import become_server, check_ready
    from markerlab.tracking.workspace import Workspace

    workspace = Workspace()
    if workspace.server:
        print(f"Runs are tracked on a server. Open {workspace}")
        return
    check_ready(workspace, port)
    print(f"Open http://127.0.0.1:{port} in a few seconds. Ctrl-C stops it.", flush=True)
    become_server(workspace, port)


COMMANDS = (models, predict, ui)
