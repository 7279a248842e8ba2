"""How well predictions rank the rows: deciles, lift, gain, and the RROC curve (Hernández-Orallo 2013).

Each function takes (rows,) actual values, predictions and weights, and gives columns by their headings. A row counts as
in `row_counts`. Undefined is NaN.
"""

import math
from itertools import pairwise

import numpy as np

from xlnn.analysis.statistics import deviation, row_counts
from xlnn.arrays import Floats


def deciles(actual: Floats, predicted: Floats, weight: Floats | None = None) -> dict[str, Floats]:
    """The actual values in each tenth of the rows, from the largest predictions down."""
    counts = row_counts(len(actual), weight)
    rows, mean, spread, low, high = _tenths(*_ranked(actual, counts, predicted))
    best, overall = _tenths(*_ranked(actual, counts, actual))[1], _mean(actual, counts)
    return {
        "Decile": np.arange(1.0, 11),
        "Rows": rows,
        "Mean": mean,
        "Std. dev.": spread,
        "Minimum": low,
        "Maximum": high,
        "Lift (model)": mean / overall,
        "Lift (random)": np.where(np.isnan(mean / overall), np.nan, 1.0),
        "Lift (optimum)": best / overall,
    }


def lift(actual: Floats, predicted: Floats, weight: Floats | None = None) -> dict[str, Floats]:
    """For the first k of n rows, with C the sum of their actual values: lift = C / (k · mean) and gain = C / n."""
    counts = row_counts(len(actual), weight)
    k, by_model = _running(*_ranked(actual, counts, predicted))
    ranks, by_actual = _running(*_ranked(actual, counts, actual))
    sums = {
        "model": by_model,
        "random": k * np.average(actual, weights=counts),
        "optimum": np.interp(k, np.append(0, ranks), np.append(0, by_actual)),
    }
    return {
        "Rows": k,
        "Share of rows": k / k[-1],
        **{f"Cumulative ({order})": c for order, c in sums.items()},
        **{f"Lift ({order})": c / (k * _mean(actual, counts)) for order, c in sums.items()},
        **{f"Gain ({order})": c / k[-1] for order, c in sums.items()},
    }


def rroc(actual: Floats, predicted: Floats, weight: Floats | None = None) -> dict[str, Floats]:
    """For each t among the residuals e, largest first: over = Σ max(e − t, 0) and under = Σ min(e − t, 0)."""
    columns, counts = {}, row_counts(len(actual), weight)
    for order, e in _residuals(actual, predicted, counts).items():
        # Lowering t by one gap adds that gap for every row above it, so nothing large is ever subtracted.
        descending, its_counts = _ranked(e, counts, e)
        gaps, above = -np.diff(descending), np.cumsum(its_counts)[:-1]
        columns[f"Over ({order})"] = np.append(0.0, np.cumsum(gaps * above))
        columns[f"Under ({order})"] = 0.0 - np.append(np.cumsum((gaps * (counts.sum() - above))[::-1])[::-1], 0.0)
    return columns


def areas_over_curve(actual: Floats, predicted: Floats, weight: Floats | None = None) -> dict[str, float]:
    """AOC = n² · var(e) / 2, for the model, random and optimum. The variance has the divisor n."""
    counts = row_counts(len(actual), weight)
    n = float(counts.sum())
    return {
        order: n * (n - 1) * deviation(e, counts) ** 2 / 2 if n > 1 else 0.0
        for order, e in _residuals(actual, predicted, counts).items()
    }


def _residuals(actual: Floats, predicted: Floats, counts: Floats) -> dict[str, Floats]:
    mean = np.average(actual, weights=counts)
    return {"model": actual - predicted, "random": actual - mean, "optimum": np.zeros(len(actual))}


def _ranked(values: Floats, counts: Floats, by: Floats) -> tuple[Floats, Floats]:
    order = np.argsort(-by, kind="stable")
    return values[order], counts[order]


def _running(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    return np.cumsum(counts), np.cumsum(counts * values)


def _tenths(values: Floats, counts: Floats) -> Floats:
    """(5, 10): each tenth's rows, mean, deviation, minimum and maximum. A row on a border counts in part for both."""
    ends, figures = np.cumsum(counts), []
    for start, end in pairwise(np.arange(11.0) * round(ends[-1]) // 10):
        inside = (np.minimum(ends, end) - np.maximum(ends - counts, start)).round(9)
        x, parts = values[inside > 0], inside[inside > 0]
        its = [np.average(x, weights=parts), deviation(x, parts), x.min(), x.max()] if len(x) else [math.nan] * 4
        figures.append([end - start, *its])
    return np.array(figures).T


def _mean(actual: Floats, counts: Floats) -> float:
    """What lift divides by. The mean of centred values is rounding error, and counts as none."""
    mean = float(np.average(actual, weights=counts))
    return mean if abs(mean) > 1e-12 * np.abs(actual).mean() else math.nan
