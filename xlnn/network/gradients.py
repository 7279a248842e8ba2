"""Derivatives of a network's outputs and error by its weights (Rumelhart, Hinton and Williams 1986)."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlnn.arrays import Floats
from xlnn.network.architecture import Architecture
from xlnn.network.layers import ACTIVATIONS, Network, forward

_CACHED_VALUES = 12_000


class Epoch(NamedTuple):
    """The flat weights after an epoch, and their (rows, outputs) errors on the training rows: output − target."""

    weights: Floats
    errors: Floats


Trainer = Iterator[Epoch]
"""Never changes what it has yielded, and ends only when no step can lower its error."""

# From a layer's values a and a derivative d by those values, the derivative by the layer's sums. Neurons lie on `axis`.
_BACK_THROUGH: dict[str, Callable[[Any, Any, int], Any]] = {
    "linear": lambda a, d, axis: d,
    "sigmoid": lambda a, d, axis: d * (a * (1 - a)),
    "tanh": lambda a, d, axis: d * (1 - a * a),
    "relu": lambda a, d, axis: d * (a > 0),
    "exp": lambda a, d, axis: d * a,
    "softmax": lambda a, d, axis: a * (d - (a * d).sum(axis=axis, keepdims=True)),
}


def squared_sum(errors: Floats, weight: Floats | None) -> float:
    """Of (rows, outputs) errors."""
    return float(np.vdot(errors, errors if weight is None else errors * weight[:, None]))


def log_losses(errors: Floats) -> Floats:
    """(rows, 1). The largest of a row's errors is what its own class's probability lacks to 1."""
    return np.asarray(-np.log(np.maximum(1 - np.abs(errors).max(axis=1, keepdims=True), 1e-15)))


def deviance(architecture: Architecture, errors: Floats, weight: Floats | None) -> float:
    """Twice the loss, summed over the rows: the squared error, or twice the log loss."""
    return squared_sum(np.sqrt(2 * log_losses(errors)) if architecture.log_loss else errors, weight)


def layer_values(network: Network, x: Floats) -> list[Floats]:
    """`x`, then each layer's (rows, neurons) values, stored neuron by neuron so that sums run along the long axis."""
    values = [x]
    for weights, bias, activation in network:
        sums = (weights.T @ values[-1].T).T
        sums += bias
        values.append(ACTIVATIONS[activation](sums))
    return values


def outputs(network: Network, x: Floats) -> Floats:
    """As `forward`, a block of rows at a time."""
    return np.vstack([forward(network, x[rows]) for rows in _blocks(network, len(x))])


def errors_and_gradient(
    architecture: Architecture,
    network: Network,
    x: Floats,
    y: Floats,
    tolerance: float = 0.0,
    weight: Floats | None = None,
) -> tuple[Floats, Floats]:
    """The (rows, outputs) errors, and the flat gradient of half the deviance, averaged over the rows.

    A row with no error larger than `tolerance` counts as having none.
    """
    errors, flat = np.empty(y.shape), np.zeros(architecture.count)
    for rows in _blocks(network, len(x)):
        values = layer_values(network, x[rows])
        delta = errors[rows] = values[-1] - y[rows]
        if tolerance:
            delta = errors[rows] = delta * (np.abs(delta).max(axis=1, keepdims=True) > tolerance)
        if weight is not None:
            delta = delta * weight[rows, None]
        for layer in reversed(range(len(network))):
            weights, biases = architecture.places[layer]
            if layer < len(network) - 1 or not architecture.log_loss:
                delta = _BACK_THROUGH[network[layer].activation](values[layer + 1], delta, 1)
            flat[weights] += (values[layer].T @ delta).ravel()
            if architecture.biased[layer]:
                flat[biases] += delta.sum(axis=0)
            if layer:
                delta = (network[layer].weights @ delta.T).T
    return errors, flat / len(x)


def _blocks(network: Network, rows: int) -> Iterator[slice]:
    """Few enough rows for a layer's values to stay in the processor's cache, which is several times as fast."""
    size = max(128, _CACHED_VALUES // max(len(layer.bias) for layer in network))
    return (slice(start, start + size) for start in range(0, rows, size))


def jacobian(architecture: Architecture, network: Network, values: list[NDArray[Any]]) -> NDArray[Any]:
    """Jᵀ, (weights, outputs · rows): each output's derivative on each row, in the precision of `values`.

    Here `values` are transposed, (neurons, rows), so that every product runs along the long axis.
    """
    targets, rows = values[-1].shape
    dtype = values[-1].dtype
    derivatives = np.empty((architecture.count, targets, rows), dtype)
    delta = np.eye(targets, dtype=dtype)[:, :, None]  # (neurons, outputs, rows)
    for layer in reversed(range(len(network))):
        weights, biases = architecture.places[layer]
        incoming, neurons = network[layer].weights.shape
        delta = _BACK_THROUGH[network[layer].activation](values[layer + 1][:, None], delta, 0)
        by_weight = derivatives[weights].reshape(incoming, neurons, targets, rows)
        np.multiply(values[layer][:, None, None], delta, out=by_weight)
        if architecture.biased[layer]:
            derivatives[biases] = delta
        if layer:
            delta = (network[layer].weights.astype(dtype) @ delta.reshape(neurons, -1)).reshape(incoming, targets, -1)
    return derivatives.reshape(architecture.count, -1)
