"""Try the families in rounds, the quick ones first, and weigh them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from xlnn.arrays import Floats
from xlnn.output_kind import LINEAR, Amount
from xlnn.parallel import run_sharing
from xlnn.training.automatic.blend import blend
from xlnn.training.automatic.candidate import Candidate, Design, Watch
from xlnn.training.automatic.efforts import Effort, bayesian_plan, deep_plan, rough_plan, rule_plan, stack_plan
from xlnn.training.automatic.families.bayesian import bayesian_networks
from xlnn.training.automatic.families.evidence import RadialPlan
from xlnn.training.automatic.families.radial import radial_network
from xlnn.training.automatic.families.rules import rule_network
from xlnn.training.automatic.families.stacked import StackPlan, stacked_networks
from xlnn.training.automatic.first_round import first_round, line_trial
from xlnn.training.automatic.scale import LinkScale, LogScale
from xlnn.training.automatic.trial import Scale, Trial, trial_of

_FEWEST_ROWS = 12
"""With fewer, out-of-fold errors cannot tell a curve from chance, and the line is all there is."""
_EXACT = 1e-6
_NEARLY_EXACT = 0.1
_RADIAL_COLUMNS = 2_500
_RADIAL_ROWS = 40_000
_RULE_ROWS = 20_000


class FamilyFit(Protocol):
    def __call__(self, *, y: Floats, rng: np.random.Generator, watch: Watch) -> Candidate | None:
        """`y` is (rows,), on the family's scale. None if the family gives up, or time runs out."""


class Family(NamedTuple):
    """A kind of network. To add one, write its fit and list it in a round below."""

    name: str
    fit: FamilyFit
    scale: Scale = None
    seconds: float = 0.01
    """A rough guess."""


def search(
    design: Design, y: Floats, kind: Amount, effort: Effort, seed: Sequence[int], workers: int, watch: Watch
) -> list[Trial]:
    """`y` is (rows,), with mean 0 and variance 1, or all zeros, and `kind` is on its scale. The weights sum to 1.

    For classes, `y` holds 1s and 0s.
    """
    rngs = np.random.default_rng(seed)

    def run(family: Family, rng: np.random.Generator, share: float) -> Trial:
        target = family.scale.of(y) if family.scale else y
        return trial_of(design, family.name, family.fit(y=target, rng=rng, watch=watch.part(share)), family.scale, y)

    def round_of(families: list[Family], share: float) -> list[Trial]:
        seconds = sum(family.seconds for family in families)
        shares = [share * family.seconds / seconds for family in families]
        fits = [partial(run, *each) for each in zip(families, rngs.spawn(len(families)), shares, strict=True)]
        return run_sharing(fits, seconds=seconds, workers=workers)

    def weighed() -> tuple[list[Trial], Floats]:
        done = [trial.candidate for trial in trials if trial.candidate]
        weights = _weights(design, y, done, effort, rngs)
        each = iter(weights.tolist())
        shared = [trial._replace(weight=next(each)) if trial.candidate else trial for trial in trials]
        return shared, np.stack([candidate.held_out for candidate in done], axis=-1) @ weights

    trials = [line_trial(design, y)]
    has_room = len(y) >= _FEWEST_ROWS and np.ptp(y, axis=0).any() and design.loss(weighed()[1], y) > _EXACT**2
    if has_room and watch.goes_on():
        trials, scale, link = first_round(design, y, kind, trials[0])
        trials += round_of(_radial_families(design, scale, effort), 0.3)
        trials += round_of(_trained_families(design, y, weighed()[1], scale, link, effort), 0.7)
    return weighed()[0]


def _weights(design: Design, y: Floats, done: list[Candidate], effort: Effort, rng: np.random.Generator) -> Floats:
    """The log loss is taken for a sum of squares: first around the best candidate, and then around the blend."""
    predictions, y = np.stack([candidate.held_out for candidate in done], axis=-1), y[: design.judged]
    averaged = np.array([len(candidate.parts) > 1 for candidate in done])
    costs = np.array([candidate.size for candidate in done]) / effort.size
    weights: Floats = np.eye(len(done))[np.argmin([design.loss(candidate.held_out, y) for candidate in done])]
    for _ in range(1 if design.link is LINEAR else 2):
        near = predictions @ weights
        errors = np.stack([design.link.errors(candidate.held_out, y, near) for candidate in done], axis=-1)
        if design.weight is not None:
            errors = (errors.T * np.sqrt(design.weight[: design.judged])).T
        weights = blend(errors, averaged, costs, rng)
    return weights


def _radial_families(design: Design, scale: LogScale | None, effort: Effort) -> list[Family]:
    rows = len(design.x)
    if design.x.shape[1] > _RADIAL_COLUMNS:
        return []

    def radial(name: str, view: slice, plan: RadialPlan) -> Family:
        some = design.first(_RADIAL_ROWS)
        solving = len(some.x) * min(rows, plan.centres) ** 2 / 1e10
        seconds = plan.steps * (min(rows, plan.sample) / 2_500) ** 2 / 12 + solving
        return Family(name, partial(radial_network, some, view, plan=plan), scale, seconds)

    families, plan = [], effort.radial
    if rows <= effort.radial_rows:
        families.append(radial("Radial, smooth", design.smooth, plan))
        if effort.every_family and design.link is LINEAR:
            families.append(radial("Radial, on pieces", design.pieces, plan._replace(bells=1)))
    if effort.every_family:
        by_folds = design.folds is not None or design.link is not LINEAR
        families.append(radial("Radial, rough", design.smooth, rough_plan(effort, rows, by_folds)))
    return families


def _trained_families(
    design: Design, y: Floats, rival: Floats, scale: LogScale | None, link: LinkScale | None, effort: Effort
) -> list[Family]:
    rows, noise = len(y), design.loss(rival, y) ** 0.5
    if design.link is not LINEAR:
        noise /= design.loss(np.full(rival.shape, design.link.inverse(np.maximum(y.mean(axis=0), 1e-4))), y) ** 0.5

    def stacked(name: str, view: slice, plan: StackPlan) -> Family:
        plan = plan._replace(link=link.link if link else design.link)
        products = plan.folds * plan.batch * (len(design.positions(view)) + sum(plan.hidden)) * plan.hidden[0]
        seconds = plan.steps * (1e-4 + products / 3e10)
        return Family(name, partial(stacked_networks, design, view, plan=plan), link or scale, seconds)

    mixed, smooth = len(design.positions(design.mixed)), len(design.positions(design.smooth))
    families = [stacked("ReLU, on pieces", design.mixed, stack_plan(effort, rows, mixed, noise))] * effort.repeats
    if effort.every_family and rows > effort.radial_rows:
        families += [stacked("ReLU, deep", design.smooth, deep_plan(effort, rows, smooth))] * effort.repeats
    if design.link is not LINEAR:
        some, boosting = design.first(_RULE_ROWS), rule_plan(effort, y[0].size)
        seconds = boosting.rules * (1e-3 + some.x.size / 5e8)
        return [*families, Family("ReLU, as rules", partial(rule_network, some, plan=boosting), None, seconds)]
    plan = bayesian_plan(effort, rows, smooth, noise)
    # Its networks never go on to all rows, so with folds in time none would have learned the latest.
    if plan and (rows <= 2 * effort.radial_rows or noise < _NEARLY_EXACT) and not design.looks_forward:
        on_its_scale = scale.of(np.maximum(rival, y.min())) if scale else rival
        fit = partial(bayesian_networks, design, rival=on_its_scale, plan=plan)
        families.append(Family("Tanh, Bayesian", fit, scale, min(rows, plan.rows) * plan.epochs * 3e-6))
    return families
