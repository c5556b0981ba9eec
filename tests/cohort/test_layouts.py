import numpy as np
import pytest

from markerlab.errors import DataError, PlanError
from tests.cohort.files import MARKERS, cohort, contract, found, intake, written

ACROSS = MARKERS + "layout: {samples: columns, id: id, sample_sheet: {file: samples.csv, by: id}}"
LONG = MARKERS + "layout: {long: {by: id, name: peak, value: height, prefix: m}}"


def test_a_sample_sheet_is_joined_by_id_whatever_its_order():
    written("id,y\nB,1\nA,0\n", "samples.csv")
    read = cohort(",A,B\nm1,1,2\nm2,3,4\n", ACROSS)
    assert (list(read.subjects), list(read.level)) == (["A", "B"], [0, 1])
    assert read.table.values.tolist() == [[1, 3], [2, 4]]


def test_each_fault_of_a_joined_table_is_placed_in_its_own_file():
    written("id,y\nB,1\nX,0\nA,7\n", "samples.csv")
    places = {
        f.code: (f.file, list(f.rows), list(f.under))
        for f in intake(",A,B,C\nm1,1,2,3\nm2,3,x,5\n", ACROSS).findings
    }
    assert places == {
        "unmatched_row": ("site.csv", [1], ["C"]),
        "not_a_number": ("site.csv", [3], ["B"]),
        "unused_row": ("samples.csv", [3], []),
        "unknown_level": ("samples.csv", [4], []),
    }


def test_a_sample_that_the_sheet_lists_twice_is_not_given_either_outcome():
    written("id,y\nA,1\nA,0\n", "samples.csv")
    assert ("repeated_id", "id", [2, 3]) in found(",A\nm1,1\n", ACROSS)


def test_a_join_by_position_needs_equal_counts():
    rules = MARKERS + "layout: {sample_sheet: {file: '{stem}.labels', header: [y], by: position}}"
    written("1\n0\n", "site.labels")
    assert list(cohort("id,m1\nA,1\nB,2\n", rules).level) == [1, 0]
    with pytest.raises(DataError, match="cannot be joined by position"):
        intake("id,m1\nA,1\nB,2\nC,3\n", rules)


def test_a_contract_cannot_reach_outside_the_data_files_folder():
    with pytest.raises(PlanError, match="data file's folder"):
        contract("layout: {sample_sheet: {file: ../other.csv, by: id}}")


def test_a_long_table_is_widened_and_an_unlisted_measurement_is_missing():
    read = cohort("id,y,peak,height\nA,0,1,5\nB,1,2,7\nA,0,2,6\n", LONG)
    assert read.features == ("m1", "m2")
    np.testing.assert_array_equal(read.table.values, [[5, 6], [np.nan, 7]])


def test_a_long_tables_repeats_conflicts_and_bad_cells_have_their_own_rows():
    assert found("id,y,peak,height\nA,0,1,5\nA,1,2,x\nB,1,1,7\nB,1,1,8\nB,1,2,8\n", LONG) == [
        ("repeated_measurement", "peak", [4, 5]),
        ("conflicting_values", "y", [3]),
        ("not_a_number", "m2", [3]),
    ]


@pytest.mark.parametrize("rules", [ACROSS, LONG])
def test_a_file_with_a_row_per_sample_is_always_accepted(rules):
    assert cohort("id,y,m1\nA,0,5\n", rules).table.values.tolist() == [[5]]


def test_files_of_one_name_in_two_folders_are_two_sites():
    read = cohort({"north/data.csv": "id,y,m1\n1,0,5\n", "south/data.csv": "id,y,m1\n1,1,6\n"})
    assert (read.sites, len(read.subjects)) == (("north", "south"), 2)
