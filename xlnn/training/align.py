"""A stored model, made to take the rows of a table that may have changed since."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlnn.arrays import Ints
from xlnn.data.coding import Input
from xlnn.data.dataset import Variable
from xlnn.model import Member, Model
from xlnn.network.layers import Layer
from xlnn.problems import Problem
from xlnn.reading.labels import heading_key, listed, quoted


def align(model: Model, inputs: Sequence[Variable], targets: Sequence[Variable]) -> Model:
    """The same model, for rows whose columns and levels are in the order of `inputs` and `targets`."""
    stored = {_key(item): item for item in model.coding.inputs}
    columns = {_key(item): column for column, item in enumerate(inputs)}
    if odd := stored.keys() ^ columns.keys():
        differing = sorted({item.name for item in (*inputs, *stored.values()) if _key(item) in odd})
        raise Problem(
            f"The stored model was trained on other inputs than the table has now: see {', '.join(differing[:10])}. "
            "Give the columns their earlier roles, or train afresh."
        )
    before, now = list(map(_target_key, model.targets)), list(map(_target_key, targets))
    if set(before) != set(now):
        raise Problem(
            f"The stored model predicts {_described(model.targets)}, but the output is now {_described(targets)}. "
            "Give the columns their earlier roles, or train afresh."
        )
    features = (item._replace(input=columns[_key(model.coding.inputs[item.input])]) for item in model.coding.features)
    ordered = (_with_levels(stored[_key(item)], item.levels) for item in inputs)
    model = replace(model, coding=replace(model.coding, inputs=tuple(ordered), features=tuple(features)), typical=None)
    return _with_targets(model, np.array(list(map(before.index, now))))


def _target_key(target: Variable) -> tuple[str, ...]:
    return heading_key(target.name), *(target.levels if target.kind == "category" else ())


def _described(targets: Sequence[Variable]) -> str:
    if targets[0].kind == "category":
        return f"{targets[0].name} as one of {listed((quoted(target.levels[0]) for target in targets), 12)}"
    return ", ".join(target.name for target in targets)


def _with_targets(model: Model, order: Ints) -> Model:
    def reordered(member: Member) -> Member:
        *hidden, (weights, bias, activation) = member.network
        return replace(member, network=(*hidden, Layer(weights[:, order], bias[order], activation)))

    if intervals := model.intervals:
        # The spread's network takes the predictions too, after the coded inputs.
        coded = len(model.coding.features)
        places = np.append(np.arange(coded), coded + np.argsort(order))
        spreads = tuple(
            replace(
                spread,
                member=replace(reordered(spread.member), uses=places[spread.member.uses]),
                below=spread.below[:, order],
                above=spread.above[:, order],
            )
            for spread in intervals.spreads
        )
        intervals = replace(intervals, spreads=spreads)
    targets, members = tuple(model.targets[at] for at in order), tuple(map(reordered, model.members))
    return replace(model, targets=targets, members=members, intervals=intervals)


def _key(variable: Variable) -> tuple[str, bool]:
    return heading_key(variable.name), variable.kind == "category"


def _with_levels(stored: Input, levels: Sequence[str]) -> Input:
    """A new level is the average level. Levels that the table has lost come last, so the model keeps them."""
    known = dict(enumerate(zip(stored.levels, stored.numbers, strict=True)))
    # Where two of the table's levels would fit a stored one, that with its spelling has it.
    exact_first = sorted(levels, key=set(stored.levels).__contains__, reverse=True)
    found = {level: known.pop(int(stored.position(level)), (level, 0)) for level in exact_first}
    pairs = [found[level] for level in levels] + list(known.values())
    return replace(stored, levels=tuple(level for level, _ in pairs), numbers=tuple(number for _, number in pairs))
