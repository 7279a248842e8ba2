"""The covariance of a Gaussian process, with the scales that make the rows most likely.

Two rows have the covariance Σₛ heightₛ · bell(narrownessₛ · |u − u'|²) + v·v' + 1, where u and v are columns scaled by
a relevance for each input (Rasmussen and Williams 2006, chapter 5). With many rows, u is also turned and sheared.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf, dpotri, spotrf, spotri

from xlnn.arrays import Floats, Ints
from xlnn.network.adam import Adam
from xlnn.network.layers import BELLS, squared_distances
from xlnn.training.automatic.candidate import Watch

_ROWS_AN_INPUT = 12
_RATE = 0.45
_SHEAR_RATE = 0.05
_PRIOR = 0.5
"""The precision of the prior that holds the log relevances together."""
_LEAST_NOISE = 1e-6
_SINGLE_PRECISION_NOISE = 1e-3
"""With more noise than this share of the variance, single precision is enough, and twice as fast."""
_GREATEST_HEIGHT = 100.0
_STEEPNESS: dict[str, Callable[[Floats], Floats]] = {
    "bell": BELLS["bell"],
    "cusp": lambda z: np.exp(-np.sqrt(z)) / (2 * np.sqrt(z) + 2e-3),
    "soft_cusp": lambda z: np.exp(-np.sqrt(z)) / 2,
}
"""How fast each kind of bell falls with its argument."""


class RadialPlan(NamedTuple):
    bells: int
    """Widths of bell at each centre."""
    steps: int
    sample: int
    """Rows for each of the last steps, or more with many inputs. The first steps take half as many."""
    centres: int
    weights: int
    shape: str = "bell"
    neighbours: int = 4
    """The rows of a sample come in clusters of this many."""
    shears: bool = False


class Covariance(NamedTuple):
    radial: Floats
    """(columns, columns): the map into the bells' space."""
    straight: Floats
    """Each column's squared scale in the linear term."""
    heights: Floats
    narrowness: Floats
    noise: float
    shape: str

    def arguments(self, a: Floats, b: Floats) -> Floats:
        """(widths, rows of a, rows of b), in the precision of `a`."""
        z = np.multiply.outer(self.narrowness.astype(a.dtype), squared_distances(a, b))
        # The ceiling keeps numbers too small for full precision, which are very slow, out of the factorization.
        ceiling = 4 - np.log(np.finfo(a.dtype).eps)
        return np.asarray(z.clip(0, ceiling if self.shape == "bell" else ceiling**2, out=z))

    def bells(self, arguments: Floats) -> Floats:
        bells = BELLS[self.shape](arguments)
        bells *= self.heights.astype(bells.dtype)[:, None, None]
        return bells


class Columns(NamedTuple):
    """(rows, columns), and a number for each column. Those with the same number share their relevance."""

    values: NDArray[Any]
    groups: Ints


def most_evident(
    inside: Columns,
    straight: Columns,
    y: Floats,
    plan: RadialPlan,
    rng: np.random.Generator,
    watch: Watch,
    weight: Floats | None = None,
) -> Covariance | None:
    """Adam on the logarithms of the scales. The bells take the columns `inside`. None if time runs out.

    With W = ααᵀ − K⁻¹ and α = K⁻¹y, the log evidence has the slope ½·Σ W ∘ ∂K.
    """
    (z, z_groups, z_unit), (x, groups, unit) = map(_in_groups, (inside, straight))
    variances = x.var(axis=0)
    inputs, narrowness = z_groups.max() + 1, np.logspace(0, plan.bells - 1, plan.bells, dtype=float)
    first = [np.full(inputs, 0.4 / inputs), np.full(groups.max() + 1, 0.03 / inputs), 0.4 / narrowness, np.array([0.1])]
    logs = np.log(np.concatenate(first))
    radial, line, heights, noise = np.split(logs, np.cumsum([len(part) for part in first[:-1]]))
    shear = np.eye(z.shape[1])

    def current() -> Covariance:
        into = np.sqrt(np.exp(radial)[z_groups] * z_unit)[:, None] * shear
        noise_now = float(np.exp(noise[0])) + _LEAST_NOISE
        return Covariance(into, np.exp(line)[groups] * unit, np.exp(heights), narrowness, noise_now, plan.shape)

    sample = int(np.clip(_ROWS_AN_INPUT * inputs, plan.sample, 1.75 * plan.sample))
    adam, adam_for_shear = Adam(logs, 0.7, 0.9, epsilon=0.1), Adam(shear if plan.shears else logs, 0.8, 0.95, 1.0)
    for step in range(plan.steps):
        if not watch.goes_on(1 / plan.steps):
            return None
        now = current()

        def mapped(rows: Ints, into: Floats = now.radial) -> Floats:
            return z[rows] @ into if plan.shears else z[rows] * into.diagonal()

        rows = _neighbourhoods(mapped, len(z), sample if 2 * step > plan.steps else sample // 2, plan.neighbours, rng)
        u, v = mapped(rows), x[rows] * np.sqrt(now.straight)
        if now.noise > _SINGLE_PRECISION_NOISE * (1 + now.heights.sum() + now.straight @ variances):
            u, v = u.astype(np.float32), v.astype(np.float32)
        arguments = now.arguments(u, u)
        bells = now.bells(arguments)
        w, by_noise = _weighing(bells.sum(axis=0, initial=1.0) + v @ v.T, now.noise, y, rows, weight)
        steepness = (
            bells
            if plan.shape == "bell"
            else _STEEPNESS[plan.shape](arguments) * now.heights.astype(u.dtype)[:, None, None]
        )
        pull = np.tensordot(narrowness.astype(u.dtype), steepness, 1) * w
        np.fill_diagonal(pull, 0)
        by_u = 2 * (pull @ u - pull.sum(axis=0)[:, None] * u)
        by_map = z[rows].T @ by_u if plan.shears else np.diag((z[rows] * by_u).sum(axis=0))
        prior = 2 * _PRIOR * len(rows) / len(x)
        slopes = [
            np.bincount(z_groups, (by_map * now.radial).sum(axis=1)) - prior * (radial - radial.mean()),
            np.bincount(groups, ((w @ v) * v).sum(axis=0)) - prior * (line - line.mean()),
            np.tensordot(bells, w),
            [by_noise * (now.noise - _LEAST_NOISE)],
        ]
        falling = min(1, 2 * (1 - step / plan.steps))
        if plan.shears and 4 * step > plan.steps:
            scales = np.sqrt(np.exp(radial)[z_groups] * z_unit)
            adam_for_shear.step(shear, -scales[:, None] * by_map, _SHEAR_RATE * falling)
        adam.step(logs, -0.5 * np.concatenate(slopes), _RATE * falling)
        for bounded in (line, heights):
            np.minimum(bounded, np.log(_GREATEST_HEIGHT), out=bounded)
    return current()


def _in_groups(columns: Columns) -> tuple[Floats, Ints, Floats]:
    """The values, their groups numbered from 0, and the squared scale that gives each group a variance of about 1."""
    groups = np.unique(columns.groups, return_inverse=True)[1]
    return columns.values, groups, 1 / np.maximum(np.bincount(groups, columns.values.var(axis=0)), 0.2)[groups]


def _weighing(covariance: Floats, noise: float, y: Floats, rows: Ints, weight: Floats | None) -> tuple[Floats, float]:
    """W = ααᵀ − K⁻¹ for those rows, and its sum along the noise. A row that counts twice has half the noise."""
    own = 1.0 if weight is None else 1 / weight[rows]
    invert: Any = spotri if covariance.itemsize == 4 else dpotri
    lower = invert(cholesky(covariance, noise * own), lower=True, overwrite_c=True)[0]
    lower.flat[:: len(lower) + 1] *= 0.5  # so that K⁻¹ = lower + lowerᵀ
    y = y[rows].astype(lower.dtype).reshape(len(rows), -1)
    alpha = lower @ y + lower.T @ y
    w = np.dot(alpha, alpha.T / y.shape[1])
    w -= lower
    w -= lower.T
    return w, float(np.sum(w.diagonal() * own))


def _neighbourhoods(
    mapped: Callable[[Ints], Floats], rows: int, size: int, neighbours: int, rng: np.random.Generator
) -> Ints:
    """About `size` rows, in small clusters: rows drawn one by one would hide what near neighbours have in common."""
    if rows <= size:
        return np.arange(rows)
    pool = rng.permutation(rows)[: 2 * neighbours * size]
    u = mapped(pool).astype(np.float32)
    nearest = np.argpartition(squared_distances(u[: size // neighbours], u), neighbours, axis=1)
    return np.asarray(pool[np.unique(nearest[:, :neighbours])])


def cholesky(matrix: Floats, diagonal: Floats | float) -> Floats:
    """The lower factor of matrix + diagonal·I, with the diagonal raised as far as rounding requires."""
    factorize: Any = spotrf if matrix.itemsize == 4 else dpotrf
    for _ in range(20):
        raised = matrix.copy()
        raised.flat[:: len(matrix) + 1] += diagonal
        factor, failed = factorize(raised.T, lower=True, overwrite_a=True)
        if not failed:
            return np.asarray(factor)
        diagonal = 10 * diagonal
    raise np.linalg.LinAlgError("The covariance is not finite.")
