"""A feed-forward network."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlnn.arrays import Floats, Singles


def _softmax(z: Floats) -> Floats:
    powers = np.exp(z - z.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


EXP_CEILING = 50.0
"""Keeps the prediction for a row far outside the training range finite."""

ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda z: z,
    "sigmoid": lambda z: 0.5 + 0.5 * np.tanh(0.5 * z),  # 1 / (1 + e⁻ᶻ), which cannot overflow in this form
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0),
    "softmax": _softmax,
    "exp": lambda z: np.exp(np.minimum(z, EXP_CEILING)),
}


BELLS: dict[str, Callable[[Floats], Floats]] = {
    "bell": lambda z: np.exp(-z),
    "cusp": lambda z: np.exp(-np.sqrt(z)),
    "soft_cusp": lambda z: (1 + np.sqrt(z)) * np.exp(-np.sqrt(z)),
}
"""The activations of a radial layer: Gaussian, and Matérn's of orders 1/2 and 3/2."""


class Layer(NamedTuple):
    """`weights` is (incoming, neurons) and `bias` is (neurons,). A layer without a bias has zeros.

    A plain neuron gives activation(x · weights + bias). A radial one, whose activation is among BELLS, gives
    activation(bias · |x − weights|²): its weights are its centre, and its bias is its narrowness. A radial layer may be
    handed more values than its centres have. It passes the rest on unchanged, after its own neurons.
    """

    weights: Floats
    bias: Floats
    activation: str


Network = tuple[Layer, ...]


def forward(network: Network, x: Floats) -> Floats:
    """(rows, incoming) to (rows, outputs)."""
    for weights, bias, activation in network:
        if activation in BELLS:
            z = squared_distances(x[:, : len(weights)], weights.T)
            z *= bias
            # Numbers too small for full precision are very slow, and count for nothing.
            z.clip(0, -0.9 * np.log(np.finfo(z.dtype).tiny) if activation == "bell" else None, out=z)
            x = np.hstack([BELLS[activation](z), x[:, len(weights) :]])
        else:
            x = ACTIVATIONS[activation](x @ weights + bias)
    return x


def squared_distances(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """(rows of a, rows of b), as the one product (a, |a|², 1) · (−2b, 1, |b|²)."""
    left = np.column_stack([a, (a**2).sum(axis=1), np.ones(len(a), a.dtype)])
    return np.asarray(left @ np.column_stack([-2 * b, np.ones(len(b), b.dtype), (b**2).sum(axis=1)]).T)


def shortened(weights: Floats | Singles, digits: int = 7) -> Floats:
    """Rounded to a few significant digits, since every weight is written out in a cell and in each export."""
    exact = weights.astype(float)
    power = 10.0 ** np.clip(digits - 1 - np.floor(np.log10(np.abs(exact) + 1e-300)), 0, 22)
    return np.where(power < 1e22, np.round(exact * power) / power, exact)
