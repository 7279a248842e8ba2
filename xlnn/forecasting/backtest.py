"""Forecasts from earlier origins and from the last one, each made with nothing that came later but the drivers."""

import math
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.forecasting.learner import Effort
from xlnn.forecasting.parts import LAST_SEASON, SMOOTHING, Parts, parts_from
from xlnn.forecasting.seasons import calendar_seasons
from xlnn.forecasting.series import LEAST_VALUES, Backtest, Errors, Series
from xlnn.forecasting.weights import earned_weights, usual_weights
from xlnn.progress import Progress

_FEWEST_ORIGINS, _MOST_ORIGINS = 4, 60
_MOST_CASES = 400_000
_LONGEST_SPAN = 2_500
_MANY_SERIES = 20


class Trials(NamedTuple):
    """The last origin is the forecast's own. The shapes are (series, origins, reach), unless they are given."""

    origins: Ints
    actual: Floats
    parts: Floats
    """(series, origins, reach, parts)"""
    weights: Floats
    """(origins, parts)"""
    deviation: Floats
    final: Parts

    @property
    def combined(self) -> Floats:
        return np.asarray(np.vecdot(self.parts, self.weights[:, None]))


def run_trials(series: Series, effort: Effort, seed: int, progress: Progress) -> Trials:
    values, seasons = series.values, calendar_seasons(series)
    # Up to this reach, a step's forecast is the same whatever the horizon.
    reach = max(series.horizon, 2 * seasons.short if seasons.short <= 7 else min(seasons.short, 24), 6)
    earlier = _earlier_origins(values, reach, seasons.last)
    refits = effort.refits if len(values) < _MANY_SERIES else effort.refits - 1
    rounds = [*(own for own in np.array_split(earlier, refits) if len(own)), np.array([values.shape[1]])]
    made = []
    for done, own in enumerate(rounds):
        progress(done / len(rounds), "Forecasting" if own is rounds[-1] else "Backtesting")
        made.append(parts_from(series, own, reach, effort, seed))

    origins, parts = np.concatenate(rounds), np.concatenate([one.forecasts for one in made], axis=1)
    steps = origins[:, None] + np.arange(reach)
    actual = np.pad(values, ((0, 0), (0, reach)), constant_values=np.nan)[:, steps]
    unit = np.concatenate([(one.deviation[:, :, :1] + 1e-3) * one.scale.size[:, None, None] for one in made], axis=1)
    errors = (parts - actual[..., None]) / unit[..., None]
    weights = earned_weights(errors, steps, usual_weights(values[:, : origins[0]], reach))
    return Trials(origins, actual, parts, weights, np.concatenate([one.deviation for one in made], axis=1), made[-1])


def summary(trials: Trials, horizon: int) -> Backtest:
    shown = np.stack([trials.combined, trials.parts[..., LAST_SEASON], trials.parts[..., SMOOTHING]])
    misses = np.abs(shown - trials.actual)[..., :horizon]
    known = ~np.isnan(misses).any(axis=0)

    def errors(axes: tuple[int, ...]) -> Errors:
        cases = known.sum(axis=axes)
        xlnn, last, smoothing = (miss.sum(axis=axes, where=known) / np.where(cases, cases, np.nan) for miss in misses)
        return Errors(xlnn, last, smoothing, cases)

    return Backtest(int(known.any(axis=(0, 2)).sum()), errors((0, 1)), errors((1, 2)), errors((0, 1, 2)))


def _earlier_origins(values: Floats, reach: int, season: int) -> Ints:
    """They spread over the last quarter of a usual series, or over up to half of it if the forecast reaches far."""
    count, steps = values.shape
    length = int(np.median(steps - np.isnan(values).argmin(axis=1)))
    span = min(max(2 * reach, min(length // 4, _LONGEST_SPAN)), length // 2, steps - LEAST_VALUES)
    # The forecast has seen the season come round again, so the backtest should have too.
    if (room := length - season - max(season // 4, 2)) > 1:
        span = min(span, room)
    most = int(np.clip(_MOST_CASES // (count * reach), _FEWEST_ORIGINS, _MOST_ORIGINS))
    stride = max(math.ceil(span / most), 1)
    # Origins then fall on every part of the season.
    while math.gcd(stride, season) > 1:
        stride += 1
    return np.arange(steps - span, steps, stride)
