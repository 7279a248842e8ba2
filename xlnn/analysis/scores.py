"""How far predictions are from the actual values."""

import math
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.dataset import Dataset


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


def partition_scores(dataset: Dataset, predicted: Floats) -> dict[str, dict[str, Scores]]:
    """By target and partition. `predicted` is (rows, targets), for every row of the dataset."""
    weight = dataset.rows.weight
    return {
        target.name: {
            name: summarize(dataset.y[rows, at], predicted[rows, at], None if weight is None else weight[rows])
            for name, rows in dataset.parts.items()
        }
        for at, target in enumerate(dataset.targets)
    }


def prediction_heading(target: str) -> str:
    return f"Prediction: {target}"
