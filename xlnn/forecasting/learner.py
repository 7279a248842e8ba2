"""The product's own ridge regression and networks, for rows that are tied by time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from xlnn.arrays import Floats, Ints
from xlnn.data.splits import NEVER, Folds
from xlnn.training.automatic.candidate import Clock, Design, Watch
from xlnn.training.automatic.families.stacked import StackPlan, stacked_networks

FOLDS = 3
LEAST_ROWS = 60
_EPOCHS, _BATCH = 12, 128
_MOST_JUDGED = 6_000
_ROWS_AT_ONCE = 50_000


class Effort(NamedTuple):
    rows: int
    """The most that a network learns from."""
    steps: int
    refits: int
    """How often the backtest learns afresh."""


EFFORTS = {"quick": Effort(15_000, 200, 2), "standard": Effort(40_000, 600, 3), "thorough": Effort(150_000, 2_500, 5)}


def learn(x: Floats, y: Floats, fold: Ints, effort: Effort, rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """A line and networks, each with the share that it earns on held-out folds. The shares may sum to less than 1.

    `y` is what some simpler forecast leaves over, so a prediction of 0 is the safe one.
    """
    order = rng.permutation(len(x))
    judged, mean, deviation = min(len(x), _MOST_JUDGED), x.mean(axis=0), np.maximum(x.std(axis=0), 1e-3)
    low, high, unit = x.min(axis=0), x.max(axis=0), float(y.std())
    if len(np.unique(fold[order[:judged]])) < FOLDS or unit < 1e-9:
        return lambda rows: np.zeros(len(rows))
    coded, y, fold = ((x[order] - mean) / deviation).astype(np.float32), y[order] / unit, fold[order]
    folds = Folds(np.where(np.arange(len(x)) < judged, fold, NEVER), fold != np.arange(FOLDS)[:, None])
    every = np.arange(x.shape[1])
    design = Design(coded, every, every, slice(None), slice(None), judged, folds=folds)
    line = design.ridge(slice(None), y[:, None], None)
    steps = min(effort.steps, 40 + _EPOCHS * len(x) // _BATCH)
    plan = StackPlan(FOLDS, (48, 24), "relu", steps, _BATCH, rate=0.006, decay=0.3)
    networks = stacked_networks(design, slice(None), y, plan, rng, Watch(Clock()))
    assert networks is not None
    shares = nnls(np.column_stack([line.held_out[:, 0], networks.held_out]), y[:judged])[0]
    shares /= max(shares.sum(), 1)

    def predict(rows: Floats) -> Floats:
        found = []
        for block in np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE):
            block = (np.clip(block, low, high) - mean) / deviation
            bent = np.mean([part(block) for part in networks.parts], axis=0)
            found.append(shares[0] * (block @ line.weights + line.bias)[:, 0] + shares[1] * bent)
        return np.asarray(np.concatenate(found) * unit)

    return predict


def some_steps(values: Floats, most: int, rng: np.random.Generator) -> list[Ints]:
    """For each series, some of the steps that have a value: about `most` in all."""
    is_known = ~np.isnan(values)
    drawn = is_known & (rng.random(values.shape) * is_known.sum() < most)
    return [np.flatnonzero(row) for row in drawn]
