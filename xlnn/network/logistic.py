"""Logistic regression for two or more classes, with the penalty that its folds find best."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from xlnn.arrays import Bools, Floats, Ints, Singles
from xlnn.network.ridge import Ridge

PENALTIES = 10.0 ** np.arange(3.5, -3.1, -0.5)
"""For columns of about unit variance, the strongest first."""
_GRAM_ROWS = 20_000
_STEPS, _MEMORY, _SETTLED = 60, 6, 2e-4
_PRIOR_ROWS = 0.5
"""Of each class, so that one which a fold lacks keeps some probability."""


def logistic(
    x: Singles,
    y: Floats,
    judged: int,
    of_row: Ints,
    seen: Bools,
    penalties: Floats = PENALTIES,
    *,
    weight: Floats | None = None,
    unseen: Singles | None = None,
) -> Ridge:
    """`y` is (rows, 1) for a sigmoid, or (rows, classes) for a softmax. The predictions are their sums.

    `of_row` is the fold that holds out each of the first `judged` rows, or −1, and `seen` is (folds, rows). They are
    predicted from their rows of `unseen`, if that is given. The folds and the whole are fitted side by side, along the
    principal axes of `x`, from one penalty to the next for as long as the held-out log loss falls.
    """
    weight = np.ones(len(x)) if weight is None else weight / weight.mean()
    mean = x.mean(axis=0, dtype=float).astype(np.float32)
    axes, spread = _principal_axes(x[:_GRAM_ROWS] - mean, len(x))
    u = np.column_stack([x @ axes - mean @ axes, np.ones(len(x), np.float32)])
    held = u[:judged] if unseen is None else np.column_stack([(unseen - mean) @ axes, u[:judged, -1]])
    counts = (np.vstack([seen, np.ones(len(x), bool)]) * weight).astype(np.float32)
    fits = _Fits(u, np.append(spread, len(x)), y.T.astype(np.float32), counts)
    own = np.maximum(of_row[:judged], 0), slice(None), np.arange(judged)

    best: tuple[float, Floats, Floats] = np.inf, fits.w, y[:judged]
    rises = 0
    for penalty in penalties:
        fits.settle(penalty)
        held_out = _sums(fits.w, held)[own].astype(float)
        loss = float((weight[:judged] * (of_row[:judged] >= 0)) @ _losses(held_out.T[None], y[:judged].T)[0][0])
        rises = 0 if loss < best[0] else rises + 1
        if loss > 1.01 * best[0] or rises > 2:
            break
        if not rises:
            best = loss, fits.w, held_out
    _, w, held_out = best
    weights = axes.astype(float) @ w[-1, :, :-1].T
    return Ridge(weights, w[-1, :, -1] - mean @ weights, held_out)


def _principal_axes(centred: Singles, rows: int) -> tuple[Singles, Floats]:
    """(columns, axes), and the sum of squares that so many rows have along each."""
    is_wide = len(centred) < centred.shape[1]
    s, v = eigh(centred @ centred.T if is_wide else centred.T @ centred, driver="evd")
    real = s > 1e-7 * s[-1] + 1e-20
    axes = centred.T @ (v[:, real] / np.sqrt(s[real])) if is_wide else v[:, real]
    return axes, s[real].astype(float) * rows / len(centred)


def _sums(w: Floats, u: Singles) -> Singles:
    """(fits, outputs, axes) and (rows, axes) to (fits, outputs, rows)."""
    return np.asarray(w.reshape(-1, u.shape[1]).astype(np.float32) @ u.T).reshape(*w.shape[:2], -1)


def _losses(z: NDArray[Any], y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """From (fits, outputs, rows) sums: the (fits, rows) log losses, and the probabilities."""
    is_sigmoid = z.shape[1] == 1
    top = np.maximum(z, 0) if is_sigmoid else z.max(axis=1, keepdims=True)
    powers = np.exp(np.maximum(z - top, -40))
    total = powers + np.exp(np.maximum(-top, -40)) if is_sigmoid else powers.sum(axis=1, keepdims=True)
    return (top + np.log(total))[:, 0] - (z * y).sum(axis=1), powers / total


class _Fits:
    """Limited-memory BFGS (Nocedal 1980) for several fits at once, since one product then serves them all.

    `w` is (fits, outputs, axes), with the bias last, and `counts` is how much each row counts in each fit.
    """

    def __init__(self, u: Singles, spread: Floats, y: Singles, counts: Singles) -> None:
        self.u, self.spread, self.y, self.counts = u, spread, y, counts
        self.w = np.zeros((len(counts), len(y), u.shape[1]))
        totals, classes = counts.sum(axis=1, keepdims=True), max(2, len(y))
        shares = (counts @ y.T + _PRIOR_ROWS) / (totals + classes * _PRIOR_ROWS)
        self.w[:, :, -1] = self.prior = np.log(shares / (1 - shares) if len(y) == 1 else shares)
        self.z = _sums(self.w, u)

    def settle(self, penalty: float) -> None:
        pull = np.append(np.full(len(self.spread) - 1, penalty), _PRIOR_ROWS / 4)
        loss, p = self._loss(self.z, self.w, pull)
        curvature = (self.counts[:, None] * p * (1 - p)).mean(axis=2, keepdims=True, dtype=float)
        scale = 1 / (curvature * self.spread + pull)
        slope, memory = self._slope(p, pull), list[tuple[Floats, Floats]]()
        for _ in range(_STEPS):
            step = -_times_inverse(slope, memory, scale)
            promised = -_dot(step, slope).ravel()
            if (promised < _SETTLED * loss).all():
                return
            moved, length = _sums(step, self.u), np.ones((len(step), 1, 1), np.float32)
            for _ in range(12):
                z, w = self.z + length * moved, self.w + length * step
                tried, p = self._loss(z, w, pull)
                if not (too_far := tried > loss * (1 + 1e-6)).any():
                    break
                length[too_far] /= 3
            self.z, self.w, loss, before = z, w, tried, slope
            slope = self._slope(p, pull)
            memory = [*memory[1 - _MEMORY :], (length * step, slope - before)]

    def _loss(self, z: Singles, w: Floats, pull: Floats) -> tuple[Floats, Singles]:
        losses, p = _losses(z, self.y)
        return (losses * self.counts).sum(axis=1, dtype=float) + (pull * self._strays(w) ** 2).sum(axis=(1, 2)) / 2, p

    def _slope(self, p: Singles, pull: Floats) -> Floats:
        errors = (p - self.y) * self.counts[:, None]
        return np.asarray(
            (errors.reshape(-1, len(self.u)) @ self.u).reshape(self.w.shape) + pull * self._strays(self.w)
        )

    def _strays(self, w: Floats) -> Floats:
        strays = w.copy()
        strays[:, :, -1] -= self.prior
        return strays


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("foa,foa->f", a, b)[:, None, None])


def _times_inverse(slope: Floats, memory: list[tuple[Floats, Floats]], scale: Floats) -> Floats:
    """The two-loop recursion. `memory` has the last steps, each with the change that it made to the slope."""
    bends = [np.maximum(_dot(step, change), 1e-20) for step, change in memory]
    shares = []
    for (step, change), bend in zip(memory[::-1], bends[::-1], strict=True):
        shares.append(_dot(step, slope) / bend)
        slope = slope - shares[-1] * change
    if memory:
        scale = scale * bends[-1] / np.maximum(_dot(memory[-1][1], scale * memory[-1][1]), 1e-20)
    direction = scale * slope
    for (step, change), bend, share in zip(memory, bends, shares[::-1], strict=True):
        direction += (share - _dot(change, direction) / bend) * step
    return direction
