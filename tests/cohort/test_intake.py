from pathlib import Path

import numpy as np
import pytest

from markerlab.cohort.contract import Contract
from markerlab.cohort.expectations import judge
from markerlab.cohort.intake import Source, examine
from markerlab.errors import DataError

CONTRACT = """
name: test
subject: id
site: site
outcome: {column: y, levels: [no, yes]}
columns:
  age: {min: 18, max: 110, missing: [0], max_missing: 0.5}
  smoking: {type: category, levels: [None, 1]}
"""
HEADER = "id,site,y,age,smoking\n"


def intake(text, contract=CONTRACT):
    Path("contract.yaml").write_text(contract)
    Path("site.csv").write_text(text, "utf-8")
    return examine(Contract.load(Path("contract.yaml")), [Source(Path("site.csv"))])


def test_text_stays_text_and_sites_may_share_an_id():
    cohort = intake(HEADER + "007,NA,no,50,None\n7,NA,YES,0.0,1.0\n7,B,no,61,\n").cohort
    assert (list(cohort.subjects), cohort.sites, list(cohort.level)) == (
        ["007", "7", "7"],
        ("B", "NA"),
        [0, 1, 0],
    )
    np.testing.assert_array_equal(cohort.table.values, [[50, 0], [np.nan, 1], [61, np.nan]])


def test_a_blank_outcome_is_left_out_and_counted():
    cohort = intake(HEADER + "1,A,,50,1\n2,A,yes,50,1\n").cohort
    assert (list(cohort.subjects), cohort.left_out["blank outcome"]) == (["2"], 1)


@pytest.mark.parametrize(
    ("text", "code", "place"),
    [
        (HEADER + "1,A,no,50,1\n\n2,A,no,high,1\n", "not_a_number", "column 'age', row 4"),
        (HEADER + "1,A,no,50,1\n2,A,no,inf,1\n", "not_a_number", "column 'age', row 3"),
        (HEADER + "1,A,no,5,1\n", "below_min", "column 'age', row 2"),
        (HEADER + "1,A,no,500,1\n", "above_max", "column 'age', row 2"),
        (HEADER + "1,A,maybe,50,1\n", "unknown_level", "column 'y', row 2"),
        (HEADER + "1,A,no,50,\n", "too_many_missing", "column 'smoking'"),
        (HEADER + "1,A,no,,1\n2,A,no,,1\n3,A,no,50,1\n", "too_many_missing", "column 'age'"),
        (HEADER + ",A,no,50,1\n", "blank_key", "column 'id', row 2"),
        (HEADER + "1,A,no,50,1\n1,A,yes,51,1\n", "two_outcomes", "rows 2 ('no'), 3 ('yes')"),
        (HEADER, "no_rows", "site.csv"),
        ("id,site,y,age\n1,A,no,50\n", "absent_column", "column 'smoking'"),
    ],
)
def test_each_breach_is_found_in_its_place_and_fails_great_expectations(text, code, place):
    result = intake(text)
    (finding,) = result.findings
    assert (finding.code, result.cohort) == (code, None) and place in str(finding)
    verdict = judge(Contract.load(Path("contract.yaml")), result.summary)
    assert not verdict["success"] and [rule for rule, passed in verdict["rules"].items() if not passed] == [
        code
    ]


def test_repeated_headers_are_refused_and_never_renamed():
    with pytest.raises(DataError, match=r"more than one column is named 101\."):
        intake("101,101,101.1\n1,2,3\n")


def test_a_row_with_too_many_cells_is_named():
    with pytest.raises(DataError, match="row 3"):
        intake(HEADER + "1,A,no,50,1\n2,A,no,50,5,1\n")


@pytest.mark.parametrize("first", ["", HEADER])
def test_a_contract_can_name_the_columns_of_a_file_without_a_header(first):
    cohort = intake(
        first + "1,A,no,50,1\n2,A,no,60,1\n", CONTRACT + "layout: {header: [id, site, y, age, smoking]}"
    ).cohort
    assert list(cohort.table.column("age")) == [50, 60]


def test_a_group_never_takes_the_outcome_or_an_ignored_column():
    contract = "{name: t, outcome: {column: y, levels: [0, 1]}, groups: {all: {match: '*'}}, ignore: ['n*']}"
    assert intake("a,y,note,b\n1,0,x,2\n", contract).cohort.features == ("a", "b")
