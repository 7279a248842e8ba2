"""From a table and the settings to a dataset, or to all that the user must mend."""

from dataclasses import replace

import numpy as np

from xlnn import limits
from xlnn.arrays import Floats, Ints
from xlnn.data.classes import as_yes_or_no, class_targets, gap_words
from xlnn.data.copies import find_copies, find_repeats, without_running_numbers
from xlnn.data.dataset import PARTITIONS, Dataset, Rows, Variable
from xlnn.data.names import respell
from xlnn.data.notes import data_notes
from xlnn.data.roles import Role, Roles, assign_roles
from xlnn.data.splits import partition, read_parts
from xlnn.data.structure import is_panel
from xlnn.problems import Problem, Problems
from xlnn.reading.cells import Holds
from xlnn.reading.column import DataColumn
from xlnn.reading.gap_codes import Codes, find_gap_codes
from xlnn.reading.labels import counted, listed
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

_FEWEST_TRAINING_ROWS = 2


def prepare(table: DataTable, settings: Settings) -> tuple[Dataset, Settings]:
    """The settings come back with the columns' names spelled as in the table, and with the time and the group."""
    if settings.finds_codes and (words := gap_words(table, settings)):
        table = table.with_gap_codes(words)
    dataset, spelled = _prepare(table, settings)
    if settings.finds_codes and (codes := _gap_codes(dataset)):
        return _prepare(table.with_gap_codes({**table.gap_codes, **codes}), settings)
    return dataset, spelled


def _gap_codes(dataset: Dataset) -> dict[str, Codes]:
    """As the training rows show them."""
    rows = dataset.parts["training"]
    columns = list(zip((*dataset.inputs, *dataset.targets), (*dataset.x.T, *dataset.y.T), strict=True))
    numbers, days = (
        {it.name: values[rows] for it, values in columns if it.kind == kind} for kind in ("number", "date")
    )
    return find_gap_codes(numbers, days)


def _prepare(table: DataTable, settings: Settings) -> tuple[Dataset, Settings]:
    if not len(table):
        raise Problem("The table has no rows under its headings. Add a row for each record.", table.area)
    with Problems() as problems:
        if not settings.target and not table.targets:
            problems.add(f"Say which column to predict: set target to one of {listed(table.headings, 12)}.")
        settings = respell(table, settings, problems)
        misnamed = bool(problems.found)
        roles = assign_roles(table, settings, problems)
        records, names = roles.usable_rows(table, settings), roles.inputs
        if not names and not misnamed:
            why = "".join(f" {name} is ignored because {reason}." for name, reason in list(roles.reason.items())[:5])
            where = f" The table is {table.area}." if table.area and not why else why
            problems.add(f"No column is left to predict from.{where} Add a column, or name one in inputs.", table.area)
        if len(names) > limits.CODED_INPUTS:
            raise Problem(f"There are {len(names):,} inputs, and the limit is {limits.CODED_INPUTS:,}. Ignore some.")
        targets, y = read_variables(table, settings, roles, settings.target, records, problems)
        inputs, x = read_variables(table, settings, roles, names, records, problems)
        placed = read_parts(table.column(name, settings), records) if (name := roles.the("partition")) else None
        order = "column" if placed is not None else _order(table, settings, roles, records)
        if not problems.found:
            _check_enough(table, settings, records, np.zeros_like(records))
            targets, rows = _with_classes(table, settings, targets, records, Rows(x, y))
            rows = _rows(table, settings, roles, order, records, rows)
    parts = partition(rows, order, settings) if placed is None else placed
    _check_enough(table, settings, records, parts)
    members = {name: np.flatnonzero(parts == part) for part, name in enumerate(PARTITIONS)}
    time, group = (None if values is None else roles.the(role) for role, values in _structure(rows))
    # A model tells new groups and later times apart only if it was tested on them.
    inputs = tuple(item if item.name in (time, group) else replace(item, role="") for item in inputs)
    time_is_date = time is not None and table.column(time, settings).kind == "date"
    dataset = Dataset(inputs, targets, rows, records + 1, members, order, time, group, time_is_date)
    return replace(dataset, notes=data_notes(table, settings, roles, dataset)), roles.with_structure(settings)


def _with_classes(
    table: DataTable, settings: Settings, targets: tuple[Variable, ...], records: Ints, rows: Rows
) -> tuple[tuple[Variable, ...], Rows]:
    for target, positions in zip(targets, rows.y.T, strict=True):
        if target.kind == "category":
            targets, y = class_targets(table.column(target.name, settings), target, positions, records, settings)
            return targets, Rows(rows.x, y, label=y.argmax(axis=1))
    if len(records) < len(table) and (rows.y == 1).all():
        raise Problem(
            f"The output {targets[0].name} is 1 or TRUE wherever it is filled in, so there is nothing to tell apart. "
            "If an empty cell stands for no, write 0 or FALSE there.",
            table.column(targets[0].name, settings).at(0),
        )
    targets = as_yes_or_no(targets, rows.y, settings)
    return targets, replace(rows, label=rows.y[:, 0].astype(np.intp)) if targets[0].levels else rows


def _structure(rows: Rows) -> list[tuple[Role, Floats | Ints | None]]:
    return [("time", rows.time), ("group", rows.group)]


def _order(table: DataTable, settings: Settings, roles: Roles, records: Ints) -> str:
    """How the rows are held out. With both, the question is the future, unless a panel's group is no input."""
    order, time, group = settings.partition_order, roles.the("time"), roles.the("group")
    if (order == "time" and not time) or (order == "group" and not group):
        meant = "when each row happened" if order == "time" else "whom or what each row is about"
        raise Problem(
            f"The setting partition_order is {order}, and no column has that role. Give the role {order} to the column "
            f"that says {meant}, or set partition_order to automatic."
        )
    if order != "automatic":
        return order
    if time and group and group in roles.unused:
        return "group" if is_panel(table.column(group, settings), table.column(time, settings), records) else "time"
    return "time" if time else "group" if group else order


def _rows(table: DataTable, settings: Settings, roles: Roles, order: str, records: Ints, rows: Rows) -> Rows:
    """With their weights, and with whatever ties them to each other."""
    if name := roles.the("weight"):
        rows = replace(rows, weight=_weights(table.column(name, settings), settings.dash, records))
    if (name := roles.the("time")) and order not in ("random", "group"):
        column = table.column(name, settings)
        if column.kind == "category":
            raise Problem(f"The time {name} holds text. Give it dates or numbers, or another role.", column.at(0))
        # A row without a time is never among the latest.
        rows = replace(
            rows, time=np.nan_to_num(_amount(column, settings.dash, False, records)[1][records], nan=-np.inf)
        )
    if (name := roles.the("group")) and order != "random":
        # A row without a group is a group of its own.
        levels = table.column(name, settings).levels[1][records]
        rows = replace(rows, group=np.unique(levels, return_inverse=True, equal_nan=False)[1])
    for role, values in _structure(rows):
        if values is not None and role == order and len(np.unique(values)) < 2 and settings.partition[0] < 100:
            raise Problem(
                f"The {role} {roles.the(role)} is the same in every row, so no rows can be held out by it. "
                "Give that column another role."
            )
    x, is_label = without_running_numbers(rows.x, np.array([roles.holds_levels(name) for name in roles.inputs]))
    ties = [values for _, values in _structure(rows) if values is not None]
    y = rows.y if rows.label is None else rows.label[:, None].astype(float)
    copy_of = find_copies(np.column_stack([x, *ties]), y, np.pad(is_label, (0, len(ties))))
    if order == "automatic":
        rows = replace(rows, group=find_repeats(x, y, is_label))
    return replace(rows, copy_of=copy_of)


def _weights(column: DataColumn, dash: str, records: Ints) -> Floats:
    weights = _amount(column, dash, False, records)[1][records]
    if len(wrong := records[~(weights > 0)]):
        raise Problem(
            f"The weight {column.name} is empty or negative in {column.places(wrong)}. "
            "Give every row a weight: 1 for an ordinary row, and 0 to leave it out.",
            column.at(int(wrong[0])),
        )
    return weights


def read_variables(
    table: DataTable, settings: Settings, roles: Roles, names: tuple[str, ...], rows: Ints, problems: Problems
) -> tuple[tuple[Variable, ...], Floats]:
    variables, values = [], np.empty((len(rows), len(names)))
    for position, name in enumerate(names):
        column, role = table.column(name, settings), roles.role[name]
        with problems.noting():
            if roles.holds_levels(name):
                variable, cells = _category(column, name in roles.outputs)
            else:
                variable, cells = _amount(column, settings.dash, role == "output", rows)
            variables.append(replace(variable, role=role) if role in ("time", "group") else variable)
            values[:, position] = cells[rows]
            if settings.missing == "refuse" and len(gaps := rows[np.isnan(cells[rows])]):
                raise Problem(
                    f"Column {name} has no value in {column.places(gaps)}. "
                    "Fill in what is missing, or set missing to fill or drop.",
                    column.at(int(gaps[0])),
                )
    return tuple(variables), values


def _category(column: DataColumn, target: bool) -> tuple[Variable, Floats]:
    if column.count(Holds.UNSAVED):
        raise column.complaint(Holds.UNSAVED, np.flatnonzero(column.typed.holds == Holds.UNSAVED))
    levels, values = column.levels
    if len(levels) > limits.LEVELS and not target:
        raise Problem(
            f"The category {column.name} has {len(levels):,} levels, and the limit is {limits.LEVELS:,}. "
            "Ignore the column, or group its levels.",
            column.at(0),
        )
    return Variable(column.name, "category", levels, gap_codes=column.gap_codes), values


def _amount(column: DataColumn, dash: str, target: bool, rows: Ints) -> tuple[Variable, Floats]:
    otherwise = f", or make {column.name} categorical or ignored"
    if target:
        otherwise = f". If the values are classes, give {column.name} the role classes, or name it in categorical too"
    with Problems() as problems:
        for kind, faulty in column.faults(dash).items():
            if len(faulty := np.intersect1d(faulty, rows, assume_unique=True)):
                problems.found.append(column.complaint(kind, faulty, otherwise))
    amounts = column.amounts(dash)
    if 0 < np.nanmax(np.abs(amounts[rows]), initial=0) < limits.SMALLEST_COLUMN:
        raise Problem(
            f"The numbers in column {column.name} are too small to compute with. Give them in a smaller unit.",
            column.at(0),
        )
    variable = Variable(column.name, "number" if column.kind == "category" else column.kind)
    return replace(variable, unit=column.typed.currency, gap_codes=column.gap_codes), amounts


def _check_enough(table: DataTable, settings: Settings, rows: Ints, parts: Ints) -> None:
    training = np.count_nonzero(parts == 0)
    if training >= _FEWEST_TRAINING_ROWS:
        return
    if len(rows) < _FEWEST_TRAINING_ROWS:
        needs = "every input and the target" if settings.missing == "drop" else listed(settings.target)
        needs += f" and a weight above 0 in {settings.weight}" if settings.weight else ""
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
