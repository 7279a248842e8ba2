"""What the drivers, the calendar and the other series say of each step. Exponential smoothing follows what is left."""

from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.forecasting.drivers import Drivers
from xlnn.forecasting.learner import FOLDS, LEAST_ROWS, Effort, learn, some_steps
from xlnn.forecasting.profiles import day_keys, season_shape, shared_season, special_days, waves, yearly_shape
from xlnn.forecasting.seasons import YEAR, Seasons, about_level
from xlnn.forecasting.series import Series

_LEAST_TO_SHARE = 3
_NOTABLE = 0.25
"""A season is named to the user if its shape has this share of the deviation of what is left."""


class Effects(NamedTuple):
    added: Floats
    """(series, steps + horizon)"""
    seasons: tuple[float, ...] = ()
    """The long seasons that were found."""


def effects(
    series: Series, known: Floats, seasons: Seasons, drivers: Drivers, effort: Effort, rng: np.random.Generator
) -> Effects:
    """Learned from `known`: the values of the first steps, on their scale."""
    (count, cut), added = known.shape, drivers.lines(known)
    if seasons.cycles and np.count_nonzero(~np.isnan(known).all(axis=1)) >= _LEAST_TO_SHARE:
        added += shared_season(known - added[:, :cut], seasons)[:, np.arange(added.shape[1]) % seasons.last]
    if not (series.drivers or seasons.long or seasons.year):
        return Effects(added)

    calendar = _Calendar(series.days, seasons, added.shape[1])
    usual, left = np.zeros_like(added), np.empty_like(known)
    for one in range(count):
        shapes, usual[one], left[one] = calendar.shapes(known[one] - added[one, :cut])
        added[one] += shapes

    def columns(one: int) -> Floats:
        return np.column_stack([added[one], usual[one], *calendar.waves, *drivers.columns(one)])

    rows = some_steps(left, effort.rows, rng)
    if sum(map(len, rows)) >= LEAST_ROWS:
        x = np.vstack([columns(one)[own] for one, own in enumerate(rows)])
        y = np.concatenate([left[one, own] for one, own in enumerate(rows)])
        block = max(min(seasons.window, cut // (2 * FOLDS)), 1)
        predict = learn(x, y, np.concatenate(rows) // block % FOLDS, effort, rng)
        for one in range(count):
            added[one] += predict(columns(one))
    return Effects(added, tuple(length for length, times in calendar.found.items() if times >= count / 4))


class _Calendar:
    def __init__(self, days: Floats | None, seasons: Seasons, steps: int) -> None:
        self.seasons, self.steps = seasons, np.arange(steps)
        self.days = days if seasons.year else None
        self.keys = day_keys(self.days) if self.days is not None and seasons.last <= 7 else []
        self.waves = [waves(self.steps / cycle, min(cycle // 2, 4)) for cycle in seasons.cycles]
        if self.days is not None:
            self.waves.append(waves(self.days / YEAR, 2))
        self.found: dict[float, int] = {}
        """In how many series each season was notable."""

    def shapes(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """What the calendar adds to one series, the short season apart from that, and what is left about the level.

        The short season stays apart because exponential smoothing follows it, and lets it change.
        """
        shapes: dict[float, Floats] = {}
        for cycle in self.seasons.cycles:
            shapes[cycle] = season_shape(values, self.steps % cycle, self.seasons)
            values = values - shapes[cycle][: len(values)]
        special = special_days(about_level(values, self.seasons), self.keys) if self.keys else np.zeros(len(self.steps))
        values = values - special[: len(values)]
        if self.days is not None:
            shapes[self.seasons.year] = yearly_shape(values, self.days, self.seasons.year)
            values = values - shapes[self.seasons.year][: len(values)]
        short = np.zeros(len(self.steps))
        if self.seasons.short not in self.seasons.long:
            short = shapes.pop(self.seasons.short, short)
        left = about_level(values, self.seasons)
        noise = np.sqrt(np.nansum(left**2) / (np.sum(~np.isnan(left)) + 1))
        for length, shape in shapes.items():
            self.found[length] = self.found.get(length, 0) + int(shape.std() > _NOTABLE * noise + 1e-9)
        return special + sum(shapes.values()), short, left
