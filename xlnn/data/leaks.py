"""Inputs that give the target away: copies of it, or figures worked out from it."""

from collections.abc import Sequence

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.data.dataset import Variable
from xlnn.reading.labels import listed

_FEWEST_ROWS = 10
_MOST_ROWS = 2_000
_NEAR_ONE = 0.9995
_STRAYS = 0.005
_ROUNDING = 0.002
"""Of a column's range: by how much a sum may miss, if its terms were saved as they were shown."""


def leak_notes(inputs: Sequence[Variable], targets: Sequence[Variable], x: Floats, y: Floats, rows: Ints) -> list[str]:
    """Judged on some of `rows`, the training rows."""
    rows = some_of(rows)
    notes, numbers = [], [at for at, variable in enumerate(inputs) if variable.kind == "number"]
    for target, actual in zip(targets, y[rows].T, strict=True):
        pairs = zip(inputs, x[rows].T, strict=True)
        names = [variable.name for variable, values in pairs if _gives_away(variable, values, actual)]
        sums = adding_up(x[rows][:, numbers], actual)
        if names := names or [" with ".join(inputs[numbers[at]].name for at in pair) for pair in sums]:
            notes.append(
                f"{target.name} follows almost exactly from {'each of ' if len(names) > 1 else ''}{listed(names)}. "
                f"If that is worked out from {target.name}, or is not known beforehand, ignore it: "
                "it gives the target away, and the scores are too good to be true."
            )
    return list(dict.fromkeys(notes))


def some_of(rows: Ints) -> Ints:
    return rows[:: 1 + len(rows) // _MOST_ROWS]


def adding_up(x: Floats, actual: Floats) -> list[tuple[int, int]]:
    """The pairs of columns of `x` whose sum or difference is `actual`, as a prediction's and its error's is."""
    x, actual = x[~np.isnan(actual)], actual[~np.isnan(actual)]
    if len(actual) < _FEWEST_ROWS:
        return []
    spreads = np.nan_to_num(np.fmax.reduce(x) - np.fmin.reduce(x))
    slack = _ROUNDING * np.minimum(spreads, np.ptp(actual))
    # A few of the fullest rows rule out nearly all pairs.
    probes = np.argsort(np.isnan(x).sum(axis=1), kind="stable")[: len(x) // 2 : 1 + len(x) // 10]
    pairs = []
    for one in np.flatnonzero(slack).tolist():
        for own_sign, sign in (1, 1), (1, -1), (-1, 1):
            rest, others = sign * (actual - own_sign * x[:, one]), np.arange(one + 1, x.shape[1])
            for row in probes:
                others = others[~(np.abs(x[row, others] - rest[row]) > slack[one])]
            for other in others[slack[others] > 0].tolist():
                misses = np.abs(x[:, other] - rest)
                misses = misses[~np.isnan(misses)]
                if len(misses) >= max(_FEWEST_ROWS, len(x) / 2) and misses.max() <= min(slack[one], slack[other]):
                    pairs.append((one, other))
    return pairs


def only_for_one_class(is_filled: Bools, is_second: Bools) -> bool:
    """Whether a column is filled in for most of one class and none of the other, as a reason for leaving is."""
    if min(is_second.sum(), (~is_second).sum()) < _FEWEST_ROWS:
        return False
    fewer, more = sorted([is_filled[is_second].mean(), is_filled[~is_second].mean()])
    return bool(fewer <= _STRAYS and more >= 0.5)


def _gives_away(variable: Variable, values: Floats, actual: Floats) -> bool:
    present = ~np.isnan(values)
    if np.isin(actual, (0, 1)).all() and only_for_one_class(present, actual == 1):
        return True
    values, actual = values[present], actual[present]
    if len(values) < _FEWEST_ROWS or np.ptp(values) == 0 or np.ptp(actual) == 0:
        return False
    if variable.kind == "category":
        _, levels, counts = np.unique(values, return_inverse=True, return_counts=True)
        means = np.bincount(levels, actual) / counts
        return 2 * len(counts) <= len(values) and _agree(means[levels], actual)
    if any(_agree(one, other) for one in _scales(values) for other in _scales(actual)):
        return True
    # Ranks catch any other function of the target, but also any two series that only rise with time.
    steps = np.diff(values)
    return bool(steps.min() < 0 < steps.max()) and _agree(_ranks(values), _ranks(actual))


def _scales(values: Floats) -> list[Floats]:
    """The values and, if they have one, their logarithm: between logarithms, any power is a straight line."""
    return [values, np.log(values)] if values.min() > 0 else [values]


def _ranks(values: Floats) -> Floats:
    _, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[positions])


def _agree(a: Floats, b: Floats) -> bool:
    """Whether the correlation is near 1 or −1."""
    a, b = a - a.mean(), b - b.mean()
    return bool(abs(a @ b) > _NEAR_ONE * np.linalg.norm(a) * np.linalg.norm(b))
