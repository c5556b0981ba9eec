"""Commands about sites' files."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, echo

from markerlab.cli.models import Force

if TYPE_CHECKING:
    from markerlab.cohort.contract import Contract

ContractFile = Annotated[Path, Argument(help="The contract file.")]
Files = Annotated[list[Path], Argument(help="The sites' data files.", metavar="FILE...")]
Worksheet = Annotated[
    str | None, Option(help="The worksheet. Default: the one with the expected columns.", metavar="NAME")
]
Like = Annotated[Path | None, Option(help="A data file that shows the groups' columns.", metavar="FILE")]
Out = Annotated[Path, Option(help="The file to write.", metavar="FILE")]


def init(
    files: Files,
    outcome: Annotated[str, Option(help="The column that holds the diagnosis.", metavar="COL")],
    case: Annotated[list[str], Option(help="A value of it that means a case. Repeat for more.", metavar="V")],
    folder: Annotated[Path, Option("--dir", help="Where to write the two files.", metavar="DIR")],
    control: Annotated[
        list[str] | None, Option(help="A value that means a control. Default: all others.", metavar="V")
    ] = None,
    site: Annotated[
        str | None, Option(help="The site column. Default: each file is a site.", metavar="COL")
    ] = None,
    subject: Annotated[str | None, Option(help="The column of subject ids.", metavar="COL")] = None,
    ignore: Annotated[
        list[str] | None, Option(help="Columns to leave out. Repeat for more.", metavar="GLOB")
    ] = None,
    sheet: Worksheet = None,
    layout: Annotated[
        str, Option(help="The contract's layout, such as '{samples: columns}'.", metavar="YAML")
    ] = "",
) -> None:
    """Draft a contract and a study from your files."""
    from markerlab.cohort.draft import Roles
    from markerlab.cohort.findings import describe
    from markerlab.cohort.layout import Layout
    from markerlab.errors import listing
    from markerlab.planfile import PlanFile
    from markerlab.study.drafting import draft_study

    arranged = PlanFile(Path("--layout"), layout).parse(Layout)
    arranged = arranged.model_copy(update={"sheet": sheet or arranged.sheet})
    roles = Roles(outcome, case, control or (), site, subject, ignore or ())
    draft, intake = draft_study(files, roles, arranged, folder)
    echo(f"Wrote {folder / 'contract.yaml'} and {folder / 'study.yaml'}.")
    if intake.cohort is None:
        echo(f"Before the study can run, mend the files or the contract:\n{describe(intake.findings)}")
        raise Exit(1)
    cohort = intake.cohort
    echo(f"Subjects: {len(cohort.subjects):,}, by {draft.subject or 'row'}.\nSites: {listing(cohort.sites)}.")
    echo(f"Features ({len(cohort.features):,}): {listing(cohort.features, 25)}.")
    if draft.of_site:
        echo(f"Annotations, which only restate the site: {listing(draft.of_site)}.")
    for title, entries in (
        ("Annotations, which give the outcome away", draft.annotated),
        ("Ignored", draft.ignored),
        ("Rows left out", {reason: f"{rows:,}" for reason, rows in cohort.left_out.items() if rows}),
    ):
        if entries:
            echo(f"{title}: {listing(f'{name} ({note})' for name, note in entries.items())}.")
    if intake.findings:
        echo(describe(intake.findings, 3))
    echo("Models see every feature. Make annotations of any that tell of the site, the batch or the work-up.")
    echo(f"Read both files, then: markerlab run {shlex.quote(str(folder / 'study.yaml'))}")


def _vacant(path: Path, force: bool) -> Path:
    from markerlab.errors import PlanError

    if path.exists() and not force:
        raise PlanError(f"{path} exists, and may hold someone's work. Give another name, or add --force.")
    return path


def check(
    contract: ContractFile,
    files: Files,
    queries: Annotated[Path | None, Option(help="Write the cells to fix.", metavar="FILE.xlsx")] = None,
    site: Annotated[str | None, Option(help="The site that sent all these files.", metavar="NAME")] = None,
    sheet: Worksheet = None,
    force: Force = False,
) -> None:
    """Check files against a contract."""
    from markerlab.cohort.contract import Contract
    from markerlab.cohort.expectations import judge
    from markerlab.cohort.findings import describe
    from markerlab.cohort.intake import Source, examine
    from markerlab.cohort.workbooks import write_queries

    rules, queries = Contract.load(contract), queries and _vacant(queries, force)
    intake = examine(rules, [Source(path, site, sheet) for path in files])
    if intake.findings:
        echo(describe(intake.findings))
    if queries:
        echo(f"Wrote {queries}. Queries: {write_queries(intake.findings, queries):,}.")
    if (cohort := intake.cohort) is None or not judge(rules, intake.summary)["success"]:
        echo(f"Failed contract '{rules.name}', version {rules.version}.")
        raise Exit(1)
    echo(f"Passed contract '{rules.name}', version {rules.version}.")
    for reason, rows in cohort.left_out.items():
        if rows:
            echo(f"rows left out ({reason}): {rows:,}")
    counts = {
        "rows": len(cohort.level),
        "subjects": len(cohort.subjects),
        "sites": len(cohort.sites),
        "features": len(cohort.features),
    }
    counts |= {"results beyond a detection limit": intake.censored} if intake.censored else {}
    echo(", ".join(f"{name}: {count:,}" for name, count in counts.items()))


def _with_names(contract: Path, like: Path | None) -> "tuple[Contract, tuple[str, ...]]":
    from markerlab.cohort.contract import Contract
    from markerlab.cohort.source import Source, open_source

    rules = Contract.load(contract)
    return rules, open_source(Source(like), rules, ())[0].header if like else ()


def template(contract: ContractFile, out: Out, like: Like = None, force: Force = False) -> None:
    """Write an empty workbook with the data dictionary, for a site to fill."""
    from markerlab.cohort.workbooks import write_template

    write_template(*_with_names(contract, like), _vacant(out, force))
    echo(f"Wrote {out}.")


def suite(contract: ContractFile, out: Out, like: Like = None, force: Force = False) -> None:
    """Write a contract as a Great Expectations suite."""
    import json

    from markerlab.cohort.expectations import export_suite

    exported = export_suite(*_with_names(contract, like)).to_json_dict()
    _vacant(out, force).write_text(json.dumps(exported, indent=1), "utf-8")
    echo(f"Wrote {out}. Expectations: {len(exported['expectations']):,}.")


COMMANDS = (init, check, template, suite)
