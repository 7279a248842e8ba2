"""The calls into Excel that xlwings lacks or gets wrong. docs/excel-calls.md lists what each was checked against.

A member has one name in AppleScript, such as `date_1904`, and the same name in capitals in COM: `Date1904`.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import xlwings as xw

MAC = sys.platform == "darwin"
WINDOWS = sys.platform == "win32"

_LOCATION_AS_OBJECT, _SUMMARY_ABOVE = 2, 0
_METHOD, _GET, _PUT = 1, 2, 4
_ENGLISH = 1033
_CALL_REJECTED = -2147418111
_PATIENT = {"timeout": -1}
"""Or an Apple event gives up after a minute or two."""
_TIMED_OUT = -1712
_ESCAPE_KEY = 0x1B


def _invoke(api: Any, name: str, how: int, *arguments: object) -> Any:
    """Excel reads and spells formulas in the language that a call names. VBA names English, and pywin32 the user's."""
    com = api._oleobj_
    while True:
        try:
            return com.Invoke(com.GetIDsOfNames(name.title().replace("_", "")), _ENGLISH, how, how != _PUT, *arguments)
        except Exception as error:
            # A busy Excel turns a call away before it starts on it. xlwings' own calls are repeated too.
            if getattr(error, "hresult", None) != _CALL_REJECTED:
                raise
            time.sleep(0.05)


def _get(api: Any, name: str) -> Any:
    return getattr(api, name).get(**_PATIENT) if MAC else _invoke(api, name, _GET)


def _set(api: Any, name: str, value: object) -> None:
    if MAC:
        getattr(api, name).set(value, **_PATIENT)
    else:
        _invoke(api, name, _PUT, value)


def _do(api: Any, name: str, /, **arguments: object) -> Any:
    return getattr(api, name)(**arguments, **_PATIENT) if MAC else _invoke(api, name, _METHOD, *arguments.values())


def alert(app: xw.App, message: str, mode: Literal["info", "critical"]) -> None:
    try:
        app.alert(message, title="xlnn", mode=mode)
    except Exception as error:
        # A Mac stops waiting for the click of someone who has walked away, and the message stays up.
        if getattr(error, "errornumber", None) != _TIMED_OUT:
            raise


def escape_pressed(app: xw.App) -> bool:
    """Whether Esc is down or was pressed since the last call, with this Excel in front. Only Windows tells."""
    if not WINDOWS or not import_module("win32api").GetAsyncKeyState(_ESCAPE_KEY):
        return False
    window = import_module("win32gui").GetForegroundWindow()
    return bool(import_module("win32process").GetWindowThreadProcessId(window)[1] == app.pid)


def scratch_folder() -> Path | None:
    """Where Excel may open a file without asking: on a Mac its own container, and elsewhere any temporary folder."""
    return Path(xw.USER_CONFIG_FILE).parent if MAC else None


def folder(book: xw.Book) -> str:
    """Empty until the workbook is saved, and a web address on OneDrive."""
    return str(_get(book.api, "path"))


def date1904(book: xw.Book) -> bool:
    return bool(_get(book.api, "date_1904"))


def is_xls(book: xw.Book) -> bool:
    return bool(_get(book.api, "excel_8_compatibility_mode"))


def is_shared(book: xw.Book) -> bool:
    return bool(_get(book.api, "multi_user_editing"))


def structure_is_protected(book: xw.Book) -> bool:
    return bool(_get(book.api, "protect_structure"))


def is_protected(sheet: xw.Sheet) -> bool:
    return bool(_get(sheet.api, "protect_contents") or _get(sheet.api, "protect_drawing_objects"))


def value2(cells: xw.Range) -> Any:
    """Dates and currency as plain numbers. `Value` rounds currency to four decimals."""
    return _get(cells.api, "value2")


def value(cells: xw.Range) -> Any:
    """Dates as dates. xlwings' own reading of errors as text fails on a Mac for more than one row."""
    return _get(cells.api, "value")


def texts(cells: xw.Range) -> Any:
    """What the cells show. For a Mac only, where nothing else tells one error from another."""
    return _get(cells.api, "string_value")


def formulas(cells: xw.Range) -> Any:
    return _get(cells.api, "formula")


def enter(cells: xw.Range, how: Literal["formula", "formula2", "formula_array"], typed: object) -> None:
    _set(cells.api, how, typed)


def evaluate(sheet: xw.Sheet, address: str, formula: str) -> Any:
    """What a formula of at most 255 characters gives, with those cells of the sheet in place of {}."""
    if MAC:
        return _do(sheet.book.app.api, "evaluate", name=formula.format(sheet.range(address).get_address(external=True)))
    return _do(sheet.api, "evaluate", name=formula.format(address))


def evaluate_beside(cell: xw.Range, formula: str) -> Any:
    """What the formula gives in the cell's workbook. For worksheet functions, so for Windows only."""
    return _do(cell.api.Worksheet, "evaluate", name=formula)


def go_to(cells: xw.Range) -> None:
    _do(cells.sheet.book.app.api, "goto", reference=cells.api)


def has_lambda(sheet: xw.Sheet) -> bool:
    """Excel 2021 and earlier may take a name that calls LAMBDA as any unknown function, so only a trial tells."""
    return bool(_do(sheet.book.app.api if MAC else sheet.api, "evaluate", name="LAMBDA(x,x+1)(1)") == 2)


def recalculate(sheet: xw.Sheet) -> None:
    """Every formula of the sheet, unless the user has turned its calculation off. CalculateFull takes all workbooks."""
    if _get(sheet.api, "enable_calculation"):
        _set(sheet.api, "enable_calculation", False)
        _set(sheet.api, "enable_calculation", True)
        _do(sheet.api, "calculate")


def ask_to_quit(app: xw.App) -> None:
    """xlwings' own way drops unsaved work, and then kills every Excel that shows no workbook."""
    _do(app.api, "quit")


def lift_filter(sheet: xw.Sheet) -> None:
    if _get(sheet.api, "filter_mode"):
        _do(sheet.api, "show_all_data")


def set_outline_level(rows: xw.Range, level: int) -> None:
    """Of whole rows. 1 is outside any group."""
    _set(rows.api, "outline_level", level)


def put_outline_buttons_above(sheet: xw.Sheet) -> None:
    if MAC:
        from appscript import k  # type: ignore[import-not-found,unused-ignore]

        _set(sheet.api.outline_object, "summary_row", k.summary_above)
    else:
        _set(sheet.api.Outline, "summary_row", _SUMMARY_ABOVE)


def fit_to_pages_tall(sheet: xw.Sheet, pages: int) -> None:
    """0 is as many as it takes."""
    _set(sheet.page_setup.api, "fit_to_pages_tall", pages or False)


@contextmanager
def copying_objects(app: xw.App, along: bool) -> Iterator[None]:
    """Whether charts and pictures go along when their cells or their sheet are copied."""
    before = _get(app.api, "copy_objects_with_cells")
    _set(app.api, "copy_objects_with_cells", along)
    try:
        yield
    finally:
        _set(app.api, "copy_objects_with_cells", before)


def copy_sheet(sheet: xw.Sheet, after: xw.Sheet) -> None:
    """The copy becomes the active sheet. xlwings would ask every sheet its name, twice, to find it."""
    if MAC:
        _do(sheet.api, "copy_worksheet", after_=after.api)
    else:
        sheet.api.Copy(Before=None, After=after.api)


def move_chart(chart: xw.Chart, sheet: str) -> None:
    """It becomes the last chart of that sheet, with a new name and place, and still shows the same cells."""
    _, inner = chart.api
    if MAC:
        from appscript import k  # type: ignore[import-not-found,unused-ignore]

        inner.chart_location(where=k.location_as_object, name=sheet)
    else:
        inner.Location(_LOCATION_AS_OBJECT, sheet)


def series_formula(series: xw.main.ChartSeries) -> str:
    return str(_get(series.api, "formula"))


def set_series_formula(series: xw.main.ChartSeries, formula: str) -> None:
    _set(series.api, "formula", formula)


def link_title(axis: xw.main.ChartAxis, formula: str) -> None:
    _set(axis.api.axis_title if MAC else axis.api.AxisTitle, "formula", formula)


def refers_to(name: xw.Name) -> str:
    return str(name.refers_to if MAC else _get(name.api, "refers_to"))


def set_refers_to(name: xw.Name, formula: str) -> None:
    if MAC:
        name.refers_to = formula
    else:
        _set(name.api, "refers_to", formula)


def add_name(book: xw.Book, text: str, formula: str, comment: str | None) -> None:
    """A name of the workbook. One without a comment is hidden."""
    if MAC:
        # It starts as a number, which is the same in every language.
        book.names.add(text, "=0")
        try:
            book.names[text].refers_to = formula
        except Exception:
            del book.names[text]
            raise
        if comment is None:
            _set(book.names[text].api, "visible", False)
    else:
        _do(book.names.api, "add", name=text, refers_to=formula, visible=comment is not None)
    if comment is not None:
        _set(book.names[text].api, "comment", comment)


def comment(name: xw.Name) -> str:
    return str(_get(name.api, "comment"))
