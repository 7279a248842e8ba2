"""Where the real rows give a model support: near one of them, and keeping to the ties between their inputs."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from xlnn.arrays import Bools, Floats
from xlnn.data.dataset import Variable
from xlnn.network.layers import squared_distances

_USUAL_GAPS = 0.9
"""A row may be as far from the nearest real row as this share of the real rows are from their nearest neighbour."""
_LEAST_REACH = 0.5
_BY_CHANCE = 1.1
_NARROW = 0.1
"""A direction in which the standardized numbers have a variance below this is a tie, such as a mix's total."""
_ROUNDING = 1e-6


class Support:
    """`x` is (real rows, inputs), without gaps.

    Numbers are measured in standard deviations, and two levels are √2 apart. A time counts for nothing.
    """

    def __init__(self, inputs: Sequence[Variable], x: Floats) -> None:
        self.x: Floats = np.unique(x, axis=0)
        counts = np.array([item.role != "time" for item in inputs]) & (np.ptp(x, axis=0) > 0)
        is_category = np.array([item.kind == "category" for item in inputs])
        self._numbers: Bools = counts & ~is_category
        self._categories: Bools = counts & is_category
        self._mean, self._deviation = x[:, self._numbers].mean(axis=0), x[:, self._numbers].std(axis=0)
        self._levels = {column: np.unique(x[:, column]) for column in np.flatnonzero(self._categories).tolist()}
        self._points = self._as_points(self.x)

        some = self.x[:: 1 + len(self.x) // 500]
        squares = squared_distances(self._as_points(some), self._points)
        gaps = np.sqrt(np.where(squares > 1e-9, squares, np.inf).min(axis=1))
        usual = float(np.quantile(np.nan_to_num(gaps, posinf=0), _USUAL_GAPS))
        # If shuffling the columns takes the rows no further from the real ones, the inputs vary freely. Then the
        # corners of their ranges are possible too, and a corner has its neighbours twice as far away.
        shuffled = self._to_nearest(np.random.default_rng(0).permuted(some, axis=0))
        self.vary_freely = bool(np.quantile(shuffled, _USUAL_GAPS) <= _BY_CHANCE * usual)
        self.reach = max(_LEAST_REACH, 2 * usual if self.vary_freely else usual)

        z = self._standard(x)
        variances, axes = np.linalg.eigh(z.T @ z / len(z))
        # With few rows, some directions are narrow by chance.
        self._ties = axes[:, (variances < _NARROW) & (len(z) > 3 * z.shape[1])]
        self._low, self._high = (z @ self._ties).min(axis=0) - _ROUNDING, (z @ self._ties).max(axis=0) + _ROUNDING

    def allow_for(self, starts: Floats) -> None:
        """`starts` are the real rows with the user's fixed values. Within reason, the way to those costs no reach."""
        self.reach = math.hypot(self.reach, min(self._to_nearest(starts).min(), 2 * self.reach))

    def distances(self, a: Floats, b: Floats) -> Floats:
        """(rows of a, rows of b)."""
        squares = cdist(self._standard(a), self._standard(b), "sqeuclidean")
        if levels := self._categories.sum():
            squares += 2 * levels * cdist(a[:, self._categories], b[:, self._categories], "hamming")
        return np.asarray(np.sqrt(squares))

    def excess(self, x: Floats) -> Floats:
        """(rows, some): how far each row is past each limit of the support. Zero or less is inside."""
        tied = self._standard(x) @ self._ties
        return np.column_stack([self._to_nearest(x) - self.reach, self._low - tied, tied - self._high])

    def _to_nearest(self, x: Floats) -> Floats:
        """A matrix product finds the nearest real row quickly, but its rounding would spoil a distance near zero."""
        points = self._as_points(x)
        nearest = self._points[squared_distances(points, self._points).argmin(axis=1)]
        return np.asarray(np.linalg.norm(points - nearest, axis=1))

    def _as_points(self, x: Floats) -> Floats:
        return np.hstack([self._standard(x), *(x[:, [column]] == its for column, its in self._levels.items())])

    def _standard(self, x: Floats) -> Floats:
        return np.asarray((x[:, self._numbers] - self._mean) / self._deviation)
