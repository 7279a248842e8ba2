"""In an open workbook, the mark tells xlnn's cells and charts from the user's as it does in a saved one."""

import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from support.books import data_book, form, report, run
from support.live_user import beside, open_book, press

from xlnn.hosts.live import LiveHost, cells, excel
from xlnn.report.render.blocks import Column, Sheet, Table


@pytest.fixture
def book(calc, tmp_path):
    return open_book(calc, data_book(tmp_path / "book.xlsx"))


def write(book, sheet):
    return LiveHost(book).write([sheet], sheet.name)


@pytest.mark.parametrize(("address", "formula"), [("B5", None), ("B6", None), ("B5", "=1"), ("B6", "=B5*3")])
def test_a_result_that_was_typed_over_is_kept(book, address, formula):
    write(book, report(chart=False))
    cell = book.sheets["NNP_Output"][address]
    if formula:
        cell.formula = formula
    else:
        cell.value = 2
    typed = cell.formula
    (note,) = write(book, report(3.0, chart=False))
    assert "results that you changed" in note
    assert book.sheets["NNP_Output (kept)"][address].formula == typed
    assert write(book, report(chart=False)) == []


def test_entries_follow_their_labels(either, tmp_path):
    book = open_book(either, data_book(tmp_path / "book.xlsx"))
    write(book, form({"Size": 1, "Age": 2, "Floor": 4, "Gone": 5}))
    sheet = book.sheets["NNP_Formula"]
    sheet["B5"].value, sheet["B6"].formula, sheet["B8"].value = 10, "=Data!$A$2", 50
    later = form({"Floor": 8, "Age": 6, "Size": 5})
    assert write(book, later) == ["NNP_Formula no longer has a place for what you entered in Gone: 50."]
    assert write(book, later) == []
    assert (sheet["B5:B7"].value, sheet["B6"].formula) == ([8, 1.5, 10], "=Data!$A$2")
    assert beside(book, sheet.name, "Twice").value == 39


def test_a_mark_that_grows_and_shrinks(book):
    write(book, form({"Input 0": 0}))
    book.sheets["NNP_Formula"]["B5"].value = -1
    for inputs in 300, 300, 2, 2:
        assert write(book, form({f"Input {at}": at / 7 for at in range(inputs)})) == []
        assert book.sheets["NNP_Formula"]["B5"].value == -1
    assert excel.refers_to(LiveHost(book)._names.of_sheet("NNP_Formula")["xlnn_cells_2"]) == '=""'


@pytest.mark.parametrize("address", ["A60", "F60"])
def test_a_long_sheet_is_looked_through_to_its_end(book, monkeypatch, address):
    monkeypatch.setattr(cells, "CELLS_AT_ONCE", 100)
    sheet = Sheet("NNP_Output", "Long", [Table([Column("x", np.arange(60) / 7)])], [Table([Column("y", [1])])])
    assert write(book, sheet) == write(book, sheet) == []
    book.sheets[sheet.name][address].value = "mine"
    assert len(write(book, sheet)) == 1
    assert book.sheets["NNP_Output (kept)"][address].value == "mine"


def test_each_host_renews_what_the_other_wrote_even_without_the_charts_names(calc, tmp_path):
    run(path := data_book(tmp_path / "book.xlsx"))
    openpyxl.load_workbook(path).save(path)
    book = open_book(calc, path)
    assert write(book, report(2.0, rows=9)) == []
    assert [chart.name for chart in book.sheets["NNP_Output"].charts] == ["xlnn chart 1"]
    book.save(saved := tmp_path / "saved.xlsx")
    assert run(saved) == []
    assert len(openpyxl.load_workbook(saved)["NNP_Output"]._charts) == 1


def test_one_of_xlnns_charts_that_the_user_has_given_other_data_is_theirs(book):
    write(book, report())
    (series,) = book.sheets["NNP_Output"].charts[0].series
    excel.set_series_formula(series, "=SERIES(,Data!$A$2:$A$3,Data!$A$2:$A$3,1)")
    assert write(book, report()) == write(book, report()) == []
    assert [chart.name for chart in book.sheets["NNP_Output"].charts] == ["Your chart 1", "xlnn chart 1"]


def test_a_workbook_of_1_0_is_renewed_in_place(calc, tmp_path):
    book = open_book(calc, Path(shutil.copy(Path(__file__).parents[1] / "hosts" / "made_by_1_0.xlsx", tmp_path)))
    before = {sheet.name: len(sheet.charts) for sheet in book.sheets} | {"NNP_Formula": 2, "NNP_Importance": 3}
    book.sheets["NNP_Output"]["CA1"].value = "mine"
    book.sheets["NNP_Formula"]["B11"].value = 123
    for _ in range(2):
        assert press(calc, "run") == []
        assert {sheet.name: len(sheet.charts) for sheet in book.sheets} == before
        assert (book.sheets["NNP_Output"]["CA1"].value, book.sheets["NNP_Formula"]["B11"].value) == ("mine", 123)
