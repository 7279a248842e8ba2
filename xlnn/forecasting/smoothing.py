"""Exponential smoothing with a trend and a season, for many series and many sets of rates at once.

The model is in rates.py. Nothing is fitted: the sets of rates are averaged by their likelihood so far. So the states
after each step owe nothing to a later one, and one pass gives a forecast from every origin.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.forecasting.rates import LEADS, Rates, rates_for

_OUTLIER = 2.75
"""An error counts as no more than so many standard deviations (Gelper, Fried and Croux 2010)."""
_FAR = 1.5
"""An outlier is far at so many times that limit."""
_LEAST_COST = 0.002
"""The share of an outlier's square that counts in full, so that a variance of almost 0 can recover."""
_MEMORY = 0.99
"""How much of the likelihood is left after a step, or after a twelfth of a longer season."""
_TEMPERATURE = 1.5
"""Above 1, rates that are a little less likely keep more of their weight."""
_LEAST_VARIANCE = 1e-24
_CELLS_AT_ONCE = 4_000_000


class Pace(NamedTuple):
    season: int
    is_fast: bool
    """For steps of a week or less, where a trend is slight and most shocks pass."""
    patience: int
    """So many far outliers in a row, on one side, are a change of level."""


class Cases(NamedTuple):
    """Forecasts to make. Each knows the steps before its `origin`, and is of the step `origin + ahead`."""

    series: Ints
    origin: Ints
    ahead: Ints

    @property
    def step(self) -> Ints:
        return self.origin + self.ahead

    def take(self, which: Ints | Bools | slice) -> "Cases":
        return Cases(self.series[which], self.origin[which], self.ahead[which])


class Smoothed(NamedTuple):
    """For each case, unless the shape is given. NaN for a case whose series had not begun."""

    level: Floats
    trend: Floats
    season: Floats
    alpha: Floats
    deviation: Floats
    """The standard deviation of the forecast's error."""
    errors: Floats
    """(series, steps): of the forecasts one step ahead."""
    seasonal: Floats
    """(series,): the weight of the rates that have a season, at the last step."""

    @property
    def forecast(self) -> Floats:
        return self.level + self.trend + self.season


def smooth(values: Floats, pace: Pace, cases: Cases, has_outliers: Bools) -> Smoothed:
    """`values` is (series, steps), each series of a size near 1. `has_outliers` is false where spikes are the rule."""
    (count, steps), rates = values.shape, rates_for(pace.season, pace.is_fast)
    starts = np.where(np.isnan(values).all(axis=1), steps, np.isnan(values).argmin(axis=1))
    level, trend, season, alpha, deviation = np.full((5, len(cases.series)), np.nan)
    result = Smoothed(level, trend, season, alpha, deviation, np.full(values.shape, np.nan), np.zeros(count))
    at_once = int(np.clip(_CELLS_AT_ONCE // (steps * (rates.shapes.shape[1] + len(LEADS)) + 1), 1, 128))
    order = np.argsort(starts, kind="stable")[: np.count_nonzero(starts < steps)]
    rank = np.full(count, -1)
    rank[order] = np.arange(len(order))
    begun = np.flatnonzero(cases.origin > starts[cases.series])
    begun = begun[np.argsort(rank[cases.series[begun]], kind="stable")]
    ranks = rank[cases.series[begun]]
    for first in range(0, len(order), at_once):
        block = order[first : first + at_once]
        # Each series moves to the left edge, since the filter's gains go by a series' age.
        moved = np.array([np.roll(values[one], -starts[one]) for one in block])
        path = _filter(moved, steps - starts[block], rates, pace.patience, has_outliers[block])
        result.errors[block] = [
            np.roll(errors, start) for errors, start in zip(path.errors, starts[block], strict=True)
        ]
        result.seasonal[block] = path.seasonal
        own = slice(*np.searchsorted(ranks, [first, first + at_once]))
        asked = cases.take(begun[own])
        aged = Cases(ranks[own] - first, asked.origin - starts[asked.series], asked.ahead)
        for field, found in zip(result, _read(path, rates, aged), strict=False):
            field[begun[own]] = found
    return result


class _Path(NamedTuple):
    """What the filter knows after each step: (series, steps), and one more axis where it is given."""

    level: Floats
    trends: Floats
    """For each kind of trend."""
    knots: Floats
    """For each knot of the season."""
    alpha: Floats
    variances: Floats
    """Of the error at each of LEADS."""
    errors: Floats
    seasonal: Floats
    """(series,)"""


def _read(path: _Path, rates: Rates, cases: Cases) -> Iterator[Floats]:
    """The first five fields of `Smoothed`."""
    at = cases.series, cases.origin - 1
    yield path.level[at]
    powers = np.arange(1, cases.ahead.max(initial=0) + 2)[:, None]
    yield np.vecdot(path.trends[at], np.cumsum(rates.dampings**powers, axis=0)[cases.ahead])
    phase = cases.step % len(rates.shapes)
    near = np.argsort(-rates.shapes, axis=1)[phase, :2]
    yield np.vecdot(path.knots[at[0][:, None], at[1][:, None], near], rates.shapes[phase[:, None], near])
    yield path.alpha[at]
    latest = np.maximum.accumulate(np.where(np.isnan(path.errors), 0, np.arange(path.errors.shape[1])), axis=1)
    lead = cases.step - latest[at] - 1
    below = np.searchsorted(LEADS[:-1], lead, side="right") - 1
    low, high = path.variances[*at, below], path.variances[*at, below + 1]
    variance = low + (high - low) * (lead - LEADS[below]) / np.diff(LEADS)[below]
    # The states themselves are in doubt, and more so in a young series.
    yield np.sqrt(variance * (1 + lead / cases.origin))


def _filter(values: Floats, lengths: Ints, rates: Rates, patience: int, has_outliers: Bools) -> _Path:
    """The series start at the first step, and the longest comes first."""
    count, sets, (season, knots) = len(values), len(rates.alpha), rates.shapes.shape
    more = [(), (len(rates.dampings),), (knots,), (), (len(LEADS),), ()]
    level, trends, seasons, alpha, variances, errors = (np.zeros((*values.shape, *axis)) for axis in more)
    seasonal, of_trend = np.zeros(count), (rates.phi[:, None] == rates.dampings) * 1.0
    known, filled = ~np.isnan(values.T[:, :, None]), np.nan_to_num(values.T[:, :, None])
    memory = _MEMORY ** min(1, 12 / season)

    states = np.zeros((count, 2 + knots, sets))
    states[:, 0] = values[:, :1]
    squares, weights = np.full((count, sets), _LEAST_VARIANCE), np.full((count, sets), 1 / sets)
    (log_spreads, run), seen = np.zeros((2, count, sets)), np.zeros((count, 1))
    outlier = np.where(has_outliers, _OUTLIER, np.inf)[:, None]
    for step in range(lengths[0]):
        live = slice(np.count_nonzero(lengths > step))
        states, squares, weights, log_spreads = states[live], squares[live], weights[live], log_spreads[live]
        (gain, spread), is_known, seen = rates.at(step), known[step, live], seen[live]
        states[:, 1] *= rates.phi
        states[:, 0] += states[:, 1]
        taken = error = (filled[step, live] - states[:, 0] - rates.shapes[step % season] @ states[:, 2:]) * is_known
        cost = error**2
        if step > season + 3:
            most = outlier[live] * np.sqrt(squares * spread / np.maximum(seen, 1))
            taken = np.minimum(np.maximum(error, -most), most)
            cost = taken**2 * (1 + np.log(np.maximum(cost / most**2, 1))) + _LEAST_COST * (cost - taken**2)
            side = np.sign(error) * (np.abs(error) > _FAR * most)
            run = np.where(is_known, np.where(side * run[live] > 0, run[live] + side, side), run[live])
            has_moved = np.abs(run) >= patience
            states[:, 0] += error * has_moved
            taken, run = taken * ~has_moved, run * ~has_moved
        states += gain * taken[:, None]
        errors[live, step] = np.vecdot(weights, error)
        if step:
            keeps = np.where(is_known, memory, 1)
            squares = keeps * squares + cost / spread + _LEAST_VARIANCE
            log_spreads, seen = keeps * log_spreads + np.log(spread) * is_known, keeps * seen + is_known
        deviance = log_spreads + seen * np.log(squares)
        weights = np.exp((deviance.min(axis=1, keepdims=True) - deviance) / (2 * _TEMPERATURE))
        weights /= weights.sum(axis=1, keepdims=True)
        mean = np.matvec(states, weights)
        level[live, step], seasons[live, step] = mean[:, 0], mean[:, 2:]
        trends[live, step] = (states[:, 1] * weights) @ of_trend
        alpha[live, step], seasonal[live] = weights @ rates.alpha, weights @ rates.is_seasonal
        spreads = rates.at(step + 1)[1][:, None] + rates.echoes
        variances[live, step] = (squares * weights) @ spreads / np.maximum(seen, 1)
    errors[np.isnan(values)] = np.nan
    return _Path(level, trends, seasons, alpha, variances, errors, seasonal)
