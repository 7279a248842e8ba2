"""From a table and the settings to a dataset, or to all that the user must mend."""

import numpy as np

from xlnn import limits
from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import PARTITIONS, Dataset, Variable
from xlnn.data.leaks import leak_notes
from xlnn.data.names import respell
from xlnn.data.roles import Roles, gaps_of, propose
from xlnn.data.splits import draw_parts, read_parts
from xlnn.problems import Problem, Problems
from xlnn.reading.cells import VALUES, Holds
from xlnn.reading.column import DataColumn
from xlnn.reading.dates import are_compact
from xlnn.reading.footers import left_out_notes
from xlnn.reading.labels import cell_text, counted, listed, quoted
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

_FEWEST_TRAINING_ROWS = 2
_MOST_NOTES_OF_A_KIND = 10
_NUMBERS_LOOKED_AT = 200


def prepare(table: DataTable, settings: Settings) -> tuple[Dataset, Settings]:
    """The settings come back with the columns' names spelled as in the table."""
    if not len(table):
        raise Problem("The table has no rows under its headings. Add a row for each record.", table.area)
    with Problems() as problems:
        if not settings.target and not table.targets:
            problems.add(f"Say which column to predict: set target to one of {listed(table.headings, 12)}.")
        settings = respell(table, settings, problems)
        misnamed = bool(problems.found)
        roles, rows = propose(table, settings)
        names = roles.having("input", "categorical")
        if not names and not misnamed:
            why = "".join(f" {name} is ignored because {reason}." for name, reason in list(roles.reason.items())[:5])
            where = f" The table is {table.area}." if table.area and not why else why
            problems.add(f"No column is left to predict from.{where} Add a column, or name one in inputs.", table.area)
        if len(names) > limits.CODED_INPUTS:
            raise Problem(f"There are {len(names):,} inputs, and the limit is {limits.CODED_INPUTS:,}. Ignore some.")
        targets, y = read_variables(table, settings, roles, settings.target, rows, problems)
        inputs, x = read_variables(table, settings, roles, names, rows, problems)
        if settings.partition_column:
            parts = read_parts(table.column(settings.partition_column, settings), rows)
        else:
            parts = draw_parts(len(rows), settings)
        if not problems.found:
            _check_enough(table, settings, rows, parts)
    members = {name: np.flatnonzero(parts == part) for part, name in enumerate(PARTITIONS)}
    training = members["training"]
    notes = (
        *table.notes,
        *left_out_notes(table.not_records),
        *role_notes(roles),
        *_reading_notes(table, settings, roles),
        *_gap_notes(table, settings, roles, rows),
        *_untrained_notes(inputs, x, training, rows),
        *leak_notes(inputs, targets, x, y, training),
    )
    return Dataset(inputs, targets, x, y, rows + 1, members, notes), settings


def read_variables(
    table: DataTable, settings: Settings, roles: Roles, names: tuple[str, ...], rows: Ints, problems: Problems
) -> tuple[tuple[Variable, ...], Floats]:
    variables, values = [], np.empty((len(rows), len(names)))
    for position, name in enumerate(names):
        column, role = table.column(name, settings), roles.role[name]
        with problems.noting():
            if role == "categorical":
                variable, cells = _category(column)
            else:
                variable, cells = _amount(column, settings.dash, role == "output", rows)
            variables.append(variable)
            values[:, position] = cells[rows]
            if settings.missing == "refuse" and len(gaps := rows[np.isnan(cells[rows])]):
                raise Problem(
                    f"Column {name} has no value in {column.places(gaps)}. "
                    "Fill in what is missing, or set missing to fill or drop.",
                    column.at(int(gaps[0])),
                )
    return tuple(variables), values


def _category(column: DataColumn) -> tuple[Variable, Floats]:
    if column.count(Holds.UNSAVED):
        raise column.complaint(Holds.UNSAVED, np.flatnonzero(column.typed.holds == Holds.UNSAVED))
    levels, values = column.levels
    if len(levels) > limits.LEVELS:
        raise Problem(
            f"The category {column.name} has {len(levels):,} levels, and the limit is {limits.LEVELS:,}. "
            "Ignore the column, or group its levels.",
            column.at(0),
        )
    return Variable(column.name, "category", levels), values


def _amount(column: DataColumn, dash: str, target: bool, rows: Ints) -> tuple[Variable, Floats]:
    if target and column.kind == "category" and not column.count(*VALUES, Holds.UNSAVED):
        row = int((column.typed.holds == Holds.TEXT).argmax())
        raise Problem(
            f"The target {column.name} holds text, such as {quoted(column.cells[row])} in {column.place(row)}. "
            "xlnn predicts numbers: choose a column of numbers, or write these as numbers.",
            column.at(row),
        )
    otherwise = "" if target else f", or make {column.name} categorical or ignored"
    with Problems() as problems:
        for kind, faulty in column.faults(dash).items():
            if len(faulty := np.intersect1d(faulty, rows, assume_unique=True)):
                problems.found.append(column.complaint(kind, faulty, otherwise))
    return Variable(column.name, "number" if column.kind == "category" else column.kind), column.amounts(dash)


def _check_enough(table: DataTable, settings: Settings, rows: Ints, parts: Ints) -> None:
    training = np.count_nonzero(parts == 0)
    if training >= _FEWEST_TRAINING_ROWS:
        return
    if len(rows) < _FEWEST_TRAINING_ROWS:
        needs = "every input and the target" if settings.missing == "drop" else listed(settings.target)
        found = (
            f"{'only 1' if len(rows) else 'none'} of the table's {counted(len(table), 'row')} has a value for {needs}"
        )
        cure = "Fill in what is missing" if len(rows) < len(table) else "Add rows"
    elif settings.partition_column:
        found, cure = f"the column {settings.partition_column} marks {training} for it", "Mark more rows with t"
    else:
        found = f"the partition gives it {training} of {len(rows):,}"
        cure = "Add rows, give training a larger share, or set partition to none"
    raise Problem(f"Training needs at least {_FEWEST_TRAINING_ROWS} rows, and {found}. {cure}.", table.area)


def role_notes(roles: Roles) -> list[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    for name, reason in roles.reason.items():
        groups.setdefault((roles.role[name], reason), []).append(name)
    return [
        f"{'Each of ' * (len(names) > 1)}{listed(names, 10)} is {role}, because {reason}."
        for (role, reason), names in groups.items()
    ]


def _reading_notes(table: DataTable, settings: Settings, roles: Roles) -> list[str]:
    notes = []
    for name in roles.having("categorical"):
        if slips := table.column(name, settings).slips:
            pairs = listed((f"{quoted(label)} as {quoted(level)}" for label, level in slips.items()), 3)
            notes.append(
                f"In column {name}, xlnn reads {pairs}: they differ only in spaces, width or a full stop. "
                "In new rows, write the latter."
            )
    amounts = [table.column(name, settings) for name in roles.having("input", "output")]
    for column in amounts:
        numbers = column.typed.values[np.flatnonzero(column.typed.holds == Holds.NUMBER)[:_NUMBERS_LOOKED_AT]]
        if len(numbers) > 2 and are_compact(numbers):
            notes.append(
                f"{column.name} looks like dates, but {numbers[0]:.0f} is read as a plain number, which jumps at the "
                "end of each month. Write them as dates, such as 2024-03-01."
            )
    for column in (column for column in amounts if len(column.guessed) and not table.proves_decimal_mark):
        text, value = (cell_text(cells[column.guessed[0]]) for cells in (column.cells, column.typed.values))
        if table.separator != "," or "," in text:
            notes.append(
                f'In column {column.name}, "{text}" is read as {value}. If that is wrong, set decimal to comma.'
            )
            break
    return _first_few(notes, "have such cells")


def _gap_notes(table: DataTable, settings: Settings, roles: Roles, rows: Ints) -> list[str]:
    notes = []
    for name in (*settings.target, *roles.having("input", "categorical")):
        gaps = gaps_of(table, settings, roles, name)
        left_out = roles.role[name] == "output" or settings.missing == "drop"
        if len(missing := np.flatnonzero(gaps) if left_out else rows[gaps[rows]]):
            if left_out:
                outcome = "That row is left out" if len(missing) == 1 else "Those rows are left out"
            elif roles.role[name] == "categorical":
                outcome = "A gap counts as a level of its own"
            else:
                outcome = "A gap is filled with the training median"
            places = table.column(name, settings).places(missing)
            notes.append(f"{name} is missing in {counted(len(missing), 'row')} ({places}). {outcome}.")
    return _first_few(notes, "have gaps")


def _untrained_notes(inputs: tuple[Variable, ...], x: Floats, training: Ints, rows: Ints) -> list[str]:
    notes = []
    for variable, values in zip(inputs, x.T, strict=True):
        if variable.levels and len(lost := np.flatnonzero(~np.isin(values, values[training]) & ~np.isnan(values))):
            levels = listed((quoted(variable.levels[int(level)]) for level in np.unique(values[lost])), 3)
            records = f"record{'s' * (len(lost) > 1)} {listed((rows[lost[:5]] + 1).tolist(), total=len(lost))}"
            notes.append(f"No training row has {levels} for {variable.name}, so the average level scores {records}.")
    return _first_few(notes, "have levels that no training row has")


def _first_few(notes: list[str], what: str) -> list[str]:
    more = len(notes) - _MOST_NOTES_OF_A_KIND
    return notes if more < 2 else [*notes[:_MOST_NOTES_OF_A_KIND], f"{more:,} more columns {what}."]
