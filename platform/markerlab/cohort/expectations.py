"""The Great Expectations suite that judges a cohort from its per-column summary.

An expectation costs milliseconds whatever it looks at, so the suite has one per rule, not one per column.
"""

from typing import Any

import pandas as pd

from markerlab.cohort.contract import Contract
from markerlab.cohort.findings import CODES


def judge(contract: Contract, summary: pd.DataFrame) -> dict[str, Any]:
    """The verdict, as JSON that holds no cell value."""
    import great_expectations as gx  # takes seconds, and scoring does without it
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")  # one per call: a shared one mixes threads' results
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    expectations = [gx.expectations.ExpectColumnMaxToBeBetween(column=code, max_value=0) for code in CODES]
    suite = gx.ExpectationSuite(f"{contract.name} version {contract.version}", expectations=expectations)
    asset = context.data_sources.add_pandas("cohort").add_dataframe_asset("summary")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": summary})
    result = batch.validate(suite)
    passed = {one.expectation_config.kwargs["column"]: bool(one.success) for one in result.results}
    return {"suite": suite.name, "success": bool(result.success), "rules": dict(sorted(passed.items()))}
