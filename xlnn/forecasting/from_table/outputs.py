"""The amounts to forecast."""

from dataclasses import replace

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.data.dataset import Variable
from xlnn.data.prepare import read_variables
from xlnn.data.roles import Roles
from xlnn.forecasting.from_table.times import Times
from xlnn.forecasting.series import LEAST_VALUES
from xlnn.forecasting.timeline import Timeline
from xlnn.output_kind import Amount, kind_of
from xlnn.problems import Problem, Problems
from xlnn.reading.gap_codes import find_gap_codes
from xlnn.reading.labels import cell_text, listed
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

_FEW = 10


def only_amount(table: DataTable, roles: Roles, times: Times, notes: list[str]) -> tuple[str, ...]:
    names = times.others(roles.having("input"))
    if len(names) != 1:
        raise Problem(
            f"Say which column to forecast: give one of {listed(names or table.headings, 12)} the role output, or "
            "name it in target."
        )
    notes.append(f"{names[0]} is forecast, because it is the only column of amounts.")
    return tuple(names)


def with_gap_codes(table: DataTable, roles: Roles, settings: Settings, notes: list[str]) -> DataTable:
    columns = [table.column(name, settings) for name in roles.having("output", "input")]
    numbers = {column.name: column.amounts(settings.dash) for column in columns if column.kind == "number"}
    codes = find_gap_codes(numbers, {}) if settings.finds_codes else {}
    notes += [f"In {name}, {listed(map(cell_text, its))} is taken as a gap." for name, its in codes.items()]
    return table.with_gap_codes(codes) if codes else table


def read_outputs(table: DataTable, roles: Roles, settings: Settings, targets: tuple[str, ...], rows: Ints) -> Floats:
    """(rows, targets)"""
    for name in targets:
        if (column := table.column(name, settings)).kind in ("category", "date"):
            held = "text" if column.kind == "category" else "dates"
            raise Problem(f"Forecast needs amounts, and {name} holds {held}. Choose another output.", column.at(0))
    with Problems() as problems:
        return read_variables(table, replace(settings, missing="fill"), roles, targets, rows, problems)[1]


def without_zeros_to_come(y: Floats, steps: Ints, timeline: Timeline, warnings: list[str]) -> Floats:
    """A formula such as SUMIFS gives 0 for the months to come. Where no earlier step has only zeros, they are gaps."""
    known = has_output(y)
    distinct, positions = np.unique(steps[known], return_inverse=True)
    totals = np.bincount(positions, np.nansum(np.abs(y[known]), axis=1))
    past = int(np.count_nonzero(totals))
    zeros = len(totals) - past
    # One 0 is no surprise after small counts.
    if not zeros or past < LEAST_VALUES or totals[past:].any() or (zeros == 1 and totals[:past].min() < _FEW):
        return y
    warnings.append(
        f"The output is 0 from {timeline.text(int(distinct[past]))} on, and never before, so that is taken as still "
        "to come. If the zeros are real, set missing_codes to none."
    )
    return np.where(steps[:, None] < distinct[past], y, np.nan)


def without_zeros_before_the_start(values: Floats, target: str, notes: list[str]) -> Floats:
    """A pivot table gives 0 for the months before a launch. They are gaps if no later run of zeros is half as long.

    `values` is (series, steps).
    """
    values, late = values.copy(), 0
    for own in values:
        known = np.flatnonzero(~np.isnan(own))
        nonzero = np.flatnonzero(own[known])
        if len(nonzero) >= LEAST_VALUES and nonzero[0] > 2 * np.diff(nonzero, append=len(known)).max():
            own[: known[nonzero[0]]] = np.nan
            late += 1
    if late:
        notes.append(
            f"{target} starts with a run of zeros{f' in {late:,} series' if len(values) > 1 else ''}, which is taken "
            "as the time before it began. To learn from those zeros, set missing_codes to none."
        )
    return values


def possible_values(values: Floats, target: str, settings: Settings) -> Amount:
    """`values` is (series, steps)."""
    known = ~np.isnan(values)
    steps = np.nonzero(known)[1].astype(float)
    return kind_of(Variable(target), values[known], steps, settings) if known.any() else Amount()


def has_output(y: Floats) -> Bools:
    return np.asarray(~np.isnan(y).all(axis=1))


def with_a_time(times: Times, rows: Ints, y: Floats) -> tuple[Ints, Floats]:
    timeless, known = np.isnan(times.values[rows]), has_output(y)
    if len(lost := rows[timeless & known]):
        raise Problem(
            f"{times.name} gives no time in {times.columns[0].places(lost)}. Fill it in, or delete the row.",
            times.columns[0].at(int(lost[0])),
        )
    check_enough(int(known.sum()))
    return rows[~timeless], y[~timeless]


def check_enough(count: int) -> None:
    if count < LEAST_VALUES:
        raise Problem(
            f"A forecast needs a series with at least {LEAST_VALUES} past values, and the longest has {count}. "
            "Add earlier rows."
        )
