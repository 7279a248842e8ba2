"""What a date says beside its trend: the time of day, the weekday and the time of year, where they help."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from xlnn.arrays import Floats, Ints
from xlnn.data.coding import Coding, Feature, Input
from xlnn.network.ridge import ridge

_YEAR = 365.25
_ROWS = 5_000
_MOST_OTHER_INPUTS = 300
_HARMONICS = (1, 2, 4, 6, 8, 12, 26)
_BY_CHANCE = 0.003


class Cycle(NamedTuple):
    basic: list[Feature]
    """The weekdays, or the one wave that is as long as the cycle, as a sine and a cosine."""
    harmonics: list[Feature]
    """Shorter waves, which give the cycle its shape."""


def helpful_cycles(coding: Coding, columns: list[int], x: Floats, y: Floats, order: Ints) -> list[Cycle]:
    """For the dates among the inputs `columns`. `order` shuffles the training rows `x` and `y`.

    A cycle helps if it explains more than chance would of what a line on the other inputs and the trend leaves over.
    """
    found, x, y = [], x[order[:_ROWS]], y[order[:_ROWS]]
    for column in columns:
        item = coding.inputs[column]
        if not (options := list(_options(column, item, x[:, column]))):
            continue
        # One bend of the trend for each year, so that it cannot follow the seasons.
        knots = np.linspace(item.low, item.high, int(np.clip((item.high - item.low) // _year(item), 1, 12)) + 1)
        trend = [Feature(column, "linear", knot, knots[1] - knots[0], 0.0, 1.0) for knot in knots[:-1].tolist()]
        others = Coding(coding.inputs, (*coding.features[:_MOST_OTHER_INPUTS], *trend)).apply(x)
        line = ridge(others, y, len(y))
        left = y - others @ line.weights - line.bias
        for sizes in options:
            cycle, left = _best(coding, sizes, x, left)
            found += [cycle] if cycle else []
    return found


def _year(item: Input) -> float:
    return _YEAR if item.kind == "date" else 1.0


def _options(column: int, item: Input, values: Floats) -> Iterator[list[Cycle]]:
    """For each cycle that the rows go through, and are close enough to show: that cycle, in more and more detail."""
    in_years = item.role == "time" and item.kind == "number" and item.low >= 1700 and item.high < 2100
    distinct = np.unique(values[~np.isnan(values)]) if item.kind == "date" or in_years else values[:0]
    if len(distinct) < 8:
        return
    step, span = float(np.median(np.diff(distinct))), float(np.ptp(distinct))
    times_of_day = len(np.unique((distinct % 1 * 1440).round())) if item.kind == "date" else 1
    if span >= 2 and times_of_day > 1:
        yield _waves(column, 1.0, min(times_of_day // 2, 12))
    if item.kind == "date" and span >= 13:
        weekdays = [Feature(column, "weekday", float(day)) for day in range(7)]
        # Waves over the week let each weekday have a daily shape of its own.
        weekly = _waves(column, 7.0, 26)[1:] if times_of_day > 3 else []
        yield [Cycle(weekdays, []), *(Cycle(weekdays, cycle.harmonics) for cycle in weekly)]
    if span >= 1.1 * _year(item) and step < 0.6 * _year(item):
        yield _waves(column, _year(item), round(_year(item) / step / 2))


def _waves(column: int, period: float, most: int) -> list[Cycle]:
    waves = [Feature(column, "sine", shift * period / k, period / k) for k in range(1, 27) for shift in (0, 0.25)]
    counts = sorted({min(count, most) for count in _HARMONICS})
    return [Cycle(waves[:2], waves[2 : 2 * count]) for count in counts]


def _best(coding: Coding, sizes: list[Cycle], x: Floats, left: Floats) -> tuple[Cycle | None, Floats]:
    """Of the sizes that pass an F test for some target, the best by Akaike's criterion, and what it leaves over."""
    best: tuple[float, Cycle | None, Floats] = np.inf, None, left
    before = np.maximum((left**2).sum(axis=0), 1e-300)
    for cycle in sizes:
        waves = Coding(coding.inputs, (*cycle.basic, *cycle.harmonics)).apply(x)
        waves -= waves.mean(axis=0)
        weights, _, rank, _ = np.linalg.lstsq(waves, left, rcond=1e-3)
        rest, free = left - waves @ weights, len(x) - rank - 3
        after = np.maximum((rest**2).sum(axis=0), 1e-300)
        if rank and free > rank and fdtrc(rank, free, (before / after - 1) * free / rank).min() < _BY_CHANCE:
            criterion = float(np.sum(len(x) * np.log(after) + 2 * rank))
            best = (criterion, cycle, rest) if criterion < best[0] else best
    return best[1:]
