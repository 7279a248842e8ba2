"""The sheets, cells, names and charts of the engine in `calc.py`."""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace

import xlwings as xw
from xlwings import base_classes

from xlnn.address import Area

COM_ERROR_BASE = -2146828288
ERRORS = {2000: "#NULL!", 2007: "#DIV/0!", 2015: "#VALUE!", 2023: "#REF!", 2029: "#NAME?", 2036: "#NUM!", 2042: "#N/A"}
MISSING_VALUE = object()


class ExcelError(Exception):
    """What com_error or CommandError would be."""


class Native:
    """Has the members of the COM object too, in capitals."""

    @property
    def api(self):
        return self.calc.api(self)

    _oleobj_ = property(lambda self: _Dispatch(self))


class _Dispatch:
    """pywin32's bare IDispatch, through which a call can name its language."""

    def __init__(self, com):
        self.com = com

    def GetIDsOfNames(self, name):
        return name

    def Invoke(self, name, language, how, wants_result, *arguments):
        assert (language, wants_result) == (1033, how != 4)
        if how == 4:
            return setattr(self.com, name, *arguments)
        member = getattr(self.com, name)
        assert callable(member) == (how == 1)
        return member(*arguments) if how == 1 else member


def _in_own_language(member):
    """What xlwings asks for under pywin32's language, which an Excel in German takes to mean German formulas."""

    def checked(self, *value):
        if self.calc.german:
            raise ExcelError("Diese Formel enthält ein Problem")
        return setattr(self, member, *value) if value else getattr(self, member)

    return property(checked, checked)


def _recorded(what):
    """A setting of a sheet that LibreOffice has no place for."""

    def record(sheet, value):
        sheet.calc.count(what)
        sheet.book.recorded[sheet._name, what] = value

    return property(None, record)


class Sheets:
    def __init__(self, book):
        self.book = book

    def _names(self):
        return self.book.calc.call("sheets", self.book.name)

    def __call__(self, key):
        names = self._names()
        found = [names[key - 1]] if isinstance(key, int) else [name for name in names if name.lower() == key.lower()]
        if not found:
            raise ExcelError(f"no sheet {key}")
        return Sheet(self.book, found[0])

    def __len__(self):
        return len(self._names())

    def __iter__(self):
        return (Sheet(self.book, name) for name in self._names())

    @property
    def active(self):
        return Sheet(self.book, self.book.calc.call("active_sheet", self.book.name))

    def add(self, before, after, name):
        self.book.calc.call("add_sheet", self.book.name, name, self._names().index(after.name) + 1)
        return Sheet(self.book, name)


class Sheet(Native):
    def __init__(self, book, name):
        self.book, self.calc, self._name = book, book.calc, name
        self.names, self.charts = Names(book, self), Charts(self)

    def call(self, method, *arguments):
        return self.calc.call(method, self.book.name, self._name, *arguments)

    @property
    def name(self):
        self.calc.count("sheet name")
        return self._name

    @name.setter
    def name(self, name):
        if name.lower() in map(str.lower, self.calc.ask("sheets", self.book.name)):
            raise ExcelError("that name is taken")
        self.call("set", "Name", name)
        self._name = name

    @property
    def visible(self):
        return -1 if self.call("get", "IsVisible") else 0

    @visible.setter
    def visible(self, value):
        self.call("set", "IsVisible", bool(value))

    ProtectContents = ProtectDrawingObjects = property(lambda self: self.call("protected"))
    FilterMode = property(lambda self: self._name in self.book.filtered)
    used_range = property(lambda self: Range(self, self.call("used")))

    notes = property(lambda self: [SimpleNamespace(location=Range(self, box)) for box in self.call("notes")])
    page_setup = Outline = property(lambda self: self)
    SummaryRow, FitToPagesTall = map(_recorded, ("summary_row", "pages_tall"))
    print_area = property(
        lambda self: self.call("print_area"), lambda self, to: self.call("set_print_area", Area.parse(to).corners)
    )

    @property
    def comments(self):
        raise NotImplementedError

    @property
    def tables(self):
        tables = self.call("tables")
        return [SimpleNamespace(name=name, range=Range(self, box), show_totals=total) for name, box, total in tables]

    def range(self, first, last=None):
        if last is not None:
            return Range(self, (*first.box[:2], *last.box[2:]))
        return Range(self, Area.parse(first).corners)

    def Copy(self, Before, After):
        assert Before is None
        self.CopyWorksheet(After)

    def CopyWorksheet(self, after):
        if not self.calc.ask("get", after.book.name, after._name, "IsVisible"):
            raise ExcelError("no sheet is put next to a hidden one")
        position = self.calc.ask("sheets", after.book.name).index(after._name) + 1
        self.call("copy_sheet", after.book.name, position, self.book.app.CopyObjectsWithCells)

    def delete(self):
        self.call("delete_sheet")

    @property
    def EnableCalculation(self):
        self.calc.count("enable_calculation")
        return self._name not in self.book.not_calculating

    @EnableCalculation.setter
    def EnableCalculation(self, on):
        self.calc.count("enable_calculation")
        if on and self._name in self.book.not_calculating:
            self.book.dirty.add(self._name)
        (self.book.not_calculating.discard if on else self.book.not_calculating.add)(self._name)

    def Calculate(self):
        """LibreOffice calculates a whole workbook afresh or not at all, so that is done with the last sheet."""
        self.calc.count("calculate")
        if self._name in self.book.dirty:
            self.book.dirty.remove(self._name)
            self.book.recalculated.append(self._name)
        if self._name == self.calc.ask("sheets", self.book.name)[-1]:
            self.calc.ask("calculate", self.book.name)

    def ShowAllData(self):
        self.book.filtered.remove(self._name)

    def Evaluate(self, formula):
        return evaluate(self.calc, self.book.name, self._name, formula)


def evaluate(calc, book, sheet, formula):
    """A range without a sheet is on `sheet`. An error comes as its number."""
    assert len(formula) <= 255
    if formula == "LAMBDA(x,x+1)(1)":  # LibreOffice has none.
        return COM_ERROR_BASE + 2029 if calc.lacks_lambda else 2.0
    rows = re.search(r"ROW\(\$1:\$(\d+)\)", formula)
    formula = re.sub(r"(?<=[(,])(?=\$[A-Z])", lambda _: Area.cell(sheet, 0, 0).prefix, formula)
    values = calc.call("evaluate", book, formula, int(rows[1]) if rows else 1)
    return values if rows else COM_ERROR_BASE + 2023 if values[0][0] is None else values[0][0]


class Range(Native):
    max_cells_per_read = max_cells_per_write = None

    def __init__(self, sheet, box):
        self.sheet = self.Worksheet = sheet
        self.calc, self.box, self.place = sheet.calc, box, (sheet.book.name, sheet._name, box)
        self.row, self.column, self.shape = box[0] + 1, box[1] + 1, (box[2] - box[0] + 1, box[3] - box[1] + 1)

    def __len__(self):
        return self.shape[0] * self.shape[1]

    def __call__(self, row, column):
        return Range(self.sheet, (self.box[0] + row - 1, self.box[1] + column - 1) * 2)

    def _change(self, method, *arguments):
        if self.calc.ask("protected", *self.place[:2]) or self.sheet.FilterMode:
            raise ExcelError("the sheet is protected, or a filter would keep the change from some rows")
        return self.calc.call(method, *self.place, *arguments)

    def _read(self, typed, texts=False):
        rows, kinds, errors = self.calc.call("read", *self.place)
        rows = [[None if value == "" and not self.calc.mac else value for value in row] for row in rows]
        zero = datetime(1904, 1, 1) if self.calc.ask("date1904", self.place[0]) else datetime(1899, 12, 30)
        convert = {"logical": bool}
        if typed:
            convert |= {"date": lambda days: zero + timedelta(days), "currency": lambda x: round(Decimal(x), 4)}
        for kind, (top, left, bottom, right) in kinds:
            for row in rows[top - self.box[0] : bottom - self.box[0] + 1] if kind in convert else ():
                for at in range(left - self.box[1], right - self.box[1] + 1):
                    row[at] = convert[kind](row[at]) if isinstance(row[at], float) else row[at]
        for (row, column), number in errors.items():
            on_mac = ERRORS[number] if texts else MISSING_VALUE
            rows[row - self.box[0]][column - self.box[1]] = on_mac if self.calc.mac else COM_ERROR_BASE + number
        if self.calc.mac and len(rows) == 1 < len(self):
            return rows[0]
        return rows[0][0] if len(self) == 1 else tuple(map(tuple, rows))

    Value2 = property(lambda self: self._read(typed=False))
    Value = property(lambda self: self._read(typed=True))
    StringValue = property(lambda self: self._read(typed=False, texts=True))

    @property
    def raw_value(self):
        if self.calc.mac and self.options.get("err_to_str") and self.shape[0] > 1:
            raise TypeError("'NoneType' object is not iterable")  # as xlwings' own raw_value does
        return self.Value

    @raw_value.setter
    def raw_value(self, value):
        self._change("write", value if isinstance(value, list) else [[value] * self.shape[1]] * self.shape[0])

    Formula = property(lambda self: self.calc.call("formulas", *self.place), lambda self, to: self._change("type", to))
    formula = _in_own_language("Formula")

    def _set_array(self, formula):
        if len(formula) > 255:
            raise ExcelError("FormulaArray takes 255 characters")
        self._change("set_array", formula)

    FormulaArray = property(None, _set_array)
    Formula2 = property(None, lambda self, to: self._change("set_array", to))
    column_width = property(None, lambda self, to: self._change("set_width", to))
    row_height = property(None, lambda self, to: self._change("set_height", to))
    row_hidden = property(None, lambda self, to: self._change("hide_rows" if to else "show_rows"))

    def _set_outline_level(self, level):
        assert self.shape[1] == 16384, "only whole rows have a level"
        self._change("set_outline_level", level)

    OutlineLevel = property(None, _set_outline_level)
    left = property(lambda self: self.calc.call("corner", *self.place)[0])
    top = property(lambda self: self.calc.call("corner", *self.place)[1])

    number_format = property(lambda self: self.calc.call("number_format", *self.place))
    merge_cells = property(lambda self: None if self.calc.call("merged", *self.place) else False)
    merge_area = property(lambda self: Range(self.sheet, tuple([*self.calc.call("merged", *self.place), self.box][0])))

    def get_address(self, row_absolute, column_absolute, external):
        area = Area(self.place[1], *self.box)
        return re.sub("^'?", rf"\g<0>[{self.place[0]}]", area.prefix) + area.fixed if external else area.fixed

    address = property(lambda self: self.get_address(True, True, False))

    def clear(self):
        self._change("clear")

    def copy(self, destination):
        assert destination.sheet.book.name == self.place[0], "between workbooks, formulas would become links"
        destination.impl._change("paste", *self.place[1:], self.sheet.book.app.CopyObjectsWithCells)


class Names(Native, base_classes.Names):
    def __init__(self, book, sheet):
        self.book, self.sheet, self.calc = book, sheet, book.calc

    def _listed(self, scope):
        return self.book.calc.call("names", self.book.name, scope)

    def snapshot(self):
        """A workbook's names include those of its sheets, each after its sheet's name."""
        scopes = [self.sheet._name] if self.sheet else [None, *self.book.calc.ask("sheets", self.book.name)]
        found = [Name(self.book, scope, local) for scope in scopes for local in self._listed(scope)]
        return [(name.name, name) for name in found]

    def __call__(self, key):
        return Name(self.book, None, {name.lower(): name for name in self._listed(None)}[key.lower()])

    def contains(self, key):
        return key.lower() in map(str.lower, self._listed(None))

    def add(self, name, refers_to):
        assert not self.book.calc.german or refers_to[1:].isdigit()
        name = name.rpartition("!")[2]
        self.book.calc.call("define", self.book.name, self.sheet and self.sheet._name, name, refers_to)
        return Name(self.book, self.sheet and self.sheet._name, name)

    def Add(self, name, refers_to, visible):
        assert "_xl" not in refers_to, "Excel takes functions as they are typed, without the file's prefixes"
        self.calc.call("define", self.book.name, None, name, refers_to)
        if not visible:
            self.book.showing[name] = False


class Name(Native):
    def __init__(self, book, scope, local):
        self.book, self.calc, self.place = book, book.calc, (book.name, scope, local)

    Visible = property(None, lambda self, to: self.book.showing.update({self.place[2]: to}))

    @property
    def Comment(self):
        self.calc.count("comment")
        return self.book.comments.get(self.place, "")

    @Comment.setter
    def Comment(self, text):
        self.calc.count("comment")
        self.book.comments[self.place] = text

    @property
    def name(self):
        self.book.calc.count("name")
        return Area.cell(self.place[1] or "", 0, 0).prefix + self.place[2]

    @property
    def RefersTo(self):
        return self.calc.call("refers_to", *self.place)

    @RefersTo.setter
    def RefersTo(self, formula):
        assert "_xl" not in formula, "Excel takes functions as they are typed, without the file's prefixes"
        self.book.calc.call("define", *self.place, formula)

    refers_to = _in_own_language("RefersTo")

    def delete(self):
        self.book.calc.call("undefine", *self.place)


class Charts:
    def __init__(self, sheet):
        self.sheet = sheet

    def __iter__(self):
        return (Chart(self.sheet, key) for key in self.sheet.call("charts"))

    def __len__(self):
        return len(self.sheet.call("charts"))

    def __call__(self, key):
        names = self.sheet.call("charts")
        return Chart(self.sheet, list(names)[key - 1 if isinstance(key, int) else list(names.values()).index(key)])


def _of_chart(key):
    return property(
        lambda self: self.sheet.call("chart", self.key)[key],
        lambda self, to: self.sheet.call("set_chart", self.key, key, to),
    )


class Chart:
    def __init__(self, sheet, key):
        self.sheet, self.key = sheet, key

    name, left, top, width, height = map(_of_chart, ("name", "left", "top", "width", "height"))
    api = property(lambda self: (None, self.sheet.calc.api(self)))
    category_axis = property(lambda self: Axis(self.sheet.book, "category"))
    value_axis = property(lambda self: Axis(self.sheet.book, "value"))

    @property
    def series(self):
        return [Series(self, at) for at in range(self.sheet.call("series_count", self.key))]

    def delete(self):
        self.sheet.call("delete_chart", self.key)

    def Location(self, where, sheet):
        assert where == xw.constants.ChartLocation.xlLocationAsObject
        self.sheet.call("move_chart", self.key, sheet)


class Axis(Native):
    def __init__(self, book, kind):
        self.book, self.calc, self.kind, self.AxisTitle = book, book.calc, kind, self

    def _link(self, formula):
        self.calc.count("link_title")
        self.book.titles.append((self.kind, formula))

    Formula = property(None, _link)

    def set(self, title, **others):
        self.book.titles.append((self.kind, title))


class Series(Native):
    def __init__(self, chart, at):
        self.calc, self.call, self.place = chart.sheet.calc, chart.sheet.call, (chart.key, at)

    Formula = property(
        lambda self: self.call("series", *self.place), lambda self, to: self.call("set_series", *self.place, to)
    )
