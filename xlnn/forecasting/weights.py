"""The weights that the parts of a forecast earn in the backtest (Bates and Granger 1969)."""

import numpy as np
from scipy.optimize import nnls

from xlnn.arrays import Floats, Ints

_PULL = 50.0
"""The usual weights count as much as so many independent errors."""
_SIMPLE = (0.02, 0.08)
"""The usual weights of the last season and of plain exponential smoothing."""
_MOST_FOR_NETWORKS = 0.9
_HALF_TRUSTED = 100
"""With so many values for each step ahead, the networks usually have half of their greatest weight."""
_LARGE_MISS = 2.0


def usual_weights(known: Floats, reach: int) -> Floats:
    """Of the parts, before any backtest. The more values are `known`, the more the networks are trusted."""
    count = np.count_nonzero(~np.isnan(known))
    networks, rest = _MOST_FOR_NETWORKS * count / (count + _HALF_TRUSTED * reach), 1 - sum(_SIMPLE)
    return np.array([*_SIMPLE, rest * (1 - networks), rest * networks])


def earned_weights(errors: Floats, steps: Ints, usual: Floats) -> Floats:
    """(origins, parts): at each origin, the weights that the errors known by then would give.

    `errors` is (series, origins, reach, parts) in standard deviations, and `steps` (origins, reach) says of which step
    each is. The weights have the least squared error, and are drawn towards `usual` as far as the evidence is thin.
    """
    known = ~np.isnan(errors.sum(axis=3))
    errors = np.where(known[..., None], errors, 0)
    # Where every part missed by far, the case counts by its error and not by the square.
    errors /= np.sqrt(np.maximum(np.abs(errors).mean(axis=3, keepdims=True), _LARGE_MISS))
    products, counts = np.einsum("sorp,sorq->orpq", errors, errors), known.sum(axis=0)
    found = []
    for origin in steps[:, 0]:
        past = (steps < origin) & (counts > 0)
        moments = products[past].sum(axis=0)
        if not moments.trace() > 0:
            found.append(usual)
            continue
        # Neighbouring steps err alike, and so do series at one time.
        evidence = len(np.unique(steps[past])) * counts[past].mean() ** 0.25 / steps.shape[1] ** 0.5
        least = max(moments.diagonal().min(), 1e-9 * moments.trace())
        found.append(_least_on_simplex(moments / least * evidence, usual))
    return np.array(found)


def _least_on_simplex(moments: Floats, usual: Floats) -> Floats:
    """The weights w, none negative and with a sum of 1, that minimize wᵀ·moments·w + _PULL·|w − usual|²."""
    away = np.eye(len(usual)) - usual[:, None]
    sizes, directions = np.linalg.eigh(moments + _PULL * away.T @ away)
    root = np.sqrt(np.maximum(sizes, 0))[:, None] * directions.T
    # Both terms are now squares of the weights, so the best weights of any sum are in the same proportions.
    weights = nnls(np.vstack([root, np.ones(len(usual))]), np.eye(len(usual) + 1)[-1])[0]
    return np.asarray(weights / weights.sum())
