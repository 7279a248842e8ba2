import shutil
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.calc_sheets import ExcelError
from support.live_user import BARE, QUICK, beside, cells_of, open_book, press, select, write_sales

from xlnn.addin import manual
from xlnn.hosts.file import FileHost
from xlnn.hosts.live import LiveHost, excel
from xlnn.jobs.on_files import run_on_file

SMALL_STUDIES = {"max_hidden": 2, "search_runs": 2, "folds": 2, "learning_curve": False}


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = write_sales(tmp_path_factory.mktemp("ribbon") / "sales.xlsx")
    run_on_file("setup", path, {"sheet": "Our data", "target": "Price", **QUICK, **BARE, **SMALL_STUDIES})
    run_on_file("run", path, {})
    return path


def assert_same_cells(book, path, sheets):
    """But for the seconds taken, which end the summary or stand in a sentence."""
    live, saved = LiveHost(book), FileHost(path, path)
    for sheet in sheets:
        ours, theirs = cells_of(live, sheet), cells_of(saved, sheet)
        titles = [int(at[1:]) for at, cell in theirs.items() if cell == "Seconds taken"]
        timed = {f"B{row + step}" for row in titles for step in (1, 2, 3)}
        for cells in ours, theirs:
            for at, cell in list(cells.items()):
                if at in timed or (isinstance(cell, str) and "second" in cell):
                    del cells[at]
                elif hasattr(cell, "year"):
                    cells[at] = f"{cell:%Y-%m-%d %H:%M:%S}"
        near = {at: pytest.approx(cell, 1e-9, 1e-9) for at, cell in theirs.items() if type(cell) is float}
        assert ours == theirs | near, sheet


def test_set_up_and_two_trainings_give_the_cells_of_the_command(calc, tmp_path):
    book = open_book(calc, write_sales(tmp_path / "live.xlsx"))
    path = write_sales(tmp_path / "saved.xlsx")
    select(book, "Our data", "C6")
    (message,) = press(calc, "run")
    assert "NN_Setup lists the table's columns" in message
    run_on_file("setup", path, {"sheet": "Our data", "range": "C6"})
    assert_same_cells(book, path, ["NN_Setup"])

    (message,) = press(calc, "run")
    assert "role output" in message
    assert book.selection == beside(book, "NN_Setup", "Size")

    beside(book, "NN_Setup", "Price").value = "output"
    settings = QUICK | dict.fromkeys(BARE, "off") | {"simulate_rows": 30, "expression": "[@Price]/[@Size]"}
    settings |= {f"validation_{part}": "on" for part in ("detailed", "frequency_chart", "lift_charts")}
    for name, value in settings.items():
        beside(book, "NN_Setup", name).value = value
    assert press(calc, "run") == []
    _, outcome = run_on_file("run", path, {"target": "Price", **settings})
    results = [sheet for sheet in outcome.sheets if sheet != "NN_Setup"]
    assert book.sheet_names == [sheet.name for sheet in FileHost(path, path).sheets()]
    assert_same_cells(book, path, results)
    assert book.sheets.active.name == "NNP_Output"
    assert calc.app.status_bar is False
    assert "NNP_PREDICT" in book.names
    if calc.imitates:
        assert any("%" in str(status) for status in calc.excel.statuses)
        assert book.impl.showing["NNP_Step_Rows"] is False
        assert "NNP_PREDICT" not in book.impl.showing

    report = book.sheets["New"]["H1"]
    report.formula = "=NNP_Validation_RMSE"
    beside(book, "NN_Setup", "seed").value = 7
    assert press(calc, "run") == []
    _, again = run_on_file("run", path, {"seed": 7})
    assert book.sheet_names == [sheet.name for sheet in FileHost(path, path).sheets()]
    assert_same_cells(book, path, results)
    first, second = (run.figures["scores"]["validation"]["rmse"] for run in (outcome, again))
    assert report.value == pytest.approx(second) != first


def test_the_other_buttons_give_the_cells_of_the_command(calc, trained, tmp_path):
    book, path = open_book(calc, trained), Path(shutil.copy(trained, tmp_path / "saved.xlsx"))
    beside(book, "NN_Setup", "simulate_rows").value = 20
    for button in "simulate", "explore", "importance", "crossvalidate", "search":
        assert press(calc, button) == []
        _, outcome = run_on_file(button, path, {"simulate_rows": 20} if button == "simulate" else {})
        assert book.sheets.active.name == outcome.sheets[0]
        assert_same_cells(book, path, outcome.sheets[:1])

    (message,) = press(calc, "adopt")
    assert "Select a cell in the row" in message
    select(book, "NNP_Search", beside(book, "NNP_Search", "Rank", 0).offset(2).address)
    (message,) = press(calc, "adopt")
    assert [message] == run_on_file("adopt", path, {"adopt": 2})[1].summary


def test_score_takes_the_selection_unless_it_is_the_training_table(calc, trained, tmp_path):
    book, path = open_book(calc, trained), Path(shutil.copy(trained, tmp_path / "saved.xlsx"))
    select(book, "Our data", "C6")
    (message,) = press(calc, "score")
    assert "no new rows" in message
    for sheet, cells, meant in ("New", "B3", "New"), ("New", "A1:E3", "New!A1:E3"), ("Our data", "C6", "New!A1:E2"):
        beside(book, "NN_Setup", "new_data").value = "New!A1:E2"
        select(book, sheet, cells)
        assert press(calc, "score") == []
        run_on_file("score", path, {"new_data": meant})
        assert_same_cells(book, path, ["NNP_NewScore"])


def test_set_up_from_a_result_sheet_keeps_the_source(calc, trained):
    book = open_book(calc, trained)
    select(book, "NNP_Output", "B9")
    press(calc, "setup")
    assert (beside(book, "NN_Setup", "sheet").value, beside(book, "NN_Setup", "Price").value) == ("Our data", "output")


def test_a_problem_selects_its_cell_and_changes_nothing(either, trained):
    book = open_book(either, trained)
    before = cells_of(LiveHost(book), "NNP_Output")
    book.sheets["Our data"]["B20"].value = "large"
    (message,) = press(either, "run")
    assert "B20" in message
    assert book.selection == book.sheets["Our data"]["B20"]
    assert cells_of(LiveHost(book), "NNP_Output") == before
    assert either.app.status_bar is False


def test_a_protected_result_sheet_is_refused_before_the_training(calc, trained):
    calc.ask("protect", open_book(calc, trained).name, "NNP_TrainLog")
    (message,) = press(calc, "run")
    assert "NNP_TrainLog is protected" in message
    assert set(calc.excel.statuses) == {False}


@pytest.mark.parametrize(("keys", "in_front"), [([0, 0, 1], 1), ([1, 0], 1), ([0, 1, 1], 2)])
def test_esc_in_this_excel_and_during_the_run_cancels_it(calc, trained, monkeypatch, keys, in_front):
    states = iter(keys)
    windows = SimpleNamespace(
        GetAsyncKeyState=lambda key: key == 27 and next(states, 0),
        GetForegroundWindow=lambda: "window",
        GetWindowThreadProcessId=lambda window: (99, in_front),
    )
    for module in "win32api", "win32gui", "win32process":
        monkeypatch.setitem(sys.modules, module, windows)
    monkeypatch.setattr(excel, "WINDOWS", True)
    written = []
    monkeypatch.setattr(LiveHost, "write", lambda host, sheets, show: written.append(show) or [])
    open_book(calc, trained)
    messages = press(calc, "run")
    cancelled = keys == [0, 0, 1]
    assert (messages, written) == (
        (["Cancelled. The workbook is as it was."], []) if cancelled else ([], ["NNP_Output"])
    )
    assert calc.app.status_bar is False


def test_a_cell_being_edited_and_a_message_left_up_end_no_job(calc, trained, monkeypatch):
    def fail(method):
        if method == "status_bar":
            raise ExcelError("busy")

    def leave_up(*arguments):
        error = ExcelError("Apple event timed out")
        error.errornumber = -1712
        raise error

    book, calc.fail = open_book(calc, trained), fail
    monkeypatch.setattr(type(calc.excel), "alert", leave_up)
    beside(book, "NN_Setup", "Price").value = "input"
    press(calc, "run")
    assert book.sheets.active.name == "NN_Setup"


def test_a_remark_on_the_setup_sheet_is_not_lost_among_its_empty_settings(calc, trained):
    book = open_book(calc, trained)
    beside(book, "NN_Setup", "seed").value = 7
    beside(book, "NN_Setup", "lower_limit").value = 1
    press(calc, "setup")
    assert "NN_Setup (kept)" not in book.sheet_names
    book.sheets["NN_Setup"]["G1"].value = "Ask Ann"
    (message,) = press(calc, "setup")
    assert "NN_Setup (kept)" in message
    assert book.sheets["NN_Setup (kept)"]["G1"].value == "Ask Ann"


def test_any_other_failure_is_a_plain_message_with_a_log(calc, trained):
    open_book(calc, trained)

    def fail(method):
        if method == "copy_sheet":
            raise ExcelError("0x800A03EC")

    calc.fail = fail
    (message,) = press(calc, "run")
    assert "0x800A03EC" not in message
    assert "0x800A03EC" in Path(message.rpartition("file: ")[2]).read_text()
    assert (calc.app.screen_updating, calc.app.calculation, calc.app.status_bar) == (True, "automatic", False)


def test_export_follows_the_extension_even_from_a_protected_workbook(calc, trained, tmp_path):
    calc.ask("protect", open_book(calc, trained).name)
    (tmp_path / "a model.PMML").write_text("The save dialog has asked.")
    (message,) = press(calc, "export", str(tmp_path / "a model.PMML"))
    assert message.startswith(f"Saved {tmp_path / 'a model.PMML'}.")
    assert "reveals the column names" in message
    assert "<PMML" in (tmp_path / "a model.PMML").read_text()
    (message,) = press(calc, "export", str(tmp_path / "model.doc"))
    assert ".html" in message


def test_example_and_help(calc, trained, monkeypatch):
    open_book(calc, trained)
    assert press(calc, "example") == press(calc, "example") == []
    _, first, second = calc.app.books
    assert (first.name, second.name) == ("xlnn houses.xlsx", "xlnn houses 2.xlsx")
    assert "NN_Setup" in second.sheet_names
    assert not Path(second.fullname).stat().st_mode & 0o222
    opened = []
    monkeypatch.setattr(manual, "webbrowser", SimpleNamespace(open=opened.append))
    monkeypatch.setattr(manual, "subprocess", SimpleNamespace(run=lambda command, check: opened.append(command)))
    monkeypatch.setattr(manual, "manual_page", lambda: "Größe")
    monkeypatch.setenv("SYSTEMROOT", "Windows")
    for windows in False, True:
        monkeypatch.setattr(excel, "WINDOWS", windows)
        assert press(calc, "help") == []
    address, (program, page) = opened
    assert (address.endswith("/manual.html"), program) == (True, Path("Windows/explorer.exe"))
    assert page.read_text("utf-8") == "Größe"
