"""One network for each fold, all trained at once as stacked matrix products.

The optimizer is Adam with decoupled weight decay and a cosine schedule (Loshchilov and Hutter 2019). What is judged and
kept is a running average of the weights (Polyak and Juditsky 1992), at the one epoch that is best for all folds.
"""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Bools, Floats, Singles
from xlnn.network.adam import Adam
from xlnn.network.layers import Layer, shortened
from xlnn.network.steps import drawn_by_weight
from xlnn.output_kind import LINEAR, Link
from xlnn.training.automatic.candidate import Candidate, Design, Part, Watch, as_target

_CHECKS = 24
_STEPS_A_CHECK = 20
_LEAST_TRIED = 0.4
"""After this share of the steps, training ends once its second half has brought no new best."""
_NOISY = 0.04
"""But not below this squared error: there a network often finds more after a long pause."""
_POLISH, _POLISH_IN_TIME = 0.25, 1.0
"""Once judged, the networks train on all rows for this share of their steps again. In time they have missed more."""
_AVERAGE_EVERY = 4
_AVERAGE_SPAN = 0.1


class StackPlan(NamedTuple):
    folds: int
    hidden: tuple[int, ...]
    activation: str
    steps: int
    batch: int
    rate: float
    decay: float
    link: Link = LINEAR
    outputs: int = 1


class Stack:
    """Views of one flat vector: for each layer, (folds, incoming, neurons) weights and (folds, 1, neurons) biases."""

    def __init__(self, columns: int, plan: StackPlan) -> None:
        layers = list(pairwise((columns, *plan.hidden, plan.outputs)))
        shapes = [(plan.folds, *layer) for layer in layers] + [(plan.folds, 1, neurons) for _, neurons in layers]
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        self.flat = np.zeros(ends[-1], np.float32)
        views = [part.reshape(shape) for part, shape in zip(np.split(self.flat, ends[:-1]), shapes, strict=True)]
        self.weights, self.biases, self.activation = views[: len(layers)], views[len(layers) :], plan.activation
        self.link = plan.link

    def values(self, x: Singles) -> list[Singles]:
        """`x`, which is (folds, rows, columns), and then each layer's values."""
        values = [x]
        for weights, bias in zip(self.weights, self.biases, strict=True):
            z = values[-1] @ weights
            z += bias
            if len(values) < len(self.weights):
                np.maximum(z, np.zeros_like(z), out=z) if self.activation == "relu" else np.tanh(z, out=z)
            values.append(z)
        return values

    def gradient(self, x: Singles, y: Singles, into: "Stack") -> None:
        """Of the link's loss, summed over the rows. `y` is (folds, rows, outputs)."""
        values = self.values(x)
        delta, ones = self.link.mean(values.pop()) - y, np.ones((1, y.shape[1]), np.float32)
        for layer, a in reversed(list(enumerate(values))):
            np.matmul(a.mT, delta, out=into.weights[layer])
            np.matmul(ones, delta, out=into.biases[layer])
            if layer:
                back = self.weights[layer].mT
                delta = delta * back if delta.shape[2] == 1 else delta @ np.ascontiguousarray(back)
                delta *= a > 0 if self.activation == "relu" else 1 - a * a

    def network(self, fold: int, convert: Callable[[Singles], Floats]) -> tuple[Layer, ...]:
        activations = [self.activation] * (len(self.weights) - 1) + ["linear"]
        layers = zip(self.weights, self.biases, activations, strict=True)
        return tuple(Layer(convert(w[fold]), convert(b[fold, 0]), name) for w, b, name in layers)


def stacked_networks(
    design: Design, view: slice, y: Floats, plan: StackPlan, rng: np.random.Generator, watch: Watch
) -> Candidate | None:
    """A judged row is kept from one network, until it has been judged. None if there is no time to start."""
    if not watch.goes_on():
        return None
    x, uses, judged, folds = design.x[:, view], design.positions(view), design.judged, design.split(plan.folds)
    plan = plan._replace(folds=len(folds.seen), outputs=y[0].size)
    stack, best = Stack(len(uses), plan), Stack(len(uses), plan)
    initialize(stack, float(x[:judged].var(axis=0).sum()), rng)
    if plan.link is not LINEAR:
        stack.biases[-1][:] = plan.link.inverse(np.maximum(y.mean(axis=0), 1e-4))
    # Folds differ in length, so the shorter ones are filled up by repeating their rows.
    longest = int(np.bincount(folds.of_row[:judged]).max())
    unseen = np.array([np.resize(rows, longest) for _, rows in folds.pairs()])
    unseen_x, is_filled = design.judged_x[:, view][unseen], folds.of_row[unseen] == np.arange(plan.folds)[:, None]
    again = _POLISH_IN_TIME if design.looks_forward else _POLISH

    history, checks, kept = [], {}, 0
    for epoch, done, average in train_stack(
        stack, x, y, design.weight, folds.seen, plan, rng, watch.part(1 / (1 + again))
    ):
        history.append((epoch, Part(average.network(0, lambda w: w.astype(float)), uses)))
        held_out = np.empty((judged, *y.shape[1:]))
        held_out[unseen[is_filled]] = as_target(average.values(unseen_x)[-1][is_filled])
        predicted = held_out if plan.link is design.link else plan.link.mean(held_out)
        checks[epoch] = design.loss(predicted, y), held_out, done
        if not kept or checks[epoch][0] < checks[kept][0]:
            kept, best.flat[:] = epoch, average.flat
        if epoch > 2 * kept and done > _LEAST_TRIED and checks[kept][0] > _NOISY * y.var():
            break
    _, held_out, done = checks[kept]
    if (design.folds or len(x) < 2 * judged) and watch.goes_on():
        polish = plan._replace(steps=math.ceil(again * done * plan.steps), rate=0.4 * plan.rate)
        everything, rest = np.ones_like(folds.seen), watch.part(again / (1 + again))
        *_, (_, _, best) = train_stack(best, x, y, design.weight, everything, polish, rng, rest)
    sizes = "-".join(map(str, (len(uses), *plan.hidden, plan.outputs)))
    shape = f"{plan.folds} × {sizes}, Adam, epoch {kept:,} of {epoch:,}"
    return Candidate(
        shape, [Part(best.network(fold, shortened), uses) for fold in range(plan.folds)], held_out, history, kept
    )


def train_stack(
    stack: Stack,
    x: Singles,
    y: Floats,
    weight: Floats | None,
    seen: Bools,
    plan: StackPlan,
    rng: np.random.Generator,
    watch: Watch,
    bounds: tuple[Singles, Singles] | None = None,
) -> Iterator[tuple[int, float, Stack]]:
    """Now and then: the epoch, the share of the steps done, and the averaged weights.

    `seen` is (folds, rows), and `bounds` are the least and the most that each of the flat weights may be.
    """
    slope, average, targets = Stack(x.shape[1], plan), Stack(x.shape[1], plan), y.astype(np.float32).reshape(len(y), -1)
    average.flat[:] = stack.flat
    length = int(seen.sum(axis=1).min())
    batch = min(plan.batch, length)
    per_epoch = length // batch
    # Whole epochs between two checks, where the run is long enough, so that the log can count in epochs.
    stride = max(1, max(plan.steps // _CHECKS, _STEPS_A_CHECK) // per_epoch) * per_epoch
    steps = round(plan.steps / stride) * stride if plan.steps >= stride else plan.steps
    adam = Adam(stack.flat, 0.9, 0.99)
    for step in range(1, steps + 1):
        if not (step - 1) % per_epoch:
            if weight is None:
                shuffled = rng.permutation(len(x))
                order = np.array([shuffled[own[shuffled]][:length] for own in seen])
            else:
                order = np.array([rng.permutation(drawn_by_weight(weight * own, length, rng)) for own in seen])
        rows = order[:, (step - 1) % per_epoch * batch :][:, :batch]
        stack.gradient(x[rows], targets[rows], slope)
        rate = plan.rate * min(1, 20 * step / steps) * 0.5 * (1 + math.cos(math.pi * step / (steps + 1)))
        adam.step(stack.flat, slope.flat, rate)
        if bounds:
            stack.flat.clip(*bounds, out=stack.flat)
        if not step % _AVERAGE_EVERY:
            stack.flat *= 1 - _AVERAGE_EVERY * rate * plan.decay
            span = min(_AVERAGE_SPAN * steps + 4, step / 3 + 3)
            average.flat += (stack.flat - average.flat) * (_AVERAGE_EVERY / span)
        last = step == steps or (not step % 16 and not watch.goes_on(16 / steps))
        if last or not step % stride:
            yield -(-step // per_epoch), step / steps, average
        if last:
            return


def initialize(stack: Stack, variance: float, rng: np.random.Generator) -> None:
    """Each hidden neuron's sum starts with a variance of about 1. `variance` is that of the inputs, summed."""
    for layer, weights in enumerate(stack.weights):
        weights[:] = rng.normal(0, (weights.shape[1] if layer else max(variance, 0.1)) ** -0.5, weights.shape)
    stack.weights[-1] *= 0.3
    stack.biases[0][:] = rng.normal(0, 0.3, stack.biases[0].shape)
