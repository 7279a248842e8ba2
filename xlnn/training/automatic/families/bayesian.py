"""Small tanh networks by Levenberg-Marquardt with Bayesian regularization: the family for smooth, nearly exact laws."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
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
    x, y, uses = design.x[: plan.rows, design.smooth].astype(float), y[: plan.rows], design.positions(design.smooth)
    architecture = Architecture((len(uses), *plan.hidden, 1), "tanh")
    runs, held_out, fold_of = [], np.zeros(design.judged), np.arange(design.judged) % plan.folds
    for fold in range(plan.folds):
        unseen = np.flatnonzero(fold_of == fold)
        run = _run(architecture, np.delete(x, unseen, axis=0), np.delete(y, unseen)[:, None], plan, rng, watch)
        if not watch.goes_on():
            return None
        runs.append([Part(architecture.network(w), uses) for w in run])
        held_out[unseen] = forward(runs[-1][-1].network, x[unseen])[:, 0]
        tried = np.flatnonzero(fold_of <= fold)
        excess = (held_out[tried] - y[tried]) ** 2 - plan.hopeless * (rival[tried] - y[tried]) ** 2
        if fold < plan.folds - 1 and excess.mean() > 1.5 * excess.std() / np.sqrt(len(tried)):
            return None
    shape = f"{plan.folds} × {'-'.join(map(str, architecture.sizes))}, Levenberg-Marquardt"
    return Candidate(shape, [run[-1] for run in runs], held_out, list(enumerate(runs[0])), len(runs[0]) - 1)


def _run(
    architecture: Architecture, x: Floats, y: Floats, plan: BayesianPlan, rng: np.random.Generator, watch: Watch
) -> list[Floats]:
    """The starting weights, and those after each epoch."""
    run, squares = [architecture.initial_weights(x, y, rng)], []
    for w, errors in islice(levenberg_marquardt(architecture, run[0], x, y), plan.epochs):
        run.append(w)
        squares.append(np.vdot(errors, errors))
        recent = squares[-_SETTLED_EPOCHS:]
        settled = len(squares) > _SETTLED_EPOCHS and np.ptp(recent) < _SETTLED * recent[-1]
        if settled or not watch.goes_on(1 / plan.folds / plan.epochs):
            break
    return run
