"""Rows to predict, read in the light of a model's variables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlnn import limits
from xlnn.arrays import Bools, Floats, Ints, Objects
from xlnn.data.coding import Coding, Input
from xlnn.data.dataset import UNKNOWN, Variable
from xlnn.data.remarks import remarks_on
from xlnn.problems import Problem, Problems
from xlnn.reading.cells import UNSURE, VALUES, Holds, glance
from xlnn.reading.column import DataColumn
from xlnn.reading.dates import has_two_parts, in_minutes
from xlnn.reading.labels import cell_text, counted, did_you_mean, heading_key, level_label, listed
from xlnn.reading.table import DataTable, name_columns
from xlnn.settings import Settings

_FEW_ROWS = 16
_MOST_REMARKS = 4
_FAR_TIME = 4

Remark = tuple[Ints, Callable[[int], str]]
"""Some rows, and what to say of each."""


@dataclass(frozen=True, eq=False)
class NewRows:
    x: Floats
    """(rows, inputs), as in a Dataset."""
    bad: Bools
    """The rows that get no prediction. `Model.predict` does not know of them all, so use `blanked`."""
    remarks: Callable[[], list[Remark]]
    heading_row: bool = False
    """Whether `read_cells` found a heading row. It is not among the rows."""

    def blanked(self, results: Floats) -> Floats:
        """(rows, columns) of a model's results for `x`, with NaN in the rows that get no prediction."""
        return np.where(self.bad[:, None], np.nan, results)

    @cached_property
    def notes(self) -> list[str]:
        """One for each row, empty where there is nothing to say."""
        notes, said = [""] * len(self.x), np.zeros(len(self.x), int)
        for rows, say in self.remarks():
            for row in rows[said[rows] < _MOST_REMARKS].tolist():
                notes[row] += f" {say(row)}"
            said[rows] += 1
        for row in np.flatnonzero(said > _MOST_REMARKS).tolist():
            notes[row] += f" And {said[row] - _MOST_REMARKS:,} more."
        return [f"No prediction.{note}" if bad else note[1:] for note, bad in zip(notes, self.bad, strict=True)]


def read_rows(coding: Coding, table: DataTable, settings: Settings | None = None) -> NewRows:
    """Columns match by heading, or by the model's order if there is none. `settings` say how to read cells."""
    dash = settings.dash if settings and settings.dash != "refuse" else coding.dash
    columns = _columns(coding, table, settings)
    with Problems() as problems:
        for item, column in zip(coding.inputs, columns, strict=True):
            for kind in [Holds.UNSAVED] if item.kind == "category" else [Holds.UNSAVED, *UNSURE]:
                if column.count(kind):
                    problems.found.append(column.complaint(kind, np.flatnonzero(column.typed.holds == kind)))
            if item.kind == "number" and _fits_the_other_mark(item, column):
                problems.found.append(column.complaint(Holds.UNSURE_NUMBER, column.guessed))
    return _read(coding, columns, dash)


def _columns(coding: Coding, table: DataTable, settings: Settings | None = None) -> list[DataColumn]:
    pairs = zip(coding.inputs, _headings(coding, table), strict=True)
    return [_column(item, table, heading, settings) for item, heading in pairs]


def _column(variable: Variable, table: DataTable, heading: str, settings: Settings | None) -> DataColumn:
    return table.column(heading, settings, variable.unit).with_gap_codes(variable.gap_codes)


def _fits_the_other_mark(item: Input, column: DataColumn) -> bool:
    """Whether the likes of 1.234 are in the training range only with the other decimal mark."""
    values = column.typed.values[column.guessed]
    factors = [1000 if "." in text else 0.001 for text in column.cells[column.guessed].tolist()]
    as_read, otherwise = (((item.low <= v) & (v <= item.high)).sum() for v in (values, values * factors))
    return not as_read and 2 * otherwise > len(values)


def read_actuals(targets: Sequence[Variable], table: DataTable, settings: Settings | None = None) -> Floats | None:
    """(rows, targets), with NaN where a cell has no value. None if the table has no value of any target.

    A class that is not among the targets is all 0.
    """
    actual, first = np.full((len(table), len(targets)), np.nan), targets[0]
    dash = settings.dash if settings else "refuse"
    if first.kind != "category":
        for position, target in enumerate(targets):
            if heading := table.find(target.name):
                actual[:, position] = _column(target, table, heading, settings).amounts(dash)
    elif heading := table.find(first.name):
        classes = Input(first.name, "category", tuple(target.levels[0] for target in targets))
        positions = _levels(classes, _column(first, table, heading, settings))[:, None]
        actual = np.where(np.isnan(positions), np.nan, positions == np.arange(len(targets)))
    return None if np.isnan(actual).all() else actual


def read_cells(coding: Coding, rows_of_cells: Sequence[Sequence[object]] | Objects) -> NewRows:
    """For worksheet functions: cells as in a Grid, or None for an empty one. A faulty cell spoils only its row."""
    if not len(rows_of_cells):
        raise Problem("The range is empty. Give a row of inputs.")
    width = len(rows_of_cells[0])
    headed = _is_heading_row(coding, rows_of_cells[0])
    if not headed and width != len(coding.inputs):
        raise _wrong_width(coding, width)
    written = tuple(map(cell_text, rows_of_cells[0])) if headed else ()
    body = rows_of_cells[1:] if headed else rows_of_cells

    def in_full() -> NewRows:
        cells = np.array(body, object).reshape(len(body), width)
        table = DataTable(name_columns(written or [""] * width)[0], tuple(cells.T), written=written)
        return _read(coding, _columns(coding, table), coding.dash, headed)

    x = _as_they_stand(coding, written, body) if len(body) <= _FEW_ROWS else None
    return in_full() if x is None else NewRows(x, np.zeros(len(x), bool), lambda: in_full().remarks(), headed)


def _is_heading_row(coding: Coding, cells: Sequence[object]) -> bool:
    """Whether the row names an input. A cell that could be a value of the input at its place is taken as data."""
    if len(cells) != len(coding.inputs):
        return any(heading_key(cell_text(cell)) in coding.positions for cell in cells)
    for item, cell in zip(coding.inputs, cells, strict=True):
        named = isinstance(cell, str) and heading_key(cell) in coding.positions
        if named and glance(cell) not in VALUES and item.position(cell_text(cell)) == UNKNOWN:
            return True
    # Headings that are numbers, such as years, count only when they are all there.
    return len(cells) > 1 and all(heading_key(cell_text(cell)) in coding.positions for cell in cells)


def _as_they_stand(coding: Coding, written: Sequence[str], rows: Sequence[Sequence[object]] | Objects) -> Floats | None:
    """The rows, if they hold only numbers, known levels and gaps. A sheet may ask for thousands, one by one."""
    order: Sequence[int] = range(len(coding.inputs))
    if written:
        places = {heading_key(text): place for place, text in enumerate(written)}
        if len(places) < len(written) or not coding.positions.keys() <= places.keys():
            return None
        order = [places[key] for key in coding.positions]
    values = []
    for row in rows:
        for item, place in zip(coding.inputs, order, strict=True):
            cell = row[place]
            if coding.fills_gaps and (cell is None or cell == ""):
                value: float | None = np.nan
            elif item.kind == "category":
                value = None if item.gap_codes or (found := item.position(cell_text(cell))) == UNKNOWN else found
            else:
                value = cell if isinstance(cell, float | int) and abs(cell) <= limits.NUMBER else None
            if value is None or (item.kind != "category" and value in item.gap_codes):
                return None
            values.append(value)
    x = np.array(values, float).reshape(len(rows), len(order))
    return None if np.isnan(x).all(axis=1).any() else x


def _wrong_width(coding: Coding, width: int) -> Problem:
    names = listed((item.name for item in coding.inputs), 12)
    return Problem(
        f"The new rows have {counted(width, 'column')} and no heading row, and the model takes "
        f"{len(coding.inputs):,}: {names}. Give those in that order, or include the heading row."
    )


def _headings(coding: Coding, table: DataTable) -> list[str]:
    """The table's column for each input."""
    found = [table.find(item.name) for item in coding.inputs]
    if not table.written and None in found:
        if len(table.headings) != len(found):
            raise _wrong_width(coding, len(table.headings))
        return list(table.headings)
    spare = [heading for heading in table.headings if heading not in found]
    lacking = [item.name for item, heading in zip(coding.inputs, found, strict=True) if heading is None]
    if len(lacking) > _MOST_REMARKS:
        raise Problem(
            f"The new rows lack {len(lacking):,} columns that the model needs: {listed(lacking, 12)}. "
            f"Their columns are {listed(table.headings, 12)}.",
            table.area,
        )
    with Problems() as problems:
        for item, heading in zip(coding.inputs, found, strict=True):
            if heading is None:
                hint = did_you_mean(item.name, table.headings, spare)
                problems.add(f"The new rows have no column {item.name}, which the model needs. {hint}", table.area)
            elif (twin := f"{heading} (2)") in spare and table.written_as(twin) == table.written_as(heading):
                problems.add(f"The new rows have two columns headed {heading}. Rename or remove one.", table.area)
    return [heading for heading in found if heading]


def _read(coding: Coding, columns: list[DataColumn], dash: str, heading_row: bool = False) -> NewRows:
    x = np.empty((len(columns[0].cells), len(columns)))
    faulty, empty = np.zeros(x.shape, bool), np.ones(len(x), bool)
    for position, (item, column) in enumerate(zip(coding.inputs, columns, strict=True)):
        empty &= column.typed.holds == Holds.EMPTY
        if item.kind == "category":
            x[:, position], faulty[:, position] = _levels(item, column), column.typed.holds == Holds.UNSAVED
        else:
            x[:, position] = _amounts(item, column, dash)
            faulty[:, position] = np.isnan(x[:, position]) & ~column.gaps(dash)
    refused = coding.refuses(x) | faulty
    bad = refused.any(axis=1) | empty

    def remarks() -> list[Remark]:
        found: list[Remark] = [(np.flatnonzero(empty), lambda row: "The row is empty.")]
        # Of a row without a prediction, only what stands in the way is worth saying.
        told = np.where(bad[:, None], refused, True) & ~empty[:, None]
        for position, (item, column) in enumerate(zip(coding.inputs, columns, strict=True)):
            for chosen, say in remarks_on(coding, item, column, x[:, position], faulty[:, position]):
                found.append((np.flatnonzero(chosen & told[:, position]), say))
        return found

    return NewRows(x, bad, remarks, heading_row)


def _amounts(item: Input, column: DataColumn, dash: str) -> Floats:
    """47:36 is in minutes where only that comes near the training range."""
    values = column.amounts(dash)
    if column.count(Holds.TIME):
        values = values.copy()
        rows = np.flatnonzero((column.typed.holds == Holds.TIME) & (values > _FAR_TIME * item.high))
        rows = rows[np.array([has_two_parts(cell) for cell in column.cells[rows].tolist()], bool)]
        values[rows] = in_minutes(values[rows])
    return values


def _levels(item: Input, column: DataColumn) -> Floats:
    """A cell's own text comes first: NA or 50% may be a level, though the new column alone would not suggest it."""
    values = np.full(len(column.cells), np.nan)
    for labels, positions in (column.labels, column.texts):
        known = [item.position(label) if label else np.nan for label in labels]
        found = np.array(known, float)[positions]
        values = np.where((found >= 0) | np.isnan(values), found, values)
    if len(set(map(level_label, item.levels))) < len(item.levels):
        values = found  # beside 1.1 and 1.10, only the spelling tells
    words = (values == UNKNOWN) & (column.typed.holds == Holds.GAP_WORD)
    if words.any() and Holds.TEXT not in map(glance, item.levels):
        values[words] = np.nan
    return values
