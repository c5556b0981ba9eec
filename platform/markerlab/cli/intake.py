"""Commands about sites' files."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

Files = Annotated[list[Path], Argument(help="The sites' data files.", metavar="FILE...")]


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
) -> None:
    """Draft a contract and a study from your files."""
    from markerlab.cohort.draft import Roles
    from markerlab.cohort.findings import describe
    from markerlab.errors import listing
    from markerlab.study.drafting import draft_study

    contract, intake = draft_study(
        files, Roles(outcome, case, control or (), site, subject, ignore or ()), folder
    )
    print(f"Wrote {folder / 'contract.yaml'} and {folder / 'study.yaml'}.")
    if intake.cohort is None:
        print(f"Before the study can run, mend the files or the contract:\n{describe(intake.findings)}")
        raise Exit(1)
    cohort = intake.cohort
    print(
        f"Subjects: {len(cohort.subjects):,}, by {listing(contract.subject) or 'row'}.\n"
        f"Sites: {listing(cohort.sites)}."
    )
    print(f"Features ({len(cohort.features):,}): {listing(cohort.features, 25)}.")
    if contract.ignore:
        print(f"Ignored: {listing(contract.ignore)}.")
    print(f"Read both files, then: markerlab run {shlex.quote(str(folder / 'study.yaml'))}")


def check(contract: Annotated[Path, Argument(help="The contract file.")], files: Files) -> None:
    """Check files against a contract."""
    from markerlab.cohort.contract import Contract
    from markerlab.cohort.expectations import judge
    from markerlab.cohort.findings import describe
    from markerlab.cohort.intake import Source, examine

    rules = Contract.load(contract)
    intake = examine(rules, [Source(path) for path in files])
    if not judge(rules, intake.summary)["success"] or intake.cohort is None:
        print(f"{describe(intake.findings)}\nFailed contract '{rules.name}', version {rules.version}.")
        raise Exit(1)
    cohort = intake.cohort
    counts = {
        "rows": len(cohort.level),
        "subjects": len(cohort.subjects),
        "sites": len(cohort.sites),
        "features": len(cohort.features),
    }
    counts |= {f"rows left out ({reason})": rows for reason, rows in cohort.left_out.items() if rows}
    print(f"Passed contract '{rules.name}', version {rules.version}.")
    print(", ".join(f"{name}: {count:,}" for name, count in counts.items()))


COMMANDS = (init, check)
