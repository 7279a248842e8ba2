"""What the report says about the automatic method's training."""

import math
from collections.abc import Sequence

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.dataset import Rows
from xlnn.model import Model
from xlnn.settings import Settings
from xlnn.training.automatic.candidate import Clock
from xlnn.training.automatic.design import Coded
from xlnn.training.automatic.outcome import Outcome, search_count
from xlnn.training.automatic.smallest import blend_of
from xlnn.training.task import Listing, Log, Task

_LOGGED_ROWS = 1_000
_NOT_USED = "was tried and left out: the best blend consists of better candidates, which are solved without epochs"


def summary(effort: str, model: Model, outcomes: Sequence[Outcome], settings: Settings) -> str:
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


def why_stopped(clock: Clock) -> str:
    if clock.interrupted:
        return "Training was interrupted. The model is the best so far."
    if clock.ran_out:
        return "Training reached max_seconds. The model is the best so far."
    return "Training ended when every candidate had finished or had been dropped."


def listing(task: Task, outcome: Outcome, judged: Rows, clock: Clock) -> Listing:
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
    title = f"What was tried for {outcome.name}" if search_count(task) > 1 else "What was tried"
    heading = "Out-of-fold log loss" if task.classes else "Out-of-fold RMSE"
    return Listing(title, ("Candidate", heading, "Weight", "Networks"), rows)


def _loss(task: Task, predicted: Floats, rows: Rows, columns: slice = slice(None)) -> float:
    """The log loss, or the mean squared error of those targets."""
    if task.classes:
        return task.classes.error(rows.y, predicted, rows.weight)
    return float(np.average((predicted - rows.y[:, columns]) ** 2, axis=0, weights=rows.weight).mean())


def log(task: Task, coded: Coded, outcome: Outcome, model: Model) -> Log:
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
