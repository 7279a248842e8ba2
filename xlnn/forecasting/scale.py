"""The scale on which each series is learned: as it is, as its square root or as its logarithm (Box and Cox 1964)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.forecasting.smoothing import Cases, Pace, smooth

_POWERS = np.array([1.0, 0.5, 0.0])
_SLOW_HANDICAPS, _FAST_HANDICAPS = np.array([0.3, 0.0, 0.5]), np.array([0.5, 0.3, 0.0])
"""What each power loses in log likelihood for each value, times the root of the number of values."""
_LEAST = 1e-3
"""Where a logarithm is taken, a later value counts as no less than this share of the series' size."""
_MOST = 1e4
"""And a forecast or a bound is no more than so many times that size."""
_MOST_BIAS = 0.05
_SPORADIC = 0.1
"""The share of zeros above which a noisy series is sporadic."""
_RECENT_STEPS, _RECENT_SEASONS = 200, 6


class Scale(NamedTuple):
    """Each is (series,)."""

    size: Floats
    power: Floats
    is_signed: Bools
    """Whether a value may be negative. Otherwise no forecast is."""
    is_sporadic: Bools
    """Zeros with spikes between them. There the mean is forecast, since the median would be 0."""

    def forward(self, values: Floats, series: Ints) -> Floats:
        """`series` says whose each value is. On every scale, a small change is a share of the series' size."""
        power, shares = self.power[series], values / self.size[series]
        roots, logs = 2 * np.sqrt(np.maximum(shares, 0)) - 2, np.log(np.maximum(shares, _LEAST))
        return np.where(power == 1, shares - 1, np.where(power == 0, logs, roots))

    def back(self, scaled: Floats, series: Ints) -> Floats:
        power = self.power[series]
        squares, exponentials = np.maximum(scaled / 2 + 1, 0) ** 2, np.exp(np.minimum(scaled, np.log(_MOST)))
        plain = np.where(self.is_signed[series], scaled + 1, np.maximum(scaled + 1, 0))
        return np.where(power == 1, plain, np.where(power == 0, exponentials, squares)) * self.size[series]


def choose_scale(values: Floats, pace: Pace, all_signed: bool, explained: Callable[[Floats], Floats]) -> Scale:
    """The one on which exponential smoothing is likeliest, once what is `explained` of the scaled values is taken off.

    A series that may be negative stays as it is, and one with a zero has no logarithm.
    """
    count, counts = len(values), np.count_nonzero(~np.isnan(values), axis=1)
    size = np.nansum(np.abs(values), axis=1) / np.maximum(counts, 1)
    size[size == 0] = np.median(size[size > 0]) if size.any() else 1
    is_signed, zeros = all_signed | (np.sum(values < 0, axis=1) > 0), np.sum(values == 0, axis=1)
    recent = latest(values, max(_RECENT_STEPS, _RECENT_SEASONS * pace.season))
    scales = [Scale(size, np.full(count, power), is_signed, np.zeros(count, bool)) for power in _POWERS]
    scaled = [scale.forward(recent, np.arange(count)[:, None]) for scale in scales]
    start = np.isnan(recent).all(axis=0).argmin()
    left, shares = (
        np.vstack([table - explained(table) for table in scaled])[:, start:],
        recent[:, start:] / size[:, None],
    )
    errors = smooth(left, pace, Cases(*np.zeros((3, 0), np.intp)), np.ones(len(left), bool)).errors
    likelihoods, variances = _judge(errors.reshape(len(_POWERS), count, -1), shares, pace)
    likelihoods[2, zeros > 0] = -np.inf
    # The square of a forecast of the root falls short of the mean by the root's variance.
    stays = is_signed | ((zeros > 0) & (variances[1] / 4 > _MOST_BIAS))
    power = np.where(stays, 1.0, _POWERS[likelihoods.argmax(axis=0)])
    return Scale(size, power, is_signed, stays & (zeros > _SPORADIC * counts))


def latest(values: Floats, most: int) -> Floats:
    """With NaN in place of all but each series' latest values."""
    return np.where(np.cumsum(~np.isnan(values[:, ::-1]), axis=1)[:, ::-1] <= most, values, np.nan)


def _judge(errors: Floats, shares: Floats, pace: Pace) -> tuple[Floats, Floats]:
    """(powers, series): the log likelihood of a positive value, less the handicap, and the errors' variance."""
    age = np.cumsum(~np.isnan(shares), axis=1)
    judged = ~np.isnan(shares) & (age > np.minimum(pace.season, age[:, -1:] // 3))
    positive = judged & (shares > 0)

    def mean(table: Floats, where: Bools) -> Floats:
        return np.asarray(np.sum(table, axis=-1, where=where) / np.maximum(where.sum(axis=1), 1))

    stretch = (_POWERS[:, None] - 1) * mean(np.log(np.maximum(shares, _LEAST)), positive)
    handicaps = _FAST_HANDICAPS if pace.is_fast else _SLOW_HANDICAPS
    handicap = handicaps[:, None] / np.sqrt(np.maximum(positive.sum(axis=1), 1))
    return stretch - np.log(mean(np.abs(errors), positive) + 1e-12) - handicap, mean(errors**2, judged)
