"""What NN_FORECAST computes. Its arguments and its errors follow FORECAST.ETS."""

import hashlib
import math
import pickle
from dataclasses import replace

import numpy as np

from xlnn import limits
from xlnn.addin.models import Recent
from xlnn.addin.signatures import ERROR_MARK
from xlnn.arrays import Floats, Objects
from xlnn.forecasting.from_table import read_history
from xlnn.forecasting.from_table.times import SHEET_DAYS, column_times
from xlnn.forecasting.outlook import forecast_series
from xlnn.hosts.live.cells import ERROR_NUMBERS, as_rows, plain_cell
from xlnn.parallel import on_one_thread
from xlnn.problems import Problem
from xlnn.reading.cells import GAPS, Holds, glance, type_cells
from xlnn.reading.table import DataTable
from xlnn.report.render.cells_xml import DAYS_FROM_1900_TO_1904
from xlnn.settings import Settings, choose

Rows = list[list[object]]

_NOT_AVAILABLE, _WRONG_VALUE, _WRONG_NUMBER = (
    f"{ERROR_MARK}{ERROR_NUMBERS[error]}" for error in ("#N/A", "#VALUE!", "#NUM!")
)
_HEADINGS = ("Date", "Value")
_predictions: Recent[Floats] = Recent(256)


def forecast_cells(
    targets: Rows, values: object, timeline: object, seasonality: object, data_completion: object, date1904: bool
) -> Rows:
    """A forecast for each cell of `targets`, in its shape. `values` and `timeline` are as `Value2` gives them."""
    ys, times = ([cell for row in as_rows(given) for cell in row] for given in (values, timeline))
    if len(ys) != len(times):
        return [[_NOT_AVAILABLE]]
    pairs = [(plain_cell(time), plain_cell(y)) for time, y in zip(times, ys, strict=True) if y is not None]
    if pairs and all(glance(cell) == Holds.TEXT for cell in pairs[0]):
        del pairs[0]  # headings
    known = np.array(pairs, object).reshape(-1, 2)
    is_readable = all(type_cells(cells).among(*GAPS, Holds.NUMBER, Holds.DATE).all() for cells in known.T)
    if not is_readable or not all(isinstance(given, float | None) for given in (seasonality, data_completion)):
        return [[_WRONG_VALUE]]
    if data_completion not in (None, 0, 1):
        return [[_WRONG_NUMBER]]
    given = {
        "season": None if seasonality in (None, 1) else seasonality or 1,
        "absent_times": "zero" if data_completion == 0 else None,
    }
    wanted = np.array(targets, object).ravel()
    is_time = type_cells(wanted).among(Holds.NUMBER, Holds.DATE)
    results = np.full(len(wanted), _WRONG_VALUE, object)
    try:
        settings = choose({"time": _HEADINGS[0], "target": _HEADINGS[1], "same_time": "average", **given})
        numbers = _forecasts(wanted[is_time], known, settings, date1904)
    except Problem:
        return [[_WRONG_NUMBER]]
    results[is_time] = [_WRONG_NUMBER if np.isnan(number) else number for number in numbers.tolist()]
    rows: Rows = results.reshape(len(targets), -1).tolist()
    return rows


def _forecasts(wanted: Objects, known: Objects, settings: Settings, date1904: bool) -> Floats:
    """NaN for a time before the last known one, or too far ahead. Between two steps, the straight line joins them."""
    cells = np.concatenate([known[:, 0], wanted])
    if date1904:
        cells[:] = [cell + DAYS_FROM_1900_TO_1904 if _is_day_count(cell) else cell for cell in cells]
    column = DataTable(_HEADINGS[:1], (cells,)).column(_HEADINGS[0])
    times = column_times(column, np.arange(len(cells))).values[len(known) :]
    history = read_history(DataTable(_HEADINGS, (cells[: len(known)], known[:, 1]), written=_HEADINGS), settings)
    grid, series = history.grid, history.series
    steps = int(grid.starts[0]) + np.arange(grid.past + limits.STEPS_AHEAD)
    ahead = np.round(np.interp(times, grid.timeline.times(steps), steps - steps[grid.past - 1], np.nan, np.nan), 5)
    ahead[ahead < 0] = np.nan
    horizon = int(np.ceil(np.nanmax(ahead, initial=1)))
    if len(wanted) == 1:
        # The cells of a formula that is filled down share one forecast.
        usual = grid.timeline.usual_horizon
        horizon = min(limits.STEPS_AHEAD, usual * math.ceil(horizon / usual))
    series = replace(series, horizon=horizon, days=grid.timeline.days(steps[: grid.past + horizon]))
    key = hashlib.sha256(pickle.dumps(series)).digest()
    if (path := _predictions.get(key)) is None:
        predicted = on_one_thread(forecast_series, series, settings).prediction[0]
        path = _predictions.put(key, np.concatenate([series.values[0, -1:], predicted]))
    return np.asarray(np.interp(ahead, np.arange(horizon + 1), path))


def _is_day_count(cell: object) -> bool:
    return isinstance(cell, float) and SHEET_DAYS[0] < cell < SHEET_DAYS[1]
