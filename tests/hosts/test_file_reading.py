import re
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from support.books import SHEET1, data_book, edit, pack, parts, run

from xlnn import limits
from xlnn.address import Area
from xlnn.hosts.file import FileHost, archive
from xlnn.jobs.workspace.source import table_in_file
from xlnn.problems import Problem
from xlnn.reading.grid import UNSAVED


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.xlsx"


def read(path, sheet="Data"):
    return FileHost(path, path).read(sheet)


def column_b(path, values, number_format, **options):
    def fill(book, sheet):
        sheet.write_column("B1", values, book.add_format({"num_format": number_format}))

    return read(data_book(path, fill, **options)).cells[: len(values), 1].tolist()


def test_currency_keeps_every_digit(path):
    assert column_b(path, [0.7610235250], "$#,##0.00") == [0.7610235250]


@pytest.mark.parametrize("number_format", [14, "yyyy-mm-dd", "[$-409]d-mmm-yy;@", "[h]:mm"])
@pytest.mark.parametrize("serial", [-693555, -0.5, 2958466, 1e9, 1e300])
def test_a_date_that_no_calendar_has_is_its_number(path, number_format, serial):
    odd, ordinary = column_b(path, [serial, 45000], number_format)
    assert odd == serial
    assert ordinary in (date(2023, 3, 15), timedelta(45000))


@pytest.mark.parametrize("date1904", [False, True])
def test_dates_and_times(path, date1904):
    values = [date(2020, 2, 29), datetime(2021, 3, 4, 6, 30), time(12, 15)]
    assert column_b(path, values, "yyyy-mm-dd hh:mm", date_1904=date1904) == values
    assert FileHost(path, path).date1904 == date1904


def test_errors_are_their_text_and_an_empty_result_is_empty(path):
    def fill(book, sheet):
        for row, saved in enumerate(["#N/A", "#DIV/0!", "gone", True]):
            sheet.write_formula(row, 1, "=X", None, saved)

    edit(data_book(path, fill), SHEET1, "<v>gone</v>", "<v></v>")
    assert read(path).cells[:, 1].tolist() == ["#N/A", "#DIV/0!", "", True]


def test_place_hidden_rows_tables_and_names(path):
    def fill(book, _):
        sheet = book.add_worksheet("Ann's data")
        sheet.add_table("C4:D8", {"name": "Sales", "data": [[1, 2]] * 3, "total_row": True})
        sheet.set_row(5, options={"hidden": True})
        book.define_name("Block", "='Ann''s data'!$C$4:$D$6")
        book.define_name("Data!Local", "=Data!$A:$A")
        book.define_name("Rate", "=0.5")

    host = FileHost(data_book(path, fill), path)
    grid, table = host.read("ANN'S DATA"), Area("Ann's data", 3, 2, 6, 3)
    assert (grid.sheet, grid.top, grid.left, grid.cells[1].tolist()) == ("Ann's data", 3, 2, [1, 2])
    assert (grid.hidden_rows, grid.tables) == ({5}, (table,))
    assert host.locate("sales") == table
    assert host.locate("block") == Area("Ann's data", 3, 2, 5, 3)
    assert host.locate("Local") == Area("Data", 0, 0, limits.SHEET_ROWS - 1, 0)
    assert host.locate("Rate") is host.locate("Nothing") is None
    assert host.names() == {"Block": "'Ann''s data'!$C$4:$D$6", "Rate": "0.5"}


def test_tables_are_looked_for_on_visible_worksheets(path):
    def fill(book, _):
        book.add_worksheet("Hidden").hide()
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Data!A2:A3"})
        book.add_chartsheet("Chart").set_chart(chart)

    host = FileHost(data_book(path, fill), path)
    assert host.sheets() == [("Data", False, True), ("Hidden", False, False), ("Chart", False, False)]
    assert host.read("Hidden").cells.size == 0
    with pytest.raises(Problem, match=r"no worksheet called Chart.*Data, Hidden"):
        host.read("Chart")


def test_formulas_without_a_saved_value(path):
    book = openpyxl.Workbook()
    book.active["B2"], book.active["C3"], book.active["A1"] = 4, "=B2*2", "=B2"
    book.save(path)
    assert read(path, "Sheet").cells.tolist() == [[UNSAVED, "", ""], ["", 4, ""], ["", "", UNSAVED]]


def test_a_generators_placeholder_is_not_a_value(path):
    def fill(book, sheet):
        sheet.write_column("B2", ["=A2*2", "=A3*2"])
        sheet.write_formula("C2", "=A2-1.5", None, 0)
        sheet.write_formula("C3", "=A3-1.5", None, 1)

    data_book(path, fill)
    for _ in range(2):
        assert read(path).cells[1:, 1:].tolist() == [[UNSAVED, 0], [UNSAVED, 1]]
        run(path)


def test_a_computed_zero_stays_one_after_xlnn_has_asked_for_a_calculation(path):
    data_book(path, lambda book, sheet: sheet.write_column("B2", ["=A2*0", "=A3*0"]))
    run(edit(path, "xl/workbook.xml", ' fullCalcOnLoad="1"', ""))
    assert read(path).cells[1:, 1].tolist() == [0, 0]


@pytest.mark.parametrize("stray", ["XFD1048576", "Z1000000", "XFD900"])
def test_a_stray_cell_is_left_out_and_named(path, stray):
    grid = read(data_book(path, lambda book, sheet: sheet.write(stray, "oops")))
    assert grid.cells.tolist() == [["Size"], [1.5], [2.5]]
    assert [cell.a1 for cell in grid.strays] == [stray]
    assert any(f"Data!{stray}" in note for note in table_in_file(path, None, None).notes)


def test_a_far_away_format_costs_nothing(path):
    grid = read(
        data_book(path, lambda book, sheet: sheet.write_blank("XFD1048576", None, book.add_format({"bold": 1})))
    )
    assert (grid.cells.shape, grid.strays) == ((3, 1), ())


def test_two_far_apart_tables_are_refused_and_neither_is_dropped(path):
    def fill(book, sheet):
        sheet.write_column("A1", range(200))
        sheet.write_column("XFD1000000", range(200))

    with pytest.raises(Problem, match=r"limit of 50,000,000 cells \(A1:XFD1000199\)"):
        read(data_book(path, fill))


def test_too_many_cells(path, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_CELLS", 2)
    with pytest.raises(Problem, match="limit of 2 cells"):
        read(data_book(path))


def test_too_large_when_unpacked(path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    pack(path, parts(data_book(path)) | {"xl/media/large.bin": bytes(2**20)})
    with pytest.raises(Problem, match="unpacks to"):
        FileHost(path, path)


def test_a_part_that_is_larger_than_it_says(path):
    content = parts(data_book(path))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, part in content.items():
            file.writestr(name, part)
        file.getinfo("xl/sharedStrings.xml").file_size = 10
    with pytest.raises(Problem, match="damaged"):
        read(path)


@pytest.mark.parametrize(("part", "root"), [("xl/workbook.xml", "workbook"), (SHEET1, "worksheet")])
def test_entities_are_not_expanded(path, part, root):
    edit(data_book(path), part, f"<{root} ", f'<!DOCTYPE {root} [<!ENTITY a "aaaa">]><{root} ')
    with pytest.raises(Problem, match="document type"):
        read(path)


def with_prefix(xml):
    return re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b'xmlns="', b'xmlns:x="')


SPELLINGS = {
    "prefixes": with_prefix,
    "no addresses": lambda xml: re.sub(rb' r="\w+"', b"", xml),
    "single quotes": lambda xml: xml.replace(b'"', b"'"),
    "address last": lambda xml: re.sub(rb'<c( r="\w+")([^>/]*)', rb"<c\2\1", xml),
    "indented": lambda xml: re.sub(rb"(<(row|c|f|v)\b|</(row|c)>)", rb"\n  \1", xml),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("block", [7, 2**20])
def test_other_writers_spellings(path, spelling, block, monkeypatch):
    def fill(book, sheet):
        sheet.write_column("B1", [date(2020, 1, 2), -3], book.add_format({"num_format": 14}))
        sheet.write_formula("B3", "=A3", None, "")
        sheet.set_row(1, options={"hidden": True})

    monkeypatch.setattr(archive, "_BLOCK_BYTES", block)
    content = parts(data_book(path, fill))
    grid = read(pack(path, content | {SHEET1: SPELLINGS[spelling](content[SHEET1])}))
    assert grid.cells.tolist() == [["Size", date(2020, 1, 2)], [1.5, -3], [2.5, UNSAVED]]
    assert grid.hidden_rows == {1}


def test_real_workbooks_read_as_openpyxl_reads_them(shared):
    compared = 0
    for path in sorted((shared / "workbooks").glob("*.xls?")):
        host = FileHost(path, path)
        grids = [host.read(sheet.name) for sheet in host.sheets() if sheet.has_table]
        if not path.name.startswith("strict"):
            other = openpyxl.load_workbook(path, read_only=True, data_only=True)
            for grid in grids:
                for cell in (cell for row in other[grid.sheet].iter_rows(max_row=60) for cell in row):
                    if isinstance(cell.value, int | float) and cell.style_array.numFmtId < 14:
                        assert grid.cells[cell.row - 1 - grid.top, cell.column - 1 - grid.left] == cell.value
                        compared += 1
    assert compared > 1000
