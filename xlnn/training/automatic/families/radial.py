"""Radial networks: bell-shaped neurons around centres, shaped by a Gaussian process and weighed by ridge regression."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import get_blas_funcs
from scipy.linalg.lapack import dtrtri

from xlnn.arrays import Floats, Ints, Singles
from xlnn.network.layers import BELLS, Layer, shortened, squared_distances
from xlnn.network.ridge import Ridge, ridge
from xlnn.output_kind import LINEAR
from xlnn.training.automatic.candidate import Candidate, Design, Part, Watch, as_target
from xlnn.training.automatic.families.evidence import Columns, Covariance, RadialPlan, cholesky, most_evident

_SLIGHT = 0.05
"""The share by which the noise may grow so that the bells have fewer dimensions, and so fewer weights."""
_MIXED = 3
_CENTRES_A_ROW = 0.75
_NOISY = 0.3
_MOST_SHEARED = 60
_MOST_FOR_MANY_PENALTIES = 1_300
_MOST_REPEATS = 64
_JUMP = 3.0
_JITTER, _ROUGH_JITTER = 1e-8, 1e-5
"""Keeps the output weights, which cancel each other, small enough to give the same sum in any order."""
_BLOCK = 256
_PRODUCTS_A_SECOND = 2e9
_NEAR = 2.0 ** np.arange(-2, 12)
"""The penalties to try, as multiples of the noise."""
_SINGLE_PRECISION_PENALTY = 1e-5
_LOGISTIC_PENALTIES = 10.0 ** np.arange(0.5, -4.1, -0.5)


def radial_network(
    design: Design, view: slice, y: Floats, plan: RadialPlan, rng: np.random.Generator, watch: Watch
) -> Candidate | None:
    """The bells lie in the columns of `view`, and a line takes the mixed ones. None if time runs out.

    Rough bells also get each number's rank, so that they can be narrow where its rows are dense.
    """
    x, y = design.x[:, design.mixed], y[: len(design.x)]
    into, groups = np.eye(design.x.shape[1], dtype=np.float32)[design.mixed, view], design.groups[view]
    if plan.shape != "bell" and design.ranks is not None:
        into = np.hstack([into, design.ranks[design.mixed]])
        groups = np.append(groups, design.groups.max() + 1 + np.arange(design.ranks.shape[1]))
    z, straight = x @ into, Columns(x, design.groups[design.mixed])
    plan = plan._replace(shears=plan.shears and z.shape[1] <= _MOST_SHEARED)
    # Classes shape the bells as numbers would.
    amounts = y if design.link is LINEAR else (y - y.mean(axis=0)) / (np.sqrt(y.var(axis=0).mean()) or 1)
    covariance = most_evident(Columns(z, groups), straight, amounts, plan, rng, watch.part(0.6), design.weight)
    if covariance is None:
        return None
    count = min(plan.centres, max(400, int(_CENTRES_A_ROW * len(x))))
    if count > _MOST_FOR_MANY_PENALTIES and covariance.noise > _NOISY * covariance.heights.sum():
        count //= 4  # near neighbours have little more in common than other rows
    # Solving cannot be stopped halfway, so it is sized to the time that is left.
    count = int(min(count, _MIXED + (watch.clock.seconds_left * _PRODUCTS_A_SECOND / len(x)) ** 0.5))
    rank = max(8, plan.weights // (count * plan.bells + x.shape[1] + 200))
    axes, covariance = _principal_axes(z.astype(float), covariance, rank)
    projection = into @ axes
    centres = shortened(_centres(z @ axes, count, rng))
    fit = _solve(design, projection, centres, y, covariance)
    at_centres, line = np.split(fit.weights, [len(centres)])
    outgoing = np.vstack([*(height * at_centres for height in covariance.heights), np.eye(len(fit.bias))])
    network = (
        Layer(np.column_stack([projection, line]), np.append(np.zeros(axes.shape[1]), fit.bias), "linear"),
        Layer(np.tile(centres.T, plan.bells), np.repeat(covariance.narrowness, len(centres)), plan.shape),
        Layer(outgoing, np.zeros(len(fit.bias)), "linear"),
    )
    watch.goes_on(0.4)
    shape = f"{len(centres) * plan.bells:,} radial neurons"
    choices = min(3 + len(np.unique(groups)) / 2, 6)  # the prior holds most relevances in place
    return Candidate(shape, [Part(network, design.positions(design.mixed))], as_target(fit.held_out), choices=choices)


def _principal_axes(z: Floats, covariance: Covariance, rank: int) -> tuple[Floats, Covariance]:
    """The (columns, axes) map into the bells' space, with at most `rank` axes, and the covariance that goes with it."""
    u = z @ covariance.radial
    variances, axes = np.linalg.eigh(u.T @ u / len(u))
    # Along the dropped axes, two rows are about twice their variance apart. What that takes from a bell is noise now.
    apart = 2 * np.maximum(np.append(0, np.cumsum(variances[:-1])), 0)[:, None] * covariance.narrowness
    heights = covariance.heights * BELLS[covariance.shape](apart)
    lost = (covariance.heights - heights).sum(axis=1)
    dropped = max(len(axes) - rank, int((lost < _SLIGHT * covariance.noise).sum()) - 1)
    kept = covariance._replace(heights=heights[dropped], noise=covariance.noise + lost[dropped])
    return covariance.radial @ axes[:, dropped:], kept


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
    nearest = np.vstack(
        [_partners(squared_distances(rows[some], rows)) for some in np.array_split(drawn, 1 + len(drawn) // _BLOCK)]
    )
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


def _solve(design: Design, projection: Floats, centres: Floats, y: Floats, covariance: Covariance) -> Ridge:
    """The weights of the centres and then of the mixed columns, by the subset of regressors (Silverman 1985).

    With L·Lᵀ the bells' covariance among the centres, that is ridge regression on K·L⁻ᵀ beside the scaled columns.
    """
    count, scales, height = len(centres), np.sqrt(covariance.straight), covariance.heights.sum()
    is_single = count > _MOST_FOR_MANY_PENALTIES or design.link is not LINEAR
    among = covariance.bells(covariance.arguments(centres, centres)).sum(axis=0)
    factor = cholesky(among, (_JITTER if covariance.shape == "bell" else _ROUGH_JITTER) * max(height, 1.0))
    root = dtrtri(factor, lower=True, overwrite_c=True)[0].astype(np.float32 if is_single else float)
    times_root = get_blas_funcs("trmm", (root,))

    def basis_of(rows: Singles) -> NDArray[Any]:
        x = rows[:, design.mixed]
        basis, u = np.empty((len(x), count + x.shape[1]), root.dtype), (x @ projection).astype(root.dtype)
        basis[:, count:] = x * scales.astype(root.dtype)
        for start in range(0, len(u), _BLOCK):
            bells = covariance.bells(covariance.arguments(u[start : start + _BLOCK], centres.astype(root.dtype)))
            block = times_root(1.0, root, bells.sum(axis=0).T, lower=True, overwrite_b=True)
            basis[start : start + _BLOCK, :count] = block.T
        return basis

    basis, unseen = basis_of(design.x), None if design.held_in_time is None else basis_of(design.held_in_time)
    if design.link is LINEAR:
        fit = _ridge(design, basis, unseen, y, covariance, count)
    else:
        fit = design.logistic(basis, y, unseen, _LOGISTIC_PENALTIES)
    return fit._replace(weights=np.vstack([root.T @ fit.weights[:count], scales[:, None] * fit.weights[count:]]))


def _ridge(
    design: Design, basis: NDArray[Any], unseen: NDArray[Any] | None, y: Floats, covariance: Covariance, centres: int
) -> Ridge:
    is_large = centres > _MOST_FOR_MANY_PENALTIES
    # What the centres cannot show of a row's own bell is noise too.
    shown = float(np.mean(np.sum(basis[:2000, :centres] ** 2, axis=1)))
    noise = covariance.noise + max(0, covariance.heights.sum() - shown)
    # Single precision is twice as fast, and its rounding is harmless beside a penalty that is not tiny.
    is_noisy = covariance.noise > _SINGLE_PRECISION_PENALTY * len(basis) * basis[:2000].var(axis=0).sum()
    return ridge(
        basis,
        y[:, None],
        design.judged,
        penalties=np.array([noise]) if is_large else np.maximum(covariance.noise * _NEAR, 1e-6),
        weight=design.weight,
        folds=design.folds,
        unseen=unseen,
        dtype=np.float32 if is_noisy or is_large else float,
    )
