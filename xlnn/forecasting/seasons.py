"""The cycles that series may have: the calendar's, or else one that the values show."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from xlnn.arrays import Floats
from xlnn.forecasting.series import Series

YEAR = 365.25
_SHORT, _LONGEST = 24, 400
_LEAST_WINDOW = 13
_BY_CHANCE = 3.5
"""In standard errors of an autocorrelation."""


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
    return np.asarray(flat - local_mean(flat, seasons.window))


def local_mean(values: Floats, window: int) -> Floats:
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
    """The shortest lag at which the changes' autocorrelation has a clear peak, about as high as any. 1 for none."""
    recent = values[:, -10 * _LONGEST :].T
    longest = min(len(recent) // 2, _LONGEST)
    if longest < 2:
        return 1
    found = []
    # Differences show a short or jagged cycle best, and distances from the local mean a long and smooth one.
    for changes in (np.diff(recent, axis=0), recent - local_mean(recent, longest | 1)):
        changes = np.nan_to_num(changes - local_mean(changes, len(recent) | 1))
        changes = changes / np.maximum(np.abs(changes).max(axis=0), 1e-300)
        power = (np.abs(np.fft.rfft(changes, 2 * len(recent), axis=0)) ** 2).sum(axis=1)
        sums = np.fft.irfft(power)[: longest + 2]
        correlation = sums / max(sums[0], 1e-300)
        lags = np.arange(2, longest + 1)
        rise = correlation - np.maximum(np.minimum.accumulate(correlation), 0)
        is_peak = (correlation[lags] > correlation[lags - 1]) & (correlation[lags] >= correlation[lags + 1])
        least = min(_BY_CHANCE / np.sqrt(np.count_nonzero(changes) + 1), 0.45)
        found += [(float(rise[lag]), int(lag)) for lag in lags[is_peak] if rise[lag] > max(least, 0.15)]
    return min((lag for height, lag in found if height > 0.85 * max(found)[0]), default=1)
