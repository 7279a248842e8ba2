"""Train on a dataset's training rows, and predict all of its rows."""

import hashlib
import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.coding import Tested
from xlnn.data.dataset import PARTITIONS, Dataset, Rows
from xlnn.data.splits import hold_out
from xlnn.model import Assessment, Model
from xlnn.output_kind import Classes, kind_of
from xlnn.parallel import on_one_thread
from xlnn.problems import Problem
from xlnn.progress import Progress, quiet, stage
from xlnn.settings import Settings
from xlnn.training.automatic.rounding import on_rounded_rows
from xlnn.training.automatic.train import train_automatic
from xlnn.training.calibration import calibrated, is_truth_table
from xlnn.training.groups import group_input, of_known_groups, train_for_groups
from xlnn.training.intervals import with_intervals, without_intervals
from xlnn.training.manual.train import train_manual
from xlnn.training.many_levels import on_level_effects
from xlnn.training.task import OutOfFold, Task, Trained
from xlnn.training.typical import typical_rows

STATED_LEVEL = 0.9
"""Of the intervals whose coverage is stored with the model."""


@dataclass(frozen=True)
class Fitted:
    dataset: Dataset
    settings: Settings
    seed: int
    trained: Trained
    """From the training rows."""
    assessed: Assessment
    """For every row of the dataset, by the trained model. Every score is of these."""
    before_the_test: Ints
    """The rows that the test rows were predicted from: the training rows and, with a time, the validation rows too."""
    model: Model
    """The model to store and use: the trained one or, with `refit`, one trained again on all rows."""
    by_group: tuple[Floats, Floats] | None
    """Where groups are held out: each target's out-of-fold RMSE for a group that the model knows, and for a new one.

    For classes, each has the log loss in its place."""
    seconds: float

    @property
    def predicted(self) -> Floats:
        return self.assessed.predicted

    @property
    def is_final(self) -> bool:
        """Whether the stored model has learned from all rows."""
        return self.model.facts["Trained on"] == "all rows" or len(self.dataset.parts["training"]) == len(
            self.predicted
        )

    @property
    def notes(self) -> list[str]:
        if self.model.members is self.trained.model.members:
            return list(self.trained.notes)
        stored = (
            f"The stored model was trained again on all {len(self.dataset.y):,} rows, and has {self.model.size:,} "
            "weights. The scores are from before that, since no rows are left to test the stored model on."
        )
        return [*self.trained.notes, stored]

    def actual_and_predicted(self, partition: str) -> tuple[Floats, Floats]:
        rows = self.dataset.parts[partition]
        return self.dataset.y[rows], self.predicted[rows]


def train(task: Task) -> Trained:
    """By the settings' method. The model's predictions are cut off at the values that each target can take."""
    rows = task.training
    kinds = [kind_of(target, y, rows.time, task.settings) for target, y in zip(task.targets, rows.y.T, strict=True)]
    if task.settings.method != "automatic":
        trained = train_manual(task)
    else:
        method = partial(on_level_effects, partial(on_rounded_rows, partial(train_automatic, kinds=kinds)))
        column = group_input(task)
        trained = method(task) if column is None else train_for_groups(method, task, column)
    model, most = trained.model, task.settings.max_weights
    if most and model.size > most:
        raise Problem(
            f"No model of these inputs has as few weights as max_weights allows, {most:,}. The smallest has "
            f"{model.size:,}. Raise max_weights, or ignore some columns."
        )
    # Weights that are used as they were given keep their meaning.
    if task.settings.epochs or task.settings.output_range != "automatic":
        targets = (replace(one, low=kind.low, high=kind.high) for one, kind in zip(model.targets, kinds, strict=True))
        model = replace(model, targets=tuple(targets))
    low, high = np.array([(target.low, target.high) for target in model.targets]).T
    errors = [each._replace(predicted=each.predicted.clip(low, high)) for each in trained.out_of_fold]
    learns_by_heart = task.settings.method != "automatic" and model.classes and is_truth_table(rows.x)
    if model.classes and task.settings.epochs and not learns_by_heart:
        model, errors = calibrated(model, model.classes, errors)
    if task.intervals and model.gives_classes and not model.intervals:
        model = without_intervals(model, task.training, task.seed)
    elif task.intervals and errors:
        model = with_intervals(model, errors, task.training, task.seed)
    return replace(trained, model=model, out_of_fold=errors)


def seed_of(settings: Settings) -> int:
    """A blank seed takes the clock."""
    return time.time_ns() // 1000 % 2**32 if settings.seed is None else settings.seed


def fit_dataset(
    dataset: Dataset, settings: Settings, start: Model | Floats | None = None, progress: Progress = quiet
) -> Fitted:
    began, seed = time.perf_counter(), seed_of(settings)
    held_out = {name: dataset.part(name) for name in PARTITIONS[1:] if len(dataset.parts[name])}
    steps = _rows_to_learn(dataset, settings)
    task = Task(dataset.inputs, dataset.targets, dataset.part("training"), settings, seed, held_out, start)
    fits: list[Trained] = []
    for done, rows in enumerate(steps):
        seconds = (settings.max_seconds - (time.perf_counter() - began)) / (len(steps) - done)
        task = replace(
            task,
            training=dataset.rows.take(rows),
            settings=replace(task.settings, max_seconds=seconds if done else settings.max_seconds / len(steps)),
            progress=stage(progress, done / len(steps), (done + 1) / len(steps)),
        )
        fits.append(on_one_thread(train, task))
        if fits[-1].interrupted:
            # A fit that was cut short is not stored in place of a whole one.
            steps, fits = steps[:1], [replace(fits[0], interrupted=True)]
            break
        task = _unwatched(task, fits[0])
    first, stored = fits[0], fits[-1]
    tested_by, before_the_test = (fits[1], steps[1]) if len(fits) > 2 else (first, steps[0])

    assessed = first.model.assess(dataset.x, settings.interval_level)
    if tested_by is not first:
        of_test_rows = tested_by.model.assess(held_out["test"].x, settings.interval_level)
        for whole, part in zip(assessed, of_test_rows, strict=True):
            whole[dataset.parts["test"]] = part
    learned = dataset.rows.take(steps[-1])
    settings = replace(first.settings or settings, max_seconds=settings.max_seconds)
    facts = {
        "Method": settings.method,
        "Seed": str(seed),
        "Trained on": "the training rows" if stored is first else "all rows",
        "Rows": str(len(learned)),
        "Fingerprint": fingerprint(dataset, steps[-1]),
    }
    model = _with_record(stored.model, tested_by, held_out.get("test") or held_out.get("validation"))
    model = replace(
        model, facts=facts | dict(model.facts), typical=typical_rows(dataset.inputs, learned.x, learned.units)
    )
    by_group = None
    if dataset.group and not first.interrupted:
        by_group = on_one_thread(_by_group, replace(task, progress=quiet), stored)
    first = replace(first, notes=[*first.notes, *_start_notes(dataset, start)])
    return Fitted(
        dataset, settings, seed, first, assessed, before_the_test, model, by_group, time.perf_counter() - began
    )


def _rows_to_learn(dataset: Dataset, settings: Settings) -> list[Ints]:
    """The rows of each fit: first the training rows, and last those of the model to store."""
    training, validation, test = dataset.parts.values()
    # A model that lacks the latest rows, or some of the groups, would be far worse than the scores say.
    is_tied = (dataset.rows.time is not None or dataset.rows.group is not None) and dataset.order != "column"
    if len(training) == len(dataset.y) or not (is_tied if settings.refit is None else settings.refit):
        return [training]
    if dataset.order == "time" and len(validation) and len(test):
        # The stored model will predict what comes right after its last row, so the test rows are predicted likewise.
        return [training, np.union1d(training, validation), np.arange(len(dataset.y))]
    return [training, np.arange(len(dataset.y))]


def _unwatched(task: Task, first: Trained) -> Task:
    """For the later fits. No rows are left to watch, so they train for as long as the validation rows said was best."""
    if task.settings.error_partition == "validation":
        task = replace(task, settings=replace(task.settings, error_partition="training", epochs=first.log.kept))
    return replace(task, watched={})


def _start_notes(dataset: Dataset, start: Model | Floats | None) -> list[str]:
    training = dataset.parts["training"]
    if not isinstance(start, Model) or len(training) == len(dataset.y):
        return []
    if start.facts.get("Fingerprint") == fingerprint(dataset, training):
        return []
    return [
        "The stored model learned from other rows than today's training rows. If any of those are now validation "
        "or test rows, their scores flatter the model: train without start_from for a fair test."
    ]


def _with_record(model: Model, tested: Trained, held_out: Rows | None) -> Model:
    """With how `tested` did on the held-out rows or, for want of any, out of fold."""
    if held_out is not None:
        rows = held_out.take(slice(None, None, 1 + len(held_out) // 20_000))
        predicted, lower, upper, _ = tested.model.assess(rows.x, STATED_LEVEL)
        errors, coverage = OutOfFold(rows, predicted), np.average((lower <= rows.y) & (rows.y <= upper), 0, rows.weight)
    elif tested.out_of_fold:
        # The intervals were made to hold this share of these very errors.
        errors, coverage = tested.out_of_fold[0], np.full(len(model.targets), STATED_LEVEL)
    else:
        return model
    y, weight = errors.rows.y, errors.rows.weight
    deviation = np.sqrt(np.average((y - np.average(y, 0, weight)) ** 2, 0, weight))
    figures = np.array([errors.rmse, np.average(y - errors.predicted, 0, weight), deviation, coverage]).T
    records = [Tested(len(y), *its.tolist()) if np.isfinite(its).all() else None for its in figures]
    targets = tuple(replace(target, tested=its) for target, its in zip(model.targets, records, strict=True))
    return replace(model, targets=targets, facts=_class_facts(model.classes, errors) if model.classes else {})


def _class_facts(classes: Classes, errors: OutOfFold) -> dict[str, str]:
    y, weight = errors.rows.y, errors.rows.weight
    figures = {
        "Accuracy": np.average(classes.likeliest(y) == classes.likeliest(errors.predicted), weights=weight),
        "Accuracy of guessing": np.average(classes.probabilities(y), 0, weight).max(),
        "Log loss": classes.error(y, errors.predicted, weight),
    }
    return {"Tested rows": str(len(y))} | {name: f"{value:.6g}" for name, value in figures.items()}


def _by_group(task: Task, stored: Trained) -> tuple[Floats, Floats] | None:
    def error(of: OutOfFold) -> Floats:
        if task.targets[0].kind != "category" or not task.classes:
            return of.rmse
        return np.full(len(task.targets), task.classes.error(of.rows.y, of.predicted, of.rows.weight))

    if len(stored.out_of_fold) == 2:
        return error(stored.out_of_fold[0]), error(stored.out_of_fold[1])
    if task.training.group is None or task.training.time is not None or not stored.out_of_fold:
        return None
    # The group is not an input, yet the other inputs may tell the groups apart.
    learned, unseen = hold_out(of_known_groups(task.training), 0.2, np.random.default_rng(task.seed))
    if len(learned) < 2 or not len(unseen):
        return None
    model = train(replace(task, training=task.training.take(learned), intervals=False)).model
    known = OutOfFold(task.training.take(unseen), model.predict(task.training.x[unseen]))
    return error(known), error(stored.out_of_fold[0])


def fingerprint(dataset: Dataset, rows: Ints) -> str:
    """Tells a later job whether these are still the rows that a stored model learned from.

    Single precision, because a spreadsheet program may round the last digits when it saves.
    """
    y = dataset.y[np.ix_(rows, np.argsort([target.name.lower() for target in dataset.targets], kind="stable"))]
    digest = hashlib.sha256(dataset.records[rows].astype("<i8").tobytes() + y.astype("<f4").tobytes())
    return "#" + digest.hexdigest()[:16]
