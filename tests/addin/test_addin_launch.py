import subprocess
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import MagicMock

import pytest

from xlnn.addin import launch

posix = pytest.mark.skipif(sys.platform == "win32", reason="Excel for Windows does not take this way")


@pytest.fixture
def xlwings(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    import_module("xlnn.addin.ribbon")
    monkeypatch.setitem(sys.modules, "xlwings", MagicMock())
    return sys.modules["xlwings"]


def test_the_server_starts_away_from_the_workbooks_folder(xlwings):
    xlwings.serve.side_effect = lambda clsid: served.append((clsid, Path.cwd()))
    served = []
    launch.main("serve", "{1234}")
    assert served == [("{1234}", Path(sys.prefix).resolve())]


@posix
def test_a_press_finds_the_named_workbook_and_a_second_one_is_turned_away(xlwings, monkeypatch):
    book, presses = MagicMock(), []
    xlwings.books = {"a=b\t'ü'.xlsx": book}

    def press(*arguments):
        presses.append(arguments)
        assert launch.is_busy()
        launch.main("press", "run\t\ta=b\t'ü'.xlsx")

    monkeypatch.setattr("xlnn.addin.ribbon.press", press)
    launch.main("press", "export\t/tmp/my model.js\ta=b\t'ü'.xlsx")
    assert presses == [("export", "/tmp/my model.js")]
    assert book.set_mock_caller.called
    assert not launch.is_busy()
    assert "still busy" in book.app.alert.call_args.args[0]


@pytest.mark.parametrize("engine", ["_xlmac", "_xlwindows"])
@pytest.mark.parametrize(("forget", "printed"), [("pass", "CleanUp\n"), ("launch.load_xlwings()", "")])
def test_xlwings_runs_no_macro_and_kills_no_excel_as_python_ends(engine, forget, printed):
    code = (
        "import atexit, sys, types; from xlnn.addin import launch\n"
        f"sys.modules['xlwings.{engine}'] = types.SimpleNamespace(cleanup=atexit.register(lambda: print('CleanUp')))\n"
    )
    assert subprocess.check_output([sys.executable, "-c", code + forget], text=True) == printed


@pytest.mark.parametrize("engine", ["_xlmac", "_xlwindows"])
def test_xlwings_still_has_that_hook_under_that_name(engine):
    source = Path(import_module("xlwings").__file__).with_name(f"{engine}.py").read_text("utf-8")
    assert "@atexit.register\ndef cleanup():" in source


def test_train_starts_without_the_libraries_that_xlwings_could_use():
    code = (
        "import sys; from xlnn.addin import launch; launch.load_xlwings(); import xlnn.addin.ribbon, xlnn.jobs.train\n"
        "print({'pandas', 'matplotlib', 'PIL'} & sys.modules.keys()); import pandas"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
