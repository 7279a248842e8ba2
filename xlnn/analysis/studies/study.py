"""Many fits for one study: their limit, their time, their progress, and what is kept when they are cut short."""

import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from xlnn import limits
from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import Dataset
from xlnn.parallel import run_fits
from xlnn.problems import Problem
from xlnn.progress import Progress
from xlnn.reading.labels import counted
from xlnn.settings import Settings
from xlnn.training.fit import train
from xlnn.training.task import Task, Trained

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Work:
    """How much of a study was done."""

    planned: int
    done: int
    seconds: float
    interrupted: bool
    noun: str = "fit"

    @property
    def sentence(self) -> str:
        part = f"{self.done:,} of " if self.done < self.planned else ""
        return f"The study took {duration(self.seconds)} for {part}{counted(self.planned, self.noun)}."

    @property
    def notes(self) -> list[str]:
        if self.done == self.planned:
            return []
        why = "was stopped" if self.interrupted else "reached max_seconds"
        whole = duration(self.seconds * self.planned / self.done)
        return [
            f"The study {why} after {self.done:,} of {counted(self.planned, self.noun)}, and reports what it has. "
            f"All of them would take about {whole}."
        ]


@dataclass(frozen=True)
class Study(Generic[Item, Result]):
    results: list[tuple[Item, Result | Problem]]
    """In the order of the items, as far as the study came. A fit that failed gives its problem."""
    work: Work


def check_size(fits: int, remedy: str) -> None:
    if fits > limits.STUDY_FITS:
        needs = f"{fits:,}" if fits < 10**15 else "far more"
        raise Problem(f"A study may have {limits.STUDY_FITS:,} fits, and this one needs {needs}. {remedy}.")


def run_study(
    fit: Callable[[Item, Settings], Result],
    items: Sequence[Item],
    settings: Settings,
    progress: Progress,
    noun: str = "fit",
    is_slow: bool = False,
) -> Study[Item, Result]:
    """`fit` gets the settings with one worker, and with `max_seconds` as the time that is left.

    The first item counts even if time ran out during it. Unless the fits are known to be slow, it runs here, to show
    whether the rest are worth starting workers for.
    """
    began = time.time()
    deadline = began + settings.max_seconds
    attempt = partial(_attempt, fit, replace(settings, workers=1), deadline)
    progress(0, f"The study needs {counted(len(items), noun)}")
    results: list[tuple[Result | Problem, bool]] = []
    seconds, interrupted = math.inf, False
    try:
        if not is_slow:
            results += run_fits(attempt, items[:1], seconds=0, workers=1)
            seconds, cores = (time.time() - began) * (len(items) - 1), settings.workers or os.cpu_count() or 1
            progress(1 / len(items), f"{counted(len(items), noun)}, about {duration(seconds / cores)}")
        for result in run_fits(attempt, items[len(results) :], seconds=seconds, workers=settings.workers):
            if result[1] and results:
                break
            results.append(result)
            left = (time.time() - began) * (len(items) / len(results) - 1)
            progress(
                len(results) / len(items), f"{len(results):,} of {counted(len(items), noun)}, {duration(left)} left"
            )
    except KeyboardInterrupt:
        if not results:
            raise
        interrupted = True
    outcomes = [outcome for outcome, _ in results]
    if isinstance(outcomes[0], Problem) and all(isinstance(outcome, Problem) for outcome in outcomes):
        raise outcomes[0]
    work = Work(len(items), len(results), time.time() - began, interrupted, noun)
    return Study(list(zip(items, outcomes, strict=False)), work)


def _attempt(
    fit: Callable[[Item, Settings], Result], settings: Settings, deadline: float, item: Item
) -> tuple[Result | Problem, bool]:
    """The outcome, and whether time ran out before it was finished."""
    try:
        return fit(item, replace(settings, max_seconds=deadline - time.time())), time.time() >= deadline
    except Problem as problem:
        return problem, time.time() >= deadline


def train_on(
    dataset: Dataset,
    settings: Settings,
    seed: int,
    rows: Ints,
    watched: Ints,
    columns: Sequence[int] | None = None,
    method: Callable[[Task], Trained] = train,
) -> Trained:
    """From random weights, with the coding learned from `rows` alone. `watched` stand in for the validation rows."""
    columns = list(range(len(dataset.inputs)) if columns is None else columns)
    training, validation = (replace(dataset.rows.take(part), x=dataset.x[part][:, columns]) for part in (rows, watched))
    inputs = tuple(dataset.inputs[column] for column in columns)
    parts = {"validation": validation} if len(watched) else {}
    trained = method(Task(inputs, dataset.targets, training, settings, seed % 2**32, parts, intervals=False))
    if trained.interrupted:
        raise KeyboardInterrupt
    return trained


def open_rows(dataset: Dataset) -> Ints:
    """The rows that a study may draw from: all but the test rows."""
    return np.union1d(dataset.parts["training"], dataset.parts["validation"]).astype(np.intp)


def weights_of(dataset: Dataset, rows: Ints) -> Floats:
    """How much each of the rows counts, on a scale on which a row of the dataset counts 1 on average."""
    weight = dataset.rows.weight
    return np.ones(len(rows)) if weight is None else weight[rows] / weight.mean()


def start_notes(settings: Settings) -> list[str]:
    return ["A study trains from random weights, so start_from had no effect."] if settings.start_from else []


def duration(seconds: float) -> str:
    size, unit = (1, "second") if seconds < 100 else (60, "minute") if seconds < 6000 else (3600, "hour")
    return counted(max(1, math.floor(seconds / size + 0.5)), unit)
