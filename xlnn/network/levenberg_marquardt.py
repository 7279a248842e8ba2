"""Levenberg-Marquardt, with Bayesian regularization (MacKay 1992; Foresee and Hagan 1997).

It lowers SSE + λ·|w|². Each step solves (JᵀJ + λI + μI)·step = −(Jᵀe + λw), and the damping μ follows Nielsen (1999).
With more weights than errors, the same step comes from the smaller matrix JJᵀ.
For classes, twice the log loss takes the place of SSE, and J and e are scaled so that JᵀJ is Fisher's information.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from xlnn.arrays import Floats, Singles
from xlnn.network.architecture import Architecture
from xlnn.network.gradients import Epoch, Trainer, deviance, jacobian, layer_values
from xlnn.network.layers import Network

_JACOBIAN_CELLS_AT_ONCE = 500_000
_TRIES = 12
_LEAST_PROBABILITY = 1e-4
_LARGE, _EPOCHS_A_COUNT = 500, 4
"""With more weights, counting those that the rows determine takes half of an epoch, so it is done only now and then."""


def levenberg_marquardt(
    architecture: Architecture,
    w: Floats,
    x: Floats,
    y: Floats,
    bayesian: bool = True,
    caution: float = 1.0,
    weight: Floats | None = None,
) -> Trainer:
    """`x` is (rows, inputs) and `y` is (rows, outputs). The output's bias is never penalized.

    `caution` multiplies the λ that the evidence gives. The evidence is that of the best weights alone, and so asks too
    little of a single network on few or noisy rows.
    """
    penalized = np.ones(len(w))
    penalized[architecture.places[-1][1]] = 0
    inputs = np.ascontiguousarray(x.T, np.float32)
    x, network = np.asfortranarray(x), architecture.network(w)
    values = layer_values(network, x)
    errors = values[-1] - y
    sse = deviance(architecture, errors, weight)
    penalty = 0.0
    if bayesian:
        penalty = 0.1 if architecture.log_loss else 0.01 * float(y.var(axis=0).mean())
    damping, determined = 0.0, None
    equations_of: Callable[..., _ByWeights | _ByErrors] = _ByErrors if y.size < len(w) else _ByWeights
    if y.size < len(w) and y.shape[1] == 1 and architecture.biased[0]:
        equations_of = partial(_ByErrors, first_layer=(inputs.T @ inputs, architecture.places[0][1]))
    for epoch in count():
        blocks = _jacobian_blocks(architecture, network, [inputs, *(a.T for a in values[1:])], errors, weight)
        equations = equations_of(blocks, penalized)
        size = float(w * penalized @ w)
        if not damping:
            damping = (0.05 if len(values) > 2 else 1e-9) * float(equations.gram.trace()) / len(w) or 1.0
        elif bayesian:
            if len(w) <= _LARGE or epoch % _EPOCHS_A_COUNT == 1:
                determined = equations.determined(penalty)
            # λ = γ · noise / |w|², where γ counts the weights that the rows determine.
            wanted = caution * penalty
            if determined is not None and size:
                noise = 1.0 if architecture.log_loss else sse / max(y.size - determined, 1.0)
                wanted = caution * determined / size * noise
            # Early on, what is not yet fitted looks like noise; a λ that rose at once would flatten the network.
            penalty = min(max(wanted, penalty / 4), penalty * 1.5)
        for attempt in range(1, _TRIES + 1):
            step = equations.step(w, penalty, damping)
            if step is not None:
                tried = w + step
                network = architecture.network(tried)
                values = layer_values(network, x)
                errors = values[-1] - y
                tried_sse = deviance(architecture, errors, weight)
                gain = sse - tried_sse + penalty * (size - float(tried * penalized @ tried))
                if gain > 0:
                    break
            damping *= 2.0**attempt
        else:
            return
        promised = float(step @ (damping * step - equations.slope - penalty * penalized * w))
        damping *= max(1 / 5, 1 - (2 * min(1.0, gain / promised) - 1) ** 3) if promised > 0 else 1.0
        w, sse = tried, tried_sse
        yield Epoch(w, errors)


def _jacobian_blocks(
    architecture: Architecture, network: Network, values: list[np.ndarray], errors: Floats, weight: Floats | None
) -> Iterator[tuple[Singles, Singles]]:
    """Jᵀ and e, from each layer's (neurons, rows) values, a block of rows at a time.

    Single precision halves the time of the product, and only steers the step: a step is judged in double precision.
    """
    block = max(512, _JACOBIAN_CELLS_AT_ONCE // architecture.count) // errors.shape[1] + 1
    for start in range(0, len(errors), block):
        rows = slice(start, start + block)
        layers = [np.ascontiguousarray(a[:, rows], np.float32) for a in values]
        if architecture.log_loss:
            layers[-1] = layers[-1].clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        jt, own = jacobian(architecture, network, layers), errors[rows].T.astype(np.float32).ravel()
        if architecture.log_loss:
            p = layers[-1].ravel()
            root = np.sqrt(p if errors.shape[1] > 1 else p * (1 - p))
            jt /= root
            own /= root
        if weight is not None:
            root = np.tile(np.sqrt(weight[rows], dtype=np.float32), errors.shape[1])
            jt, own = jt * root, own * root
        yield jt, own


class _ByWeights:
    """One equation for each weight: `gram` is JᵀJ, and `slope` is Jᵀe."""

    def __init__(self, blocks: Iterable[tuple[Singles, Singles]], penalized: Floats) -> None:
        self._penalized = penalized
        self.gram, self.slope = np.zeros((len(penalized), len(penalized))), np.zeros(len(penalized))
        for jt, errors in blocks:
            self.gram += jt @ jt.T
            self.slope += jt @ errors

    def step(self, w: Floats, penalty: float, damping: float) -> Floats | None:
        penalties = penalty * self._penalized
        return _solved(self.gram, penalties + damping, -self.slope - penalties * w)

    def determined(self, penalty: float) -> float | None:
        return _determined(self.gram, penalty, self._penalized)


class _ByErrors:
    """One equation for each error: `gram` is JJᵀ, and `slope` is Jᵀe.

    With d = λ + μ and u = λw / d, the step is Jᵀ(JJᵀ + dI)⁻¹(Ju − e) − u. So the output's bias is damped by λ too.

    The slope by a weight of the first layer is its input times the slope by its neuron's bias. So that layer's part of
    JJᵀ is the rows' products of inputs times their products of those few slopes, which is far less work.
    `first_layer` has the former, which never change, and the place of the biases.
    """

    def __init__(
        self,
        blocks: Iterable[tuple[Singles, Singles]],
        penalized: Floats,
        first_layer: tuple[Singles, slice] | None = None,
    ) -> None:
        self._penalized = penalized
        self._jt, self._errors = (np.hstack(parts) for parts in zip(*blocks, strict=True))
        if first_layer is None:
            gram = self._jt.T @ self._jt
        else:
            by_inputs, biases = first_layer
            first, rest = self._jt[biases], self._jt[biases.start :]
            gram = by_inputs * (first.T @ first.copy()) + rest.T @ rest.copy()
        self.gram, self.slope = gram.astype(float), self._jt @ self._errors

    def step(self, w: Floats, penalty: float, damping: float) -> Floats | None:
        u = penalty / (penalty + damping) * self._penalized * w
        solved = _solved(self.gram, penalty + damping, u.astype(np.float32) @ self._jt - self._errors)
        return None if solved is None else self._jt @ solved.astype(np.float32) - u

    def determined(self, penalty: float) -> float | None:
        return _determined(self.gram, penalty, np.ones(len(self.gram)))


def _cholesky(gram: Floats, diagonal: Floats | float) -> Floats | None:
    """The lower factor of gram + diagonal, or None where rounding has left that sum without one."""
    matrix = gram.copy()
    matrix.flat[:: len(matrix) + 1] += diagonal
    factor, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
    return None if failed else np.asarray(factor)


def _solved(gram: Floats, diagonal: Floats | float, right: Floats) -> Floats | None:
    factor = _cholesky(gram, diagonal)
    return None if factor is None else np.asarray(dpotrs(factor, right, lower=True)[0])


def _determined(gram: Floats, penalty: float, penalized: Floats) -> float | None:
    """γ = tr(I − λ(gram + λI)⁻¹), which is the same for JᵀJ and JJᵀ."""
    rounding = 1e-6 * gram.diagonal()
    factor = _cholesky(gram, penalty * penalized + rounding)
    if factor is None:
        return None
    inverse = dtrtri(factor, lower=True, overwrite_c=True)[0]
    return float((1 - (penalty + rounding) * np.einsum("ij,ij->j", inverse, inverse)) @ penalized)
