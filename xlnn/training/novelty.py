"""How unlike the training rows a row is, by a small network that holds none of them.

The numbers of a row, less what its levels lead one to expect, are whitened, so that a mix which breaks a rule that all
training rows keep lies far out. Bells around the centres of a few clusters then measure how crowded its place is.
"""

from dataclasses import replace

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.coding import Coding, Feature
from xlnn.data.dataset import Rows
from xlnn.data.learn_coding import softened
from xlnn.data.splits import folds
from xlnn.model import UNLIKE, Member, Model, Spread
from xlnn.network.layers import Layer, Network, forward, shortened, squared_distances

_FEWEST_ROWS, _MOST_ROWS = 20, 3_000
_MOST_NUMBERS, _MOST_FLAGS, _MOST_AXES, _MOST_CLUSTERS = 300, 100, 16, 24
_ROWS_A_CLUSTER = 25
_FEWEST_IN_A_CLUSTER = 10
"""A centre is handed on with the model, so it must be the mean of enough rows to show none of them."""
_NOTED, _WIDENED = 0.004, 0.025
"""The shares of ordinary new rows that get the note, and a wider interval, at most."""


def with_novelty(model: Model, training: Rows, multipliers: Floats, seed: int) -> Model:
    """The model with one more spread, which has these (levels, targets) multipliers on both sides."""
    assert model.intervals is not None
    rng = np.random.default_rng([seed, 1])
    rows = replace(training.take(rng.permutation(len(training))[:_MOST_ROWS]), time=None)
    coding, numbers, flags = _columns(model.coding, rows.x)
    split = folds(rows, 3, rng)
    if len(rows) < _FEWEST_ROWS or not numbers or min(split.seen.sum(axis=1), default=0) < _FEWEST_IN_A_CLUSTER:
        return model
    uses = np.array(numbers + flags)
    coded = replace(coding, features=tuple(coding.features[at] for at in uses)).apply(rows.x)
    crowding = np.concatenate(
        [forward(_crowding(coded[seen], len(numbers), rng), coded[unseen])[:, 0] for seen, unseen in split.pairs()]
    )
    *front, total = network = _crowding(coded, len(numbers), rng)
    # The last clusters may fall worse than those of the folds, which the rows that made them then show.
    both = [crowding, forward(network, coded)[:, 0]]
    noted, widened = np.quantile(both, [_NOTED, _WIDENED], axis=1, method="lower").min(axis=1)
    ordinary = max(min(noted, widened * (1 - UNLIKE)), 1e-100)
    ones = np.ones(len(model.targets))
    novelty = Member((*front, Layer(-total.weights / ordinary * ones, ones, "relu")), uses)
    # The other spreads take the predictions after the coded inputs, of which there may be more now.
    before, added = len(model.coding.features), len(coding.features) - len(model.coding.features)
    spreads = [
        replace(one, member=replace(one.member, uses=one.member.uses + added * (one.member.uses >= before)))
        for one in model.intervals.spreads
    ]
    spreads.append(Spread(novelty, multipliers, multipliers, is_novelty=True))
    return replace(model, coding=coding, intervals=replace(model.intervals, spreads=tuple(spreads)))


def _columns(coding: Coding, x: Floats) -> tuple[Coding, list[int], list[int]]:
    """The coding, and its coded inputs that stand for numbers and for common levels.

    A number whose coded inputs all stop at the end of its training range gets one that goes on.
    """
    features, numbers, flags = list(coding.features), list[int](), list[int]()
    endless = {
        feature.input: at
        for shape in ("linear", "asinh")
        for at, feature in enumerate(features)
        if feature.shape == shape and np.isinf([feature.low, feature.high]).all()
    }
    for column, item in enumerate(coding.inputs):
        if item.role or item.kind == "category" or len(numbers) == _MOST_NUMBERS:
            continue
        distinct = np.isfinite(np.unique(x[:, column])).sum()
        if distinct > 2 and column not in endless:
            endless[column] = len(features)
            features.append(softened(Feature(column, center=item.mean, scale=item.deviation), x[:, column]))
        if distinct > 2:
            numbers.append(endless[column])
        elif distinct == 2 and column in endless:
            flags.append(endless[column])
    levels = [at for at, one in enumerate(features) if one.shape == "level" and not coding.inputs[one.input].role]
    common = [at for at in levels if features[at].average * len(x) >= 5]
    flags += sorted(common, key=lambda at: -features[at].average)
    return replace(coding, features=tuple(features)), numbers, flags[:_MOST_FLAGS]


def _crowding(coded: Floats, numbers: int, rng: np.random.Generator) -> Network:
    """From (rows, numbers and then flags) to the sum of the bells."""
    mean = coded.mean(axis=0)
    unit = 1 / np.where(np.ptp(coded, axis=0) > 0, coded.std(axis=0), np.inf)
    z, flags = np.split((coded - mean) * unit, [numbers], axis=1)
    expected = np.linalg.solve(flags.T @ flags + 0.01 * len(z) * np.eye(flags.shape[1]), flags.T @ z)
    into = unit[:, None] * np.vstack([np.eye(numbers), -expected])
    into = into @ _whitening((coded - mean) @ into, 1e-3)
    u = (coded - mean) @ into
    centres, nearest = _clusters(u, rng)
    within = _whitening(u - centres[nearest], 0.01)
    usual = np.median(np.sum(((u - centres[nearest]) @ within) ** 2, axis=1))
    into = shortened(into @ within)
    return (
        Layer(into, -mean @ into, "linear"),
        Layer(shortened(centres @ within).T, np.full(len(centres), 1 / max(usual, 0.1)), "bell"),
        Layer(np.ones((len(centres), 1)), np.zeros(1), "linear"),
    )


def _whitening(centred: Floats, floor: float) -> Floats:
    """(columns, axes), to unit variance. Of many axes, the widest are kept, and the narrowest where rows allow."""
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    order = np.arange(len(variances))[::-1]
    if len(order) > _MOST_AXES:
        narrow = _MOST_AXES // 4 if len(centred) > 10 * len(order) else 0
        order = np.append(order[: _MOST_AXES - narrow], np.arange(narrow))
    return np.asarray(axes[:, order] / np.sqrt(np.maximum(variances[order], 0) + floor))


def _clusters(u: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Lloyd's k-means, without the clusters that come out small: the centres, and each row's nearest."""
    centres = u[rng.permutation(len(u))[: np.clip(len(u) // _ROWS_A_CLUSTER, 1, _MOST_CLUSTERS)]]
    for _ in range(8):
        members = np.eye(len(centres))[squared_distances(u, centres).argmin(axis=1)]
        sizes = members.sum(axis=0)
        centres = (members.T @ u)[sizes >= _FEWEST_IN_A_CLUSTER] / sizes[sizes >= _FEWEST_IN_A_CLUSTER, None]
    return centres, squared_distances(u, centres).argmin(axis=1)
