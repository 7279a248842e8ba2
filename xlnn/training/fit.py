"""Train on a dataset's training rows, and predict all of its rows."""

import hashlib
import time
from dataclasses import dataclass, replace

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import Dataset
from xlnn.model import Model
from xlnn.parallel import on_one_thread
from xlnn.progress import Progress, quiet, stage
from xlnn.settings import Settings
from xlnn.training.automatic.rounding import on_rounded_rows
from xlnn.training.automatic.train import train_automatic
from xlnn.training.manual.train import train_manual
from xlnn.training.task import Rows, Task, Trained


@dataclass(frozen=True)
class Fitted:
    dataset: Dataset
    settings: Settings
    seed: int
    trained: Trained
    """From the training rows. Every score is of this model."""
    predicted: Floats
    """(rows, targets), for every row of the dataset."""
    model: Model
    """The model to store and use: the trained one or, with `refit`, one trained again on all rows."""
    seconds: float

    @property
    def notes(self) -> list[str]:
        stored = (
            f"The stored model was trained again on all {len(self.dataset.y):,} rows. The scores are those of the "
            "model from the training rows alone, since no other rows are left to test the stored one."
        )
        return [*self.trained.notes, *[stored] * (self.model.members is not self.trained.model.members)]

    def actual_and_predicted(self, partition: str) -> tuple[Floats, Floats]:
        rows = self.dataset.parts[partition]
        return self.dataset.y[rows], self.predicted[rows]


def train(task: Task) -> Trained:
    return on_rounded_rows(train_automatic, task) if task.settings.method == "automatic" else train_manual(task)


def seed_of(settings: Settings) -> int:
    """A blank seed takes the clock."""
    return time.time_ns() // 1000 % 2**32 if settings.seed is None else settings.seed


def fit_dataset(
    dataset: Dataset, settings: Settings, start: Model | Floats | None = None, progress: Progress = quiet
) -> Fitted:
    began = time.perf_counter()
    seed = seed_of(settings)
    parts = {name: Rows(dataset.x[rows], dataset.y[rows]) for name, rows in dataset.parts.items() if len(rows)}
    training = parts.pop("training")
    refit = settings.refit and bool(parts)
    task = Task(dataset.inputs, dataset.targets, training, settings, seed, parts, start)
    trained = on_one_thread(train, replace(task, progress=stage(progress, 0, 0.4 if refit else 1)))
    refit = refit and not trained.interrupted
    settings = trained.settings or settings
    if (
        isinstance(start, Model)
        and parts
        and start.facts.get("Fingerprint") != fingerprint(dataset, dataset.parts["training"])
    ):
        seen = (
            "The stored model learned from other rows than today's training rows. If any of those are now validation "
            "or test rows, their scores flatter the model: train without start_from for a fair test."
        )
        trained = replace(trained, notes=[*trained.notes, seen])
    model, learned_from = trained.model, dataset.parts["training"]
    if refit:
        if settings.error_partition == "validation":
            # No rows are left to watch, so train for as long as the validation rows said was best.
            task = replace(task, settings=replace(settings, error_partition="training", epochs=trained.log.kept))
        everything = replace(task, training=Rows(dataset.x, dataset.y), watched={}, progress=stage(progress, 0.4, 1))
        model, learned_from = on_one_thread(train, everything).model, np.arange(len(dataset.y))
    facts = {
        "Method": settings.method,
        "Seed": str(seed),
        "Trained on": "all rows" if refit else "the training rows",
        "Fingerprint": fingerprint(dataset, learned_from),
    }
    predicted = trained.model.predict(dataset.x)
    return Fitted(dataset, settings, seed, trained, predicted, replace(model, facts=facts), time.perf_counter() - began)


def fingerprint(dataset: Dataset, rows: Ints) -> str:
    """Tells a later job whether these are still the rows that a stored model learned from.

    Single precision, because a spreadsheet program may round the last digits when it saves.
    """
    y = dataset.y[np.ix_(rows, np.argsort([target.name.lower() for target in dataset.targets]))]
    digest = hashlib.sha256(dataset.records[rows].astype("<i8").tobytes() + y.astype("<f4").tobytes())
    return "#" + digest.hexdigest()[:16]
