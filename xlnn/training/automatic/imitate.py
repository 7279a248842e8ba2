"""A small network that imitates the blend (Hinton, Vinyals and Dean 2015), and may be held to rise with some inputs.

It is a line on its inputs beside tanh layers. It cannot fall as an input rises if that input's coded inputs have no
negative weight into the line and the first layer, and no weight after the first layer is negative (Sill 1998).
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Ints, Singles
from xlnn.network.layers import Layer, shortened
from xlnn.output_kind import LINEAR, Link
from xlnn.training.automatic.candidate import Part, Watch
from xlnn.training.automatic.families.stacked import Stack, StackPlan, initialize, train_stack

_BATCH = 256
_RATE, _DECAY = 0.02, 0.003
_PENALTY = 1e-6
_SOLVED_ROWS = 12_000
_STEPS_FOR_CURVES = 600


class CopyPlan(NamedTuple):
    hidden: tuple[int, ...]
    pieces: int
    """For each number, at most."""
    rows: int
    """The made rows to learn from."""
    steps: int

    def size(self, columns: int, targets: int) -> int:
        """The weights and biases. A member's last layer has a neuron for each of the model's targets."""
        layers = pairwise((columns, *self.hidden, targets)) if self.hidden else ()
        return (columns + 1) * targets + sum((incoming + 1) * neurons for incoming, neurons in layers)


def imitation(
    x: Singles, y: Floats, uses: Ints, signs: Floats, plan: CopyPlan, link: Link, rng: np.random.Generator, watch: Watch
) -> list[Part]:
    """Parts whose sum is nearly `y`. `x` has the columns `uses`, and `signs` is 1, −1 or 0 for each of them."""
    shape = StackPlan(1, plan.hidden, "tanh", plan.steps or _STEPS_FOR_CURVES, _BATCH, _RATE, _DECAY, link, y[0].size)
    if link is not LINEAR:
        # Only the probabilities count, and least squares would spend the network on sums that are far from 0.
        return [Part(_trained(x, link.mean(y), signs, shape, rng, watch).network(0, shortened), uses)]
    hidden: tuple[Layer, ...] = ()
    values = x[:_SOLVED_ROWS]
    if plan.hidden:
        stack = _trained(x, (y - y.mean()) / (y.std() or 1), signs, shape, rng, watch)
        hidden = stack.network(0, shortened)[:-1]
        values = np.hstack([values, stack.values(values[None])[-2][0]])
    signs = np.append(signs, np.full(values.shape[1] - len(uses), float(signs.any())))
    weights, bias = _least_squares(values, y[:_SOLVED_ROWS], signs)
    parts = [Part((Layer(weights[: len(uses), None], np.array([bias]), "linear"),), uses)]
    if hidden:
        parts.append(Part((*hidden, Layer(weights[len(uses) :, None], np.zeros(1), "linear")), uses))
    return parts


def _trained(x: Singles, y: Floats, signs: Floats, shape: StackPlan, rng: np.random.Generator, watch: Watch) -> Stack:
    stack, bounds = Stack(x.shape[1], shape), None
    initialize(stack, float(x[:2000].var(axis=0).sum()), rng)
    if signs.any():
        wanted = Stack(x.shape[1], shape)
        for weights, sign in zip(wanted.weights, (signs[:, None], *[1] * len(shape.hidden)), strict=True):
            weights[:] = sign
        stack.flat[:] = np.where(wanted.flat, wanted.flat * np.abs(stack.flat) / 3, stack.flat)
        low, high = np.where(wanted.flat > 0, 0, -np.inf), np.where(wanted.flat < 0, 0, np.inf)
        bounds = low.astype(np.float32), high.astype(np.float32)
    *_, (_, _, average) = train_stack(stack, x, y, None, np.ones((1, len(x)), bool), shape, rng, watch, bounds)
    return average


def _least_squares(values: Singles, y: Floats, signs: Floats) -> tuple[Floats, float]:
    """The weights, each of its sign if it has one, and the bias."""
    mean = values.mean(axis=0, dtype=float)
    centred = values - mean
    gram = centred.T @ centred + _PENALTY * len(y) * np.eye(len(mean))
    moments = centred.T @ (y - y.mean())
    if signs.any():
        from scipy.optimize import lsq_linear

        root = np.linalg.cholesky(gram)
        bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
        weights = lsq_linear(root.T, np.linalg.solve(root, moments), bounds, "bvls").x.clip(*bounds)
    else:
        weights = np.linalg.solve(gram, moments)
    return weights, float(y.mean() - mean @ weights)
