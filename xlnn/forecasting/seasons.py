"""The cycles that series may have: the calendar's, or else one that the values show."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from xlnn.arrays import Floats
from xlnn.forecasting.series import Series

YEAR = 365.25
_SHORT, _LONGEST = 24, 400
"""Smoothing follows a cycle of up to 24 steps by itself, and one of up to 400 once its shape is taken off."""
_LEAST_WINDOW = 13
_MOST_SEARCHED = 50
"""Without a calendar, the season is sought in so many of the fullest series."""
_BY_CHANCE = 2.5


class Seasons(NamedTuple):
    cycles: tuple[int, ...] = ()
    """In steps, shortest first: the day and the week for hours, the week for days, and the year for longer steps."""
    year: float = 0.0
    """The steps in a year, where they are days or shorter. Else 0."""

    @property
    def short(self) -> int:
        """The cycle that exponential smoothing follows, or 1."""
        return self.cycles[0] if self.cycles and self.cycles[0] <= _LONGEST else 1

    @property
    def last(self) -> int:
        """How far back "the same as last season" looks."""
        return max(self.cycles, default=1)

    @property
    def window(self) -> int:
        """The steps over which a level is taken: a season, or four weeks where a week has few steps."""
        return max(4 * self.last if self.year and self.last <= 7 else self.last, _LEAST_WINDOW) | 1

    @property
    def long(self) -> tuple[int, ...]:
        """The cycles with too many steps for exponential smoothing alone. Their shapes are learned as effects."""
        return tuple(cycle for cycle in self.cycles if cycle > _SHORT or cycle != self.short)


def calendar_seasons(series: Series) -> Seasons:
    """What is known before any value is seen."""
    if series.season is not None:
        return Seasons((series.season,) if series.season > 1 else ())
    if series.days is None:
        return Seasons()
    days, year = series.days[: series.values.shape[1]], steps_a_year(series)
    if cycles := tuple(sorted({_steps_within(days, 1), _steps_within(days, 7)} - {1})):
        return Seasons(cycles, year)
    return Seasons((round(year),) if round(year) > 1 else ())


def seasons_before(series: Series, cut: int) -> Seasons:
    """Those that the steps before `cut` go through."""
    cycles, year = calendar_seasons(series)
    if not cycles and series.season is None:
        cycles = (_repeats_after(series.values[:, :cut]),)
    return Seasons(tuple(cycle for cycle in cycles if 1 < cycle < cut), year if cut > 1.1 * year else 0.0)


def steps_a_year(series: Series) -> float:
    """0 if the steps have no dates."""
    last = series.values.shape[1] - 1
    return 0.0 if series.days is None else YEAR * last / float(series.days[last] - series.days[0])


def about_level(values: Floats, seasons: Seasons) -> Floats:
    """Along the first axis: each value less the mean of its neighbours."""
    # At either end the neighbours are on one side, so the trend is taken off first.
    rises = values[seasons.last :] - values[: -seasons.last]
    slope = np.nansum(rises, axis=0) / np.maximum(np.sum(~np.isnan(rises), axis=0), 1) / seasons.last
    flat = values - np.multiply.outer(np.arange(len(values)), slope)
    return np.asarray(flat - _local_mean(flat, seasons.window))


def _local_mean(values: Floats, window: int) -> Floats:
    """Along the first axis, of the values that are there."""
    known = ~np.isnan(values)
    total = uniform_filter1d(np.where(known, values, 0), window, axis=0, mode="constant")
    return np.asarray(total / np.maximum(uniform_filter1d(known * 1.0, window, axis=0, mode="constant"), 0.5 / window))


def _steps_within(days: Floats, length: float) -> int:
    """The usual number of steps in so many days, or 1 if they do not last so long."""
    ends = np.searchsorted(days, days + length - 1e-6)
    counts = (ends - np.arange(len(days)))[ends < len(days)]
    return int(np.bincount(counts).argmax()) if len(counts) else 1


def _repeats_after(values: Floats) -> int:
    """The lag after which the values clearly come back to where they were, or 1.

    Without a season, values lie further apart the longer the lag. With one, the distance falls again at its length.
    """
    recent = values[:, -10 * _LONGEST :]
    recent = recent[np.argsort(np.isnan(recent).sum(axis=1), kind="stable")[:_MOST_SEARCHED]]
    lags = np.arange(1, min(recent.shape[1] // 2, _LONGEST) + 1)
    distances, counts = np.zeros((2, len(lags), len(recent)))
    for lag in lags:
        changes = recent[:, lag:] - recent[:, :-lag]
        counts[lag - 1] = np.sum(~np.isnan(changes), axis=1)
        trend = np.nansum(changes, axis=1) / np.maximum(counts[lag - 1], 1)
        distances[lag - 1] = np.nansum(np.abs(changes - trend[:, None]), axis=1) / np.maximum(counts[lag - 1] - 1, 1)
    rounding = 1e-9 * np.abs(np.nan_to_num(recent)).mean(axis=1)
    varies = (counts > 1).all(axis=0) & (distances.sum(axis=0) > rounding)
    if len(lags) < 2 or not varies.any():
        return 1
    distance = (distances[:, varies] / distances[:, varies].mean(axis=0)).mean(axis=1) + 1e-3
    # Against the usual distance at shorter lags, in standard errors. A wandering series has about one case a turn.
    fall = np.log(np.cumsum(distance)[:-1] / lags[:-1] / distance[1:])
    cases = counts[1:, varies].sum(axis=1)
    wanders = 1 - np.minimum(distance[0] / distance[1:], 1)
    is_clear = fall * np.sqrt(cases / (1 + wanders * lags[1:])) > _BY_CHANCE
    if not is_clear.any():
        return 1
    first = lags[1:][is_clear & (distance[1:] <= 1.25 * distance[1:][is_clear].min())][0]
    # A smooth season fits almost as well a step sooner or later, but not when that is repeated.
    near = [lag for lag in range(first, round(1.15 * first) + 1) if lag <= len(lags)]
    turns = np.arange(1, len(lags) // near[-1] + 1)
    return min(near, key=lambda lag: float(distance[lag * turns - 1].mean()))
