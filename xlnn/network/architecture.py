"""The shape of a network, and its weights as the one flat vector that trainers work on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from xlnn.arrays import Bools, Floats
from xlnn.network.layers import Layer, Network

# The spread of a hidden neuron's first sums: wide enough to bend, narrow enough not to saturate.
_FIRST_SPREAD = {"sigmoid": 2.0, "tanh": 1.0, "relu": 1.0, "linear": 1.0}
_SHARPEST = 4.0


@dataclass(frozen=True)
class Architecture:
    """`sizes` counts the inputs, the neurons of each hidden layer, and the outputs.

    The flat vector has, layer after layer, the (incoming, neurons) weights by rows and then the biases, if any.
    """

    sizes: tuple[int, ...]
    hidden_activation: str | tuple[str, ...] = "tanh"
    """One for all the hidden layers, or one for each."""
    output_activation: str = "linear"
    hidden_bias: bool = True
    output_bias: bool = True
    log_loss: bool = False
    """Whether a sigmoid or softmax output gives the probabilities of classes, and learns by their log loss."""

    @classmethod
    def of(cls, network: Network) -> Self:
        """A layer without a bias is told by its zeros."""
        *hidden, output = network
        sizes = (len(network[0].weights), *(len(layer.bias) for layer in network))
        hidden_bias = any(layer.bias.any() for layer in hidden)
        return cls(
            sizes, tuple(layer.activation for layer in hidden), output.activation, hidden_bias, bool(output.bias.any())
        )

    @cached_property
    def activations(self) -> tuple[str, ...]:
        hidden = self.hidden_activation
        return (*((hidden,) * (len(self.sizes) - 2) if isinstance(hidden, str) else hidden), self.output_activation)

    @cached_property
    def biased(self) -> tuple[bool, ...]:
        return (self.hidden_bias,) * (len(self.sizes) - 2) + (self.output_bias,)

    @cached_property
    def places(self) -> tuple[tuple[slice, slice], ...]:
        """Where each layer's weights and its biases lie in the flat vector."""
        places, end = [], 0
        for (incoming, neurons), biased in zip(pairwise(self.sizes), self.biased, strict=True):
            start, middle = end, end + incoming * neurons
            end = middle + neurons * biased
            places.append((slice(start, middle), slice(middle, end)))
        return tuple(places)

    @property
    def count(self) -> int:
        """Of weights and biases."""
        return int(self.places[-1][1].stop)

    @cached_property
    def is_bias(self) -> Bools:
        mask = np.zeros(self.count, bool)
        for _, biases in self.places:
            mask[biases] = True
        return mask

    def network(self, w: Floats) -> Network:
        """The layers, as views of the flat vector."""
        layers = zip(self.places, pairwise(self.sizes), self.biased, self.activations, strict=True)
        return tuple(
            Layer(w[weights].reshape(shape), w[biases] if biased else np.zeros(shape[1], w.dtype), activation)
            for (weights, biases), shape, biased, activation in layers
        )

    def flatten(self, network: Network) -> Floats:
        layers = zip(network, self.biased, strict=True)
        return np.concatenate([np.append(layer.weights, layer.bias if biased else []) for layer, biased in layers])

    def initial_weights(self, x: Floats, y: Floats, rng: np.random.Generator) -> Floats:
        """Random weights that bend each first-layer neuron somewhere among the rows of `x`, whatever their scale."""
        w = np.zeros(self.count)
        *hidden, output = self.network(w)
        center, spread = x.mean(axis=0), x.std(axis=0)
        # A rare 0/1 input has a tiny deviation, and dividing by it would saturate the neurons on its rows.
        spread = np.maximum(spread, np.minimum(np.ptp(x, axis=0), 1.0) / 2)
        for weights, bias, activation in hidden:
            # Many neurons on few inputs each take a narrow stretch of them (Nguyen and Widrow 1990).
            crowding = len(bias) ** (1 / max(1, len(weights))) / 2 if activation in ("sigmoid", "tanh") else 1.0
            reach = _FIRST_SPREAD[activation] * min(max(1.0, crowding), _SHARPEST)
            weights[:] = rng.normal(0, reach / np.sqrt(max(1, len(weights))), weights.shape)
            weights *= np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)[:, None]
            bias[:] = rng.uniform(-reach, reach, len(bias)) - center @ weights
            center = np.full(len(bias), 0.5 if activation in ("sigmoid", "relu") else 0.0)
            spread = np.full(len(bias), 0.5 if activation == "sigmoid" else 0.7)
        if hidden:
            output.weights[:] = rng.normal(0, 0.25 / np.sqrt(len(spread)), output.weights.shape) / spread[:, None]
        output.bias[:] = (y.mean(axis=0) if output.activation == "linear" else 0.0) - center @ output.weights
        if self.log_loss:
            shares = y.mean(axis=0).clip(1e-3, 1 - 1e-3)
            output.bias[:] += np.log(shares if y.shape[1] > 1 else shares / (1 - shares))
        return w
