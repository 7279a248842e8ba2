"""From a table and the settings to regular series, or to what the user must mend."""

from dataclasses import dataclass, replace

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.names import spelled
from xlnn.data.roles import assign_roles
from xlnn.forecasting.from_table.across import time_headings, with_times_down
from xlnn.forecasting.from_table.drivers import Drivers, read_drivers
from xlnn.forecasting.from_table.grid import Grid
from xlnn.forecasting.from_table.keys import Keys, check_repeats, find_keys, series_names
from xlnn.forecasting.from_table.outputs import (
    has_output,
    only_amount,
    possible_values,
    read_outputs,
    with_a_time,
    with_gap_codes,
    without_zeros_before_the_start,
    without_zeros_to_come,
)
from xlnn.forecasting.from_table.placing import gap_notes, past_values, place_rows
from xlnn.forecasting.from_table.steps import in_part_steps, timeline_of
from xlnn.forecasting.from_table.times import read_times
from xlnn.forecasting.series import Driver, Series
from xlnn.output_kind import may_be_negative
from xlnn.problems import Problem, Problems
from xlnn.reading.footers import left_out_notes
from xlnn.reading.table import DataTable
from xlnn.settings import Settings


@dataclass(frozen=True)
class History:
    """`series` is for the method, and the rest says what its rows and columns stand for."""

    series: Series
    grid: Grid
    time: str
    targets: tuple[str, ...]
    labels: dict[str, list[str]]
    """By heading, each series' level. Several outputs are told apart under Output."""
    drivers: tuple[str, ...]
    warnings: list[str]
    """What the reader of the forecast must not miss."""
    notes: list[str]


def read_history(table: DataTable, settings: Settings) -> History:
    if not len(table):
        raise Problem("The table has no rows under its headings. Add a row for each time.", table.area)
    rows = np.setdiff1d(np.arange(len(table)), np.concatenate([[], *table.not_records.values()]).astype(np.intp))
    notes = [*table.notes, *left_out_notes(table.not_records)]
    warnings: list[str] = []
    if across := time_headings(table, settings):
        table, settings = with_times_down(table, settings, across, rows)
        rows, notes = np.arange(len(table)), [*notes, *table.notes]
    with Problems() as problems:
        settings = spelled(table, settings, problems)
        roles = assign_roles(table, settings, problems)
    notes += roles.notes
    times = read_times(table, roles, settings, rows, notes)
    targets = settings.target or only_amount(table, roles, times, notes)
    roles = replace(roles, role=roles.role | dict.fromkeys(targets, "output"), of_text=set())
    table = with_gap_codes(table, roles, settings, notes)
    y = read_outputs(table, roles, settings, targets, rows)
    rows, y = with_a_time(times, rows, y)
    timeline = timeline_of(times, rows, settings)
    is_open = timeline.is_open(times.values[rows])
    if not is_open.all():
        closed = times.columns[0].places(rows[~is_open])
        notes.append(f"Left out, because next to no other rows are for that weekday or time of day: {closed}.")
    rows, y = rows[is_open], y[is_open]
    steps = timeline.steps(times.values[rows])
    if settings.finds_codes:
        y = without_zeros_to_come(y, steps, timeline, warnings)
    keys = find_keys(table, roles, settings, times, rows, steps, notes)
    if settings.same_time == "refuse":
        check_repeats(times, timeline, keys, rows, steps, y, notes)
    elif settings.adds_up_rows:
        whole = ~in_part_steps(times.values[rows], timeline, steps, has_output(y), notes)
        rows, steps, y, keys = rows[whole], steps[whole], y[whole], keys._replace(series=keys.series[whole])

    grid, kept = place_rows(timeline, keys, rows, steps, has_output(y), settings, len(targets), notes)
    values = [past_values(grid, column[kept], settings) for column in y.T]
    names = [name for name in times.others(roles.inputs) if name not in (*keys.labels, roles.the("group"))]
    columns = [(table.column(name, settings), roles.holds_levels(name)) for name in names]
    drivers = read_drivers([pair for pair in columns if pair[0].kind != "date"], grid, values, settings.dash)
    notes += [*drivers.notes, *gap_notes(grid, values[0], settings)]
    if settings.finds_codes:
        values = [without_zeros_before_the_start(*each, notes) for each in zip(values, targets, strict=True)]
    if weight := roles.the("weight"):
        notes.append(f"The weight {weight} has no effect on a forecast.")
    series, of_series, labels = _series(grid, values, drivers, keys, targets, settings)
    warnings += drivers.warnings
    return History(series, of_series, times.heading, targets, labels, tuple(drivers.used), warnings, notes)


def _series(
    grid: Grid, outputs: list[Floats], drivers: Drivers, keys: Keys, targets: tuple[str, ...], settings: Settings
) -> tuple[Series, Grid, dict[str, list[str]]]:
    """A series for each output and key that has a value, with their grid and their labels."""
    values = np.concatenate(outputs)
    kept = np.flatnonzero(~np.isnan(values).all(axis=1))
    output_of, series_of = np.divmod(kept, len(grid.names))
    labels = {heading: [levels[at] for at in series_of] for heading, levels in keys.labels.items()}
    if len(targets) > 1:
        labels["Output (2)" if "Output" in labels else "Output"] = [targets[at] for at in output_of]
    grid = Grid(
        grid.timeline, series_names(labels), grid.starts[series_of], grid.past, grid.horizon, grid.wanted[series_of]
    )
    used = tuple(Driver(driver.values[series_of], driver.is_category) for driver in drivers.used.values())
    days = grid.timeline.days(grid.starts.max() + np.arange(grid.past + grid.horizon))
    is_signed = any(may_be_negative(target, settings) for target in targets)
    ends = np.array([possible_values(*each, settings) for each in zip(outputs, targets, strict=True)])[output_of]
    return Series(values[kept], grid.horizon, days, used, settings.season, is_signed, ends), grid, labels
