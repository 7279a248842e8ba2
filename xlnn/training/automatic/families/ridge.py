"""Ridge regression, with exact leave-one-out predictions (Allen 1974; Golub, Heath and Wahba 1979)."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from xlnn.arrays import Bools, Floats, Ints
from xlnn.network.layers import Layer
from xlnn.training.automatic.candidate import Candidate, Design, Part, Singles

_PENALTIES = np.logspace(-8, 2, 21)
"""For each row, on columns of about unit variance."""
_NEAR = 2.0 ** np.arange(-2, 12)
_SINGLE_PRECISION_PENALTY = 1e-5
_SCREEN_FOLDS = 5
_SCREEN_COUNTS = (1, 2, 3, 5, 8, 12, 20, 32, 50)
_CELLS_AT_ONCE = 1_000_000


class Ridge(NamedTuple):
    """For each output: (columns,) weights, a bias, and the (judged,) leave-one-out predictions, on the last axis."""

    weights: Floats
    bias: Floats
    held_out: Floats


def ridge(x: Singles | Floats, y: Floats, judged: int, uses: slice | Ints = slice(None), around: float = 0.0) -> Ridge:
    """`y` is (rows, outputs). Each output gets the penalty with the least leave-one-out error on the judged rows.

    `around` is a good guess at the penalty, if there is one.
    With XᵀX = V·diag(s)·Vᵀ, row i has the leverage hᵢ = 1/n + Σ (XV)ᵢ² / (s + λ), and its error when left out is
    eᵢ / (1 − hᵢ).
    """
    n, mean, bias = len(x), x.mean(axis=0, dtype=float)[uses], y.mean(axis=0)
    # Single precision is twice as fast, and its rounding is harmless beside a penalty that is not tiny.
    single = around and around > _SINGLE_PRECISION_PENALTY * n * x[:, uses].var(axis=0).sum()
    origin = mean.astype(np.float32 if single else float)

    def centred(rows: slice) -> Floats:
        return np.asarray(x[rows][:, uses].astype(origin.dtype, copy=False) - origin)

    if n < len(mean):
        # X·Xᵀ is the smaller matrix, and has the same s.
        block = centred(slice(n))
        s, left = eigh(block @ block.T, driver="evd")
        real = s > 30 * np.finfo(s.dtype).eps * s[-1]
        s, v, moments = s[real], block.T @ (left[:, real] / np.sqrt(s[real])), block.T @ (y - bias)
    else:
        gram, moments = np.zeros((len(mean), len(mean)), origin.dtype), np.zeros((len(mean), y.shape[1]))
        step = max(len(mean), _CELLS_AT_ONCE // x.shape[1])
        for start in range(0, n, step):
            block = centred(slice(start, start + step))
            gram += block.T @ block
            moments += block.T @ (y[start : start + step] - bias)
        s, v = eigh(gram, driver="evd")
    rotated = (centred(slice(judged)) @ v).astype(float, copy=False)
    penalties = np.maximum(around * _NEAR, 1e-6) if around else n * _PENALTIES
    shrink = 1 / (np.maximum(s, 0)[:, None] + penalties)  # (directions, penalties)
    room = np.maximum(1 - 1 / n - rotated**2 @ shrink, 1e-12)
    weights, held_out = np.empty(moments.shape), np.empty((judged, y.shape[1]))
    for output, moment in enumerate((v.T @ moments).T):
        solutions = moment[:, None] * shrink
        errors = (y[:judged, output, None] - bias[output] - rotated @ solutions) / room
        best = np.argmin((errors**2).sum(axis=0))
        weights[:, output], held_out[:, output] = v @ solutions[:, best], y[:judged, output] - errors[:, best]
    return Ridge(weights, bias - mean @ weights, held_out)


def ridge_candidates(design: Design, view: slice | Ints, y: Floats, rows: int | None = None) -> list[Candidate]:
    """A network with no hidden layer for each column of `y`, from the first `rows` rows."""
    weights, bias, held_out = ridge(design.x[:rows], y[:rows], design.judged, view)
    uses = design.positions(view)
    return [
        Candidate(
            f"{len(uses)}-1, ridge",
            [Part((Layer(weights[:, [output]], bias[[output]], "linear"),), uses)],
            held_out[:, output],
        )
        for output in range(y.shape[1])
    ]


def screened_line(design: Design, y: Floats) -> Candidate:
    """Ridge on the few columns that go most with `y` (Fan and Lv 2008). Each fold picks its own, to be fair."""
    x, y = design.x[: design.judged, design.plain], y[: design.judged]
    fold_of, counts = np.arange(len(y)) % _SCREEN_FOLDS, [count for count in _SCREEN_COUNTS if count <= len(y) / 4]

    def lines(rows: Bools) -> list[Part]:
        seen, target = x[rows], y[rows]
        ranked = np.argsort(-np.abs((target - target.mean()) @ seen) / np.maximum(seen.std(axis=0), 1e-6))
        fits = [ridge(seen[:, ranked[:count]], target[:, None], len(target)) for count in counts]
        return [Part((Layer(fit.weights, fit.bias, "linear"),), ranked[: len(fit.weights)]) for fit in fits]

    held_out = np.empty((len(counts), len(y)))
    for fold in range(_SCREEN_FOLDS):
        held_out[:, fold_of == fold] = [line(x[fold_of == fold]) for line in lines(fold_of != fold)]
    best = np.argmin(((held_out - y) ** 2).sum(axis=1))
    network, uses = lines(fold_of >= 0)[best]
    return Candidate(f"{len(uses)}-1, ridge", [Part(network, design.plain[uses])], held_out[best])
