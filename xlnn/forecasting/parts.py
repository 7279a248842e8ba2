"""The forecasts that are combined, each learned from the steps before one cut."""

from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.forecasting.drivers import Drivers
from xlnn.forecasting.effects import effects
from xlnn.forecasting.lags import corrections, lags, lessons, looked_back_on
from xlnn.forecasting.learner import Effort
from xlnn.forecasting.scale import Scale, choose_scale, latest
from xlnn.forecasting.seasons import YEAR, seasons_before, steps_a_year
from xlnn.forecasting.series import Choices, Series
from xlnn.forecasting.smoothing import Cases, Pace, Smoothed, smooth

LAST_SEASON, SMOOTHING, WITH_EFFECTS, NETWORKS = PARTS = range(4)
"""The third is exponential smoothing of what the effects leave, and the fourth is the third as networks correct it."""
_SMOOTHED_STEPS, _SMOOTHED_SEASONS = 2_000, 5
"""Before a cut, exponential smoothing starts so many values or seasons back, whichever is more."""
_SURE = 0.9
_LONGEST_HOLIDAY = 5
"""In days."""


class Parts(NamedTuple):
    forecasts: Floats
    """(series, origins, reach, PARTS). NaN where a series had no value before the cut."""
    deviation: Floats
    """(series, origins, reach): the error that exponential smoothing expects, on the series' scale."""
    scale: Scale
    choices: Choices
    """Without the weights."""


def parts_from(series: Series, origins: Ints, reach: int, effort: Effort, seed: int) -> Parts:
    """Everything is learned from the steps before the first origin. A later one has its past values as inputs."""
    cut, rng = int(origins[0]), np.random.default_rng(seed)
    has_begun = ~np.isnan(series.values[:, :cut]).all(axis=1, keepdims=True)
    values = np.where(has_begun, series.values[:, : origins[-1]], np.nan)
    seasons = seasons_before(series, cut)
    year = steps_a_year(series)
    pace = Pace(seasons.short, year > 50 or seasons.last > 24, max(round(year * _LONGEST_HOLIDAY / YEAR), 2))
    drivers = Drivers(series, cut, seasons, effort.rows, rng)
    scale = choose_scale(values[:, :cut], pace, series.is_signed, lambda scaled: drivers.lines(scaled)[:, :cut])
    scaled = scale.forward(values, np.arange(len(values))[:, None])
    added, long_seasons = effects(series, scaled[:, :cut], seasons, drivers, effort, rng)

    scaled[:, :cut] = latest(scaled[:, :cut], max(_SMOOTHED_STEPS, _SMOOTHED_SEASONS * seasons.last))
    start, shape = int(np.isnan(scaled).all(axis=0).argmin()), (len(values), len(origins), reach)
    one, at, ahead = np.indices(shape).reshape(3, -1)
    asked, scaled, added = Cases(one, origins[at] - start, ahead), scaled[:, start:], added[:, start:]

    def smoothed(table: Floats, cases: Cases) -> Smoothed:
        found = smooth(table, pace, cases, ~scale.is_sporadic)
        # Growth by a percentage slows down before it runs away.
        return found._replace(trend=np.where(scale.power[cases.series] == 0, np.arcsinh(found.trend), found.trend))

    left, looked_at = scaled - added[:, : scaled.shape[1]], looked_back_on(seasons, cut)
    known = np.where(scale.is_sporadic[:, None], np.nan, left[:, : cut - start])
    taught = lessons(known, looked_at, reach, effort.rows, rng)
    cases, first = Cases(*np.hstack([taught, asked])), len(taught.series)
    of_left = smoothed(left, cases)
    plain = smoothed(scaled, asked) if added.any() else of_left
    # Steps past the horizon have no drivers, and their forecasts are not shown.
    with_effects = of_left.forecast[first:] + added[one, np.minimum(asked.step, added.shape[1] - 1)]
    correction = corrections(left, looked_at, cases, of_left, first, effort, rng)
    corrected = with_effects + np.where(scale.is_sporadic[one], 0, correction)

    learned = scale.back(np.column_stack([plain.forecast[-len(one) :], with_effects, corrected]), one[:, None])
    forecasts = np.column_stack([_last_season(values, seasons.last, Cases(one, origins[at], ahead)), learned])
    is_seasonal = np.maximum(plain.seasonal, of_left.seasonal) > _SURE
    found = {*long_seasons, *([seasons.short] if is_seasonal.mean() >= 0.25 else [])}
    # A long season's shape fits the few turns that it was learned from better than it will fit the next.
    deviation = of_left.deviation[first:] * (1 + max(seasons.long, default=0) / cut)
    choices = Choices(tuple(sorted(found)), seasons.last, lags(looked_at), {})
    return Parts(forecasts.reshape(*shape, -1), deviation.reshape(shape), scale, choices)


def _last_season(values: Floats, season: int, cases: Cases) -> Floats:
    """The latest value at the same point of the season, or else the latest value."""
    count, steps = values.shape
    own = np.where(np.isnan(values), -1, np.arange(steps))
    by_season = np.pad(own, ((0, 0), (0, -steps % season)), constant_values=-1).reshape(count, -1, season)
    latest_alike = np.maximum.accumulate(by_season, axis=1).reshape(count, -1)
    alike = latest_alike[cases.series, cases.origin - season + cases.ahead % season]
    last = np.maximum.accumulate(own, axis=1)[cases.series, cases.origin - 1]
    return values[cases.series, np.where(alike < 0, last, alike)]
