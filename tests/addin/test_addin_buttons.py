"""The ribbon's callbacks, run in a VBA interpreter."""

import sys
from importlib.metadata import version

import pytest
from pyopenvba.interpreter import VBARuntimeError
from support.vba_excel import PLATFORMS

from xlnn.addin.signatures import FUNCTIONS
from xlnn.jobs import JOBS
from xlnn.jobs.examples import EXAMPLES

ODD_NAME = "Größe \"$(x)\" `y` 'z' %PATH% & a=b;\t.xlsx"
JOB_BUTTONS = [*(name for name, job in JOBS.items() if job.button), "example", "check", "help"]


@pytest.fixture(params=PLATFORMS)
def excel(request, start_excel):
    excel = start_excel(request.param)
    excel.mac = request.param == "mac"
    return excel


def pressed(excel):
    """What reached Python: the button, its argument and the workbook's name."""
    if excel.mac:
        return [tuple(text.split("\t", 2)) for handler, text in excel.outside.scripts if handler == "PressButton"]
    assert {call[0] for call in excel.server.calls} <= {"xlnn.addin.ribbon.press"}
    return [(button, argument, book.name) for _, button, argument, book in excel.server.calls]


def choose_file(excel, path):
    excel.application.saved_as = excel.outside.script_answers["AskForFile"] = str(path)


def test_each_button_reaches_python_with_the_active_workbook(excel, controls):
    excel.add_book("Other.xlsx")
    excel.add_book(ODD_NAME)
    for button in JOB_BUTTONS:
        excel.click(controls[button])
    assert pressed(excel) == [(button, "", ODD_NAME) for button in JOB_BUTTONS]
    assert excel.messages == []
    assert excel.application.display_alerts


def test_each_example_in_the_menu_is_asked_for_by_its_name(excel, controls):
    names = [tag for tag, control in controls.items() if control.get("onAction") == "XlnnAddIn_RibbonExample"]
    for name in names:
        excel.click(controls[name])
    assert [call[:2] for call in pressed(excel)] == [("example", name) for name in names]
    assert set(names) == {"houses", "churn", "sales"} <= EXAMPLES.keys()


def test_each_export_passes_the_chosen_file(excel, controls, tmp_path):
    excel.add_book()
    extensions = [tag for tag, control in controls.items() if control.get("onAction") == "XlnnAddIn_RibbonExport"]
    for extension in extensions:
        choose_file(excel, tmp_path / f"Zoë's.{extension}")
        excel.click(controls[extension])
        assert (excel.outside.scripts[-2][1] if excel.mac else excel.application.offered[0]) == f"model.{extension}"
    assert pressed(excel) == [("export", str(tmp_path / f"Zoë's.{each}"), "Book1") for each in extensions]


def test_export_stops_on_cancel_and_on_a_web_address(excel, controls):
    excel.add_book()
    excel.click(controls["html"])
    assert excel.messages == []
    choose_file(excel, "https://example.invalid/model.html")
    excel.click(controls["html"])
    assert "folder on this computer" in excel.messages[0]
    assert pressed(excel) == []


@pytest.mark.parametrize(("answer", "exports"), [(6, 1), (7, 0)], ids=["yes", "no"])
def test_export_asks_before_replacing_a_file(start_excel, controls, tmp_path, answer, exports):
    excel = start_excel("win64")
    excel.add_book()
    (tmp_path / "index.html").touch()
    choose_file(excel, tmp_path / "index.html")
    excel.vba.answers.append(answer)
    excel.click(controls["html"])
    assert "Replace it?" in excel.messages[0]
    assert len(excel.server.calls) == exports


def test_without_a_workbook_only_example_and_help_run(excel, controls):
    excel.click(controls["run"])
    excel.click(controls["html"])
    assert ["Open the workbook" in message for message in excel.messages] == [True, True]
    excel.click(controls["example"])
    assert [button for button, _, _ in pressed(excel)] == ["example"]


def test_a_missing_settings_file_says_to_install(excel, controls):
    excel.add_book()
    excel.system.starter.unlink()
    excel.click(controls["run"])
    assert "xlnn addin install" in excel.messages[0]
    assert "xlnn addin install" in excel.vba.run("XlnnStatus")
    assert (excel.application.status_bar, excel.application.display_alerts) == (False, True)


def test_pythons_failure_is_shown_with_its_cause(excel, controls):
    excel.add_book()
    assert excel.vba.run("XlnnStatus") == "ok"
    excel.server.fault = "No module named xlnn"
    excel.outside.script_answers |= dict.fromkeys(["PressButton", "ReachPython"], "No module named xlnn")
    excel.click(controls["run"])
    assert "xlnn addin check" in excel.messages[0]
    assert "No module named xlnn" in excel.messages[0]
    assert excel.vba.run("XlnnStatus") == "No module named xlnn"
    assert (excel.application.status_bar, excel.application.display_alerts) == (False, True)


def test_excels_settings_come_back_when_python_dies_while_writing(start_excel, controls):
    excel = start_excel("win64")
    excel.add_book()
    settings = {"ScreenUpdating": False, "EnableEvents": False, "Calculation": -4135}
    before = {name: excel.application.vba_get(name) for name in settings}

    def die():
        assert excel.application.cancel_key == 0
        for name, value in settings.items():
            excel.application.vba_set(name, value)
        raise VBARuntimeError(462, "The remote server is unavailable")

    excel.server.pressed = die
    excel.click(controls["run"])
    assert "unavailable" in excel.messages[0]
    assert {name: excel.application.vba_get(name) for name in settings} == before != settings


@pytest.mark.parametrize("platform", ["win32", "win64"])
def test_the_dll_fits_excel_and_python_never_starts_without_it(start_excel, controls, platform):
    excel = start_excel(platform)
    excel.add_book()
    dll = excel.system.starter.parents[1] / "my env" / f"xlwings{platform[3:]}-{version('xlwings')}.dll"
    dll.unlink()
    excel.click(controls["run"])
    assert (excel.outside.loaded, excel.outside.started) == ([dll], [])
    assert "xlwings or Python has changed" in excel.messages[0]
    dll.touch()
    excel.click(controls["run"])
    assert len(excel.server.calls) == 1


def test_a_workbook_has_no_say_in_what_starts(start_excel, controls, tmp_path, monkeypatch):
    excel = start_excel("win64")
    settings = {"A1": "INTERPRETER_WIN", "B1": "other.exe", "A2": "PYTHONPATH", "B2": str(tmp_path)}
    names = ("xlnn.conf", "xlwings.conf", "myaddin.conf")
    book = excel.add_book(ODD_NAME, **dict.fromkeys(names, settings), **{"xlnn.py": {"A1": "print(1)"}})
    book.path = str(tmp_path)
    monkeypatch.chdir(tmp_path)
    for name in (*names, "python.txt"):
        (tmp_path / name).write_text('"INTERPRETER_WIN","other.exe"')
    excel.click(controls["run"])
    excel.formula(book.active_sheet.vba_get("Range", ["D1"]), "NN_IMPORTANCE")
    (command,) = set(excel.outside.started)
    assert command.replace('"', "") == f"{sys.executable} -E -P -m xlnn.addin.launch serve $(CLSID)"
    assert excel.outside.read == [excel.system.starter]
    assert excel.server.attributes == {("xlwings._xlwindows", "BOOK_CALLER"): None}


@pytest.mark.parametrize("open_first", [True, False])
def test_functions_are_described_once_a_workbook_shows(excel, open_first):
    if open_first:
        excel.add_book()
    excel.load()
    if not open_first:
        excel.vba.run("ThisWorkbook.host_WorkbookActivate", [excel.addin])
        assert (excel.application.described, excel.messages) == ([], [])
        excel.vba.run("ThisWorkbook.host_WorkbookActivate", [excel.add_book()])
    assert excel.application.described == [
        (f"'xlnn.xlam'!{each.name}", each.help, [argument.help for argument in each.arguments]) for each in FUNCTIONS
    ]
