"""When each row happened: from one column, or from several such as a year and a month."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.roles import Roles
from xlnn.problems import Problem, Problems
from xlnn.reading.cells import Holds
from xlnn.reading.column import DataColumn
from xlnn.reading.dates import (
    ORDERS,
    are_compact,
    as_days,
    day_count,
    days_of_month,
    month_number,
    period_start,
)
from xlnn.reading.labels import heading_words, listed, quoted
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

_PARTS = {
    "year": r"((fiscal|calendar|financial|iso) )?(year|yr|fy|jahr|année|año|anno|jaar)",
    "month": r"month|mon|mth|mnth|mo|monat|mois|mes|mese|maand",
    "week": r"(iso )?(week|wk|woche|kw|semaine|semana)",
    "quarter": r"quarter|qtr|q|quartal|trimestre|kwartaal",
    "day": r"day|tag|jour|día|giorno|dag",
    "hour": r"hour|hr|time|stunde|uhrzeit|heure|hora",
    "weekday": r"week ?day|day of( the)? week|dow|wday",
}
_COUNTS = re.compile(r"t|time|date|ds|period|step|index|timestamp|year ?(mon|month|week)|yyyymm(dd)?")
_LABELLED = re.compile(r"(?P<word>[^\W\d]*)\.? ?(?P<number>\d{1,9})([-/](?P<end>\d\d|\d{4}))?")
SHEET_DAYS = 20_000, 70_000
"""1954 to 2091, as day counts that have lost their format."""
_FIRST_DAY, _LAST_DAY = day_count(date(1000, 1, 1)), day_count(date(8000, 1, 1))


class Times(NamedTuple):
    columns: tuple[DataColumn, ...]
    values: Floats
    """For every row of the table. NaN where it has no time."""
    is_date: bool

    @property
    def name(self) -> str:
        return listed(column.name for column in self.columns)

    @property
    def heading(self) -> str:
        return self.columns[0].name if len(self.columns) == 1 else "Date"

    def others(self, headings: Iterable[str]) -> list[str]:
        """Those of the headings that hold neither these times nor a part of a date."""
        used = {column.name for column in self.columns}
        return [heading for heading in headings if heading not in used and not calendar_part(heading)]


def calendar_part(heading: str) -> str | None:
    """Which part of a date a column holds, by its heading."""
    words = re.sub(r" (no|nr|num|number|name|of (the )?(year|month|day))$", "", heading_words(heading))
    return next((part for part, pattern in _PARTS.items() if re.fullmatch(pattern, words)), None)


def read_times(table: DataTable, roles: Roles, settings: Settings, rows: Ints, notes: list[str]) -> Times:
    others = [table.column(name, settings) for name in table.headings if name not in roles.outputs]
    parts = {calendar_part(column.name): column for column in reversed(others) if column.kind != "date"}
    main = table.column(name, settings) if (name := roles.the("time")) else _likeliest(others, parts)
    main = _in_the_monthly_order(table, main, settings, notes)
    is_a_part = main.kind != "date" and calendar_part(main.name) and "year" in parts
    times = (_joined(parts, rows) if is_a_part else None) or column_times(main, rows)
    if times.is_date and len(far := rows[(times.values[rows] < _FIRST_DAY) | (times.values[rows] > _LAST_DAY)]):
        raise _not_a(main, int(far[0]), "time that can be forecast from")
    return _with_hours(times, parts["hour"], rows) if "hour" in parts else times


def column_times(column: DataColumn, rows: Ints) -> Times:
    values = _amounts(column, rows)
    is_called_a_date = "date" in heading_words(column.name) or bool(calendar_part(column.name))
    is_date = column.kind == "date" and _labelled_numbers(column, rows) is None
    dated = values if is_date else _as_dates(values, is_called_a_date)
    return Times((column,), values if dated is None else dated, dated is not None)


def _likeliest(columns: list[DataColumn], parts: dict[str | None, DataColumn]) -> DataColumn:
    """For a table that is too short or too mixed for Set Up to be sure."""
    if dates := [column for column in columns if column.kind == "date"]:
        return max(dates, key=lambda column: len(np.unique(column.typed.values)))
    named = [parts[part] for part in _PARTS if part in parts]
    named += [column for column in columns if _COUNTS.fullmatch(heading_words(column.name))]
    if not named:
        raise Problem(
            "A forecast needs a column that says when each row happened, and none was found. Give the role time to a "
            "column of dates, of months such as 2024-01, of quarters such as 2024 Q1, of years, or of step numbers."
        )
    return named[0]


def _in_the_monthly_order(table: DataTable, column: DataColumn, settings: Settings, notes: list[str]) -> DataColumn:
    """Over several years, 01/02/2024 and its like are the firsts of the months, and not twelve days of each January."""
    for order in ORDERS[:2] if column.count(Holds.UNSURE_DATE) else ():
        read = table.column(column.name, replace(settings, date_order=order))
        days = np.unique(read.typed.values[read.typed.holds == Holds.DATE])
        if len(days) and np.ptp(days) >= 365 and (days_of_month(days) == 1).all():
            notes.append(
                f"The dates in {column.name} are read with the {order.replace('_', ' ')}, so that each starts a month."
            )
            return read
    return column


def _amounts(column: DataColumn, rows: Ints) -> Floats:
    """NaN outside `rows`."""
    if (numbers := _labelled_numbers(column, rows)) is not None:
        return numbers
    if column.kind == "category":
        row = int((column.typed.holds == Holds.TEXT).argmax())
        cure = "Write it as 2024-01-31, 2024-01 or 2024 Q1"
        if calendar_part(column.name) not in (None, "year"):
            cure = "Add a column Year, or write it as 2024-01-31, 2024-01 or 2024 Q1"
        raise _not_a(column, row, "date", cure)
    return checked_amounts(column, rows, "missing")


def checked_amounts(column: DataColumn, rows: Ints, dash: str) -> Floats:
    """NaN outside `rows`. A cell among them that is neither an amount nor a gap is refused."""
    with Problems() as problems:
        for kind, faulty in column.faults(dash).items():
            if len(faulty := np.intersect1d(faulty, rows)):
                problems.found.append(column.complaint(kind, faulty))
    values = np.full(len(column.cells), np.nan)
    values[rows] = column.amounts(dash)[rows]
    return values


def _labelled_numbers(column: DataColumn, rows: Ints) -> Floats | None:
    """The numbers in the likes of FY2024 or Week 7. A year such as 2023/24 is the one that it starts in."""
    if column.kind == "number" or not isinstance(column.cells[rows[0]], str):
        return None
    labels, positions = column.texts
    numbers, words = np.full(len(labels) + 1, np.nan), set()
    for at in np.unique(positions[rows]).tolist():
        if not labels[at]:
            continue
        match = _LABELLED.fullmatch(labels[at])
        if not match or (match["end"] and (int(match["number"]) + 1 - int(match["end"])) % 100):
            return None
        numbers[at] = int(match["number"])
        words.add(match["word"].lower())
    return numbers[np.where(np.isin(np.arange(len(positions)), rows), positions, -1)] if len(words) == 1 else None


def _not_a(column: DataColumn, row: int, what: str, cure: str = "Correct it") -> Problem:
    cell = quoted(column.cells[row])
    return Problem(
        f"In column {column.name}, {column.place(row)} holds {cell}, which is not a {what}. {cure}.", column.at(row)
    )


def _as_dates(values: Floats, is_called_a_date: bool) -> Floats | None:
    """Numbers that stand for dates: 20240301, 202403, 20241, 2024.25, and the days or seconds that programs count."""
    known = np.unique(values[~np.isnan(values)])
    if len(known) < 2:
        return None
    low, high = known[0], known[-1]
    if (known % 1).any():
        if low >= 1700 and high < 2200 and np.allclose(12 * known, np.round(12 * known), rtol=0, atol=0.1):
            months = np.round(12 * values)
            return _each(lambda year, month: period_start(year, month=month), months // 12, months % 12 + 1)
    elif are_compact(known):
        return _each(date, values // 10_000, values // 100 % 100, values % 100)
    elif low > 170_000 and high < 220_000 and np.isin(known % 100, range(1, 54)).all():
        part = "month" if (known % 100).max() <= 12 else "week"
        return _each(lambda year, number: period_start(year, **{part: number}), values // 100, values % 100)
    elif low > 17_000 and high < 22_000 and high - low > 4 and np.isin(known % 10, range(1, 5)).all():
        return _each(period_start, values // 10, values % 10)
    for in_a_second in (1, 1000):
        if 6e8 * in_a_second < low and high < 4e9 * in_a_second:
            return as_days(np.zeros(1, "datetime64[s]")) + values / (86_400 * in_a_second)
    are_day_counts = is_called_a_date or np.median(np.diff(known)) in (7, 30, 30.5, 31, 91, 91.5, 92)
    return values if are_day_counts and SHEET_DAYS[0] < low and high < SHEET_DAYS[1] else None


def _each(make: Callable[..., date], *parts: Floats) -> Floats:
    """The day count that each row's parts make. NaN where one is missing, or they make no date."""
    distinct, positions = np.unique(np.nan_to_num(np.column_stack(parts), nan=-1), axis=0, return_inverse=True)
    days = np.full(len(distinct), np.nan)
    for at, numbers in enumerate(distinct.tolist()):
        try:
            days[at] = day_count(make(*map(int, numbers)))
        except (ValueError, OverflowError):
            continue
    return days[positions.ravel()]


def _joined(parts: dict[str | None, DataColumn], rows: Ints) -> Times | None:
    """A year with the finest of its parts that the table has. None if it has only the year."""
    makers: dict[tuple[str, ...], tuple[Callable[..., date], int]] = {
        ("month", "day"): (date, 31),
        ("week",): (lambda year, week: period_start(year, week=week), 53),
        ("month",): (lambda year, month: period_start(year, month=month), 12),
        ("quarter",): (period_start, 4),
    }
    for names, (make, most) in makers.items():
        if not parts.keys() >= set(names):
            continue
        columns = [parts[name] for name in names]
        numbers = [_part_numbers(column) for column in columns]
        # Day may name the weekday, and Month may count on past 12.
        if np.mean((numbers[-1][rows] >= 1) & (numbers[-1][rows] <= most)) < 0.9:
            continue
        years = _amounts(parts["year"], rows)
        values = _each(make, np.where(years < 100, years + np.where(years < 30, 2000, 1900), years), *numbers)
        if len(wrong := rows[np.isnan(values[rows]) & ~np.isnan(years + sum(numbers))[rows]]):
            raise _not_a(columns[-1], int(wrong[0]), f"{names[-1]} of {years[wrong[0]]:.0f}")
        if names[0] == "month":
            _refuse_financial_years(parts["year"], years[rows], numbers[0][rows], rows)
        return Times((parts["year"], *columns), values, True)
    return None


def _refuse_financial_years(column: DataColumn, years: Floats, months: Floats, rows: Ints) -> None:
    """Taken for calendar years, they would put the months out of order."""
    moves = np.diff(months) % 12
    turns = np.flatnonzero((moves == 1) & (np.diff(years) == 1)) + 1
    early = turns[months[turns] != 1]
    if 2 * len(early) > len(turns) and np.mean(moves[moves != 0] == 1) > 0.8:
        row = int(rows[early[0]])
        raise Problem(
            f"{column.name} holds financial years: a new one starts in {column.place(row)}, which is not a January. "
            "Give each month its calendar year, as in 2024-07.",
            column.at(row),
        )


def _part_numbers(column: DataColumn) -> Floats:
    """3 for 3, March, Q3 or Week 3. 0 for any other text, and NaN for a gap."""
    labels, positions = column.labels
    numbers = [month_number(re.sub(r"^[^\W\d]+\s?(?=\d+$)", "", label)) if label else np.nan for label in labels]
    return np.array(numbers, float)[positions]


def _with_hours(times: Times, column: DataColumn, rows: Ints) -> Times:
    """A column of clock times, or of hours from 0 to 24, beside one of days that each come several times."""
    days = times.values[rows]
    if not times.is_date or column.kind != "number" or (days % 1 > 0).any() or 2 * len(np.unique(days)) > len(days):
        return times
    is_clock = column.count(Holds.TIME) > column.count(Holds.NUMBER)
    clock = column.amounts("missing") / (1 if is_clock else 24)
    has_part_hours = not is_clock and (column.amounts("missing") % 1 > 0).any()
    if (clock < 0).any() or (clock > 1).any() or has_part_hours:
        return times
    return Times((*times.columns, column), times.values + clock, True)
