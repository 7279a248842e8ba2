"""Probabilities that come true as often as they say: temperature scaling (Guo et al. 2017), on out-of-fold rows."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlnn.arrays import Floats
from xlnn.model import Model
from xlnn.output_kind import Classes
from xlnn.training.task import OutOfFold

_FACTORS = np.geomspace(1 / 20, 1.5, 70)
_PRIOR = 4.0
"""The precision with which the factor's logarithm is held to 0, which decides it where the rows are few."""
_DOUBTED_ROWS = 0.5
"""So many rows count as mistaken, so that a few rows which are all told apart do not make the model certain."""


def is_truth_table(x: Floats) -> bool:
    """Whether the rows hold each combination of the inputs' values once. One that is held out then tells nothing."""
    return math.prod(len(np.unique(values)) for values in x.T) == len(x) == len(np.unique(x, axis=0)) and x.shape[1] > 1


def calibrated(model: Model, classes: Classes, errors: Sequence[OutOfFold]) -> tuple[Model, list[OutOfFold]]:
    """The members' sum is multiplied by the factor with the least log loss. Each kind of row has its own."""
    members, scaled = model.members, []
    for each in errors:
        sums, rows = classes.sums(each.predicted), each.rows
        options = [classes.predictions(factor * sums) for factor in _FACTORS]
        y = rows.y + _DOUBTED_ROWS / len(rows) * (1 - rows.y * len(classes.names)) / (len(classes.names) - 1)
        losses = np.array([classes.error(y, predicted, rows.weight) for predicted in options])
        best = int(np.argmin(rows.unit_count * losses + _PRIOR / 2 * np.log(_FACTORS) ** 2))
        factor = float(_FACTORS[best])
        members = tuple(replace(one, weight=factor * one.weight) if one.gate == each.gate else one for one in members)
        scaled.append(each._replace(predicted=options[best]))
    return replace(model, members=members), scaled
