"""Commands from comparison to deployment."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from markerlab.cli.display import show_table
from markerlab.cli.models import Force, Reference

if TYPE_CHECKING:
    import pandas as pd

    from markerlab.registry.gates import Verdict

Name = Annotated[str, Argument(help="The registered model's name.")]
Reason = Annotated[str, Option(help="Why, for the history.", metavar="TEXT")]
RESTART = "Restart any server that serves it."


def compare(
    runs: Annotated[
        list[str] | None, Argument(help="Run ids, study names or results folders.", metavar="[RUN]...")
    ] = None,
) -> None:
    """Set tracked runs side by side, or with none named, list them."""
    from markerlab.registry.evidence import list_studies
    from markerlab.study.comparing import compare
    from markerlab.tracking.workspace import Workspace

    workspace = Workspace()
    if not runs:
        with workspace.existing() as client:
            table = list_studies(client)
        show_table(table.assign(run=table["run"].str[:8]).rename(columns=str.capitalize))
        print("\nName some to compare them: markerlab compare RUN RUN")
    for comparison in compare(runs or (), workspace):
        print(f"{comparison.title}\n")
        show_table(comparison.table)
        print(*(f"\n{note}." for note in comparison.notes), "\n", sep="")


def _show_verdicts(verdicts: Sequence["Verdict"]) -> None:
    for verdict in verdicts:
        print(f"  {verdict}")


def promote(
    model: Annotated[str, Argument(help="The version, as name/3.")],
    reason: Reason = "",
    override: Annotated[
        str | None, Option(help="Promote even if a gate fails, for this reason.", metavar="REASON")
    ] = None,
) -> None:
    """Check a version's gates, then make it the champion."""
    from markerlab.registry import promotion
    from markerlab.tracking.workspace import Workspace

    try:
        verdicts, changed = promotion.promote(model, Workspace(), reason, override)
    except promotion.GatesFailed as refusal:
        _show_verdicts(refusal.verdicts)
        raise
    _show_verdicts(verdicts)
    print(f"{model} is now the champion. {RESTART}" if changed else f"{model} is already the champion.")


def rollback(name: Name, reason: Reason = "") -> None:
    """Restore the previous champion."""
    from markerlab.registry import promotion
    from markerlab.tracking.workspace import Workspace

    print(f"{name}/{promotion.rollback(name, Workspace(), reason)} is the champion again. {RESTART}")


def history(name: Name) -> None:
    """List a model's promotions: who, when, why, and on what evidence."""
    from markerlab.registry import promotion
    from markerlab.registry.gates import Verdict
    from markerlab.tracking.workspace import Workspace

    entries = promotion.history(name, Workspace())
    for entry in entries:
        print("{when}  {action}  {name}/{version}  by {who}: {why}".format(name=name, **entry))
        _show_verdicts([Verdict(**verdict) for verdict in entry["evidence"]])
    if not entries:
        print(f"No version of {name} has been promoted.")


def serve(
    model: Reference,
    port: Annotated[int, Option(min=1, max=65535, metavar="N")] = 8000,
    host: Annotated[str, Option(help="Beyond loopback, MARKERLAB_TOKEN must be set.")] = "127.0.0.1",
) -> None:
    """Serve one model over HTTP."""
    from markerlab.registry import serving
    from markerlab.registry.loading import load_model
    from markerlab.tracking.workspace import Workspace

    token = serving.token_for(host)
    loaded = load_model(model, Workspace())
    message = f"Serving {loaded.version} at http://{host}:{port}/invocations; see /docs. Ctrl-C stops it."
    serving.serve(loaded, token, host, port, lambda: print(message, flush=True))


def _show_sites(table: "pd.DataFrame") -> None:
    from markerlab.report.ranking import interval

    shown = table.assign(
        figure=[interval(row) for row in table.to_dict("records")], site=table["site"].replace("", "pooled")
    )
    shown = shown[["metric", "site", "figure", "n", "cases", "note"]].astype(object).fillna("")
    show_table(shown.rename(columns={"figure": "estimate (95% CI)"}))


def validate(
    model: Reference,
    file: Annotated[Path, Argument(help="This site's rows, with their outcomes.")],
    out: Annotated[Path, Option(help="The summary to write, as JSON.", metavar="SUMMARY")],
    site: Annotated[str | None, Option(help="This site's name, if the file does not say.")] = None,
    force: Force = False,
) -> None:
    """Test a locked model on a site's own file, and write a summary that holds no row."""
    from markerlab.csvfile import whole_file
    from markerlab.registry.loading import load_model
    from markerlab.registry.site_summary import summarise_file, tabulate
    from markerlab.tracking.workspace import Workspace

    loaded = load_model(model, Workspace())
    summary = summarise_file(loaded.model, loaded.checksum, file, site)
    with whole_file(out, replace=force, source=file) as draft:
        draft.write_text(summary.model_dump_json(indent=1), "utf-8")
    _show_sites(tabulate(summary.sites))
    for reason in filter(None, (one.overlap(loaded.model) for one in summary.sites)):
        print(f"Not evidence: {reason}.")
    print(f"Wrote {out}. Read it, then send it to the coordinator.")


def pool(
    summaries: Annotated[list[Path], Argument(help="Files that `validate` wrote.", metavar="SUMMARY...")],
) -> None:
    """Meta-analyse sites' summaries, and record them as evidence for gates."""
    from markerlab.registry.remote import pool
    from markerlab.tracking.workspace import Workspace

    pooling = pool(summaries, Workspace())
    _show_sites(pooling.table)
    for site in pooling.replaced:
        print(
            f"This replaces the earlier summary of site {site}. Two sites need two names: `validate --site`."
        )
    print(f"Recorded for {', '.join(pooling.versions)}. Gates read it as `design: remote`.")


COMMANDS = (compare, promote, rollback, history, serve, validate, pool)
