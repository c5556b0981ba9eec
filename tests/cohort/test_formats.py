import datetime
import gzip
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from markerlab.cohort.cells import parse_numbers, read_number
from markerlab.cohort.sheet import read_sheet
from markerlab.cohort.sheet.text import text_column
from markerlab.errors import DataError
from tests.cohort.files import MARKERS, cohort, found, intake, written

FRAME = pd.DataFrame(
    {"id": ["007", "7", "Zoë"], "y": [0, 1, 1], "m1": [1234.5, np.nan, -0.1], "m2": [1, 2, 3]}
)
CSV = FRAME.to_csv(index=False)


def assert_is_the_frame(read):
    assert (list(read.subjects), list(read.level)) == (list(FRAME.id), list(FRAME.y))
    np.testing.assert_array_equal(read.table.values, FRAME[["m1", "m2"]])


def write_ods(path):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        number = "" if np.isnan(value) else f' office:value-type="float" office:value="{value}"'
        return f"<table:table-cell{number}/>"

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in [list(FRAME), *FRAME.values]
    )
    # LibreOffice pads a sheet to its full size like this.
    rows += '<table:table-row table:number-rows-repeated="1048000">'
    rows += '<table:table-cell table:number-columns-repeated="1024"/></table:table-row>'
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path := Path("site.xlsx"))
    return path


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv.gz", lambda path: path.write_bytes(gzip.compress(CSV.encode()))),
        ("a.XLSX", lambda path: FRAME.to_excel(path, index=False, engine="openpyxl")),
        ("a.ods", write_ods),
        ("a.parquet", lambda path: FRAME.set_axis([5, 3, 9]).astype({"id": "category"}).to_parquet(path)),
        ("a.sav", lambda path: pyreadstat.write_sav(FRAME, path, variable_value_labels={"y": {0: "no"}})),
        ("a.dta", lambda path: FRAME.to_stata(path, write_index=False, version=118)),
        ("a.xpt", lambda path: pyreadstat.write_xport(FRAME, path)),
    ],
)
def test_each_format_gives_the_same_cohort_and_a_damaged_file_a_message(name, write):
    write(path := Path(name))
    assert_is_the_frame(cohort(path))
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(DataError, match=name):
        intake(path)


def test_an_spss_portable_file_is_read_though_it_has_its_names_in_capitals():
    pyreadstat.write_por(FRAME.assign(id=["007", "7", "Zoe"]), "a.por")  # the format has no accents
    read = cohort(Path("a.por"))
    assert (list(read.subjects), list(read.level)) == (["007", "7", "Zoe"], list(FRAME.y))
    np.testing.assert_array_equal(read.table.values, FRAME[["m1", "m2"]])


@pytest.mark.parametrize(
    "content",
    [
        *(CSV.encode(encoding) for encoding in ("utf-8-sig", "cp1252", "utf-16")),
        *(FRAME.to_csv(index=False, sep=separator) for separator in ";\t|"),
        *(CSV.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n  \n", "\n,,,\n")),
        FRAME.to_csv(index=False, sep=";", decimal=","),
        FRAME.to_csv(index=False, sep=";", decimal=",").replace("1234,5", "1.234,5"),
        FRAME.to_csv(index=False, quoting=1).replace(",", ", "),
        FRAME.to_csv(index=False, sep=" ", na_rep="NA").replace(" ", "   "),
        FRAME.to_csv(sep="\t").removeprefix("\t"),
        CSV.strip(),
        CSV.replace("id,y,m1,m2", "ID , Y,m1,m2"),
        CSV.replace("ë", "e\u0308").replace("-", "\u2212").replace("1234.5", '"1,234.5"'),
        "Export of 2 January, by the lab\n\n" + CSV,
        "patient,patient,markers,markers\n" + CSV,
        "sep=;\n" + CSV.replace(",", ";"),
    ],
)
def test_text_is_read_as_people_save_it(content):
    assert_is_the_frame(cohort(content, MARKERS + "missing: ['', NA]"))


@pytest.mark.parametrize(
    ("text", "plain", "with_comma", "with_point"),
    [
        ("12,5", 12.5, 12.5, 12.5),
        ("0,125", 0.125, 0.125, 0.125),
        ("1,234", None, 1.234, 1234),
        ("1.234", 1.234, None, 1.234),
        ("1\u00a0234,5", 1234.5, 1234.5, 1234.5),
        ("1,234,567", 1234567, 1234567, 1234567),
        *((text, None, None, None) for text in ("1,2,3", "10²", "(5)", "5-", "1_000", "0x10", "inf", "1 2")),
    ],
)
def test_a_number_is_read_only_where_it_has_one_meaning(text, plain, with_comma, with_point):
    for decimal, expected in ((None, plain), (",", with_comma), (".", with_point)):
        (value,), (unreadable,) = parse_numbers(text_column([text]), [""], decimal)
        assert (None if unreadable else value) == expected


@given(
    st.lists(st.text("0123456789.,-e <NA", max_size=6), min_size=1, max_size=6), st.sampled_from([None, ","])
)
def test_a_cell_reads_the_same_alone_as_in_any_column(cells, decimal):
    together = parse_numbers(text_column(cells), ["NA"], decimal)[0]
    alone = np.array([read_number(cell, decimal) for cell in cells])
    np.testing.assert_array_equal(together, np.where(np.isfinite(alone), alone, np.nan))


@given(
    st.lists(
        st.tuples(st.text('ab,;"\n é', max_size=5), st.floats(allow_infinity=False)), min_size=1, max_size=5
    )
)
def test_whatever_pandas_writes_is_read_back(rows):
    frame = pd.DataFrame(rows, columns=["note", "m"]).assign(id="P")
    sheet = read_sheet(written(frame), expected=["note", "m", "id"])
    assert sheet.cells(["note"]).to_pylist() == [note.strip() for note in frame.note]
    np.testing.assert_array_equal(parse_numbers(sheet.column("m"), [])[0], frame.m)


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    text = 'Title\n\nid,y,m1,note\n1,0,1,"two\nlines"\n \n\n2,1,high,\n'
    assert found(text, MARKERS + "ignore: note") == [("not_a_number", "m1", [7])]
    path = workbook(Notes=[["Sent by the lab"]], Data=[[], [None, "id", "y", "m1"], [None, 1, 0, "#DIV/0!"]])
    (finding,) = intake(path).findings
    assert str(finding).startswith("site.xlsx, sheet 'Data', column 'm1', row 3 ('#DIV/0!')")


def test_of_two_sheets_that_fit_neither_is_guessed():
    path = workbook(A=[["id", "y", "m1"], [1, 0, 5]], B=[["id", "y", "m1"], [1, 0, 6]])
    with pytest.raises(DataError, match="more than one sheet"):
        intake(path)
    assert cohort(path, MARKERS + "layout: {sheet: b}").table.values.tolist() == [[6]]


def test_genes_that_excel_made_dates_are_named_and_never_guessed():
    genes = "groups: {genes: {match: '*'}}"
    assert found("id,y,TP53,1-Mar,2-Sep\n1,0,1,2,3\n", genes) == [
        ("date_header", "1-Mar", []),
        ("date_header", "2-Sep", []),
    ]
    path = workbook(Data=[["id", "y", datetime.date(2024, 3, 1)], [1, 0, 5]])
    assert found(path, genes) == [("date_header", "2024-03-01", [])]


def test_a_quotation_mark_that_never_closes_does_not_swallow_the_rows_below():
    with pytest.raises(DataError, match="row 2: a quotation mark"):
        intake('id,y,m1,note\n1,0,1,"open\n2,1,2,x\n3,1,2,x\n')


def test_a_row_of_totals_is_no_subject():
    assert found("id,y,m1\n1,0,1\n2,1,2\nTotal,1,3\n") == [("summary_row", "id", [4])]


def test_a_workbook_of_numbers_typed_with_commas_is_read_and_a_doubtful_one_is_asked_about():
    rows = [["id", "y", "m1"], [1, 0, "12,5"], [2, 1, "2,388"], [3, 1, 1.234]]
    assert list(cohort(workbook(Data=rows)).table.column("m1")) == [12.5, 2.388, 1.234]
    (finding,) = intake(workbook(Data=[rows[0], *rows[2:]])).findings
    assert "`decimal`" in finding.remedy and list(finding.rows) == [2]


def test_a_table_that_is_parsed_in_pieces_keeps_its_order(monkeypatch):
    monkeypatch.setattr("markerlab.cohort.parsing._CELLS_AT_ONCE", 1)
    assert_is_the_frame(cohort(CSV))
