"""The inputs that are known ahead, such as a planned price. No future value is ever made up."""

import re
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.forecasting.from_table.grid import PlacedRows
from xlnn.forecasting.from_table.keys import labelled
from xlnn.forecasting.series import Driver
from xlnn.problems import Problem, Problems
from xlnn.reading.column import DataColumn
from xlnn.reading.labels import counted, heading_words, in_words, listed, quoted

_OFTEN_BLANK, _MOSTLY_BLANK = 0.3, 0.5
_WINDOWS = (2, 3, 4, 5, 6, 7, 8, 12, 13, 14, 28, 30, 52)
_CHECKED_SERIES, _FEWEST_AGREEING = 20, 6
_COMPARISON = re.compile(r"\b(var|variance|growth|change|diff|difference|delta|gap|vs|yo ?y|mo ?m|profit|margin)\b")


class Drivers(NamedTuple):
    used: dict[str, Driver]
    warnings: list[str]
    notes: list[str]


def read_drivers(columns: list[tuple[DataColumn, bool]], grid: PlacedRows, outputs: list[Floats], dash: str) -> Drivers:
    """Each column comes with whether it holds labels. Each output is (series, past)."""
    drivers, unplanned, results = Drivers({}, [], []), [], []
    is_future = (grid.columns >= grid.past) & grid.wanted[grid.series]
    with Problems() as problems:
        for column, is_category in columns:
            blank = column.gaps(dash, is_category)[grid.rows]
            is_mark = _is_mark(column, is_category, grid, dash)
            amounts = column.amounts(dash)[grid.rows]
            has_levels = is_category or (is_mark and len(np.unique(amounts[~blank])) == 1)
            if has_levels:
                codes = labelled(column, grid.rows)[1].astype(float)
                values = grid.gathered(np.where(blank & (not is_mark), np.nan, codes), "last")
            else:
                values = grid.gathered(np.where(blank & is_mark, 0, amounts), "average")
            if not (np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)).any():
                continue  # it describes a series, as a store's region does
            if not (is_future & (~blank | is_mark)).any():
                unplanned.append(column.name)
                continue
            if not has_levels and _is_a_result(column.name, values, outputs, grid):
                results.append(column.name)
                continue
            with problems.noting():
                _check_cells(column, is_category, grid, dash)
                _check_planned(column, values, grid)
                if has_levels:
                    _check_levels(column, values, grid)
                else:
                    drivers.warnings.extend(_range_warnings(column.name, values, grid))
                if is_mark:
                    drivers.notes.append(f"{column.name} is often blank, so a blank cell is taken to mean none.")
                values[~grid.wanted, grid.past :] = 0
                drivers.used[column.name] = Driver(values, has_levels)
    if unplanned:
        drivers.warnings.append(
            f"Not used, for lack of future values: {listed(unplanned, 10)}. To use a driver, add a row for each "
            f"{grid.timeline.unit} ahead, with its planned value and an empty output."
        )
    if results:
        drivers.warnings.append(
            f"Not used, because the future values seem to be worked out from the empty output: {listed(results, 10)}. "
            "For a real plan, type 0.001 in place of 0, and keep words such as growth or variance out of the heading."
        )
    return drivers


def _is_mark(column: DataColumn, is_category: bool, grid: PlacedRows, dash: str) -> bool:
    """Whether it is filled in only where it applies, as with a holiday's name, a 1 for a promotion, or a discount."""
    in_the_past = grid.columns < grid.past
    past, steps = grid.rows[in_the_past], grid.columns[in_the_past]
    blank = column.gaps(dash, is_category)[past]
    amounts = np.unique(column.amounts(dash)[past[~blank]])
    if is_category or len(amounts) == 1:
        return bool(blank.mean() >= _OFTEN_BLANK)
    # A column that was begun late is unknown before that, and one that has a 0 has no need of a blank for it.
    return bool(len(amounts) and amounts.all() and blank[steps >= steps[~blank].min()].mean() >= _MOSTLY_BLANK)


def _is_a_result(name: str, values: Floats, outputs: list[Floats], grid: PlacedRows) -> bool:
    """Whether its future values are what a formula makes of an empty output, as with a revenue or a growth.

    The first step is left aside, because last month's sales are still right there.
    """
    if any(_is_a_total(values[:, : grid.past], output) for output in outputs):
        return True
    past = np.where(np.nan_to_num(outputs).any(axis=0), values[:, : grid.past], np.nan)[grid.wanted]
    plan = values[grid.wanted, grid.past + min(1, grid.horizon - 1) :]
    if (plan == 0).all() and not (past == 0).any() and len(np.unique(past[~np.isnan(past)])) > 2:
        return True
    is_outside = (plan < np.fmin.reduce(past, axis=1)[:, None]) | (plan > np.fmax.reduce(past, axis=1)[:, None])
    return bool(_COMPARISON.search(heading_words(name)) and is_outside.mean() > 0.5)


def _is_a_total(values: Floats, output: Floats) -> bool:
    """Whether it is the output's running total, which may start again each year, or its moving total or average."""
    values, output = values[:_CHECKED_SERIES], output[:_CHECKED_SERIES]
    rises = np.diff(values)
    pairs = [(rises, output[:, 1:])]
    for window in _WINDOWS:
        gained = output[:, window:] - output[:, :-window]
        pairs += [(rises[:, window - 1 :], gained), (rises[:, window - 1 :], gained / window)]
    for found, expected in pairs:
        agrees = np.isclose(found, expected, rtol=1e-3, atol=0)[np.abs(expected) > 0]
        if agrees.sum() >= _FEWEST_AGREEING and agrees.mean() > 0.6:
            return True
    return False


def _check_cells(column: DataColumn, is_category: bool, grid: PlacedRows, dash: str) -> None:
    for kind, faulty in () if is_category else column.faults(dash).items():
        if len(faulty := np.intersect1d(faulty, grid.rows)):
            raise column.complaint(kind, faulty, f", or make {column.name} categorical or ignored")


def _check_planned(column: DataColumn, values: Floats, grid: PlacedRows) -> None:
    missing = np.isnan(values[:, grid.past :]) & grid.wanted[:, None]
    if not missing.any():
        return
    ahead, series = (int(at) for at in np.argwhere(missing.T)[0])
    rows = grid.rows[(grid.series == series) & (grid.columns == grid.past + ahead)]
    place = f" ({column.place(int(rows[0]))})" if len(rows) else ", which has no row"
    others = f", nor in {counted(int(missing.sum()) - 1, 'other place')}" if missing.sum() > 1 else ""
    shorter = f"set horizon to {ahead}, " if ahead else ""
    raise Problem(
        f"{column.name} has no planned value in {grid.where(series, grid.past + ahead)}{place}{others}. A forecast "
        f"needs one for every step. Fill it in, {shorter}or make {column.name} ignored.",
        column.at(int(rows[0])) if len(rows) else None,
    )


def _check_levels(column: DataColumn, values: Floats, grid: PlacedRows) -> None:
    codes = labelled(column, grid.rows)[1]
    is_new = ~np.isin(codes, values[:, : grid.past]) & (grid.columns >= grid.past) & grid.wanted[grid.series]
    if is_new.any():
        row = int(grid.rows[is_new][0])
        raise Problem(
            f"In column {column.name}, {column.place(row)} holds {quoted(column.cells[row])}, which no past row has, "
            f"so its effect is unknown. Choose one that has occurred, or make {column.name} ignored.",
            column.at(row),
        )


def _range_warnings(name: str, values: Floats, grid: PlacedRows) -> list[str]:
    past, plan = values[:, : grid.past], values[grid.wanted, grid.past :]
    if np.isnan(past).all():
        raise Problem(f"{name} has planned values but no past ones, so its effect is unknown. Make it ignored.")
    low, high = float(np.nanmin(past)), float(np.nanmax(past))
    reach = (high - low) / 2
    far = np.unique(plan[(plan < low - reach) | (plan > high + reach)])
    if not len(far):
        return []
    return [
        f"{name} has been between {in_words(low)} and {in_words(high)}, and the plan has "
        f"{listed(map(in_words, far[:3].tolist()), 3, len(far))}. The effect of that is a guess. "
        f"If {name} is worked out from the output, make it ignored."
    ]
