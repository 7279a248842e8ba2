"""Networks that correct exponential smoothing from past values. They learn from all the series together."""

from itertools import product

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.forecasting.learner import FOLDS, LEAST_ROWS, Effort, learn
from xlnn.forecasting.seasons import Seasons
from xlnn.forecasting.smoothing import Cases, Smoothed

_RECENT = (1, 2, 3)
_SEASONS_BACK = (1, 2, 3)
_LEAST_CYCLES = 8
_CASES_AT_ONCE = 100_000


def looked_back_on(seasons: Seasons, cut: int) -> Seasons:
    """Without the cycles whose shape was learned from so few turns that what it leaves of one turn betrays the next."""
    rare = [cycle for cycle in seasons.long if cut < _LEAST_CYCLES * cycle]
    return Seasons(tuple(cycle for cycle in seasons.cycles if cycle not in rare))


def lags(seasons: Seasons) -> tuple[int, ...]:
    """Those that a forecast of the next step looks at one by one."""
    return tuple(sorted({*_RECENT, *(cycle * back for cycle in seasons.cycles for back in _SEASONS_BACK)}))


def lessons(known: Floats, seasons: Seasons, reach: int, most: int, rng: np.random.Generator) -> Cases:
    """Cases to learn from, whose outcomes are among the `known` values (series, steps)."""
    is_known = ~np.isnan(known)
    may_start = np.cumsum(is_known, axis=1) >= _least_age(seasons)
    series, last = np.nonzero(may_start)
    drawn = rng.choice(len(series) * reach, min(most, len(series) * reach), replace=False)
    cases = Cases(series[drawn // reach], last[drawn // reach] + 1, drawn % reach)
    cases = cases.take(cases.step < known.shape[1])
    return cases.take(is_known[cases.series, cases.step])


def corrections(
    values: Floats,
    seasons: Seasons,
    cases: Cases,
    smoothed: Smoothed,
    taught: int,
    effort: Effort,
    rng: np.random.Generator,
) -> Floats:
    """What to add to the smoothed forecast of each case after the first `taught`, which are the lessons."""
    if taught < LEAST_ROWS:
        return np.zeros(len(cases.series) - taught)
    past, first = _Past(values, seasons, cases, smoothed), np.arange(taught)
    step = cases.step[first]
    miss = (values[cases.series[first], step] - smoothed.forecast[first]) / smoothed.deviation[first]
    fold = np.searchsorted(np.quantile(step, np.arange(1, FOLDS) / FOLDS), step)
    predict = learn(past.columns(first), np.arcsinh(miss.clip(-20, 20)), fold, effort, rng)
    asked = np.arange(taught, len(cases.series))
    found = [predict(past.columns(block)) for block in np.array_split(asked, 1 + len(asked) // _CASES_AT_ONCE)]
    is_grown = past.counts[cases.series[asked], cases.origin[asked]] >= _least_age(seasons)
    return np.where(is_grown, np.sinh(np.concatenate(found).clip(-2.5, 2.5)) * smoothed.deviation[asked], 0)


def _least_age(seasons: Seasons) -> int:
    return max(seasons.short, len(_RECENT)) + 1


class _Past:
    """What each case knows of its series, as columns in units of its forecast's deviation."""

    def __init__(self, values: Floats, seasons: Seasons, cases: Cases, smoothed: Smoothed) -> None:
        self.values, self.seasons, self.cases, self.smoothed = values, seasons, cases, smoothed
        self.forecast = smoothed.forecast
        sums = np.cumsum([~np.isnan(values), np.nan_to_num(values), np.nan_to_num(smoothed.errors)], axis=2)
        self.counts, self.sums, self.error_sums = np.pad(sums, ((0, 0), (0, 0), (1, 0)))

    def columns(self, which: Ints) -> Floats:
        (series, origin, ahead), smoothed, forecast = self.cases.take(which), self.smoothed, self.forecast[which]
        level, deviation, short = smoothed.level[which], smoothed.deviation[which], self.seasons.short

        def at(table: Floats, step: Ints) -> Floats:
            return np.where((step >= 0) & (step < origin), table[series, step.clip(0, table.shape[1] - 1)], np.nan)

        def mean(sums: Floats, steps: int) -> Floats:
            start = np.maximum(origin - steps, 0)
            count = self.counts[series, origin] - self.counts[series, start]
            return np.asarray((sums[series, origin] - sums[series, start]) / np.where(count, count, np.nan))

        cycle = short if short > 1 else 4
        recent = [at(smoothed.errors, origin - lag) for lag in _RECENT]
        recent += [mean(self.error_sums, steps) for steps in (max(cycle // 2, 4), 2 * cycle)]
        fading = [errors / (1 + ahead) for errors in recent[:2]]
        found = [smoothed.trend[which], smoothed.season[which], *recent, *fading]
        found += [mean(self.sums, cycle * count) - level for count in (1, 2, 4, 8, 28)]
        for length, back in product(self.seasons.cycles, _SEASONS_BACK):
            same = origin + ahead - length * (ahead // length + back)
            found += [at(self.values, same) - forecast, at(smoothed.errors, same)]
            if back == 1:
                found += [at(self.values, same + side) - forecast for side in (-1, 1)]
                found.append(at(self.values, origin - 1) - at(self.values, origin - 1 - length))
        plain = [np.log1p(ahead), 1 / (1 + ahead), smoothed.alpha[which]]
        if len(self.values) > 1:
            plain += [np.log(deviation + 1e-3), np.log1p(self.counts[series, origin])]
        softened = np.arcsinh(np.column_stack(found) / deviation[:, None] / 2)
        return np.column_stack([np.nan_to_num(softened), *plain])
