"""Levenberg-Marquardt, with Bayesian regularization (MacKay 1992; Foresee and Hagan 1997).

It lowers SSE + λ·|w|². Each step solves (JᵀJ + λI + μI)·step = −(Jᵀe + λw), and the damping μ follows Nielsen (1999).
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from xlnn.arrays import Floats
from xlnn.network.architecture import Architecture
from xlnn.network.gradients import Epoch, Trainer, jacobian, layer_values, squared_sum
from xlnn.network.layers import Network

_JACOBIAN_CELLS_AT_ONCE = 500_000
_TRIES = 12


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
    sse = squared_sum(errors, weight)
    penalty = 0.01 * float(y.var(axis=0).mean()) if bayesian else 0.0
    damping = 0.0
    while True:
        curvature, slope = _normal_equations(
            architecture, network, [inputs, *(a.T for a in values[1:])], errors, weight
        )
        size = float(w * penalized @ w)
        if not damping:
            damping = (0.05 if len(values) > 2 else 1e-9) * float(curvature.diagonal().mean()) or 1.0
        elif bayesian:
            wanted = caution * _evidence_update(curvature, penalty, penalized, size, sse, y.size)
            # Early on, what is not yet fitted looks like noise; a λ that rose at once would flatten the network.
            penalty = min(max(wanted, penalty / 4), penalty * 1.5)
        slope += penalty * penalized * w
        for attempt in range(1, _TRIES + 1):
            factor = _cholesky(curvature, penalty * penalized + damping)
            if factor is not None:
                step = -dpotrs(factor, slope, lower=True)[0]
                tried = w + step
                network = architecture.network(tried)
                values = layer_values(network, x)
                errors = values[-1] - y
                tried_sse = squared_sum(errors, weight)
                gain = sse - tried_sse + penalty * (size - float(tried * penalized @ tried))
                if gain > 0:
                    break
            damping *= 2.0**attempt
        else:
            return
        promised = float(step @ (damping * step - slope))
        damping *= max(1 / 5, 1 - (2 * min(1.0, gain / promised) - 1) ** 3) if promised > 0 else 1.0
        w, sse = tried, tried_sse
        yield Epoch(w, errors)


def _normal_equations(
    architecture: Architecture, network: Network, values: list[np.ndarray], errors: Floats, weight: Floats | None
) -> tuple[Floats, Floats]:
    """JᵀJ and Jᵀe, from each layer's (neurons, rows) values, a block of rows at a time.

    Single precision halves the time of the product, and only steers the step: a step is judged in double precision.
    """
    count = architecture.count
    curvature, slope = np.zeros((count, count)), np.zeros(count)
    block = max(512, _JACOBIAN_CELLS_AT_ONCE // count) // errors.shape[1] + 1
    for start in range(0, len(errors), block):
        rows = slice(start, start + block)
        jt = jacobian(architecture, network, [np.ascontiguousarray(a[:, rows], np.float32) for a in values])
        own = errors[rows].T.astype(np.float32).ravel()
        if weight is not None:
            root = np.tile(np.sqrt(weight[rows], dtype=np.float32), errors.shape[1])
            jt, own = jt * root, own * root
        curvature += jt @ jt.T
        slope += jt @ own
    return curvature, slope


def _cholesky(curvature: Floats, diagonal: Floats) -> Floats | None:
    """The lower factor of curvature + diagonal, or None where rounding has left that sum without one."""
    matrix = curvature.copy()
    matrix.flat[:: len(matrix) + 1] += diagonal
    factor, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
    return None if failed else np.asarray(factor)


def _evidence_update(curvature: Floats, penalty: float, penalized: Floats, size: float, sse: float, n: int) -> float:
    """λ = (γ / |w|²) / ((n − γ) / SSE), where γ = p − λ·tr((JᵀJ + λI)⁻¹) counts the weights that the rows determine."""
    rounding = 1e-6 * curvature.diagonal()
    factor = _cholesky(curvature, penalty * penalized + rounding)
    if factor is None or not size:
        return penalty
    inverse = dtrtri(factor, lower=True, overwrite_c=True)[0]
    determined = float((1 - (penalty + rounding) * np.einsum("ij,ij->j", inverse, inverse)) @ penalized)
    return determined / size * sse / max(n - determined, 1.0)
