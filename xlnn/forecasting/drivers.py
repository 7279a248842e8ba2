"""Drivers as columns, and their effects as broken lines.

These are learned from each value's distance to the mean of its neighbours, so that a level which wanders is not put
down to a driver that happens to wander with it.
"""

from typing import NamedTuple

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.forecasting.profiles import ROUNDS, profile
from xlnn.forecasting.seasons import Seasons, about_level
from xlnn.forecasting.series import Driver, Series
from xlnn.network.ridge import ridge

_MOST_LEVELS = 30
_KNOTS = (0.2, 0.5, 0.8, 0.95)
_LEAST_FOR_A_LINE, _LEAST_FOR_BENDS = 6, 60
_LEAST_FOR_LOGARITHM = 0.2
_LASTING = 0.6
"""A driver's changes last if it has less than this share of its variance about its level."""
_EARLIER, _BEND = 0.2, 0.7
"""Smaller columns get smaller effects from a ridge regression, unless the values insist."""


class _Coding:
    """A driver as columns of about unit size."""

    def __init__(self, driver: Driver, cut: int) -> None:
        self.values, self.knots, self.range = driver.values, np.zeros(0), (0.0, 0.0)
        self.levels: Floats | None = None
        past = driver.values[:, :cut]
        if driver.is_category:
            levels, counts = np.unique(past[~np.isnan(past)], return_counts=True)
            self.levels = levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
            return
        counts = np.count_nonzero(~np.isnan(past), axis=1)[:, None]
        means = np.nansum(past, axis=1, keepdims=True) / np.maximum(counts, 1)
        filled = np.where(np.isnan(self.values), means, self.values)
        if is_relative := not (past <= 0).any():
            # A price counts against the series' own usual price, and where it stays clear of 0, in percentages.
            filled = np.where(counts, filled / np.where(counts, means, 1), 1)
            if not (filled[:, :cut] < _LEAST_FOR_LOGARITHM).any():
                filled = np.log(np.maximum(filled, _LEAST_FOR_LOGARITHM / 2))
        seen = filled[:, :cut][~np.isnan(past)]
        if not len(seen) or np.ptp(seen) <= 1e-9 * max(np.abs(seen).max(), is_relative):
            self.values = np.zeros_like(filled)
            return
        filled = filled.clip(seen.min() - np.ptp(seen), seen.max() + np.ptp(seen))
        self.values, seen = (filled - seen.mean()) / seen.std(), (seen - seen.mean()) / seen.std()
        if len(seen) >= _LEAST_FOR_BENDS:
            knots = np.unique(np.quantile(seen, _KNOTS, method="lower"))
            self.range = float(seen.min()), float(seen.max())
            self.knots = knots[(knots > seen.min()) & (knots < seen.max())]

    def plain(self, series: int) -> Floats:
        """(steps + horizon, columns). A number is there as it is now, and as it was a step before."""
        values = self.values[series]
        if self.levels is not None:
            return np.where(values[:, None] == self.levels, 2.0, 0.0)
        earlier = np.concatenate([values[:1], values[:-1]])
        return np.column_stack([values, _EARLIER * earlier])

    def bent(self, series: int) -> Floats:
        """With a bend at each knot. Beyond the past values only the straight line goes on."""
        beyond = (self.values[series].clip(*self.range)[:, None] - self.knots) * np.where(self.knots < 0, -1, 1)
        return np.hstack([self.plain(series), _BEND * np.maximum(beyond, 0)])


class _Moves(NamedTuple):
    """One series about its level. The arrays are (values, columns + 1): the drivers' columns, and then the value."""

    left: Floats
    means: Floats
    """Of all the rows at the same point of the season."""
    phase: Ints
    """(values,)"""
    is_lasting: Bools
    """About its level, a price that rises each January looks like a season, but it has no claim on that season."""

    def without_season(self, guess: Floats) -> Floats:
        """Less the share of the means that a season of random effects calls for (Fuller and Battese 1973)."""
        taken = 1 - np.sqrt(1 - profile(self.left[:, -1] - self.left[:, :-1] @ guess, self.phase)[1])
        return np.asarray(self.left - self.means * np.where(self.is_lasting, 1, taken[self.phase, None]))


class Drivers:
    """All the drivers, coded by their steps before a cut."""

    def __init__(self, series: Series, cut: int, seasons: Seasons, most: int, rng: np.random.Generator) -> None:
        self.codings = [_Coding(driver, cut) for driver in series.drivers]
        self.phase = np.arange(series.values.shape[1] + series.horizon) % seasons.last
        self.seasons, self.most, self.rng = seasons, most, rng

    def columns(self, series: int) -> list[Floats]:
        return [coding.plain(series) for coding in self.codings]

    def lines(self, known: Floats) -> Floats:
        """(series, steps + horizon): one ridge regression for all the series, and one for how each differs from it."""
        found = np.zeros((len(known), len(self.phase)))
        if not self.codings:
            return found
        counts = np.count_nonzero(~np.isnan(known), axis=1)
        order = self.rng.permutation(len(known))
        some = order[np.cumsum(counts[order]) - counts[order] < self.most]
        moves = {one: self._moves(one, known[one]) for one in some.tolist() if counts[one]}
        if not moves:
            return found
        # How strong the season is shows only once the drivers' effects are roughly known.
        shared = np.zeros(self._bent(0).shape[1])
        for _ in range(2):
            shared = _weights(np.vstack([its.without_season(shared) for its in moves.values()]))
        for one, values in enumerate(known):
            own = shared
            if len(known) > 1 and counts[one]:
                rows = (moves.get(one) or self._moves(one, values)).without_season(shared)
                rows[:, -1] -= rows[:, :-1] @ shared
                own = shared + _weights(rows)
            found[one] = self._bent(one) @ own
        return found

    def _bent(self, series: int) -> Floats:
        return np.hstack([coding.bent(series) for coding in self.codings])

    def _moves(self, series: int, values: Floats) -> _Moves:
        known, phase = ~np.isnan(values), self.phase[: len(values)]
        both = np.where(known[:, None], np.column_stack([self._bent(series)[: len(values)], values]), np.nan)
        counts, means = np.bincount(phase, known)[phase, None], np.zeros_like(both)
        for _ in range(ROUNDS):
            left = about_level(both - means, self.seasons) + means
            sums = np.zeros((self.seasons.last, both.shape[1]))
            np.add.at(sums, phase[known], left[known])
            means = sums[phase] / np.maximum(counts, 1)
        is_lasting = left[known].var(axis=0) < _LASTING * both[known].var(axis=0)
        is_lasting[-1] = False
        return _Moves(left[known], means[known], phase[known], is_lasting & (counts[known] > 1))


def _weights(rows: Floats) -> Floats:
    """Of the other columns, for the last one."""
    if len(rows) < _LEAST_FOR_A_LINE or np.abs(rows[:, :-1]).max(initial=0) < 1e-9:
        return np.zeros(rows.shape[1] - 1)
    # With few rows for each column, leaving one out flatters a small penalty, since each holds some of its neighbours.
    penalties = np.geomspace(10 * (rows.shape[1] / len(rows)) ** 2, 100 * len(rows), 21)
    return np.asarray(ridge(rows[:, :-1], rows[:, -1:], len(rows), penalties=penalties).weights[:, 0])
