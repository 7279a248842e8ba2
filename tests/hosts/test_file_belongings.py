"""What the user has put on one of xlnn's sheets outlasts its renewal."""

import copy

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table
from support.books import broken_rules, data_book, edit, parts, report, run, sheet_names, value
from support.tools import convert, schema_errors

OWN = "xl/worksheets/sheet2.xml"


@pytest.fixture
def path(tmp_path):
    run(data_book(tmp_path / "book.xlsx"))
    return tmp_path / "book.xlsx"


def change(path, more=None, **cells):
    book = openpyxl.load_workbook(path)
    for address, content in cells.items():
        book["NNP_Output"][address] = content
    if more:
        more(book["NNP_Output"])
    book.save(path)


def test_cells_are_carried_from_outside_the_area_and_from_its_empty_places(path):
    cells = {"T1": "a <note> & more", "AB12": "=B5*2", "D5": "beside", "D7": 4.5, "C12": True, "A900": "under"}
    change(path, lambda sheet: setattr(sheet["T1"], "font", Font(italic=True)), **cells)
    for figure in (2.0, 3.0):
        assert run(path, report(figure, rows=60)) == []
    sheet = openpyxl.load_workbook(path)["NNP_Output"]
    assert {address: sheet[address].value for address in cells} == cells
    assert (sheet["T1"].font.i, sheet["B5"].value, sheet["B12"].value) == (True, 3, 3)
    assert broken_rules(path) == []


def test_a_cell_that_the_new_sheet_grows_over_is_kept_on_the_old_sheet(path):
    change(path, lambda sheet: setattr(sheet.sheet_properties, "codeName", "Results"), A50="mine", T1="fits")
    (note,) = run(path, report(2.0, rows=60))
    assert "A50" in note
    assert "'NNP_Output (kept)'" in note
    assert (value(path, "NNP_Output (kept)", 49, 0), value(path, "NNP_Output (kept)", 4, 1)) == ("mine", 1)
    assert (value(path, "NNP_Output", 49, 0), value(path, "NNP_Output", 0, 19)) == (39, "fits")
    assert broken_rules(path) == []

    change(path, A200="again")
    run(path, report(rows=300))
    assert run(path) == []
    assert sheet_names(path) == ["Data", "NNP_Output", "NNP_Output (kept)", "NNP_Output (kept 2)"]
    assert value(path, "NNP_Output (kept)", 49, 0) == "mine"


@given(
    st.dictionaries(st.tuples(st.integers(20, 70), st.integers(1, 28)), st.integers(1000, 9999), max_size=12),
    st.lists(st.integers(1, 70), min_size=1, max_size=3),
)
@settings(max_examples=15)
def test_no_typed_cell_is_ever_lost(tmp_path_factory, typed, lengths):
    run(path := data_book(tmp_path_factory.mktemp("typed") / "book.xlsx"))
    change(path, lambda sheet: [sheet.cell(*place, number) for place, number in typed.items()])
    for rows in lengths:
        run(path, report(rows=rows))
    book = openpyxl.load_workbook(path)
    assert all(any(sheet.cell(*place).value == number for sheet in book) for place, number in typed.items())
    assert broken_rules(path) == []


def test_a_copy_of_xlnns_cell_is_not_lost_once_the_area_has_grown_around_it(path):
    change(path, lambda sheet: setattr(sheet["E60"], "font", copy.copy(sheet["B5"].font)), E60=99)
    assert run(path, report(rows=80)) == run(path, report(rows=80)) == []
    assert value(path, "NNP_Output", 59, 4) == 99


def test_a_cell_added_in_xlnns_own_format_is_not_lost(path):
    change(path, lambda sheet: setattr(sheet["B16"], "font", copy.copy(sheet["B15"].font)), B16="=SUM(B11:B15)")
    assert run(path) == []
    assert openpyxl.load_workbook(path)["NNP_Output"]["B16"].value == "=SUM(B11:B15)"


def test_a_shared_formula_is_never_parted_from_its_text(path):
    shared = (
        '<row r="50"><c r="A50"><f t="shared" ref="A50:T50" si="0">A1</f></c>'
        '<c r="T50"><f t="shared" si="0"/></c></row></sheetData>'
    )
    edit(path, OWN, "</sheetData>", shared)
    assert run(path) == []
    assert openpyxl.load_workbook(path)["NNP_Output"]["T50"].value == "=T1"
    assert len(run(path, report(rows=60))) == 1
    book = openpyxl.load_workbook(path)
    assert (book["NNP_Output"]["T50"].value, book["NNP_Output (kept)"]["T50"].value) == (None, "=T1")


def furnish(sheet):
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 11, 2, 15))
    sheet.add_chart(chart, "M10")
    sheet["B5"].comment = Comment("Check this", "Ann")
    sheet["T1"].hyperlink = "https://example.invalid/page"
    sheet.merge_cells("T3:V3")
    sheet.column_dimensions["T"].width = 40
    sheet.add_data_validation(DataValidation(type="list", formula1='"a,b"', sqref="T4"))
    sheet.conditional_formatting.add("T5:T9", CellIsRule(operator="equal", formula=["1"], font=Font(strike=True)))
    sheet.oddFooter.center.text = "Draft"
    sheet.protection.sheet = True


@pytest.mark.parametrize("saved_by", [lambda path: path, convert], ids=["openpyxl", "LibreOffice"])
def test_charts_comments_links_and_rules_stay_on_the_sheet(path, saved_by):
    change(path, furnish)
    path = saved_by(path)
    errors = {text for _, text in schema_errors(path)}
    for sheet in (report(2.0), report(chart=False), report(3.0, rows=9)):
        assert run(path, sheet) == []
        assert broken_rules(path) == []
    sheet = openpyxl.load_workbook(path)["NNP_Output"]
    assert sorted(type(chart).__name__ for chart in sheet._charts) == ["BarChart", "ScatterChart"]
    assert sheet["B5"].comment.text == "Check this"
    assert sheet["T1"].hyperlink.target == "https://example.invalid/page"
    assert "T3:V3" in sheet.merged_cells
    assert sheet.column_dimensions["T"].width == pytest.approx(40, abs=1)
    assert [str(rule.sqref) for rule in sheet.data_validations.dataValidation] == ["T4"]
    assert sorted(str(rules.sqref) for rules in sheet.conditional_formatting) == ["B11:B19", "T5:T9"]
    assert (sheet.oddFooter.center.text, sheet.protection.sheet) == ("Draft", True)
    assert {text for _, text in schema_errors(path)} <= errors


def test_one_of_xlnns_charts_that_the_user_has_given_other_data_is_theirs(path):
    edit(path, "xl/charts/chart1.xml", "NNP_Output!$B$11:$B$15", "Data!$A$2:$A$3")
    run(path)
    assert len(openpyxl.load_workbook(path)["NNP_Output"]._charts) == 2


def test_a_table_stays_with_the_old_sheet(path):
    change(path, lambda sheet: sheet.add_table(Table(displayName="Mine", ref="T1:T2")), T1="Heading", T2=5)
    before = parts(path)
    (note,) = run(path)
    assert "a table" in note
    assert list(openpyxl.load_workbook(path)["NNP_Output (kept)"].tables) == ["Mine"]
    assert parts(path)["xl/tables/table1.xml"] == before["xl/tables/table1.xml"]
    assert broken_rules(path) == []


def test_a_marker_whose_cells_were_deleted(path):
    change(path, T1="mine")
    edit(path, "xl/workbook.xml", 'localSheetId="1">NNP_Output!$A$1', 'localSheetId="1">NNP_Output!#REF!')
    assert run(path, report(2.0)) == []
    assert (value(path, "NNP_Output", 0, 19), value(path, "NNP_Output", 4, 1)) == ("mine", 2)
