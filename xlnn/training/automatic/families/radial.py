"""Radial networks: bell-shaped neurons around centres, shaped by a Gaussian process and weighed by ridge regression."""

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dtrtri

from xlnn.arrays import Floats, Ints
from xlnn.network.layers import Layer, shortened, squared_distances
from xlnn.network.ridge import Ridge, ridge
from xlnn.training.automatic.candidate import Candidate, Design, Part, Watch
from xlnn.training.automatic.families.evidence import Covariance, RadialPlan, cholesky, most_evident

_SLIGHT = 0.05
"""The share by which the noise may grow so that the bells have fewer dimensions, and so fewer weights."""
_MIXED = 3
_MOST_REPEATS = 64
_JUMP = 3.0
_JITTER = 1e-8
"""Keeps the output weights, which cancel each other, small enough to give the same sum in any order."""
_BLOCK = 256
_NEAR = 2.0 ** np.arange(-2, 12)
"""The penalties to try, as multiples of the noise."""
_SINGLE_PRECISION_PENALTY = 1e-5


def radial_network(
    design: Design, view: slice, y: Floats, plan: RadialPlan, rng: np.random.Generator, watch: Watch
) -> Candidate | None:
    """The bells lie in the columns of `view`, and a line takes the mixed ones. None if time runs out."""
    x = design.x[:, design.mixed].astype(float)
    inside = design.positions(view) - design.mixed.start
    covariance = most_evident(x, y, design.groups[design.mixed], inside, plan, rng, watch.part(0.6), design.weight)
    if covariance is None:
        return None
    count = min(plan.centres, max(400, int(0.75 * len(x))))
    rank = max(8, plan.weights // (count * plan.bells + x.shape[1] + 200))
    axes, covariance = _principal_axes(x[:, inside], covariance, rank)
    projection = np.zeros((x.shape[1], axes.shape[1]))
    projection[inside] = axes
    centres = shortened(_centres(x @ projection, count, rng))
    fit = _solve(design, x, projection, centres, y, covariance)
    at_centres, line = np.split(fit.weights[:, 0], [len(centres)])
    network = (
        Layer(np.column_stack([projection, line]), np.append(np.zeros(axes.shape[1]), fit.bias), "linear"),
        Layer(np.tile(centres.T, plan.bells), np.repeat(covariance.narrowness, len(centres)), "bell"),
        Layer(np.append(np.outer(covariance.heights, at_centres), 1.0)[:, None], np.zeros(1), "linear"),
    )
    watch.goes_on(0.4)
    shape = f"{len(centres) * plan.bells:,} bells, {axes.shape[1]}-dimensional, ridge"
    choices = min(3 + len(np.unique(design.groups[view])) / 2, 6)  # the prior holds most relevances in place
    return Candidate(shape, [Part(network, design.positions(design.mixed))], fit.held_out[:, 0], choices=choices)


def _principal_axes(z: Floats, covariance: Covariance, rank: int) -> tuple[Floats, Covariance]:
    """The (columns, axes) map into the bells' space, with at most `rank` axes, and the covariance that goes with it."""
    scales = np.sqrt(covariance.radial)
    variances, axes = np.linalg.eigh(z.T @ z / len(z) * np.outer(scales, scales))
    slight = _SLIGHT * covariance.noise / (2 * covariance.heights @ covariance.narrowness)
    dropped = min(len(axes) - 1, max(len(axes) - rank, int((np.cumsum(variances) < slight).sum())))
    # Along the dropped axes, two rows are about twice their variance apart. What that takes from a bell is noise now.
    heights = covariance.heights * np.exp(-2 * max(0, variances[:dropped].sum()) * covariance.narrowness)
    noise = covariance.noise + (covariance.heights - heights).sum()
    return scales[:, None] * axes[:, dropped:], covariance._replace(heights=heights, noise=noise)


def _centres(u: Floats, count: int, rng: np.random.Generator) -> Floats:
    """At most `count` points among the rows, each a random mix of three different neighbours.

    A centre is stored in the weights, which people hand on, so it must never be somebody's row.
    """
    rows = rng.permutation(np.unique(u.round(9), axis=0))
    if len(rows) <= _MIXED:
        return np.asarray(rng.dirichlet(np.full(len(rows), 8.0), 2 * len(rows)) @ rows)
    # Lonely rows are drawn more often: no other centre would stand in for them.
    loneliness = np.partition(squared_distances(rows, rows[:200]), 2, axis=1)[:, 2]
    drawn = np.argsort(-loneliness / rng.exponential(size=len(rows)))[:count]
    nearest = _partners(squared_distances(rows[drawn], rows))
    return np.asarray(np.einsum("cn,cnd->cd", rng.dirichlet(np.full(_MIXED, 5.0), len(nearest)), rows[nearest]))


def _partners(distances: Floats) -> Ints:
    """For each row of squared distances: the nearest, which is the row itself, and the next that are not near repeats.

    Several measurements of one person lie much closer to each other than to anybody else, and a mix of them would be
    that person. They end where the distance jumps.
    """
    looked_at = min(_MOST_REPEATS, distances.shape[1])
    near = np.argpartition(distances, looked_at - 1, axis=1)[:, :looked_at]
    near = np.take_along_axis(near, np.take_along_axis(distances, near, axis=1).argsort(axis=1), axis=1)
    ranked = np.take_along_axis(distances, near, axis=1)
    jumps = ranked[:, 2:-1] > _JUMP**2 * ranked[:, 1:-2]
    first = np.max(jumps * np.arange(2, looked_at - 1), axis=1, initial=1)
    return np.take_along_axis(near, np.column_stack([np.zeros_like(first), first, first + 1]), axis=1)


def _solve(design: Design, x: Floats, projection: Floats, centres: Floats, y: Floats, covariance: Covariance) -> Ridge:
    """The weights of the centres and then of x, by the subset of regressors (Silverman 1985).

    With L·Lᵀ the bells' covariance among the centres, that is ridge regression on K·L⁻ᵀ beside the scaled x.
    """
    count, scales = len(centres), np.sqrt(covariance.straight)
    factor = cholesky(covariance.bells(centres, centres).sum(axis=0), _JITTER * max(covariance.heights.sum(), 1.0))
    root = dtrtri(factor, lower=True, overwrite_c=True)[0]

    def basis_of(x: Floats) -> Floats:
        basis, u = np.hstack([np.empty((len(x), count)), x * scales]), x @ projection
        for start in range(0, len(u), _BLOCK):
            bells = covariance.bells(u[start : start + _BLOCK], centres).sum(axis=0)
            basis[start : start + _BLOCK, :count] = dtrmm(1.0, root, bells.T, lower=True, overwrite_b=True).T
        return basis

    basis = basis_of(x)
    # Single precision is twice as fast, and its rounding is harmless beside a penalty that is not tiny.
    is_noisy = covariance.noise > _SINGLE_PRECISION_PENALTY * len(x) * basis.var(axis=0).sum()
    fit = ridge(
        basis,
        y[:, None],
        design.judged,
        penalties=np.maximum(covariance.noise * _NEAR, 1e-6),
        weight=design.weight,
        folds=design.folds,
        unseen=None if design.held_in_time is None else basis_of(design.held_in_time[:, design.mixed].astype(float)),
        dtype=np.float32 if is_noisy else float,
    )
    return fit._replace(weights=np.vstack([root.T @ fit.weights[:count], scales[:, None] * fit.weights[count:]]))
