"""Runs a headless LibreOffice and does to it what Excel's object model would. Started by `calc.py`.

It runs in the system's Python, which has `uno`, and takes pickled (method, arguments) on its standard input.
Cells are given as (book, sheet, (top, left, bottom, right)), from 0.
"""

import contextlib
import functools
import itertools
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
import traceback
import uuid
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import uno
from com.sun.star.awt import Point, Size
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.sheet.FillDirection import TO_BOTTOM
from com.sun.star.table import CellAddress
from com.sun.star.table.TableOrientation import ROWS

XL_A1, XL_ENGLISH, ALL_MAPPINGS = 1, 4, 0x7FFFFFFF
EVERYTHING_BUT_OBJECTS = 1023 & ~128
ERRORS = {532: 2007, 32767: 2042, 525: 2029, 521: 2000, 503: 2036, 524: 2023}
DATES, CONTENTS, CURRENCY = 2, 1 | 2 | 4 | 16, 8
POINT = 2540 / 72
PATIENCE_SECONDS = 600


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def corners(address):
    return address.StartRow, address.StartColumn, address.EndRow, address.EndColumn


class Office:
    def __init__(self, program, profile):
        pipe = f"pipe,name=xlnn{uuid.uuid4().hex}"
        options = [f"-env:UserInstallation={Path(profile).as_uri()}", "--headless", "--norestore"]
        self.process = subprocess.Popen(
            [program, *options, f"--accept={pipe};urp;"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        local = uno.getComponentContext()
        resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
        while True:
            try:
                context = resolver.resolve(f"uno:{pipe};urp;StarOffice.ComponentContext")
                break
            except NoConnectException:
                if self.process.poll() is not None:
                    raise
                time.sleep(0.1)
        create = context.ServiceManager.createInstance
        self.desktop = create("com.sun.star.frame.Desktop")
        self.mappings = create("com.sun.star.sheet.FormulaOpCodeMapper").getAvailableMappings(XL_ENGLISH, ALL_MAPPINGS)
        self.books, self.parsers, self.lambdas, self.known = {}, {}, {}, {}

    @contextlib.contextmanager
    def watched(self, seconds):
        """Ends a LibreOffice that hangs."""
        watchdog = threading.Timer(seconds, os.killpg, (self.process.pid, signal.SIGKILL))
        watchdog.start()
        try:
            yield
        finally:
            watchdog.cancel()

    def open(self, path):
        name = Path(path).name
        book = self.desktop.loadComponentFromURL(Path(path).as_uri(), "_blank", 0, properties(Hidden=True))
        self.books[name], self.lambdas[name] = book, {}
        book.IsUndoEnabled = book.IsAdjustHeightEnabled = False
        book.lockControllers()
        # LibreOffice 7 has no LAMBDA and would not give its text back, so that is kept aside.
        with zipfile.ZipFile(path) as file:
            for defined in ElementTree.fromstring(file.read("xl/workbook.xml")).iterfind(".//{*}definedName"):
                if defined.text.startswith("_xlfn.LAMBDA("):
                    text = re.sub(r"_xlop\.(\w+)", r"[\1]", defined.text)
                    self.lambdas[name][defined.get("name")] = "=" + re.sub(r"_xl(fn|pm|ws)\.", "", text)
                    book.NamedRanges.removeByName(defined.get("name"))
        parser = self.parsers[name] = book.createInstance("com.sun.star.sheet.FormulaParser")
        parser.CompileEnglish, parser.FormulaConvention = True, XL_A1
        mappings = uno.Any("[]com.sun.star.sheet.FormulaOpCodeMapEntry", self.mappings)
        uno.invoke(parser, "setPropertyValue", ("OpCodeMap", mappings))
        return name

    def close(self, book):
        self.known.clear()
        self.books.pop(book).close(True)

    def save(self, book, path):
        self.books[book].storeToURL(Path(path).as_uri(), properties(FilterName="Calc MS Excel 2007 XML"))

    def calculate(self, book):
        self.books[book].calculateAll()

    def calculate_automatically(self, book, on):
        self.books[book].enableAutomaticCalculation(on)

    def date1904(self, book):
        return self.books[book].NullDate.Year == 1904

    def protected(self, book, sheet=None):
        return (self.books[book] if sheet is None else self._sheet(book, sheet)).isProtected()

    def protect(self, book, sheet=None):
        (self.books[book] if sheet is None else self._sheet(book, sheet)).protect("")

    # Sheets

    def _sheet(self, book, sheet):
        """Kept, since UNO asks several questions about each object that it meets."""
        if (book, sheet) not in self.known:
            self.known[book, sheet] = self.books[book].Sheets.getByName(sheet)
        return self.known[book, sheet]

    def sheets(self, book):
        return list(self.books[book].Sheets.ElementNames)

    def add_sheet(self, book, name, position):
        self.books[book].Sheets.insertNewByName(name, position)

    def delete_sheet(self, book, sheet):
        self.known.pop((book, sheet), None)
        self.books[book].Sheets.removeByName(sheet)

    def copy_sheet(self, book, sheet, to, position, with_objects):
        if to == book:
            self.books[to].Sheets.copyByName(sheet, "Copy", position)
        else:
            # LibreOffice's view loses track of a sheet that is imported anywhere but at the end, and crashes later.
            sheets = self.books[to].Sheets
            last = sheets.importSheet(self.books[book], sheet, sheets.Count)
            if last != position:
                sheets.moveByName(sheets.ElementNames[last], position)
        copy = self.books[to].Sheets.getByIndex(position)
        self.books[to].CurrentController.setActiveSheet(copy)
        if not with_objects:
            self._keep_shapes(to, copy.Name, 0)
        # Excel takes a sheet's print area and its own names along.
        for box in self.print_area(book, sheet):
            self.set_print_area(to, copy.Name, box)
        for name in self.names(book, sheet):
            self.define(to, copy.Name, name, self.refers_to(book, sheet, name).replace(f"{sheet}!", f"{copy.Name}!"))

    def active_sheet(self, book):
        return self.books[book].CurrentController.ActiveSheet.Name

    def get(self, book, sheet, name):
        return getattr(self._sheet(book, sheet), name)

    def set(self, book, sheet, name, value):
        setattr(self._sheet(book, sheet), name, value)
        if name == "Name":
            self.known[book, value] = self.known.pop((book, sheet))

    def used(self, book, sheet):
        cursor = self._sheet(book, sheet).createCursor()
        cursor.gotoStartOfUsedArea(False)
        cursor.gotoEndOfUsedArea(True)
        return corners(cursor.RangeAddress)

    def tables(self, book, sheet):
        index, ranges = self.sheets(book).index(sheet), self.books[book].DatabaseRanges
        tables = [ranges.getByName(name) for name in ranges.ElementNames]
        return [(t.Name, corners(t.DataArea), t.TotalsRow) for t in tables if t.DataArea.Sheet == index]

    def notes(self, book, sheet):
        return [(note.Position.Row, note.Position.Column) * 2 for note in self._sheet(book, sheet).Annotations]

    def add_note(self, book, sheet, box, text):
        cell = self._range(book, sheet, box).getCellByPosition(0, 0)
        self._sheet(book, sheet).Annotations.insertNew(cell.CellAddress, text)

    def print_area(self, book, sheet):
        return list(map(corners, self._sheet(book, sheet).PrintAreas))

    def set_print_area(self, book, sheet, box):
        self._sheet(book, sheet).setPrintAreas((self._range(book, sheet, box).RangeAddress,))

    # Names and formulas

    def _names(self, book, sheet):
        return (self.books[book] if sheet is None else self._sheet(book, sheet)).NamedRanges

    def _tokens(self, book, formula, at=None):
        return self.parsers[book].parseFormula(formula.removeprefix("=").replace("#N/A", "NA()"), at or CellAddress())

    def names(self, book, sheet):
        names = [name for name in self._names(book, sheet).ElementNames if "Print_Area" not in name]
        return [*names, *(self.lambdas[book] if sheet is None else ())]

    def refers_to(self, book, sheet, name):
        if name in self.lambdas[book]:
            return self.lambdas[book][name]
        return "=" + self.parsers[book].printFormula(self._names(book, sheet).getByName(name).Tokens, CellAddress())

    def define(self, book, sheet, name, formula):
        self.lambdas[book].pop(name, None)
        if formula.startswith("=LAMBDA("):  # which LibreOffice 7 does not have, so only the text is kept
            self.lambdas[book][name] = formula
            return
        names = self._names(book, sheet)
        if not names.hasByName(name):
            names.addNewByName(name, "0", CellAddress(), 0)
        names.getByName(name).setTokens(self._tokens(book, formula))

    def undefine(self, book, sheet, name):
        if self.lambdas[book].pop(name, None) is None:
            self._names(book, sheet).removeByName(name)

    def evaluate(self, book, formula, rows):
        sheets = self.books[book].Sheets
        if counted := re.fullmatch(r"COUNTA\('?(.*?)'?!([^!]*)\)", formula):
            cells = self._sheet(book, counted[1].replace("''", "'")).getCellRangeByName(counted[2])
            parts = map(corners, cells.queryContentCells(CONTENTS).RangeAddresses)
            return ((float(sum((bottom - top + 1) * (right - left + 1) for top, left, bottom, right in parts)),),)
        sheets.insertNewByName("evaluated", sheets.Count)
        try:
            self.set_array(book, "evaluated", (0, 0, rows - 1, 0), formula)
            return self._range(book, "evaluated", (0, 0, rows - 1, 0)).getDataArray()
        finally:
            self.delete_sheet(book, "evaluated")

    # Cells

    def _range(self, book, sheet, box):
        return self._sheet(book, sheet).getCellRangeByPosition(box[1], box[0], box[3], box[2])

    @staticmethod
    @functools.cache
    def _is_currency(book, number_format):
        return book.NumberFormats.getByKey(number_format).Type & CURRENCY

    def read(self, book, sheet, box):
        """The values, the blocks that have a special number format, and the errors by their numbers in Excel."""
        cells = self._range(book, sheet, box)
        kinds = [("date", corners(part)) for part in cells.queryContentCells(DATES).RangeAddresses]
        # xlnn's own sheets have many formats to go through, and none is a currency.
        for alike in () if "xlnn_area" in self.names(book, sheet) else cells.getUniqueCellFormatRanges():
            if self._is_currency(self.books[book], alike.NumberFormat):
                kinds += [("currency", corners(part)) for part in alike.RangeAddresses]
        for row, line in enumerate(cells.getFormulaArray(), box[0]):
            kinds += [
                ("logical", (row, at) * 2) for at, text in enumerate(line, box[1]) if text in ("=TRUE()", "=FALSE()")
            ]
        wrong = cells.queryFormulaCells(4).Cells
        errors = {(cell.CellAddress.Row, cell.CellAddress.Column): ERRORS.get(cell.Error, 2015) for cell in wrong}
        return cells.getDataArray(), kinds, errors

    def write(self, book, sheet, box, rows):
        self._range(book, sheet, box).setDataArray(tuple(map(tuple, rows)))

    def formulas(self, book, sheet, box):
        cells = self._range(book, sheet, box)

        def typed(cell):
            return "=" + self.parsers[book].printFormula(cell.getTokens(), cell.CellAddress)

        rows = [
            [
                typed(cells.getCellByPosition(at, row)) if text.startswith(("=", "{=")) and text != value else text
                for at, (text, value) in enumerate(zip(*pair, strict=True))
            ]
            for row, pair in enumerate(zip(cells.getFormulaArray(), cells.getDataArray(), strict=True))
        ]
        return rows if box[:2] != box[2:] else rows[0][0]

    def type(self, book, sheet, box, formulas):
        """One formula fills the cells, as if copied from the first."""
        cells = self._range(book, sheet, box)
        for row, line in enumerate([[formulas]] if isinstance(formulas, str) else formulas):
            for column, formula in enumerate(line):
                cell = cells.getCellByPosition(column, row)
                cell.setTokens(self._tokens(book, formula, cell.CellAddress))
        if isinstance(formulas, str) and box[2] > box[0]:
            cells.fillAuto(TO_BOTTOM, 1)

    def set_array(self, book, sheet, box, formula):
        cells = self._range(book, sheet, box)
        cells.setArrayTokens(self._tokens(book, formula, cells.getCellByPosition(0, 0).CellAddress))

    def clear(self, book, sheet, box):
        self._range(book, sheet, box).merge(False)
        self._range(book, sheet, box).clearContents(EVERYTHING_BUT_OBJECTS)

    def paste(self, book, sheet, box, source, source_box, with_objects):
        shapes = self._sheet(book, sheet).DrawPage.Count
        for row in range(box[0], box[2] + 1, source_box[2] - source_box[0] + 1):
            corner = self._sheet(book, sheet).getCellByPosition(box[1], row).CellAddress
            self._sheet(book, sheet).copyRange(corner, self._range(book, source, source_box).RangeAddress)
        if not with_objects:
            self._keep_shapes(book, sheet, shapes)

    def _keep_shapes(self, book, sheet, count):
        page = self._sheet(book, sheet).DrawPage
        while page.Count > count:
            page.remove(page.getByIndex(page.Count - 1))

    def set_width(self, book, sheet, box, characters):
        self._range(book, sheet, box).Columns.Width = round((characters * 7 + 5) * 0.75 * POINT)

    def set_height(self, book, sheet, box, points):
        self._range(book, sheet, box).Rows.Height = round(points * POINT)

    def hide_rows(self, book, sheet, box):
        self._range(book, sheet, box).Rows.IsVisible = False

    def show_rows(self, book, sheet, box):
        self._range(book, sheet, box).Rows.IsVisible = True

    def set_outline_level(self, book, sheet, box, level):
        outline = self._sheet(book, sheet)
        (outline.group if level == 2 else outline.ungroup)(self._range(book, sheet, box).RangeAddress, ROWS)

    def merged(self, book, sheet, box):
        """The merged cells that start in the box."""
        cells, found = self._range(book, sheet, box), []
        for part in cells.getCellFormatRanges():
            if part.getCellByPosition(0, 0).getIsMerged():
                top, left, bottom, right = corners(part.RangeAddress)
                for row, column in itertools.product(range(top, bottom + 1), range(left, right + 1)):
                    cursor = cells.Spreadsheet.createCursorByRange(self._range(book, sheet, (row, column) * 2))
                    cursor.collapseToMergedArea()
                    found.append(corners(cursor.RangeAddress))
        return found

    def number_format(self, book, sheet, box):
        return self.books[book].NumberFormats.getByKey(self._range(book, sheet, box).NumberFormat).FormatString

    def corner(self, book, sheet, box):
        position = self._range(book, sheet, box).Position
        return position.X / POINT, position.Y / POINT

    def select(self, book, sheet, box):
        self.books[book].CurrentController.select(self._range(book, sheet, box))

    def selection(self, book):
        address = self.books[book].CurrentSelection.RangeAddress
        return self.books[book].CurrentController.ActiveSheet.Name, corners(address)

    # Charts, by their positions on the sheet's drawing page

    def _shape(self, book, sheet, chart):
        return self._sheet(book, sheet).DrawPage.getByIndex(chart)

    def charts(self, book, sheet):
        page = self._sheet(book, sheet).DrawPage
        return {at: shape.Name for at, shape in enumerate(page) if shape.ShapeType.endswith("OLE2Shape")}

    def chart(self, book, sheet, chart):
        shape = self._shape(book, sheet, chart)
        (left, top), size = (shape.Position.X, shape.Position.Y), shape.Size
        place = {"left": left, "top": top, "width": size.Width, "height": size.Height}
        return {"name": shape.Name} | {key: value / POINT for key, value in place.items()}

    def set_chart(self, book, sheet, chart, key, value):
        shape, now = self._shape(book, sheet, chart), self.chart(book, sheet, chart) | {key: value}
        shape.Name = now.pop("name")
        left, top, width, height = (round(number * POINT) for number in now.values())
        shape.Position, shape.Size = Point(left, top), Size(width, height)

    def delete_chart(self, book, sheet, chart):
        self._sheet(book, sheet).DrawPage.remove(self._shape(book, sheet, chart))

    def move_chart(self, book, sheet, chart, to):
        """As in Excel, the chart on the other sheet is a new one, in a place of its own, on the old data."""
        controller, before = self.books[book].CurrentController, self.charts(book, to)
        sources = [self.series(book, sheet, chart, at) for at in range(self.series_count(book, sheet, chart))]
        controller.setActiveSheet(self._sheet(book, sheet))
        controller.select(self._shape(book, sheet, chart))
        content = controller.getTransferable()
        controller.select(self._range(book, to, (0, 0, 0, 0)))
        controller.insertTransferable(content)
        controller.select(self._range(book, to, (0, 0, 0, 0)))
        self.delete_chart(book, sheet, chart)
        (moved,) = set(self.charts(book, to)) - set(before)
        self.set_chart(book, to, moved, "name", f"Chart {moved}")
        for at, formula in enumerate(sources):
            self.set_series(book, to, moved, at, formula)

    def _series(self, book, sheet, chart):
        model = self._shape(book, sheet, chart).Model
        (system,) = model.getFirstDiagram().getCoordinateSystems()
        return model, system, [series for kind in system.getChartTypes() for series in kind.getDataSeries()]

    def series_count(self, book, sheet, chart):
        return len(self._series(book, sheet, chart)[2])

    def _sequences(self, book, sheet, chart, at):
        model, system, series = self._series(book, sheet, chart)
        categories = system.getAxisByDimension(0, 0).getScaleData().Categories
        own = sorted(series[at].getDataSequences(), key=lambda sequence: sequence.Values.Role)
        return model, own if len(own) > 1 else [categories, *own]

    def series(self, book, sheet, chart, at):
        _, sequences = self._sequences(book, sheet, chart, at)
        x, y = (re.sub(r"^\$(.*)\.", r"\1!", item.Values.SourceRangeRepresentation) for item in sequences)
        return f"=SERIES(,{x},{y},{at + 1})"

    def set_series(self, book, sheet, chart, at, formula):
        model, sequences = self._sequences(book, sheet, chart, at)
        for sequence, source in zip(sequences, formula.split(",")[1:3], strict=True):
            values = model.getDataProvider().createDataSequenceByRangeRepresentation("$" + source.replace("!", "."))
            values.Role = sequence.Values.Role
            sequence.setValues(values)


def serve():
    office = Office(*sys.argv[1:])
    try:
        while sys.stdin.buffer.peek(1):
            method, arguments = pickle.load(sys.stdin.buffer)
            try:
                with office.watched(PATIENCE_SECONDS):
                    answer = True, getattr(office, method)(*arguments)
            except Exception:
                answer = False, traceback.format_exc()
            sys.stdout.buffer.write(pickle.dumps(answer))
            sys.stdout.buffer.flush()
    finally:
        with office.watched(60):
            with contextlib.suppress(Exception):
                office.desktop.terminate()
            office.process.wait()


if __name__ == "__main__":
    serve()
