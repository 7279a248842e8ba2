"""The role to propose for a column, from its heading and its cells."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from xlnn import limits
from xlnn.arrays import Floats, Ints
from xlnn.data.leaks import adding_up, only_for_one_class, some_of
from xlnn.data.people import names_people
from xlnn.reading.cells import GAPS, VALUES, Holds
from xlnn.reading.column import DataColumn
from xlnn.reading.labels import heading_key, listed, quoted
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

Role = Literal["input", "categorical", "output", "classes", "time", "group", "weight", "partition", "ignored"]

_ID = re.compile(
    r"(?i:(^|[\W_])(id|uid|guid|uuid|key|identifier)($|[\W_]))|[a-z](ID|Id)$|^PID$"
    r"|(?i:^(row|record|customer|client|order|product|item|user|employee|patient|student)id$)"
)
_COUNTER = re.compile(
    r"(^|[\W_]|row|record|line|serial)(no|nr|num|number|index|idx)\.?$|#|^unnamed: \d+$"
    r"|^(|row|rows|rownames?|record|obs|observation|case|serial|s/n|order|sample|n°|nº)$"
)
_OWN_RESULT = re.compile(r"(prediction|residual|lower|upper)( \d+%)?: .+")
_REMARKS = re.compile(r"(note|comment|remark)s?")
_FEWEST_TO_JUDGE = 5
_FEWEST_SHUFFLED = 15


def of_an_input(table: DataTable, column: DataColumn, settings: Settings) -> tuple[Role, str]:
    """For a column that the user made an input: a column of texts is a category."""
    if _is_category(table, column, settings) and not column.has_units:
        return "categorical", _mixed(column)
    return "input", ""


def is_text(table: DataTable, heading: str, settings: Settings) -> bool:
    """Whether an output is a set of classes by itself. Numbers with a few typos, or with a unit, are not."""
    column = table.column(heading, settings)
    return column.kind == "category" and not column.has_units


def is_learnable(column: DataColumn, role: Role, rows: Ints) -> bool:
    """Whether a column that is proposed as the time or the group is worth having as an input too."""
    return role == "time" or len(column.levels[0]) <= min(limits.LEVELS, len(rows) / 2)


def _is_category(table: DataTable, column: DataColumn, settings: Settings) -> bool:
    coding = settings.coding.get(column.name, (None,))[0]
    return (
        column.name in table.categories
        or column.kind == "category"
        or (coding in ("one_hot", "binary") and column.name not in settings.inputs)
    )


def by_cells(table: DataTable, column: DataColumn, settings: Settings) -> tuple[Role, str]:
    """The proposal that needs no look at the numbers."""
    key, present = heading_key(column.name), len(table) - column.count(*GAPS)
    if _OWN_RESULT.fullmatch(key) or (
        key in ("note", "residual") and any(heading.startswith("Prediction: ") for heading in table.headings)
    ):
        return "ignored", "it is a result of an earlier prediction"
    if column.name in table.predictions:
        return "ignored", "its formula uses a model's prediction"
    if not present:
        return "ignored", "it is empty"
    if not table.written_as(column.name) and 2 * present < len(table) and column.name not in settings.coding:
        return "ignored", "it has no heading and is mostly empty"
    if column.name not in settings.coding and (what := names_people(column)):
        return "ignored", f"it holds {what}, which as an input would go into the stored model and every export"
    if not _is_category(table, column, settings):
        return "input", ""
    if column.name in table.categories or column.name in settings.coding:
        return "categorical", ""
    if column.has_units:
        return "input", ""
    levels, values = column.levels
    filled = np.count_nonzero(~np.isnan(values))
    if len(levels) == 1 and filled == len(table) > 1:
        return "ignored", "it is the same in every row"
    if _REMARKS.fullmatch(key) and (len(levels) == filled or 4 * filled < len(table)):
        return "ignored", "it holds remarks"
    if len(levels) == filled >= _FEWEST_TO_JUDGE:
        return "ignored", "its texts are all different"
    if len(levels) > limits.LEVELS or (len(levels) > 0.9 * filled and filled >= 50):
        return "ignored", f"it has {len(levels):,} different texts, too many to learn from"
    if {level.lower() for level in levels} in ({"t", "v", "s"}, {"training", "validation", "test"}):
        return "ignored", "it looks like a partition column; name it in partition_column to use it"
    return "categorical", _mixed(column)


def _mixed(column: DataColumn) -> str:
    mixed = column.kind == "category" and column.count(*VALUES) > column.count(Holds.BOOLEAN)
    return "it has more texts than numbers" if mixed else ""


def _names_rows(table: DataTable, heading: str, values: Floats, rows: Ints) -> str:
    """Why the values, which stand in these rows, only tell rows apart. Empty if they may measure something."""
    written = table.written_as(heading)
    is_id = _ID.search(written)
    if len(values) < _FEWEST_TO_JUDGE or not (is_id or _COUNTER.search(heading_key(written))):
        return ""
    if (values != np.round(values)).any() or len(np.unique(values)) < len(values):
        return ""
    if is_id:
        return "it is an id"
    # A counter keeps its range when the table is sorted by another column.
    shuffled = len(values) >= _FEWEST_SHUFFLED and np.ptp(values) < len(table)
    return "it counts the rows" if shuffled or abs(np.median(np.diff(values) / np.diff(rows))) == 1 else ""


def by_numbers(table: DataTable, column: DataColumn, training: Ints, settings: Settings) -> tuple[Role, str] | None:
    """From the training rows alone, so that no number in a test row can change the model."""
    values = column.amounts(settings.dash)[training]
    if len(values) < 2 or column.name in settings.coding:
        return None
    present = ~np.isnan(values)
    if column.kind == "number" and (reason := _names_rows(table, column.name, values[present], training[present])):
        return "ignored", reason
    if column.faults(settings.dash):
        return None
    if not present.any():
        return "ignored", "it is empty in every training row"
    if (values == values[0]).all():
        everywhere = (column.amounts(settings.dash) == values[0]).all()
        return "ignored", f"it is the same in every {'' if everywhere else 'training '}row"
    codes = training[column.typed.holds[training] == Holds.CODE]
    if len(codes) and len(str(column.cells[codes[0]]).strip()) > 2:
        if len(np.unique(column.levels[1][training])) > min(0.9 * len(training), limits.LEVELS):
            return "ignored", "it holds codes that are nearly all different"
        return "categorical", f"it holds codes such as {column.cells[codes[0]]}"
    return None


def giving_away(inputs: Sequence[DataColumn], outputs: Sequence[DataColumn], training: Ints) -> dict[str, str]:
    """Why to ignore each input that was filled in with an output in view. The last inputs are never given up."""
    numbers = [column for column in inputs if column.kind == "number"]
    rows = some_of(training)
    x = np.array([column.typed.values[rows] for column in numbers]).reshape(len(numbers), len(rows)).T
    reasons: dict[str, str] = {}
    for output in outputs:
        for pair in adding_up(x, output.typed.values[rows]):
            names = [numbers[position].name for position in pair]
            reason = f"{output.name} is the sum or the difference of {listed(names)}, which gives it away"
            reasons |= dict.fromkeys(names, reason)
        reasons |= _of_one_class(inputs, output, rows)
    return reasons if len(reasons) < len(inputs) else {}


def _of_one_class(inputs: Sequence[DataColumn], output: DataColumn, rows: Ints) -> dict[str, str]:
    values = output.levels[1] if output.kind == "category" else output.typed.values
    classes, reasons = np.unique(values[rows]), {}
    for column in inputs if len(classes) == 2 else ():
        is_filled = ~column.gaps("zero", column.kind == "category")[rows]
        if only_for_one_class(is_filled, values[rows] == classes[1]):
            name = quoted(output.cells[rows[is_filled][0]])
            reasons[column.name] = f"it is filled in only where {output.name} is {name}, which gives that away"
    return reasons
