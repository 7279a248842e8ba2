"""The role of each column: as the settings say, or as proposed from the data."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from xlnn import limits
from xlnn.arrays import Bools, Floats, Ints
from xlnn.data.names import respell
from xlnn.data.splits import draw_parts, read_parts
from xlnn.problems import Problem, Problems
from xlnn.reading.cells import GAPS, VALUES, Holds
from xlnn.reading.column import DataColumn
from xlnn.reading.labels import heading_key
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

Role = Literal["input", "categorical", "output", "partition", "ignored"]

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


@dataclass(frozen=True)
class Roles:
    role: dict[str, Role]
    """For every heading, in the table's order."""
    reason: dict[str, str]
    """Why, for each proposal that is not plain: words that follow "because"."""

    def having(self, *roles: Role) -> tuple[str, ...]:
        return tuple(heading for heading, role in self.role.items() if role in roles)


def assign_roles(table: DataTable, settings: Settings) -> Roles:
    """Faults in the cells are left for `prepare` to report, so that a setup sheet can be made first."""
    with Problems() as problems:
        settings = respell(table, settings, problems)
    return propose(table, settings)[0]


def propose(table: DataTable, settings: Settings) -> tuple[Roles, Ints]:
    """The roles, for settings that are respelled, and the rows that have what training needs."""
    named: dict[str, Role] = dict.fromkeys(settings.ignore, "ignored")
    for name in settings.inputs:
        column = table.column(name, settings)
        named[name] = "categorical" if _is_category(table, column, settings) and not column.has_units else "input"
    named.update((name, "categorical") for name in settings.categorical)
    named.update((name, "output") for name in settings.target)
    if settings.partition_column:
        named[settings.partition_column] = "partition"
    roles = Roles({heading: named.get(heading, "ignored") for heading in table.headings}, {})
    for name in (name for name in settings.inputs if name not in settings.categorical):
        if roles.role[name] == "categorical" and (reason := _mixed(table.column(name, settings))):
            roles.reason[name] = reason
    free = [] if settings.inputs else [table.column(name, settings) for name in table.headings if name not in named]
    for column in free:
        roles.role[column.name], reason = _by_cells(table, column, settings)
        roles.reason.update({column.name: reason} if reason else {})

    rows = _usable_rows(table, settings, roles)
    training = rows[draw_parts(len(rows), settings) == 0]
    if settings.partition_column:
        with suppress(Problem):
            training = rows[read_parts(table.column(settings.partition_column, settings), rows) == 0]
    for column in free:
        if roles.role[column.name] == "input" and (proposal := _by_numbers(table, column, training, settings)):
            roles.role[column.name], roles.reason[column.name] = proposal
    return roles, rows


def gaps_of(table: DataTable, settings: Settings, roles: Roles, heading: str) -> Bools:
    return table.column(heading, settings).gaps(settings.dash, roles.role[heading] == "categorical")


def _usable_rows(table: DataTable, settings: Settings, roles: Roles) -> Ints:
    needed = roles.having("output", "input", "categorical") if settings.missing == "drop" else settings.target
    usable = np.ones(len(table), bool)
    for rows in table.not_records.values():
        usable[rows] = False
    for heading in needed:
        usable &= ~gaps_of(table, settings, roles, heading)
    return np.flatnonzero(usable)


def _is_category(table: DataTable, column: DataColumn, settings: Settings) -> bool:
    coding = settings.coding.get(column.name, (None,))[0]
    return (
        column.name in table.categories
        or column.kind == "category"
        or (coding in ("one_hot", "binary") and column.name not in settings.inputs)
    )


def _by_cells(table: DataTable, column: DataColumn, settings: Settings) -> tuple[Role, str]:
    """The proposal that needs no look at the numbers."""
    key, present = heading_key(column.name), len(table) - column.count(*GAPS)
    if _OWN_RESULT.fullmatch(key) or (
        key in ("note", "residual") and any(heading.startswith("Prediction: ") for heading in table.headings)
    ):
        return "ignored", "it is a result of an earlier prediction"
    if not present:
        return "ignored", "it is empty"
    if not table.written_as(column.name) and 2 * present < len(table) and column.name not in settings.coding:
        return "ignored", "it has no heading and is mostly empty"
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


def _by_numbers(table: DataTable, column: DataColumn, training: Ints, settings: Settings) -> tuple[Role, str] | None:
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
