"""Train on a dataset's training rows, and predict all of its rows."""

import hashlib
import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.coding import Tested
from xlnn.data.dataset import Dataset, Rows
from xlnn.data.splits import hold_out
from xlnn.model import Assessment, Model
from xlnn.output_kind import kind_of
from xlnn.parallel import on_one_thread
from xlnn.progress import Progress, quiet, stage
from xlnn.settings import Settings
from xlnn.training.automatic.rounding import on_rounded_rows
from xlnn.training.automatic.train import train_automatic
from xlnn.training.groups import group_input, of_known_groups, train_for_groups
from xlnn.training.intervals import with_intervals
from xlnn.training.manual.train import train_manual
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
    """Where groups are held out: each target's out-of-fold RMSE for a group that the model knows, and for a new one."""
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
            f"The stored model was trained again on all {len(self.dataset.y):,} rows. The scores are from before that, "
            "since no rows are left to test the stored model on."
        )
        return [*self.trained.notes, stored]

    def actual_and_predicted(self, partition: str) -> tuple[Floats, Floats]:
        rows = self.dataset.parts[partition]
        return self.dataset.y[rows], self.predicted[rows]


def train(task: Task) -> Trained:
    """By the settings' method. The model's predictions are cut off at the values that each target can take."""
    kinds = [kind_of(target, y, task.settings) for target, y in zip(task.targets, task.training.y.T, strict=True)]
    if task.settings.method != "automatic":
        trained = train_manual(task)
    else:
        method, column = partial(on_rounded_rows, partial(train_automatic, kinds=kinds)), group_input(task)
        trained = method(task) if column is None else train_for_groups(method, task, column)
    model = trained.model
    # Weights that are used as they were given keep their meaning.
    if task.settings.epochs or task.settings.output_range != "automatic":
        targets = (replace(one, low=kind.low, high=kind.high) for one, kind in zip(model.targets, kinds, strict=True))
        model = replace(model, targets=tuple(targets))
    low, high = np.array([(target.low, target.high) for target in model.targets]).T
    errors = [each._replace(predicted=each.predicted.clip(low, high)) for each in trained.out_of_fold]
    if task.intervals and errors:
        model = with_intervals(model, errors, task.training, task.seed)
    return replace(trained, model=model, out_of_fold=errors)


def seed_of(settings: Settings) -> int:
    """A blank seed takes the clock."""
    return time.time_ns() // 1000 % 2**32 if settings.seed is None else settings.seed


def fit_dataset(
    dataset: Dataset, settings: Settings, start: Model | Floats | None = None, progress: Progress = quiet
) -> Fitted:
    began = time.perf_counter()
    parts = {name: dataset.part(name) for name, rows in dataset.parts.items() if len(rows)}
    training = parts.pop("training")
    # A model that lacks the latest rows, or some of the groups, would be far worse than the scores say.
    refit = (
        bool(dataset.time or dataset.group) and dataset.order != "column" if settings.refit is None else settings.refit
    )
    refit = refit and bool(parts)
    task = Task(dataset.inputs, dataset.targets, training, settings, seed_of(settings), parts, start)
    trained = on_one_thread(train, replace(task, progress=stage(progress, 0, 0.3 if refit else 1)))
    refit = refit and not trained.interrupted
    settings = trained.settings or settings
    trained = replace(trained, notes=[*trained.notes, *_start_notes(dataset, start)])
    assessed = trained.model.assess(dataset.x, settings.interval_level)

    stored = tested_by = trained
    learned_from = earlier = dataset.parts["training"]
    if settings.error_partition == "validation":
        # No rows will be left to watch, so train for as long as the validation rows said was best.
        task = replace(task, settings=replace(settings, error_partition="training", epochs=trained.log.kept))
    task = replace(task, watched={})
    if refit and dataset.order == "time" and len(parts) == 2:
        # The stored model will predict what comes right after its last row, so the test rows are predicted likewise.
        earlier = np.union1d(earlier, dataset.parts["validation"])
        tested_by = on_one_thread(
            train, replace(task, training=dataset.rows.take(earlier), progress=stage(progress, 0.3, 0.6))
        )
        for whole, part in zip(assessed, tested_by.model.assess(parts["test"].x, settings.interval_level), strict=True):
            whole[dataset.parts["test"]] = part
    if refit:
        task, learned_from = replace(task, training=dataset.rows), np.arange(len(dataset.y))
        stored = on_one_thread(train, replace(task, progress=stage(progress, 0.6, 1)))
    facts = {
        "Method": settings.method,
        "Seed": str(task.seed),
        "Trained on": "all rows" if refit else "the training rows",
        "Rows": str(len(learned_from)),
        "Fingerprint": fingerprint(dataset, learned_from),
    }
    model = _with_record(stored.model, tested_by, [*parts.values()][-1] if parts else None)
    model = replace(model, facts=facts, typical=typical_rows(dataset.inputs, task.training.x))
    by_group = None if trained.interrupted else on_one_thread(_by_group, task, stored)
    return Fitted(
        dataset, settings, task.seed, trained, assessed, earlier, model, by_group, time.perf_counter() - began
    )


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
    return replace(model, targets=tuple(replace(t, tested=its) for t, its in zip(model.targets, records, strict=True)))


def _by_group(task: Task, stored: Trained) -> tuple[Floats, Floats] | None:
    if len(stored.out_of_fold) == 2:
        return stored.out_of_fold[0].rmse, stored.out_of_fold[1].rmse
    if task.training.group is None or task.training.time is not None or not stored.out_of_fold:
        return None
    # The group is not an input, yet the other inputs may tell the groups apart.
    learned, unseen = hold_out(of_known_groups(task.training), 0.2, np.random.default_rng(task.seed))
    if len(learned) < 2 or not len(unseen):
        return None
    model = train(replace(task, training=task.training.take(learned), intervals=False)).model
    known = OutOfFold(task.training.take(unseen), model.predict(task.training.x[unseen]))
    return known.rmse, stored.out_of_fold[0].rmse


def fingerprint(dataset: Dataset, rows: Ints) -> str:
    """Tells a later job whether these are still the rows that a stored model learned from.

    Single precision, because a spreadsheet program may round the last digits when it saves.
    """
    y = dataset.y[np.ix_(rows, np.argsort([target.name.lower() for target in dataset.targets]))]
    digest = hashlib.sha256(dataset.records[rows].astype("<i8").tobytes() + y.astype("<f4").tobytes())
    return "#" + digest.hexdigest()[:16]
