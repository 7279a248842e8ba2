"""The rows of a sheet as SpreadsheetML, a few thousand at a time.

XlsxWriter makes every other part of the file. It takes several times as long for a cell and holds them all in memory,
and cells are nearly all of a large report.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from html import escape as escape_html

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from xlnn import limits
from xlnn.report.render.blocks import REF_MARK, Cell, Error, Formula
from xlnn.report.render.layout import Layout, Strip, plain
from xlnn.report.render.looks import is_date
from xlnn.report.render.refs import Refs

StyleId = Callable[[str, str, str | None], int]
"""The id in the workbook's styles of a style name, a number format and an alignment."""

DAYS_FROM_1900_TO_1904 = 1462
_CELLS_AT_ONCE = 100_000
# Characters that XML cannot carry are written as _xHHHH_, so text that already looks like that is escaped too.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def escape(text: str) -> str:
    return escape_html(text, quote=False)


def looks_of(strip: Strip, value: object = None) -> tuple[str, str, str | None]:
    column = strip.column
    own = value if isinstance(value, Cell) else Cell(None)
    return own.style or column.style, own.format or column.format or "General", strip.align


def days_off(number_format: str, date1904: bool) -> int:
    """What a number in that format loses on its way into the workbook."""
    return DAYS_FROM_1900_TO_1904 if date1904 and is_date(number_format) else 0


def rows_xml(layout: Layout, refs: Refs, style_id: StyleId, date1904: bool) -> Iterator[bytes]:
    """What goes inside <sheetData>. Text is inline, so the workbook's shared strings stay as they are."""
    strips = sorted(layout.strips, key=lambda strip: strip.left)
    step = max(100, _CELLS_AT_ONCE // (layout.used.right + 1))
    writer = _Writer(layout.sheet.name, refs, style_id, date1904)
    attributes = _row_attributes(layout)
    for start in range(0, layout.used.bottom + 1, step):
        numbers = [str(row + 1) for row in range(start, min(start + step, layout.used.bottom + 1))]
        rows: list[list[str]] = [[] for _ in numbers]
        strips = [strip for strip in strips if strip.top + len(strip.column.values) > start]
        for strip in strips:
            first = max(start, strip.top)
            if first < start + step:
                cells = writer.cells(strip, slice(first - strip.top, start + step - strip.top), numbers, first - start)
                for at, cell in enumerate(cells, first - start):
                    rows[at].append(cell)
        yield "".join(
            f'<row r="{number}"{attributes.get(number, "")}>{"".join(cells)}</row>'
            for number, cells in zip(numbers, rows, strict=True)
            if cells or number in attributes
        ).encode()


def _row_attributes(layout: Layout) -> dict[str, str]:
    """Heights and folds, by row number."""
    attributes = defaultdict[int, str](str)
    for row, points in layout.heights.items():
        attributes[row] += f' ht="{points}" customHeight="1"'
    for rows, is_open in layout.folds:
        for row in rows:
            attributes[row] += ' outlineLevel="1"' if is_open else ' hidden="1" outlineLevel="1"'
    # Excel looks for this on the title's row, and LibreOffice on the row below the fold.
    for row in {row for rows, is_open in layout.folds if not is_open for row in (rows.start - 1, rows.stop)}:
        attributes[row] += ' collapsed="1"'
    return {str(row + 1): text for row, text in attributes.items()}


class _Writer:
    def __init__(self, sheet: str, refs: Refs, style_id: StyleId, date1904: bool) -> None:
        self.sheet, self.refs, self.style_id, self.date1904 = sheet, refs, style_id, date1904

    def cells(self, strip: Strip, part: slice, numbers: list[str], first: int) -> list[str]:
        """`numbers[first]` is the row number of the first cell of that part of the strip."""
        column, letter = strip.column, xl_col_to_name(strip.left)
        values = column.values[part]
        numbers = numbers[first : first + len(values)]
        style, shift = self._style(strip)
        if isinstance(values, np.ndarray) and values.ndim == 2:
            pattern = _row_pattern(strip.left, values.shape[1], style)
            return [number.join(pattern) % tuple(row) for number, row in zip(numbers, values.tolist(), strict=True)]
        if column.array_formula is not None:
            area = f"{letter}{strip.top + 1}:{letter}{strip.top + len(column.values)}"
            formula = f'<f t="array" ref="{area}">{escape(self.refs.resolve(column.array_formula, self.sheet))}</f>'
            saved_values = (_result(plain(value), shift) for value in values)
            return [
                f'<c r="{letter}{number}" s="{style}"{kind}>{"" if at else formula}{saved}</c>'
                for at, (number, (kind, saved)) in enumerate(zip(numbers, saved_values, strict=True), part.start)
            ]
        if column.formula is not None:
            pieces = escape(self.refs.resolve(column.formula, self.sheet)).split(REF_MARK)
            results = (_result(plain(value), shift) for value in values)
            return [
                f'<c r="{letter}{number}" s="{style}"{kind}><f>{number.join(pieces)}</f>{saved}</c>'
                for number, (kind, saved) in zip(numbers, results, strict=True)
            ]
        if isinstance(values, np.ndarray) and values.dtype.kind in "fi" and np.isfinite(values).all():
            return [
                f'<c r="{letter}{number}" s="{style}"><v>{value!r}</v></c>'
                for number, value in zip(numbers, _shortest(values - shift), strict=True)
            ]
        return [
            self._special(strip, letter, number, value)
            if isinstance(value, Cell | Formula)
            else f'<c r="{letter}{number}" s="{style}"{_constant(value, shift, column.gap)}'
            for number, value in zip(
                numbers, values.tolist() if isinstance(values, np.ndarray) else values, strict=True
            )
        ]

    def _style(self, strip: Strip, value: object = None) -> tuple[int, int]:
        """The style's id, and the days to take off a date."""
        looks = looks_of(strip, value)
        return self.style_id(*looks), days_off(looks[1], self.date1904)

    def _special(self, strip: Strip, letter: str, number: str, cell: Cell | Formula) -> str:
        style, shift = self._style(strip, cell)
        value = cell.value if isinstance(cell, Cell) else cell
        start = f'<c r="{letter}{number}" s="{style}"'
        if not isinstance(value, Formula):
            return start + _constant(value, shift, strip.column.gap)
        kind, saved = _result(plain(value), shift)
        array = f' t="array" ref="{letter}{number}"' if value.array else ""
        formula = escape(self.refs.resolve(value.text, self.sheet, int(number) - 1))
        return f"{start}{kind}><f{array}>{formula}</f>{saved}</c>"


@lru_cache(maxsize=64)
def _row_pattern(left: int, columns: int, style: int) -> list[str]:
    """The cells of one row of a matrix, cut where the row number goes, with %r for each value."""
    cells = (f'<c r="{xl_col_to_name(at)}#" s="{style}"><v>%r</v></c>' for at in range(left, left + columns))
    return "".join(cells).split("#")


def _shortest(values: np.ndarray) -> list[float]:
    """Whole numbers are quicker to write, and shorter, as ints."""
    whole = values.dtype.kind == "f" and (values % 1 == 0).all() and np.abs(values).max(initial=0) < 1e15
    return list((values.astype(np.int64) if whole else values).tolist())


def _constant(value: object, shift: int, gap: str | None) -> str:
    """The rest of a <c> element, from its type on."""
    if isinstance(value, str):
        return _inline(value)
    value = plain(value)
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v></c>'
    if not isinstance(value, int | float):
        return "/>"
    return f"><v>{value - shift!r}</v></c>" if math.isfinite(value) else _inline(gap or "")


@lru_cache(maxsize=8192)
def _inline(text: str) -> str:
    return f' t="inlineStr"><is><t xml:space="preserve">{_text(text)}</t></is></c>' if text else "/>"


def _result(value: object, shift: int) -> tuple[str, str]:
    """A formula's type attribute and saved value. One that only Excel can compute has none."""
    if isinstance(value, str):
        return ' t="e"' if isinstance(value, Error) else ' t="str"', f"<v>{_text(value)}</v>"
    if isinstance(value, bool):
        return ' t="b"', f"<v>{value:d}</v>"
    if not isinstance(value, int | float):
        return "", ""
    return ("", f"<v>{value - shift!r}</v>") if math.isfinite(value) else (' t="e"', "<v>#N/A</v>")


def _text(text: str) -> str:
    return escape(_UNSAFE.sub(lambda match: f"_x{ord(match[0]):04X}_", text[: limits.CELL_CHARACTERS]))
