"""How far the trend over time should go on, as the folds that look forward show it."""

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.network.ridge import ridge
from xlnn.training.automatic.candidate import Design

_ROWS = 5_000
_MOST_SHARE = 1.2
"""A series that grows by a percentage goes on more steeply than it has gone."""
_SPANS = (1.0, 0.5)
"""The latest shares of the rows that a slope may be taken from."""


class Trend:
    """Along the design's `column`. Each fold takes the time's slope in a line on its own rows.

    `sign` is 1 or −1 if the prediction may only rise, or only fall, with the time. Otherwise 0.
    """

    def __init__(self, design: Design, column: int, y: Floats, sign: float) -> None:
        assert design.folds is not None
        self._design, self._column, self._y, self._sign = design, column, y, sign
        self._weight = np.ones(len(y)) if design.weight is None else design.weight
        self._pairs = list(design.folds.pairs())
        ahead = design.x[: design.judged, column] - design.judged_x[:, column]
        self._undamped = {span: np.zeros(design.judged) for span in _SPANS}
        for span, whole in self._undamped.items():
            for seen, unseen in self._pairs:
                whole[unseen] = self._slope(seen, span) * ahead[unseen]

    def damped(self, level: Floats) -> tuple[float, Floats]:
        """The slope to go on with, and what it adds to out-of-fold predictions that stay `level` beyond their folds.

        The share of the slope that suits the later rows best is kept (Gardner and McKenzie 1985). What is added to a
        fold takes its share from the other folds, so that its errors show how unsure that share is.
        """

        def share(whole: Floats, rows: Ints) -> float:
            pulls, missed = self._weight[rows] * whole[rows], self._y[rows] - level[rows]
            return float(np.clip(pulls @ missed / (pulls @ whole[rows] + 1e-300), 0, _MOST_SHARE))

        options, judged = [], np.arange(len(level))
        for span, whole in self._undamped.items():
            added = np.zeros(len(level))
            for _, unseen in self._pairs:
                added[unseen] = share(whole, np.setdiff1d(judged, unseen)) * whole[unseen]
            options.append((self._design.loss(level + added, self._y), span, share(whole, judged), added))
        _, span, kept, added = min(options, key=lambda option: option[0])
        slope = kept * self._slope(np.arange(len(self._y)), span)
        return (slope, added) if slope * self._sign >= 0 else (0.0, np.zeros(len(level)))

    def _slope(self, rows: Ints, span: float) -> float:
        x, plain = self._design.x, self._design.plain
        time = x[rows, self._column]
        rows = rows[time >= np.quantile(time, 1 - span)]
        rows = rows[:: 1 + len(rows) // _ROWS]
        line = ridge(x[rows], self._y[rows, None], len(rows), plain, weight=self._weight[rows])
        return float(line.weights[np.flatnonzero(plain == self._column)[0], 0])
