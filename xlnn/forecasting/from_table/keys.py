"""Which series each row belongs to."""

from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.roles import Roles
from xlnn.forecasting.from_table.times import Times, calendar_part
from xlnn.forecasting.timeline import Timeline
from xlnn.problems import Problem
from xlnn.reading.column import DataColumn
from xlnn.reading.labels import counted, listed
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

_FEWEST_TOLD_APART = 0.1
"""The share of the rows that a column must tell from another of the same time, to be taken as naming series."""
_FEWEST_STEPS = 2
"""The steps that a series must have, on average."""
_DENSE = 0.5
_BLANK = "(blank)"


class Keys(NamedTuple):
    """What tells the series apart."""

    labels: dict[str, list[str]]
    """By heading, each series' level."""
    series: Ints
    """The series of each row."""


def series_names(labels: dict[str, list[str]]) -> list[str]:
    return [" / ".join(levels) for levels in zip(*labels.values(), strict=True)] or [""]


def find_keys(
    table: DataTable, roles: Roles, settings: Settings, times: Times, rows: Ints, steps: Ints, notes: list[str]
) -> Keys:
    """The group, and any other columns of labels that tell the rows of one step apart, as a product does in a store.

    Where such rows are to be added up or averaged, only the group counts.
    """
    used = {column.name for column in times.columns}
    chosen: list[DataColumn] = []
    series, steps = np.zeros(len(rows), np.intp), np.unique(steps, return_inverse=True)[1]
    repeats = _repeats(series, steps)
    if repeats and (group := roles.the("group")) and group not in used:
        split = _split(series, table.column(group, settings), rows)
        # An order's number groups rows too, but has no history.
        if len(rows) - _repeats(split, steps) >= _FEWEST_STEPS * (split.max() + 1):
            chosen.append(table.column(group, settings))
            series, repeats = split, _repeats(split, steps)
        else:
            notes.append(f"The group {group} does not tell series apart, because each has only a step or two.")
    by_the_group = list(chosen)
    names = times.others(roles.having("categorical", "input"))
    while repeats and settings.same_time == "refuse":
        columns = [table.column(name, settings) for name in names]
        trials = [(_split(series, column, rows), column) for column in columns if _may_label(column, rows)]
        trials = [(split, column) for split, column in trials if _are_series(split, steps, column)]
        if not trials:
            break
        split, column = min(trials, key=lambda trial: (_repeats(trial[0], steps), trial[0].max()))
        if repeats - _repeats(split, steps) < _FEWEST_TOLD_APART * len(rows):
            break
        chosen.append(column)
        series, repeats = split, _repeats(split, steps)
    if repeats >= _FEWEST_TOLD_APART * len(rows):
        chosen = by_the_group
    return _keys(sorted(chosen, key=lambda column: table.headings.index(column.name)), rows)


def _may_label(column: DataColumn, rows: Ints) -> bool:
    return column.kind == "category" or not (column.typed.values[rows] % 1 > 0).any()


def _are_series(series: Ints, steps: Ints, column: DataColumn) -> bool:
    """A price tells rows apart too, but into series that are mostly gaps."""
    count = int(series.max()) + 1
    first, last = np.full(count, steps.max()), np.zeros(count, np.intp)
    np.minimum.at(first, series, steps)
    np.maximum.at(last, series, steps)
    filled = len(steps) - _repeats(series, steps)
    is_dense = filled >= _DENSE * (last - first + 1).sum()
    return bool(filled >= _FEWEST_STEPS * count and (is_dense or column.kind == "category"))


def _repeats(series: Ints, steps: Ints) -> int:
    return len(steps) - len(np.unique(series * (steps.max() + 1) + steps))


def _split(series: Ints, column: DataColumn, rows: Ints) -> Ints:
    levels, codes = labelled(column, rows)
    return np.unique(series * len(levels) + codes, return_inverse=True)[1]


def labelled(column: DataColumn, rows: Ints) -> tuple[list[str], Ints]:
    """The levels and each row's position among them, where a blank cell is the last level."""
    levels, codes = column.levels
    return [*levels, _BLANK], np.nan_to_num(codes[rows], nan=len(levels)).astype(np.intp)


def _keys(columns: list[DataColumn], rows: Ints) -> Keys:
    series = np.zeros(len(rows), np.intp)
    for column in columns:
        if len(blank := rows[np.isnan(column.levels[1][rows])]):
            raise Problem(
                f"{column.name} says which series a row belongs to, and it is empty in {counted(len(blank), 'row')}: "
                f"{column.places(blank)}. Fill it in.",
                column.at(int(blank[0])),
            )
        series = _split(series, column, rows)
    first = rows[np.unique(series, return_index=True)[1]]
    labels = {}
    for column in columns:
        levels, codes = labelled(column, first)
        labels[column.name] = [levels[code] for code in codes.tolist()]
    return Keys(labels, series)


def check_repeats(
    times: Times, timeline: Timeline, keys: Keys, rows: Ints, steps: Ints, y: Floats, notes: list[str]
) -> None:
    """Rows of one series and step may only be copies: the same time, and the same outputs."""
    order = np.lexsort((steps, keys.series))
    earlier, later = order[:-1], order[1:]
    repeats = (steps[earlier] == steps[later]) & (keys.series[earlier] == keys.series[later])
    facts = np.column_stack([times.values[rows], np.nan_to_num(y, nan=np.inf)])
    differs = repeats & (facts[earlier] != facts[later]).any(axis=1)
    if differs.any():
        pair = np.array([earlier[differs][0], later[differs][0]])
        raise _same_time_problem(times, keys, rows[pair], timeline.text(int(steps[pair[0]])), int(repeats.sum()))
    if repeats.any():
        copies = times.columns[0].places(np.sort(rows[later[repeats]]))
        notes.append(f"Counted once, because an earlier row has the same time and output: {copies}.")


def _same_time_problem(times: Times, keys: Keys, pair: Ints, when: str, count: int) -> Problem:
    """`pair` are two rows of the table for the step `when`, and `count` is how many rows repeat a step."""
    column = times.columns[0]
    sentences = [f"Two rows have the same {listed([times.name, *keys.labels])}: {column.places(pair)}, for {when}."]
    if count > 1:
        sentences.append(f"In all, {count:,} rows repeat another.")
    if len(times.columns) == 1 and not times.is_date and calendar_part(column.name) in ("month", "quarter", "week"):
        sentences.append("If they are of different years, add a column Year.")
    sentences.append(
        "If they are of different series, give the role group to the column that tells them apart. Otherwise delete "
        "the wrong row, or set same_time to sum or average."
    )
    return Problem(" ".join(sentences), column.at(int(pair[1])))
