"""Networks with no hidden layer, solved by ridge or logistic regression."""

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.network.layers import Layer
from xlnn.network.logistic import PENALTIES
from xlnn.network.ridge import Ridge, ridge
from xlnn.output_kind import Link
from xlnn.training.automatic.candidate import Candidate, Design, Part, as_target

_SCREEN_FOLDS = 5
_SCREEN_COUNTS = (1, 2, 3, 5, 8, 12, 20, 32, 50)
_NEWTON_STEPS = 6


def lines(design: Design, view: slice | Ints, y: Floats) -> list[Candidate]:
    """One for each column of `y`."""
    return _candidates(design, view, design.ridge(view, y, design.weight))


def logistic_line(design: Design, view: slice | Ints, y: Floats) -> Candidate:
    unseen = None if design.held_in_time is None else design.held_in_time[:, view]
    fit, uses = design.logistic(design.x[:, view], y, unseen, PENALTIES), design.positions(view)
    part = Part((Layer(fit.weights, fit.bias, "linear"),), uses)
    return Candidate(f"{len(uses)}-{len(fit.bias)}, logistic regression", [part], as_target(fit.held_out))


def linked_line(design: Design, view: slice | Ints, y: Floats, link: Link) -> Candidate:
    """A line for the link's sum, by iteratively reweighted least squares (Nelder and Wedderburn 1972).

    Its predictions for rows left out are one Newton step from the whole fit (Pregibon 1981).
    """
    z = np.full(len(y), link.inverse(float(np.average(y, weights=design.weight))))
    for _ in range(_NEWTON_STEPS):
        mean = link.mean(z)
        curvature = np.maximum(link.curvature(mean), 0.01)
        working = z + (y - mean) / curvature
        fit = design.ridge(view, working[:, None], curvature * (1 if design.weight is None else design.weight))
        step = (design.x[:, view] @ fit.weights[:, 0].astype(np.float32) + fit.bias).clip(-link.reach, link.reach) - z
        z += step.clip(-1.5, 1.5)
        if np.abs(step).mean() < 0.02:
            break
    return _candidates(design, view, fit)[0]


def _candidates(design: Design, view: slice | Ints, fit: Ridge) -> list[Candidate]:
    uses = design.positions(view)
    return [
        Candidate(f"{len(uses)}-1, ridge", [Part((Layer(weights[:, None], bias[None], "linear"),), uses)], held_out)
        for weights, bias, held_out in zip(fit.weights.T, fit.bias, fit.held_out.T, strict=True)
    ]


def screened_line(design: Design, y: Floats) -> Candidate:
    """Ridge on the few columns that go most with `y` (Fan and Lv 2008). Each fold picks its own, to be fair."""
    x, counts = design.x[:, design.plain], [count for count in _SCREEN_COUNTS if count <= len(y) / 4]

    def fits(rows: Ints) -> list[Part]:
        seen, target, weight = x[rows], y[rows], None if design.weight is None else design.weight[rows]
        pulls = (target - np.average(target, weights=weight)) * (1 if weight is None else weight)
        ranked = np.argsort(-np.abs(pulls @ seen) / np.maximum(seen.std(axis=0), 1e-6))
        solved = [ridge(seen[:, ranked[:count]], target[:, None], len(target), weight=weight) for count in counts]
        return [
            Part((Layer(fit.weights, fit.bias, "linear"),), design.plain[ranked[: len(fit.weights)]]) for fit in solved
        ]

    held_out = np.empty((len(counts), design.judged))
    for seen, unseen in design.split(_SCREEN_FOLDS).pairs():
        held_out[:, unseen] = [line(design.judged_x[unseen]) for line in fits(seen)]
    best = int(np.argmin([design.loss(predicted, y) for predicted in held_out]))
    part = fits(np.arange(len(y)))[best]
    return Candidate(f"{len(part.uses)}-1, ridge", [part], held_out[best])
