"""Small files and contracts for the tests of intake."""

from pathlib import Path

import pandas as pd

from markerlab.cohort.contract import Contract
from markerlab.cohort.findings import describe
from markerlab.cohort.intake import Source, examine

KEYS = "name: test\nsubject: id\noutcome: {column: y, levels: [0, 1]}\n"
MARKERS = "groups: {markers: {match: 'm*'}}\n"


def contract(rules=MARKERS):
    Path("contract.yaml").write_text(KEYS + rules, "utf-8")
    return Contract.load(Path("contract.yaml"))


def written(content, name="site.csv"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def intake(files, rules=MARKERS):
    """`files` is a path, a file's content, or contents by file name."""
    if not isinstance(files, Path | dict):
        files = {"site.csv": files}
    paths = [files] if isinstance(files, Path) else [written(text, name) for name, text in files.items()]
    return examine(contract(rules), [Source(path) for path in paths])


def cohort(files, rules=MARKERS):
    result = intake(files, rules)
    assert result.cohort, describe(result.findings)
    return result.cohort


def found(files, rules=MARKERS):
    return [(f.code, f.column, list(f.rows)) for f in intake(files, rules).findings]
