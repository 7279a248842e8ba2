"""Conjugate gradient: the directions of Polak and Ribière (1969), and a step length from the curvature along each."""

import numpy as np

from xlnn.arrays import Floats
from xlnn.network.architecture import Architecture
from xlnn.network.gradients import Epoch, Trainer, deviance, errors_and_gradient

_TRIES = 25


def conjugate_gradient(
    architecture: Architecture, w: Floats, x: Floats, y: Floats, bayesian: bool = True, weight: Floats | None = None
) -> Trainer:
    """Lowers (deviance + λ·|w|²) / 2n.

    With `bayesian`, λ is twice MacKay's γ·MSE / |w|². Without JᵀJ to count the weights that the rows determine, γ is
    taken as p·n / (p + n).
    """
    penalized = bayesian * ~architecture.is_bias / len(x)

    def measure(w: Floats) -> tuple[Floats, float, Floats]:
        errors, gradient = errors_and_gradient(architecture, architecture.network(w), x, y, weight=weight)
        return errors, deviance(architecture, errors, weight) / (2 * len(x)), gradient

    errors, loss, data_slope = measure(w)
    direction, last_slope, length = np.zeros_like(w), np.zeros_like(w), 1.0
    strength = 0.01 * float(y.var(axis=0).mean())
    determined = len(w) * y.size / (len(w) + y.size)
    while True:
        size, mse = float(w * ~architecture.is_bias @ w), 1.0 if architecture.log_loss else 2 * loss / y.shape[1]
        # Early on, what is not yet fitted looks like noise; a λ that rose at once would flatten the network for good.
        strength = min(1.1 * strength, 2 * determined * mse / size if size else strength)
        penalty = strength * penalized
        slope = data_slope + penalty * w
        beta = max(0.0, float(slope @ (slope - last_slope) / (last_slope @ last_slope))) if last_slope.any() else 0.0
        direction = beta * direction - slope
        if direction @ slope >= 0:
            direction = -slope
        if not direction.any():
            return
        # The slope a little way along gives the curvature, and so the length that is exact for a quadratic error.
        probe = length / 4
        bend = float(direction @ (measure(w + probe * direction)[2] - data_slope + penalty * probe * direction)) / probe
        length = -float(direction @ slope) / bend if bend > 0 else 4 * length
        before = loss + penalty * w @ w / 2
        for _ in range(_TRIES):
            tried = w + length * direction
            errors, loss, data_slope = measure(tried)
            if loss + penalty * tried @ tried / 2 < before:
                break
            length /= 4
        else:
            return
        w, last_slope = tried, slope
        yield Epoch(w, errors)
