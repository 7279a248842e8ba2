"""Reads an open sheet in blocks, so that each cell arrives as it would from the saved file."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any, cast

import numpy as np
import xlwings as xw

from xlnn import limits
from xlnn.address import Area
from xlnn.arrays import Objects
from xlnn.hosts.changes import Filled, held
from xlnn.hosts.live import excel
from xlnn.problems import Problem
from xlnn.reading.grid import Grid
from xlnn.reading.numerals import currency_shown
from xlnn.report.render.blocks import Plain
from xlnn.report.render.cells_xml import DAYS_FROM_1900_TO_1904
from xlnn.report.render.mark import Box

CELLS_AT_ONCE = 250_000
_ROWS_AT_ONCE = 50_000
_FIRST_ROWS = 50
_FEW_CELLS = 16
_SMALL_AREA = 2_000_000
"""A rectangle of this many cells is read whole, however empty it is."""

ERROR_NUMBERS = {
    "#NULL!": 2000,
    "#DIV/0!": 2007,
    "#VALUE!": 2015,
    "#REF!": 2023,
    "#NAME?": 2029,
    "#NUM!": 2036,
    "#N/A": 2042,
}
_COM_ERROR_BASE = -2146828288
"""COM hands over an error cell as this int plus the error's number, and every number as a float."""
_ERRORS = {_COM_ERROR_BASE + number: text for text, number in ERROR_NUMBERS.items()}

_DAY_ZERO = datetime(1899, 12, 30)
_FIRST_OF_MARCH_1900 = 61
_MILLISECONDS_A_DAY = 86_400_000


def area_of(cells: xw.Range) -> Area:
    top, left, (rows, columns) = cells.row - 1, cells.column - 1, cells.shape
    return Area(cells.sheet.name, top, left, top + rows - 1, left + columns - 1)


def cells_at(sheet: xw.Sheet, area: Area) -> xw.Range:
    return sheet.range(area.fixed)


def table_area(table: xw.main.Table) -> Area:
    """Heading and body, without the total row."""
    area = area_of(table.range)
    return replace(area, bottom=area.bottom - bool(table.show_totals))


def filled(sheet: xw.Sheet, area: Area) -> int:
    """How many of the cells hold a value or a formula."""
    return int(excel.evaluate(sheet, area.fixed, "COUNTA({})"))


def read_sheet(sheet: xw.Sheet, date1904: bool, is_own: bool) -> Grid:
    area, strays = _occupied(sheet)
    rows, columns = _shape(area)
    if rows * columns > limits.TABLE_CELLS:
        raise Problem(
            f"The sheet {area.sheet} has cells in use as far as {area.a1}, and xlnn reads at most "
            f"{limits.TABLE_CELLS:,} cells. Copy the table to a sheet of its own."
        )
    step = max(1, min(_ROWS_AT_ONCE, CELLS_AT_ONCE // columns))
    cells: Objects = np.empty((rows, columns), object)
    hidden: set[int] = set()
    for start in range(0, rows, step):
        block = replace(area, top=area.top + start, bottom=min(area.bottom, area.top + start + step - 1))
        cells[start : start + step] = values = read_block(sheet, block, date1904)
        hidden |= _hidden_rows(sheet, block, values)
    tables = tuple(map(table_area, sheet.tables))
    grid = Grid(area.sheet, cells, area.top, area.left, frozenset(hidden), tables, strays)
    if is_own:
        return grid
    grid = replace(grid, merged=tuple(_merged(sheet, area, cells)))
    return replace(grid, formulas=_first_formulas(sheet, area), currencies=_currencies(sheet, area))


def _merged(sheet: xw.Sheet, area: Area, cells: Objects) -> Iterator[Area]:
    """Excel tells of one merged cell at a time, so only values above an empty cell are asked about."""
    above_a_gap = (cells[:-1] != "") & (cells[1:] == "")
    # For a range that is merged in part, the answer is neither True nor False.
    if not above_a_gap.any() or cells_at(sheet, area).merge_cells is False:
        return
    for column in np.flatnonzero(above_a_gap.any(axis=0)).tolist():
        left, rows = area.left + column, (area.top + np.flatnonzero(above_a_gap[:, column])).tolist()
        waiting = [rows]
        while waiting:
            rows = waiting.pop()
            block = cells_at(sheet, Area("", rows[0], left, rows[-1], left))
            if block.merge_cells is False:
                continue
            if len(rows) > _FEW_CELLS:
                waiting += [rows[: len(rows) // 2], rows[len(rows) // 2 :]]
            else:
                found = (area_of(cells_at(sheet, Area.cell("", row, left)).merge_area) for row in rows)
                yield from (merged for merged in found if merged.bottom > merged.top)


def _currencies(sheet: xw.Sheet, area: Area) -> dict[int, str]:
    """`Value` gives an amount that has a currency format as a Decimal."""
    area = replace(area, bottom=min(area.bottom, area.top + _FIRST_ROWS - 1))
    amounts = {
        column: row
        for row, values in enumerate(_typed(sheet, area), area.top)
        for column, value in enumerate(values, area.left)
        if isinstance(value, Decimal)
    }
    formats = {column: cells_at(sheet, Area.cell("", row, column)).number_format for column, row in amounts.items()}
    return {column: sign for column, form in formats.items() if (sign := currency_shown(form))}


def _first_formulas(sheet: xw.Sheet, area: Area) -> tuple[tuple[Area, str], ...]:
    area = replace(area, bottom=min(area.bottom, area.top + _FIRST_ROWS - 1))
    if _shape(area)[0] < 2:
        return ()
    return tuple(
        (Area.cell(area.sheet, row, column), text[1:])
        for row, texts in enumerate(as_rows(excel.formulas(cells_at(sheet, area))), area.top)
        for column, text in enumerate(texts, area.left)
        if str(text).startswith("=")
    )


def read_contents(sheet: xw.Sheet, area: Area, written: Sequence[Box]) -> Iterator[Filled]:
    """What the area's cells hold. To the right of the `written` boxes, it is read only where it holds something."""
    top = area.top
    while top <= area.bottom:
        right = max((right for _, _, bottom, right in written if bottom >= top), default=area.right)
        right = min(max(right, area.left), area.right)
        bottom = min(area.bottom, top + max(1, min(_ROWS_AT_ONCE, CELLS_AT_ONCE // (right + 1))) - 1)
        if right < area.right and filled(sheet, Area("", top, right + 1, bottom, area.right)):
            right = area.right
        cells = cells_at(sheet, Area("", top, area.left, bottom, right))
        values, texts = (np.array(as_rows(read(cells)), object) for read in (excel.value2, excel.formulas))
        rows, columns = np.nonzero(texts != "")
        contents = [
            # Excel gives a text that starts with an equals sign just as it gives a formula.
            held(cast(Plain, plain_cell(value)), text[1:] if str(text).startswith("=") and text != value else None)
            for value, text in zip(values[rows, columns], texts[rows, columns], strict=True)
        ]
        yield Filled(rows + top, columns + area.left, contents)
        top = bottom + 1


def as_rows(value: Any) -> Any:
    """Excel gives one cell bare and, on a Mac, one row as a flat list."""
    if not isinstance(value, list | tuple):
        return [[value]]
    return value if isinstance(value[0], list | tuple) else [value]


def plain_cell(value: object) -> object:
    """A cell of a Grid, from what `Value2` gives."""
    if value is None:
        return ""
    if type(value) is int and 2000 <= value - _COM_ERROR_BASE < 2100:
        # The errors that came with dynamic arrays, such as #SPILL!, are gaps like any other.
        return _ERRORS.get(value, "#VALUE!")
    return value if isinstance(value, float | str | int) else "#N/A"


def as_date(serial: float, date1904: bool) -> object:
    """A day count as the date or time that Excel shows for it. One that shows none stays a number."""
    if 0 <= serial < 1:
        return _time_of(serial)
    days = serial + DAYS_FROM_1900_TO_1904 * date1904
    # Excel counts a 29 February 1900, which never was.
    days += 1 <= days < _FIRST_OF_MARCH_1900 - 1
    try:
        return _DAY_ZERO + timedelta(milliseconds=round(days * _MILLISECONDS_A_DAY))
    except OverflowError:
        return serial


def _time_of(share: float) -> time:
    return (_DAY_ZERO + timedelta(milliseconds=round(share * _MILLISECONDS_A_DAY))).time()


def _shape(area: Area) -> tuple[int, int]:
    return area.bottom - area.top + 1, area.right - area.left + 1


def _occupied(sheet: xw.Sheet) -> tuple[Area, tuple[Area, ...]]:
    """The part of the used range to read, and the parts left out that hold a few stray cells.

    The used range counts cells that are only formatted, and those can reach to the sheet's end.
    """
    used = area_of(sheet.used_range)
    rows, columns = _shape(used)
    if rows * columns <= _SMALL_AREA:
        return used, ()
    down = _reach(lambda more: filled(sheet, replace(used, bottom=used.top + more)), rows, limits.STRAY_GAPS[0])
    near = replace(used, bottom=used.top + down)
    across = _reach(lambda more: filled(sheet, replace(near, right=used.left + more)), columns, limits.STRAY_GAPS[1])
    beyond = replace(used, top=near.bottom + 1), replace(near, left=used.left + across + 1)
    strays = tuple(area for area in beyond if min(_shape(area)) > 0 and filled(sheet, area))
    return replace(near, right=used.left + across), strays


def _reach(count: Callable[[int], int], lines: int, gap: int) -> int:
    """The last row or column before a gap with only strays behind it. `count` gives the filled cells up to a line."""

    def first_with(cells: int) -> int:
        return bisect_left(range(lines - 1), cells, key=count)

    last = first_with(max(1, count(lines - 1) - limits.MOST_STRAYS))
    while (more := count(min(last + gap, lines - 1))) > count(last):
        last = first_with(more)
    return last


def read_block(sheet: xw.Sheet, area: Area, date1904: bool) -> list[list[object]]:
    """Every digit comes from `Value2`, and `Value` tells which numbers are dates."""
    cells = cells_at(sheet, area)
    exact = as_rows(excel.value2(cells))
    rows = [
        [
            value
            if type(typed) is float
            else as_date(value, date1904)
            if isinstance(typed, datetime)
            else plain_cell(value)
            for value, typed in zip(*pair, strict=True)
        ]
        for pair in zip(exact, _typed(sheet, area), strict=True)
    ]
    if excel.MAC and any("#N/A" in row for row in rows):
        for row, shown in zip(rows, as_rows(excel.texts(cells)), strict=True):
            row[:] = (text if text in ERROR_NUMBERS else cell for cell, text in zip(row, shown, strict=True))
    return rows


def _typed(sheet: xw.Sheet, area: Area) -> Any:
    try:
        return as_rows(excel.value(cells_at(sheet, area)))
    except Exception:
        # One date or amount that COM cannot carry, such as day -693555, fails the whole read, with an exception that
        # differs by system. Its column is then taken as plain numbers.
        if area.left == area.right:
            return [[None]] * _shape(area)[0]
        middle = (area.left + area.right) // 2
        halves = _typed(sheet, replace(area, right=middle)), _typed(sheet, replace(area, left=middle + 1))
        return [[*left, *right] for left, right in zip(*halves, strict=True)]


def _hidden_rows(sheet: xw.Sheet, area: Area, values: list[list[object]]) -> set[int]:
    """SUBTOTAL(103) counts the cells in rows that show. Excel has no other way to tell of many rows in one call."""
    if excel.evaluate(sheet, area.fixed, "SUBTOTAL(103,{})") == filled(sheet, area):
        return set()
    showing = np.ravel(excel.evaluate(sheet, area.fixed, f"SUBTOTAL(103,OFFSET({{}},ROW($1:${len(values)})-1,0,1))"))
    return {area.top + int(row) for row in np.flatnonzero(showing == 0) if any(cell != "" for cell in values[row])}
