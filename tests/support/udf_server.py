"""Calls a worksheet function as the add-in's VBA does, through xlwings' own `call_udf`.

That part of xlwings loads only on Windows, so without a real Excel it is loaded over stand-ins for the pywin32 modules.
"""

import importlib
import importlib.util
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import xlwings as xw

from xlnn.addin.signatures import ERROR_MARK, FUNCTIONS
from xlnn.hosts.live import excel
from xlnn.hosts.live.cells import ERROR_NUMBERS

_MODULE = "xlnn.addin.functions"
_LEFT_OUT = -2147352572
_ERRORS = {f"{ERROR_MARK}{number}": text for text, number in ERROR_NUMBERS.items()}


def _fresh(name):
    spec = importlib.util.find_spec(name)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _udfs_over_stand_ins(monkeypatch):
    for name in "pythoncom", "pywintypes", "win32com", "win32com.client", "xlwings.com_server":
        monkeypatch.setitem(sys.modules, name, MagicMock())
    windows = SimpleNamespace(
        Range=lambda xl: MagicMock() if xl is None else xl, is_range_instance=lambda value: hasattr(value, "_oleobj_")
    )
    monkeypatch.setattr(xw, "_xlwindows", windows, raising=False)
    udfs = _fresh("xlwings.udfs")
    for name in "func", "arg", "ret":
        monkeypatch.setattr(xw, name, getattr(udfs, f"xl{name}"))
    udfs.udf_modules[_MODULE] = {"module": _fresh(_MODULE), "filetime": None}
    return udfs


def serve(monkeypatch, imitated):
    """Gives `call(cell, name, *arguments)`, in whose result an error value is its text in a tuple."""
    if not imitated and excel.MAC:
        pytest.skip("a cell cannot call Python on a Mac")
    udfs = _udfs_over_stand_ins(monkeypatch) if imitated else importlib.import_module("xlwings.udfs")

    def call(cell, name, *arguments):
        monkeypatch.setitem(xw.engines.engines_by_name, "excel", cell.sheet.book.app.engine)
        (declared,) = (function for function in FUNCTIONS if function.name == name)
        values = [given.api.Value2 if isinstance(given, xw.Range) else given for given in arguments]
        values += [_LEFT_OUT] * (len(declared.arguments) - len(values))
        rows = udfs.call_udf(_MODULE, name, (cell.api, *values))
        return [[(_ERRORS[value],) if value in _ERRORS else value for value in row] for row in rows]

    return call
