"""Runs on Windows in the place of Excel: starts Python as the VBA does, and calls worksheet functions over COM.

python com_excel.py REQUEST.json ANSWER.json

The request has a workbook's cells and names, and the calls. The workbook can only be read.
"""

import ctypes
import json
import re
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pythoncom
import winerror
from win32com.client import Dispatch
from win32com.server.exception import COMException
from win32com.server.policy import DynamicPolicy
from win32com.server.util import NewEnum, wrap

from xlnn.address import Area

_RANGE_IID = "{00020846-0000-0000-C000-000000000046}"
_NAME_ERROR = -2146826259


class Thing(SimpleNamespace):
    """A COM object with these members. One that is a function takes arguments."""

    def _dynamic_(self, name, language, how, arguments):
        member = getattr(self, name, None)
        if not hasattr(self, name) or (callable(member) and not arguments and name != "_NewEnum"):
            raise COMException(hresult=winerror.DISP_E_MEMBERNOTFOUND)
        found = member(*arguments) if callable(member) else member
        return wrap(found, usePolicy=DynamicPolicy) if isinstance(found, Thing) else found


def collection(items):
    def item(key):
        return items[key - 1] if isinstance(key, int) else next(each for each in items if each.Name == key)

    def enumerator():
        return NewEnum([wrap(each, usePolicy=DynamicPolicy) for each in items])

    return Thing(Count=len(items), _value_=item, _NewEnum=enumerator)


class Workbook:
    def __init__(self, sheets, names):
        self.cells, self.names = sheets, names
        listed = collection([Thing(Name=name, RefersTo=f"={formula}") for name, formula in names.items()])
        self.com = Thing(Name="book.xlsx", Date1904=False, Names=listed, Application=Thing(Hwnd=0))
        self.sheets = {name: self._sheet(name) for name in sheets}
        self.com.Worksheets = collection(list(self.sheets.values()))

    def _sheet(self, name):
        sheet = Thing(Name=name, Visible=-1, Parent=self.com, ListObjects=collection([]))
        sheet.Evaluate = lambda formula: self._evaluate(name, formula)
        sheet.Range = lambda address: self._range(sheet, Area.parse(address))
        sheet.UsedRange = self._range(sheet, Area("", 0, 0, len(self.cells[name]) - 1, len(self.cells[name][0]) - 1))
        return sheet

    def _rows(self, sheet, area):
        return [row[area.left : area.right + 1] for row in self.cells[area.sheet or sheet][area.top : area.bottom + 1]]

    def _range(self, sheet, area):
        rows = self._rows(sheet.Name, area)
        size = {"Rows": Thing(Count=len(rows)), "Columns": Thing(Count=len(rows[0]))}
        values = dict.fromkeys(["Value", "Value2", "Formula"], rows)
        return Thing(Worksheet=sheet, Row=area.top + 1, Column=area.left + 1, **size, **values)

    def _evaluate(self, sheet, formula):
        """The few kinds of formula that the functions ask for."""
        if counted := re.fullmatch(r"(?:COUNTA\(|SUBTOTAL\(103,)(.*)\)", formula):
            return float(sum(cell is not None for row in self._rows(sheet, Area.parse(counted[1])) for cell in row))
        if formula == "YEAR(1)":
            return 1900.0
        if formula.endswith("+0"):
            cell = self.names.get(formula.removesuffix("+0"))
            return self._rows(sheet, Area.parse(cell))[0][0] if cell else _NAME_ERROR
        parts = [part[1:-1] if part[0] == '"' else Area.parse(part) for part in formula.split("&")]
        if any(isinstance(part, Area) and part.sheet not in self.cells for part in parts):
            return _NAME_ERROR
        return "".join(part if isinstance(part, str) else str(self._rows(sheet, part)[0][0] or "") for part in parts)


def range_policy():
    """xlwings tells a cell by the type that it says it has."""
    library = pythoncom.CreateTypeLib2(1, str(Path(tempfile.mkdtemp(), "excel.tlb")))
    kind = library.CreateTypeInfo("Range", pythoncom.TKIND_DISPATCH)
    kind.SetGuid(_RANGE_IID)
    info = kind.QueryInterface(pythoncom.IID_ITypeInfo)

    class RangePolicy(DynamicPolicy):
        def _GetTypeInfoCount_(self):
            return 1

        def _GetTypeInfo_(self, index, language):
            return 0, info

    return RangePolicy


def start_python():
    """As XLPyLoadDLL and XLPy do."""
    command, folder = (Path.home() / ".xlnn" / "python.txt").read_text("utf-16").split("\n")
    dll = ctypes.WinDLL(str(Path(folder, f"xlwings64-{version('xlwings')}.dll")))
    variant = (ctypes.c_void_p * 3)()
    if dll.XLPyDLLActivateAuto(variant, command.encode("mbcs"), 1):
        sys.exit(ctypes.wstring_at(variant[1]))
    return Dispatch(pythoncom.ObjectFromAddress(variant[1], pythoncom.IID_IDispatch))


def main(request, answer):
    request = json.loads(Path(request).read_bytes())
    book, policy, python = Workbook(request["sheets"], request["names"]), range_policy(), start_python()
    results, held = [], []
    for name, *arguments in request["calls"]:
        cell = wrap(book.sheets["NNP_Output"].Range("A1"), usePolicy=policy)
        results.append(python.CallUDF("xlnn.addin.functions", name, [cell, *arguments], None, None))
        del cell
        held.append(pythoncom._GetGatewayCount())
    Path(answer).write_text(json.dumps({"results": results, "held": held}))


if __name__ == "__main__":
    main(*sys.argv[1:])
