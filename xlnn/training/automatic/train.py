"""The automatic method, from a task to a model and an account of how it was chosen."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn import limits
from xlnn.arrays import Floats
from xlnn.data.coding import Coding, Target
from xlnn.data.dataset import Rows
from xlnn.data.learn_coding import learn_targets
from xlnn.model import Model
from xlnn.network.layers import Layer
from xlnn.output_kind import Amount, Classes
from xlnn.parallel import run_attended
from xlnn.problems import Problem
from xlnn.settings import Settings
from xlnn.training.automatic.candidate import Clock, Option, Watch, as_target
from xlnn.training.automatic.design import Coded, code_rows, with_coarse_pieces
from xlnn.training.automatic.efforts import COPIES, EFFORTS, Effort
from xlnn.training.automatic.extrapolation import with_extrapolation
from xlnn.training.automatic.search import search
from xlnn.training.automatic.smallest import Wishes, blend_of, smallest
from xlnn.training.automatic.trend import damped_trend
from xlnn.training.automatic.trial import Trial
from xlnn.training.task import Listing, Log, OutOfFold, Task, Trained

_Best = Callable[[Floats, Amount, int], tuple[list[Trial], Option]]

_LOGGED_ROWS = 1_000
_MOST_FLATTERY = 0.2
_NOT_USED = "was tried and left out: the best blend consists of better candidates, which are solved without epochs"


class _Outcome(NamedTuple):
    """The search for one amount, or for all the classes."""

    name: str
    columns: slice
    """Its targets."""
    into: Layer
    """From its networks' outputs to the sums of the model's members."""
    in_own_units: Callable[[Floats], Floats]
    """From what its candidates predict to (rows, its targets)."""
    trials: Sequence[Trial]
    stored: Option
    slope: float
    """Of the trend over time, along the design's column for it."""
    held_out: Floats
    """The stored model's out-of-fold predictions, in its own units."""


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
    wishes, watch = wishes._replace(signs=_signs(coded.coding, task)), Watch(clock, 1 / _searches(task))

    def best(y: Floats, kind: Amount, position: int) -> tuple[list[Trial], Option]:
        seed, copying = (task.seed, position), 0.3 if wishes.plans else 0.0
        trials = search(coded.design, y, kind, effort, seed, task.settings.workers, watch.part(1 - copying))
        return trials, smallest(coded, y, trials, wishes, np.random.default_rng([*seed, 1]), watch.part(copying))

    if task.classes:
        outcomes = [_of_classes(task.classes, targets, coded, best)]
    else:
        outcomes = [_of_amount(at, targets, kind, coded, wishes, best) for at, kind in enumerate(kinds)]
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
        _summary(name, model, outcomes, task.settings),
        _stopped(clock),
        _log(task, coded, outcomes[0], model),
        [_listing(task, outcome, judged, clock) for outcome in outcomes],
        notes,
        interrupted=clock.interrupted,
        out_of_fold=[OutOfFold(judged, _unflattered(task, judged, outcomes), ahead)],
    )


def _unflattered(task: Task, judged: Rows, outcomes: Sequence[_Outcome]) -> Floats:
    """The out-of-fold predictions, with errors as large as on new rows: the model was chosen for its low ones."""
    had_choice = np.array([len(outcome.trials) > 1 and not task.classes for outcome in outcomes])
    growth = min(2 * len(task.inputs) ** 0.5 / len(judged), _MOST_FLATTERY) * had_choice
    held_out = np.column_stack([outcome.held_out for outcome in outcomes])
    return np.asarray(held_out + growth * (held_out - judged.y))


def _searches(task: Task) -> int:
    """Each amount has networks of its own, and classes share theirs."""
    return 1 if task.classes else len(task.targets)


def _wishes(task: Task, effort: Effort) -> Wishes:
    """A study's passing fits are not made small, unless that would change their error by more than a little."""
    settings, targets = task.settings, len(task.targets)
    plans = effort.copies if task.intervals else ()
    if settings.max_weights or settings.rises or settings.falls:
        plans = effort.copies or COPIES[:-1]
    # The line that takes over beyond the training range has two weights for each number and target.
    beyond = 2 * sum(item.kind != "category" for item in task.inputs) + 1
    beyond *= targets // _searches(task)
    return Wishes(plans, np.zeros(0), settings.max_weights and settings.max_weights / _searches(task) - beyond, targets)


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


def _of_amount(
    position: int, targets: Sequence[Target], kind: Amount, coded: Coded, wishes: Wishes, best: _Best
) -> _Outcome:
    """The networks learn (y − mean) / deviation."""
    y, target, place = coded.rows.y[:, position], targets[position], np.eye(1, len(targets), position)
    mean, deviation = (float(y.mean()), float(y.std())) if np.ptp(y) else (float(y[0]), 0.0)
    standard, kind = (y - mean) / (deviation or 1), Amount(*((end - mean) / (deviation or 1) for end in kind))
    trials, stored = best(standard, kind, position)
    slope, held_out = 0.0, stored.held_out
    if coded.trend is not None:
        slope, added = damped_trend(coded.design, coded.trend, standard, held_out)
        if slope * wishes.signs[coded.trend] < 0:
            slope, added = 0.0, 0 * added
        held_out = held_out + added

    def in_own_units(values: Floats) -> Floats:
        return mean + deviation * values[:, None]

    into = Layer(deviation / target.scale * place, (mean - target.center) / target.scale * place[0], "linear")
    columns = slice(position, position + 1)
    return _Outcome(target.name, columns, into, in_own_units, trials, stored, slope, in_own_units(held_out.clip(*kind)))


def _of_classes(classes: Classes, targets: Sequence[Target], coded: Coded, best: _Best) -> _Outcome:
    """Of two classes, the networks give the second one's sum, and the first one's is 0. Time has no trend."""
    place = np.eye(len(targets))[-1 if len(classes.names) == 2 else 0 :]
    trials, stored = best(as_target(coded.rows.y @ place.T), Amount(), 0)

    def in_own_units(sums: Floats) -> Floats:
        return classes.predictions(sums.reshape(len(sums), -1) @ place)

    into = Layer(place, np.zeros(len(targets)), "linear")
    return _Outcome(targets[0].name, slice(None), into, in_own_units, trials, stored, 0, in_own_units(stored.held_out))


def _model(task: Task, coded: Coded, targets: tuple[Target, ...], outcomes: Sequence[_Outcome]) -> Model:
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
    room = min(EFFORTS[task.settings.effort].size, limits.WEIGHTS / 2 / _searches(task))
    return max(
        (name for name in EFFORTS if EFFORTS[name].size <= room), key=lambda name: EFFORTS[name].size, default="quick"
    )


def _summary(effort: str, model: Model, outcomes: Sequence[_Outcome], settings: Settings) -> str:
    start = (
        f"The automatic method, at effort {effort}, compared its candidates on training rows that each had not "
        f"learned from (out of fold). The model has {model.size:,} weights"
    )
    blend = sum(blend_of(outcome.trials).size(len(model.targets)) for outcome in outcomes)
    loss = max(outcome.stored.loss for outcome in outcomes)
    if sum(outcome.stored.size(len(model.targets)) for outcome in outcomes) == blend:
        return f"{start}, and is the best blend of them."
    if settings.rises or settings.falls:
        return f"{start}, and keeps to rises and falls. Its error is at most about {loss:.1%} more than without them."
    cost = f"about {loss:.1%} more" if loss >= 0.0005 else "no more"
    why = " to keep within max_weights" if settings.max_weights else ""
    return f"{start}{why}, and {cost} error than the best blend of them, which has {blend:,}."


def _stopped(clock: Clock) -> str:
    if clock.interrupted:
        return "Training was interrupted. The model is the best so far."
    if clock.ran_out:
        return "Training reached max_seconds. The model is the best so far."
    return "Training ended when every candidate had finished or had been dropped."


def _listing(task: Task, outcome: _Outcome, judged: Rows, clock: Clock) -> Listing:
    def error(predicted: Floats) -> float:
        loss = _loss(task, predicted, judged, outcome.columns)
        return loss if task.classes else math.sqrt(loss)

    dropped = "not finished" if clock.interrupted or clock.ran_out else "dropped early: clearly worse"
    rows: list[tuple[str, float | None, float | None, str]] = []
    for trial in outcome.trials:
        if one := trial.candidate:
            rows.append((trial.name, error(outcome.in_own_units(one.held_out)), round(trial.weight, 3), one.shape))
        else:
            rows.append((trial.name, None, None, dropped))
    rows.append(("The model", error(outcome.held_out), 1.0, outcome.stored.name))
    title = f"What was tried for {outcome.name}" if _searches(task) > 1 else "What was tried"
    heading = "Out-of-fold log loss" if task.classes else "Out-of-fold RMSE"
    return Listing(title, ("Candidate", heading, "Weight", "Networks"), rows)


def _loss(task: Task, predicted: Floats, rows: Rows, columns: slice = slice(None)) -> float:
    """The log loss, or the mean squared error of those targets."""
    if task.classes:
        return task.classes.error(rows.y, predicted, rows.weight)
    return float(np.average((predicted - rows.y[:, columns]) ** 2, axis=0, weights=rows.weight).mean())


def _log(task: Task, coded: Coded, outcome: _Outcome, model: Model) -> Log:
    """Of one network, from the family with the most weight among those that train in epochs."""
    parts = {"training": task.training} | {name: rows for name, rows in task.watched.items() if name == "validation"}
    steps = {name: -(-len(rows.y) // _LOGGED_ROWS) for name, rows in parts.items()}
    parts = {name: rows.take(slice(None, None, steps[name])) for name, rows in parts.items()}
    sampled = f" They are measured on up to {_LOGGED_ROWS:,} rows of each partition." if max(steps.values()) > 1 else ""
    trained = [(trial, trial.candidate) for trial in outcome.trials if trial.candidate and trial.candidate.history]
    if not trained:
        errors = {name: [_loss(task, model.predict(rows.x), rows)] for name, rows in parts.items()}
        subject = "The errors are those of the model, which was solved in one step."
        return Log([1], errors, 1, subject + sampled, bool(task.classes))
    trial, candidate = max(trained, key=lambda pair: pair[0].weight)
    history, errors = dict(candidate.history), {}
    for name, rows in parts.items():
        features = coded.scaled(rows.x)
        predictions = (outcome.in_own_units(part(features)) for part in history.values())
        errors[name] = [_loss(task, predicted, rows, outcome.columns) for predicted in predictions]
    place = f"has {trial.weight:.0%} of the best blend's weight" if trial.weight else _NOT_USED
    subject = (
        f"The errors are those of one network for {outcome.name}, from the family “{trial.family}”, which "
        f"{place}. The kept epoch was chosen within the training rows; validation rows played no part."
    )
    return Log(list(history), errors, candidate.kept, subject + sampled, bool(task.classes))
