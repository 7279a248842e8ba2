"""An xlwings engine over a running LibreOffice, so that tests use the real Book, Sheet and Range.

Each object's `api` answers as Excel's does through COM or, with `Calc.mac`, through AppleScript. `Calc.calls` counts
what would be a call into Excel.
"""

import pickle
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from typing import ClassVar

import xlwings as xw
from xlwings import mac_dict

from support.calc_sheets import (
    COM_ERROR_BASE,
    ERRORS,
    MISSING_VALUE,
    ExcelError,
    Names,
    Native,
    Range,
    Sheet,
    Sheets,
    evaluate,
)
from support.tools import need

_SYSTEM_PYTHON = "/usr/bin/python3"
# A trip to LibreOffice is slow, so an answer is kept until a call is made that could change it.
_OF_SHEETS = {"sheets", "get", "protected", "date1904", "names", "refers_to"}
_OF_CONTENTS = {"read", "used", "evaluate", "formulas", "tables", "notes", "charts", "chart", "corner"}
_OF_CONTENTS |= {"merged", "number_format"}
_CHANGE_SHEETS = {"open", "close", "add_sheet", "delete_sheet", "copy_sheet", "set", "protect"}


class Calc:
    imitates = True

    def __init__(self, profile):
        if subprocess.run([need(_SYSTEM_PYTHON), "-c", "import uno"], capture_output=True, check=False).returncode:
            need("python3-uno")
        command = [_SYSTEM_PYTHON, Path(__file__).with_name("uno_bridge.py"), need("soffice"), profile]
        self.bridge = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.calls, self._answers = Counter(), {}
        self.fail = None
        """Called with each call's name before it is made, to raise as Excel might."""
        self.mac = self.german = self.lacks_lambda = False
        self.start_afresh()

    def start_afresh(self):
        self.excel = App(self)
        self.app = xw.App(impl=self.excel)

    def ask(self, method, *arguments):
        """A call to LibreOffice that is not counted: for the engine's own needs, and for tests to act as the user."""
        if method in _OF_SHEETS | _OF_CONTENTS:
            if (method, arguments) not in self._answers:
                self._answers[method, arguments] = self._ask(method, arguments)
            return self._answers[method, arguments]
        kept = () if method in _CHANGE_SHEETS else _OF_SHEETS
        self._answers = {key: answer for key, answer in self._answers.items() if key[0] in kept}
        if method in ("define", "undefine"):
            self._answers.pop(("names", arguments[:2]), None)
            self._answers.pop(("refers_to", arguments[:3]), None)
        return self._ask(method, arguments)

    def _ask(self, method, arguments):
        self.bridge.stdin.write(pickle.dumps((method, arguments)))
        self.bridge.stdin.flush()
        fine, answer = pickle.load(self.bridge.stdout)
        if not fine:
            raise ExcelError(answer)
        return answer

    def count(self, method):
        self.calls[method] += 1
        if self.fail:
            self.fail(method)

    def call(self, method, *arguments):
        self.count(method)
        return self.ask(method, *arguments)

    def api(self, com):
        return _AppleScript(com) if self.mac else com

    def quit(self):
        self.bridge.stdin.close()
        self.bridge.wait()
        self.bridge.stdout.close()


class _AppleScript:
    """A COM object under the names of xlwings' dictionary of Excel for Mac. A name that is not in it is an error."""

    _PROPERTIES = frozenset(name for name, _ in mac_dict.properties)
    _COMMANDS: ClassVar = {command: dict(parameters) for command, _, parameters in mac_dict.commands}

    def __init__(self, com):
        self.com = com

    def __getattr__(self, name):
        member = "Location" if name == "chart_location" else name.title().replace("_", "")
        if name in self._COMMANDS:

            def command(timeout=None, **arguments):
                assert arguments.keys() <= self._COMMANDS[name].keys()
                return getattr(self.com, member)(*(getattr(value, "com", value) for value in arguments.values()))

            return command
        assert name in self._PROPERTIES, name
        if name in ("axis_title", "outline_object"):
            return _AppleScript(getattr(self.com, member.removesuffix("Object")))
        return SimpleNamespace(
            get=lambda timeout: getattr(self.com, member), set=lambda to, timeout: setattr(self.com, member, to)
        )


def pretend_mac(calc, monkeypatch, folder):
    constants = {name: int.from_bytes(code[2:]) for name, code in mac_dict.enums}
    monkeypatch.setitem(sys.modules, "appscript", SimpleNamespace(k=SimpleNamespace(**constants)))
    monkeypatch.setattr("xlnn.hosts.live.excel.MAC", True)
    monkeypatch.setattr(xw, "USER_CONFIG_FILE", str(folder / "xlwings.conf"))
    monkeypatch.setattr(calc, "mac", True)


class Engine:
    name, type = "excel", "desktop"

    @staticmethod
    def prepare_xl_data_element(value, options):
        return "" if value is None else value

    @staticmethod
    def clean_value_data(rows, datetime_builder, empty_as, number_builder, err_to_str):
        def clean(value):
            if value in ("", None, MISSING_VALUE):
                return empty_as
            if type(value) is int:
                return ERRORS[value - COM_ERROR_BASE] if err_to_str else None
            return value

        return [list(map(clean, row)) for row in rows]


class App(Native):
    engine, pid, version = Engine(), 1, "16.0"

    def __init__(self, calc):
        self.__dict__.update(calc=calc, books=Books(self), active=None, alerts=[], statuses=[], status_bar=False)
        self.__dict__.update(screen_updating=True, display_alerts=True, enable_events=True, calculation="automatic")
        self.__dict__.update(CopyObjectsWithCells=True)

    def __setattr__(self, name, value):
        self.calc.count(name)
        self.__dict__[name] = value
        if name == "status_bar":
            self.statuses.append(value)
        if name == "calculation":
            for book in self.books.opened:
                self.calc.ask("calculate_automatically", book, value != "manual")

    @property
    def selection(self):
        sheet, box = self.calc.call("selection", self.active.name)
        return Range(Sheet(self.active, sheet), box)

    def alert(self, prompt, title, buttons, mode, callback):
        self.alerts.append(prompt)

    def Evaluate(self, formula):
        book = re.search(r"\[(.*?)\]|$", formula)[1]
        return evaluate(self.calc, book, "", formula.replace(f"[{book}]", ""))

    def Goto(self, cells):
        if cells.sheet.visible != -1:
            raise ExcelError("a hidden sheet cannot be shown")
        self.active = cells.sheet.book
        self.calc.call("select", *cells.place)

    def Quit(self):
        self.calc.count("quit")


class Books:
    def __init__(self, app):
        self.app, self.opened = app, {}

    def __call__(self, name):
        return self.opened[name]

    def __iter__(self):
        return iter(self.opened.values())

    def __len__(self):
        return len(self.opened)

    def open(self, path, *options):
        name = self.app.calc.call("open", path)
        self.app.active = self.opened[name] = Book(self.app, Path(path))
        return self.app.active


class Book(Native):
    MultiUserEditing = False

    def __init__(self, app, path):
        self.app, self.calc, self.name, self.fullname = app, app.calc, path.name, str(path)
        self.Path, self.Excel8CompatibilityMode = str(path.parent), path.suffix == ".xls"
        self.sheets, self.names = Sheets(self), Names(self, None)
        self.not_calculating, self.dirty, self.recalculated = set(), set(), []
        self.filtered, self.comments, self.showing, self.titles, self.recorded = set(), {}, {}, [], {}
        """What LibreOffice has no place for: the sheets under a filter, more of names and sheets, linked titles."""

    Date1904 = property(lambda self: self.calc.call("date1904", self.name))
    ProtectStructure = property(lambda self: self.calc.call("protected", self.name))

    def save(self, path, password):
        self.calc.call("save", self.name, path)

    def close(self):
        self.calc.ask("close", self.name)
        del self.app.books.opened[self.name]
        self.app.active = next(reversed(self.app.books.opened.values()), None)
