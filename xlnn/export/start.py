"""What a form for one row starts with, on the calculator and on the exported page."""

import math

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.coding import Coding, Input
from xlnn.model import Model

_NO_AND_YES = [("no", "yes"), ("n", "y"), ("false", "true"), ("0", "1"), ("nein", "ja"), ("non", "oui"), ("off", "on")]


def start_row(model: Model) -> Floats:
    """As in a Dataset: the latest time, each category's commonest level, and each number's middle value."""
    return np.array([_start(model.coding, at, value) for at, value in enumerate(typical_of(model)[0])], float)


def typical_of(model: Model) -> Floats:
    """A model of release 1.0 has no typical rows, and gets one of gaps."""
    return np.full((1, len(model.coding.inputs)), np.nan) if model.typical is None else model.typical


def no_and_yes(item: Input) -> list[int] | None:
    """For an input that says no or yes, its value for each."""
    if item.kind == "category":
        words = [level.lower() for level in item.levels]
        return next(([*map(words.index, pair)] for pair in _NO_AND_YES if sorted(pair) == sorted(words)), None)
    # Only zeros and ones vary this much about their mean.
    is_flag = item.deviation > 0 and math.isclose(item.deviation**2, item.mean * (1 - item.mean))
    return [0, 1] if item.kind == "boolean" or (is_flag and (item.low, item.high) == (0, 1)) else None


def _start(coding: Coding, at: int, typical: float) -> float:
    item = coding.inputs[at]
    if item.kind == "category":
        return typical if typical >= 0 else _commonest(coding, at)
    if item.role == "time":
        return item.high
    if not math.isnan(typical):
        return typical
    return round(item.fill) if no_and_yes(item) else item.fill


def _commonest(coding: Coding, at: int) -> float:
    """A level's coded input averages that level's share of the training rows. Without levels, this is a gap."""
    numbers = coding.inputs[at].numbers
    shares = {it.center: it.average for it in coding.features if it.input == at and it.shape == "level"}
    return max(range(len(numbers)), key=lambda place: shares.get(numbers[place], 0), default=math.nan)
