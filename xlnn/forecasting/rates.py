"""The sets of rates that exponential smoothing tries, and the gains that follow from them.

The model is the additive one of Hyndman, Koehler, Ord and Snyder (2008), with an error e at each step:

    value = level + φ·trend + season + e
    level += φ·trend + α·e        trend = φ·trend + α·β·e        season += γ·e

The first states have a prior, and a Kalman filter learns them as it goes (their chapter 12).
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats

LEADS = np.array([0, 1, 3, 7, 15, 40, 120, 400])
"""Steps between the next one and the one that is forecast. A variance at any other lead is interpolated."""
_ALPHAS = (0.02, 0.1, 0.25, 0.5, 0.8, 1.1)
# Each kind of trend has its values of α, then β, φ, and the first trend's variance over that of e.
_STEEP_TRENDS = (((0.1, 0.8), 0.0, 1.0, 5.0), ((0.02,), 0.0, 1.0, 1e4))
"""For a series that rises or falls by more than its noise at each step."""
_SLOW_TRENDS = (*_STEEP_TRENDS, (_ALPHAS, 0.0, 1.0, 0.1), (_ALPHAS, 0.08, 0.95, 0.1))
"""Those, a steady drift as in the Theta method, and a damped trend."""
_FAST_TRENDS = (
    *_STEEP_TRENDS,
    (_ALPHAS, 0.0, 1.0, 1e-4),
    (_ALPHAS[1:4], 0.01, 0.995, 0.1),
    (_ALPHAS[2:], -0.045, 0.95, 0.0),
    (_ALPHAS[2:5], -0.2, 0.8, 0.0),
)
"""Those, a slight drift, a trend that changes slowly, and two levels that go most of the way back after a shock."""
_SEASONS = (
    (0.0, 0.0, 0.0),
    (0.03, 0.15, 0.15),
    (0.1, 1.5, 1.5),
    (0.3, 5.0, 5.0),
    (0.6, 15.0, 15.0),
    (0.03, 150.0, 150.0),
    (0.03, 1e4, 1e4),
    (0.02, 2.0, 0.05),
    (0.02, 20.0, 0.3),
)
"""γ over what α leaves of an error, and the variances of the first season's smooth and rough parts over that of e."""
_VAGUE = 1e7
_MOST_KNOTS = 60
"""A longer season is a broken line through so many knots."""


class Rates(NamedTuple):
    alpha: Floats
    """(sets,), as are the next two."""
    phi: Floats
    is_seasonal: Floats
    dampings: Floats
    """The φ of each kind of trend."""
    shapes: Floats
    """(season, knots): how much each knot counts at each step of the season."""
    echoes: Floats
    """(sets, LEADS): what the errors in between add to a forecast's variance, over that of e."""
    gains: Floats
    """(first steps, states, sets). The states are the level, the trend and the knots."""
    spreads: Floats
    """(first steps, sets): the variance of an error, over that of e."""

    def at(self, step: int) -> tuple[Floats, Floats]:
        """The gains and the spreads. Later steps have those of the last season here, and a gap does not change them."""
        if step >= len(self.gains):
            step = len(self.gains) - len(self.shapes) + step % len(self.shapes)
        return self.gains[step], self.spreads[step]


@lru_cache(maxsize=4)
def rates_for(season: int, is_fast: bool) -> Rates:
    knots = min(season, _MOST_KNOTS)
    trends, seasons = _FAST_TRENDS if is_fast else _SLOW_TRENDS, _SEASONS if season > 1 else _SEASONS[:1]
    sets = [(alpha, *trend, *seasonal) for alphas, *trend in trends for alpha in alphas for seasonal in seasons]
    alpha, beta, phi, trend_variance, gamma, smooth, rough = np.array(sets).T
    gamma = gamma * (1 - 0.8 * alpha)

    distance = np.abs(np.arange(season)[:, None] * knots / season - np.arange(knots))
    shapes = np.maximum(1 - np.minimum(distance, knots - distance), 0)
    leads = np.arange(1, LEADS[-1] + 1)[:, None]
    echo = alpha * (1 + beta * np.cumsum(phi**leads, axis=0)) + gamma * (leads % season == 0)
    echoes = np.pad(np.cumsum(echo**2, axis=0), ((1, 0), (0, 0)))[LEADS].T

    turn, centre = 2 * np.pi * np.arange(knots) / knots, np.eye(knots) - 1 / knots
    alike = centre @ np.exp(2 * np.cos(turn[:, None] - turn) - 2) @ centre
    covariance = np.zeros((len(sets), knots + 2, knots + 2))
    covariance[:, 0, 0], covariance[:, 1, 1] = _VAGUE, trend_variance
    covariance[:, 2:, 2:] = smooth[:, None, None] * alike + rough[:, None, None] * centre
    gains, spreads = [], []
    for step in range(season * max(3, min(8, 400 // season), 150 // season)):
        for side in (covariance, covariance.mT):
            side[:, 1] *= phi[:, None]
            side[:, 0] += side[:, 1]
        shape = shapes[step % season]
        looks = np.concatenate([[1, 0], shape])
        shared = looks[looks > 0] @ covariance[:, looks > 0]
        spread = shared @ looks + 1
        moves = np.column_stack([alpha, alpha * beta, gamma[:, None] * shape * knots / season])
        gain = (shared + moves) / spread[:, None]
        covariance += np.stack([moves, gain], axis=2) @ np.stack([moves, -gain * spread[:, None]], axis=1)
        gains.append(gain.T)
        spreads.append(spread)
    kept = np.ascontiguousarray(gains), np.array(spreads)
    return Rates(alpha, phi, (smooth > 0) * 1.0, np.unique(phi), shapes, echoes, *kept)
