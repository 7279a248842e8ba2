"""The statistics, percentiles and bins of one column of numbers. An undefined figure is NaN.

A `weight` is (rows,) and above zero, or None where all rows count alike.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri, stdtrit

from xlnn.arrays import Floats, Ints

PERCENTS = range(1, 100)
BINS = 24

_COPIES_OF_A_FRACTION = 20
_ROUND_STEPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12)


def row_counts(rows: int, weight: Floats | None) -> Floats:
    """How many rows each row stands for. Weights that are not all whole are no counts, and are scaled to average 1."""
    if weight is None:
        return np.ones(rows)
    return weight / weight.mean() if (weight % 1).any() else weight


def repeated_rows(rows: int, weight: Floats | None, most: int) -> Ints:
    """Positions, each as often as its row counts or, where that would make more than `most`, in proportion."""
    counts = row_counts(rows, weight)
    ends = np.cumsum(counts)
    size = min(most, _COPIES_OF_A_FRACTION * rows if (counts % 1).any() else round(ends[-1]))
    return np.asarray(np.searchsorted(ends, (np.arange(size) + 0.5) * ends[-1] / size))


def deviation(x: Floats, counts: Floats | None = None) -> float:
    """With n − 1. Taking off the first value makes it exactly 0 for equal values."""
    n, x = len(x) if counts is None else float(counts.sum()), x - x[0]
    variance = float(np.average((x - np.average(x, weights=counts)) ** 2, weights=counts))
    return math.sqrt(variance * n / (n - 1)) if n > 1 else math.nan


def basic_statistics(x: Floats, weight: Floats | None = None) -> dict[str, float]:
    """Skewness, kurtosis and mode are those of Excel's SKEW, KURT and MODE."""
    counts = row_counts(len(x), weight)
    n, mean, s = round(counts.sum()), float(np.average(x, weights=counts)), deviation(x, counts)
    z = (x - mean) / (s or math.nan)
    cubes, fourths = float(counts @ (z * z * z)), float(counts @ (z * z) ** 2)
    return {
        "Mean": mean,
        "Standard deviation": s,
        "Variance": s * s,
        "Skewness": _ratio(n * cubes, (n - 1) * (n - 2)),
        "Kurtosis": _ratio(n * (n + 1) * fourths - 3 * (n - 1) ** 3, (n - 1) * (n - 2) * (n - 3)),
        "Mode": _mode(x, counts),
        "Minimum": float(x.min()),
        "Maximum": float(x.max()),
        "Range": float(np.ptp(x)),
    }


def advanced_statistics(x: Floats, weight: Floats | None = None) -> dict[str, float]:
    """A value below zero is a loss, so the value at risk is the 5th percentile with its sign turned."""
    counts = row_counts(len(x), weight)

    def average(values: Floats) -> float:
        return float(np.average(values, weights=counts))

    n, mean, s = float(counts.sum()), average(x), deviation(x, counts)
    centred = x - mean if s else np.zeros(len(x))
    semivariance = average(np.minimum(centred, 0) ** 2)
    worst = float(percentiles(x, weight, [5])[0])
    loss, gain = average(np.minimum(x, 0)), average(np.maximum(x, 0))
    narrow, wide = (math.sqrt(_ratio(n - 1, float(chdtri(n - 1, tail)))) for tail in (0.025, 0.975))
    return {
        "Mean absolute deviation": average(np.abs(centred)),
        "Semivariance": semivariance,
        "Semideviation": math.sqrt(semivariance),
        "Value at risk, 95%": 0 - worst,
        "Conditional value at risk, 95%": 0 - float(np.average(x[x <= worst], weights=counts[x <= worst])),
        "Mean ±, 95% confidence": float(stdtrit(n - 1, 0.975)) * s / math.sqrt(n),
        "Deviation ±, 95% confidence": s * (wide - narrow) / 2,
        "Coefficient of variation": _ratio(s, mean),
        "Standard error": s / math.sqrt(n),
        "Expected loss": loss,
        "Expected loss ratio": _ratio(abs(loss), gain - loss),
        "Expected gain": gain,
        "Expected gain ratio": _ratio(gain, gain - loss),
    }


def percentiles(x: Floats, weight: Floats | None = None, percents: Sequence[float] | Floats = PERCENTS) -> Floats:
    """As Excel's PERCENTILE.INC. A row that counts for several holds its value from its first rank to its last."""
    order = np.argsort(x)
    counts = row_counts(len(x), weight)[order]
    ends, margin = np.cumsum(counts), np.minimum(counts, 1) / 2
    ranks = np.column_stack([ends - counts + margin, ends - margin]).ravel() - 0.5
    return np.asarray(np.interp(np.array(percents) * (ends[-1] - 1) / 100, ranks, np.repeat(x[order], 2)))


def bin_edges(samples: Sequence[Floats]) -> Floats:
    """BINS + 1 round edges, equally spaced. Every value is at or above the first, and below the last."""
    low, high = min(float(x.min()) for x in samples), max(float(x.max()) for x in samples)
    least = max((high - low) / BINS, 1e-12 * abs(low)) if high > low else abs(low) / 100 or 1
    power = math.floor(math.log10(least))
    # With whole numbers, a step such as 2.5 would put two values in one bin and three in the next.
    whole = any((x % 1 == 0).all() for x in samples)
    for step in (size * 10.0**power for size in _ROUND_STEPS):
        if not (whole and step > 1 and step % 1):
            spare = max(0, BINS - 1 - (math.floor(high / step) - math.floor(low / step)))
            counts = math.floor(low / step) - (spare // 2 if low < 0 or low == high else 0) + np.arange(BINS + 1)
            edges = np.array([float(f"{count * step:.15g}") for count in counts])
            if edges[0] <= low and high < edges[-1]:
                return edges
    return low + 2 * least * np.arange(BINS + 1.0)


def bin_shares(x: Floats, edges: Floats, weight: Floats | None = None) -> Floats:
    counts = row_counts(len(x), weight)
    return np.asarray(np.histogram(x, edges, weights=counts)[0] / counts.sum())


def _mode(x: Floats, counts: Floats) -> float:
    """Of the commonest values, the one that comes first. There is none where no value comes twice."""
    _, first, which = np.unique(x, return_index=True, return_inverse=True)
    totals = np.bincount(which, counts)
    return float(x[first[totals == totals.max()].min()]) if totals.max() >= 2 else math.nan


def _ratio(above: float, below: float) -> float:
    return above / below if below else math.nan
