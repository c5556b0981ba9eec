import numpy as np
import pandas as pd
import pytest
from pytest import approx

from markerlab.cohort.inputs import open_inputs, read_cohort, read_inputs
from markerlab.cohort.sheet import Sheet
from markerlab.cohort.source import Source
from markerlab.errors import DataError, PlanError
from tests.cohort.files import cohort, contract, found, intake, written

SITES = """
columns:
  glucose: {unit: mg/dL, molar_mass: 180.156, max: 600}
  fever: {unit: degC}
  sex: {type: category, levels: [F, M]}
sites:
  Leeds:
    missing: [-99]
    columns:
      y: {recode: {benign: 0, cancer: 1}}
      glucose: {named: GLU, unit: mmol/L}
      fever: {unit: degF}
      sex: {recode: {1: M, 2: F}}
"""
LEEDS = "id,y,GLU,fever,sex\nA,cancer,5.5,98.6,1\nB,benign,-99,212,2\n"
EXPECTED = [[99.0858, 37, 1], [np.nan, 100, 0], [-99, 37, 0]]


def test_a_sites_names_codes_and_units_become_the_contracts_and_other_sites_are_left_alone():
    read = cohort({"leeds.csv": LEEDS, "york.csv": "id,y,glucose,fever,sex\nA,0,-99,37,F\n"}, SITES)
    np.testing.assert_array_equal(read.table.values, EXPECTED)
    assert list(read.level) == [1, 0, 0]


def test_the_sites_of_one_file_are_harmonised_each_by_its_own_rules():
    text = "id,at,y,GLU,glucose,fever,sex\nA,Leeds,cancer,5.5,,98.6,1\n"
    text += "A,York,0,,-99,37,F\nB,Leeds,benign,-99,,212,2\n"
    np.testing.assert_array_equal(cohort(text, SITES + "site: at").table.values[[0, 2, 1]], EXPECTED)


def test_a_range_is_checked_after_conversion_and_under_the_sites_own_heading():
    assert found({"leeds.csv": LEEDS.replace("5.5", "100")}, SITES) == [("above_max", "GLU", [2])]


def test_a_site_with_a_near_name_is_not_read_without_its_rules():
    assert ("unlisted_site", "", []) in found(
        {"leeds_2025.csv": "id,y,glucose,fever,sex\nA,0,5,37,F\n"}, SITES
    )


def test_scoring_harmonises_alike_and_never_guesses_whose_units_a_file_has():
    rules, names = contract(SITES), ["fever"]

    def scored(name, text):
        return read_inputs(open_inputs(Source(written(text, name)), rules, names, ["york"]), rules, names)

    assert scored("leeds.csv", "fever\n98.6\n").table.values.tolist() == [[37]]
    assert scored("york.csv", "fever\n38\n").table.values.tolist() == [[38]]
    assert scored("new.csv", "site,fever\nLeeds,212\nHull,38\n").table.values.tolist() == [[100], [38]]
    with pytest.raises(DataError, match="does not name its site"):
        scored("new.csv", "fever\n98.6\n")


def test_results_beyond_a_detection_limit_follow_the_rule_and_are_never_missing():
    text = "id,y,m\nA,0,<0.5\nB,0,<LOD\nC,1,n.d.\nD,1,>1000\nE,1,\nF,1,3\n"
    assert found(text) == [("detection_limit", "m", [2, 3, 4, 5])]
    assert found(text, "columns: {m: {detection: {use: half}}}") == [("detection_limit", "m", [3, 4])]
    result = intake(text, "columns: {m: {min: 0.2, detection: {limit: 0.2}}}")
    np.testing.assert_array_equal(result.cohort.table.column("m"), [0.25, 0.1, 0.1, 1000, np.nan, 3])
    assert result.censored == 4


def test_a_stated_limit_is_in_the_sites_unit_and_the_contracts_limit_in_its_own():
    rules = "columns: {m: {unit: mg/L, detection: {limit: 4}}}\nsites: {site: {columns: {m: {unit: g/L}}}}"
    assert list(cohort("id,y,m\nA,0,<0.5\nB,1,<LOD\n", rules).table.column("m")) == [250, 2]


def test_an_alias_fills_its_column_and_may_not_contradict_it():
    rules = "columns: {DIBEV: {aliases: [DIBEV1]}}"
    years = {"2015.csv": "id,y,DIBEV\nA,0,1\n", "2017.csv": "id,y,DIBEV1\nA,0,2\n"}
    assert list(cohort(years, rules).table.column("DIBEV")) == [1, 2]
    assert found("id,y,DIBEV,DIBEV1\nA,0,1,\nB,0,,2\nC,0,1,2\n", rules) == [
        ("conflicting_values", "DIBEV1", [4])
    ]


def test_synonyms_are_summed_over_those_that_were_seen():
    rules = "groups: {vocs: {match: '*'}}\nmerge: {acetone: [propanone, dimethyl ketone]}"
    read = cohort("id,y,propanone,dimethyl ketone,benzene\nA,0,1,2,9\nB,0,,2,9\nC,1,,,9\n", rules)
    assert read.features == ("benzene", "acetone")
    np.testing.assert_array_equal(read.table.column("acetone"), [3, 2, np.nan])


def test_scoring_subtracts_the_background_and_refuses_a_row_that_has_none():
    rules = contract(
        "groups: {vocs: {match: 'm*'}}\nbackground: {column: kind, one_of: air, pair_by: day, subtract: vocs}"
    )
    frame = pd.DataFrame(
        {"kind": ["air", "breath", "air", "breath"], "day": [1, 1, 1, 2], "m1": [1, 10, 3, 7]}
    )
    inputs = read_inputs(Sheet.of_frame(frame), rules, ["m1"])
    np.testing.assert_array_equal(inputs.table.column("m1"), [8, np.nan])
    assert list(inputs.faults) == [1] and "no_background" in inputs.faults[1][0]
    with pytest.raises(DataError, match="'day'"):
        read_inputs(Sheet.of_frame(frame.drop(columns="day")), rules, ["m1"])


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("op: sum, of: [a, b]", [10, None]),
        ("op: sum, of: [a, b], skip_missing: true", [10, 3]),
        ("op: mean, of: [a, b], skip_missing: true", [5, 3]),
        ("op: product, of: [a, b]", [16, None]),
        ("op: min, of: [a, b], skip_missing: true", [2, 3]),
        ("op: max, of: [a, b]", [8, None]),
        ("op: difference, of: [a, b]", [6, None]),
        ("op: ratio, of: [a, b], times: 100, clip: [0, 250]", [250, None]),
        ("op: log, of: a", [2.0794415, 1.0986123]),
        ("of: a, map: {8: 0, 3: null}", [0, None]),
        ("op: flag, where: [{column: a, min: 3}, {column: b, one_of: 2}]", [1, None]),
        ("op: flag, where: [{column: a, min: 4}, {column: b, one_of: 2}]", [1, 0]),
    ],
)
def test_each_operation(rule, expected):
    rules = f"columns: {{a: {{role: source}}, b: {{role: source}}}}\nderived: {{d: {{{rule}}}}}"
    table = cohort("id,y,a,b\nA,0,8,2\nB,1,3,\n", rules).table
    assert table.names == ("d",) and table.column("d") == approx(np.array(expected, float), nan_ok=True)


def test_a_zero_divisor_is_a_finding_and_not_a_gap():
    rules = "columns: {a: {}, b: {}}\nderived: {d: {op: ratio, of: [a, b]}}"
    assert found("id,y,a,b\nA,0,8,0\nB,1,3,1\n", rules) == [("undefined_value", "d", [2])]


def test_inclusion_counts_each_step_checks_only_what_it_keeps_and_hides_no_slip():
    rules = """
columns: {age: {}, m: {}}
include:
  - {reason: control sample, column: kind, none_of: QC}
  - {reason: child, column: age, min: 18}
"""
    text = "id,y,kind,age,m\nQ,QC,QC,,x\nA,0,person,9,1\nB,1,person,40,2\nC,,person,50,3\n"
    assert list(cohort(text, rules).left_out.items()) == [
        ("control sample", 1),
        ("child", 1),
        ("blank outcome", 1),
    ]
    assert ("not_a_number", "age", [3]) in found(text.replace(",9,", ",4O,"), rules)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("columns: {a: {unit: mg}}\nsites: {L: {columns: {a: {unit: mL}}}}", "line 5.*cannot be converted"),
        ("columns: {age: {}}\nsites: {L: {columns: {aeg: {factor: 2}}}}", "Did you mean 'age'"),
        ("columns: {a: {}}\nderived: {d: {of: y}}", "is the outcome"),
        ("columns: {a: {}}\nderived: {d: {of: e}, e: {of: a}}", "not derived yet"),
        ("columns: {a: {}}\nderived: {d: {of: 'a + 1'}}", "not under `columns`"),
        ("columns: {a: {}}\nderived: {d: {op: ratio, of: a}}", "takes 2 columns"),
        ("columns: {a: {}, A: {}}", "already under `columns`"),
        ("columns: {a: {max: .nan}}", "number"),
        ("include: [{reason: r, column: y, one_of: 2}]", "not a level"),
    ],
)
def test_a_contract_that_cannot_be_meant_is_refused(rules, message):
    with pytest.raises(PlanError, match=message):
        contract(rules)


def test_a_groups_unit_holds_for_a_renamed_member_and_for_every_copy_of_the_contract():
    rules = """
groups: {markers: {match: 'm*', unit: mg}}
sites: {leeds: {columns: {markers: {unit: g}, m2: {named: second}}}}
"""
    assert cohort({"york.csv": "id,y,m1,m2\nA,0,1,2\n"}, rules).table.values.tolist() == [[1, 2]]
    years = {"2024/leeds.csv": "id,y,m1,second\nA,0,1,2\n", "2025/leeds.csv": "id,y,m1,second\nB,1,3,4\n"}
    assert cohort(years, rules).table.values.tolist() == [[1000, 2000], [3000, 4000]]


def test_a_file_to_validate_on_must_name_its_site_where_units_differ():
    rules = contract("columns: {a: {unit: mg}}\nsites: {leeds: {columns: {a: {unit: ug}}}}\n")
    path = written("id,y,a\nA,0,1000\nB,1,2000\n", "ours.csv")
    with pytest.raises(DataError, match="does not name its site"):
        read_cohort(path, None, rules, ["a"])
    labelled = written("id,y,a,site\nA,0,1000,leeds\nB,1,2000,leeds\n", "theirs.csv")
    for read in (read_cohort(path, "leeds", rules, ["a"]), read_cohort(labelled, None, rules, ["a"])):
        assert (read.sites, read.table.column("a").tolist()) == (("leeds",), [1, 2])


def test_rows_without_an_id_each_keep_their_place_in_the_answer():
    sheet = Sheet.of_frame(pd.DataFrame({"id": ["", "A", "", "A"], "a": [1, 2, 3, 4]}))
    inputs = read_inputs(sheet, contract("columns: {a: {}}\n"), ["a"])
    assert (list(inputs.subjects), sorted(inputs.faults)) == (["", "A", ""], [0, 2])
