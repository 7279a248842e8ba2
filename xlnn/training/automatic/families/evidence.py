"""The covariance of a Gaussian process, with the scales that make the rows most likely.

Two rows have the covariance Σₛ heightₛ · exp(−narrownessₛ · |u − u'|²) + v·v' + 1, where u and v are columns scaled by
a relevance for each input (Rasmussen and Williams 2006, chapter 5).
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri, spotrf, spotri

from xlnn.arrays import Floats, Ints
from xlnn.network.adam import Adam
from xlnn.network.layers import squared_distances
from xlnn.training.automatic.candidate import Watch

_NEIGHBOURS = 4
_ROWS_AN_INPUT = 12
_RATE = 0.45
_PRIOR = 0.5
"""The precision of the prior that holds the log relevances together."""
_LEAST_NOISE = 1e-6
_SINGLE_PRECISION_NOISE = 1e-3
"""With more noise than this share of the variance, single precision is enough, and twice as fast."""
_GREATEST_HEIGHT = 100.0


class RadialPlan(NamedTuple):
    bells: int
    """Widths of bell at each centre."""
    steps: int
    sample: int
    """Rows for each of the last steps, or more with many inputs. The first steps take half as many."""
    centres: int
    weights: int


class Covariance(NamedTuple):
    radial: Floats
    """Each column's squared scale inside the bells."""
    straight: Floats
    """Each column's squared scale in the linear term."""
    heights: Floats
    narrowness: Floats
    noise: float

    def bells(self, a: Floats, b: Floats) -> Floats:
        """(widths, rows of a, rows of b), in the precision of `a`."""
        bells = np.multiply.outer(-self.narrowness.astype(a.dtype), squared_distances(a, b))
        # The floor keeps numbers too small for full precision, which are very slow, out of the factorization.
        np.exp(bells.clip(np.log(np.finfo(a.dtype).eps) - 4, 0, out=bells), out=bells)
        bells *= self.heights.astype(a.dtype)[:, None, None]
        return np.asarray(bells)


def most_evident(
    x: Floats,
    y: Floats,
    groups: Ints,
    inside: Ints,
    plan: RadialPlan,
    rng: np.random.Generator,
    watch: Watch,
    weight: Floats | None = None,
) -> Covariance | None:
    """Adam on the logarithms of the scales. The bells take the columns `inside`. None if time runs out.

    With W = ααᵀ − K⁻¹ and α = K⁻¹y, the log evidence has the slope ½·Σ W ∘ ∂K.
    """
    z, groups = x[:, inside], np.unique(groups, return_inverse=True)[1]
    variances = x.var(axis=0)
    unit = 1 / np.maximum(np.bincount(groups, variances), 0.2)[groups]
    z_groups = np.unique(groups[inside], return_inverse=True)[1]
    inputs, narrowness = z_groups.max() + 1, np.logspace(0, plan.bells - 1, plan.bells, dtype=float)
    first = [np.full(inputs, 0.4 / inputs), np.full(groups.max() + 1, 0.03 / inputs), 0.4 / narrowness]
    logs = np.log(np.concatenate([*first, [0.1]]))
    radial, straight, heights, noise = np.split(logs, np.cumsum([len(part) for part in first]))

    def current() -> Covariance:
        scales = np.exp(radial)[z_groups] * unit[inside], np.exp(straight)[groups] * unit
        return Covariance(*scales, np.exp(heights), narrowness, float(np.exp(noise[0])) + _LEAST_NOISE)

    sample = int(np.clip(_ROWS_AN_INPUT * inputs, plan.sample, 1.75 * plan.sample))
    adam = Adam(logs, 0.7, 0.9, epsilon=0.1)
    for step in range(plan.steps):
        if not watch.goes_on(1 / plan.steps):
            return None
        now = current()
        rows = _neighbourhoods(z, now.radial, sample if 2 * step > plan.steps else sample // 2, rng)
        u, v = z[rows] * np.sqrt(now.radial), x[rows] * np.sqrt(now.straight)
        if now.noise > _SINGLE_PRECISION_NOISE * (1 + now.heights.sum() + now.straight @ variances):
            u, v = u.astype(np.float32), v.astype(np.float32)
        bells = now.bells(u, u)
        together, own = bells.sum(axis=0, initial=1.0) + v @ v.T, y[rows].astype(u.dtype)
        if weight is None:
            w = _weighing(together, now.noise, own)
            by_noise = np.trace(w)
        else:
            # A row that counts twice has half the noise.
            root = np.sqrt(weight[rows]).astype(u.dtype)
            both = np.outer(root, root)
            w = _weighing(together * both, now.noise, own * root)
            by_noise, w = np.trace(w), w * both
        bells *= w
        pull = np.tensordot(narrowness.astype(u.dtype), bells, 1)
        prior = 2 * _PRIOR * len(rows) / len(x)
        slopes = [
            np.bincount(z_groups, 2 * ((pull @ u) * u).sum(axis=0) - 2 * pull.sum(axis=0) @ u**2)
            - prior * (radial - radial.mean()),
            np.bincount(groups, ((w @ v) * v).sum(axis=0)) - prior * (straight - straight.mean()),
            bells.sum(axis=(1, 2)),
            [by_noise * (now.noise - _LEAST_NOISE)],
        ]
        adam.step(logs, -0.5 * np.concatenate(slopes), _RATE * min(1, 2 * (1 - step / plan.steps)))
        for scales in (straight, heights):
            np.minimum(scales, np.log(_GREATEST_HEIGHT), out=scales)
    return current()


def _weighing(covariance: Floats, noise: float, y: Floats) -> Floats:
    """W = ααᵀ − K⁻¹."""
    invert: Any = spotri if covariance.itemsize == 4 else dpotri
    lower = invert(cholesky(covariance, noise), lower=True, overwrite_c=True)[0]
    lower.flat[:: len(lower) + 1] *= 0.5  # so that K⁻¹ = lower + lowerᵀ
    alpha = lower @ y + y @ lower
    w = np.outer(alpha, alpha)
    w -= lower
    w -= lower.T
    return w


def _neighbourhoods(x: Floats, scales: Floats, size: int, rng: np.random.Generator) -> Ints:
    """About `size` rows, in small clusters: rows drawn one by one would hide what near neighbours have in common."""
    if len(x) <= size:
        return np.arange(len(x))
    pool = rng.permutation(len(x))[: 8 * size]
    u = (x[pool] * np.sqrt(scales)).astype(np.float32)
    nearest = np.argpartition(squared_distances(u[: size // _NEIGHBOURS], u), _NEIGHBOURS, axis=1)
    return np.asarray(pool[np.unique(nearest[:, :_NEIGHBOURS])])


def cholesky(matrix: Floats, diagonal: float) -> Floats:
    """The lower factor of matrix + diagonal·I, with the diagonal raised as far as rounding requires."""
    factorize: Any = spotrf if matrix.itemsize == 4 else dpotrf
    for _ in range(20):
        raised = matrix.copy()
        raised.flat[:: len(matrix) + 1] += diagonal
        factor, failed = factorize(raised.T, lower=True, overwrite_a=True)
        if not failed:
            return np.asarray(factor)
        diagonal *= 10
    raise np.linalg.LinAlgError("The covariance is not finite.")
