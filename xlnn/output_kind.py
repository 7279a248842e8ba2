"""The kinds of output: the values that one can take, the link and the loss that keep to them, and its scores.

Sheets are made in a higher layer, so `SHEETS` in report/results/scores.py names each kind's.
"""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlnn.arrays import Floats
from xlnn.data.dataset import Variable
from xlnn.network.layers import ACTIVATIONS
from xlnn.problems import Problem
from xlnn.reading.labels import heading_words
from xlnn.settings import Settings

_FEWEST_TO_JUDGE = 8
_PERCENTAGE = re.compile(r"\b(percent|percentage|pct|perc|share|proportion)\b")


class Link(NamedTuple):
    """A network's sum z stands for the mean activation(z), and the loss is the one whose slope is mean − y.

    That is the squared error for a linear link, Poisson's deviance for exp, and the log loss for sigmoid.
    """

    activation: str
    inverse: Callable[[float], float]
    curvature: Callable[[Floats], Floats]
    """Of the loss, from the mean."""
    reach: float = math.inf
    """No sum counts as further from 0 than this, so that the loss stays finite."""

    def mean(self, z: NDArray[Any]) -> NDArray[Any]:
        return z if self is LINEAR else ACTIVATIONS[self.activation](z.clip(-self.reach, self.reach))


LINEAR = Link("linear", float, np.ones_like)
EXP = Link("exp", math.log, lambda mean: mean, 7.0)
SIGMOID = Link("sigmoid", lambda mean: math.log(mean / (1 - mean)), lambda mean: mean * (1 - mean), 7.0)


class Scores(NamedTuple):
    """A figure that is undefined is NaN: all of them without rows, and R² where the actual values do not vary."""

    n: int
    sse: float
    mse: float
    rmse: float
    mad: float
    r2: float


def summarize(actual: Floats, predicted: Floats, weight: Floats | None = None) -> Scores:
    """All are (rows,). R² is measured against the mean of these actual values. A row of weight 2 counts as two rows."""
    if not len(actual):
        return Scores(0, *[math.nan] * 5)
    e, w = actual - predicted, np.ones(len(actual)) if weight is None else weight
    sse, count = float(np.sum(w * e**2)), float(w.sum())
    # The mean of equal values can be off by a rounding error, so the sum of squares cannot tell whether they vary.
    total = float(np.sum(w * (actual - np.average(actual, weights=w)) ** 2)) if np.ptp(actual) else 0.0
    r2 = 1 - sse / total if total else math.nan
    return Scores(len(actual), sse, sse / count, math.sqrt(sse / count), float(np.sum(w * np.abs(e))) / count, r2)


class Amount(NamedTuple):
    """An output that is a number from `low` to `high`."""

    low: float = -math.inf
    high: float = math.inf

    @property
    def link(self) -> Link:
        """The one that gives no impossible value. Cutting predictions off at the ends is the other way."""
        if math.isinf(self.low):
            return LINEAR
        return EXP if math.isinf(self.high) else SIGMOID

    def scores(self, actual: Floats, predicted: Floats, weight: Floats | None = None) -> Scores:
        return summarize(actual, predicted, weight)


def kind_of(target: Variable, y: Floats, settings: Settings) -> Amount:
    """As output_range says, or else from the training values `y`: never negative, a share, or a percentage."""
    if not isinstance(settings.output_range, str):
        low, high = settings.output_range
        if len(outside := y[(y < low) | (y > high)]):
            raise Problem(
                f"{target.name} is outside output_range in {len(outside):,} of the rows to learn from, such as "
                f"{outside[0]:.6g}. Widen output_range, or correct those rows."
            )
        return Amount(low, high)
    if y.min() < 0 or target.kind == "date" or (len(y) < _FEWEST_TO_JUDGE and target.kind != "boolean"):
        return Amount()
    if y.max() <= 1:
        return Amount(0.0, 1.0)
    is_named = "%" in target.name or _PERCENTAGE.search(heading_words(target.name))
    if y.max() <= 100 and (is_named or np.count_nonzero(y == 100) > 1):
        return Amount(0.0, 100.0)
    return Amount(0.0)
