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


def damped_trend(design: Design, column: int, y: Floats, held_out: Floats) -> tuple[float, Floats]:
    """The slope along the design's `column` to go on with, and what it adds to the predictions `held_out`.

    Those stay level beyond each fold's last time. Each fold takes the time's slope in a line on its own rows, and the
    share of it that suits the later rows best is kept (Gardner and McKenzie 1985). What is added to a fold takes its
    share from the other folds, so that its errors show how unsure that share is.
    """
    assert design.folds is not None
    time, place = design.x[:, column], int(np.flatnonzero(design.plain == column)[0])
    ahead = time[: design.judged] - design.judged_x[:, column]
    weight = np.ones(len(y)) if design.weight is None else design.weight

    def slope(rows: Ints, span: float) -> float:
        rows = rows[time[rows] >= np.quantile(time[rows], 1 - span)]
        rows = rows[:: 1 + len(rows) // _ROWS]
        return float(
            ridge(design.x[rows], y[rows, None], len(rows), design.plain, weight=weight[rows]).weights[place, 0]
        )

    def share(whole: Floats, rows: Ints) -> float:
        pulls = weight[rows] * whole[rows]
        return float(np.clip(pulls @ (y[rows] - held_out[rows]) / (pulls @ whole[rows] + 1e-300), 0, _MOST_SHARE))

    options, judged = [], np.arange(design.judged)
    for span in _SPANS:
        whole, added = np.zeros((2, design.judged))
        for seen, unseen in design.folds.pairs():
            whole[unseen] = slope(seen, span) * ahead[unseen]
        for _, unseen in design.folds.pairs():
            added[unseen] = share(whole, np.setdiff1d(judged, unseen)) * whole[unseen]
        options.append((design.loss(held_out + added, y), span, share(whole, judged), added))
    _, span, kept, added = min(options, key=lambda option: option[0])
    return kept * slope(np.arange(len(y)), span), added
