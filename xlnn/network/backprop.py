"""Backpropagation with momentum: step = momentum·step − rate·gradient, on half the squared error."""

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.network.architecture import Architecture
from xlnn.network.gradients import Trainer, errors_and_gradient, outputs
from xlnn.network.steps import Sweep, batches, in_steps
from xlnn.settings import Settings


def backprop(
    architecture: Architecture, w: Floats, x: Floats, y: Floats, settings: Settings, weight: Floats | None = None
) -> Trainer:
    if settings.batch_size == 1 and _can_compile():
        from xlnn.network.per_record import per_record

        sweep, errors = per_record(architecture, x, y, settings.momentum, settings.error_tolerance)
    else:
        sweep, errors = _per_batch(architecture, x, y, settings), lambda w: outputs(architecture.network(w), x) - y
    return in_steps(sweep, errors, architecture, w, len(x), settings, weight)


def _can_compile() -> bool:
    """numba is slow to import, and not made for every system. Without it, a record is a batch of one row."""
    try:
        import numba  # noqa: F401
    except (ImportError, OSError):
        return False
    return True


def _per_batch(architecture: Architecture, x: Floats, y: Floats, settings: Settings) -> Sweep:
    step = np.zeros(architecture.count)

    def sweep(w: Floats, order: Ints, rate: float) -> None:
        network = architecture.network(w)
        for rows in batches(order, settings):
            errors, gradient = errors_and_gradient(architecture, network, x[rows], y[rows], settings.error_tolerance)
            if errors.any():
                step[:] = settings.momentum * step - rate * gradient
                w += step

    return sweep
