"""Prediction intervals by locally weighted conformal prediction (Lei et al. 2018), from out-of-fold errors.

A small network learns where the errors are large. The errors, each divided by the spread that it gives their row
without having learned from it, then yield the multipliers for each level and each side.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag
from scipy.special import ndtri, stdtrit

from xlnn.arrays import Floats, Ints
from xlnn.data.coding import FLAGS
from xlnn.data.dataset import Rows
from xlnn.data.splits import Folds, folds
from xlnn.model import Intervals, Member, Model, Spread
from xlnn.network.layers import ACTIVATIONS, Layer
from xlnn.network.ridge import Ridge, ridge
from xlnn.training.horizon import growth, horizon_feature
from xlnn.training.novelty import with_novelty
from xlnn.training.task import OutOfFold

LEVELS = np.array([0.01, *(np.arange(1, 20) / 20), 0.96, 0.97, 0.975, 0.98, 0.99, 0.995, 0.999])
MOST_ROWS = 10_000
_CELLS = 4_000_000
_STEPS_AT = (0.05, 0.25, 0.5, 0.75, 0.95)
_NEURONS = 24
_ROUNDS = 3
_EVIDENCE = 2.5
"""How many standard errors from zero a neuron's correlation with the size of the errors must lie."""
_BEYOND_CHANCE = 0.5
"""And by how many it must pass the greatest that chance usually gives among so many neurons, which is √(2 ln count)."""
_LEAST_PENALTY = 0.003
_NEARLY_LINEAR = 0.02
"""The slope of a neuron that is to pass its input on, and not level off."""
_STRETCHES = 12
"""Errors close in time are alike, so errors over time count as only this many independent ones."""
_ROWS_FOR_SIDES = 60
"""With this many independent errors, each side's own quantile counts for as much as that of both together."""


def with_intervals(model: Model, errors: Sequence[OutOfFold], training: Rows, seed: int) -> Model:
    """A spread for each kind of row that has errors of its own, and one more for rows unlike the training rows."""
    horizon, ahead = None, errors[0].ahead
    if ahead is not None and (feature := horizon_feature(model.coding, ahead)):
        horizon = len(model.coding.features)
        model = replace(model, coding=replace(model.coding, features=(*model.coding.features, feature)))
    spreads = [_spread(model, each, horizon) for each in errors]
    rmse = np.max([each.rmse for each in errors], axis=0)
    explained = np.maximum(training.y.std(axis=0) - rmse, 0)
    # Far from the training rows the error is unknown. It lies between the usual one and that of guessing the mean.
    far = (1.5 * np.sqrt(rmse * explained) + 0.25 * rmse) / [target.scale for target in model.targets]
    model = replace(model, intervals=Intervals(LEVELS, tuple(spreads)))
    return with_novelty(model, training, np.outer(ndtri((1 + LEVELS) / 2), far), seed)


def without_intervals(model: Model, training: Rows, seed: int) -> Model:
    """For classes, whose probabilities say how sure they are. Only the novelty is measured."""
    levels = LEVELS[[0, -1]]
    model = replace(model, intervals=Intervals(levels, ()))
    return with_novelty(model, training, np.zeros((len(levels), len(model.targets))), seed)


def _spread(model: Model, errors: OutOfFold, horizon: int | None) -> Spread:
    """`horizon` is the coded input that says how far beyond the last training time a row is."""
    usable = np.flatnonzero(np.isfinite(errors.predicted).all(axis=1))
    usable = usable[: min(MOST_ROWS, _CELLS // len(model.coding.features))]
    rows, predicted = errors.rows.take(usable), errors.predicted[usable]
    center, scale = np.array([(target.center, target.scale) for target in model.targets]).T
    signed = (rows.y - predicted) / scale
    sums = model.classes.sums(predicted) if model.classes else (predicted - center) / scale
    seen = np.hstack([model.coding.apply(rows.x), sums])
    columns, middles, slopes = _steps(model, seen, np.sqrt(np.mean(signed**2, axis=0)))
    hidden = ACTIVATIONS["tanh"]((seen[:, columns] - middles) * slopes)
    clusters = _clusters(rows)
    tied = None if clusters is None else folds(Rows(rows.x, rows.y, group=clusters), 10, np.random.default_rng(0))

    chosen, weights, biases, sides = [], [], [], []
    if errors.ahead is not None and horizon is not None:
        columns, middles, slopes = np.append(columns, horizon), np.append(middles, 0), np.append(slopes, _NEARLY_LINEAR)
    for its in signed.T:
        neurons, fit = _log_spread(hidden, np.abs(its), rows.weight, clusters, tied)
        scores, outgoing = its / np.exp(fit.held_out[:, 0]), fit.weights
        if errors.ahead is not None and rows.time is not None:
            power, past = growth(scores, rows.time, errors.ahead[usable], horizon is not None)
            scores /= np.exp(past)
            if power:
                neurons, outgoing = np.append(neurons, -1), np.vstack([outgoing, power / _NEARLY_LINEAR])
        chosen.append(neurons)
        weights.append(outgoing)
        biases.append(fit.bias)
        sides.append(_multipliers(scores, rows.weight, clusters))
    neurons = np.concatenate(chosen)
    uses, places = np.unique(columns[neurons], return_inverse=True)
    into = np.zeros((len(uses), len(neurons)))
    into[places, np.arange(len(neurons))] = slopes[neurons]
    network = (
        Layer(into, -(middles * slopes)[neurons], "tanh"),
        Layer(block_diag(*weights), np.concatenate(biases), "exp"),
    )
    below, above = np.stack(sides, axis=2)
    return Spread(Member(network, uses, gate=errors.gate), below, above)


def _clusters(rows: Rows) -> Ints | None:
    """A number that rows share if their errors go together. None if each row's is its own, or all are one."""
    clusters = rows.units if rows.group is not None else None
    if rows.time is not None:
        ranks = np.unique(rows.time, return_inverse=True)[1]
        clusters = np.unique(ranks * _STRETCHES // (ranks.max() + 1), return_inverse=True)[1]
    return clusters if clusters is not None and clusters.any() else None


def _multipliers(scores: Floats, weight: Floats | None, clusters: Ints | None) -> Floats:
    """(2, levels): how far below and above the prediction the signed scores reach."""
    weight = np.ones(len(scores)) if weight is None else weight
    independent = len(scores) if clusters is None else clusters.max() + 1
    sides = np.tile(conformal_quantiles(np.abs(scores), LEVELS, weight), (2, 1))
    if len(scores) > 1:
        order = np.argsort(scores)
        half = np.clip(np.searchsorted(np.cumsum(weight[order]), weight.sum() / 2, "right"), 1, len(scores) - 1)
        low, high, median = order[:half], order[half:], scores[order[half - 1 : half + 1]].mean()
        below = conformal_quantiles(median - scores[low], LEVELS, weight[low]) - median
        above = conformal_quantiles(scores[high] - median, LEVELS, weight[high]) + median
        sides += (np.maximum([below, above], 0) - sides) * independent / (independent + _ROWS_FOR_SIDES)
    if clusters is not None:
        # A few groups or stretches of time show the errors' size only roughly, as a few rows do in Student's interval.
        tails = (1 + LEVELS) / 2
        sides *= stdtrit(max(independent - 1, 3), tails) / ndtri(tails) * math.sqrt(1 + 1 / independent)
    return sides


def conformal_quantiles(scores: Floats, levels: Floats, weight: Floats | None = None) -> Floats:
    """The score of rank (n + 1) · level. Beyond the last rank, the greatest grows as a normal error would."""
    n, order = len(scores), np.argsort(scores)
    ranks = np.arange(1.0, n + 1) if weight is None else np.cumsum(weight[order] / weight.mean())
    within = np.interp((n + 1) * levels, np.append(0, ranks), np.append(0, scores[order]))
    return np.asarray(within * np.maximum(1, ndtri((1 + levels) / 2) / ndtri((1 + n / (n + 1)) / 2)))


def _steps(model: Model, seen: Floats, rmse: Floats) -> tuple[Ints, Floats, Floats]:
    """Soft steps at a few quantiles of each input and prediction, as their columns, middles and slopes.

    They level off, so a row far outside the training range gets no absurd spread. A step in a prediction is never
    narrower than the errors: leaving a row out moves its prediction slightly away from its own output, and a narrow
    step would read the row's error from that.
    """
    features, inputs = model.coding.features, model.coding.inputs
    amounts = [(at, feature.input) for at, feature in enumerate(features) if inputs[feature.input].kind != "category"]
    firsts = {column: at for at, column in reversed(amounts)}
    flags = [at for at, feature in enumerate(features) if feature.shape in FLAGS]
    cycles = [at for at, feature in enumerate(features) if feature.shape == "sine"][:8]
    # Later rows are all at one end of the time, so how the errors went with it says nothing about them.
    trends = {at for column, at in firsts.items() if inputs[column].role == "time"}
    columns = sorted({*firsts.values(), *flags, *cycles, *range(len(features), seen.shape[1])} - trends)
    least_widths = np.append(np.zeros(len(features)), 0.5 * rmse)
    steps = [(columns[-1], 0.0, 0.0)]  # a flat one, so that there is always a neuron to choose
    for column, quantiles in zip(columns, np.quantile(seen[:, columns], (0, *_STEPS_AT, 1), axis=0).T, strict=True):
        knots, least = np.unique(quantiles), least_widths[column]
        gaps = [(low, high) for low, high in pairwise(knots) if high - low > 1e-9 * np.ptp(knots)]
        if np.ptp(knots) > least:
            steps += [(column, (low + high) / 2, 2 / max(high - low, least)) for low, high in gaps]
    at, middles, slopes = np.array(steps).T
    return at.astype(np.intp), middles, slopes


def _log_spread(
    hidden: Floats, sizes: Floats, weight: Floats | None, clusters: Ints | None, tied: Folds | None
) -> tuple[Ints, Ridge]:
    """The neurons to use, and the regression on them of the logarithm of the errors' sizes.

    An offset keeps errors near zero from ruling the logarithms. One offset for all rows would hide how small the errors
    are in quiet places, so each round takes it from the last round's spread.
    """
    least, offset = max(0.005 * sizes.mean(), 1e-15), np.full(len(sizes), 0.25 * np.median(sizes))
    penalties = len(sizes) * _LEAST_PENALTY * np.logspace(0, 4, 9)
    for _ in range(_ROUNDS):
        logs = np.log(sizes + offset + least)
        neurons = _telling(hidden, logs, weight, clusters)
        fit = ridge(hidden[:, neurons], logs[:, None], len(logs), penalties=penalties, weight=weight, folds=tied)
        offset = 0.25 * np.exp(hidden[:, neurons] @ fit.weights[:, 0] + fit.bias)
    return neurons, fit


def _telling(hidden: Floats, logs: Floats, weight: Floats | None, clusters: Ints | None) -> Ints:
    """The neurons that go with the size of the errors beyond what chance would give, or else the flat one."""
    centred = hidden - np.average(hidden, axis=0, weights=weight)
    pulls = (logs - np.average(logs, weights=weight)) * (1 if weight is None else weight)
    chance = np.linalg.norm(centred, axis=0) * np.sqrt(np.mean(pulls**2))
    if clusters is not None:
        sums = np.zeros((clusters.max() + 1, hidden.shape[1]))
        np.add.at(sums, clusters, centred * pulls[:, None])
        chance = np.maximum(chance, np.sqrt(len(sums)) * sums.std(axis=0, ddof=1))
    evidence = np.abs(pulls @ centred) / np.maximum(chance, 1e-9)
    best = np.argsort(-evidence, kind="stable")[:_NEURONS]
    best = best[evidence[best] > max(_EVIDENCE, np.sqrt(2 * np.log(len(evidence))) + _BEYOND_CHANCE)]
    return best if len(best) else np.zeros(1, np.intp)
