"""Forecast, with DataFrames in and out."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd

from xlnn.forecasting.outlook import Outlook, forecast_table
from xlnn.parallel import on_one_thread
from xlnn.problems import Notice
from xlnn.reading.dates import as_moments
from xlnn.reading.labels import level_key, level_label
from xlnn.reading.table import DataTable
from xlnn.settings import Settings, parse

Reader = Callable[[pd.DataFrame, Mapping[str, object]], tuple[DataTable, Settings]]


@dataclass(frozen=True, repr=False)
class Forecast:
    table: pd.DataFrame
    """The time, the group if any, the prediction and its bounds."""
    backtest: pd.DataFrame
    """By step ahead, the mean absolute errors of xlnn and of two simple forecasts."""
    by_series: pd.DataFrame
    """The same errors, by series."""
    summary: list[str]
    method: list[str]
    notes: list[str]

    def __repr__(self) -> str:
        return f"<xlnn Forecast: {shorten(' '.join(self.summary), 100)} See {', '.join(vars(self))}.>"


def forecast_frame(frame: pd.DataFrame, given: dict[str, Any], read: Reader) -> Forecast:
    if isinstance(groups := given.get("group"), list | tuple) and groups:
        # Only one column has the role group. Forecast finds the others among the categories.
        others = [*groups[1:], *(parse("categorical", given.get("categorical")) or ())]
        given = given | {"group": groups[0], "categorical": others}
    if isinstance(frame, pd.DataFrame | pd.Series):
        frame = _with_its_index(frame)
    table, settings = read(_by_local_dates(frame) if isinstance(frame, pd.DataFrame) else frame, given)
    outlook = on_one_thread(forecast_table, table, settings)
    for warning in outlook.history.warnings:
        warnings.warn(warning, Notice, stacklevel=3)
    result = _in_own_types(outlook, {name: frame.iloc[:, at] for at, name in enumerate(table.headings)})
    frames = pd.DataFrame(outlook.backtest), pd.DataFrame(outlook.by_series)
    return Forecast(
        result, *frames, outlook.summary, outlook.method, [*outlook.history.warnings, *outlook.history.notes]
    )


def _with_its_index(rows: "pd.DataFrame | pd.Series") -> pd.DataFrame:
    """An index of times, or one with a name, is data too."""
    frame = rows.to_frame(rows.name or "Value") if isinstance(rows, pd.Series) else rows
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex):
        frame = frame.rename_axis(str(frame.index.name or "Date"))
    is_data = any(frame.index.names) and not set(frame.index.names).intersection(frame.columns)
    return frame.reset_index() if is_data else frame


def _are_local_dates(column: pd.Series) -> bool:
    """Midnights in a time zone. Counted in UTC, as other times are, they could fall on the day before."""
    return isinstance(column.dtype, pd.DatetimeTZDtype) and column.equals(column.dt.normalize())


def _by_local_dates(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for at, (_, column) in enumerate(frame.items()):
        if _are_local_dates(column):
            frame.isetitem(at, column.dt.tz_localize(None).to_numpy())
    return frame


def _in_own_types(outlook: Outlook, own: Mapping[str, pd.Series]) -> pd.DataFrame:
    """The table with times and labels as the frame's `own` columns have them, so that the two can be joined."""
    history, result = outlook.history, pd.DataFrame(outlook.table)
    times = result[history.time].to_numpy()
    if history.grid.timeline.is_date:
        result[history.time] = _like(pd.Series(as_moments(times)), own.get(history.time))
    elif not (times % 1).any():
        result[history.time] = times.astype(int)
    for name in history.labels.keys() & own.keys():
        values = {level_key(level_label(value)): value for value in own[name].unique()}
        result[name] = result[name].map({label: values.get(level_key(label), label) for label in history.labels[name]})
    return result


def _like(moments: "pd.Series[pd.Timestamp]", source: "pd.Series | None") -> pd.Series:
    if source is None or not (source.dtype.kind == "M" or isinstance(source.dtype, pd.PeriodDtype)):
        return moments
    if isinstance(source.dtype, pd.DatetimeTZDtype):
        zone = source.dtype.tz if _are_local_dates(source) else "UTC"
        moments = moments.dt.tz_localize(zone, nonexistent="shift_forward", ambiguous=np.ones(len(moments), bool))
    return moments.astype(source.dtype)
