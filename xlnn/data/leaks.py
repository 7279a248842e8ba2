"""Inputs that give the target away: copies of it, or figures worked out from it."""

from collections.abc import Sequence

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import Variable
from xlnn.reading.labels import listed

_FEWEST_ROWS = 10
_MOST_ROWS = 2_000
_NEAR_ONE = 0.9995


def leak_notes(inputs: Sequence[Variable], targets: Sequence[Variable], x: Floats, y: Floats, rows: Ints) -> list[str]:
    """Judged on some of `rows`, the training rows."""
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    notes = []
    for target, actual in zip(targets, y[rows].T, strict=True):
        pairs = zip(inputs, x[rows].T, strict=True)
        if names := [variable.name for variable, values in pairs if _gives_away(variable, values, actual)]:
            notes.append(
                f"{target.name} follows almost exactly from {'each of ' * (len(names) > 1)}{listed(names)}. "
                f"If that is worked out from {target.name}, or is not known beforehand, ignore it: "
                "it gives the target away, and the scores are too good to be true."
            )
    return notes


def _gives_away(variable: Variable, values: Floats, actual: Floats) -> bool:
    present = ~np.isnan(values)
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
