"""The yellow cells of a sheet, and how what the user entered in them comes onto the renewed sheet."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn.address import Area
from xlnn.report.render.blocks import Cell, Column, Formula, Plain
from xlnn.report.render.cells_xml import days_off, looks_of
from xlnn.report.render.layout import Layout, Strip, plain
from xlnn.report.render.refs import Refs

Content = Plain | Formula
"""What a cell holds, as the workbook has it. None is an empty cell."""
Key = tuple[str, int]
"""A yellow cell's label, and how many with that label come before it."""


class InputCell(NamedTuple):
    strip: int
    """A position in the layout's strips."""
    row: int
    column: int
    cell: Cell


def keys_of(labels: Iterable[str]) -> Iterator[Key]:
    seen = Counter[str]()
    for label in labels:
        yield label, seen[label]
        seen[label] += 1


def input_cells(layout: Layout) -> dict[Key, InputCell]:
    strips = {(strip.top, strip.left): strip for strip in layout.strips}
    cells, labels = [], []
    for at, strip in enumerate(layout.strips):
        values, beside = strip.column.values, strips.get((strip.top, strip.left - 1))
        names = beside.column.values if beside else ()
        if isinstance(values, np.ndarray) or not (strip.column.style == "input" or Cell in map(type, values)):
            continue
        for row, value in enumerate(values):
            if "input" in (strip.column.style, looks_of(strip, value)[0]):
                cell = value if isinstance(value, Cell) else Cell(value)
                cells.append(InputCell(at, strip.top + row, strip.left, cell))
                labels.append(cell.label or str(plain(names[row]) if row < len(names) else ""))
    return dict(zip(keys_of(labels), cells, strict=True))


def carry(layout: Layout, refs: Refs, entered: Mapping[Key, Content], date1904: bool) -> dict[Key, Area]:
    """Put what was entered into the layout's yellow cells. Gives the cell of each entry that has one."""
    inputs = input_cells(layout) if entered else {}
    placed: dict[Key, Area] = {}
    changed: dict[int, list[Content | Cell]] = {}
    for key, content in entered.items():
        if key in inputs and _is_offered(inputs[key].cell, content):
            at, row, column, cell = inputs[key]
            strip, placed[key] = layout.strips[at], Area.cell(layout.sheet.name, row, column)
            if isinstance(content, float):
                content += days_off(looks_of(strip, cell)[1], date1904)
            if isinstance(content, Formula):
                content = replace(content, value=None)
            if content != cell.value:
                if at not in changed:
                    changed[at] = list(strip.column.values)
                changed[at][row - strip.top] = replace(cell, value=content)
    layout.open_folds([area.top for area in placed.values()])
    for at, values in changed.items():
        strip = layout.strips[at]
        layout.strips[at] = strip._replace(column=replace(strip.column, values=values))
    if changed:
        _drop_stale_values(layout, refs, [layout.strips[at] for at in changed])
    return placed


def _is_offered(cell: Cell, content: Content) -> bool:
    """False for a choice that the cell's own list no longer has."""
    options = (cell.check or {}).get("source")
    if isinstance(options, list) and isinstance(content, str):
        return content.casefold() in (str(option).casefold() for option in options)
    return True


def _drop_stale_values(layout: Layout, refs: Refs, changed: list[Strip]) -> None:
    """A formula with no saved value is computed on opening, even by programs that trust saved values."""
    name = layout.sheet.name
    sources = {at: refs.columns(" ".join(_formulas(strip.column))) for at, strip in enumerate(layout.strips)}
    stale = {(name, strip.top, strip.left) for strip in changed}
    while reached := [at for at, columns in sources.items() if columns & stale]:
        for at in reached:
            del sources[at]
            strip = layout.strips[at]
            column = strip.column
            is_whole = column.formula or column.array_formula
            values = [None] * len(column.values) if is_whole else list(map(_without_value, column.values))
            layout.strips[at] = strip._replace(column=replace(column, values=values))
            stale.add((name, strip.top, strip.left))


def _formulas(column: Column) -> Iterator[str]:
    if whole := column.formula or column.array_formula:
        yield whole
    elif not isinstance(column.values, np.ndarray):
        for cell in column.values:
            if isinstance(value := cell.value if isinstance(cell, Cell) else cell, Formula):
                yield value.text


def _without_value(cell: Content | Cell) -> Content | Cell:
    if isinstance(cell, Cell) and isinstance(cell.value, Formula):
        return replace(cell, value=replace(cell.value, value=None))
    return replace(cell, value=None) if isinstance(cell, Formula) else cell
