"""What the user should know of how their table was read."""

from collections import Counter

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.classes import class_notes
from xlnn.data.dataset import Dataset, Variable
from xlnn.data.leaks import leak_notes
from xlnn.data.roles import Roles
from xlnn.reading.cells import Holds
from xlnn.reading.dates import are_compact, date_text, has_zone
from xlnn.reading.footers import left_out_notes
from xlnn.reading.labels import cell_text, counted, level_key, level_label, listed, plural, quoted
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

_MOST_NOTES_OF_A_KIND = 10
_NUMBERS_LOOKED_AT = 200


def data_notes(table: DataTable, settings: Settings, roles: Roles, dataset: Dataset) -> tuple[str, ...]:
    rows, training = dataset.records - 1, dataset.parts["training"]
    return (
        *table.notes,
        *left_out_notes(table.not_records),
        *roles.notes,
        *class_notes(dataset),
        *_reading_notes(table, settings, roles),
        *_code_notes(table, settings, roles),
        *_gap_notes(table, settings, roles, rows),
        *_future_notes(table, settings, roles, dataset),
        *_weight_notes(table, settings, roles),
        *_split_notes(dataset),
        *_untrained_notes(dataset.inputs, dataset.x, training, rows),
        *leak_notes(dataset.inputs, dataset.targets, dataset.x, dataset.y, training),
    )


def _future_notes(table: DataTable, settings: Settings, roles: Roles, dataset: Dataset) -> list[str]:
    if dataset.time is None or dataset.rows.time is None or dataset.classes:
        return []
    times = table.column(dataset.time, settings).amounts(settings.dash)
    is_open = roles.gaps(table, settings, dataset.targets[0].name)
    if not (times[is_open] > dataset.rows.time.max()).any():
        return []
    return ["The latest rows have a time and no output. To predict them from the past values too, use Forecast."]


def _weight_notes(table: DataTable, settings: Settings, roles: Roles) -> list[str]:
    if not (name := roles.the("weight")):
        return []
    column, note = table.column(name, settings), f"Rows count as much as {name} says, in training and in the scores."
    if len(zeros := np.flatnonzero(column.amounts(settings.dash) == 0)):
        note += f" That leaves out {counted(len(zeros), 'row')} with the weight 0 ({column.places(zeros)})."
    return [note]


def _split_notes(dataset: Dataset) -> list[str]:
    notes, copy_of = [], dataset.rows.copy_of
    if sum(len(rows) > 0 for rows in dataset.parts.values()) > 1 and dataset.order in ("time", "group"):
        held_out = "The latest rows are" if dataset.order == "time" else f"Whole groups, by {dataset.group}, are"
        notes.append(
            f"{held_out} held out, so that the scores are those that new rows will get. "
            "To draw the rows at random instead, set partition_order to random."
        )
    if dataset.rows.group is not None and not dataset.group:
        notes.append(
            "Most rows have the same inputs as another row. Such rows stay in one partition, so that the scores are "
            "those of rows with new inputs. To draw the rows at random instead, set partition_order to random."
        )
    elif copy_of is not None:
        copies = np.flatnonzero(copy_of != np.arange(len(copy_of)))
        found = f"{counted(len(copies), 'row')} {'is a copy' if len(copies) == 1 else 'are copies'} of an earlier row"
        found += f", such as record {dataset.records[copies[0]]:,} of record {dataset.records[copy_of[copies[0]]]:,}."
        if (dataset.part_of_row[copy_of] == dataset.part_of_row).all():
            notes.append(f"{found} Copies stay in one partition, so that they do not flatter the scores.")
        else:
            notes.append(
                f"{found} The partition that you chose parts some of them, which flatters the scores. Delete the "
                "copies, or leave the partition to xlnn with partition_order automatic."
            )
    return notes


def _reading_notes(table: DataTable, settings: Settings, roles: Roles) -> list[str]:
    notes = []
    for name in filter(roles.holds_levels, (*roles.outputs, *roles.inputs)):
        if slips := table.column(name, settings).slips:
            pairs = listed((f"{quoted(label)} as {quoted(level)}" for label, level in slips.items()), 3)
            notes.append(
                f"In column {name}, xlnn reads {pairs}: they differ only in spaces, width or a full stop. "
                "In new rows, write the latter."
            )
        levels = table.column(name, settings).levels[0]
        keys = Counter(level_key(level_label(level)) for level in levels)
        if alike := [quoted(level) for level in levels if keys[level_key(level_label(level))] > 1]:
            notes.append(f"In column {name}, {listed(alike)} are different levels. If they are not, spell them alike.")
    amounts = [table.column(name, settings) for name in roles.having("input", "time", "output")]
    amounts = [column for column in amounts if column.name not in roles.of_text]
    for column in amounts:
        moments = np.flatnonzero(column.typed.among(Holds.DATE, Holds.TIME))
        if any(map(has_zone, column.cells[moments[:: 1 + len(moments) // _NUMBERS_LOOKED_AT]].tolist())):
            notes.append(f"{column.name} has time zones, so it is read in UTC. So is a new value without a zone.")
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


def _code_notes(table: DataTable, settings: Settings, roles: Roles) -> list[str]:
    notes = []
    for name, codes in table.gap_codes.items():
        if isinstance(codes[0], str):
            notes.append(
                f"In column {name}, xlnn takes {listed(map(quoted, codes))} to mean that the class is not known. "
                "To keep such a mark as a class, set missing_codes to none."
            )
            continue
        shown = date_text if table.column(name, settings).kind == "date" else cell_text
        notes.append(
            f"In column {name}, {listed(shown(float(code)) for code in codes)} lies so far from the other values that "
            "it is taken as a code for a gap. If it is a real value, set missing_codes to none, or to the true codes."
        )
    columns = [table.column(name, settings) for name in (*settings.target, *roles.inputs)]
    if settings.named_codes and not any(column.count(Holds.GAP_CODE) for column in columns):
        notes.append(f"No input or target holds {listed(settings.named_codes)}, which missing_codes names.")
    return _first_few(notes, "have such codes")


def _gap_notes(table: DataTable, settings: Settings, roles: Roles, rows: Ints) -> list[str]:
    notes = []
    for name in (*settings.target, *roles.inputs):
        gaps = roles.gaps(table, settings, name)
        left_out = name in roles.outputs or settings.missing == "drop"
        if len(missing := np.flatnonzero(gaps) if left_out else rows[gaps[rows]]):
            if left_out:
                outcome = (
                    "That row is left out of training" if len(missing) == 1 else "Those rows are left out of training"
                )
            elif roles.holds_levels(name):
                outcome = "A gap counts as a level of its own"
            else:
                outcome = "A gap is filled with the training median"
            places = table.column(name, settings).places(missing)
            notes.append(f"{name} is missing in {counted(len(missing), 'row')} ({places}). {outcome}.")
    return _first_few(notes, "have gaps")


def _untrained_notes(inputs: tuple[Variable, ...], x: Floats, training: Ints, rows: Ints) -> list[str]:
    notes = []
    for variable, values in zip(inputs, x.T, strict=True):
        if variable.role == "group":
            continue
        if variable.levels and len(lost := np.flatnonzero(~np.isin(values, values[training]) & ~np.isnan(values))):
            levels = listed((quoted(variable.levels[int(level)]) for level in np.unique(values[lost])), 3)
            records = f"{plural('record', len(lost))} {listed((rows[lost[:5]] + 1).tolist(), total=len(lost))}"
            notes.append(f"No training row has {levels} for {variable.name}, so the average level scores {records}.")
    return _first_few(notes, "have levels that no training row has")


def _first_few(notes: list[str], what: str) -> list[str]:
    more = len(notes) - _MOST_NOTES_OF_A_KIND
    return notes if more < 2 else [*notes[:_MOST_NOTES_OF_A_KIND], f"{more:,} more columns {what}."]
