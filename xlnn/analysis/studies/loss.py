"""What a study judges by: the squared error of amounts, or the log loss of classes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import Dataset, Variable
from xlnn.output_kind import Classes, classes_of


class Loss(NamedTuple):
    outputs: tuple[str, ...]
    """Their names. The targets that are classes make one output."""
    classes: Classes | None = None
    """None for an output of 0 and 1 too, since its prediction is a number."""
    units: Floats | float = 1.0
    """What each amount's errors are divided by."""

    @property
    def name(self) -> str:
        """What the `error` is called within a sentence."""
        return "log loss" if self.classes else "RMSE"

    @property
    def heading(self) -> str:
        return "Log loss" if self.classes else "RMSE"

    def of_rows(self, actual: Floats, predicted: Floats) -> Floats:
        """(rows, outputs), from two of (rows, targets)."""
        if self.classes:
            return self.classes.losses(actual, predicted)[:, None]
        return ((predicted - actual) / self.units) ** 2

    def mean(self, actual: Floats, predicted: Floats, weight: Floats | None) -> Floats:
        """(outputs,)."""
        return np.asarray(np.average(self.of_rows(actual, predicted), 0, weight))

    def error(self, mean: float) -> float:
        """A mean loss as it is shown."""
        return float(mean) if self.classes else math.sqrt(mean)


def loss_of(targets: Sequence[Variable]) -> Loss:
    if targets[0].kind == "category":
        return Loss((targets[0].name,), classes_of(targets))
    return Loss(tuple(target.name for target in targets))


def pooled_loss(dataset: Dataset) -> tuple[Loss, list[str]]:
    """A loss that can be averaged over several outputs, and a note if there are several."""
    loss = loss_of(dataset.targets)
    if len(loss.outputs) == 1:
        return loss, []
    spread = dataset.y[dataset.parts["training"]].std(axis=0)
    note = "With several outputs, errors are in standard deviations of each output, and are pooled."
    return loss._replace(units=np.where(spread > 0, spread, 1.0)), [note]


def standard_error(values: Floats, weight: Floats, units: Ints) -> float:
    """Of the weighted mean of (rows,) values. The rows of a unit, such as a group, count as one."""
    count, sums = len(np.unique(units)), np.bincount(units, weight * (values - np.average(values, weights=weight)))
    return math.sqrt(sums @ sums * count / (count - 1)) / float(weight.sum()) if count > 1 else math.nan
