"""Try the families in rounds, the quick ones first, and weigh them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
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
from xlnn.training.automatic.families.lines import lines, linked_line, logistic_line, screened_line
from xlnn.training.automatic.families.radial import radial_network
from xlnn.training.automatic.families.rules import rule_network
from xlnn.training.automatic.families.stacked import StackPlan, stacked_networks
from xlnn.training.automatic.scale import LinkScale, LogScale, link_scale, log_scales

_FEWEST_ROWS = 12
"""With fewer, out-of-fold errors cannot tell a curve from chance, and the line is all there is."""
_EXACT = 1e-6
_WIDE = 50
_NEARLY_EXACT = 0.1
_RADIAL_COLUMNS = 2_500
_ADDITIVE_ROWS = 50_000
_RADIAL_ROWS = 40_000
_RULE_ROWS = 20_000
_WORSE_WHEN_LOGGED = 1.05
"""The logarithm is not used if it makes the squared error, which is what counts, so many times as large."""
_AT_AN_END = 0.05
"""A link is tried where this share of the values lie at an end of their range, or are predicted beyond it."""

Scale = LogScale | LinkScale | None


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


class Trial(NamedTuple):
    family: str
    scale: Scale
    candidate: Candidate | None
    """None if it was given up."""
    weight: float = 0.0

    @property
    def name(self) -> str:
        return f"{self.family}, {self.scale.label}" if self.scale else self.family


def search(
    design: Design, y: Floats, kind: Amount, effort: Effort, seed: Sequence[int], workers: int, watch: Watch
) -> list[Trial]:
    """`y` is (rows,), with mean 0 and variance 1, or all zeros, and `kind` is on its scale. The weights sum to 1.

    For classes, `y` holds 1s and 0s.
    """
    rngs = np.random.default_rng(seed)

    def run(family: Family, rng: np.random.Generator, share: float) -> Trial:
        target = family.scale.of(y) if family.scale else y
        return _trial(design, family.name, family.fit(y=target, rng=rng, watch=watch.part(share)), family.scale, y)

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

    is_amount, some = design.link is LINEAR, design.first(_ADDITIVE_ROWS)
    line = lines(design, design.plain, y[:, None])[0] if is_amount else logistic_line(some, design.plain, y)
    trials = [Trial("Line", None, line)]
    if (
        len(y) >= _FEWEST_ROWS
        and np.ptp(y, axis=0).any()
        and design.loss(weighed()[1], y) > _EXACT**2
        and watch.goes_on()
    ):
        scale, link = None, None
        if is_amount:
            scale, additive = _additive(some, y)
            link, linked = _linked(design, y, kind, trials + additive)
            trials += additive + linked
        else:
            trials.append(Trial("Additive", None, logistic_line(some, design.mixed, y)))
        if is_amount and len(design.plain) >= max(_WIDE, len(y) / 2):
            trials.append(_trial(design, "Line, on few inputs", screened_line(design, y), None, y))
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


def _trial(design: Design, family: str, candidate: Candidate | None, scale: Scale, y: Floats) -> Trial:
    """On the target's own scale, with errors grown by 1/n for each choice, as in Akaike's final prediction error."""
    if candidate and design.link is LINEAR:
        candidate = scale.undone(candidate, y) if scale else candidate
        errors = candidate.held_out - y[: len(candidate.held_out)]
        candidate = replace(candidate, held_out=candidate.held_out + errors * candidate.choices / len(errors))
    return Trial(family, scale, candidate)


def _additive(design: Design, y: Floats) -> tuple[LogScale | None, list[Trial]]:
    """A curve for each input, on every scale at once. The scale under which the errors are most likely is chosen."""
    scales = log_scales(y)
    targets = np.column_stack([y, *(scale.of(y) for scale in scales)])[: len(design.x)]
    fits = lines(design, design.mixed, targets)
    stretches = [1.0, *(scale.stretch(y[: design.judged]) for scale in scales)]
    errors = [design.loss(fit.held_out, z) * s**2 for fit, z, s in zip(fits, targets.T, stretches, strict=True)]
    best = int(np.argmin(errors))
    scale = scales[best - 1] if best else None
    trials = [_trial(design, "Additive", fits[at], scale if at else None, y) for at in sorted({0, best})]
    squared = [design.loss(trial.candidate.held_out, y) for trial in trials if trial.candidate]
    return scale if squared[-1] < _WORSE_WHEN_LOGGED * squared[0] else None, trials


def _linked(design: Design, y: Floats, kind: Amount, rivals: list[Trial]) -> tuple[LinkScale | None, list[Trial]]:
    """The line and the curves behind the output's link, and that link if it beats cutting the rivals off."""

    def error(trial: Trial) -> float:
        return design.loss(trial.candidate.held_out.clip(*kind), y) if trial.candidate else np.inf

    best = min(rivals, key=error).candidate
    assert best is not None
    beyond = np.mean((best.held_out < kind.low) | (best.held_out > kind.high))
    if kind.link is LINEAR or max(beyond, np.isclose(y[:, None], kind).any(axis=1).mean()) < _AT_AN_END:
        return None, []
    scale, some = link_scale(kind, y), design.first(_ADDITIVE_ROWS)
    trials = [
        _trial(design, name, linked_line(some, view, scale.of(y[: len(some.x)]), scale.link), scale, y)
        for name, view in (("Line", design.plain), ("Additive", design.mixed))
    ]
    return scale if min(map(error, trials)) < min(map(error, rivals)) else None, trials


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

    def stacked(name: str, view: slice, planner: Callable[..., StackPlan], scale: Scale) -> Family:
        columns = len(design.positions(view))
        plan = planner(effort, rows, columns, noise)
        plan = plan._replace(link=scale.link if isinstance(scale, LinkScale) else design.link)
        seconds = plan.steps * (1e-4 + plan.folds * plan.batch * (columns + sum(plan.hidden)) * plan.hidden[0] / 3e10)
        return Family(name, partial(stacked_networks, design, view, plan=plan), scale, seconds)

    families = [stacked("ReLU, on pieces", design.mixed, stack_plan, link or scale)] * effort.repeats
    if effort.every_family and rows > effort.radial_rows:
        families += [stacked("ReLU, deep", design.smooth, deep_plan, link or scale)] * effort.repeats
    if design.link is not LINEAR:
        some, rules = design.first(_RULE_ROWS), rule_plan(effort, y[0].size)
        seconds = rules.count * (1e-3 + some.x.size / 5e8)
        return [*families, Family("ReLU, as rules", partial(rule_network, some, plan=rules), None, seconds)]
    plan = bayesian_plan(effort, rows, len(design.positions(design.smooth)), noise)
    # Its networks never go on to all rows, so with folds in time none would have learned the latest.
    if plan and (rows <= 2 * effort.radial_rows or noise < _NEARLY_EXACT) and not design.looks_forward:
        on_its_scale = scale.of(np.maximum(rival, y.min())) if scale else rival
        fit = partial(bayesian_networks, design, rival=on_its_scale, plan=plan)
        families.append(Family("Tanh, Bayesian", fit, scale, min(rows, plan.rows) * plan.epochs * 3e-6))
    return families
