"""Computes an expression for all rows at once, or says why only Excel can."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlnn.analysis.expression.cells import TEXT, UNSURE, Cells, Value
from xlnn.analysis.expression.functions import FUNCTIONS
from xlnn.analysis.expression.parsed import Call, Expression, Place, Template
from xlnn.arrays import Floats

# These two limit a formula in which each row passes over a whole column.
_MOST_OPERATIONS = 120_000_000
_CELLS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Result:
    """The value of each row and of each total or, when they are left for Excel to compute, why."""

    cells: Cells | None = None
    totals: Sequence[Value] = ()
    left_because: str | None = None

    @cached_property
    def values(self) -> list[Value]:
        return self.cells.values() if self.cells else []

    @cached_property
    def numbers(self) -> Floats:
        """With 1 for TRUE, and NaN for text and errors."""
        kind, number, *_ = self.cells or Cells.read([], (0, 1, 1))
        return np.where((kind == TEXT) | (kind >= UNSURE), np.nan, number).ravel()


def evaluate(expression: Expression, columns: Mapping[int, Sequence[Value] | Floats], rows: int) -> Result:
    """`columns` has each column that the expression reads, by its position. Arrays are the quickest."""
    if own := sorted(expression.sheets | expression.names):
        return Result(left_because=f"it reads your own cells ({', '.join(own)})")
    if expression.uncomputed:
        return Result(left_because=f"only Excel can work out {' and '.join(sorted(expression.uncomputed))}")
    steps = expression.row.steps
    width = max(
        (step.last - step.first + 1 for step in steps if isinstance(step, Place) and step.kind == "all"), default=0
    )
    if rows * rows * width * len(steps) > _MOST_OPERATIONS:
        return Result(left_because="it takes long to work out")
    table = {at: Cells.read(columns[at], (rows, 1, 1)) for at in expression.columns}
    totals: list[Cells] = []
    for total in expression.totals:
        totals.append(_run(total, table, totals, range(1)))
    at_once = max(1, _CELLS_AT_ONCE // (rows * width)) if width else rows
    batches = [range(rows)[start : start + at_once] for start in range(0, rows, at_once)]
    cells = Cells.joined([_run(expression.row, table, totals, batch) for batch in batches], axis=0)
    if any((found.kind == UNSURE).any() for found in (cells, *totals)):
        return Result(left_because="only Excel can work it out")
    return Result(cells, [total.values()[0] for total in totals])


@np.errstate(all="ignore")
def _run(template: Template, table: Mapping[int, Cells], totals: Sequence[Cells], rows: range) -> Cells:
    stack: list[Cells] = []
    for step in template.steps:
        if isinstance(step, Call):
            first = len(stack) - step.arguments
            try:
                stack[first:] = [FUNCTIONS[step.function](*stack[first:])]
            except ValueError:
                # Ranges of different sizes do not broadcast, whereas Excel pads them with #N/A.
                stack[first:] = [Cells.of(UNSURE)]
        elif isinstance(step, Cells):
            stack.append(step)
        elif step.kind == "total":
            stack.append(totals[step.first])
        else:
            columns = [table[at] for at in range(step.first, step.last + 1)]
            kind, number, text = (Cells.joined(columns, axis=2) if len(columns) > 1 else columns[0])[:3]
            stack.append(Cells(_cut(kind, step, rows), _cut(number, step, rows), _cut(text, step, rows), in_range=True))
    return stack[0]._replace(kind=np.broadcast_to(stack[0].kind, (len(rows), 1, 1)))


def _cut(values: NDArray[Any], place: Place, rows: range) -> NDArray[Any]:
    if place.kind == "all":
        return values.swapaxes(0, 1)
    return values[rows.start : rows.stop] if len(values) > 1 else values
