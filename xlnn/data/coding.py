"""Everything learned about the inputs from the training rows, frozen, and the one place where a row is coded."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xlnn import limits
from xlnn.arrays import Bools, Floats, Ints
from xlnn.data.dataset import UNKNOWN, Variable
from xlnn.problems import Problem
from xlnn.reading.labels import heading_key, level_key, level_label

_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Input(Variable):
    fill: float = 0.0
    """What stands in for a gap: the training median, or for a category the number of the gap's level."""
    low: float = 0.0
    high: float = 0.0
    """The range of the training rows."""
    numbers: tuple[int, ...] = ()
    """Each level's number, from 1. A level that no training row has gets 0, the average level."""
    mean: float = 0.0
    deviation: float = 0.0
    """Of a number in the training rows. The deviation is 0 where they are not known."""

    def position(self, text: str) -> float:
        """Of the level that a cell's text means, or UNKNOWN. A looser match counts only if one level alone has it."""
        exact, loose = self._positions
        return exact[text] if text in exact else loose.get(level_key(level_label(text)), UNKNOWN)

    @cached_property
    def _positions(self) -> tuple[dict[str, int], dict[str, float]]:
        """By spelling, and by key. The code 007 is also found as 7, which is what Excel makes of it."""
        keys = [level_key(level_label(level)) for level in self.levels]
        short = [level.lstrip("0") or "0" if level.isdecimal() else "" for level in self.levels]
        loose: dict[str, float] = {}
        for names in (short, keys):
            uses = Counter(names)
            loose |= {name: position if uses[name] == 1 else UNKNOWN for position, name in enumerate(names) if name}
        return {level: position for position, level in enumerate(self.levels)}, loose


class Feature(NamedTuple):
    """One coded input: clip(shape((v − center) / scale), low, high), where v is the filled value or level number."""

    input: int
    shape: str = "linear"
    center: float = 0.0
    scale: float = 1.0
    low: float = -math.inf
    high: float = math.inf
    average: float = 0.0
    """For a category, the feature's value at the average level."""


def _unit(order: int) -> Callable[[Floats], Floats]:
    def divide(z: Floats) -> Floats:
        norm = np.linalg.norm(z, order, axis=1, keepdims=True)
        return np.asarray(z / np.where(norm == 0, 1, norm))

    return divide


SHAPES: dict[str, Callable[[Floats], Floats | Bools]] = {
    "linear": lambda z: z,
    "asinh": np.arcsinh,
    "logistic": lambda z: 0.5 + 0.5 * np.tanh(0.5 * z),
    "at_most": lambda z: z <= 0,
    "at_least": lambda z: z >= 0,
    "missing": np.isnan,  # the only shape that sees the value before it is filled
    "unit_l1": _unit(1),  # over all the features of the row that have this shape
    "unit_l2": _unit(2),
    "level": lambda z: z == 0,  # center is the level's number
    "bit": lambda z: np.floor(z) % 2,  # center is 1, and scale is the digit's power of two
    "sine": lambda z: np.sin(2 * np.pi * (z - np.floor(z))),  # scale is the period
    "weekday": lambda z: np.floor(z) % 7 == 0,  # center is a day count that falls on the weekday
}
FLAGS = ("level", "bit", "missing", "weekday")
"""The shapes that say yes or no."""
CYCLES = ("sine", "weekday")
"""The shapes that come round again as a date goes on."""


@dataclass(frozen=True)
class Coding:
    inputs: tuple[Input, ...]
    features: tuple[Feature, ...]
    fills_gaps: bool = True
    averages_unknown: bool = False
    dash: str = "refuse"
    """What a lone dash in a number column stands for: refuse, missing or zero."""

    def apply(self, x: Floats) -> Floats:
        """(rows, inputs), as in a Dataset, to (rows, features). Rows that `refuses` names get a value too."""
        if len(x) * len(self.features) > limits.CODED_CELLS:
            raise Problem(
                f"{len(x):,} rows of {len(self.features):,} coded inputs are past the limit of {limits.CODED_CELLS:,} "
                "numbers. Use the automatic method, fewer rows, or the binary coding for columns with many levels."
            )
        coded = np.empty((len(x), len(self.features)))
        step = 1 + _CELLS_AT_ONCE // max(1, len(self.features))
        for start in range(0, len(x), step):
            self._code(x[start : start + step], coded[start : start + step])
        return coded

    def _code(self, x: Floats, coded: Floats) -> None:
        values = np.array(x, dtype=float)
        for column, numbers in self._level_numbers.items():
            values[:, column] = numbers[np.nan_to_num(x[:, column], nan=len(numbers) - 2).astype(np.intp)]
        values = np.where(np.isnan(values), self._fills, values)
        for shape, (positions, columns, (center, scale, low, high, average)) in self._by_shape.items():
            v = (x if shape == "missing" else values)[:, columns]
            part = np.clip(SHAPES[shape]((v - center) / scale), low, high)
            coded[:, positions] = np.where(v == 0, average, part) if shape in ("level", "bit") else part

    def refuses(self, x: Floats) -> Bools:
        """(rows, inputs): the cells for which a row gets no prediction."""
        refused = np.zeros(x.shape, bool) if self.fills_gaps else np.isnan(x)
        if not self.averages_unknown:
            categories = [column for column in self._level_numbers if self.inputs[column].role != "group"]
            refused[:, categories] |= x[:, categories] == UNKNOWN
        return refused

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each input's position, by the key of its heading."""
        return {heading_key(item.name): position for position, item in enumerate(self.inputs)}

    @cached_property
    def _fills(self) -> Floats:
        return np.array([item.fill for item in self.inputs])

    @cached_property
    def _level_numbers(self) -> dict[int, Floats]:
        """By a level's position. After the levels come the gap and, at position UNKNOWN, the average level."""
        return {
            column: np.array([*item.numbers, item.fill, 0.0])
            for column, item in enumerate(self.inputs)
            if item.kind == "category"
        }

    @cached_property
    def _by_shape(self) -> dict[str, tuple[Ints, Ints, Floats]]:
        groups: dict[str, list[int]] = {}
        for position, feature in enumerate(self.features):
            groups.setdefault(feature.shape, []).append(position)
        return {
            shape: (
                np.array(positions),
                np.array([self.features[position].input for position in positions]),
                np.array([self.features[position][2:] for position in positions], dtype=float).T,
            )
            for shape, positions in groups.items()
        }


class Tested(NamedTuple):
    """How a model did on rows that it had not learned from."""

    rows: int
    rmse: float
    bias: float
    """The mean of actual less predicted."""
    deviation: float
    """Of the actual values: the RMSE of guessing their mean."""
    coverage: float
    """The share of the rows inside their 90% interval."""


@dataclass(frozen=True)
class Target(Variable):
    """An output o of the model stands for center + scale · o, kept from low to high.

    For classes there is a target for each class, with the kind category and that class as its one level.
    """

    center: float = 0.0
    scale: float = 1.0
    low: float = -math.inf
    high: float = math.inf
    tested: Tested | None = None
