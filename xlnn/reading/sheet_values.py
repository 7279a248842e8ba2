"""A table's cells as they should stand on a sheet, so that reading the sheet gives the same dataset."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Objects
from xlnn.reading.cells import Holds
from xlnn.reading.column import DataColumn
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

_FIRST_DAY, _LAST_DAY = 61, 2_958_465
"""1 March 1900 and 31 December 9999: between them every spreadsheet program shows the same date."""


class SheetColumn(NamedTuple):
    heading: str
    values: Floats | Objects
    """Floats with NaN for an empty cell, or objects: str, float, bool, and None for an empty cell."""
    is_date: bool
    """Whether the numbers are day counts, which need a date format."""


def typed_cells(table: DataTable, settings: Settings) -> list[SheetColumn]:
    """Every column, ignored ones too. Whatever a number would not say in full stays text."""
    settings = replace(settings, missing_codes=())
    return [_for_sheet(table.column(heading, settings)) for heading in table.headings]


def _for_sheet(column: DataColumn) -> SheetColumn:
    holds, values = column.typed.holds, column.typed.values
    is_date = column.kind == "date" and not column.count(Holds.NUMBER)
    if column.kind == "category" or column.are_periods:
        numbers = np.zeros(len(holds), bool)
    elif is_date:
        numbers = (holds == Holds.DATE) & (values >= _FIRST_DAY) & (values <= _LAST_DAY)
    else:
        numbers = (holds == Holds.NUMBER) & (not column.count(Holds.CODE) or values != np.round(values))
        numbers &= ~column.are_versions
    empty = holds == Holds.EMPTY
    if (numbers | empty).all():
        return SheetColumn(column.name, values, is_date)
    cells = column.cells.astype(object)
    cells[numbers], cells[empty] = values[numbers], None
    if column.kind == "boolean":
        cells[holds == Holds.BOOLEAN] = values[holds == Holds.BOOLEAN] == 1
    return SheetColumn(column.name, cells, is_date)
