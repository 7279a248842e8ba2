import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from support.calc_sheets import ExcelError
from support.live_user import cells_of, open_book

from xlnn.hosts.live import LiveHost, excel
from xlnn.problems import Problem
from xlnn.report.render.blocks import Cell, Chart, Charts, Column, Fold, Formula, Series, Sheet, Table, Text

SETTINGS = ("screen_updating", "display_alerts", "enable_events", "calculation", "CopyObjectsWithCells", "status_bar")


def results(rows, scale=1.0, charts=1, more_names=()):
    """Two sheets with one of everything: the second has formulas that look at the first and at the user's."""
    x = np.arange(1.0, rows + 1)
    table = Table([Column("x", x), Column("y " * int(10 * scale), scale * x)])
    choice = Cell("a", style="input", check={"validate": "list", "source": ["a", str(rows)]})
    facts = {"Total": Cell(scale * rows, name="R_Total"), "Pick": choice, "Title": "=1+1"}
    facts = Table.of_facts("Facts", facts | {name: Cell(1, name=name) for name in more_names})
    chart = Chart("scatter", "Chart", [Series("y", table.ref(0), table.ref(1))], facts.ref(1, 2))
    rule = {"type": "cell", "criteria": ">", "value": rows, "format": {"bold": True}}
    blocks = [Text("Words. " * 10 * rows), facts, Charts([chart] * charts, 6), table]
    first = Sheet("R_First", "First", blocks, rules=[(table.ref(1), rule)], links={"Second": "R_Second"})
    taxed = Column("Taxed", [None] * rows)
    other = Table(
        [
            Column("Twice", 2 * scale * x, array_formula=f"2*{table.ref(1)}"),
            taxed,
            Column("Sum", [Formula(f"SUM({table.ref(0)})", x.sum()), Formula("R_Total+1", 0), Formula("1+1", 2)]),
        ]
    )
    taxed.formula = f"{other.same_row(0)}*Tax+Mine!$A$1"
    return [first, Sheet("R_Second", "Second", [other], names={"R_LAMBDA": "_xlfn.LAMBDA(_xlpm.a,_xlpm.a)"})]


def new_book(calc, path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Mine").write_column(0, 0, [100, 0.5])
        book.define_name("Tax", "=Mine!$A$2")
    return open_book(calc, path)


def write(book, sheets):
    return LiveHost(book).write(sheets, sheets[0].name)


def state(book):
    host = LiveHost(book)
    found = {name.name: name.refers_to for name in book.names} | {"sheets": book.sheet_names}
    for sheet in book.sheets:
        found |= {(sheet.name, key): value for key, value in (cells_of(host, sheet.name) | charts_of(sheet)).items()}
    return found


def charts_of(sheet):
    return {chart.name: list(map(excel.series_formula, chart.series)) for chart in sheet.charts}


def settings_of(calc):
    return {name: getattr(calc.excel, name) for name in SETTINGS}


def looks(book, path):
    book.save(path)
    sheet = openpyxl.load_workbook(path)["R_First"]
    cells = [cell for row in sheet for cell in row if cell.value is not None]
    return {
        "formats": {c.coordinate: (c.number_format, c.font.b, c.font.sz, c.fill.fgColor.rgb) for c in cells},
        "merges": set(map(str, sheet.merged_cells)),
        "checks": {(str(check.sqref), check.formula1) for check in sheet.data_validations.dataValidation},
        "rules": {(str(where.sqref), *rule.formula) for where in sheet.conditional_formatting for rule in where.rules},
        "links": {c.coordinate: c.hyperlink.location for c in cells if c.hyperlink},
        "page": book.sheets["R_First"].page_setup.print_area,
    }


@pytest.fixture
def book(calc, tmp_path):
    return new_book(calc, tmp_path / "mine.xlsx")


@pytest.mark.parametrize(("either", "before", "after"), [("windows", 9, 4), ("mac", 4, 9)], indirect=["either"])
def test_a_renewed_sheet_is_as_a_new_one(either, tmp_path, before, after):
    renewed, new = new_book(either, tmp_path / "renewed.xlsx"), new_book(either, tmp_path / "new.xlsx")
    write(renewed, results(before, charts=2))
    assert write(renewed, results(after, 3.0)) == write(new, results(after, 3.0)) == []
    assert state(renewed) == state(new)
    assert cells_of(LiveHost(renewed), "R_Second")["B7"] == 2 * 3 * 2 * 0.5 + 100
    assert looks(renewed, tmp_path / "a.xlsx") == looks(new, tmp_path / "b.xlsx")
    if either.imitates:
        assert renewed.impl.titles == [("category", "=R_First!$B$10")]
    ours, theirs = (book.sheets["R_First"] for book in (renewed, new))
    # Widths are compared as a ratio, since LibreOffice measures a character in whichever font it has.
    places = [(s["E1"].left / s["B1"].left, s["A30"].top, s.charts[0].top, s.charts[0].left) for s in (ours, theirs)]
    assert places[0] == pytest.approx(places[1], rel=0.02, abs=0.1)
    with zipfile.ZipFile(tmp_path / "a.xlsx") as saved:
        assert not [part for part in saved.namelist() if "external" in part or b"#REF" in saved.read(part)]
    assert len(either.app.books) == 2
    assert not list(tmp_path.glob("*/xlnn_*"))


@pytest.mark.usefixtures("libreoffice")
def test_a_renewed_sheet_has_its_new_folds_and_no_others(either, tmp_path):
    def folded(*sizes):
        folds = [Fold("Title", [Table([Column("x", [1] * rows)])], is_open=rows == 1) for rows in sizes]
        return [Sheet("R_First", "First", folds)]

    book = new_book(either, tmp_path / "mine.xlsx")
    write(book, folded(9, 5))
    assert write(book, folded(2, 1)) == []
    book.save(tmp_path / "saved.xlsx")
    rows = openpyxl.load_workbook(tmp_path / "saved.xlsx")["R_First"].row_dimensions
    assert [number for number, row in rows.items() if row.hidden] == [6, 7, 8]
    assert [number for number, row in rows.items() if row.outlineLevel] == [6, 7, 8, 11, 12]
    assert book.impl.recorded["R_First", "summary_row"] == 0


def test_new_sheets_take_their_places_among_the_tabs(either, tmp_path):
    book = new_book(either, tmp_path / "mine.xlsx")
    write(book, [Sheet(name, "Title", []) for name in ("NNP_Stored", "NNP_Output")])
    book.sheets.add("Later", after=book.sheets["NNP_Stored"])
    write(book, [Sheet(name, "Title", []) for name in ("B_Stored", "NNP_Output", "B_Output", "NN_Setup")])
    assert book.sheet_names == ["Mine", "NN_Setup", "NNP_Output", "B_Output", "NNP_Stored", "B_Stored", "Later"]


def test_what_points_at_a_sheet_and_what_stands_beside_it_stay(book):
    write(book, results(4, charts=2, more_names=["R_Gone"]))
    mine, first = book.sheets["Mine"], book.sheets["R_First"]
    mine.range("B1:B4").formula = [["=R_First!B8"], ["=R_Total"], ["=Watched"], ["=R_Gone"]]
    book.names.add("Watched", "=R_First!$B$8")
    mine.range("B3").formula = "=Watched"
    first.range("Z3").value, first.range("A90").value = "right", "below"
    first.charts[1].name = "My chart"
    my_series = charts_of(first)["My chart"]

    assert write(book, results(5, 2.0)) == []
    assert [cells_of(LiveHost(book), "Mine")[f"B{row}"] for row in (1, 2, 3, 4)] == [10, 10, 10, "#N/A"]
    assert (first.range("Z3").value, first.range("A90").value) == ("right", "below")
    assert charts_of(first).keys() == {"My chart", "xlnn chart 1"}
    assert charts_of(first)["My chart"] == my_series


@pytest.mark.parametrize("place", ["under the table", "in an empty cell", "in a note"])
def test_the_old_sheet_is_kept_when_the_users_things_are_in_the_way(calc, book, place):
    write(book, results(4, charts=0))
    if place == "in a note":
        calc.ask("add_note", book.name, "R_First", (7, 1, 7, 1), "mine")
    else:
        below = f"A{len(LiveHost(book).read('R_First').cells) + 3}"
        book.sheets["R_First"].range(below if place == "under the table" else "E8").value = "mine"
    old = cells_of(LiveHost(book), "R_First")
    (note,) = write(book, results(9, charts=0))
    host = LiveHost(book)
    assert "R_First (kept)" in note
    assert cells_of(host, "R_First (kept)") == old
    assert len(book.sheets["R_First (kept)"].notes) == (place == "in a note")
    assert "mine" not in cells_of(host, "R_First").values()
    assert [sheet.name for sheet in host.sheets() if sheet.own] == ["R_First", "R_Second"]


@pytest.mark.parametrize(
    ("call", "nth"),
    [("set", 1), ("copy_sheet", 3), ("clear", 2), ("paste", 2), ("set_series", 1), ("define", 2), ("type", 1)],
)
def test_a_failure_leaves_the_previous_results_whole(calc, book, call, nth):
    write(book, results(6))
    calc.app.calculation = "semiautomatic"
    before, settings = state(book), settings_of(calc)
    calc.calls.clear()

    def fail(method):
        if method == call and calc.calls[call] == nth:
            raise ExcelError("refused")

    calc.fail = fail
    with pytest.raises(ExcelError, match="refused"):
        write(book, [*results(9, 2.0, more_names=["R_One", "R_Two"]), Sheet("R_Third", "Third", [])])
    assert state(book) == before
    assert settings_of(calc) == settings
    assert len(calc.app.books) == 1


def test_an_excel_in_another_language_is_spoken_to_in_english(calc, book):
    calc.german = True
    write(book, results(4, charts=0))
    write(book, results(5, 2.0, charts=0))
    assert LiveHost(book).names()["R_Total"] == "R_First!$B$8"
    assert "R_Total+1" in LiveHost(book).formulas("R_Second").values()


def test_a_failure_in_the_last_step_leaves_the_new_results_and_no_spare_sheet(calc, book):
    def fail(method):
        if method == "set_width":
            raise ExcelError("refused")

    write(book, results(4, charts=0))
    calc.fail = fail
    with pytest.raises(ExcelError, match="refused"):
        write(book, results(5, 2.0, charts=0))
    assert book.sheet_names == ["Mine", "R_First", "R_Second"]
    assert book.sheets["R_First"]["B8"].value == 10


def test_a_title_that_cannot_be_linked_gets_its_words(calc, book):
    def fail(method):
        if method == "link_title":
            raise ExcelError("no such property")

    calc.fail = fail
    write(book, results(4))
    write(book, results(4))
    assert book.impl.titles == [("category", "=1+1")]


@pytest.mark.usefixtures("libreoffice")
def test_hidden_and_filtered_sheets_are_renewed(calc, book):
    write(book, results(4, charts=0))
    book.sheets["R_Second"].visible = False
    book.impl.filtered.add("R_First")
    write(book, results(4, 2.0, charts=0))
    assert not book.sheets["R_Second"].visible
    assert (book.sheets["R_First"].range("B8").value, book.sheets["R_Second"].range("A6").value) == (8, 4)


@pytest.mark.parametrize("padding", [0, 150])
def test_an_array_formula_in_every_row_is_typed_once(calc, book, padding):
    table = Table([Column("x", np.arange(30.0))])
    each = Formula(f"SUM(Mine!$A$1:$A$2*{table.same_row(0)})" + "+0" * padding, None, array=True)
    table.columns = [*table.columns, Column("Each", [each] * 30)]
    calc.calls.clear()
    write(book, [Sheet("R_First", "First", [table])])
    assert calc.calls["set_array"] == 1
    assert book.sheets["R_First"]["B6:B35"].value == [100.5 * x for x in range(30)]


def test_an_excel_that_takes_any_name_is_asked_whether_it_has_lambda(either, tmp_path, monkeypatch):
    book = new_book(either, tmp_path / "mine.xlsx")
    monkeypatch.setattr(either, "lacks_lambda", True)
    (note,) = write(book, results(4, charts=0))
    assert "NN_PREDICT" in note
    assert LiveHost(book).names().keys() == {"Tax", "R_Total"}

    either.lacks_lambda = False
    assert write(book, results(4, charts=0)) == []
    either.lacks_lambda = True
    first, second = results(5, charts=0)
    assert write(book, [first, replace(second, names={"R_LAMBDA": "_xlfn.LAMBDA(_xlpm.a,2)"})]) == [note]
    assert LiveHost(book).names()["R_LAMBDA"] in ("#N/A", "NA()")


@pytest.mark.usefixtures("libreoffice")
def test_only_this_workbook_is_recalculated_and_no_sheet_that_the_user_turned_off(either, tmp_path):
    other, book = new_book(either, tmp_path / "other.xlsx"), new_book(either, tmp_path / "mine.xlsx")
    book.sheets.add("Slow", after=book.sheets[0]).impl.EnableCalculation = False
    write(book, results(4, charts=0))
    assert (book.impl.recalculated, other.impl.recalculated) == (["Mine", "R_First", "R_Second"], [])
    assert book.impl.not_calculating == {"Slow"}


def test_an_excel_that_refuses_the_lambda_gets_the_rest(calc, book):
    def fail(method):
        if method == "define" and calc.calls[method] == 2:
            raise ExcelError

    calc.calls.clear()
    calc.fail = fail
    (note,) = write(book, results(4, charts=0))
    assert "NN_PREDICT" in note
    assert LiveHost(book).names().keys() == {"Tax", "R_Total"}


def test_nothing_of_the_users_is_overwritten(book):
    book.names.add("R_Total", "=Mine!$A$1")
    with pytest.raises(Problem, match="name R_Total that xlnn did not make"):
        write(book, results(4))
    with pytest.raises(Problem, match="sheet Mine already"):
        write(book, [replace(results(4)[0], name="MINE")])
    assert book.sheet_names == ["Mine"]


def test_protected_shared_and_old_workbooks_get_a_message(either, tmp_path):
    book = new_book(either, tmp_path / "mine.xlsx")
    write(book, results(4, charts=0))
    either.ask("protect", book.name, "R_Second")
    with pytest.raises(Problem, match="R_Second is protected"):
        write(book, results(5))
    book.impl.MultiUserEditing = True
    with pytest.raises(Problem, match="Unshare"):
        LiveHost(book).check_writable()
    either.ask("protect", book.name)
    with pytest.raises(Problem, match="Protect Workbook"):
        LiveHost(book).check_writable()
    book.impl.Excel8CompatibilityMode = True
    with pytest.raises(Problem, match="97-2003"):
        LiveHost(book).check_writable()
