"""A fitted model, frozen: column codings, a weighted sum of feed-forward networks, and a link to the targets' units."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from xlnn.arrays import Bools, Floats, Ints
from xlnn.data.coding import Coding, Target
from xlnn.network.layers import ACTIVATIONS, Network, forward
from xlnn.output_kind import Classes, classes_of, yes_or_no

UNLIKE = 0.5
"""A row whose novelty is greater than this is unlike the training rows."""
_CELLS_AT_ONCE = 250_000
_FEW_ROWS = 100
_thread_pools = cache(ThreadpoolController)
"""Finding the libraries takes longer than predicting a few hundred rows."""


@dataclass(frozen=True, eq=False)
class Member:
    network: Network
    uses: Ints
    """The positions of the coded inputs that the first layer takes."""
    weight: float = 1.0
    gate: int | None = None
    """The position of a coded input that multiplies the weight, for a member that is meant for some rows only."""

    def __call__(self, coded: Floats) -> Floats:
        weight = self.weight if self.gate is None else self.weight * coded[:, [self.gate]]
        return weight * forward(self.network, coded[:, self.uses])


@dataclass(frozen=True, eq=False)
class Spread:
    """One part of an interval's reach: multiplier · what `member` gives · the target's scale.

    `member` takes the coded inputs followed by the sum of the model's members, and gives (rows, targets) sizes.
    `below` and `above` are (levels, targets): the multipliers for each side of the prediction.
    """

    member: Member
    below: Floats
    above: Floats
    is_novelty: bool = False
    """Whether `member` gives how unlike the training rows a row is, from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Intervals:
    """To each side, an interval reaches as far as its spreads together. Between the `levels`, which ascend, the
    multipliers are interpolated."""

    levels: Floats
    spreads: tuple[Spread, ...]

    def multipliers(self, spread: Spread, level: float | Floats) -> Floats:
        """(2, targets): below, then above. Levels that are (rows, targets) give (2, rows, targets)."""
        wanted = np.broadcast_to(level, (*np.shape(level)[:1], spread.below.shape[1])).T
        sides = [
            [np.interp(its, self.levels, column) for its, column in zip(wanted, side.T, strict=True)]
            for side in (spread.below, spread.above)
        ]
        return np.moveaxis(np.array(sides), 1, -1)


class Assessment(NamedTuple):
    """The first three are (rows, targets), with NaN for a row that gets no prediction."""

    predicted: Floats
    lower: Floats
    upper: Floats
    unlike: Bools
    """(rows,): whether the row is unlike the training rows."""


@dataclass(frozen=True, eq=False)
class Model:
    """A prediction is clip(center + scale · link(Σ members), low, high), with each target's own numbers."""

    coding: Coding
    targets: tuple[Target, ...]
    members: tuple[Member, ...]
    intervals: Intervals | None = None
    """None only for the passing fits of a study."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """Where the model came from, stored with it: the method, the seed, a fingerprint of the training rows."""
    link: str = "linear"
    """One of ACTIVATIONS. With softmax, the targets are the probabilities of classes."""
    typical: Floats | None = None
    """(some, inputs), as in a Dataset: made-up rows that each sum up several training rows, the first of them all."""

    @property
    def classes(self) -> Classes | None:
        """None for amounts."""
        is_yes_or_no = self.link == "sigmoid" and len(self.targets) == 1
        return yes_or_no(self.targets[0]) if is_yes_or_no else classes_of(self.targets)

    @property
    def text_classes(self) -> Classes | None:
        """None for amounts, and for an output of 0 and 1, whose prediction is a number."""
        return self.classes if self.gives_classes else None

    @property
    def outputs(self) -> list[str]:
        """The names of the predicted columns. The targets that are classes make one output."""
        return list(dict.fromkeys(target.name for target in self.targets))

    @property
    def gives_classes(self) -> bool:
        """Whether a prediction is a class, and not a number."""
        return self.targets[0].kind == "category"

    @property
    def size(self) -> int:
        """The number of weights and biases that a prediction takes."""
        return sum(layer.weights.size + layer.bias.size for member in self.members for layer in member.network)

    def __repr__(self) -> str:
        return f"<Model of {len(self.members):,} networks with {self.size:,} weights>"

    def predict(self, x: Floats) -> Floats:
        """(rows, inputs), as in a Dataset, to (rows, targets). A row that the coding refuses is NaN."""
        outputs = np.empty((len(x), len(self.targets)))
        for rows, coded in self._coded(x):
            outputs[rows] = self._outputs(coded)
        return self._in_own_units(outputs, self.coding.refuses(x).any(axis=1))

    def predict_coded(self, coded: Floats) -> Floats:
        """The same for one block of rows that the coding has accepted and coded."""
        return self._in_own_units(self._outputs(coded))

    def assess(self, x: Floats, level: float | Floats) -> Assessment:
        """The predictions with their intervals, in one pass. `level` is one for all, or (rows, targets)."""
        assert self.intervals is not None
        outputs, below, above = np.zeros((3, len(x), len(self.targets)))
        unlike = np.zeros(len(x), bool)
        for rows, coded in self._coded(x):
            outputs[rows] = self._outputs(coded)
            seen = np.hstack([coded, outputs[rows]])
            levels = level[rows] if isinstance(level, np.ndarray) else level
            for spread in self.intervals.spreads:
                multipliers = self.intervals.multipliers(spread, levels)
                size = spread.member(seen)
                below[rows] += size * multipliers[0]
                above[rows] += size * multipliers[1]
                if spread.is_novelty:
                    unlike[rows] |= size[:, 0] > UNLIKE
        _, scale, low, high = self._target_numbers
        predicted = self._in_own_units(outputs, self.coding.refuses(x).any(axis=1))
        lower, upper = np.maximum(predicted - scale * below, low), np.minimum(predicted + scale * above, high)
        return Assessment(predicted, lower, upper, unlike & ~np.isnan(predicted[:, 0]))

    def interval(self, x: Floats, level: float) -> tuple[Floats, Floats]:
        """The lower and the upper bounds, each (rows, targets)."""
        return self.assess(x, level)[1:3]

    def novelty(self, x: Floats) -> Floats:
        """(rows,): what `assess` holds against UNLIKE, or 0 for a model that does not measure it."""
        spread = next((one for one in self.intervals.spreads if one.is_novelty), None) if self.intervals else None
        if spread is None:
            return np.zeros(len(x))
        seen = self.coding.apply(x)
        if spread.member.uses.max() >= seen.shape[1]:
            seen = np.hstack([seen, self._outputs(seen)])
        return spread.member(seen)[:, 0]

    def _coded(self, x: Floats) -> Iterator[tuple[slice, Floats]]:
        """A block of rows at a time, since the coded table and the layers can be hundreds of times wider than `x`."""
        step = max(64, _CELLS_AT_ONCE // self._widest)
        # BLAS threads wait on each other over blocks this small, ten times longer on a busy machine.
        with _thread_pools().limit(limits=1) if len(x) > _FEW_ROWS else nullcontext():
            for start in range(0, len(x), step):
                yield slice(start, start + step), self.coding.apply(x[start : start + step])

    def _outputs(self, coded: Floats) -> Floats:
        return np.asarray(sum(member(coded) for member in self.members))

    def _in_own_units(self, outputs: Floats, refused: Bools | np.bool = np.False_) -> Floats:
        center, scale, low, high = self._target_numbers
        values: Floats = center + scale * ACTIVATIONS[self.link](outputs)
        values[refused | ~np.isfinite(values).all(axis=1)] = np.nan
        return values.clip(low, high)

    @cached_property
    def _widest(self) -> int:
        return max(64, len(self.coding.features), *(len(layer.bias) for one in self.members for layer in one.network))

    @cached_property
    def _target_numbers(self) -> Floats:
        return np.array([(target.center, target.scale, target.low, target.high) for target in self.targets]).T
