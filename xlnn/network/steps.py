"""What backpropagation and Adam share: the order of the rows, the batches, the falling rate and the weight decay."""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.network.architecture import Architecture
from xlnn.network.gradients import Epoch, Trainer
from xlnn.settings import Settings

Sweep = Callable[[Floats, Ints, float], None]
"""One epoch: changes the flat weights in place, given the order of the rows and the rate."""


def in_steps(
    sweep: Sweep,
    errors: Callable[[Floats], Floats],
    architecture: Architecture,
    w: Floats,
    rows: int,
    settings: Settings,
    weight: Floats | None,
) -> Trainer:
    """`errors` gives the training rows' errors from flat weights. A row comes up as often as its `weight` says."""
    rng = np.random.default_rng(settings.order_seed)
    shrink = np.where(architecture.is_bias, 1.0, 1 - settings.weight_decay)
    for epoch in count():
        w = w.copy()
        order = np.arange(rows) if weight is None else drawn_by_weight(weight, rows, rng)
        sweep(w, rng.permutation(order) if settings.order == "random" else order, rate(settings, epoch))
        w *= shrink
        yield Epoch(w, errors(w))


def drawn_by_weight(weight: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Rows in their order, each within one of as often as its weight asks for: a systematic sample."""
    ends = np.cumsum(weight)
    return np.asarray(np.searchsorted(ends, (1 - rng.random() + np.arange(count)) / count * ends[-1]))


def rate(settings: Settings, epochs_done: int) -> float:
    fallen = settings.learning_rate * (1 - settings.rate_decrement) ** (epochs_done // settings.epochs_per_decrement)
    return max(fallen, min(settings.min_learning_rate, settings.learning_rate))


def batches(order: Ints, settings: Settings) -> Iterator[Ints]:
    size = len(order) if isinstance(settings.batch_size, str) else settings.batch_size
    return (order[start : start + size] for start in range(0, len(order), size))
