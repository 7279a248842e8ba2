"""The values through which the profiler moves each input."""

import math
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.coding import Input
from xlnn.model import Model
from xlnn.reading.dates import date_text
from xlnn.report.render.blocks import Plain

STEPS = 13


class Steps(NamedTuple):
    values: Floats
    """As in a Dataset."""
    labels: list[Plain]
    swing: float
    """How far they move the prediction that is shown first."""


def first_shown(model: Model, row: Floats) -> int:
    """The target that the profiler starts with: the first output, the class of interest, or the likeliest of many."""
    if (classes := model.text_classes) is None:
        return 0
    if len(model.targets) == 2:
        return classes.of_interest
    return max(0, int(classes.likeliest(model.predict(row[None]))[0]))


def steps_of(model: Model, row: Floats) -> list[Steps]:
    """For each input. Of too many levels, the row's own and others that span its predictions, lowest first."""
    found, target = [], first_shown(model, row)
    for at, item in enumerate(model.coding.inputs):
        values = trained_levels(item) if item.kind == "category" else _amounts(item)
        moved = np.tile(row, (len(values), 1))
        moved[:, at] = values
        predicted = np.nan_to_num(model.predict(moved)[:, target])
        if len(values) > STEPS:
            ranked = values[np.argsort(predicted.round(9), kind="stable")]
            kept = np.array(spread(len(values), STEPS))
            for own in np.flatnonzero(ranked[1:-1] == row[at]) + 1:
                kept[1 + np.abs(kept[1:-1] - own).argmin()] = own
            values = ranked[kept]
        swing = float(np.ptp(predicted)) if len(values) else 0.0
        found.append(Steps(values, [_label(item, value) for value in values.tolist()], swing))
    return found


def trained_levels(item: Input) -> Floats:
    return np.flatnonzero(item.numbers).astype(float)


def spread(count: int, most: int) -> list[int]:
    """`most` evenly spread positions among `count`, with the first and the last. Of too few, some are past the end."""
    return [math.floor(at * max(count - 1, most - 1) / (most - 1) + 0.5) for at in range(most)]


def _amounts(item: Input) -> Floats:
    """Across the training range, and rounded. An input whose ends and median are whole takes whole steps."""
    if item.low == item.high:
        return np.array([item.low])
    decimals = 1 - math.floor(math.log10((item.high - item.low) / (STEPS - 1)))
    if item.kind == "boolean" or not any(number % 1 for number in (item.low, item.high, item.fill)):
        decimals = min(decimals, 0)
    between = (round(value, decimals) for value in np.linspace(item.low, item.high, STEPS)[1:-1].tolist())
    return np.unique(np.clip([item.low, *between, item.high], item.low, item.high))


def _label(item: Input, value: float) -> Plain:
    if item.kind == "category":
        return item.levels[int(value)]
    if item.kind == "boolean":
        return "TRUE" if value else "FALSE"
    return date_text(value) if item.kind == "date" else value
