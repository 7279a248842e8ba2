"""Logistic regression on a task's coded inputs: what a network for classes has to beat."""

from collections.abc import Callable

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.dataset import Rows, Variable
from xlnn.data.learn_coding import learn_coding
from xlnn.data.splits import folds
from xlnn.network.logistic import logistic
from xlnn.output_kind import Classes
from xlnn.settings import Settings
from xlnn.training.many_levels import level_effects

_MOST_ROWS, _CELLS = 50_000, 20_000_000
_FOLDS = 3


def logistic_regression(inputs: tuple[Variable, ...], training: Rows, classes: Classes) -> Callable[[Floats], Floats]:
    """With the penalty that folds find best. Gives what predicts (rows, targets) probabilities from other rows."""
    effects, rng = level_effects(inputs, training, Settings()), np.random.default_rng(0)
    coding = learn_coding(effects.inputs, effects.training.x, Settings())
    step = _CELLS // len(coding.features)
    rows = effects.training.take(rng.permutation(len(training))[: min(_MOST_ROWS, step)])
    split = folds(rows, _FOLDS, rng)
    fit = logistic(coding.apply(rows.x).astype(np.float32), rows.y, len(rows), *split, weight=rows.weight)

    def predict(x: Floats) -> Floats:
        blocks = np.array_split(x, 1 + len(x) // step)
        return classes.predictions(np.vstack([coding.apply(effects.apply(x)) @ fit.weights for x in blocks]) + fit.bias)

    return predict
