"""What every method of training is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.dataset import Rows, Variable
from xlnn.model import Model
from xlnn.output_kind import Classes, classes_of
from xlnn.progress import Progress, quiet
from xlnn.settings import Settings


@dataclass(frozen=True)
class Task:
    inputs: tuple[Variable, ...]
    targets: tuple[Variable, ...]
    training: Rows
    settings: Settings
    seed: int
    watched: Mapping[str, Rows] = field(default_factory=dict)
    """The validation and test rows, for the log. They steer training only where a setting says so."""
    start: Model | Floats | None = None
    """For `start_from`: the stored model, or a table of weights with a row a neuron, padded with NaN."""
    intervals: bool = True
    progress: Progress = quiet

    @property
    def classes(self) -> Classes | None:
        return classes_of(self.targets)


class OutOfFold(NamedTuple):
    """Training rows, and their (rows, targets) predictions by models that had not learned from them."""

    rows: Rows
    predicted: Floats
    ahead: Floats | None = None
    """For folds in time: how long after the last row that its model had learned from each row is."""
    gate: int | None = None
    """The coded input that is 1 for the rows that are like these, where the model tells kinds of row apart."""

    @property
    def rmse(self) -> Floats:
        squares = np.nan_to_num(self.rows.y - self.predicted) ** 2
        return np.asarray(np.sqrt(np.average(squares, axis=0, weights=self.rows.weight)))


class Listing(NamedTuple):
    """A small table for the report: what was tried, or how each run ended."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str | float | None]]


@dataclass(frozen=True)
class Log:
    """The MSE after each of `epochs`, in the target's own units, averaged over the targets; or else the log loss."""

    epochs: Sequence[int]
    errors: Mapping[str, Sequence[float]]
    """By partition: training, and validation where there is one."""
    kept: int
    """The epoch whose weights were kept."""
    subject: str
    """In a sentence, whose errors these are."""
    is_log_loss: bool = False


@dataclass(frozen=True)
class Trained:
    model: Model
    summary: str
    """In a sentence, what kind of model this is."""
    stopped: str
    """In a sentence, why training stopped; it names the rule."""
    log: Log
    listings: Sequence[Listing] = ()
    notes: Sequence[str] = ()
    settings: Settings | None = None
    """Those that a manual method used: it may change the method or the rate, where the user gave none."""
    interrupted: bool = False
    """Whether the user stopped training, so that whatever would follow it should not start."""
    out_of_fold: Sequence[OutOfFold] = ()
    """What the intervals are made from. Of two, the first is for known groups and the second for new ones."""
