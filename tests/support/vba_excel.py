"""The built add-in in a VBA interpreter, with stand-ins for what lies outside VBA: COM, the DLL and AppleScript."""

import re
from pathlib import Path

from pyopenvba import ExcelFile
from pyopenvba.apps.excel import Application, ExcelBridge
from pyopenvba.interpreter import (
    EMPTY,
    Interpreter,
    VBAArray,
    VBAErrorValue,
    VBAObject,
    VBARuntimeError,
    member,
    method,
    setter,
)
from pyopenvba.interpreter._preprocess import strip_directives

PLATFORMS = {
    "win64": {"Mac": False, "Win64": True},
    "win32": {"Mac": False, "Win64": False},
    "mac": {"Mac": True, "Win32": False, "Win64": False},
}

_DECLARED = """
Public Function LoadLibraryW(ByVal path)
    LoadLibraryW = Outside.Load(path)
End Function
Public Function StrPtr(ByVal text)
    StrPtr = text
End Function
Public Function XLPyDLLActivateAuto(ByRef result, ByVal command, ByVal mode)
    If Outside.Start(command) Then Set result = Outside.Server Else result = "Python exited.": XLPyDLLActivateAuto = 1
End Function
Public Function AppleScriptTask(ByVal script, ByVal handler, ByVal argument)
    AppleScriptTask = Outside.Script(script, handler, argument)
End Function
"""


def plain(value):
    """Arrays as lists of rows, errors as ("error", number) and Empty as None."""
    if isinstance(value, VBAErrorValue):
        return ("error", value.number)
    if isinstance(value, VBAArray):
        spans = [range(low, high + 1) for low, high in value.bounds]
        if len(spans) == 1:
            return [plain(value.get([i])) for i in spans[0]]
        return [[plain(value.get([i, j])) for j in spans[1]] for i in spans[0]]
    return None if value is EMPTY else value


def as_array(rows):
    """As xlwings' CallUDF gives a block: one cell alone, one row in one dimension."""
    if len(rows) == 1:
        return rows[0][0] if len(rows[0]) == 1 else VBAArray([(0, len(rows[0]) - 1)], items=list(rows[0]))
    by_column = [item for column in zip(*rows, strict=True) for item in column]
    return VBAArray([(0, len(rows) - 1), (0, len(rows[0]) - 1)], items=by_column)


class Held(VBAObject):
    """A Python object that VBA holds."""

    def __init__(self, value):
        self.value = value


class Server(VBAObject):
    """xlwings' COM server, without Exec and Eval: VBA that sent it code would fail."""

    def __init__(self):
        self.attributes, self.calls, self.udf_calls = {}, [], []
        self.answer, self.fault = lambda *call: [[1.0]], None
        self.pressed = lambda: None

    @method
    def Module(self, name):
        if self.fault:
            raise VBARuntimeError(440, self.fault)
        return Held(name)

    @method
    def Tuple(self, *items):
        return Held(items)

    @method
    def SetAttr(self, module, name, value):
        self.attributes[module.value, name] = plain(value)

    @method
    def Call(self, module, name, arguments):
        caller = self.attributes["xlwings._xlwindows", "BOOK_CALLER"]
        self.pressed()
        self.calls.append((f"{module.value}.{name}", *arguments.value, caller))
        return Held(None)

    @method
    def CallUDF(self, module, name, arguments, workbook, caller):
        self.Module(module)
        self.udf_calls.append((f"{module}.{name}", plain(arguments), plain(workbook), plain(caller)))
        return as_array(self.answer(*self.udf_calls[-1]))


class TextFile(VBAObject):
    def __init__(self, text):
        self.text = text

    @method
    def ReadAll(self):
        return self.text

    @method
    def Close(self):
        pass


class Outside(VBAObject):
    """The system around Excel. Its files are real ones, and the user's folder is `Path.home()`."""

    def __init__(self):
        self.server, self.starts = Server(), True
        self.read, self.loaded, self.started, self.scripts = [], [], [], []
        self.script_answers = {"PressButton": "ok", "ReachPython": "ok", "AskForFile": ""}

    @member
    def Server(self):
        return self.server

    @method
    def Load(self, path):
        self.loaded.append(_local(path))
        return int(_local(path).is_file())

    @method
    def Start(self, command):
        self.started.append(command)
        return self.starts

    @method
    def Script(self, script, handler, argument):
        file = Path.home() / "Library/Application Scripts/com.microsoft.Excel" / script
        if not file.is_file() or f"\non {handler}(" not in file.read_text():
            raise VBARuntimeError(5, "Invalid procedure call or argument")
        self.scripts.append((handler, argument))
        return self.script_answers[handler]

    @method
    def ExpandEnvironmentStrings(self, text):
        return text.replace("%USERPROFILE%", str(Path.home()))

    @method
    def FileExists(self, path):
        return _local(path).is_file()

    @method
    def OpenTextFile(self, path, mode, create, encoding):
        assert (mode, create, encoding) == (1, False, -1)
        self.read.append(_local(path))
        return TextFile(_local(path).read_bytes().decode("utf-16"))


def _local(path):
    return Path(path.replace("\\", "/"))


class _Toolbar(VBAObject):
    """Stands for its buttons too."""

    def __init__(self, enabled):
        self.enabled = enabled

    @method
    def Controls(self, number):
        return self

    @member
    def Enabled(self):
        return self.enabled


class _Application(Application):
    vba_type_name = "Application"
    caller, saved_as, in_wizard = VBAErrorValue(2023), False, False

    @method
    def CommandBars(self, name):
        assert name == "Standard"
        return _Toolbar(not self.in_wizard)

    @member
    def Caller(self):
        return self.caller

    @setter("EnableCancelKey")
    def _set_cancel_key(self, value):
        self.cancel_key = value

    @member
    def ReferenceStyle(self):
        return 1

    @method
    def GetSaveAsFilename(self, InitialFilename, FileFilter, FilterIndex, Title):
        self.offered = (InitialFilename, FileFilter)
        return self.saved_as

    @method
    def MacroOptions(self, Macro, Description, Category, ArgumentDescriptions):
        if self.active_book is None:
            raise VBARuntimeError(1004, "Cannot edit a macro on a hidden workbook.")
        self.described.append((Macro, Description, plain(ArgumentDescriptions)))


class _Bridge(ExcelBridge):
    def __init__(self, application, outside):
        super().__init__(application)
        self.outside = outside

    def global_object(self, name):
        return self.outside if name == "outside" else super().global_object(name)

    def create(self, type_name_):
        known = type_name_ in ("WScript.Shell", "Scripting.FileSystemObject")
        return self.outside if known else super().create(type_name_)


class Control(VBAObject):
    vba_type_name = "IRibbonControl"

    def __init__(self, tag):
        self.tag = tag

    @member
    def Tag(self):
        return self.tag


class VbaExcel:
    """An Excel that has loaded the add-in and has no workbook open."""

    def __init__(self, addin, platform):
        self.outside, self.application = Outside(), _Application()
        self.server, self.application.described = self.outside.server, []
        self.vba = self.application.interpreter = Interpreter(_Bridge(self.application, self.outside))
        self.vba.add_module(_DECLARED, name="Declared")
        with ExcelFile(addin) as file:
            sources = file.vba_modules()
        for name, source in sources.items():
            if name not in ("ThisWorkbook", "Sheet1"):
                source = strip_directives(source, constants=PLATFORMS[platform])
                self.vba.add_module(re.sub(r"(?m)^ *(Private Declare|Declare|Attribute) .*", "", source), name=name)
        self._own_code = sources["ThisWorkbook"].replace("WithEvents ", "")  # The interpreter raises no events.

    def load(self):
        """Run the add-in's own Workbook_Open, as Excel does on loading it."""
        active = self.application.active_book
        self.addin = self.application._this_workbook = self.add_book("xlnn.xlam")
        self.application.workbooks_.books.remove(self.addin)
        self.application.active_book = active
        self.addin.code_name = "ThisWorkbook"
        self.vba.add_module(self._own_code, name="ThisWorkbook", kind="document")
        self.vba.bind_document("ThisWorkbook", self.addin)
        self.vba.run("ThisWorkbook.Workbook_Open")

    def add_book(self, name="Book1", **sheets):
        book = self.application.workbooks_.vba_get("Add")
        book.name = name
        for sheet_name, cells in sheets.items():
            sheet = book.vba_get("Worksheets").vba_get("Add")
            sheet.vba_set("Name", sheet_name)
            for address, value in cells.items():
                sheet.vba_get("Range", [address]).vba_set("Value", value)
        return book

    def click(self, control):
        """`control` is an element of the ribbon's XML."""
        self.vba.run(control.get("onAction"), [Control(control.get("tag"))])

    def formula(self, cell, function, *arguments):
        self.application.caller = cell
        return plain(self.vba.run(function, arguments))

    @property
    def messages(self):
        return [prompt for _, prompt, _, _ in self.vba.dialogs]


def cells(book, sheet, address):
    return book.sheet_named(sheet).vba_get("Range", [address])
