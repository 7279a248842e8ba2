"""What the calendar adds to a series: the shape of its week and of its year, and its special days."""

import numpy as np
import pandas as pd

from xlnn.arrays import Floats, Ints
from xlnn.data.splits import Folds
from xlnn.forecasting.seasons import YEAR, Seasons, about_level
from xlnn.network.ridge import ridge

ROUNDS = 3
"""Near either end the level takes in some of the season, and less with each round in which the season is taken off."""
_HARMONICS = 12
_FOLDS, _DAYS_A_BLOCK = 5, 61
_LEAST_DAYS = 60
_LEAST_ALIKE = 0.4
"""The least correlation of a year with the one before, if there is one such pair."""
_AROUND_EASTER = 60
_LIKE_OTHERS = 4.0
"""The inverse of the variance, between series, of how strongly they follow the shared season."""
_BY_CHANCE = 6.0
"""A day has no effect unless the square of its mean is so many times that mean's variance."""


def profile(values: Floats, keys: Ints) -> tuple[Floats, Floats]:
    """For each key: the mean of its values, and the share of that mean which is not chance (Efron and Morris 1975)."""
    known = ~np.isnan(values)
    size, own, values = int(keys.max()) + 1, keys[: len(values)][known], values[known]
    counts = np.bincount(own, minlength=size)
    means, used = np.bincount(own, values, size) / np.maximum(counts, 1), np.count_nonzero(counts)
    if len(values) <= used:
        return means, np.zeros(size)
    noise = np.sum((values - means[own]) ** 2) / (len(values) - used)
    signal = max(float(counts @ means**2 - used * noise) / len(values), 0)
    return means, counts * signal / (counts * signal + noise + 1e-300)


def season_shape(values: Floats, phase: Ints, seasons: Seasons) -> Floats:
    """At each `phase`, from the `values` of the first of them."""
    shape = np.zeros(len(phase))
    for _ in range(ROUNDS):
        means, shares = profile(about_level(values - shape[: len(values)], seasons) + shape[: len(values)], phase)
        shape = (means * shares)[phase]
    return shape


def waves(turns: Floats, harmonics: int) -> Floats:
    """(rows, 2 × harmonics), for a cycle of which so many `turns` have passed."""
    angles = 2 * np.pi * turns[:, None] * np.arange(1, harmonics + 1)
    return np.hstack([np.sin(angles), np.cos(angles)])


def shared_season(values: Floats, seasons: Seasons) -> Floats:
    """(series, season): the other series' mean season, as far as each follows it. `values` is (series, steps).

    A young series is taken to follow it as far as the others do.
    """
    left, season = about_level(values.T, seasons).T, seasons.last
    left = np.pad(left, ((0, 0), (0, -left.shape[1] % season)), constant_values=np.nan).reshape(len(left), -1, season)
    # A series counts for less the more it moves.
    counts, sums, squares = np.sum(~np.isnan(left), axis=1), np.nansum(left, axis=1), np.nansum(left**2, axis=(1, 2))
    variance = (squares + 0.1) / (counts.sum(axis=1) + 1)
    weights, weighted = counts / np.sqrt(variance[:, None]), sums / np.sqrt(variance[:, None])
    others = (weighted.sum(axis=0) - weighted) / np.maximum(weights.sum(axis=0) - weights, 1e-9)
    along, size = (others * sums).sum(axis=1) / variance, (others**2 * counts).sum(axis=1) / variance
    usual = np.clip(along.sum() / (size.sum() + 1), 0, 1)
    return np.asarray(others * ((along + _LIKE_OTHERS * usual) / (size + _LIKE_OTHERS)).clip(0, 3)[:, None])


def yearly_shape(values: Floats, days: Floats, year: float) -> Floats:
    """At each of `days`, from the `values` of the first of them. It is 0 unless the years are alike."""
    left = about_level(values, Seasons((round(year),)))
    rows = np.flatnonzero(~np.isnan(left))
    if len(rows) < _LEAST_DAYS or days[rows[-1]] - days[rows[0]] < 1.1 * YEAR:
        return np.zeros(len(days))
    # Weekly means, since neighbouring steps say much the same.
    weeks = ((days[rows] - days[rows[0]]) // 7).astype(int)
    counts = np.bincount(weeks)
    when, means = (np.bincount(weeks, column)[counts > 0] / counts[counts > 0] for column in (days[rows], left[rows]))
    again = when >= when[0] + YEAR
    now, before = means[again], np.interp(when[again] - YEAR, when, means)
    if now @ before <= _LEAST_ALIKE * np.sqrt(now @ now * (before @ before) / max(again.sum() / 52, 0.5)):
        return np.zeros(len(days))
    fades = np.tile(1 / np.arange(1, _HARMONICS + 1), 2)
    fold = np.unique((when - when[0]) // _DAYS_A_BLOCK, return_inverse=True)[1] % _FOLDS
    folds = Folds(fold, fold != np.unique(fold)[:, None])
    line = ridge(waves(when / YEAR, _HARMONICS) * fades, means[:, None], len(means), folds=folds)
    return np.asarray(waves(days / YEAR, _HARMONICS) * fades @ line.weights[:, 0])


def day_keys(days: Floats) -> list[Ints]:
    """Ways in which days are the same from year to year, or from month to month. The key 0 is no such day.

    They are the day of the month, the date, the nth and the last such weekday of the month, and the days from Easter.
    What comes most often is first, so that the rarer days do not share out its effect.
    """
    dates = pd.to_datetime(np.floor(days), unit="D", origin="1899-12-30")
    month, day, weekday = (np.asarray(part, np.intp) for part in (dates.month, dates.day, dates.day_of_week))
    to_end = np.asarray(dates.days_in_month, np.intp) - day
    sundays = pd.to_datetime([pd.Timestamp(year, 1, 1) + pd.offsets.Easter() for year in dates.year.unique()])
    from_easter = np.asarray((dates - sundays[pd.factorize(dates.year)[0]]).days, np.intp)
    return [
        np.where(to_end < 3, 32 + to_end, day),
        month * 32 + day,
        (month * 32 + day) * 2 + (weekday > 4),
        (month * 7 + weekday) * 5 + (day - 1) // 7,
        np.where(to_end < 7, month * 7 + weekday, 0),
        np.where(np.abs(from_easter) <= _AROUND_EASTER, from_easter + _AROUND_EASTER + 1, 0),
    ]


def special_days(left: Floats, keys: list[Ints]) -> Floats:
    """The effects of days that stood out each time that they came, such as holidays. `left` is what is unexplained."""
    known = np.flatnonzero(~np.isnan(left))
    effects = np.zeros((len(keys), len(keys[0])))
    if len(known) < _LEAST_DAYS:
        return np.zeros(len(keys[0]))
    noise = (1.48 * np.median(np.abs(left[known]))) ** 2
    for _ in range(2):
        for effect, key in zip(effects, keys, strict=True):
            rest, own, size = left[known] - (effects.sum(axis=0) - effect)[known], key[known], int(key.max()) + 1
            counts = np.bincount(own, minlength=size)
            means = np.bincount(own, rest, size) / np.maximum(counts, 1)
            scatter = (np.bincount(own, (rest - means[own]) ** 2, size) + noise) / np.maximum(counts, 1)
            chance = _BY_CHANCE * scatter / np.maximum(counts, 1)
            kept = np.where(counts > 1, np.maximum(1 - chance / (means**2 + 1e-300), 0), 0)
            kept[0] = 0
            effect[:] = (means * kept)[key]
    return np.asarray(effects.sum(axis=0))
