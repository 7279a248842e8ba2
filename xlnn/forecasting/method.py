"""From series to their forecast."""

import numpy as np

from xlnn.arrays import Floats
from xlnn.forecasting.series import Backtest, Choices, Errors, Forecast, Series
from xlnn.progress import Progress, quiet

_ORIGINS = 12


def forecast(
    series: Series, level: float = 0.9, seed: int = 0, effort: str = "standard", progress: Progress = quiet
) -> Forecast:
    """`level` is the share of values that the intervals should hold."""
    values, horizon = series.values, series.horizon
    steps = values.shape[1]
    season = series.season or (1 if series.days is None else round(365.25 / np.diff(series.days).mean()))
    season = season if 1 < season <= steps // 2 else 1
    origins = range(max(steps - _ORIGINS, season, 2), steps)
    padded = np.pad(values, ((0, 0), (0, horizon)), constant_values=np.nan)
    actual = np.stack([padded[:, origin : origin + horizon] for origin in origins], axis=1)
    parts = np.stack([_parts(values[:, :origin], season, horizon) for origin in origins], axis=2)
    misses = np.abs(np.stack([parts.mean(axis=0), *parts]) - actual)
    known = ~np.isnan(misses).any(axis=0)

    def errors(axes: tuple[int, ...]) -> Errors:
        cases = known.sum(axis=axes)
        xlnn, last, smooth = (
            np.where(known, miss, 0).sum(axis=axes) / np.where(cases, cases, np.nan) for miss in misses
        )
        return Errors(xlnn, last, smooth, cases)

    backtest = Backtest(len(origins), errors((0, 1)), errors((1, 2)), errors((0, 1, 2)))
    prediction = _parts(values, season, horizon).mean(axis=0)
    width = np.quantile(misses[0][known], level) * np.linspace(1, 1.5, horizon)
    weights = {"last season": 0.5, "exponential smoothing": 0.5}
    choices = Choices((season,) if season > 1 else (), season, (), 0.0, weights)
    return Forecast(prediction, prediction - width, prediction + width, backtest, choices)


def _parts(values: Floats, season: int, horizon: int) -> Floats:
    """(2, series, horizon): the same as last season, and the smoothed level."""
    level, last = np.full(len(values), np.nan), np.full((len(values), season), np.nan)
    for step, value in enumerate(values.T):
        level = np.where(np.isnan(level), value, level + 0.3 * np.nan_to_num(value - level))
        last[:, step % season] = np.where(np.isnan(value), last[:, step % season], value)
    same = last[:, (values.shape[1] + np.arange(horizon)) % season]
    return np.stack([np.where(np.isnan(same), level[:, None], same), np.repeat(level[:, None], horizon, axis=1)])
