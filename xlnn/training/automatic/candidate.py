"""What every family of networks is given, and what it gives back."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Ints, Singles
from xlnn.data.splits import Folds, dealt_folds
from xlnn.network.layers import Network, forward
from xlnn.network.logistic import logistic
from xlnn.network.ridge import Ridge, ridge
from xlnn.output_kind import LINEAR, Link

_LOGISTIC_FOLDS = 5
_LEAST_LOG_LOSS = 50.0
"""Summed over the rows. A share of a smaller one is far less than the rows can show."""


@dataclass(frozen=True)
class Design:
    """The training rows, coded, centred, scaled and in random order. `x` is (rows, columns).

    A number input is there three times: as it is, with its tails drawn in, and cut into linear pieces.
    Every other input is there once, and belongs to each of the four views.

    A target, and whatever predicts it, is (rows,), or (rows, classes) if there are more than two classes.
    """

    x: Singles
    groups: Ints
    """A number for each column. The levels of one category share theirs, as do the pieces of one number."""
    plain: Ints
    smooth: slice
    pieces: slice
    judged: int
    """Every family predicts this many of the first rows without having learned from them."""
    ranks: Singles | None = None
    """(columns, numbers): the sums of pieces that give each number's rank among the rows."""
    weight: Floats | None = None
    """How much each row counts, with a mean of 1."""
    folds: Folds | None = None
    """For rows that are tied by a time or a group. Other rows can be held out in any way, even one by one."""
    looks_forward: bool = False
    """Whether each fold learns from earlier rows only."""
    held_in_time: Singles | None = None
    """For rows with a time: the judged rows, each with its trend held where its fold's rows to learn from end."""
    drift: Floats | float = 0.0
    """What the trend adds to each of those rows as it goes on. A trial's out-of-fold predictions include it."""
    link: Link = LINEAR
    """For classes, every prediction is this link's sum, and is judged by its log loss."""
    label: Ints | None = None

    @property
    def judged_x(self) -> Singles:
        """The judged rows, as a network that has not learned from them gets them."""
        return self.x[: self.judged] if self.held_in_time is None else self.held_in_time

    def split(self, count: int) -> Folds:
        """The folds of tied rows, or else `count` folds."""
        return self.folds or dealt_folds(len(self.x), self.judged, count, self.label)

    def loss(self, held_out: Floats, y: Floats) -> float:
        """Of the judged rows: the mean squared error, or the log loss."""
        weight = None if self.weight is None else self.weight[: self.judged]
        return float(np.average(self.link.losses(held_out, y[: self.judged]), weights=weight))

    def share_of_error(self, added: float, loss: float) -> float:
        """By what share the error grows if so much is added to the loss. For amounts, the error is the loss's root."""
        if self.link is LINEAR:
            return float((1 + added / max(loss, 1e-300)) ** 0.5 - 1)
        return added / max(loss, _LEAST_LOG_LOSS / len(self.x))

    def logistic(self, x: Singles, y: Floats, unseen: Singles | None, penalties: Floats) -> Ridge:
        """`x` and `unseen` stand for the design's rows and for `held_in_time`."""
        folds, y = self.split(_LOGISTIC_FOLDS), y[: len(x)].reshape(len(x), -1)
        return logistic(x, y, self.judged, *folds, penalties, weight=self.weight, unseen=unseen)

    def ridge(self, view: slice | Ints, y: Floats, weight: Floats | None) -> Ridge:
        return ridge(self.x, y, self.judged, view, weight=weight, folds=self.folds, unseen=self.held_in_time)

    def first(self, rows: int) -> "Design":
        """With at most that many rows, and at least the judged ones."""
        kept = slice(max(rows, self.judged))
        weight, folds = None if self.weight is None else self.weight[kept], self.folds and self.folds.take(kept)
        return replace(self, x=self.x[kept], weight=weight, folds=folds)

    @property
    def mixed(self) -> slice:
        """The smooth columns and the pieces."""
        return slice(self.smooth.start, self.pieces.stop)

    def positions(self, view: slice | Ints) -> Ints:
        return np.arange(self.x.shape[1])[view]


def as_target(outputs: Floats) -> Floats:
    """(rows, outputs) in the shape of a target."""
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs


class Part(NamedTuple):
    """A network, and the columns that it takes."""

    network: Network
    uses: Ints

    def __call__(self, x: Singles | Floats) -> Floats:
        return as_target(forward(self.network, x[:, self.uses].astype(float)))


@dataclass(frozen=True)
class Candidate:
    """It predicts the mean of its parts."""

    shape: str
    """In a few words, its size and how it was trained."""
    parts: Sequence[Part]
    held_out: Floats
    """Its out-of-fold prediction for each judged row."""
    history: Sequence[tuple[int, Part]] = ()
    """Its first part after some of the epochs, if it was trained in epochs."""
    kept: int = 0
    choices: float = 2.0
    """About how many numbers were chosen with the judged rows in view, which flatters the out-of-fold errors."""

    @property
    def size(self) -> int:
        """Its number of weights."""
        return sum(layer.weights.size for part in self.parts for layer in part.network)


class Option(NamedTuple):
    """A model that could be stored for one target. It predicts the sum of its parts, each times its share."""

    name: str
    parts: Sequence[tuple[Part, float]]
    held_out: Floats
    loss: float = 0.0
    """The share by which its error is greater than the best blend's."""

    def size(self, targets: int) -> int:
        """Its weights and biases, in a model of so many targets."""
        networks = [part.network for part, _ in self.parts]
        last = sum((len(network[-1].weights) + 1) * targets for network in networks)
        return last + sum(layer.weights.size + layer.bias.size for network in networks for layer in network[:-1])

    def predict(self, x: Floats) -> Floats:
        return np.asarray(sum(share * part(x) for part, share in self.parts))


@dataclass
class Clock:
    """Shared by fits that run side by side: they tell it how far they are, and it tells them when to end."""

    deadline: float = np.inf
    """On the scale of time.monotonic."""
    interrupted: bool = False
    ran_out: bool = False
    done: list[float] = field(default_factory=list)
    """Shares of the whole work. A list, because appending is safe from any thread."""

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    @property
    def stopped(self) -> bool:
        self.ran_out = time.monotonic() >= self.deadline
        return self.interrupted or self.ran_out


class Watch(NamedTuple):
    """One fit's view of the clock."""

    clock: Clock
    share: float = 0.0

    def part(self, share: float) -> "Watch":
        return Watch(self.clock, share * self.share)

    def goes_on(self, done: float = 0.0) -> bool:
        """Count a further share of this fit as done, and say whether there is time for more."""
        self.clock.done.append(done * self.share)
        return not self.clock.stopped
