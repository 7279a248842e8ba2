"""How the errors grow over time: towards the latest rows, and with the distance from the last row learned from."""

from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.coding import Coding, Feature

_BEND = 0.25
"""The growth is even up to this share of the longest horizon that was tried, and a power of the horizon beyond."""
_POWERS = 0.1, 0.8
_MOST_GROWTH = 1.2
"""Of the logarithm of the errors' size, from the first of their times to the last."""


class Growth(NamedTuple):
    """The logarithm of a spread gains `power` times the coded horizon."""

    power: float
    past: Floats
    """That gain for each out-of-fold error, less what the error would have been larger by at the last time."""


def horizon_feature(coding: Coding, ahead: Floats) -> Feature | None:
    """0 up to the last training time, and growing slowly from there. None if the time is not an input."""
    for column, item in enumerate(coding.inputs):
        if item.role == "time":
            return Feature(column, "asinh", item.high, _BEND * float(ahead.max()), low=0.0)
    return None


def growth(scores: Floats, time: Floats, ahead: Floats, knows_horizon: bool) -> Growth:
    """From the out-of-fold errors, each over its spread, with their times and their distances from the last one seen.

    Errors that have been shrinking are not trusted to go on so.
    """
    logs = np.log(np.abs(scores) + 0.25 * np.abs(scores).mean() + 1e-300)
    horizon, age = np.arcsinh(ahead / (_BEND * ahead.max())), (time - time.max()) / (np.ptp(time) or 1)
    terms = np.column_stack([horizon - horizon.mean(), age - age.mean()])
    power, trend = np.linalg.lstsq(terms, logs - logs.mean())[0]
    power = float(np.clip(power, *_POWERS)) if knows_horizon else 0.0
    return Growth(power, power * horizon + np.clip(trend, 0, _MOST_GROWTH) * age)
