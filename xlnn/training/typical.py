"""Made-up rows that sum up the training rows, so that a form can suggest values that suit those already entered."""

from collections.abc import Iterator, Sequence

import numpy as np

from xlnn.arrays import Bools, Floats
from xlnn.data.dataset import UNKNOWN, Variable

_FEWEST_ROWS = 5
_MOST_ROWS = 2_000
_MOST_CELLS = 4_000
_STEPS = 30
"""Values are rounded to a round step of which the range has at least this many, so that none is anybody's own."""


def typical_rows(inputs: Sequence[Variable], x: Floats) -> Floats:
    """The middle of all rows, then of those with each common level, then of each number's lowest and highest fifth."""
    x = x[:: 1 + len(x) // _MOST_ROWS]
    sets = [chosen for chosen in _sets(inputs, x) if chosen.sum() >= _FEWEST_ROWS]
    members = np.array([np.ones(len(x), bool), *sets[: _MOST_CELLS // len(inputs)]])
    return np.column_stack([_middles(item, values, members) for item, values in zip(inputs, x.T, strict=True)])


def _sets(inputs: Sequence[Variable], x: Floats) -> Iterator[Bools]:
    described = [(item, values) for item, values in zip(inputs[: _MOST_CELLS // len(inputs)], x.T, strict=False)]
    for item, values in described:
        if item.kind in ("category", "boolean") and not item.role:
            levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
            yield from (values == level for level in levels[np.argsort(-counts, kind="stable")][:60])
    for item, values in described:
        if item.kind in ("number", "date") and not np.isnan(values).all():
            low, high = np.nanquantile(values, (0.2, 0.8))
            yield from (values <= low, values >= high)


def _middles(item: Variable, values: Floats, members: Bools) -> Floats:
    """For each set of rows, the commonest level or the median. `members` is (sets, rows)."""
    present = np.flatnonzero(~np.isnan(values))
    if item.role == "group" or not len(present):
        return np.full(len(members), UNKNOWN if item.role == "group" else np.nan)
    order = present[np.argsort(values[present], kind="stable")]
    distinct, starts = np.unique(values[order], return_index=True)
    counts = np.add.reduceat(members[:, order], starts, axis=1, dtype=np.intp)
    if item.kind == "category":
        middles = distinct[counts.argmax(axis=1)]
    else:
        middles = distinct[(2 * counts.cumsum(axis=1) >= counts.sum(axis=1, keepdims=True)).argmax(axis=1)]
        if len(distinct) > _STEPS:
            spread = np.ptp(np.quantile(distinct, (0.02, 0.98)))
            middles = middles.round(-int(np.floor(np.log10(spread / _STEPS)))).clip(distinct[0], distinct[-1])
    return np.where(counts.any(axis=1), middles, np.nan)
