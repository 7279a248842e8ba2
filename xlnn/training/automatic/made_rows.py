"""Made-up rows around the training rows, on which a small network learns to imitate a large one."""

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.coding import CYCLES
from xlnn.network.layers import squared_distances
from xlnn.network.steps import drawn_by_weight
from xlnn.training.automatic.design import Coded

_POOL, _NEIGHBOURS = 3_000, 10
_FAR = 0.3
"""The share of the rows whose partner is any row, and not a neighbour."""
_AWAY = 0.5
"""A value may also move away from its partner's, by this share of their difference."""
_FEW_VALUES = 8
_LATEST = 0.25


class RowMaker:
    """Each made row is a training row with some of its cells moved towards those of a partner (Buciluǎ et al. 2006)."""

    def __init__(self, coded: Coded, rng: np.random.Generator) -> None:
        self._coded, self._rng, x = coded, rng, coded.rows.x
        self._pool = rng.permutation(len(x))[:_POOL]
        places = coded.design.x[self._pool][:, coded.design.smooth]
        count = min(_NEIGHBOURS, len(places) - 1)
        self._neighbours = self._pool[np.argpartition(squared_distances(places, places), count)[:, : count + 1]]
        inputs, features = coded.coding.inputs, coded.coding.features
        self._cycles = np.flatnonzero([feature.shape in CYCLES for feature in features])
        cyclic = {features[at].input for at in self._cycles}
        self._is_gradual = np.array(
            [
                item.kind != "category" and at not in cyclic and len(np.unique(x[self._pool, at])) > _FEW_VALUES
                for at, item in enumerate(inputs)
            ]
        )
        self._ends = np.fmin.reduce(x), np.fmax.reduce(x)
        self._time = [at for at, item in enumerate(inputs) if item.role == "time"]

    def __call__(self, count: int) -> Floats:
        """(count, coded inputs), centred and scaled as the design is."""
        coded, rng = self._coded, self._rng
        own, partners = self._pairs(count)
        x, other = coded.rows.x[own], coded.rows.x[partners]
        between = x + rng.uniform(-_AWAY, 1, x.shape) * (other - x)
        moved = np.where(self._is_gradual & ~np.isnan(between), between.clip(*self._ends), other)
        x = np.where(rng.random(x.shape) < rng.uniform(0.2, 1, (count, 1)), moved, x)
        # Rows to come all have the trend of the last time, in every season.
        latest = np.flatnonzero(rng.random(count) < _LATEST)[:, None]
        seasons = coded.coding.apply(x[latest[:, 0]])[:, self._cycles] if self._time else 0
        x[latest, self._time] = self._ends[1][self._time]
        features = coded.coding.apply(x)
        if self._time:
            features[latest, self._cycles] = seasons
        features -= coded.center
        features *= coded.gain
        return features

    def _pairs(self, count: int) -> tuple[Ints, Ints]:
        rng, rows = self._rng, self._coded.rows
        weight = np.ones(len(rows)) if rows.weight is None else rows.weight
        near, anywhere, others = (
            rng.permutation(drawn_by_weight(its, count, rng)) for its in (weight[self._pool], weight, weight)
        )
        neighbours = self._neighbours[near, rng.integers(self._neighbours.shape[1], size=count)]
        is_far = rng.random(count) < _FAR
        return np.where(is_far, anywhere, self._pool[near]), np.where(is_far, others, neighbours)
