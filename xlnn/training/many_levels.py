"""A category with hundreds or thousands of levels enters as one number: each level's effect on the output.

A column for each level would cost time and memory as rows times levels. The effects are shrunk towards zero as far as
their rows are few (Micci-Barreca 2001), and a training row gets an effect that was found without it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.coding import Feature, Input
from xlnn.data.dataset import UNKNOWN, Rows, Variable
from xlnn.data.learn_coding import learn_coding
from xlnn.data.splits import NEVER, folds
from xlnn.model import Member, Model
from xlnn.network.ridge import ridge
from xlnn.settings import Settings
from xlnn.training.task import Task, Trained

MANY = 256
_FOLDS = 10
_LINE_ROWS = 20_000
_STEPS = 100_000
"""A level's number in the stored model is its effect, on a scale of this many steps."""


class Effects(NamedTuple):
    """The inputs with a number in place of each such category, and what turns rows into that form."""

    inputs: tuple[Variable, ...]
    training: Rows
    by_level: Mapping[int, Floats]
    """By input: the effect of each level, of a gap and of an unknown level. It is NaN if no row has the level."""

    def apply(self, x: Floats) -> Floats:
        x = x.copy() if self.by_level else x
        for column, effects in self.by_level.items():
            x[:, column] = np.nan_to_num(effects[_positions(x[:, column], len(effects))])
        return x


def level_effects(inputs: Sequence[Variable], training: Rows, settings: Settings) -> Effects:
    columns = [
        at
        for at, item in enumerate(inputs)
        if len(item.levels) > MANY and item.name not in settings.coding and len(np.unique(training.x[:, at])) > MANY
    ]
    if not columns:
        return Effects(tuple(inputs), training, {})
    numbers = tuple(Variable(item.name) if at in columns else item for at, item in enumerate(inputs))
    x, by_level = training.x.copy(), {}
    x[:, columns] = 0
    left = _left_by_a_line(numbers, replace(training, x=x))
    for column in columns:
        size = len(inputs[column].levels) + 2
        levels = _positions(training.x[:, column], size)
        x[:, column] = _cross_fitted(levels, left, training, size)
        by_level[column] = _effects(levels, left, training.weight, size)
        left = left - x[:, column]
    return Effects(numbers, replace(training, x=x), by_level)


def _positions(values: Floats, size: int) -> Ints:
    return np.nan_to_num(values, nan=size - 2).astype(np.intp) % size


def _left_by_a_line(inputs: Sequence[Variable], rows: Rows) -> Floats:
    """What the other inputs do not explain; of several targets, along the direction in which most is left."""
    some = rows.take(slice(None, None, 1 + len(rows) // _LINE_ROWS))
    coding, scale = learn_coding(inputs, some.x, Settings()), np.where(np.ptp(rows.y, axis=0), rows.y.std(axis=0), 1)
    line = ridge(coding.apply(some.x), some.y / scale, min(len(some), 2_000), weight=some.weight)
    blocks = np.array_split(rows.x, 1 + len(rows) // _LINE_ROWS)
    left = rows.y / scale - np.vstack([coding.apply(block) @ line.weights for block in blocks]) - line.bias
    return np.asarray(left @ np.linalg.eigh(left.T @ left)[1][:, -1])


def _effects(levels: Ints, left: Floats, weight: Floats | None, size: int) -> Floats:
    """Each level's mean, shrunk by the variance within the levels over that between them."""
    weight = np.ones(len(left)) if weight is None else weight / weight.mean()
    counts, sums = np.bincount(levels, weight, size), np.bincount(levels, weight * left, size)
    present, total = counts > 0, float(weight @ left**2)
    within = (total - float(np.sum(sums[present] ** 2 / counts[present]))) / max(len(left) - present.sum(), 1)
    between = max(total / len(left) - within, 0.01 * total / len(left), 1e-300)
    return np.where(present, sums / (counts + max(within / between, 1e-6)), np.nan)


def _cross_fitted(levels: Ints, left: Floats, rows: Rows, size: int) -> Floats:
    split, effects = folds(rows, _FOLDS, np.random.default_rng(0)), np.zeros(len(rows))
    for seen, unseen in split.pairs():
        found = _effects(levels[seen], left[seen], rows.take(seen).weight, size)
        effects[unseen] = np.nan_to_num(found[levels[unseen]])
    if rows.time is not None and len(early := np.flatnonzero(split.of_row == NEVER)):
        effects[early] = _cross_fitted(levels[early], left[early], replace(rows.take(early), time=None), size)
    return effects


def on_level_effects(train: Callable[[Task], Trained], task: Task) -> Trained:
    """Trains on the effects, and gives a model that takes the levels."""
    effects = level_effects(task.inputs, task.training, task.settings)
    if not effects.by_level:
        return train(task)
    watched = {name: replace(rows, x=effects.apply(rows.x)) for name, rows in task.watched.items()}
    trained = train(replace(task, inputs=effects.inputs, training=effects.training, watched=watched))
    model, errors = trained.model, trained.out_of_fold[0]
    for column, by_level in effects.by_level.items():
        model = _taking_levels(model, column, task.inputs[column], by_level)
    # The stored effects have seen these rows, so the intervals learn only whether a row's level had an effect.
    x = errors.rows.x.copy()
    for column, by_level in effects.by_level.items():
        x[:, column] = np.where(x[:, column] == 0, UNKNOWN, np.nanargmax(by_level[:-2]))
    return replace(trained, model=model, out_of_fold=[errors._replace(rows=replace(errors.rows, x=x))])


def _taking_levels(model: Model, column: int, variable: Variable, effects: Floats) -> Model:
    """The number 0 is the average level, so one more coded input says so, and its weights make up the difference."""
    lowest = min(np.nanmin(effects), 0)
    step = (max(np.nanmax(effects), 0) - lowest) / _STEPS or 1.0
    numbers = np.nan_to_num(np.round((effects - lowest) / step) + 1).astype(int).tolist()
    item = Input(**vars(variable), fill=float(numbers[-2]), numbers=tuple(numbers[:-2]))
    before = model.coding
    features = [
        one._replace(center=(one.center - lowest) / step + 1, scale=one.scale / step) if one.input == column else one
        for one in before.features
    ]
    inputs = (*before.inputs[:column], item, *before.inputs[column + 1 :])
    coding = replace(before, inputs=inputs, features=(*features, Feature(column, "level", average=1.0)))

    # The coded inputs at an effect of 0, less those that the number 0 gives.
    probes = np.zeros((2, len(inputs)))
    probes[1, column] = lowest - step
    missing = np.subtract(*before.apply(probes))

    def corrected(member: Member) -> Member:
        first, *rest = member.network
        weights = np.vstack([first.weights, missing[member.uses] @ first.weights])
        return replace(
            member, network=(first._replace(weights=weights), *rest), uses=np.append(member.uses, len(features))
        )

    return replace(model, coding=coding, members=tuple(map(corrected, model.members)))
