"""Where each block of a sheet goes, and how wide and high the columns and rows are."""

import math
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn import limits
from xlnn.address import Area
from xlnn.arrays import Floats
from xlnn.problems import Problem
from xlnn.report.render.blocks import (
    Beside,
    Block,
    Cell,
    Chart,
    Charts,
    Column,
    Fold,
    Formula,
    Plain,
    Sheet,
    Stack,
    Table,
    Text,
)
from xlnn.report.render.looks import BASE, FOLD_HINT, GENERAL, STYLES, number_format, shown_length

PAGE_PIXELS = 980
ROW_PIXELS = 20
CHART_GAP_PIXELS = 12
LINKS_IN_A_ROW = 8
FIRST_ROW = 4
"""Under the title, two rows of links and an empty row."""
CHART_DATA_COLUMN = 26

_NARROWEST, _WIDEST = 13.0, 44.0
_ONE_LINE_HEADING = 17
_NARROWEST_PARAGRAPH = 0.7 * PAGE_PIXELS
"""A paragraph ends at the last column that fits the page, unless that leaves it less than this."""
_SAMPLE = 200
_HIGHEST_ROW_POINTS = 409


class Strip(NamedTuple):
    """Cells from one place downwards. The column's format is never None."""

    top: int
    left: int
    column: Column
    align: str | None = None

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Top, left, bottom and right. Only a matrix is wider than one column."""
        values = self.column.values
        width = values.shape[1] if isinstance(values, np.ndarray) and values.ndim == 2 else 1
        return self.top, self.left, self.top + len(values) - 1, self.left + width - 1


class PlacedChart(NamedTuple):
    top: int
    left: int
    offset: int
    height: int
    chart: Chart


class PlacedFold(NamedTuple):
    rows: range
    """Those under its title."""
    is_open: bool


class Layout:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.strips: list[Strip] = []
        self.charts: list[PlacedChart] = []
        self.folds: list[PlacedFold] = []
        self.origins: dict[int, tuple[Table, int, int]] = {}
        """By a table's id: the row and column of its first value."""
        self.widths: dict[int, float] = {}
        self.heights: dict[int, float] = {}
        self.merged: list[Area] = []
        self._texts: list[tuple[int, Text]] = []
        self._on_page = True

        owned = sheet.title is not None
        if owned:
            self._place_top(sheet)
        bottom, right = self._place(Stack(sheet.blocks), FIRST_ROW if owned else 0, 0)
        lowest, widest = self._place(Stack(sheet.details), bottom + 1, 0) if sheet.details else (bottom, right)
        chart_ends = [self._column_at(chart.left, chart.offset + chart.chart.width) for chart in self.charts]
        page_end, links_end = (self._column_at(0, PAGE_PIXELS), LINKS_IN_A_ROW - 1) if owned else (0, 0)
        self.page = Area(sheet.name, 0, 0, max(0, bottom - 1), max(right - 1, page_end, *chart_ends))
        """All but the details, the charts' data and any links that stand further right than the rest."""
        self.used = replace(self.page, bottom=max(0, lowest - 1), right=max(self.page.right, links_end, widest - 1))
        self._size_rows()
        if sheet.chart_data:
            self._on_page = False
            lowest, right = self._place(
                Beside(sheet.chart_data), FIRST_ROW, max(CHART_DATA_COLUMN, self.used.right + 2)
            )
            self.used = replace(self.page, bottom=max(self.used.bottom, lowest - 1), right=right - 1)
        if self.used.bottom >= limits.SHEET_ROWS or self.used.right >= limits.SHEET_COLUMNS:
            raise Problem(
                f"{sheet.name} would need {self.used.bottom + 1:,} rows and {self.used.right + 1:,} columns, which is "
                "more than a sheet has. Use fewer rows or columns, or turn that sheet's details off."
            )

    def pixels(self, column: int) -> int:
        return round(self.widths.get(column, _NARROWEST) * 7) + 5

    def width(self, last: int) -> int:
        """In pixels, up to the end of that column."""
        return sum(map(self.pixels, range(last + 1)))

    def hidden_rows(self) -> set[int]:
        return {row for fold in self.folds if not fold.is_open for row in fold.rows}

    def open_folds(self, rows: Collection[int]) -> None:
        """So that what the user has put in these rows is not hidden from them."""
        self.folds = [
            fold._replace(is_open=fold.is_open or any(row in fold.rows for row in rows)) for fold in self.folds
        ]

    def _column_at(self, left: int, pixels: int) -> int:
        """The column that is this far to the right of the edge of `left`."""
        while (pixels := pixels - self.pixels(left)) > 0:
            left += 1
        return left

    def _place_top(self, sheet: Sheet) -> None:
        self._put(0, 0, sheet.title, "title")
        self.heights[0] = 30
        for number, (label, name) in enumerate(sheet.links.items()):
            self._put(1 + number // LINKS_IN_A_ROW, number % LINKS_IN_A_ROW, Cell(label, link=name), "link")

    def _put(self, row: int, left: int, value: Plain | Formula | Cell, style: str, align: str | None = None) -> None:
        self.strips.append(Strip(row, left, Column("", [value], GENERAL, style), align))

    def _place(self, block: Block, top: int, left: int) -> tuple[int, int]:
        """Gives the first row under the block and the first column to its right."""
        bottom, right = top, left
        match block:
            case Table():
                return self._place_table(block, top, left)
            case Text():
                self._put(top, left, block.text, block.style)
                self._texts.append((top, block))
                return top + 1, left + 1
            case Charts():
                offset = 0
                for chart in block.charts:
                    self.charts.append(PlacedChart(top, left, offset, block.rows * ROW_PIXELS, chart))
                    offset += chart.width + CHART_GAP_PIXELS
                return top + block.rows, left + 1
            case Beside():
                for part in block.blocks:
                    its_bottom, right = self._place(part, top, left)
                    bottom, left = max(bottom, its_bottom), right + 1
            case Fold():
                return self._place_fold(block, top)
            case Stack():
                for part, following in zip(block.blocks, [*block.blocks[1:], None], strict=False):
                    bottom, its_right = self._place(part, top, left)
                    top, right = bottom + _empty_rows_between(part, following), max(right, its_right)
        return bottom, right

    def _place_fold(self, fold: Fold, top: int) -> tuple[int, int]:
        above = self.folds[-1] if self.folds else None
        if above and above.rows.stop == top - 1 and not (above.is_open or fold.is_open):
            # The empty row between two closed folds goes into the first, so that they are a list of titles.
            self.folds[-1] = above._replace(rows=range(above.rows.start, top))
        is_hinted = fold.style == "section" and not fold.is_open
        self._put(top, 0, Cell(fold.title, FOLD_HINT if is_hinted else None), fold.style)
        self._texts.append((top, Text(fold.title, fold.style)))
        bottom, right = self._place(Stack(fold.blocks), top + 1, 0)
        self.folds.append(PlacedFold(range(top + 1, bottom), fold.is_open))
        return bottom, right

    def _place_table(self, table: Table, top: int, left: int) -> tuple[int, int]:
        if table.title is not None:
            self._put(top, left, table.title, "section")
        first = top + (table.title is not None) + table.headings
        self.origins[id(table)] = table, first, left
        inserted = 0
        if (matrix := table.matrix) and (inserted := len(matrix.headings)):
            self.strips.append(Strip(first - 1, left + 1, Column("", matrix.headings[None], GENERAL, "heading")))
            self.strips.append(Strip(first, left + 1, Column("", matrix.values, matrix.format)))
        for position, column in enumerate(table.columns):
            at = left + position + (inserted if position else 0)
            numbers, others = _sample(column.values)
            column = replace(column, format=column.format or number_format(numbers))
            # The n/a and the words among numbers line up with them, and so does the heading.
            align = "right" if len(numbers) >= max(1, len(others)) else None
            if "align" in STYLES[column.style]:
                align = None
            if position and align is None and table.headings and self.sheet.title is not None:
                align = "indent"  # or the text would touch the numbers to its left
            align = column.align or align
            if table.headings:
                self._put(first - 1, at, column.heading, "heading", align)
            self.strips.append(Strip(first, at, column, align))
            width = max(column.width or _text_width(column, others), _number_width(column))
            if not self._on_page:  # a second line would make a row of the page higher too
                width = max(width, min(_WIDEST, 1.1 * len(column.heading) + 2))
            self.widths[at] = max(self.widths.get(at, _NARROWEST), width)
        return first + table.length, left + len(table.columns) + inserted

    def _size_rows(self) -> None:
        """Excel fits no merged cell's height, and other readers none at all, so wrapped text is measured here."""
        last = max(self._column_at(0, PAGE_PIXELS) - 1, 1)
        if self.width(last) < _NARROWEST_PARAGRAPH:
            last += 1
        across = self.width(last)
        for row, text in self._texts:
            self.merged.append(Area(self.sheet.name, row, 0, row, last))
            self._fit(row, str(plain(text.text)), text.style, across, text.lines)
        paragraphs = {row for row, _ in self._texts}
        for top, left, column, _ in self.strips:
            wraps = STYLES[column.style].get("text_wrap") and not isinstance(column.values, np.ndarray)
            if wraps and (left or top not in paragraphs):
                for row, value in enumerate(column.values, top):
                    if isinstance(shown := plain(value), str):
                        self._fit(row, shown, column.style, self.pixels(left))

    def _fit(self, row: int, text: str, style: str, pixels: int, lines: int | None = None) -> None:
        size = (BASE | STYLES[style])["font_size"]
        characters = max(1, int((pixels - 5) / (size * (0.64 if style == "heading" else 0.59))))
        parts = text.split("\n")
        lines = lines or sum(len(textwrap.wrap(part, characters)) or 1 if part[characters:] else 1 for part in parts)
        if lines > 1 or size > BASE["font_size"]:
            self.heights[row] = min(_HIGHEST_ROW_POINTS, max(self.heights.get(row, 15), lines * (size + 4) + 2))


def _empty_rows_between(block: Block, following: Block | None) -> int:
    is_paragraph = isinstance(following, Text) and following.style != "section"
    runs_on = isinstance(block, Text) and (block.style == "section" or is_paragraph)
    return 0 if runs_on else 1


def plain(value: object) -> Plain:
    """What a cell shows, without its formula or looks."""
    while isinstance(value, (Cell, Formula)):
        value = value.value
    return value.item() if isinstance(value, np.generic) else value  # type: ignore[return-value]


def plain_list(values: Sequence[object] | np.ndarray) -> list[Plain]:
    if isinstance(values, np.ndarray) and values.dtype != object:
        return list(values.tolist())
    return list(map(plain, values))


def _sample(values: Sequence[object] | np.ndarray) -> tuple[Floats, list[Plain]]:
    """Of some of the values: the numbers, and the words and truth values."""
    some = values[:: max(1, len(values) // _SAMPLE)]
    if isinstance(some, np.ndarray) and some.dtype.kind in "fi":
        return some.astype(float), []
    shown = [value for value in plain_list(some) if value is not None]
    others = [value for value in shown if isinstance(value, str | bool)]
    return np.array([value for value in shown if not isinstance(value, str | bool)], float), list(others)


def _text_width(column: Column, sample: list[Plain]) -> float:
    longest = max((len(value) for value in sample if isinstance(value, str)), default=0)
    # A long heading takes up to four lines, but no word of it is split.
    heading = column.heading
    across = max(min(len(heading), _ONE_LINE_HEADING), math.ceil(len(heading) / 3.3), *map(len, heading.split()))
    return min(_WIDEST, max(longest, across * 1.05) + 1.5)


def _number_width(column: Column) -> float:
    """General needs none, since it drops digits to fit."""
    assert column.format is not None
    values, largest = column.values, dict[str, float]()
    if isinstance(values, np.ndarray) and values.dtype.kind in "fi":
        largest[column.format] = float(np.abs(values[np.isfinite(values)]).max(initial=0))
    elif column.format != GENERAL or any(isinstance(value, Cell) for value in values[:_SAMPLE]):
        for value in values:
            if isinstance(number := plain(value), int | float) and math.isfinite(number):
                looks = (isinstance(value, Cell) and value.format) or column.format
                largest[looks] = max(largest.get(looks, 0), abs(number))
    longest = max((shown_length(number, looks) for looks, number in largest.items() if looks != GENERAL), default=0)
    return float(longest * (BASE | STYLES[column.style])["font_size"] / BASE["font_size"] + 1.5)
