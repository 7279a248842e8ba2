"""The scores of predictions, by their kind of output."""

import math
from collections.abc import Sequence

import numpy as np

from xlnn.analysis.class_scores import class_scores, confusion_matrix
from xlnn.arrays import Floats, Objects
from xlnn.data.dataset import Dataset, Variable
from xlnn.output_kind import Classes, summarize

Figures = dict[str, float]
"""By their names in Python and in --json. `n` is the number of rows, and an undefined figure is NaN."""

_CLOSE = 0.1


def likeliest_matrix(classes: Classes, actual: Floats, predicted: Floats, weight: Floats | None) -> Floats:
    """The confusion matrix when each row is given its likeliest class."""
    return confusion_matrix(classes.likeliest(actual), classes.likeliest(predicted), len(classes.names), weight)


def amount_figures(target: Variable, actual: Floats, predicted: Floats, weight: Floats | None = None) -> Figures:
    """All are (rows,). MAPE leaves out the rows whose actual value is 0, and a date has no percentages."""
    w, errors = np.ones(len(actual)) if weight is None else weight, actual - predicted
    has_size = np.full(len(actual), target.kind != "date")
    divisible = has_size & (actual != 0)
    with np.errstate(over="ignore"):
        mape = _mean(np.abs(errors[divisible] / actual[divisible]), w[divisible])
    return summarize(actual, predicted, weight)._asdict() | {
        "mape": mape if math.isfinite(mape) else math.nan,
        "bias": _mean(errors, w),
        "within_10": _mean(1.0 * (np.abs(errors) <= _CLOSE * np.abs(actual))[has_size], w[has_size]),
    }


def figures_of(
    targets: Sequence[Variable], classes: Classes | None, actual: Floats, predicted: Floats, weight: Floats | None
) -> dict[str, Figures]:
    """By output. An output of 0 and 1 has the Scores of an amount too."""
    if classes is None:
        columns = zip(targets, actual.T, predicted.T, strict=True)
        return {target.name: amount_figures(target, y, p, weight) for target, y, p in columns}
    as_amount = summarize(actual[:, 0], predicted[:, 0], weight)._asdict() if classes.is_number else {}
    return {targets[0].name: as_amount | class_scores(classes, actual, predicted, weight)._asdict()}


def partition_figures(dataset: Dataset, predicted: Floats) -> dict[str, dict[str, Figures]]:
    """By output and partition. `predicted` is (rows, targets), for every row of the dataset."""
    found: dict[str, dict[str, Figures]] = {}
    for partition, rows in dataset.parts.items():
        weight = None if dataset.rows.weight is None else dataset.rows.weight[rows]
        for name, its in figures_of(dataset.targets, dataset.classes, dataset.y[rows], predicted[rows], weight).items():
            found.setdefault(name, {})[partition] = its
    return found


def class_columns(output: str, classes: Classes, predicted: Floats) -> dict[str, Objects | Floats]:
    """Each row's likeliest class and its probabilities, by their headings."""
    probabilities = zip(map(probability_heading, classes.names), predicted.T, strict=True)
    return {prediction_heading(output): classes.cells(predicted), **dict(probabilities)}


def prediction_heading(target: str) -> str:
    return f"Prediction: {target}"


def probability_heading(name: str) -> str:
    return f"Probability: {name}"


def _mean(values: Floats, weight: Floats) -> float:
    return float(np.average(values, weights=weight)) if len(values) else math.nan
