"""Validation beside Great Expectations column by column, and reading beside pandas, on simulated data."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import best_time, report

from markerlab.cohort.contract import Contract
from markerlab.cohort.expectations import export_suite, judge, validate
from markerlab.cohort.intake import Source, examine
from markerlab.csvfile import write_csv

PEER_COLUMNS = 200
CONTRACT = Contract.model_validate(
    {
        "name": "benchmark",
        "subject": "id",
        "unique": "id",
        "site": "site",
        "outcome": {"column": "y", "levels": [0, 1]},
        "groups": {"markers": {"match": "m*", "min": 0, "max": 1000, "max_missing": 0.1}},
    }
)


def cohort(path, rows, markers, faults=False):
    rng = np.random.default_rng(0)
    values = rng.lognormal(1, 0.5, (rows, markers)).round(4)
    values[rng.random(values.shape) < 0.02] = np.nan
    if faults:
        values[5, ::17], values[9, ::23], values[: rows // 5, 3::29] = -1, 2000, np.nan
    keys = {"id": [f"P{n}" for n in range(rows)], "site": rng.choice(list("ABCD"), rows)}
    keys["y"] = rng.integers(2, size=rows)
    write_csv(pd.concat([pd.DataFrame(keys), pd.DataFrame(values).add_prefix("m")], axis=1), path)
    return path


def check(path):
    """All that `markerlab check` does: read, apply every rule, and have Great Expectations judge."""
    intake = examine(CONTRACT, [Source(path)])
    assert judge(CONTRACT, intake.summary)["success"] == (intake.cohort is not None)
    return intake


def wide(folder):
    path = cohort(folder / "wide.csv", 1000, 10_000, faults=True)
    ours, intake = best_time(lambda: check(path), 2)
    frame = pd.read_csv(path, usecols=range(3 + PEER_COLUMNS), dtype={"y": str})
    theirs, result = best_time(lambda: validate(frame, export_suite(CONTRACT, list(frame))), 1)
    kinds = {"below_min": "between", "above_max": "between", "too_many_missing": "null"}
    failed = [one.expectation_config for one in result.results if not one.success]
    assert failed and {(one.kwargs["column"], one.type.split("_")[-1]) for one in failed} == {
        (finding.column, kinds[finding.code]) for finding in intake.findings if finding.column in frame
    }
    peer = f"one expectation per column and rule, scaled from {PEER_COLUMNS} columns"
    report("read and validate 1,000 x 10,000", ours, peer, theirs * 10_000 / PEER_COLUMNS)


def tall(folder):
    path = cohort(folder / "tall.csv", 500_000, 12)
    ours, intake = best_time(lambda: check(path))
    theirs, frame = best_time(lambda: pd.read_csv(path))
    np.testing.assert_allclose(intake.cohort.table.values, frame.iloc[:, 3:])
    report("read and validate 500,000 x 15", ours, "pandas.read_csv alone", theirs)


def growth(folder):
    for shapes in (((50_000, 12), (500_000, 12)), ((100, 10_000), (100, 100_000))):
        paths = [cohort(folder / f"{n}.csv", *shape) for n, shape in enumerate(shapes)]
        small, large = (best_time(lambda p=p: examine(CONTRACT, [Source(p)]), 2)[0] for p in paths)
        names = [f"{rows:,} x {markers:,} markers" for rows, markers in shapes]
        report(f"examine {names[0]}", small, f"the same on {names[1]}", large)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(cohort(Path(scratch, "start.csv"), 100, 5))  # start-up is not timed
        for benchmark in (wide, tall, growth):
            benchmark(Path(scratch))
