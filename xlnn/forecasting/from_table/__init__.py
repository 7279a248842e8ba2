"""From a table and the settings to regular series, or to what the user must mend."""

from dataclasses import dataclass, replace

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.data.names import spelled
from xlnn.data.prepare import read_variables
from xlnn.data.roles import Roles, assign_roles
from xlnn.forecasting.from_table.drivers import Drivers, read_drivers
from xlnn.forecasting.from_table.grid import Grid, PlacedRows
from xlnn.forecasting.from_table.steps import Keys, find_keys, same_time_problem, series_names, timeline_of
from xlnn.forecasting.from_table.times import Times, calendar_part, read_times
from xlnn.forecasting.series import LEAST_VALUES, Driver, Series
from xlnn.forecasting.timeline import Timeline
from xlnn.problems import Problem, Problems
from xlnn.reading.footers import left_out_notes
from xlnn.reading.gap_codes import find_gap_codes
from xlnn.reading.labels import cell_text, counted, listed
from xlnn.reading.table import DataTable
from xlnn.settings import Settings
from xlnn.settings.forecast import MOST_AHEAD

_MOST_CELLS, _MOST_FORECASTS = 5_000_000, 500_000
_LATE = 3
"""A series may lack so many of the last steps, and still be going on."""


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
    with Problems() as problems:
        settings = spelled(table, settings, problems)
        roles = assign_roles(table, settings, problems)
    rows = np.setdiff1d(np.arange(len(table)), np.concatenate([[], *table.not_records.values()]).astype(np.intp))
    notes = [*table.notes, *left_out_notes(table.not_records), *roles.notes]
    times = read_times(table, roles, settings, rows, notes)
    targets = settings.target or _only_amount(table, roles, times, notes)
    roles = replace(roles, role=roles.role | dict.fromkeys(targets, "output"), of_text=set())
    table = _with_gap_codes(table, roles, settings, notes)
    y = _outputs(table, roles, settings, targets, rows)
    rows, y = _with_a_time(times, rows, y)
    timeline = timeline_of(times, rows, settings)
    is_open = timeline.is_open(times.values[rows])
    if not is_open.all():
        closed = times.columns[0].places(rows[~is_open])
        notes.append(f"Left out, because next to no other rows are for that weekday or time of day: {closed}.")
    rows, y = rows[is_open], y[is_open]
    steps = timeline.steps(times.values[rows])
    keys = find_keys(table, roles, settings, times, rows, steps, notes)
    if settings.same_time == "refuse":
        _check_repeats(times, timeline, keys, rows, steps, y, notes)
    elif settings.same_time == "sum" and settings.time_step != "automatic":
        whole = ~_in_part_steps(times.values[rows], timeline, steps, _has_output(y), notes)
        rows, steps, y, keys = rows[whole], steps[whole], y[whole], keys._replace(series=keys.series[whole])

    grid, kept = _grid(timeline, keys, rows, steps, _has_output(y), settings, len(targets), notes)
    values = [_values(grid, column[kept], settings) for column in y.T]
    used = {*keys.labels, roles.the("group"), *(column.name for column in times.columns)}
    names = [name for name in roles.inputs if name not in used and not calendar_part(name)]
    columns = [(table.column(name, settings), roles.holds_levels(name)) for name in names]
    drivers = read_drivers([pair for pair in columns if pair[0].kind != "date"], grid, settings.dash)
    notes += [*drivers.notes, *_gap_notes(grid, values[0], settings)]
    if weight := roles.the("weight"):
        notes.append(f"The weight {weight} has no effect on a forecast.")
    return _history(grid, values, drivers, keys, times.heading, targets, settings.season, notes)


def _only_amount(table: DataTable, roles: Roles, times: Times, notes: list[str]) -> tuple[str, ...]:
    used = {column.name for column in times.columns}
    names = [name for name in roles.having("input") if name not in used and not calendar_part(name)]
    if len(names) != 1:
        raise Problem(
            f"Say which column to forecast: give one of {listed(names or table.headings, 12)} the role output, or "
            "name it in target."
        )
    notes.append(f"{names[0]} is forecast, because it is the only column of amounts.")
    return tuple(names)


def _with_gap_codes(table: DataTable, roles: Roles, settings: Settings, notes: list[str]) -> DataTable:
    columns = [table.column(name, settings) for name in roles.having("output", "input")]
    numbers = {column.name: column.amounts(settings.dash) for column in columns if column.kind == "number"}
    codes = find_gap_codes(numbers, {}) if settings.finds_codes else {}
    notes += [f"In {name}, {listed(map(cell_text, its))} is taken as a gap." for name, its in codes.items()]
    return table.with_gap_codes(codes) if codes else table


def _outputs(table: DataTable, roles: Roles, settings: Settings, targets: tuple[str, ...], rows: Ints) -> Floats:
    """(rows, targets)"""
    for name in targets:
        if (column := table.column(name, settings)).kind in ("category", "date"):
            held = "text" if column.kind == "category" else "dates"
            raise Problem(f"Forecast needs amounts, and {name} holds {held}. Choose another output.", column.at(0))
    with Problems() as problems:
        return read_variables(table, replace(settings, missing="fill"), roles, targets, rows, problems)[1]


def _has_output(y: Floats) -> Bools:
    return np.asarray(~np.isnan(y).all(axis=1))


def _with_a_time(times: Times, rows: Ints, y: Floats) -> tuple[Ints, Floats]:
    timeless, known = np.isnan(times.values[rows]), _has_output(y)
    if len(lost := rows[timeless & known]):
        raise Problem(
            f"{times.name} gives no time in {times.columns[0].places(lost)}. Fill it in, or delete the row.",
            times.columns[0].at(int(lost[0])),
        )
    _check_enough(int(known.sum()))
    return rows[~timeless], y[~timeless]


def _check_enough(count: int) -> None:
    if count < LEAST_VALUES:
        raise Problem(
            f"A forecast needs a series with at least {LEAST_VALUES} past values, and the longest has {count}. "
            "Add earlier rows."
        )


def _check_repeats(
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
        raise same_time_problem(times, keys, rows[pair], timeline.text(int(steps[pair[0]])), int(repeats.sum()))
    if repeats.any():
        copies = times.columns[0].places(np.sort(rows[later[repeats]]))
        notes.append(f"Counted once, because an earlier row has the same time and output: {copies}.")


def _in_part_steps(times: Floats, timeline: Timeline, steps: Ints, known: Bools, notes: list[str]) -> Bools:
    """The sum of half a month is no month's sum. A step is whole if its rows reach as far as those of others do."""
    in_part = np.zeros(len(steps), bool)
    distinct, positions = np.unique(steps[known], return_inverse=True)
    starts, ends = timeline.times(distinct), timeline.times(distinct + 1)
    margins = {"first": times[known] - starts[positions], "last": ends[positions] - times[known]}
    for (end, margin), at in zip(margins.items(), (0, len(distinct) - 1), strict=True):
        least = np.full(len(distinct), np.inf)
        np.minimum.at(least, positions, margin)
        if len(distinct) > LEAST_VALUES and least[at] > np.delete(least, at).max() + (ends - starts)[at] / 50:
            in_part |= known & (steps == distinct[at])
            notes.append(
                f"{timeline.text(int(distinct[at]))}, the {end} {timeline.unit}, is not whole, so it is not used."
            )
    return in_part


def _grid(
    timeline: Timeline,
    keys: Keys,
    rows: Ints,
    steps: Ints,
    known: Bools,
    settings: Settings,
    outputs: int,
    notes: list[str],
) -> tuple[PlacedRows, Bools]:
    """Gives which of `rows` are on it too. `known` says which have an output."""
    names, series = series_names(keys.labels), keys.series
    pairs = np.unique(np.column_stack([series[known], steps[known]]), axis=0)
    counts = np.bincount(pairs[:, 0], minlength=len(names))
    _check_enough(int(counts.max()))
    firsts, lasts, longest = np.full(len(names), steps.max()), np.full(len(names), steps.min()), np.ones_like(counts)
    np.minimum.at(firsts, pairs[:, 0], pairs[:, 1])
    np.maximum.at(lasts, pairs[:, 0], pairs[:, 1])
    np.maximum.at(longest, pairs[1:, 0], np.diff(pairs[:, 1]) * (np.diff(pairs[:, 0]) == 0))
    has_values, end = counts > 0, lasts.max()
    filled = counts.sum() / (lasts - firsts + 1)[has_values].sum()

    def name(chosen: Bools) -> str:
        return listed((names[at] for at in np.flatnonzero(chosen)[:5]), 5, int(chosen.sum()))

    ends, wanted = np.full(len(names), end), has_values.copy()
    if not _absent_is_zero(settings):
        if np.mean(lasts[has_values] == end) < filled / 2:
            ends = lasts
            notes.append("The series end at different times, so each is forecast from its own last value.")
        else:
            is_planned = np.isin(np.arange(len(names)), series[steps > end])
            wanted &= is_planned | (end - lasts <= np.maximum(_LATE, longest))
            if (ended := has_values & ~wanted).any():
                notes.append(f"Not forecast, because the values stop well before the others do: {name(ended)}.")
            if (late := wanted & (lasts < end)).any():
                notes.append(
                    f"The forecast starts after {timeline.text(int(end))}, which has no value for {name(late)}."
                )
    if not has_values.all():
        notes.append(f"Not forecast, because there is no past value: {name(~has_values)}.")

    past = int((ends - firsts)[has_values].max()) + 1
    planned = int((steps - ends[series])[wanted[series]].max())
    horizon = settings.horizon or max(planned, 0) or min(timeline.usual_horizon, max(1, past // 2))
    if horizon > MOST_AHEAD:
        raise Problem(
            f"The rows with an empty output reach {counted(horizon, timeline.unit)} ahead, and the limit is "
            f"{MOST_AHEAD:,}. Correct the latest time, or set horizon."
        )
    _check_size(len(names) * outputs, past, horizon, timeline.unit)
    starts = ends + 1 - past
    columns = steps - starts[series]
    kept = (columns >= 0) & (columns < past + horizon)
    return PlacedRows(timeline, names, starts, past, horizon, wanted, rows[kept], series[kept], columns[kept]), kept


def _check_size(series: int, past: int, horizon: int, unit: str) -> None:
    if series * (past + horizon) > _MOST_CELLS:
        raise Problem(
            f"{series:,} series of {counted(past, unit)} are more than the limit of {_MOST_CELLS:,} values. Use fewer "
            "series or a shorter history, or set time_step to a longer step."
        )
    if series * horizon > _MOST_FORECASTS:
        raise Problem(
            f"{series:,} series for {counted(horizon, unit)} are more than the limit of {_MOST_FORECASTS:,} forecasts. "
            "Use fewer series or a shorter horizon."
        )


def _absent_is_zero(settings: Settings) -> bool:
    return settings.absent_times == "zero" or (settings.absent_times == "automatic" and settings.same_time == "sum")


def _values(grid: PlacedRows, y: Floats, settings: Settings) -> Floats:
    """(series, past)"""
    values = grid.gathered(y, "sum" if settings.same_time == "sum" else "average")[:, : grid.past]
    if _absent_is_zero(settings):
        values[_absent(grid) & np.maximum.accumulate(~np.isnan(values), axis=1)] = 0
    return values


def _absent(grid: PlacedRows) -> Bools:
    return np.isnan(grid.gathered(np.ones(len(grid.rows)), "last")[:, : grid.past])


def _gap_notes(grid: PlacedRows, values: Floats, settings: Settings) -> list[str]:
    known = ~np.isnan(values)
    inside = np.maximum.accumulate(known, axis=1) & np.maximum.accumulate(known[:, ::-1], axis=1)[:, ::-1]
    gaps, absent, notes = inside & ~known, inside & _absent(grid), []

    def name(cells: Bools) -> str:
        places = listed((grid.where(*cell) for cell in np.argwhere(cells)[:3].tolist()), 3, int(cells.sum()))
        return f"{counted(int(cells.sum()), grid.timeline.unit)}: {places}"

    if _absent_is_zero(settings) and absent.any():
        notes.append(f"The output is taken as 0 where there is no row, in {name(absent)}.")
    if gaps.any():
        hint = " If no row means 0, set absent_times to zero." if (gaps & absent).any() else ""
        notes.append(f"The output is taken as unknown in {name(gaps)}.{hint}")
    return notes


def _history(
    grid: Grid,
    outputs: list[Floats],
    drivers: Drivers,
    keys: Keys,
    time: str,
    targets: tuple[str, ...],
    season: int | None,
    notes: list[str],
) -> History:
    """With a series for each output of each of the grid's series, but for those that have no value."""
    values = np.concatenate(outputs)
    kept = np.flatnonzero(~np.isnan(values).all(axis=1))
    output_of, series_of = np.divmod(kept, len(grid.names))
    labels = {heading: [levels[at] for at in series_of] for heading, levels in keys.labels.items()}
    if len(targets) > 1:
        labels["Output (2)" if "Output" in labels else "Output"] = [targets[at] for at in output_of]
    grid = Grid(
        grid.timeline,
        series_names(labels),
        grid.starts[series_of],
        grid.past,
        grid.horizon,
        grid.wanted[series_of],
    )
    used = tuple(Driver(driver.values[series_of], driver.is_category) for driver in drivers.used.values())
    days = grid.timeline.days(grid.starts.max() + np.arange(grid.past + grid.horizon))
    series = Series(values[kept], grid.horizon, days, used, season)
    return History(series, grid, time, targets, labels, tuple(drivers.used), _warnings(series, grid, drivers), notes)


def _warnings(series: Series, grid: Grid, drivers: Drivers) -> list[str]:
    warnings = []
    if names := drivers.unplanned:
        warnings.append(
            f"Not used, for lack of future values: {listed(names, 10)}. To use a driver, add a row for each "
            f"{grid.timeline.unit} ahead, with its planned value and an empty output."
        )
    is_zero = (np.nan_to_num(series.values) == 0).all(axis=0)
    zeros = int(is_zero[::-1].argmin())
    if zeros > 1 and zeros == is_zero.sum():
        warnings.append(
            f"The last {counted(zeros, grid.timeline.unit)} have an output of 0, and no earlier one has. They are "
            "taken as real. If they are still to come, empty those cells."
        )
    return warnings
