"""Two programs that compute Excel formulas: IronCalc, which is fast, and pyOpenVBA's, which is closer to Excel.

Each takes columns of cells that start in row 1, by their positions, and formulas, and gives the formulas' values. A
formula may read the cells of those before it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import ironcalc
from pyopenvba.formula import _calc as calc
from pyopenvba.formula._calc import cells as errors
from pyopenvba.formula._calc import values as kinds
from pyopenvba.formula._calc.evaluator import Context

from xlnn.analysis.expression.parsed import CellError, Value

Columns = Mapping[int, Sequence[Value]]

UNKNOWN = CellError("#UNKNOWN")
"""The value of a formula that an engine cannot compute."""


class Entry(NamedTuple):
    """A formula in a cell. Rows and columns count from 1."""

    row: int
    column: int
    formula: str
    array: bool


def fast_values(columns: Columns, entries: Sequence[Entry]) -> list[Value]:
    book = ironcalc.create("expression", "en", "UTC", "en")
    setters: dict[type, Callable[..., None]] = {
        float: book.update_cell_with_number,
        bool: book.update_cell_with_bool,
        str: book.update_cell_with_text,
    }
    for at, values in columns.items():
        for row, value in enumerate(values, 1):
            if value is not None:
                setters[type(value)](0, row, at + 1, value)
    for row, column, formula, array in entries:
        if array:
            book.set_user_array_formula(0, row, column, 1, 1, "=" + formula)
        else:
            book.update_cell_with_formula(0, row, column, "=" + formula)
    book.evaluate()

    def value_at(row: int, column: int) -> Value:
        value: Value = book.get_cell_value(0, row, column)
        if isinstance(value, str) and book.get_cell_type(0, row, column) == ironcalc.CellType.ErrorValue:
            return CellError(value)
        return 0.0 if value is None else value

    return [value_at(entry.row, entry.column) for entry in entries]


def exact_values(columns: Columns, entries: Sequence[Entry]) -> list[Value]:
    book, found = _Book(columns), []
    for row, column, formula, array in entries:
        context = Context(book, "", row, column, array=array)
        try:
            value = context.first(context.formula(calc.parse(formula)))
        except kinds.ExcelError as failure:
            value = failure.error
        except Exception:
            # Odd arguments make its functions fail in any way, and all that follows is that Excel must compute them.
            value = errors.CellError(UNKNOWN)
        value = book.computed[row, column] = 0.0 if isinstance(value, kinds.Empty) else value
        found.append(CellError(value) if isinstance(value, errors.CellError) else value)
    return found


class _Book:
    """As much of a workbook as pyOpenVBA asks about for a formula that reads one plain sheet."""

    epoch_1904 = False

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self.computed: dict[tuple[int, int], object] = {}

    def cell(self, sheet: str, row: int, column: int) -> object:
        value = self.columns[column - 1][row - 1] if column - 1 in self.columns else self.computed[row, column]
        return kinds.EMPTY if value is None else value

    def cells(self, area: kinds.Area) -> Iterator[tuple[int, int, object]]:
        every = ((row, column, self.cell(area.sheet, row, column)) for row, column in area.cells())
        return (cell for cell in every if cell[2] is not kinds.EMPTY)

    def used(self, sheet: str) -> tuple[int, int]:
        return max(map(len, self.columns.values()), default=0), max(self.columns, default=0) + 1

    def defined_name(self, name: str, sheet: str | None) -> None: ...

    def row_hidden(self, sheet: str, row: int) -> bool:
        return False

    def subtotal(self, sheet: str, row: int, column: int) -> bool:
        return False

    row_filtered = row_hidden
