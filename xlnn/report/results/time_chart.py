"""The actual and the predicted values over time."""

import math

import numpy as np

from xlnn.reading.labels import quoted
from xlnn.report.render.blocks import Chart, Charts, Column, Options, Series, Table
from xlnn.report.render.looks import DATE, GENERAL
from xlnn.training.fit import Fitted

_POINTS, _POINTS_OF_A_CLASS = 600, 24
"""A class's share shows only over many rows."""
FULL_WIDTH = 966
_COLOURS = (0, 2, 1)


def time_chart(fitted: Fitted, at: int) -> tuple[Charts, Table]:
    """For target `at`. Rows that share a time are averaged, and so are neighbouring times where there are many."""
    dataset, target = fitted.dataset, fitted.dataset.targets[at]
    assert dataset.rows.time is not None
    rows = np.flatnonzero(np.isfinite(dataset.rows.time))
    time, is_held_out = dataset.rows.time[rows], dataset.part_of_row[rows] > 0
    ranks = np.unique(time, return_inverse=True)[1]
    points = ranks // math.ceil((ranks.max() + 1) / (_POINTS_OF_A_CLASS if dataset.classes else _POINTS))
    weight = np.ones(len(rows)) if dataset.rows.weight is None else dataset.rows.weight[rows]
    times, actual, predicted, held_out = (
        np.bincount(points, weight * values) / np.bincount(points, weight)
        for values in (time, dataset.y[rows, at], fitted.predicted[rows, at], is_held_out)
    )
    is_date = dataset.time_is_date
    looks = DATE if target.kind == "date" else None
    table = Table(
        [
            Column("Time", times, DATE if is_date else GENERAL),
            Column("Actual", actual, looks),
            Column("Predicted, training rows", np.where(held_out < 0.5, predicted, np.nan), looks, gap=None),
            Column("Predicted, rows held out", np.where(held_out < 0.5, np.nan, predicted), looks, gap=None),
        ],
        f"Over time: {target.name}",
    )
    series = [
        Series(column.heading, table.ref(0), table.ref(number), "line", _COLOURS[number - 1])
        for number, column in enumerate(table.columns)
        if number and np.isfinite(np.asarray(column.values)).any()
    ]
    # A date axis finds its own ends, which depend on the day from which the workbook counts.
    axis: Options = {"num_format": DATE} if is_date else {"num_format": GENERAL, "min": times[0], "max": times[-1]}
    measure = f"Mean {target.name}" if len(times) < len(rows) else target.name
    shares: Options = {}
    if dataset.classes:
        measure, shares = f"Share of {quoted(target.levels[-1])}", {"min": 0, "num_format": "0%"}
    chart = Chart(
        "scatter", "Actual and predicted over time", series, dataset.time, measure, axis, shares, width=FULL_WIDTH
    )
    return Charts([chart], 18), table
