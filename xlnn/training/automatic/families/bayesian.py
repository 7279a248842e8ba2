"""Small tanh networks by Levenberg-Marquardt with Bayesian regularization: the family for smooth, nearly exact laws."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.dataset import Rows
from xlnn.network.architecture import Architecture
from xlnn.network.layers import forward
from xlnn.network.levenberg_marquardt import levenberg_marquardt
from xlnn.training.automatic.candidate import Candidate, Design, Part, Watch

_SETTLED_EPOCHS = 10
_SETTLED = 0.02
"""A network is done when that many epochs have changed its squared error by less than this share."""


class BayesianPlan(NamedTuple):
    folds: int
    hidden: tuple[int, ...]
    epochs: int
    rows: int
    hopeless: float
    """The family is dropped once its squared error is surely more than this many times the best so far."""


def bayesian_networks(
    design: Design, y: Floats, rival: Floats, plan: BayesianPlan, rng: np.random.Generator, watch: Watch
) -> Candidate | None:
    """`rival` is the best out-of-fold prediction so far. None if the family is hopeless beside it, or time runs out."""
    design = design.first(plan.rows)
    x, uses, folds = design.x[:, design.smooth].astype(float), design.positions(design.smooth), design.split(plan.folds)
    weight = np.ones(len(x)) if design.weight is None else design.weight
    architecture, plan = Architecture((len(uses), *plan.hidden, 1), "tanh"), plan._replace(folds=len(folds.seen))
    runs, held_out = [], np.zeros(design.judged)
    for fold, (seen, unseen) in enumerate(folds.pairs()):
        run = _run(architecture, Rows(x, y[: len(x), None], design.weight).take(seen), plan, rng, watch)
        if not watch.goes_on():
            return None
        runs.append([Part(architecture.network(w), uses) for w in run])
        held_out[unseen] = forward(runs[-1][-1].network, x[unseen])[:, 0]
        tried = np.flatnonzero(folds.of_row[: design.judged] <= fold)
        excess = weight[tried] * ((held_out[tried] - y[tried]) ** 2 - plan.hopeless * (rival[tried] - y[tried]) ** 2)
        if fold < plan.folds - 1 and excess.mean() > 1.5 * excess.std() / np.sqrt(len(tried)):
            return None
    shape = f"{plan.folds} × {'-'.join(map(str, architecture.sizes))}, Levenberg-Marquardt"
    return Candidate(shape, [run[-1] for run in runs], held_out, list(enumerate(runs[0])), len(runs[0]) - 1)


def _run(
    architecture: Architecture, rows: Rows, plan: BayesianPlan, rng: np.random.Generator, watch: Watch
) -> list[Floats]:
    """The starting weights, and those after each epoch."""
    run, squares = [architecture.initial_weights(rows.x, rows.y, rng)], []
    for w, errors in islice(levenberg_marquardt(architecture, run[0], rows.x, rows.y, weight=rows.weight), plan.epochs):
        run.append(w)
        squares.append(np.vdot(errors, errors))
        recent = squares[-_SETTLED_EPOCHS:]
        settled = len(squares) > _SETTLED_EPOCHS and np.ptp(recent) < _SETTLED * recent[-1]
        if settled or not watch.goes_on(1 / plan.folds / plan.epochs):
            break
    return run
