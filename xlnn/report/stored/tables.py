"""The checked tables that the stored model is made of, written and read.

A table is a title, a row of headings, numbered rows, a row of check sums and an empty row. Its last column holds a
check sum for each row, so a changed cell lies where a failing row meets a failing column. Workbooks keep these sums
for good: nothing here may change without a new format version.

Every number has the General format, the only one that Excel's precision-as-displayed option leaves whole.
"""

import json
import math
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from xlnn import limits
from xlnn.arrays import Floats, Ints, Objects
from xlnn.export.weights import CHECK
from xlnn.problems import Problem
from xlnn.reading.grid import Grid
from xlnn.report.render.blocks import Column, Matrix, Plain, Table
from xlnn.report.render.looks import GENERAL

_COLUMN_WIDTH = 21
_SMALLEST = 1e-40
# Spreadsheet programs rewrite line ends and control characters, and whatever looks like the file format's escapes.
_FRAGILE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]|_?x[0-9A-Fa-f]{4}_")


def spelled(text: str) -> tuple[str, str]:
    """The text, and beside it a JSON string of it if a spreadsheet program might not keep it as it is."""
    exact = "" if _lasting(text) == text else json.dumps(text).replace("_", "\\u005f")
    if max(len(text.encode("utf-16-le", "surrogatepass")) // 2, len(exact)) > limits.CELL_CHARACTERS:
        raise Problem(f"The heading or level that starts with {text[:30]!r} is too long for a cell. Shorten it.")
    return text, exact


def unspelled(text: str, exact: str) -> str:
    return str(json.loads(exact)) if exact else text


def parted(number: float) -> tuple[float, float]:
    """The 15 digits that every spreadsheet program keeps, and the rest."""
    kept = float(f"{number:.15g}")
    return kept, number - kept


def listed(title: str, headings: Sequence[str], rows: Sequence[Sequence[Plain]], stamp: str) -> Table:
    """The first heading is that of the rows' numbers."""
    cells: list[list[Any]] = [list(headings), *([number, *row] for number, row in enumerate(rows, 1))]
    of_rows, of_columns = _sums(_digests(np.array(cells, dtype=object)), title + stamp)
    feet = [CHECK, *of_columns[1:].tolist()]
    columns = [
        Column(heading, values, GENERAL, width=_COLUMN_WIDTH, align="indent" if isinstance(values[0], str) else "right")
        for heading, *values in zip(*cells, feet, strict=True)
    ]
    columns[0] = replace(columns[0], style="label", width=None, align="left")
    return Table([*columns, Column(CHECK, of_rows[1:], GENERAL, "muted")], title)


def of_numbers(title: str, headings: Sequence[str], numbers: Ints, values: Floats, stamp: str) -> Table:
    """`headings` are that of the rows' numbers and any that follow `numbers`, which head the first of `values`."""
    top = np.array([headings[0], *numbers.tolist(), *headings[1:]], dtype=object)
    body = np.column_stack([np.arange(1, len(values) + 1), values])
    of_rows, of_columns = _sums(np.vstack([_digests(top), _squashed(body)]), title + stamp)
    footed = np.vstack([values, of_columns[1:]])
    columns = [
        Column(headings[0], [*range(1, len(values) + 1), CHECK], GENERAL, "label", align="left"),
        *(Column(heading, footed[:, at], GENERAL) for at, heading in enumerate(headings[1:], len(numbers))),
        Column(CHECK, of_rows[1:], GENERAL, "muted"),
    ]
    return Table(columns, title, matrix=Matrix(numbers, footed[:, : len(numbers)], GENERAL))


def numbers_in(tables: Sequence[Table]) -> Floats:
    """The cells that SUM counts."""
    parts = [part.ravel() for table in tables if table.matrix for part in (table.matrix.headings, table.matrix.values)]
    for values in (column.values for table in tables for column in table.columns):
        if isinstance(values, np.ndarray):
            parts.append(values)
        else:
            parts.append(np.array([value for value in values if isinstance(value, float | int)]))
    return np.concatenate(parts, dtype=float)


@dataclass
class Reader:
    """Takes the tables of a sheet one after the other, from the title in `row` of the grid."""

    grid: Grid
    row: int
    stamp: str = ""

    def listed(self, title: str, counts: str, headings: Mapping[str, type | tuple[type, ...]]) -> list[dict[str, Any]]:
        """The rows, without their numbers. `headings` gives what each column after the first must hold."""
        first = self.row + 2
        cells = self._take(title, counts, 1 + len(headings))[1:].tolist()
        rows = [dict(zip(headings, row, strict=True)) for row in cells]
        for row, held in enumerate(rows, first):
            for column, (heading, cell) in enumerate(held.items(), 1):
                if not isinstance(cell, headings[heading]):
                    self.refuse(row, column, "holds the wrong kind of value")
                # The check sums pass over spaces and line ends, which only text with an exact spelling may have.
                if isinstance(cell, str) and cell != _lasting(cell) and not held.get(f"Exact {heading.lower()}"):
                    self.refuse(row, column, "has gained a space or a line break")
        return rows

    def of_numbers(self, title: str, counts: str, columns: int, numbered: int) -> tuple[Floats, Floats]:
        """The first `numbered` headings, and the values."""
        cells = self._take(title, counts, 1 + columns)
        return cells[0, :numbered].astype(float), cells[1:].astype(float)

    def expect(self, row: int, column: int, label: str) -> None:
        if self.cell(row, column) != label:
            self.refuse(row, column, f'should say "{label}"')

    def cell(self, row: int, column: int) -> object:
        rows, columns = self.grid.cells.shape
        return self.grid.cells[row, column] if row < rows and column < columns else ""

    def refuse(self, row: int, column: int, fault: str) -> NoReturn:
        place = self.grid.at(row, column)
        raise Problem(
            f"The stored model was edited or cut short: {place} {fault}. Undo the change, or train again. "
            "To try other weights, copy them to another sheet and give that range as start_from.",
            place,
        )

    def _take(self, title: str, counts: str, columns: int) -> Objects:
        """The headings and the rows, without the first column and the check sums."""
        self.expect(self.row, 0, title)
        top = foot = self.row + 1
        self.expect(top, 0, counts)
        while self.cell(foot := foot + 1, 0) != CHECK:
            if self.cell(foot, 0) != foot - top:
                self.refuse(foot, 0, f'should say {foot - top} or "{CHECK}"')
        self.expect(top, columns, CHECK)
        cells = self.grid.cells[top:foot, :columns]
        digests = _digests(cells)
        of_rows, of_columns = _sums(digests, title + self.stamp)
        sizes = np.abs(digests)
        rows = _failing(self.grid.cells[top + 1 : foot, columns], of_rows[1:], sizes.sum(axis=1)[1:])
        across = _failing(self.grid.cells[foot, 1:columns], of_columns[1:], sizes.sum(axis=0)[1:])
        if rows and across:
            self.refuse(top + rows[0], across[0], "is not what was stored")
        if rows:
            self.refuse(top + rows[0], columns, "is not the check sum of its row")
        if across:
            self.refuse(top, across[0], f"or its check sum in {self.grid.at(foot, across[0]).a1} was changed")
        self.row = foot + 2
        return cells[:, 1:]


def _failing(stored: Objects, sums: Floats, sizes: Floats) -> list[int]:
    """The positions, from 1, of the sums that differ by more than rounding to 15 digits can explain."""
    numbers = np.array([cell if type(cell) in (float, int) else math.nan for cell in stored], dtype=float)
    return [int(at) + 1 for at in np.flatnonzero(~(np.abs(numbers - sums) <= 1e-10 + 1e-13 * sizes))]


def _sums(digests: Floats, salt: str) -> tuple[Floats, Floats]:
    """Of each row and each column. Their positions count, so that a moved one is noticed."""
    rows, columns = digests.shape
    return (
        digests.sum(axis=1) + np.sqrt(np.arange(rows) + _of_text(salt)),
        digests.sum(axis=0) + np.sqrt(np.arange(columns) + _of_text(salt)),
    )


def _digests(cells: Objects) -> Floats:
    """A number for each cell, which rounding barely moves and any edit does."""
    flat = cells.ravel().tolist()
    others = [at for at, cell in enumerate(flat) if type(cell) not in (float, int)]
    of_others = [_of_text(flat[at]) if isinstance(flat[at], str) else -1.0 for at in others]
    for at in others:
        flat[at] = 0.0
    digests = _squashed(np.array(flat, dtype=float))
    digests[others] = of_others
    return np.nan_to_num(digests, nan=-1.0, posinf=-1.0, neginf=-1.0).reshape(cells.shape)


def _squashed(numbers: Floats) -> Floats:
    """On a log scale, so that a change to a small number shows beside large ones."""
    return np.asarray(np.sign(numbers) * (np.log(np.abs(numbers) + _SMALLEST) - math.log(_SMALLEST)))


def _of_text(text: str) -> float:
    return 1 + zlib.crc32(_lasting(text).encode()) / 2**26


def _lasting(text: str) -> str:
    return _FRAGILE.sub("", text).strip(" ")
