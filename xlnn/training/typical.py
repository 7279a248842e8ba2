"""Made-up rows that sum up the training rows, so that a form can suggest values that suit those already entered."""

from collections.abc import Sequence

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.data.dataset import UNKNOWN, Variable

FEWEST_ROWS = 5
_MOST_ROWS = 2_000
_MOST_CELLS = 4_000
_MOST_LEVELS = 60
_STEPS = 30
"""Values are rounded to a round step of which the range has at least this many, so that none is anybody's own."""


def typical_rows(inputs: Sequence[Variable], x: Floats, units: Ints | None = None) -> Floats:
    """The middle of all rows, then of those with each common level, then of each number's lowest and highest fifth.

    Rows with the same unit, or of the same group, count as one, so that no typical row describes one person.
    """
    if units is None:
        groups = [values for item, values in zip(inputs, x.T, strict=True) if item.role == "group"]
        units = np.unique(groups[0], return_inverse=True, equal_nan=False)[1] if groups else np.arange(len(x))
    step = 1 + len(x) // _MOST_ROWS
    x, owners = x[::step], units[::step]
    fewest = min(FEWEST_ROWS, len(np.unique(owners)))

    def is_enough(chosen: Bools) -> bool:
        return bool(chosen.sum() >= FEWEST_ROWS) and len(np.unique(owners[chosen])) >= fewest

    everything, most = np.ones(len(x), bool), 1 + _MOST_CELLS // len(inputs)
    sets, common = [everything], {}
    for at in _with_levels(inputs)[:most]:
        levels, counts = np.unique(x[:, at][~np.isnan(x[:, at])], return_counts=True)
        commonest = levels[np.argsort(-counts, kind="stable")][:_MOST_LEVELS]
        common[at] = [level for level in commonest if is_enough(x[:, at] == level)]
        sets += [x[:, at] == level for level in common[at]]
    for at in _with_amounts(inputs)[:most]:
        known = x[:, at][~np.isnan(x[:, at])]
        low, high = np.quantile(known, (0.2, 0.8)) if len(known) else (0, 0)
        # Many rows may tie at the edge of a fifth: they are left out if that brings its size nearer.
        for choices in (x[:, at] <= low, x[:, at] < low), (x[:, at] >= high, x[:, at] > high):
            fifths = filter(is_enough, choices)
            sets.append(min(fifths, key=lambda fifth: abs(fifth.sum() - len(known) / 5), default=everything))
    members = np.array(sets[:most])
    rows = np.column_stack([_middles(item, values, members) for item, values in zip(inputs, x.T, strict=True)])
    for at, its_levels in common.items():
        rows[1:, at][~np.isin(rows[1:, at], its_levels)] = np.nan
    return rows


def own_rows(inputs: Sequence[Variable], typical: Floats) -> list[list[int]]:
    """For each input, the typical rows that sum up its levels, or its lowest and highest fifth.

    A level stands in no row but the first unless it has a row of its own. So an input's rows end at a repeat or a gap.
    """
    found: list[list[int]] = [[] for _ in inputs]
    row = 1
    for at in _with_levels(inputs):
        while row < len(typical) and typical[row, at] >= 0 and typical[row, at] not in typical[found[at], at]:
            found[at].append(row)
            row += 1
    for at, lowest in zip(_with_amounts(inputs), range(row, len(typical) - 1, 2), strict=False):
        found[at] = [lowest, lowest + 1]
    return found


def _with_levels(inputs: Sequence[Variable]) -> list[int]:
    return [at for at, item in enumerate(inputs) if item.kind in ("category", "boolean") and not item.role]


def _with_amounts(inputs: Sequence[Variable]) -> list[int]:
    return [at for at, item in enumerate(inputs) if item.kind in ("number", "date") and item.role != "group"]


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
    return np.where(counts.sum(axis=1) >= FEWEST_ROWS, middles, np.nan)
