"""The check from end to end: the cells are LibreOffice's, and the installed VBA runs in an interpreter."""

import os
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

import pytest
import xlwings as xw
from support import calc as engine
from support.calc_sheets import ExcelError
from support.live_user import BARE, QUICK, open_book, press, write_sales
from support.vba_excel import as_array, cells

from xlnn.addin import commands, proof, ribbon
from xlnn.cli import main
from xlnn.problems import Problem


@pytest.fixture(scope="module")
def calc(tmp_path_factory):
    calc = engine.Calc(tmp_path_factory.mktemp("profile"))
    yield calc
    calc.quit()


class Apps(list):
    def keys(self):
        return [app.pid for app in self]


@pytest.fixture
def excel(start_excel, calc, monkeypatch):
    excel = start_excel("win64")
    excel.drift, excel.loads_addin, apps = 0, True, Apps()
    monkeypatch.setattr(proof, "_SETTINGS", proof._SETTINGS | BARE | {"expression": None})
    monkeypatch.setattr(commands, "IMPORTS", ("-c", "pass"))
    monkeypatch.setattr(xw.Book, "_mock_caller", None, raising=False)
    any_cell = cells(excel.add_book(Check={}), "Check", "A1")
    excel.server.pressed = lambda: ribbon.press("run")

    def start(program, arguments, cwd):
        assert (program, arguments[:3]) == ("excel.exe", "/x ")
        open_book(calc, arguments[3:].strip('"'))
        apps.append(calc.app)

    def run(app, macro, arguments):
        if not excel.loads_addin:
            raise ExcelError("Cannot run the macro")
        return excel.vba.run(macro.removeprefix("'xlnn.xlam'!"), list(arguments))

    def enter(cell, formula):
        """As Excel would: call the VBA function, which calls the Python one, and show the result."""
        if not (isinstance(formula, str) and formula.startswith("=NN_")):
            return typed.fset(cell, formula)
        name, address = formula[1:-1].split("(")
        excel.server.answer = lambda function, given, *_: resolve_name(function)(xw.Range(impl=cell), *given[1:])
        cell.raw_value = excel.formula(any_cell, name, as_array(cell.sheet.range(address).Value2)) * (1 + excel.drift)
        return None

    save = engine.Book.save
    monkeypatch.setattr(engine.Book, "save", lambda book, path, password: save(book, path or book.fullname, password))
    typed = engine.Range.formula
    monkeypatch.setattr(engine.Range, "formula", property(typed.fget, enter))
    monkeypatch.setattr(engine.App, "run", run, raising=False)
    monkeypatch.setattr(os, "startfile", start, raising=False)
    monkeypatch.setattr(proof, "xw", SimpleNamespace(apps=apps))
    calc.start_afresh()
    calc.calls.clear()
    yield excel
    for name in list(calc.excel.books.opened):
        calc.excel.books(name).close()


@pytest.fixture
def _briefly(monkeypatch, excel):
    monkeypatch.setattr(proof, "_SEEDS", [1])
    monkeypatch.setattr(proof, "_SETTINGS", proof._SETTINGS | QUICK | {"effort": None})


def test_check_presses_train_and_compares_the_predictions(excel, calc):
    assert commands.check().endswith("NN_PREDICT agrees with Python on 10 rows.\nThe add-in works.")
    assert [call[:2] for call in excel.server.calls] == [("xlnn.addin.ribbon.press", "run")] * 2
    assert len(excel.server.udf_calls) == 10
    assert (len(calc.app.books), calc.calls["quit"]) == (0, 1)


@pytest.mark.usefixtures("_briefly")
def test_the_button_checks_this_excel_and_leaves_the_users_workbook_alone(excel, calc, tmp_path):
    book = open_book(calc, write_sales(tmp_path / "secret sales.xlsx"))
    (message,) = press(calc, "check")
    assert "The add-in works." in message
    assert (list(calc.app.books), book.sheet_names, calc.calls["quit"]) == ([book], ["Our data", "New"], 0)
    report = (Path.home() / "xlnn check.txt").read_text("utf-8")
    assert "ok  Excel 16.0" in report
    assert "secret" not in report


@pytest.mark.usefixtures("_briefly")
def test_check_notices_a_prediction_that_is_slightly_off(excel):
    excel.drift = 1e-7
    with pytest.raises(Problem, match=r"=NN_PREDICT\(A1:G1\) gives .* where Python gives"):
        commands.check()


def test_check_notices_a_button_that_does_nothing(excel):
    excel.server.pressed = lambda: None
    with pytest.raises(Problem, match="Train stored no new model"):
        commands.check()


def test_check_notices_an_addin_that_excel_did_not_load_by_itself(excel):
    excel.loads_addin = False
    with pytest.raises(Problem, match=r"could not load the add-in as it started.*Disabled Items"):
        commands.check()


def test_check_passes_on_why_python_did_not_start(excel):
    excel.outside.starts = False
    with pytest.raises(Problem, match=r"cannot start Python\. Python exited"):
        commands.check()


def test_the_report_of_a_failure_has_the_steps_and_versions_but_not_the_users_name(excel, monkeypatch, tmp_path):
    def start(program, **more):
        raise FileNotFoundError(f"no {Path.home()}")

    monkeypatch.setattr(os, "startfile", start)
    command, out = ["addin", "check", "--report"], Path.home() / "xlnn check.txt"
    assert main(command) == main(command) == 2
    report = out.read_text("utf-8")
    assert "xlnn.xlam is installed and up to date." in report
    assert "could not start (no ~). See that desktop Excel" in report
    assert {f"{name} {version(name)}" for name in ("xlnn", "xlwings", "numpy")} <= set(report.splitlines())
    assert "Zoë" not in report
    out.write_text("The user's own")
    assert (main(command), out.read_text()) == (2, "The user's own")
    assert main([*command, "--out", str(tmp_path / "other.txt")]) == 2
    assert (tmp_path / "other.txt").read_text("utf-8") == report
