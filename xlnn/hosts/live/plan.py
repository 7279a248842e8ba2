"""What can come into an open workbook by way of a temporary file, and what must be typed in afterwards.

Sheets are copied one at a time, and on the way a formula that looks beyond its sheet would become a link to that file.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from xlnn.address import Area
from xlnn.report.render.blocks import Cell, Formula
from xlnn.report.render.layout import Layout, Strip
from xlnn.report.render.refs import Refs

_TEXT = r'"[^"]*"'
_WORD = re.compile(r"(?<![\w.$#/])([^\W\d][\w.]*)(\$\d+)?(\(?)")
_NOT_A_NAME = re.compile(r"[A-Z]{1,3}\d+|TRUE|FALSE|_xlpm\..*", re.IGNORECASE)


class TypedFormulas(NamedTuple):
    """A formula for each of the cells or, as one text, the formula of the first."""

    area: Area
    formulas: str | list[list[str]]
    kind: Literal["plain", "one array", "array in each"]


def as_typed(formula: str) -> str:
    """A formula of the file as Excel takes it from a user or a program."""
    formula = re.sub(rf"({_TEXT})|_xlop\.(\w+)", lambda match: match[1] or f"[{match[2]}]", formula)
    return "=" + re.sub(rf"({_TEXT})|_xl(?:fn|pm|ws)\.", lambda match: match[1] or "", formula)


def looks_beyond(formula: str, names: Collection[str]) -> bool:
    """Whether it has another sheet, a table or a defined name in it. `names`, folded, tell LAMBDAs from functions."""
    code = re.sub(_TEXT, "", formula)
    return any(mark in code for mark in "![") or any(
        word.casefold() in names if call else not (row or _NOT_A_NAME.fullmatch(word))
        for word, row, call in _WORD.findall(code)
    )


def hold_back(layout: Layout, refs: Refs, names: Collection[str]) -> list[TypedFormulas]:
    """Leave only values and formats where a formula of the layout looks beyond its sheet, and give those formulas."""
    entries: list[TypedFormulas] = []
    for at, strip in enumerate(layout.strips):
        column, sheet = strip.column, layout.sheet.name
        if whole := column.array_formula or column.formula:
            formula = refs.resolve(whole, sheet, strip.top)
            if looks_beyond(formula, names) and len(column.values):
                area = Area(sheet, strip.top, strip.left, strip.top + len(column.values) - 1, strip.left)
                entries.append(TypedFormulas(area, as_typed(formula), "one array" if column.array_formula else "plain"))
                layout.strips[at] = strip._replace(column=replace(column, formula=None, array_formula=None))
        elif not isinstance(column.values, np.ndarray):
            held = dict(_held_cells(strip, sheet, refs, names))
            if held:
                values = [_bare(cell) if row in held else cell for row, cell in enumerate(column.values, strip.top)]
                layout.strips[at] = strip._replace(column=replace(column, values=values))
                entries += _runs(held, sheet, strip.left, refs)
    return entries


def _held_cells(strip: Strip, sheet: str, refs: Refs, names: Collection[str]) -> Iterator[tuple[int, Formula]]:
    for row, cell in enumerate(strip.column.values, strip.top):
        value = cell.value if isinstance(cell, Cell) else cell
        if isinstance(value, Formula) and looks_beyond(refs.resolve(value.text, sheet, row), names):
            yield row, value


def _bare(cell: object) -> Cell:
    return replace(cell, value=None) if isinstance(cell, Cell) else Cell(None)


def _runs(held: dict[int, Formula], sheet: str, column: int, refs: Refs) -> Iterator[TypedFormulas]:
    """Formulas that stand one under another go together: plain ones always, and array formulas if they are alike."""

    def run_of(pair: tuple[int, int]) -> tuple[int, str | None]:
        number, row = pair
        return row - number, held[row].text if held[row].array else None

    for (_, array), run in groupby(enumerate(held), run_of):
        rows = [row for _, row in run]
        typed = [[as_typed(refs.resolve(held[row].text, sheet, row))] for row in (rows[:1] if array else rows)]
        area = Area(sheet, rows[0], column, rows[-1], column)
        yield TypedFormulas(area, typed[0][0], "array in each") if array else TypedFormulas(area, typed, "plain")
