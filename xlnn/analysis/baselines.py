"""What a network has to beat."""

from collections.abc import Callable, Sequence

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.dataset import Rows, Variable
from xlnn.data.learn_coding import learn_coding
from xlnn.output_kind import Classes
from xlnn.settings import Settings
from xlnn.training.fit import Fitted
from xlnn.training.logistic import logistic_regression
from xlnn.training.many_levels import level_effects

NETWORK = "Neural network"

_CELLS_AT_ONCE = 2_000_000


def linear_regression(inputs: Sequence[Variable], training: Rows) -> Callable[[Floats], Floats]:
    """Least squares with an intercept on the coded rows. Gives what predicts (rows, targets) from other rows.

    Dummies that add up to one, and repeated inputs, leave many solutions: this is the one with the smallest weights.
    """
    effects = level_effects(inputs, training, Settings())
    x, y = effects.training.x, training.y
    coding = learn_coding(effects.inputs, x, Settings())
    weight = np.ones(len(x)) if training.weight is None else training.weight / training.weight.mean()
    root, step = np.sqrt(weight)[:, None], max(1, _CELLS_AT_ONCE // len(coding.features))

    def blocks(rows: Floats) -> list[slice]:
        return [slice(start, start + step) for start in range(0, max(1, len(rows)), step)]

    means = sum(weight[rows] @ coding.apply(x[rows]) for rows in blocks(x)) / len(x)
    intercept = np.average(y, 0, weight)
    if len(x) < len(coding.features):
        weights = np.linalg.lstsq((coding.apply(x) - means) * root, (y - intercept) * root, rcond=1e-6)[0]
    else:
        gram, moments = np.zeros((len(coding.features),) * 2), np.zeros((len(coding.features), y.shape[1]))
        for rows in blocks(x):
            centered = (coding.apply(x[rows]) - means) * root[rows]
            gram += centered.T @ centered
            moments += centered.T @ ((y[rows] - intercept) * root[rows])
        weights = np.linalg.pinv(gram, rcond=1e-12, hermitian=True) @ moments
    return lambda new: np.vstack(
        [(coding.apply(effects.apply(new[rows])) - means) @ weights + intercept for rows in blocks(new)]
    )


def regression(inputs: tuple[Variable, ...], training: Rows, classes: Classes | None) -> Callable[[Floats], Floats]:
    """Logistic for classes, and otherwise linear."""
    return logistic_regression(inputs, training, classes) if classes else linear_regression(inputs, training)


def regression_name(classes: Classes | None) -> str:
    return "Logistic regression" if classes else "Linear regression"


def baselines(fitted: Fitted) -> dict[str, Floats]:
    """Each simple rival's predictions for every row, learned from the same rows as the network's were.

    The regression comes first. The guess is the mean, which for classes is each one's share.
    """
    dataset, classes = fitted.dataset, fitted.model.classes

    def learned_from(rows: Rows, x: Floats) -> Floats:
        guess = np.tile(np.average(rows.y, 0, rows.weight), (len(x), 1))
        return np.array([regression(dataset.inputs, rows, classes)(x), guess])

    both, test = learned_from(dataset.part("training"), dataset.x), dataset.parts["test"]
    if len(fitted.before_the_test) > len(dataset.parts["training"]):
        both[:, test] = learned_from(dataset.rows.take(fitted.before_the_test), dataset.x[test])
    return {regression_name(classes): both[0], "The commonest class" if classes else "The mean": both[1]}
