"""A trend goes on beyond the training range.

Pieces are flat out there and bells fade, so next year's prediction would be this year's. Instead, an input is held at
each end of its range, and from there a straight line takes over, with the model's own slope.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.coding import CYCLES, SHAPES, Feature
from xlnn.model import Member, Model
from xlnn.network.layers import Layer

_ROWS = 32
_SAMPLE = 2_000
_MOST_INPUTS = 100
_FEWEST_VALUES = 4
_MOST_TWINS = 4
"""With more inputs that move as this one does, such as a spectrum's, moving it alone says nothing of real rows."""
_TWIN = 0.95
_REACH, _REACH_PAST_A_TAIL = 3.0, 1.0
"""How many ranges the line runs for. Further out, and sooner past a long tail, a value is more likely a wild one."""
_TAIL, _LONG_TAIL = 0.05, 0.2
"""A tail is long where that share of the rows spans more than this share of the range."""


def with_extrapolation(model: Model, x: Floats, inputs: list[int], trends: Mapping[int, Floats]) -> Model:
    """`x` is training rows in random order, and `inputs` the number columns whose coding is free.

    `trends` has the slopes that are known already: by input, each rescaled output's change for one of its units.
    """
    columns = _movable(x[:_SAMPLE], [column for column in inputs if column not in trends])
    halves = dict(zip(columns, _half_slopes(model, x[:_ROWS], columns), strict=True)) if columns else {}
    for column, slope in trends.items():
        halves[column] = np.tile(slope * (model.coding.inputs[column].high - model.coding.inputs[column].low), (2, 1))
    if not halves:
        return model
    held, beyond, slopes = list(model.coding.features), [], []
    for column, its in halves.items():
        item, whole = model.coding.inputs[column], its.sum(axis=0)
        inner, width = np.nanquantile(x[:_SAMPLE, column], (_TAIL, 1 - _TAIL)), item.high - item.low
        for side, end in enumerate((item.low, item.high)):
            reach = _REACH if column in trends or abs(end - inner[side]) <= _LONG_TAIL * width else _REACH_PAST_A_TAIL
            held = [_held(feature, end, side) if feature.input == column else feature for feature in held]
            beyond.append(Feature(column, "linear", end, width, *((0.0, reach) if side else (-reach, 0.0))))
            # The outer half's slope, less what the inner half takes back, and none if it goes against the whole.
            slopes.append(np.clip(its[side], np.minimum(whole, 0), np.maximum(whole, 0)))
    line = Layer(np.array(slopes), np.zeros(len(model.targets)), "linear")
    members = (*model.members, Member((line,), len(held) + np.arange(len(beyond))))
    return replace(model, coding=replace(model.coding, features=(*held, *beyond)), members=members)


def _movable(x: Floats, inputs: list[int]) -> list[int]:
    columns = [at for at in inputs if np.isfinite(np.unique(x[:, at])).sum() >= _FEWEST_VALUES]
    if not 0 < len(columns) <= _MOST_INPUTS:
        return []
    centred = np.nan_to_num(x[:, columns] - np.nanmean(x[:, columns], axis=0))
    centred /= np.abs(centred).max(axis=0)
    centred /= np.linalg.norm(centred, axis=0)
    twins = (np.abs(centred.T @ centred) > _TWIN).sum(axis=0) - 1
    return [column for column, count in zip(columns, twins, strict=True) if count <= _MOST_TWINS]


def _half_slopes(model: Model, rows: Floats, columns: list[int]) -> Floats:
    """(columns, 2, targets): the rescaled output's mean change for a whole range, at the rate of each half of it."""
    still = tuple(one._replace(low=0.0, high=0.0) if one.shape in CYCLES else one for one in model.coding.features)
    model = replace(model, coding=replace(model.coding, features=still))
    probes = np.tile(rows, (len(columns), 3, 1, 1))
    for probe, column in zip(probes, columns, strict=True):
        item = model.coding.inputs[column]
        probe[:, :, column] = np.linspace(item.low, item.high, 3)[:, None]
    responses = model.predict(probes.reshape(-1, rows.shape[1])).reshape(len(columns), 3, len(rows), -1).mean(axis=2)
    return np.asarray(2 * np.diff(responses, axis=1) / [target.scale for target in model.targets])


def _held(feature: Feature, end: float, side: int) -> Feature:
    """The feature, which rises with its input, kept from changing beyond that end."""
    if feature.shape in ("missing", *CYCLES):
        return feature
    value = float(SHAPES[feature.shape](np.array([(end - feature.center) / feature.scale]))[0])
    value = min(max(value, feature.low), feature.high)
    return feature._replace(high=value) if side else feature._replace(low=value)
