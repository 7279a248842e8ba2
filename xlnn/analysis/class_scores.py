"""How well probabilities tell classes apart. Every figure is as scikit-learn defines it, and undefined is NaN.

`actual` and `chosen` are (rows,) positions of classes, and `probabilities` is (rows, classes). A row of weight 2 counts
as two rows.
"""

import math
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.output_kind import Classes


class ClassScores(NamedTuple):
    """Precision to AUC are of the class of interest or, with more than two classes, the means over the classes."""

    n: int
    accuracy: float
    precision: float
    recall: float
    f1: float
    auc: float
    log_loss: float


class ByClass(NamedTuple):
    """Each is (classes,), and is of one class against all the others."""

    precision: Floats
    recall: Floats
    f1: Floats
    auc: Floats


def class_scores(classes: Classes, y: Floats, predicted: Floats, weight: Floats | None = None) -> ClassScores:
    """`y` and `predicted` are (rows, targets). A mean over the classes leaves out those whose figure is undefined."""
    if not len(y):
        return ClassScores(0, *[math.nan] * 6)
    actual = classes.likeliest(y)
    accuracy = float(np.average(classes.likeliest(predicted) == actual, weights=weight))
    precision, recall, f1, auc = (
        float(values[classes.of_interest]) if len(values) == 2 else _mean_of_defined(values)
        for values in by_class(actual, classes.probabilities(predicted), weight)
    )
    return ClassScores(len(y), accuracy, precision, recall, f1, auc, classes.error(y, predicted, weight))


def by_class(actual: Ints, probabilities: Floats, weight: Floats | None = None) -> ByClass:
    """A share of no rows is 0, except for a class that no row has and no row is given: its figures are undefined."""
    classes = probabilities.shape[1]
    matrix = confusion_matrix(actual, probabilities.argmax(axis=1), classes, weight)
    right, present, given = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)

    def share(whole: Floats) -> Floats:
        return np.asarray(np.divide(right, whole, out=np.where(present + given > 0, 0.0, np.nan), where=whole > 0))

    areas = [area_under_roc(actual == at, probabilities[:, at], weight) for at in range(classes)]
    return ByClass(share(given), share(present), share((present + given) / 2), np.array(areas))


def confusion_matrix(actual: Ints, chosen: Ints, classes: int, weight: Floats | None = None) -> Floats:
    """(actual classes, chosen classes): the number of rows, or the sum of their weights."""
    return np.bincount(actual * classes + chosen, weight, classes**2).astype(float).reshape(classes, classes)


def area_under_roc(has_class: Bools, probability: Floats, weight: Floats | None = None) -> float:
    """The chance that a row of the class has a higher probability than another row. A tie counts as half."""
    if has_class.all() or not has_class.any():
        return math.nan
    found, false_alarms = from_the_top(has_class, probability, weight)
    return float(np.diff(false_alarms) @ (found[1:] + found[:-1]) / (2 * found[-1] * false_alarms[-1]))


def from_the_top(has_class: Bools, probability: Floats, weight: Floats | None = None) -> tuple[Floats, Floats]:
    """The rows of the class, and the other rows, down to each distinct probability. Both start at 0."""
    ranks = np.unique(-probability, return_inverse=True)[1]
    counts = np.ones(len(ranks)) if weight is None else weight
    found, others = (np.append(0.0, np.bincount(ranks, counts * rows).cumsum()) for rows in (has_class, ~has_class))
    return found, others


def _mean_of_defined(values: Floats) -> float:
    return math.nan if np.isnan(values).all() else float(np.nanmean(values))
