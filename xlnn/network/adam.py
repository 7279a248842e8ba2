"""Adam (Kingma and Ba 2015)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlnn.arrays import Floats, Ints
from xlnn.network.architecture import Architecture
from xlnn.network.gradients import Trainer, errors_and_gradient, outputs
from xlnn.network.steps import batches, in_steps
from xlnn.settings import Settings


class Adam:
    """The decayed sums of the gradient and of its square, for weights of any shape and precision."""

    def __init__(self, w: NDArray[Any], beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-8) -> None:
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon
        self.mean, self.square, self._work = np.zeros_like(w), np.zeros_like(w), np.empty_like(w)
        self.steps = 0

    def step(self, w: NDArray[Any], gradient: NDArray[Any], rate: float) -> None:
        """w −= rate · m̂ / (√v̂ + ε), in place and without new arrays."""
        self.steps += 1
        self.mean *= self.beta1
        self.mean += gradient
        self.square *= self.beta2
        self.square += np.square(gradient, out=self._work)
        if not self.steps % 64:
            # A dead neuron's sums would decay into the subnormal numbers, which many processors are slow at.
            self.mean[np.abs(self.mean) < 1e-20] = 0
            np.maximum(self.square, 1e-30, out=self.square)
        to_m = (1 - self.beta1) / (1 - self.beta1**self.steps)
        to_root_v = math.sqrt((1 - self.beta2) / (1 - self.beta2**self.steps))
        np.sqrt(self.square, out=self._work)
        self._work += self.epsilon / to_root_v
        np.divide(self.mean, self._work, out=self._work)
        self._work *= rate * to_m / to_root_v
        w -= self._work


def adam(
    architecture: Architecture, w: Floats, x: Floats, y: Floats, settings: Settings, weight: Floats | None = None
) -> Trainer:
    moments = Adam(w)

    def sweep(w: Floats, order: Ints, rate: float) -> None:
        network = architecture.network(w)
        for rows in batches(order, settings):
            moments.step(w, errors_and_gradient(architecture, network, x[rows], y[rows])[1], rate)

    return in_steps(sweep, lambda w: outputs(architecture.network(w), x) - y, architecture, w, len(x), settings, weight)
