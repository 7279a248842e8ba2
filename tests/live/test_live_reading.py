from datetime import datetime, time

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from support.calc_sheets import ExcelError
from support.live_user import cells_of, open_book, write_sales

from xlnn.address import Area
from xlnn.hosts.file import FileHost
from xlnn.hosts.live import LiveHost
from xlnn.hosts.live import cells as live_cells
from xlnn.problems import Problem
from xlnn.reading.dates import day_count


def comparable(cells):
    return {at: (day_count(cell), "date") if hasattr(cell, "year") else cell for at, cell in cells.items()}


@pytest.mark.parametrize("date1904", [False, True])
def test_cells_arrive_as_from_the_file(either, tmp_path, monkeypatch, date1904):
    monkeypatch.setattr(live_cells, "CELLS_AT_ONCE", 6 * 11)  # which leaves a last block of one row
    path = write_sales(tmp_path / "sales.xlsx", 20, date1904)
    host = LiveHost(open_book(either, path))
    cells = cells_of(host, "Our data")
    assert comparable(cells) == comparable(cells_of(FileHost(path, path), "Our data"))
    assert (cells["B6"], cells["B7"], "B9" in cells) == ("#N/A", "#DIV/0!", False)
    assert (type(cells["C4"]), type(cells["E4"])) == (datetime, bool)
    assert cells["F4"] != round(cells["F4"], 4)
    assert host.date1904 == date1904


def test_merged_cells_currencies_and_formulas_arrive_as_from_the_file(either, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "merged.xlsx") as book:
        sheet = book.add_worksheet("Data")
        sheet.write_row(0, 0, ["Town", "Price", "Double"])
        for row in range(1, 61):
            sheet.write(row, 1, row, book.add_format({"num_format": "[$€]#,##0"}))
        for row in range(1, 58, 3):
            sheet.merge_range(row, 0, row + 2, 0, f"Town {row}")
        sheet.write_formula("C2", "=1+1", None, 2)
    live, saved = (host.read("Data") for host in (LiveHost(open_book(either, path)), FileHost(path, path)))
    assert sorted(area.corners for area in live.merged) == [area.corners for area in saved.merged] != []
    assert live.currencies == saved.currencies == {1: "€"}
    assert [text for _, text in live.formulas] == [text for _, text in saved.formulas] == ["1+1"]


def test_unsaved_edits_are_read(calc, tmp_path):
    book = open_book(calc, write_sales(tmp_path / "sales.xlsx", 8))
    book.sheets["Our data"].range("F4").value = 0.7610235250
    book.sheets["Our data"].range("B4").formula = '=""'
    cells = cells_of(LiveHost(book), "Our data")
    assert (cells["F4"], "B4" in cells) == (0.7610235250, False)


def test_a_call_that_a_busy_excel_turns_away_is_made_again(calc, tmp_path):
    def fail(method):
        if method == "date1904" and calc.calls[method] < 3:
            error = ExcelError("Call was rejected by callee.")
            error.hresult = -2147418111
            raise error

    host, calc.fail = LiveHost(open_book(calc, write_sales(tmp_path / "sales.xlsx", 8, date1904=True))), fail
    calc.calls.clear()
    assert (host.date1904, calc.calls["date1904"]) == (True, 3)


def test_tables_names_and_hidden_things(either, tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("It's")
        sheet.add_table("B2:C8", {"name": "Sales", "total_row": True, "data": [[n, n * n] for n in range(5)]})
        for row in 3, 5:
            sheet.set_row(row, options={"hidden": True})
        book.add_worksheet("Secret").hide()
        book.define_name("Block", "='It''s'!$B$2:$C$4")
        book.define_name("Secret!Local", "=Secret!$A$1:$A$2")
        book.define_name("Rate", "=0.5")
    live, saved = LiveHost(open_book(either, path)), FileHost(path, path)
    assert live.read("It's").hidden_rows == saved.read("It's").hidden_rows == {3, 5}
    assert live.read("It's").tables == (Area("It's", 1, 1, 6, 2),)
    assert live.sheets() == saved.sheets()
    assert live.names() == saved.names()
    assert live.folder == tmp_path
    for name in "sales", "BLOCK", "Local", "Rate", "Nothing", "A1":
        assert live.locate(name) == saved.locate(name)
    assert cells_of(live, "Secret") == {}
    with pytest.raises(Problem, match="no worksheet called Other"):
        live.read("Other")


def test_a_date_that_no_calendar_has_is_a_number(calc, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("Data").write_row(0, 0, [43831, -693555e3, 43832], book.add_format({"num_format": 14}))
    cells = cells_of(LiveHost(open_book(calc, path)), "Data")
    assert cells == {"A1": datetime(2020, 1, 1), "B1": -693555e3, "C1": datetime(2020, 1, 2)}


def test_a_stray_cell_far_away_is_left_out(calc, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet("Data")
        for row in [*range(150), 900]:
            sheet.write_row(row, 0, [row, 1])
        sheet.write("ALZ9000", "x")
    grid = LiveHost(open_book(calc, path)).read("Data")
    assert grid.cells.shape == FileHost(path, path).read("Data").cells.shape == (901, 2)
    assert [area.holds(8999, 1013) for area in grid.strays] == [True]


@given(st.integers(61 * 24, 2_900_000 * 24), st.booleans())
def test_a_date_keeps_its_day_count(hours, date1904):
    assert day_count(live_cells.as_date(hours / 24, date1904)) == pytest.approx(hours / 24 + 1462 * date1904, abs=1e-8)


def test_the_first_days_of_1900_and_times_of_day():
    assert live_cells.as_date(1.0, False) == datetime(1900, 1, 1)
    assert live_cells.as_date(0.75, False) == time(18)


def test_the_newer_errors_are_no_numbers():
    spill = -2146826243
    assert live_cells.plain_cell(spill).startswith("#")


def test_formulas_arrive_as_from_the_file(either, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "formulas.xlsx") as book:
        sheet = book.add_worksheet("Typed")
        sheet.write_string("B2", "=1+1")
        sheet.write_row("B3", [7, "=B3*2"])
    expected = {Area.cell("Typed", 2, 2): "B3*2"}
    assert LiveHost(open_book(either, path)).formulas("Typed") == FileHost(path, path).formulas("Typed") == expected
