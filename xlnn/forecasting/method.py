"""From series to their forecast. docs/forecast-method.md describes the method."""

import numpy as np
from threadpoolctl import threadpool_limits

from xlnn.forecasting.backtest import Trials, run_trials, summary
from xlnn.forecasting.intervals import margins
from xlnn.forecasting.learner import EFFORTS
from xlnn.forecasting.parts import LAST_SEASON, NETWORKS, SMOOTHING, WITH_EFFECTS
from xlnn.forecasting.seasons import steps_a_year
from xlnn.forecasting.series import Forecast, Series
from xlnn.progress import Progress, quiet


def forecast(
    series: Series, level: float = 0.9, seed: int = 0, effort: str = "standard", progress: Progress = quiet
) -> Forecast:
    """`level` is the share of values that the intervals should hold."""
    with threadpool_limits(1):
        trials = run_trials(series, EFFORTS[effort], seed, progress)
    scale, combined, each = trials.final.scale, trials.combined, np.arange(len(series.values))[:, None]
    scaled = scale.forward(combined, each[:, None])
    errors, counts = scale.forward(trials.actual, each[:, None]) - scaled, np.sum(~np.isnan(series.values), axis=1)
    margin = margins(errors, trials.deviation, counts, steps_a_year(series), level)
    lower, upper = (scale.back(scaled[:, -1] + side * margin, each)[:, : series.horizon] for side in (-1, 1))
    prediction = combined[:, -1, : series.horizon]
    paths = np.array([prediction, np.minimum(lower, prediction), np.maximum(upper, prediction)])
    prediction, lower, upper = paths if series.ends is None else paths.clip(*series.ends.T[..., None])
    choices = trials.final.choices._replace(weights=_named_weights(trials, bool(series.drivers)))
    return Forecast(prediction, lower, upper, summary(trials, series.horizon), choices)


def _named_weights(trials: Trials, has_drivers: bool) -> dict[str, float]:
    """A part that changed nothing gives its weight to the one that it was made from."""
    names = {
        LAST_SEASON: "last season" if trials.final.choices.last_season > 1 else "the last value",
        SMOOTHING: "exponential smoothing",
        WITH_EFFECTS: "smoothing with the drivers" if has_drivers else "smoothing with seasonal shapes",
        NETWORKS: "neural networks",
    }
    weights: dict[str, float] = {}
    for part, weight in enumerate(trials.weights[-1].tolist()):
        if part > SMOOTHING and np.array_equal(trials.parts[:, -1, :, part], trials.parts[:, -1, :, part - 1]):
            names[part] = names[part - 1]
        weights[names[part]] = weights.get(names[part], 0) + weight
    return weights
