"""Plain Great Expectations: an expectation per column and rule. Argument: FILE."""

import os
import sys

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
import pandas as pd

table, expect = pd.read_csv(sys.argv[1]), gx.expectations
rules = [
    expect.ExpectColumnValuesToBeUnique(column="id"),
    expect.ExpectColumnValuesToBeInSet(column="y", value_set=[0, 1]),
]
for name in table.columns[3:]:
    rules.append(expect.ExpectColumnValuesToBeBetween(column=name, min_value=-9, max_value=9))
    rules.append(expect.ExpectColumnValuesToNotBeNull(column=name, mostly=0.9))
asset = gx.get_context(mode="ephemeral").data_sources.add_pandas("cohort").add_dataframe_asset("table")
batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": table})
assert batch.validate(gx.ExpectationSuite("rules", expectations=rules)).success
