"""The model to store: the smallest that is nearly as good as the best blend, as the training rows alone show it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.training.automatic.candidate import Option, Watch
from xlnn.training.automatic.copier import Copier
from xlnn.training.automatic.design import Coded
from xlnn.training.automatic.imitate import CopyPlan
from xlnn.training.automatic.trial import Trial

_MOST_LOSS = 0.01
_HOPELESS = 0.035
"""If a copy with two hidden layers loses more than this, a larger one will not come within the 1% either."""


class Wishes(NamedTuple):
    plans: Sequence[CopyPlan]
    """The copies to try, the smallest first."""
    signs: Floats
    """For each coded input: 1 or −1 if the prediction may only rise, or only fall, with it. Otherwise 0."""
    most_weights: float | None
    targets: int


def blend_of(trials: Sequence[Trial]) -> Option:
    chosen = [(trial.candidate, trial.weight) for trial in trials if trial.candidate and trial.weight]
    parts = [(part, weight / len(candidate.parts)) for candidate, weight in chosen for part in candidate.parts]
    return Option("the best blend", parts, np.sum([weight * one.held_out for one, weight in chosen], axis=0))


def smallest(
    coded: Coded, y: Floats, trials: Sequence[Trial], wishes: Wishes, rng: np.random.Generator, watch: Watch
) -> Option:
    """With `most_weights`, the best that fits, or the smallest if none fits. With signs, only a copy will do."""
    best, is_free, room = blend_of(trials), not wishes.signs.any(), wishes.most_weights
    options = [best, *_alone(coded, y, trials, best)] if is_free else []

    def size(option: Option) -> int:
        return option.size(wishes.targets)

    def is_settled(weights: int) -> bool:
        """Whether a copy of that size would not be chosen, however good it were."""
        if room is not None:
            return is_free and size(best) <= room
        return any(option.loss <= _MOST_LOSS and size(option) <= weights for option in options)

    copier, copies = Copier(coded, y, best, wishes.signs, rng), []
    for plan, uses in _fitting(coded, wishes):
        if is_settled(plan.size(len(uses), wishes.targets)) or (options and not watch.goes_on()):
            break
        copies.append(copier.copy(plan, uses, watch.part(1 / len(wishes.plans))))
        options.append(copies[-1])
        if room is None and len(plan.hidden) > 1 and copies[-1].loss > _HOPELESS:
            break
    if room is None:
        least = min(option.loss for option in options)
        chosen = min((option for option in options if option.loss <= least + _MOST_LOSS), key=size)
    else:
        fitting = [option for option in options if size(option) <= room] or [min(options, key=size)]
        chosen = min(fitting, key=lambda option: option.loss)
    return copier.with_errors(chosen) if any(chosen is copy for copy in copies) else chosen


def _alone(coded: Coded, y: Floats, trials: Sequence[Trial], best: Option) -> Iterator[Option]:
    """Each candidate by itself. Its loss is counted one standard error high, since the least of many is chosen."""
    design = coded.design
    weight = np.ones(design.judged) if design.weight is None else design.weight[: design.judged]
    losses = weight * design.link.losses(best.held_out, y[: design.judged])
    for trial in trials:
        if trial.candidate:
            alone = blend_of([trial._replace(weight=1.0)])
            excess = weight * design.link.losses(alone.held_out, y[: design.judged]) - losses
            worse = max(0.0, excess.mean() + excess.std() / np.sqrt(len(excess)))
            yield alone._replace(
                name=f"{trial.name}, alone", loss=design.share_of_error(float(worse), float(losses.mean()))
            )


def _fitting(coded: Coded, wishes: Wishes) -> Iterator[tuple[CopyPlan, Ints]]:
    """Each plan with its columns. Under a limit, the first plan that is too large is cut down, and is the last."""

    def fits(plan: CopyPlan) -> bool:
        size = plan.size(len(coded.coarse[plan.pieces]), wishes.targets)
        return wishes.most_weights is None or size <= wishes.most_weights

    for wanted in wishes.plans:
        narrower = (
            wanted._replace(hidden=tuple(min(width, neurons) for neurons in wanted.hidden), pieces=pieces)
            for pieces in sorted(coded.coarse, reverse=True)
            for width in range(max(wanted.hidden, default=pieces + 1), pieces // 2, -1)
            if pieces <= wanted.pieces
        )
        plan = next(filter(fits, narrower), wanted._replace(hidden=(), pieces=0))
        yield plan, coded.coarse[plan.pieces]
        if plan != wanted:
            return
