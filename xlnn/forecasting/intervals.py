"""How far the values may lie from a forecast, going by the backtest's errors."""

import numpy as np
from scipy.special import stdtrit

from xlnn.arrays import Floats

_HALF_TRUSTED = 25
"""With so many independent errors, the backtest has half the say."""
_WIDER_THAN_THEORY, _WIDER_THAN_BACKTEST = 1.1, 1.05
"""The future holds surprises that neither the model nor the past has."""
_LEAST_GROWTH = 0.01
_STEADY_YEARS, _LATER_GROWTH = 2, 0.3
"""Further ahead, trends break more often than a history shows, and the interval widens by that power of the time."""
_YOUNG = 6


def margins(errors: Floats, deviations: Floats, counts: Floats, year: float, level: float) -> Floats:
    """(series, reach): half the width of each interval, on the series' scale. It grows with the steps ahead.

    `errors` are the backtest's, (series, origins, reach). `deviations` are those that exponential smoothing expected of
    them and, at the last origin, of the forecast, which it made from `counts` values. The backtest says by what factor
    they are out, and by what power of the steps ahead that factor changes. `year` is the steps in a year, or 0.
    """
    now, reach = deviations[:, -1], deviations.shape[2]
    if (is_young := counts < _YOUNG).any() and not is_young.all():
        # A few values say little of how much a series moves, so the others have a say.
        own = ((counts - 1) / (_YOUNG - 1)).clip(max=1)[:, None]
        now = np.sqrt(own * now**2 + (1 - own) * np.median(now[~is_young], axis=0) ** 2)
    ratios = np.abs(errors) / np.maximum(deviations, 0.5 * now[:, None])
    known = ~np.isnan(ratios) & (now[:, None] > 1e-9)
    evidence = known.any(axis=(0, 2)).sum() * known.any(axis=(1, 2)).sum() ** 0.75 / reach**0.25
    trust, cases = evidence / (evidence + _HALF_TRUSTED), known.sum(axis=(0, 1))
    ahead = np.log1p(np.arange(reach)) - np.log1p(np.arange(reach)).mean()

    growth = np.ones(reach)
    if np.count_nonzero(cases) > 2:
        sizes = np.sum(np.minimum(ratios, 10), axis=(0, 1), where=known) / np.maximum(cases, 1)
        power = np.polyfit(ahead, np.log(sizes + 1e-3), 1, w=np.sqrt(cases))[0]
        growth = np.exp(trust * np.clip(power, -0.3, 0.4) * ahead)
    factor = _WIDER_THAN_THEORY * stdtrit(np.clip(counts - 2, 2, 30), (1 + level) / 2)[:, None]
    if known.any():
        factor += trust * (_WIDER_THAN_BACKTEST * np.quantile((ratios / growth)[known], level) - factor)
    if year:
        factor = factor * np.maximum(np.arange(1, reach + 1) / year / _STEADY_YEARS, 1) ** _LATER_GROWTH
    return np.asarray(factor * np.maximum.accumulate(now * growth, axis=1) * np.exp(_LEAST_GROWTH * ahead))
