"""The search for the row of least cost within limits: differential evolution over all inputs, then SLSQP on numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, differential_evolution, minimize

from xlnn.arrays import Bools, Floats

_POPULATION, _GENERATIONS = 80, 80
_POLISHED = 3
"""Of the starting rows, beside the best that evolution finds."""
_PENALTY = 30.0
_STEP, _MARGIN, _EQUAL = 1e-6, 1e-8, 1e-7
_WORTH_ROUNDING, _WORTH_MISSING = 2e-3, 2e-5
"""The cost that a rounder answer may add: to the highest or lowest value, and to the distance from a given one."""
_ROUNDINGS = 200
_MOST_MOVES, _MOST_STEPS = 20, 300


class Rating(NamedTuple):
    """Of some rows, all in units in which 1 is much."""

    cost: Floats
    """(rows,), with NaN where there is none."""
    excess: Floats
    """(rows, some): each must be zero or less."""
    difference: Floats
    """(rows, some): each must be zero."""

    @property
    def miss(self) -> Floats:
        """Zero for a row that keeps to every limit."""
        misses = np.hstack([self.excess, np.abs(self.difference) - _EQUAL, 0 * self.cost[:, None]])
        return np.asarray(np.nan_to_num(misses, nan=1e3).clip(0, 1e3).sum(axis=1))

    @property
    def energy(self) -> Floats:
        return np.asarray(np.nan_to_num(self.cost) + _PENALTY * self.miss)

    @property
    def order(self) -> np.ndarray:
        """The best row first. One within the limits beats any that is not."""
        return np.lexsort((self.cost, self.miss))


@dataclass(frozen=True)
class Space:
    """Each is (inputs,). An input whose `low` is its `high` is fixed."""

    low: Floats
    high: Floats
    is_whole: Bools
    is_category: Bools

    @property
    def is_free(self) -> Bools:
        return self.low < self.high


class RowSearch:
    """`rate` takes (rows, inputs). With `aims_at_zero`, the cost is a distance, which SLSQP takes squared."""

    def __init__(self, rate: Callable[[Floats], Rating], space: Space, aims_at_zero: bool) -> None:
        self._rate, self._space, self._power = rate, space, 2 if aims_at_zero else 1

    def best(self, starts: Floats, rng: np.random.Generator) -> Floats:
        """A row that is no worse than any of the `starts`. It misses the limits only if no row was found within."""
        rating = self._rate(starts)
        own, promising = starts[rating.order[0]], starts[np.argsort(rating.energy, kind="stable")]
        if not self._space.is_free.any():
            return np.asarray(own)
        promising = promising.clip(self._space.low, self._space.high)
        found = [self._refined(row) for row in (self._evolved(promising, rng), *promising[:_POLISHED])]
        return self._rounded(self._first(np.array([own, *found])), own, rng)

    def _first(self, rows: Floats) -> Floats:
        return np.asarray(rows[self._rate(rows).order[0]])

    def _evolved(self, starts: Floats, rng: np.random.Generator) -> Floats:
        """Half of the first generation are the best starts, and the rest are any."""
        space, free = self._space, self._space.is_free
        population = np.vstack([starts[: _POPULATION // 2], rng.choice(starts, _POPULATION // 2)])[:, free]

        def rows(columns: Floats) -> Floats:
            full = np.tile(space.low, (columns.shape[1], 1))
            full[:, free] = columns.T
            return full

        def energies(columns: Floats) -> Any:
            return self._rate(rows(columns)).energy

        result = differential_evolution(
            energies,
            Bounds(space.low[free], space.high[free]),
            strategy="currenttobest1bin",
            maxiter=_GENERATIONS,
            tol=0,
            atol=1e-4,
            recombination=0.9,
            rng=rng,
            polish=False,
            init=population,
            updating="deferred",
            integrality=space.is_whole[free],
            vectorized=True,
        )
        return np.asarray(rows(result.x[:, None])[0])

    def _refined(self, start: Floats) -> Floats:
        """Whole numbers move freely at first. Then they are rounded and moved by steps, and the others follow."""
        space = self._space
        numbers = space.is_free & ~space.is_category
        row = self._polished(start, numbers)
        if (space.is_whole & space.is_free).any():
            row = self._stepped(np.where(space.is_whole & space.is_free, row.round(), row))
            row = self._first(np.array([row, self._polished(row, numbers & ~space.is_whole)]))
        # SLSQP cannot see a limit that is a step, so the best row on the way there may be better than its last.
        way = start + np.linspace(0, 1, 32)[:, None] * np.where(numbers, row - start, 0)
        way = np.where(space.is_whole & space.is_free, way.round(), way).clip(space.low, space.high)
        return self._first(np.vstack([row, way]))

    def _polished(self, start: Floats, moves: Bools) -> Floats:
        if not moves.any():
            return start
        low, high = self._space.low[moves], self._space.high[moves]

        def rows(shares: Floats) -> Floats:
            full = np.tile(start, (len(shares), 1))
            full[:, moves] = low + shares * (high - low)
            return full

        @lru_cache(maxsize=1)
        def measured(point: tuple[float, ...]) -> list[tuple[Floats, Floats]]:
            """The values and slopes of the cost and of the two kinds of limit, from one pass through the model."""
            steps = np.where(np.array(point) > 0.5, -_STEP, _STEP)
            cost, excess, difference = self._rate(rows(np.vstack([point, point + np.diag(steps)])))
            parts = map(np.nan_to_num, (cost[:, None] ** self._power, -excess - _MARGIN, difference))
            return [(part[0], (part[1:] - part[0]).T / steps) for part in parts]

        first = ((start[moves] - low) / (high - low)).clip(0, 1)

        def limits(kind: str, at: int) -> dict[str, object]:
            """Without those that these inputs cannot change, which would stop SLSQP at once."""
            values, slopes = measured(tuple(first))[at]
            live = slopes.any(axis=1) | ((values > 0) & (kind == "ineq"))
            return {
                "type": kind,
                "fun": lambda point: measured(tuple(point))[at][0][live],
                "jac": lambda point: measured(tuple(point))[at][1][live],
            }

        result = minimize(  # type: ignore[call-overload]
            lambda point: measured(tuple(point))[0][0][0],
            first,
            jac=lambda point: measured(tuple(point))[0][1][0],
            method="SLSQP",
            bounds=[(0, 1)] * len(first),
            constraints=[limits("ineq", 1), limits("eq", 2)],
            options={"maxiter": 40, "ftol": 1e-9**self._power},
        )
        return np.asarray(rows(np.nan_to_num(result.x)[None])[0].clip(self._space.low, self._space.high))

    def _stepped(self, row: Floats) -> Floats:
        """Moves one or two whole numbers by one, or a category to another level, for as long as that helps."""
        space = self._space
        ones = np.eye(len(row))[space.is_free & space.is_whole & ~space.is_category]
        ones = np.vstack([np.zeros(len(row)), ones, -ones])
        steps = (ones[: max(1, _MOST_STEPS // len(ones)), None] + ones).reshape(-1, len(row))
        for _ in range(_MOST_MOVES):
            near = [(row + steps).clip(space.low, space.high)]
            for column in np.flatnonzero(space.is_free & space.is_category):
                levels = np.arange(space.low[column], space.high[column] + 1)
                near.append(np.where(np.arange(len(row)) == column, levels[:, None], row))
            rows = np.vstack(near)
            if not (best := int(self._rate(rows).energy.argmin())):
                break
            row = rows[best]
        return row

    def _rounded(self, row: Floats, rival: Floats, rng: np.random.Generator) -> Floats:
        """With as few digits as keep it within the limits, about as good, and no worse than the rival.

        The best row lies on its limits, so each number is tried rounded up and rounded down.
        """
        if np.array_equal(row, rival):
            return row
        space, rating = self._space, self._rate(np.array([row, rival]))
        most = rating.cost[0] + (_WORTH_ROUNDING if self._power == 1 else _WORTH_MISSING)
        most = most if rating.miss[1] else min(most, rating.cost[1])
        sizes = np.floor(np.log10(np.where(space.is_free, space.high - space.low, 1)))
        for digits in range(2, 10):
            power = 10.0 ** np.clip(digits - sizes, 0, 300)
            shifts = np.vstack([np.zeros(len(row)), rng.uniform(-0.5, 0.5, (_ROUNDINGS, len(row)))])
            rounded = (np.round(row * power + shifts) / power).clip(space.low, space.high)
            rows = np.where(space.is_free & ~space.is_whole, rounded, row)
            rating = self._rate(rows)
            if len(good := np.flatnonzero((rating.miss == 0) & (rating.cost <= most))):
                return np.asarray(rows[good[0]])
        return row
