"""Backpropagation's loop over single records, compiled: each step needs the one before, so numpy cannot batch them.

Neurons are taken eight at a time, so each layer is padded with idle ones. The first layer's weights lie as
(block of eight neurons, input, neuron); in later layers, a neuron's incoming weights lie together, and then its bias.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.network.architecture import Architecture
from xlnn.network.lanes import WIDTH, load, prefetch, store, total, zeros
from xlnn.network.layers import EXP_CEILING
from xlnn.network.steps import Sweep

Function = TypeVar("Function", bound=Callable[..., object])

_ACTIVATIONS = ("linear", "sigmoid", "tanh", "relu", "exp", "softmax")
_LINEAR, _SIGMOID, _TANH, _RELU, _EXP, _SOFTMAX = range(len(_ACTIVATIONS))

# The step of a weight whose input stays 0 would shrink into the subnormal numbers, which many processors are slow at.
_TINY = 1e-30


def per_record(
    architecture: Architecture, x: Floats, y: Floats, momentum: float, tolerance: float
) -> tuple[Sweep, Callable[[Floats], Floats]]:
    """What runs an epoch, and what gives the (rows, outputs) errors of flat weights."""
    x = np.ascontiguousarray(np.hstack([x, np.ones((len(x), int(architecture.biased[0])))]))
    y = np.ascontiguousarray(y)
    layers, places = [], []
    weights_end = values_end = 0
    for layer, neurons in enumerate(architecture.sizes[1:]):
        incoming, biased, neuron = architecture.sizes[layer], architecture.biased[layer], np.arange(neurons)
        layers.append((weights_end, values_end, neurons, biased, _ACTIVATIONS.index(architecture.activations[layer])))
        if layer == 0:
            place = (neuron // WIDTH * x.shape[1] + np.arange(x.shape[1])[:, None]) * WIDTH + neuron % WIDTH
        else:
            slots = np.array([*range(incoming), *[_padded(incoming)] * biased])
            place = neuron * (_padded(incoming) + WIDTH) + slots[:, None]
        places.append(weights_end + place.ravel())
        weights_end += neurons * (_padded(incoming) + WIDTH) if layer else _padded(neurons) * x.shape[1]
        values_end += _padded(neurons)
    real = np.concatenate([np.arange(_padded(neurons)) < neurons for neurons in architecture.sizes[1:]]).astype(float)
    table, place = np.array(layers, np.intp), np.concatenate(places)
    padded, step, a, delta = map(_aligned_zeros, (weights_end, weights_end, values_end, values_end))

    run = partial(_sweep, table, architecture.log_loss, real, padded, step, a, delta, x, y)
    met = np.empty_like(y)

    def sweep(w: Floats, order: Ints, rate: float) -> None:
        padded[place] = w
        run(met, order, float(rate), float(momentum), float(tolerance))
        w[:] = padded[place]

    def errors(w: Floats) -> Floats:
        padded[place] = w
        run(met, np.arange(len(x)), 0.0, 0.0, math.inf)  # every row is within this tolerance, so nothing is learned
        return met.copy()

    return sweep, errors


def _padded(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


def _aligned_zeros(count: int) -> Floats:
    """Starting on a cache line, so that no eight numbers straddle two."""
    room = np.zeros(count + WIDTH)
    return room[-room.ctypes.data // room.itemsize % WIDTH :][:count]


def _compiled(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(function, cache=True, error_model="numpy"))
    except RuntimeError:  # neither the package's folder nor the user's cache folder can be written to
        return cast(Function, numba.njit(function, error_model="numpy"))


@_compiled
def _sigmoid(z: Any) -> Any:
    """eᶻ is (P(u) / P(−u))¹⁶ with u = z/16 and P from Padé's approximant; the result is right to 1e-15."""
    u = min(max(z, -40.0), 40.0) * (1 / 16)
    square = u * u
    even = 1.0 + square * (1 / 9 + square * (1 / 1008))
    odd = u * (1 / 2 + square * (1 / 72 + square * (1 / 30240)))
    above, below = even + odd, even - odd
    for _ in range(4):
        above, below = above * above, below * below
    return above / (above + below)


@_compiled
def _activate(kind: int, z: Any) -> Any:
    """Exp and softmax pass through here unchanged, and are applied afterwards."""
    if kind == _SIGMOID:
        return _sigmoid(z)
    if kind == _TANH:
        return 2.0 * _sigmoid(2.0 * z) - 1.0
    return max(z, 0.0) if kind == _RELU else z


@_compiled
def _back_through(kind: int, a: Any, d: Any) -> Any:
    if kind == _SIGMOID:
        return d * (a * (1.0 - a))
    if kind == _TANH:
        return d * (1.0 - a * a)
    if kind == _RELU:
        return d * (a > 0.0)
    return d if kind == _LINEAR else d * a


@_compiled
def _sweep(
    layers: Ints,
    log_loss: bool,
    real: Floats,
    w: Floats,
    step: Floats,
    a: Floats,
    delta: Floats,
    x: Floats,
    y: Floats,
    errors: Floats,
    order: Ints,
    rate: float,
    momentum: float,
    tolerance: float,
) -> None:
    """One epoch. `a` and `delta` are room for each neuron's value and error, and `real` is 0 for the idle neurons.

    `errors` gets each row's errors as it was met, in the order of meeting.
    `layers` has a row a layer: where its weights and its values start, its neurons, its bias and its activation.
    """
    inputs, last = x.shape[1], len(layers) - 1
    first_neurons, first_kind = layers[0, 2], layers[0, 4]
    # With the log loss, the errors are the slopes by the output's sums already.
    first_back = _LINEAR if log_loss and not last else first_kind
    out, outputs, out_kind = layers[last, 1], layers[last, 2], layers[last, 4]
    for turn, row in enumerate(order):
        # Rows in random order come from far away in memory, so ask for them in good time.
        soon = order[min(turn + 8, len(order) - 1)]
        prefetch(y, soon * outputs)
        for i in range(0, inputs + WIDTH, WIDTH):
            prefetch(x, soon * inputs + i)

        for j in range(0, first_neurons, WIDTH):
            z = zeros()
            for i in range(inputs):
                z = z + x[row, i] * load(w, j * inputs + i * WIDTH)
            store(a, j, _activate(first_kind, z) * load(real, j))
        for j in range(first_neurons if first_kind == _EXP else 0):
            a[j] = math.exp(min(a[j], EXP_CEILING))
        for layer in range(1, last + 1):
            at, own, neurons, source = layers[layer, 0], layers[layer, 1], layers[layer, 2], layers[layer - 1, 1]
            for j in range(neurons):
                z, k = zeros(), at + j * (own - source + WIDTH)
                for i in range(0, own - source, WIDTH):
                    z = z + load(a, source + i) * load(w, k + i)
                a[own + j] = _activate(layers[layer, 4], total(z) + w[k + own - source])
            for j in range(neurons if layers[layer, 4] == _EXP else 0):
                a[own + j] = math.exp(min(a[own + j], EXP_CEILING))

        shared = 0.0
        if out_kind == _SOFTMAX:
            top = a[out : out + outputs].max()
            for j in range(outputs):
                a[out + j] = math.exp(a[out + j] - top)
            powers = a[out : out + outputs].sum()
            for j in range(outputs):
                a[out + j] /= powers
                shared += 0.0 if log_loss else a[out + j] * (a[out + j] - y[row, j])
        worst = 0.0
        for j in range(outputs):
            error = errors[turn, j] = a[out + j] - y[row, j]
            worst, delta[out + j] = max(worst, abs(error)), error - shared
        if worst <= tolerance:
            continue

        for layer in range(last, 0, -1):
            at, own, neurons, source = layers[layer, 0], layers[layer, 1], layers[layer, 2], layers[layer - 1, 1]
            kind = _LINEAR if log_loss and layer == last else layers[layer, 4]
            for j in range(neurons):
                d, k = _back_through(kind, a[own + j], delta[own + j]), at + j * (own - source + WIDTH)
                for i in range(0, own - source, WIDTH):
                    back = d * load(w, k + i)
                    store(delta, source + i, back + load(delta, source + i) if j else back)
                    change = momentum * load(step, k + i) + (-rate * d * load(a, source + i) + _TINY)
                    store(step, k + i, change)
                    store(w, k + i, load(w, k + i) + change)
                if layers[layer, 3]:
                    step[k + own - source] = momentum * step[k + own - source] - rate * d
                    w[k + own - source] += step[k + own - source]
        for j in range(0, first_neurons, WIDTH):
            pull = -rate * _back_through(first_back, load(a, j), load(delta, j)) * load(real, j)
            for i in range(inputs):
                k = j * inputs + i * WIDTH
                change = momentum * load(step, k) + (x[row, i] * pull + _TINY)
                store(step, k, change)
                store(w, k, load(w, k) + change)
