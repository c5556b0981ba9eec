"""Great Expectations: the suite that judges a cohort, and a contract as a suite for use elsewhere.

An expectation costs milliseconds whatever it looks at, so the judging suite has one per rule, not per column.
"""

import logging
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import pandas as pd

from markerlab.cohort.contract import Contract
from markerlab.cohort.findings import CODES, ERRORS
from markerlab.cohort.rules import Column


@cache
def _library() -> Any:
    """Imported late: it takes seconds, and scoring does without it."""
    shown = warnings.showwarning
    import great_expectations

    if warnings.showwarning is not shown:  # it diverts all of the process's warnings to a silent log
        logging.captureWarnings(False)
    return great_expectations


def validate(frame: pd.DataFrame, suite: Any) -> Any:
    gx = _library()
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")  # one per call: a shared one mixes threads' results
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("cohort").add_dataframe_asset("table")
    return asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame}).validate(suite)


def _suite(contract: Contract, expectations: list[Any]) -> Any:
    gx = _library()
    return gx.ExpectationSuite(f"{contract.name} version {contract.version}", expectations=expectations)


def judge(contract: Contract, summary: pd.DataFrame) -> dict[str, Any]:
    """The verdict, as JSON that holds no cell value."""
    expectations = _library().expectations
    suite = _suite(contract, [expectations.ExpectColumnMaxToBeBetween(column=c, max_value=0) for c in ERRORS])
    result = validate(summary, suite)
    passed = {one.expectation_config.kwargs["column"]: bool(one.success) for one in result.results}
    return {
        "suite": suite.name,
        "success": bool(result.success),
        "rules": dict(sorted(passed.items())),
        "findings": {code: count for code in CODES if (count := int(summary[code].sum()))},
    }


def _expectations(name: str, rule: Column) -> Iterator[Any]:
    expect = _library().expectations
    if rule.required:
        yield expect.ExpectColumnToExist(column=name)
    if rule.levels:
        yield expect.ExpectColumnValuesToBeInSet(column=name, value_set=list(rule.levels))
    if (rule.min, rule.max) != (None, None):
        yield expect.ExpectColumnValuesToBeBetween(column=name, min_value=rule.min, max_value=rule.max)
    if rule.max_missing < 1 or (rule.required and rule.role == "feature"):
        # A range passes an empty column, so one value at least is asked for.
        yield expect.ExpectColumnValuesToNotBeNull(
            column=name, mostly=max(round(1 - rule.max_missing, 12), 1e-9)
        )


def export_suite(contract: Contract, names: Sequence[str]) -> Any:
    """One expectation per column and rule, for a harmonised table in which levels are text and gaps null.

    Groups are spelled out for those of `names` that they claim.
    """
    expect = _library().expectations
    rules = contract.rules(names) | contract.needs([contract.outcome.column])
    found = [one for name, rule in rules.items() for one in _expectations(name, rule)]
    keys = dict.fromkeys([*contract.subject, *filter(None, [contract.site])])
    found += [expect.ExpectColumnValuesToNotBeNull(column=name) for name in keys]
    unique = [*contract.unique, *filter(None, [contract.site])] if contract.unique else []
    if len(unique) > 1:
        found.append(expect.ExpectCompoundColumnsToBeUnique(column_list=unique))
    elif unique:
        found.append(expect.ExpectColumnValuesToBeUnique(column=unique[0]))
    return _suite(contract, found)
