"""One search, for an amount or for all the classes: what its networks learn, and how they enter the model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.coding import Target
from xlnn.network.layers import Layer
from xlnn.output_kind import Amount, Classes
from xlnn.training.automatic.candidate import Option, as_target
from xlnn.training.automatic.design import Coded
from xlnn.training.automatic.families.lines import lines
from xlnn.training.automatic.first_round import ADDITIVE_ROWS
from xlnn.training.automatic.smallest import Wishes
from xlnn.training.automatic.trend import Trend
from xlnn.training.automatic.trial import Trial
from xlnn.training.task import Task

Best = Callable[[Coded, Floats, Amount, int], tuple[list[Trial], Option]]
"""From a target, its range and its position to the trials and the model to store."""


class Outcome(NamedTuple):
    """The search for one amount, or for all the classes."""

    name: str
    columns: slice
    """Its targets."""
    into: Layer
    """From its networks' outputs to the sums of the model's members."""
    in_own_units: Callable[[Floats], Floats]
    """From what its candidates predict to (rows, its targets)."""
    trials: Sequence[Trial]
    stored: Option
    slope: float
    """Of the trend over time, along the design's column for it."""
    held_out: Floats
    """The stored model's out-of-fold predictions, in its own units."""


def search_count(task: Task) -> int:
    """Each amount has networks of its own, and classes share theirs."""
    return 1 if task.classes else len(task.targets)


def of_amount(
    position: int, targets: Sequence[Target], kind: Amount, coded: Coded, wishes: Wishes, best: Best
) -> Outcome:
    """The networks learn (y − mean) / deviation."""
    y, target, place = coded.rows.y[:, position], targets[position], np.eye(1, len(targets), position)
    mean, deviation = (float(y.mean()), float(y.std())) if np.ptp(y) else (float(y[0]), 0.0)
    standard, kind = (y - mean) / (deviation or 1), Amount(*((end - mean) / (deviation or 1) for end in kind))
    if coded.trend is None:
        trials, stored = best(coded, standard, kind, position)
        slope, held_out = 0.0, stored.held_out
    else:
        # Judged without the trend, a candidate that overshoots the latest rows would seem the best.
        trend = Trend(coded.design, coded.trend, standard, wishes.signs[coded.trend])
        some = coded.design.first(ADDITIVE_ROWS)
        (curves,) = lines(some, some.mixed, standard[: len(some.x), None])
        _, drift = trend.damped(curves.held_out)
        trials, stored = best(replace(coded, design=replace(coded.design, drift=drift)), standard, kind, position)
        level = stored.held_out - drift
        slope, added = trend.damped(level)
        held_out = level + added

    def in_own_units(values: Floats) -> Floats:
        return mean + deviation * values[:, None]

    into = Layer(deviation / target.scale * place, (mean - target.center) / target.scale * place[0], "linear")
    columns = slice(position, position + 1)
    return Outcome(target.name, columns, into, in_own_units, trials, stored, slope, in_own_units(held_out.clip(*kind)))


def of_classes(classes: Classes, targets: Sequence[Target], coded: Coded, best: Best) -> Outcome:
    """Of two classes, the networks give the second one's sum, and the first one's is 0. Time has no trend."""
    place = np.eye(len(targets))[-1 if len(classes.names) == 2 else 0 :]
    trials, stored = best(coded, as_target(coded.rows.y @ place.T), Amount(), 0)

    def in_own_units(sums: Floats) -> Floats:
        return classes.predictions(sums.reshape(len(sums), -1) @ place)

    into = Layer(place, np.zeros(len(targets)), "linear")
    return Outcome(targets[0].name, slice(None), into, in_own_units, trials, stored, 0, in_own_units(stored.held_out))
