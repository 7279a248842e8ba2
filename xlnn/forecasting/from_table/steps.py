"""Which step of which series each row belongs to."""

from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.roles import Roles
from xlnn.forecasting.from_table.times import Times, calendar_part
from xlnn.forecasting.timeline import Timeline, find_timeline, named_timeline
from xlnn.problems import Problem
from xlnn.reading.column import DataColumn
from xlnn.reading.dates import as_moments, date_text, days_of_month
from xlnn.reading.labels import cell_text, counted, listed
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

_FEWEST_FILLED = 0.5
"""The share of the steps that must have a row, unless the settings say what the others stand for."""
_FEWEST_TOLD_APART = 0.1
"""The share of the rows that a column must tell from another of the same time, to be taken as naming series."""
_FEWEST_STEPS = 2
"""That a series has, on average."""
_GATHER = "To gather the rows into steps, set time_step to day, week or month, and same_time to sum or average."
BLANK = "(blank)"


class Keys(NamedTuple):
    """What tells the series apart."""

    labels: dict[str, list[str]]
    """By heading, each series' level."""
    series: Ints
    """The series of each row."""


def series_names(labels: dict[str, list[str]]) -> list[str]:
    return [" / ".join(levels) for levels in zip(*labels.values(), strict=True)] or [""]


def timeline_of(times: Times, rows: Ints, settings: Settings) -> Timeline:
    distinct, first = np.unique(times.values[rows], return_index=True)
    if times.is_date:
        # A time that was filled down in Excel is a fraction of a second off.
        first = first[np.unique(as_moments(distinct), return_index=True)[1]]
    distinct, column = times.values[rows[first]], times.columns[0]
    if settings.time_step != "automatic":
        if not times.is_date:
            raise Problem(f"The time {times.name} holds numbers and not dates. Set time_step to automatic.")
        return named_timeline(distinct, settings.time_step)
    if len(distinct) < 2:
        raise Problem(f"The time {times.name} is the same in every row. Give the role time to another column.")
    timeline, gaps = find_timeline(distinct, times.is_date), np.diff(distinct)
    if timeline:
        steps = timeline.steps(distinct)
        if len(steps) >= _FEWEST_FILLED * (np.ptp(steps) + 1) or settings.absent_times != "automatic":
            return timeline
    if times.is_date and _are_years_as_days(distinct):
        raise Problem(
            f"All the dates in {times.name} are in one year, and have much the same day of the month. Excel probably "
            "took the likes of Jan-24 for the 24th of January. Enter them again as 2024-01-01.",
            column.at(int(rows[0])),
        )
    shown = date_text if times.is_date else cell_text
    at = int(gaps.argmax()) if timeline else int(np.abs(gaps - np.median(gaps)).argmax())
    before, after = (f"{shown(distinct[n])} ({column.place(int(rows[first[n]]))})" for n in (at, at + 1))
    if timeline:
        cause = f"Most {timeline.unit}s have no row in {times.name}"
        cure = "If a step without a row had an output of 0, set absent_times to zero, and else to unknown."
    else:
        cause, cure = f"The times in {times.name} are not evenly spaced", ""
    sentences = [f"{cause}: {before} is followed by {after}. Correct a time that is wrong.", cure]
    if times.is_date:
        sentences.append(_GATHER)
    raise Problem(" ".join(filter(None, sentences)), column.at(int(rows[first[at + 1]])))


def _are_years_as_days(days: Floats) -> bool:
    moments, years = as_moments(days), np.unique(days_of_month(days))
    in_one_year = len(np.unique(moments.astype("datetime64[Y]"))) == 1
    months = len(np.unique(moments.astype("datetime64[M]")))
    return in_one_year and months == 12 and int(np.ptp(years)) < len(years) < 16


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
    names = [name for name in roles.having("categorical", "input") if name not in used and not calendar_part(name)]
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
    is_dense = filled >= _FEWEST_FILLED * (last - first + 1).sum()
    return bool(filled >= _FEWEST_STEPS * count and (is_dense or column.kind == "category"))


def _repeats(series: Ints, steps: Ints) -> int:
    return len(steps) - len(np.unique(series * (steps.max() + 1) + steps))


def _split(series: Ints, column: DataColumn, rows: Ints) -> Ints:
    levels, codes = labelled(column, rows)
    return np.unique(series * len(levels) + codes, return_inverse=True)[1]


def labelled(column: DataColumn, rows: Ints) -> tuple[list[str], Ints]:
    """The levels and each row's position among them, where a blank cell is the last level."""
    levels, codes = column.levels
    return [*levels, BLANK], np.nan_to_num(codes[rows], nan=len(levels)).astype(np.intp)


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


def same_time_problem(times: Times, keys: Keys, pair: Ints, when: str, count: int) -> Problem:
    """`pair` are two rows of the table for the step `when`, and `count` is how many rows repeat a step."""
    column = times.columns[0]
    alike = listed([times.name, *keys.labels])
    others = f", and so do {count - 1:,} more" if count > 1 else ""
    if len(times.columns) == 1 and not times.is_date and calendar_part(column.name) in ("month", "quarter", "week"):
        others += ". If they are of different years, add a column Year"
    return Problem(
        f"The rows of {column.places(pair)} are both for {when}. They repeat the same {alike}{others}. Delete the "
        "wrong row, or set same_time to sum or average. If they belong to different series, give the role group to "
        "the column that tells them apart.",
        column.at(int(pair[1])),
    )
