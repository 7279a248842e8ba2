"""Prediction intervals by locally weighted conformal prediction (Lei et al. 2018), from out-of-fold errors.

A small network learns where the errors are large. The errors, each divided by the spread that it gives their row
without having learned from it, then yield the multiplier for each level.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from statistics import NormalDist

import numpy as np
from scipy.linalg import block_diag

from xlnn.arrays import Floats, Ints
from xlnn.model import Intervals, Member, Model, Spread
from xlnn.network.layers import ACTIVATIONS, Layer
from xlnn.training.automatic.design import FLAGS
from xlnn.training.automatic.families.ridge import Ridge, ridge
from xlnn.training.task import Rows

LEVELS = np.array([0.01, *(np.arange(1, 20) / 20), 0.96, 0.97, 0.975, 0.98, 0.99, 0.995, 0.999])

_ROWS = 10_000
_CELLS = 4_000_000
_FOLDS = 4
_STEPS_AT = (0.05, 0.25, 0.5, 0.75, 0.95)
_NEURONS = 24
_ROUNDS = 3
_EVIDENCE = 2.5
"""How many standard errors from zero a neuron's correlation with the size of the errors must lie."""


def calibrate_by_refitting(model: Model, training: Rows, refit: Callable[[Rows], Model], seed: int) -> Model:
    """`model` with intervals, for a method without out-of-fold errors of its own. A large table needs one fold."""
    order = np.random.default_rng(seed).permutation(len(training.y))
    if len(order) < 2:
        return with_intervals(model, training, model.predict(training.x))
    folds = [fold[:_ROWS] for fold in np.array_split(order, min(_FOLDS, len(order)))]
    folds = folds[: -(-_ROWS // 5 // len(folds[0]))]
    predicted = [
        refit(Rows(*(np.delete(a, fold, axis=0) for a in training))).predict(training.x[fold]) for fold in folds
    ]
    return with_intervals(model, Rows(*(a[np.concatenate(folds)] for a in training)), np.vstack(predicted))


def with_intervals(model: Model, rows: Rows, predicted: Floats) -> Model:
    """`predicted` is (rows, targets), in the targets' own units, by models that had not learned from those rows."""
    usable = np.flatnonzero(np.isfinite(predicted).all(axis=1))[: min(_ROWS, _CELLS // len(model.coding.features))]
    center, scale = np.array([(target.center, target.scale) for target in model.targets]).T
    errors = np.abs(rows.y - predicted)[usable] / scale
    seen = np.hstack([model.coding.apply(rows.x[usable]), (predicted[usable] - center) / scale])
    columns, middles, slopes = _steps(model, seen)
    hidden = ACTIVATIONS["tanh"]((seen[:, columns] - middles) * slopes)
    chosen, weights, biases, multipliers = [], [], [], []
    for sizes in errors.T:
        neurons, fit = _log_spread(hidden, sizes)
        chosen.append(neurons)
        weights.append(fit.weights)
        biases.append(fit.bias)
        multipliers.append(conformal_quantiles(sizes / np.exp(fit.held_out[:, 0]), LEVELS))
    neurons = np.concatenate(chosen)
    uses, places = np.unique(columns[neurons], return_inverse=True)
    into = np.zeros((len(uses), len(neurons)))
    into[places, np.arange(len(neurons))] = slopes[neurons]
    network = (
        Layer(into, -(middles * slopes)[neurons], "tanh"),
        Layer(block_diag(*weights), np.concatenate(biases), "exp"),
    )
    reach = np.column_stack(multipliers)
    return replace(model, intervals=Intervals(LEVELS, (Spread(Member(network, uses), reach, reach),)))


def conformal_quantiles(scores: Floats, levels: Floats) -> Floats:
    """The score of rank (n + 1) · level. Beyond the last rank, the greatest grows as a normal error would."""
    n, normal = len(scores), np.vectorize(lambda level: NormalDist().inv_cdf((1 + level) / 2))
    within = np.interp((n + 1) * levels, np.arange(n + 1), np.append(0, np.sort(scores)))
    return np.asarray(within * np.maximum(1, normal(levels) / normal(n / (n + 1))))


def _steps(model: Model, seen: Floats) -> tuple[Ints, Floats, Floats]:
    """Soft steps at a few quantiles of each input and prediction, as their columns, middles and slopes.

    They level off, so a row far outside the training range gets no absurd spread.
    """
    firsts = {feature.input: at for at, feature in reversed(list(enumerate(model.coding.features)))}
    flags = [at for at, feature in enumerate(model.coding.features) if feature.shape in FLAGS]
    columns = sorted({*firsts.values(), *flags, *range(len(model.coding.features), seen.shape[1])})
    steps = [(columns[-1], 0.0, 0.0)]  # a flat one, so that there is always a neuron to choose
    for column, quantiles in zip(columns, np.quantile(seen[:, columns], (0, *_STEPS_AT, 1), axis=0).T, strict=True):
        knots = np.unique(quantiles)
        gaps = [(low, high) for low, high in pairwise(knots) if high - low > 1e-9 * np.ptp(knots)]
        steps += [(column, (low + high) / 2, 2 / (high - low)) for low, high in gaps]
    at, middles, slopes = np.array(steps).T
    return at.astype(np.intp), middles, slopes


def _log_spread(hidden: Floats, sizes: Floats) -> tuple[Ints, Ridge]:
    """The neurons to use, and the regression on them of the logarithm of the errors' sizes.

    An offset keeps errors near zero from ruling the logarithms. One offset for all rows would hide how small the errors
    are in quiet places, so each round takes it from the last round's spread.
    """
    least, offset = max(0.005 * sizes.mean(), 1e-15), np.full(len(sizes), 0.25 * np.median(sizes))
    for _ in range(_ROUNDS):
        logs = np.log(sizes + offset + least)
        neurons = _telling(hidden, logs)
        fit = ridge(hidden[:, neurons], logs[:, None], len(logs))
        offset = 0.25 * np.exp(hidden[:, neurons] @ fit.weights[:, 0] + fit.bias)
    return neurons, fit


def _telling(hidden: Floats, logs: Floats) -> Ints:
    """The neurons that go with the size of the errors beyond what chance would give, or else the flat one."""
    centred = hidden - hidden.mean(axis=0)
    evidence = np.abs((logs - logs.mean()) @ centred) / np.maximum(np.linalg.norm(centred, axis=0) * logs.std(), 1e-9)
    best = np.argsort(-evidence, kind="stable")[:_NEURONS]
    best = best[evidence[best] > max(_EVIDENCE, np.sqrt(2 * np.log(len(evidence))))]
    return best if len(best) else np.zeros(1, np.intp)
