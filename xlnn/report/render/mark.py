"""The mark that xlnn leaves on each of its sheets: which cells and charts it made, and what the cells held.

It is kept in names that are local to the sheet, since every program saves those, and no formatting touches them.
"""

import base64
import itertools
import json
import math
import re
import textwrap
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from xlnn import limits
from xlnn.report.catalogue import is_setup_name
from xlnn.report.render.blocks import Cell, Formula
from xlnn.report.render.cells_xml import days_off, looks_of
from xlnn.report.render.checksum import Checksum, Codes, Places, codes_of, number_codes, short_codes
from xlnn.report.render.inputs import Content, input_cells
from xlnn.report.render.layout import Layout, Strip, plain
from xlnn.report.render.refs import Refs

MARKER = "xlnn_area"
"""A name local to every sheet that xlnn made, for a rectangle around its cells. Only such a sheet is ever renewed."""
RECORD = "xlnn_cells"
"""The name that holds the sheet's Mark as text. A long one goes on in xlnn_cells_2 and so on."""
CHART_NAME = "xlnn chart "
"""With a number from 1, the name of each chart that xlnn draws on a sheet."""

Box = tuple[int, int, int, int]
"""Top, left, bottom and right, from 0."""

# Excel takes 255 characters in a text of a formula, and 8,192 in the formula.
_TEXT_LENGTH, _TEXTS_IN_A_NAME = 250, 8


class Mark(NamedTuple):
    written: list[Box]
    unchecked: list[Box]
    """Those of the written cells that the checksum leaves out: yellow ones, and an array's cells after its first."""
    checksum: Checksum
    inputs: list[tuple[int, int, str, int | None]]
    """The row, column and label of each yellow cell that is carried over, and the code of what it started with."""
    charts: list[tuple[int, str]]
    """Each chart's top row, and the cells of its first series."""
    movable: list[int]
    """For the setup sheet, whose rows the user may move: the `short_codes` of all that xlnn wrote there."""

    def names(self) -> dict[str, str]:
        """The names that hold it, each with its formula."""
        packed = zlib.compress(json.dumps(self, default=astuple).encode())
        texts = [f'"{text}"' for text in textwrap.wrap(base64.b64encode(packed).decode(), _TEXT_LENGTH)]
        starts = range(0, len(texts), _TEXTS_IN_A_NAME)
        formulas = ("=" + "&".join(texts[start : start + _TEXTS_IN_A_NAME]) for start in starts)
        return dict(zip(_record_names(), formulas, strict=False))

    @classmethod
    def read(cls, names: Mapping[str, str]) -> "Mark | None":
        """From the formulas of a sheet's names. None for a sheet of xlnn 1.0, or if the names were damaged."""
        formulas = "".join(names[name] for name in itertools.takewhile(names.__contains__, _record_names()))
        try:
            packed = base64.b64decode("".join(re.findall(r'"([^"]*)"', formulas)))
            written, unchecked, checksum, inputs, charts, movable = json.loads(
                zlib.decompressobj().decompress(packed, limits.PART_BYTES)
            )
            return cls(written, unchecked, Checksum(*checksum), inputs, charts, movable)
        except (ValueError, TypeError, zlib.error):
            return None


def _record_names() -> Iterator[str]:
    return itertools.chain([RECORD], (f"{RECORD}_{number}" for number in itertools.count(2)))


def mark_of(layout: Layout, refs: Refs, date1904: bool) -> Mark:
    name, yellow = layout.sheet.name, input_cells(layout)
    written: list[Box] = []
    unchecked = [(row, column, row, column) for _, row, column, _ in yellow.values()]
    checksum, is_setup = Checksum(), is_setup_name(name)
    movable: set[int] = set()
    for strip in layout.strips:
        top, left, bottom, right = box = strip.box
        if top <= bottom:
            written.append(box)
            if strip.column.array_formula and top < bottom:
                unchecked.append((top + 1, left, bottom, left))
            width = right - left + 1
            offsets, codes = _coded(strip, name, refs, date1904)
            checksum.add(top + offsets // width, left + offsets % width, codes)
            if is_setup:
                movable.update(short_codes(codes))
    inputs = []
    for (label, _), (at, row, left, cell) in yellow.items():
        content = _content(layout.strips[at], cell, row, name, refs, date1904)
        codes = codes_of([] if content is None else [content])
        # The setup sheet is made from what was read from it, so nothing there needs carrying over.
        if is_setup:
            movable.update(short_codes(codes))
        else:
            inputs.append((row, left, label, next(iter(codes.tolist()), None)))
    charts = [(placed.top, refs.area(placed.chart.series[0].y).a1) for placed in layout.charts if placed.chart.series]
    return Mark(_joined(written), _joined(unchecked), checksum, inputs, charts, sorted(movable))


def _coded(strip: Strip, sheet: str, refs: Refs, date1904: bool) -> tuple[Places, Codes]:
    """Of the strip's checked cells that hold something: their positions in it, row by row, and their codes."""
    column, values = strip.column, strip.column.values
    if whole := column.array_formula or column.formula:
        count = 1 if column.array_formula else len(values)
        return np.arange(count), codes_of([Formula(refs.resolve(whole, sheet, strip.top), None)]).repeat(count)
    if isinstance(values, np.ndarray) and values.dtype.kind in "fi":
        numbers = values.astype(float).ravel() - days_off(looks_of(strip)[1], date1904)
        known = np.isfinite(numbers)
        offsets = np.flatnonzero(known | bool(column.gap))
        return offsets, np.where(known, number_codes(numbers), codes_of([column.gap or ""]))[offsets]
    contents = [
        cell or None if cell is None or isinstance(cell, str) else _result(strip, cell, row, sheet, refs, date1904)
        for row, cell in enumerate(() if column.style == "input" else values, strip.top)
    ]
    offsets = np.flatnonzero([content is not None for content in contents])
    return offsets, codes_of([content for content in contents if content is not None])


def _result(strip: Strip, cell: object, row: int, sheet: str, refs: Refs, date1904: bool) -> Content:
    is_input = isinstance(cell, Cell) and cell.style == "input"
    return None if is_input else _content(strip, cell, row, sheet, refs, date1904)


def _content(strip: Strip, cell: object, row: int, sheet: str, refs: Refs, date1904: bool) -> Content:
    """What the workbook will have in the cell."""
    value = cell.value if isinstance(cell, Cell) else cell
    if isinstance(value, Formula):
        return Formula(refs.resolve(value.text, sheet, row), None)
    shown = plain(value)
    if isinstance(shown, bool):
        return shown
    if not isinstance(shown, int | float):
        return shown if isinstance(shown, str) and shown else None
    if not math.isfinite(shown):
        return strip.column.gap or None
    return shown - days_off(looks_of(strip, cell)[1], True) if date1904 else shown


def _joined(boxes: Iterable[Box]) -> list[Box]:
    """The same cells in fewer boxes: joined downwards, and then across."""
    for _ in range(2):
        joined: list[Box] = []
        for left, right, top, bottom in sorted((left, right, top, bottom) for top, left, bottom, right in boxes):
            if joined and (joined[-1][0], joined[-1][2], joined[-1][3]) == (left, right, top - 1):
                top = joined.pop()[1]
            # Rows and columns change places, and change back the second time.
            joined.append((left, top, right, bottom))
        boxes = joined
    return joined
