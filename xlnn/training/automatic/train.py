"""The automatic method, from a task to a model and an account of how it was chosen."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlnn import limits
from xlnn.arrays import Floats
from xlnn.data.coding import Coding, Target
from xlnn.data.dataset import Rows
from xlnn.data.learn_coding import learn_targets
from xlnn.model import Model
from xlnn.output_kind import Amount
from xlnn.parallel import run_attended
from xlnn.problems import Problem
from xlnn.training.automatic.candidate import Clock, Option, Watch
from xlnn.training.automatic.design import Coded, code_rows, with_coarse_pieces
from xlnn.training.automatic.efforts import COPIES, EFFORTS, Effort
from xlnn.training.automatic.extrapolation import with_extrapolation
from xlnn.training.automatic.messages import listing, log, summary, why_stopped
from xlnn.training.automatic.outcome import Outcome, of_amount, of_classes, search_count
from xlnn.training.automatic.search import search
from xlnn.training.automatic.smallest import Wishes, smallest
from xlnn.training.automatic.trial import Trial
from xlnn.training.task import OutOfFold, Task, Trained

_MOST_FLATTERY = 0.2


def train_automatic(task: Task, kinds: Sequence[Amount]) -> Trained:
    """`kinds` are those of the targets."""
    clock = Clock(time.monotonic() + task.settings.max_seconds)
    return run_attended(
        lambda: _train(task, kinds, clock),
        tick=lambda: task.progress(min(1.0, sum(clock.done)), "Training networks"),
        interrupt=lambda: setattr(clock, "interrupted", True),
    )


def _train(task: Task, kinds: Sequence[Amount], clock: Clock) -> Trained:
    name = _affordable_effort(task)
    effort = EFFORTS[name]
    coded, targets = code_rows(task, effort), learn_targets(task.targets, task.training.y, task.settings)
    wishes = _wishes(task, effort)
    coded = with_coarse_pieces(coded, [plan.pieces for plan in wishes.plans])
    wishes, watch = wishes._replace(signs=_signs(coded.coding, task)), Watch(clock, 1 / search_count(task))

    def best(coded: Coded, y: Floats, kind: Amount, position: int) -> tuple[list[Trial], Option]:
        seed, copying = (task.seed, position), 0.3 if wishes.plans else 0.0
        trials = search(coded.design, y, kind, effort, seed, task.settings.workers, watch.part(1 - copying))
        return trials, smallest(coded, y, trials, wishes, np.random.default_rng([*seed, 1]), watch.part(copying))

    if task.classes:
        outcomes = [of_classes(task.classes, targets, coded, best)]
    else:
        outcomes = [of_amount(at, targets, kind, coded, wishes, best) for at, kind in enumerate(kinds)]
    judged = coded.rows.take(slice(coded.design.judged))
    model = _model(task, coded, targets, outcomes)
    folds, times, notes = coded.design.folds, coded.rows.time, []
    ahead = None if folds is None or times is None else folds.ahead(times)[: len(judged)]
    if name != task.settings.effort:
        notes.append(
            f"The effort was lowered to {name}, to keep the model of {len(targets):,} outputs within its limit."
        )
    if len(coded.rows) < replace(task.training, group=None).unit_count:
        notes.append(f"To fit in memory, the networks learned from {len(coded.rows):,} training rows drawn at random.")
    return Trained(
        model,
        summary(name, model, outcomes, task.settings),
        why_stopped(clock),
        log(task, coded, outcomes[0], model),
        [listing(task, outcome, judged, clock) for outcome in outcomes],
        notes,
        interrupted=clock.interrupted,
        out_of_fold=[OutOfFold(judged, _unflattered(task, judged, outcomes), ahead)],
    )


def _unflattered(task: Task, judged: Rows, outcomes: Sequence[Outcome]) -> Floats:
    """The out-of-fold predictions, with errors as large as on new rows: the model was chosen for its low ones."""
    had_choice = np.array([len(outcome.trials) > 1 and not task.classes for outcome in outcomes])
    growth = min(2 * len(task.inputs) ** 0.5 / len(judged), _MOST_FLATTERY) * had_choice
    held_out = np.column_stack([outcome.held_out for outcome in outcomes])
    return np.asarray(held_out + growth * (held_out - judged.y))


def _wishes(task: Task, effort: Effort) -> Wishes:
    """A study's passing fits are not made small, unless that would change their error by more than a little."""
    settings, targets = task.settings, len(task.targets)
    plans = effort.copies if task.intervals else ()
    if settings.max_weights or settings.rises or settings.falls:
        plans = effort.copies or COPIES[:-1]
    # The line that takes over beyond the training range has two weights for each number and target.
    beyond = 2 * sum(item.kind != "category" for item in task.inputs) + 1
    beyond *= targets // search_count(task)
    return Wishes(
        plans, np.zeros(0), settings.max_weights and settings.max_weights / search_count(task) - beyond, targets
    )


def _signs(coding: Coding, task: Task) -> Floats:
    """For each coded input: 1 or −1 if what the networks give may only rise, or only fall, with it."""
    settings, classes = task.settings, task.classes
    by_name = dict.fromkeys(settings.rises, 1.0) | dict.fromkeys(settings.falls, -1.0)
    if by_name and classes and len(classes.names) > 2:
        raise Problem(
            f"The settings rises and falls need an amount or two classes, and {task.targets[0].name} has "
            f"{len(classes.names)} classes. Clear them, or join the classes into two."
        )
    ways = {"missing": 0, "at_most": -1}
    signs = np.array(
        [by_name.get(coding.inputs[one.input].name, 0) * ways.get(one.shape, 1) for one in coding.features]
    )
    return -signs if classes and classes.of_interest == 0 else signs


def _model(task: Task, coded: Coded, targets: tuple[Target, ...], outcomes: Sequence[Outcome]) -> Model:
    members = [coded.member(part, share, one.into) for one in outcomes for part, share in one.stored.parts]
    # The plain features stay in any case, since the intervals learn from them.
    kept = np.unique(np.concatenate([coded.design.plain, *(member.uses for member in members)]))
    model = Model(
        replace(coded.coding, features=tuple(coded.coding.features[at] for at in kept)),
        targets,
        tuple(replace(member, uses=np.searchsorted(kept, member.uses)) for member in members),
    )
    trends = {}
    if coded.trend is not None:
        time = coded.coding.features[coded.trend]
        trends[time.input] = np.sum([one.slope * one.into.weights[0] for one in outcomes], axis=0) / time.scale
    # A line goes on by itself.
    is_line = len(kept) == len(coded.design.plain)
    free = [
        at for at, item in enumerate(task.inputs) if item.kind != "category" and item.name not in task.settings.coding
    ]
    model = with_extrapolation(model, coded.rows.x, [] if is_line else free, trends)
    return replace(model, link=task.classes.activation) if task.classes else model


def _affordable_effort(task: Task) -> str:
    """The effort asked for or, where each target's networks would add up to too many weights, a lower one."""
    room = min(EFFORTS[task.settings.effort].size, limits.WEIGHTS / 2 / search_count(task))
    return max(
        (name for name in EFFORTS if EFFORTS[name].size <= room), key=lambda name: EFFORTS[name].size, default="quick"
    )
