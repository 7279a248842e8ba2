"""xlnn knows its own cells and charts by their mark, and keeps what the user typed over them, in a saved workbook."""

import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference, ScatterChart, Series
from openpyxl.styles import Font
from support.books import broken_rules, data_book, edit, form, report, run, sheet_names
from support.tools import convert, schema_errors

import xlnn
from xlnn.hosts.file import FileHost
from xlnn.hosts.file.contents import Contents
from xlnn.jobs.on_files import run_on_file
from xlnn.report.render import charts, looks
from xlnn.report.render.blocks import Column, Formula, Sheet, Table
from xlnn.report.render.checksum import Checksum, codes_of

MADE_BY_1_0 = Path(__file__).with_name("made_by_1_0.xlsx")
"""Trained by xlnn 1.0 on a made-up table of Size, Town and Price. Never remake it."""
GAINED = {"NNP_Formula": 2, "NNP_Importance": 3}
"""The charts that it gains."""


@pytest.fixture
def path(tmp_path):
    return data_book(tmp_path / "book.xlsx")


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(MADE_BY_1_0, tmp_path))


def type_in(path, sheet, **cells):
    book = openpyxl.load_workbook(path)
    for address, content in cells.items():
        book[sheet][address] = content
    book.save(path)


def beside(sheet, label):
    return next(cell for column in sheet.columns for cell in column if cell.value == label).offset(0, 1)


def train(path):
    return [note for note in run_on_file("train", path, {})[1].notes if "place for" in note]


def chart_counts(path):
    return {sheet.title: len(sheet._charts) for sheet in openpyxl.load_workbook(path)}


def test_other_colours_change_nothing(old, monkeypatch):
    before = chart_counts(old) | GAINED
    monkeypatch.setattr(charts, "NAVY", "#1F3865")
    for style in looks.STYLES.values():
        monkeypatch.setitem(style, "font_color", "#1F3865")
    assert train(old) == train(old) == []
    book = openpyxl.load_workbook(old)
    for cell in (cell for sheet in book for row in sheet for cell in row):
        cell.font = Font(color="FF0000")
    beside(book["NNP_TestScore"], "RMSE").number_format = "0%"
    book.save(old)
    assert train(old) == []
    assert chart_counts(old) == before


def test_a_workbook_of_1_0_keeps_what_the_user_put_on_it(old):
    before, book = chart_counts(old) | GAINED, openpyxl.load_workbook(old)
    sheet, chart = book["NNP_ValidationScore"], BarChart()
    chart.add_data(Reference(sheet, 2, 7, 2, 9))
    sheet.add_chart(chart, "M10")
    sheet["C4"], sheet["CA1"] = "among", "beside"
    beside(sheet, "Chart").value, beside(sheet, "Lower limit").value = "Cumulative", 50
    beside(book["NNP_Formula"], "Size").value = 123
    book.save(old)
    for _ in range(2):
        assert train(old) == []
        assert chart_counts(old) == before | {sheet.title: before[sheet.title] + 1}
        book = openpyxl.load_workbook(old)
        sheet = book[sheet.title]
        assert (sheet["C4"].value, sheet["CA1"].value) == ("among", "beside")
        assert (beside(sheet, "Chart").value, beside(sheet, "Lower limit").value) == ("Cumulative", 50)
        assert beside(book["NNP_Formula"], "Size").value == 123


def test_the_calculator_keeps_its_entries_through_libreoffice_and_shows_no_stale_prediction(old):
    train(old)
    book = openpyxl.load_workbook(old)
    beside(book["NNP_Formula"], "Size").value, beside(book["NNP_Formula"], "Town").value = 123, "Cedar"
    beside(book["NN_Setup"], "hidden").value = "3"
    book.save(old)
    path = convert(old)
    assert train(path) == []
    assert beside(openpyxl.load_workbook(path, data_only=True)["NNP_Formula"], "Prediction: Price").value is None
    shown = beside(openpyxl.load_workbook(convert(path), data_only=True)["NNP_Formula"], "Prediction: Price").value
    row = pd.DataFrame({"Size": [123], "Town": ["Cedar"]})
    assert [shown] == pytest.approx(xlnn.load(path).predict(row).tolist())


def test_a_typed_limit_gives_way_to_a_new_setting(old):
    train(old)
    book = openpyxl.load_workbook(old)
    beside(book["NNP_ValidationScore"], "Lower limit").value, beside(book["NN_Setup"], "lower_limit").value = 50, 60
    book.save(old)
    (note,) = train(old)
    assert "Lower limit of Price: 50" in note
    assert beside(openpyxl.load_workbook(old)["NNP_ValidationScore"], "Lower limit").value == 60


@pytest.mark.parametrize("move", ["insert_rows", "delete_rows"])
def test_moved_rows_of_the_setup_sheet_cause_no_copy(old, move):
    train(old)
    book = openpyxl.load_workbook(old)
    sheet = book["NN_Setup"]
    beside(sheet, "Price").value = "Output"
    getattr(sheet, move)(beside(sheet, "Size").row)
    book.save(old)
    assert train(old) == train(old) == []
    assert [name for name in sheet_names(old) if name != "NNP_Importance"] == sheet_names(MADE_BY_1_0)


@pytest.mark.parametrize(
    ("address", "content"),
    [
        *(("B5", content) for content in (1.000001, -1, 0, "1", "=1", None)),
        *(("B6", content) for content in (2, "=B5*3", "=B5+2", "=ABS(B5*2)")),
        ("A1", "My report"),
        ("A11", 7),
    ],
)
def test_a_result_that_was_typed_over_is_kept(path, address, content):
    run(path)
    type_in(path, "NNP_Output", **{address: content})
    (note,) = run(path, report(2.0))
    assert "results that you changed" in note
    book = openpyxl.load_workbook(path)
    assert (book["NNP_Output (kept)"][address].value, book["NNP_Output"]["B5"].value) == (content, 2)
    assert run(path) == []


def test_rows_that_moved_leave_none_of_xlnns_cells_on_the_new_sheet(path):
    run(path)
    book = openpyxl.load_workbook(path)
    book["NNP_Output"].insert_rows(5)
    book["NNP_Output"]["T1"] = "mine"
    book.save(path)
    assert len(run(path)) == 1
    sheet = openpyxl.load_workbook(path)["NNP_Output"]
    assert (sheet["A7"].value, sheet["T1"].value) == (None, "mine")


@pytest.mark.parametrize("date1904", [False, True])
def test_saving_by_libreoffice_is_not_typing(tmp_path, date1904):
    rng = np.random.default_rng(0)
    texts = ["=1+1", " a  b ", "a\r\nb", "\x07", "_x0041_", "<&>", "😀", "007", "TRUE", "#N/A", "'a", "L" * 40_000]
    table = Table([])
    table.columns = [
        Column("Any size", rng.normal(size=3000) * 10.0 ** rng.integers(-30, 30, 3000)),
        Column("Odd", [*texts, True, False, None, np.nan, -0.0, 5e-324, 2**60]),
        Column("Gaps", np.array([1, np.nan, np.inf]), gap=None),
        Column("Days", np.array([45000.123456789, 2000]), looks.DATE_TIME),
        Column("Each", [0] * 20, formula=f"{table.same_row(0)}*1.2345678901234567e-05+Data!$A$2"),
        Column("Array", [0] * 3, array_formula="2*Data!$A$1:$A$3"),
        Column("One", [Formula('IF(TRUE,_xlfn.AGGREGATE(5,6,$A$6:$A$9),SUM({1E5,-0.00001;3,4})&"a ""b")', 0)]),
    ]
    sheet = Sheet("NNP_Output", "Odd", [table])
    run(path := data_book(tmp_path / "book.xlsx", date_1904=date1904), sheet)
    assert run(path, sheet) == run(convert(path), sheet) == []


def test_cells_are_looked_through_only_once_another_program_has_saved_them(path, monkeypatch):
    looked, of = [], Contents.of
    monkeypatch.setattr(Contents, "of", lambda *arguments: looked.append(1) or of(*arguments))
    assert run(path) == run(path) == looked == []
    edit(path, "xl/worksheets/sheet2.xml", "<v>1.0</v>", "<v>1.5</v>")
    assert len(run(path)) == len(looked) == 1


def test_a_formula_that_excel_saved_as_shared_is_the_same_formula(path):
    table = Table([Column("x", [1, 2])])
    table.columns = [*table.columns, Column("y", [2, 4], formula=f"{table.same_row(0)}*2")]
    run(path, sheet := Sheet("NNP_Output", "Report", [table]))
    edit(path, "xl/worksheets/sheet2.xml", "<f>$A6*2", '<f t="shared" ref="B6:B7" si="0">$A6*2')
    edit(path, "xl/worksheets/sheet2.xml", "<f>$A7*2</f>", '<f t="shared" si="0"/>')
    assert run(path, sheet) == []


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=40), st.randoms())
@settings(max_examples=100)
def test_the_checksum_tells_an_edit_from_rounding(numbers, random):
    def checksum(contents):
        total = Checksum()
        total.add(np.arange(len(contents)), np.zeros(len(contents), np.int64), codes_of(contents))
        return total

    assert checksum([float(f"{number:.15g}") for number in numbers]).matches(checksum(numbers))
    edited, at = list(numbers), random.randrange(len(numbers))
    edited[at] += 1e-9 * max(1, abs(edited[at]))
    assert not checksum(edited).matches(checksum(numbers))


def test_entries_follow_their_labels_and_untouched_cells_take_the_new_start(path):
    run(path, form({"Size": 1, "Age": 2, "Rooms": 3, "Floor": 4, "Gone": 5}))
    type_in(path, "NNP_Formula", B5=10, B6="=Data!A2", B7=None, B9=50)
    later = form({"New": 9, "Floor": 8, "Rooms": 7, "Age": 6, "Size": 5})
    assert run(path, later) == ["NNP_Formula no longer has a place for what you entered in Gone: 50."]
    assert run(path, later) == []
    sheet = openpyxl.load_workbook(path)["NNP_Formula"]
    assert [cell.value for (cell,) in sheet["B5:B9"]] == [9, 8, None, "=Data!A2", 10]
    saved = openpyxl.load_workbook(path, data_only=True)["NNP_Formula"]
    assert [beside(saved, label).value for label in ("Sum", "Twice", "Apart")] == [None, None, 2]
    assert broken_rules(path) == []


def test_a_choice_that_is_no_longer_offered_and_a_date_of_1904(tmp_path):
    path = data_book(tmp_path / "book.xlsx", date_1904=True)
    run(path, form({"Show": "a", "Day": 45000}, choices=["a", "b"]))
    type_in(path, "NNP_Formula", B5="b", B6=datetime(2024, 5, 6))
    (note,) = run(path, form({"Show": "a", "Day": 45000}, choices=["a", "c"]))
    assert "Show: b" in note
    sheet = openpyxl.load_workbook(path)["NNP_Formula"]
    assert (sheet["B5"].value, sheet["B6"].value) == ("a", datetime(2024, 5, 6))


def test_a_long_mark_keeps_to_excels_limits(path):
    run(path, sheet := form({f"Input {at}": at / 7 for at in range(1000)}))
    names = FileHost(path, path)._book.tab(sheet.name).names
    assert "xlnn_cells_3" in names
    assert all(len(name) <= 8192 and max(map(len, name.split('"'))) <= 255 for name in names.values())
    assert schema_errors(path) == []
    type_in(path, sheet.name, B900=-1)
    assert run(path, sheet) == []
    assert openpyxl.load_workbook(path)[sheet.name]["B900"].value == -1
    assert len(run(path, replace(report(), name=sheet.name))) == 1
    assert "xlnn_cells_2" not in FileHost(path, path)._book.tab(sheet.name).names


def test_the_users_chart_of_the_same_cells_stays(path):
    run(path)
    book = openpyxl.load_workbook(path)
    sheet, chart = book["NNP_Output"], ScatterChart()
    chart.series.append(Series(Reference(sheet, 2, 11, 2, 15), Reference(sheet, 1, 11, 1, 15)))
    sheet._charts.clear()
    sheet.add_chart(chart, "M2")
    book.save(path)
    assert run(path) == run(path) == []
    assert chart_counts(path)["NNP_Output"] == 2
