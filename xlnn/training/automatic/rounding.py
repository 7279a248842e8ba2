"""The same model from a table whose last digits differ.

A CSV parser, Excel and LibreOffice each round a number's 16th digit in their own way, and the automatic method's many
choices would magnify that. So it learns from ten digits.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from xlnn.arrays import Floats
from xlnn.training.task import Task, Trained

_DIGITS = 10
_OFF_ROUND_NUMBERS = 0.13
"""Moves the sizes at which a digit is dropped away from 1, 10, 100..., where real values often lie."""


def on_rounded_rows(train: Callable[[Task], Trained], task: Task) -> Trained:
    x, y = task.training.x, task.training.y
    trained = train(replace(task, training=replace(task.training, x=_rounded(x), y=_rounded(y))))
    # The notes on new rows compare them with the true training range.
    inputs = tuple(
        item if item.kind == "category" or np.isnan(low) else replace(item, low=float(low), high=float(high))
        for item, low, high in zip(trained.model.coding.inputs, np.fmin.reduce(x), np.fmax.reduce(x), strict=True)
    )
    return replace(trained, model=replace(trained.model, coding=replace(trained.model.coding, inputs=inputs)))


def _rounded(table: Floats) -> Floats:
    """Digits count from each value's size or from its column's range, whichever keeps more."""
    rounded = table.copy()
    for values in rounded.T:
        size = np.minimum(np.abs(values), np.fmax.reduce(values) - np.fmin.reduce(values))
        some = size > 1e-100
        scale = 10 ** (_DIGITS - np.ceil(np.log10(size[some]) + _OFF_ROUND_NUMBERS))
        values[some] = np.round(values[some] * scale) / scale
    return rounded
