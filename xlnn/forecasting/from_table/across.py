"""A table whose headings are the times, such as one with a row for each product and a column for each month."""

import re
from dataclasses import replace

import numpy as np

from xlnn.arrays import Ints
from xlnn.data.roles import Role, role_settings
from xlnn.forecasting.from_table.times import calendar_part, checked_amounts
from xlnn.problems import Problem
from xlnn.reading.column import DataColumn
from xlnn.reading.dates import is_period, month_number, readings
from xlnn.reading.labels import counted
from xlnn.reading.table import DataTable, name_columns
from xlnn.settings import Settings

_FEWEST = 3


def time_headings(table: DataTable, settings: Settings) -> list[str]:
    """Empty unless most headings are times. A rarer kind, such as years among months, is taken for totals."""
    by_kind: dict[str | None, list[str]] = {}
    for heading in table.headings:
        by_kind.setdefault(_kind(table.written_as(heading)), []).append(heading)
    others = by_kind.pop(None, [])
    times = max(by_kind.values(), key=len, default=[])
    if len(times) < max(_FEWEST, len(others)) or any(table.find(name) in others for name in settings.target):
        return []
    return times


def _kind(heading: str) -> str | None:
    """The kind of time that the heading is, if any. It becomes the heading of the column of times."""
    if re.fullmatch(r"(19|20)\d\d", heading):
        return "Year"
    if not heading.isdecimal() and month_number(heading):
        return "Month"
    if is_period(heading):
        return "Period"
    return "Date" if readings(heading) else None


def with_times_down(table: DataTable, settings: Settings, times: list[str], rows: Ints) -> tuple[DataTable, Settings]:
    """A row for each cell under `times`, with roles to match. The columns to their left say what it is about."""
    left = [table.column(heading, settings) for heading in table.headings[: table.headings.index(times[0])]]
    labels = [column for column in left if column.kind != "date"]
    if not labels and len(rows) > 1:
        raise Problem(f"Nothing says what each row is about. Add a column of names to the left of {times[0]}.")
    amounts = np.column_stack([checked_amounts(table.column(name, settings), rows, settings.dash) for name in times])
    written = np.array(list(map(table.written_as, times)), object)
    kind = str(_kind(written[0]))
    # In the order of time, so that a financial year shows.
    row, time = (at.ravel("F" if kind == "Year" else "C") for at in np.meshgrid(rows, range(len(times)), indexing="ij"))
    output = next((name for name in settings.target if not table.find(name)), "Value")
    names = name_columns([*(column.name for column in labels), kind, output])[0]
    cells = (*(column.cells[row] for column in labels), written[time], amounts[row, time])
    # A message about a time or an amount points at the start of its row.
    sources = [*(table.headings.index(column.name) for column in labels), 0, 0] if table.origins else []
    origins = tuple(it and it._replace(rows=it.rows[row]) for it in (table.origins[at] for at in sources))
    note = f"The times stand in the headings: {counted(len(times), 'column')}, from {written[0]} to {written[-1]}."
    return DataTable(names, cells, table.area, (note,), names, origins), _with_roles(settings, labels, *names[-2:])


def _with_roles(settings: Settings, labels: list[DataColumn], time: str, output: str) -> Settings:
    roles: dict[str, Role] = {column.name: "categorical" for column in labels}
    roles |= {time: "time", output: "output"}
    if texts := [column for column in labels if column.kind == "category" and not calendar_part(column.name)]:
        roles[max(texts, key=lambda column: len(column.texts[0])).name] = "group"
    return replace(settings, **role_settings(roles), coding={}, bounds={}, rises=(), falls=())
