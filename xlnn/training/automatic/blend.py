"""Weights for the candidates, from their out-of-fold errors: stacked regression (Breiman 1996)."""

import numpy as np

from xlnn.arrays import Bools, Floats

_DRAWS = 32
_LEAST_WEIGHT = 0.04
_ROUNDS = 200
_PRICE = 0.005
"""Beyond the budget, a whole budget's worth of weights must lower the squared error by this share."""
_DOUBT = 2.0
"""The penalty, as a multiple of the squared distance from the best blend."""


def blend(errors: Floats, averaged: Bools, costs: Floats, rng: np.random.Generator) -> Floats:
    """The weights are non-negative and sum to 1; one too small to matter is 0.

    `errors` is (rows, candidates) or (rows, classes, candidates). `costs` are the candidates' sizes, as shares of the
    model's budget.

    The best weights for a few hundred rows follow their chance features, so this is the mean of the best weights over
    random reweightings of the rows (the Bayesian bootstrap; Rubin 1981). A penalty on straying from the best blend
    spreads the weight over candidates that are about as good. One that is `averaged` over its folds is spared it:
    one network made each of its errors, and their mean will stray less.
    """
    rows = rng.exponential(size=(_DRAWS, len(errors))).repeat(errors[0].size // len(costs), axis=1)
    errors = errors.reshape(-1, len(costs))
    moments = np.array([errors.T * draw @ errors for draw in rows])
    best = errors @ _least_on_simplex(moments.mean(axis=0, keepdims=True))[0]
    moments += np.diag(_DOUBT * ~averaged * ((errors - best[:, None]) ** 2).sum(axis=0))
    mean, active = moments.mean(axis=0), np.ones(len(costs), bool)

    def error_without(candidate: int) -> float:
        kept = active & (np.arange(len(active)) != candidate)
        w = _least_on_simplex(mean[kept][:, kept][None])[0]
        return float(w @ mean[kept][:, kept] @ w)

    while True:
        weights = np.zeros(len(active))
        weights[active] = _least_on_simplex(moments[:, active][:, :, active]).mean(axis=0)
        slight = active & (weights < min(_LEAST_WEIGHT, weights.max()))
        if slight.any():
            active &= ~slight
            continue
        if costs[active].sum() <= 1 or active.sum() == 1:
            return weights
        error = error_without(-1)
        losses = {at: (error_without(at) - error) / costs[at] for at in np.flatnonzero(active).tolist()}
        cheapest = min(losses, key=losses.__getitem__)
        if losses[cheapest] > _PRICE * error:
            return weights
        active[cheapest] = False


def _least_on_simplex(moments: Floats) -> Floats:
    """For each square matrix M, the w that minimizes wᵀMw, by moving weight between pairs (Platt 1998)."""
    each = np.arange(len(moments))
    w = np.eye(moments.shape[1])[moments.diagonal(axis1=1, axis2=2).argmin(axis=1)]
    for _ in range(_ROUNDS):
        slope = np.einsum("dij,dj->di", moments, w)
        up, down = slope.argmin(axis=1), np.where(w > 0, slope, -np.inf).argmax(axis=1)
        curvature = moments[each, up, up] + moments[each, down, down] - 2 * moments[each, up, down]
        move = np.minimum((slope[each, down] - slope[each, up]) / np.maximum(curvature, 1e-200), w[each, down])
        w[each, up] += move
        w[each, down] -= move
        if move.max() < 1e-3:
            break
    return np.asarray(w)
