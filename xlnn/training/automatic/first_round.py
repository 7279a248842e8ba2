"""The line and the curves, which are solved at once, and show on which scale the other families should learn."""

from dataclasses import replace

import numpy as np

from xlnn.arrays import Floats
from xlnn.output_kind import LINEAR, Amount
from xlnn.training.automatic.candidate import Design
from xlnn.training.automatic.families.lines import lines, linked_line, logistic_line, screened_line
from xlnn.training.automatic.scale import LinkScale, LogScale, link_scale, log_scales
from xlnn.training.automatic.trial import Trial, trial_of

_WIDE = 50
ADDITIVE_ROWS = 50_000
_WORSE_WHEN_LOGGED = 1.05
"""The logarithm is not used if it makes the squared error, which is what counts, so many times as large."""
_AT_AN_END = 0.05
"""A link is tried where this share of the values lie at an end of their range, or are predicted beyond it."""


def line_trial(design: Design, y: Floats) -> Trial:
    if design.link is LINEAR:
        line = lines(design, design.plain, y[:, None])[0]
        return Trial("Line", None, replace(line, held_out=line.held_out + design.drift))
    return Trial("Line", None, logistic_line(design.first(ADDITIVE_ROWS), design.plain, y))


def first_round(
    design: Design, y: Floats, kind: Amount, line: Trial
) -> tuple[list[Trial], LogScale | None, LinkScale | None]:
    """The trials, from the line on; the logarithm, if it helps; and the amount's link, if that helps."""
    some = design.first(ADDITIVE_ROWS)
    if design.link is not LINEAR:
        return [line, trial_of(design, "Additive", logistic_line(some, design.mixed, y), None, y)], None, None
    scale, additive = _additive(some, y)
    link, linked = _linked(design, y, kind, [line, *additive])
    trials = [line, *additive, *linked]
    if len(design.plain) >= max(_WIDE, len(y) / 2):
        trials.append(trial_of(design, "Line, on few inputs", screened_line(design, y), None, y))
    return trials, scale, link


def _additive(design: Design, y: Floats) -> tuple[LogScale | None, list[Trial]]:
    """A curve for each input, on every scale at once. The scale under which the errors are most likely is chosen."""
    scales = log_scales(y)
    targets = np.column_stack([y, *(scale.of(y) for scale in scales)])[: len(design.x)]
    fits = lines(design, design.mixed, targets)
    stretches = [1.0, *(scale.stretch(y[: design.judged]) for scale in scales)]
    errors = [design.loss(fit.held_out, z) * s**2 for fit, z, s in zip(fits, targets.T, stretches, strict=True)]
    best = int(np.argmin(errors))
    scale = scales[best - 1] if best else None
    trials = [trial_of(design, "Additive", fits[at], scale if at else None, y) for at in sorted({0, best})]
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
    scale, some = link_scale(kind, y), design.first(ADDITIVE_ROWS)
    trials = [
        trial_of(design, name, linked_line(some, view, scale.of(y[: len(some.x)]), scale.link), scale, y)
        for name, view in (("Line", design.plain), ("Additive", design.mixed))
    ]
    return scale if min(map(error, trials)) < min(map(error, rivals)) else None, trials
