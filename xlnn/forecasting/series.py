"""What the forecasting method is given, and what it gives back."""

from dataclasses import dataclass
from typing import NamedTuple

from xlnn.arrays import Floats, Ints

LEAST_VALUES = 3
"""At least one series needs so many values, and every series needs one."""


class Driver(NamedTuple):
    """Something that is known ahead, such as a price."""

    values: Floats
    """(series, steps + horizon): numbers, or a category's positions from 0. Only past steps may have NaN."""
    is_category: bool = False


@dataclass(frozen=True)
class Series:
    """One or more series on one regular grid of steps, and the `horizon` steps that follow it."""

    values: Floats
    """(series, steps), with NaN for a gap, and where a series starts late or ends early."""
    horizon: int
    days: Floats | None = None
    """(steps + horizon,): when each step starts, as Excel counts days. None if the steps are only numbered."""
    drivers: tuple[Driver, ...] = ()
    season: int | None = None
    """The steps in a season, if the user says so: 1 for no season."""
    is_signed: bool = False
    """Whether a series may go below 0 though it never has."""
    ends: Floats | None = None
    """(series, 2): the lowest and the highest possible value."""


class Errors(NamedTuple):
    """Mean absolute errors in the output's units, all of the same cases. NaN where there was no case."""

    xlnn: Floats
    last_season: Floats
    """Of "the same as last season", which without a season is "the same as the last value"."""
    smoothing: Floats
    cases: Ints


class Backtest(NamedTuple):
    """Forecasts from earlier steps, each made with nothing that came later but the drivers."""

    origins: int
    """How many steps they were made from. 0 if the series are too short."""
    by_step: Errors
    """(horizon,)"""
    by_series: Errors
    """(series,)"""
    overall: Errors
    """Single numbers."""


class Choices(NamedTuple):
    seasons: tuple[float, ...]
    """The steps in each season that was found, shortest first: (7, 365.25) for days."""
    last_season: int
    """How many steps back "the same as last season" looks."""
    lags: tuple[int, ...]
    """How many steps back the networks look."""
    weights: dict[str, float]
    """Each part's share of the forecast, by a name for the user. They sum to 1."""


class Forecast(NamedTuple):
    prediction: Floats
    """(series, horizon), as are the bounds."""
    lower: Floats
    upper: Floats
    backtest: Backtest
    choices: Choices
