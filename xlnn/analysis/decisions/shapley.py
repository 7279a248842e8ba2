"""Shapley values of a prediction against background rows (Štrumbelj and Kononenko 2014).

A set of inputs is worth the mean prediction for the background rows with those inputs set to the explained row's. An
input's value is what it adds to that worth, on average over all orders in which the inputs could join.

Every row is explained with the same mixes, so its values do not depend on the rows that are explained with it.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from threadpoolctl import threadpool_limits

from xlnn.arrays import Bools, Floats, Ints
from xlnn.model import Model
from xlnn.parallel import on_threads
from xlnn.progress import Progress, quiet

_EXACT_MIXES = 2**15
"""The most predictions for one row with which every set of inputs is tried on every background row."""
_FEWEST_MIXES, _MOST_MIXES, _WORK = 2**11, 2**14, 10**8
"""Of a sample for one row. Between these limits, the mixes times the model's weights come to _WORK."""
_FEWEST_SAMPLED = 16
_MIXES_ONCE = 2**18
"""For the one row that is explained against the whole background."""
_CELLS_AT_ONCE = 100_000
_WEIGHTS_A_SECOND = 5e9


class _Mixes(NamedTuple):
    """Rows that have some inputs from the explained row, and the rest from a background row."""

    rows: Ints
    """(mixes,): the background row."""
    taken: Bools
    """(mixes, inputs): whether the input is the explained row's."""
    factors: csc_array
    """(inputs, mixes): the values are this times the predictions for the mixes."""


class Shapley:
    """`background` is (rows, inputs), as in a Dataset. The model must be able to predict its rows."""

    def __init__(self, model: Model, background: Floats, weight: Floats, workers: int = 0) -> None:
        self._model, self._workers, rng, inputs = model, workers, np.random.default_rng(0), background.shape[1]
        self.is_exact: bool = len(background) * 2**inputs <= _EXACT_MIXES
        walk = 2 * (inputs + 1)
        most = len(background) if self.is_exact else max(_FEWEST_SAMPLED, _MIXES_ONCE // walk)
        kept = np.sort(rng.permutation(len(background))[:most])
        self._background, shares = background[kept], weight[kept] / weight[kept].sum()
        self.rows = len(kept)
        """How many of the background rows count."""
        predicted = model.predict(self._background)
        self.base: Floats = shares @ predicted
        """(targets,): their mean prediction."""
        self._correction = np.zeros((inputs, len(model.targets)))
        if self.is_exact:
            self._mixes = _every_set(shares, inputs)
            return
        count = max(_FEWEST_SAMPLED, min(max(_WORK // model.size, _FEWEST_MIXES), _MOST_MIXES) // walk)
        if repeats := count // self.rows:
            rows = np.repeat(np.arange(self.rows), repeats)
            self._mixes = _walks(rows, shares[rows] / repeats, inputs, rng)
            return
        rows = _representatives(np.column_stack([self._background, predicted[:, 0]]), shares, count)
        self._mixes = _walks(rows, np.full(count, 1 / count), inputs, rng)
        # A sample is a little off in each input, by about the same for every explained row. A middling row shows by
        # how much. With that added, the values start from the whole background, and are exact for an additive model.
        middle = np.sort(self._background, axis=0)[[(self.rows - 1) // 2]]
        whole = _walks(np.arange(self.rows), shares, inputs, rng)
        self._correction = (self._apply(whole, middle) - self._apply(self._mixes, middle))[0]

    def values(self, x: Floats, progress: Progress = quiet) -> Floats:
        """(rows, inputs) to (rows, inputs, targets). With `base`, a row's values add up to its prediction."""
        return self._apply(self._mixes, x, progress) + self._correction

    def _apply(self, mixes: _Mixes, x: Floats, progress: Progress = quiet) -> Floats:
        """Coding takes longer than a small network, so rows are mixed after it, unless it ties the inputs together."""
        model, coding = self._model, self._model.coding
        is_tied = any(feature.shape.startswith("unit_") for feature in coding.features)
        owners = np.arange(x.shape[1]) if is_tied else np.array([feature.input for feature in coding.features], np.intp)
        code, predict = (np.asarray, model.predict) if is_tied else (coding.apply, model.predict_coded)
        widest = max(64, len(owners), *(len(layer.bias) for member in model.members for layer in member.network))
        explained, step = code(x), max(96, _CELLS_AT_ONCE // widest)
        values = np.zeros((*x.shape, len(model.targets)))

        def of_block(part: slice) -> Floats:
            # By columns, which is how a member picks its coded inputs.
            others = np.asfortranarray(code(self._background[mixes.rows[part]]))
            taken, factors = np.asfortranarray(mixes.taken[part][:, owners]), mixes.factors[:, part]
            return np.reshape([factors @ predict(np.where(taken, row, others)) for row in explained], values.shape)

        blocks = [partial(of_block, slice(start, start + step)) for start in range(0, len(mixes.rows), step)]
        seconds = len(mixes.rows) * len(x) * model.size / _WEIGHTS_A_SECOND
        with threadpool_limits(1):
            for done, its in enumerate(on_threads(blocks, seconds=seconds, workers=self._workers), 1):
                values += its
                progress(done / len(blocks), "Explaining")
        return values


def _every_set(shares: Floats, inputs: int) -> _Mixes:
    """A set of s of the d inputs counts (s − 1)!(d − s)!/d! for its members, and −s!(d − s − 1)!/d! for the others."""
    taken = (np.arange(2**inputs)[:, None] >> np.arange(inputs) & 1).astype(bool)
    by_others = np.array([*(1 / (inputs * math.comb(inputs - 1, size)) for size in range(inputs)), 0])
    sizes = taken.sum(axis=1, keepdims=True)
    factors = np.where(taken, by_others[sizes - 1], -by_others[sizes])
    rows = np.repeat(np.arange(len(shares)), len(taken))
    return _Mixes(rows, np.tile(taken, (len(shares), 1)), csc_array(np.kron(shares, factors.T)))


def _walks(rows: Ints, shares: Floats, inputs: int, rng: np.random.Generator) -> _Mixes:
    """From each of the rows to the explained row, an input at a time: in a random order, and in its reverse.

    Two such walks together are exact for a model in which no more than two inputs act together.
    """
    # Each order is followed by its rotations, so that every input has every turn equally often.
    orders = rng.permuted(np.tile(np.arange(inputs), (len(rows) // inputs + 1, 1)), axis=1)
    turns = (np.repeat(orders, inputs, axis=0)[: len(rows)] + np.arange(len(rows))[:, None]) % inputs
    turns, steps = np.vstack([turns, inputs - 1 - turns]), inputs + 1
    taken = turns[:, None, :] < np.arange(steps)[:, None]
    before = (steps * np.arange(len(turns))[:, None] + turns).ravel()
    columns, halves = np.tile(np.arange(inputs), 2 * len(turns)), np.repeat(np.tile(shares / 2, 2), inputs)
    factors = csc_array(
        (np.append(halves, -halves), (columns, np.append(before + 1, before))), shape=(inputs, steps * len(turns))
    )
    return _Mixes(np.repeat(np.tile(rows, 2), steps), taken.reshape(-1, inputs), factors)


def _representatives(rows: Floats, shares: Floats, count: int) -> Ints:
    """A sample that has about the right share of rows below each octile of each column: herding (Welling 2009)."""
    octiles = np.sort(rows, axis=0)[np.arange(1, 8) * len(rows) // 8]
    below = (rows[:, None] < octiles).reshape(len(rows), -1)
    excess = (below - shares @ below).astype(np.float32)
    own, so_far, chosen = (excess**2).sum(axis=1), np.zeros(excess.shape[1], np.float32), []
    with threadpool_limits(1):
        for _ in range(count):
            chosen.append(np.argmin(2 * (excess @ so_far) + own))
            so_far += excess[chosen[-1]]
    return np.array(chosen)
