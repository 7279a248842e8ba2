"""The cells of one sheet or text file, before anything is made of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from xlnn import limits
from xlnn.address import Area
from xlnn.arrays import Ints, Objects
from xlnn.problems import Problem


class Unsaved:
    """Stands in for a formula whose value the file does not hold."""


UNSAVED = Unsaved()
TEXT = np.dtypes.StringDType()


class Lines(NamedTuple):
    """Where each row of a text file starts, from line 1, and how many cells it has there."""

    file: str
    numbers: Ints
    lengths: Ints


@dataclass(frozen=True)
class Grid:
    """`cells` is (rows, columns), and its first cell is at row `top` and column `left` of the sheet, from 0.

    A cell is a float or int, a bool, a str, a date, datetime, time or timedelta, or UNSAVED. An empty cell is "", and
    an error is its text, such as "#N/A". A text file gives only str, held compactly as TEXT.
    """

    sheet: str
    cells: Objects
    top: int = 0
    left: int = 0
    hidden_rows: frozenset[int] = frozenset()
    """Rows of the sheet, from 0, that are hidden or filtered out."""
    tables: tuple[Area, ...] = ()
    """The Excel tables on the sheet: heading and body, without the total row."""
    strays: tuple[Area, ...] = ()
    """A few cells so far from all the others that they are left out of `cells`."""
    separator: str = ""
    """What stands between the cells of a text file."""
    lines: Lines | None = None
    merged: tuple[Area, ...] = ()
    """Cells that are merged over several rows. Only the first of each holds the value."""
    formulas: tuple[tuple[Area, str], ...] = ()
    """Some formulas of each column that has any, with their cells."""
    currencies: Mapping[int, str] = field(default_factory=dict)
    """The sign that the number format shows, by the sheet's column."""
    notes: tuple[str, ...] = ()
    """What the user should know of how the file was read."""

    def at(self, row: int, column: int) -> Area:
        """Where `cells[row, column]` is on the sheet."""
        return Area.cell(self.sheet, self.top + row, self.left + column)

    def slices(self, area: Area) -> tuple[slice, slice]:
        """The rows and columns of `cells` that lie in an area of the sheet."""
        rows = slice(max(0, area.top - self.top), max(0, area.bottom + 1 - self.top))
        return rows, slice(max(0, area.left - self.left), max(0, area.right + 1 - self.left))

    def within(self, area: Area) -> "Grid":
        rows, columns = self.slices(area)
        return replace(self, cells=self.cells[rows, columns], top=self.top + rows.start, left=self.left + columns.start)


def check_size(source: str, rows: int, columns: int) -> None:
    """Refuse a table past a limit. `source` starts the message."""
    sizes = {
        "rows": (rows, limits.SHEET_ROWS),
        "columns": (columns, limits.SHEET_COLUMNS),
        "cells": (rows * columns, limits.TABLE_CELLS),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise Problem(f"{source} has more than {limit:,} {what}, which is the limit. Use a part of it.")
