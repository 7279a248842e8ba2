"""Try the families in two rounds, the quick ones first, and weigh them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.parallel import run_sharing
from xlnn.training.automatic.blend import blend
from xlnn.training.automatic.candidate import Candidate, Design, Watch
from xlnn.training.automatic.efforts import Effort, bayesian_plan, stack_plan
from xlnn.training.automatic.families.bayesian import bayesian_networks
from xlnn.training.automatic.families.radial import radial_network
from xlnn.training.automatic.families.ridge import ridge_candidates, screened_line
from xlnn.training.automatic.families.stacked import stacked_networks
from xlnn.training.automatic.scale import LogScale, log_scales

_FEWEST_ROWS = 12
"""With fewer, out-of-fold errors cannot tell a curve from chance, and the line is all there is."""
_EXACT = 1e-6
_WIDE = 50
_NEARLY_EXACT = 0.1
_RADIAL_COLUMNS = 2_500
_ADDITIVE_ROWS = 50_000


class Trial(NamedTuple):
    family: str
    logarithm: bool
    candidate: Candidate | None
    """None if it was given up."""
    weight: float = 0.0


class _Job(NamedTuple):
    family: str
    scale: LogScale | None
    fit: Callable[..., Candidate | None]
    """Takes y, rng and watch."""
    seconds: float
    """A rough guess."""


def search(design: Design, y: Floats, effort: Effort, seed: Sequence[int], workers: int, watch: Watch) -> list[Trial]:
    """`y` is (rows,), with mean 0 and variance 1, or all zeros. The trials' weights sum to 1."""
    rngs = np.random.default_rng(seed)

    def run(job: _Job, rng: np.random.Generator, share: float) -> Trial:
        target = job.scale.of(y) if job.scale else y
        candidate = job.fit(y=target, rng=rng, watch=watch.part(share))
        return _trial(job.family, candidate, job.scale, y)

    def round_of(jobs: list[_Job], share: float) -> list[Trial]:
        seconds = sum(job.seconds for job in jobs)
        shares = [share * job.seconds / seconds for job in jobs]
        fits = [partial(run, *each) for each in zip(jobs, rngs.spawn(len(jobs)), shares, strict=True)]
        return run_sharing(fits, seconds=seconds, workers=workers)

    def weighed() -> tuple[list[Trial], Floats]:
        done = [trial.candidate for trial in trials if trial.candidate]
        predictions = np.column_stack([candidate.held_out for candidate in done])
        averaged = np.array([len(candidate.parts) > 1 for candidate in done])
        costs = np.array([candidate.size for candidate in done]) / effort.size
        weights = blend(predictions - y[: design.judged, None], averaged, costs, rngs)
        each = iter(weights.tolist())
        return [
            trial._replace(weight=next(each)) if trial.candidate else trial for trial in trials
        ], predictions @ weights

    trials = [Trial("Line", False, ridge_candidates(design, design.plain, y[:, None])[0])]
    if len(y) >= _FEWEST_ROWS and _noise(weighed()[1], y) > _EXACT and watch.goes_on():
        scale, additive = _additive(design, y)
        trials += additive
        if len(design.plain) >= max(_WIDE, len(y) / 2):
            trials.append(_trial("Line, on few inputs", screened_line(design, y), None, y))
        trials += round_of(_radial_jobs(design, scale, effort), 0.3)
        trials += round_of(_trained_jobs(design, y, weighed()[1], scale, effort), 0.7)
    return weighed()[0]


def _trial(family: str, candidate: Candidate | None, scale: LogScale | None, y: Floats) -> Trial:
    """On the target's own scale, with errors grown by 1/n for each choice, as in Akaike's final prediction error."""
    if candidate:
        candidate = scale.undone(candidate, y) if scale else candidate
        errors = candidate.held_out - y[: len(candidate.held_out)]
        candidate = replace(candidate, held_out=candidate.held_out + errors * candidate.choices / len(errors))
    return Trial(family, bool(scale), candidate)


def _noise(held_out: Floats, y: Floats) -> float:
    return float(np.sqrt(np.mean((held_out - y[: len(held_out)]) ** 2)))


def _additive(design: Design, y: Floats) -> tuple[LogScale | None, list[Trial]]:
    """A curve for each input, on every scale at once. The scale under which the errors are most likely is chosen."""
    scales = log_scales(y)
    targets = np.column_stack([y, *(scale.of(y) for scale in scales)])
    fits = ridge_candidates(design, design.mixed, targets, _ADDITIVE_ROWS)
    stretches = [1.0, *(scale.stretch(y[: design.judged]) for scale in scales)]
    best = int(np.argmin([_noise(fit.held_out, z) * s for fit, z, s in zip(fits, targets.T, stretches, strict=True)]))
    scale = scales[best - 1] if best else None
    return scale, [_trial("Additive", fits[at], scale if at else None, y) for at in sorted({0, best})]


def _radial_jobs(design: Design, scale: LogScale | None, effort: Effort) -> list[_Job]:
    rows, plan = len(design.x), effort.radial
    if rows > effort.radial_rows or design.x.shape[1] > _RADIAL_COLUMNS:
        return []
    seconds = plan.steps * (min(rows, plan.sample) / 2_500) ** 2 / 12 + rows * min(rows, plan.centres) ** 2 / 1e10
    smooth = partial(radial_network, design, design.smooth, plan=plan)
    jobs = [_Job("Radial, smooth", scale, smooth, seconds)]
    if effort.every_family:
        pieces = partial(radial_network, design, design.pieces, plan=plan._replace(bells=1))
        jobs.append(_Job("Radial, on pieces", scale, pieces, seconds))
        if scale and rows <= effort.radial_rows / 3:
            jobs.append(_Job("Radial, smooth", None, smooth, seconds))
    return jobs


def _trained_jobs(design: Design, y: Floats, rival: Floats, scale: LogScale | None, effort: Effort) -> list[_Job]:
    rows, noise = len(y), _noise(rival, y)

    def stacked(family: str, view: slice, activation: str, scale: LogScale | None) -> _Job:
        columns = len(design.positions(view))
        plan = stack_plan(effort, rows, columns, noise, activation)
        seconds = plan.steps * (1e-4 + plan.folds * plan.batch * (columns + 100) * plan.hidden[0] / 3e10)
        return _Job(family, scale, partial(stacked_networks, design, view, plan=plan), seconds)

    jobs = [stacked("ReLU, on pieces", design.mixed, "relu", scale)] * effort.repeats
    if effort.every_family and rows > effort.radial_rows:
        jobs += [stacked("Tanh, deep", design.smooth, "tanh", None)] * effort.repeats
    plan = bayesian_plan(effort, rows, len(design.positions(design.smooth)), noise)
    if plan and (rows <= 2 * effort.radial_rows or noise < _NEARLY_EXACT):
        fit = partial(
            bayesian_networks, design, rival=scale.of(np.maximum(rival, y.min())) if scale else rival, plan=plan
        )
        jobs.append(_Job("Tanh, Bayesian", scale, fit, min(rows, plan.rows) * plan.epochs * 3e-6))
    return jobs
