"""Ridge regression, with exact leave-one-out predictions (Allen 1974; Golub, Heath and Wahba 1979)."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.linalg import eigh, get_blas_funcs, get_lapack_funcs

from xlnn.arrays import Floats, Ints, Singles

_PENALTIES = np.logspace(-8, 2, 21)
"""For each row, on columns of about unit variance."""
_CELLS_AT_ONCE = 1_000_000


class Splits(Protocol):
    def pairs(self) -> Iterable[tuple[Ints, Ints]]:
        """For each fold, the rows to learn from and the rows to predict."""


class Ridge(NamedTuple):
    """For each output, on the last axis: (columns,) weights, a bias, and (judged,) predictions for rows left out."""

    weights: Floats
    bias: Floats
    held_out: Floats


class _Solution(NamedTuple):
    """For every penalty at once. With XᵀWX = V·diag(s)·Vᵀ, the weights are V·diag(1 / (s + λ))·VᵀXᵀWy."""

    mean: Floats
    bias: Floats
    v: Floats
    moments: Floats
    """VᵀXᵀWy: (directions, outputs)."""
    shrink: Floats
    """1 / (s + λ): (directions, penalties)."""
    is_triangular: bool = False
    """Whether `v` is, which halves the work of a product."""

    def rotated(self, x: Singles | Floats) -> Floats:
        centred = x.astype(self.v.dtype, copy=False) - self.mean.astype(self.v.dtype)
        if not self.is_triangular:
            return np.asarray(centred @ self.v, float)
        times: Any = get_blas_funcs("trmm", (self.v,))
        return np.asarray(times(1.0, self.v, centred.T, trans_a=True, overwrite_b=True).T, float)

    def predictions(self, rotated: Floats) -> Floats:
        """(outputs, rows, penalties)."""
        return np.asarray(self.bias[:, None, None] + rotated @ (self.moments.T[:, :, None] * self.shrink))


def ridge(
    x: Singles | Floats,
    y: Floats,
    judged: int,
    uses: slice | Ints = slice(None),
    *,
    penalties: Floats | None = None,
    weight: Floats | None = None,
    folds: Splits | None = None,
    unseen: Singles | Floats | None = None,
    dtype: type = float,
) -> Ridge:
    """`y` is (rows, outputs). Each output gets the penalty with the least error on the first `judged` rows, left out.

    With `folds` they are left out fold by fold, and are predicted from their rows of `unseen`, if that is given.
    Without, they are left out one by one: row i has the leverage hᵢ = wᵢ·(1/Σw + Σ (XV)ᵢ² / (s + λ)), and its error
    when left out is eᵢ / (1 − hᵢ).
    """
    weight = np.ones(len(x)) if weight is None else weight / weight.mean()
    penalties = len(x) * _PENALTIES if penalties is None else penalties
    whole = _solve(x, y, weight, np.arange(len(x)), uses, penalties, dtype)
    errors = np.repeat(y[:judged].T[:, :, None], len(penalties), axis=2).astype(float)
    if folds is None:
        for rows in np.array_split(np.arange(judged), 1 + judged * x.shape[1] // (4 * _CELLS_AT_ONCE)):
            rotated = whole.rotated(x[rows][:, uses])
            room = np.maximum(1 - weight[rows, None] * (1 / len(x) + rotated**2 @ whole.shrink), 1e-12)
            errors[:, rows] = (errors[:, rows] - whole.predictions(rotated)) / room
    else:
        for seen, held_out in folds.pairs():
            part = _solve(x, y, weight, seen, uses, penalties, dtype)
            errors[:, held_out] -= part.predictions(part.rotated((x if unseen is None else unseen)[held_out][:, uses]))
    best = np.argmin(weight[:judged] @ errors**2, axis=1)
    weights = whole.v @ (whole.moments * whole.shrink[:, best])
    return Ridge(weights, whole.bias - whole.mean @ weights, y[:judged] - errors[np.arange(len(best)), :, best].T)


def _solve(
    x: Singles | Floats, y: Floats, weight: Floats, rows: Ints, uses: slice | Ints, penalties: Floats, dtype: type
) -> _Solution:
    """From `rows` alone, a block of them at a time."""
    columns, total = len(np.arange(x.shape[1])[uses]), weight[rows].sum()
    blocks = np.array_split(rows, 1 + len(rows) // max(columns, _CELLS_AT_ONCE // x.shape[1]))
    mean = sum(weight[block] @ x[block][:, uses] for block in blocks) / total
    bias = weight[rows] @ y[rows] / total

    def centred(block: Ints) -> tuple[Floats, Floats]:
        root = np.sqrt(weight[block, None])
        values: Floats = x[block][:, uses].astype(dtype, copy=False)
        values -= mean.astype(dtype)
        values *= root.astype(dtype)
        return values, (y[block] - bias) * root

    if len(rows) < columns:
        # X·Xᵀ is the smaller matrix, and has the same s.
        values, targets = centred(rows)
        s, left = eigh(values @ values.T, driver="evd")
        real = s > 30 * np.finfo(s.dtype).eps * s[-1]
        s, v, moments = s[real], values.T @ (left[:, real] / np.sqrt(s[real])), values.T @ targets
    else:
        gram: Floats = np.zeros((columns, columns), dtype)
        moments = np.zeros((columns, y.shape[1]))
        for values, targets in map(centred, blocks):
            gram += values.T @ values
            moments += values.T @ targets
        if len(penalties) == 1 and (v := _inverse_root(gram, penalties[0])) is not None:
            return _Solution(mean, bias, v, v.T @ moments, np.ones((columns, 1)), is_triangular=True)
        s, v = eigh(gram, driver="evd")
    return _Solution(mean, bias, v, v.T @ moments, 1 / (np.maximum(s, 0)[:, None] + penalties))


def _inverse_root(gram: Floats, penalty: float) -> Floats | None:
    """V with V·Vᵀ = (gram + penalty·I)⁻¹, ten times as fast as the eigenvectors. None if rounding does not allow it."""
    factorize: Any = get_lapack_funcs("potrf", (gram,))
    invert: Any = get_lapack_funcs("trtri", (gram,))
    raised = gram.copy()
    raised.flat[:: len(gram) + 1] += penalty
    factor, failed = factorize(raised.T, overwrite_a=True)
    return None if failed else invert(factor, overwrite_c=True)[0]
