"""Predictions for the rows of a table that the model did not learn from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from xlnn.analysis.scores import Figures, figures_of
from xlnn.arrays import Bools, Floats, Ints
from xlnn.data.coding import Coding
from xlnn.data.copies import find_copies
from xlnn.data.dataset import Dataset, Rows
from xlnn.data.new_rows import NewRows, Remark, read_actuals, read_rows
from xlnn.model import Assessment, Model
from xlnn.reading.labels import as_percent, quoted
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

WEIGHT_HEADING = "Row weight"
UNLIKE_NOTE = "No training row has a mix of inputs like this one, so the prediction is unsure."
_KNOWN_NOTE = "This row is in the training table too, so the summary leaves it out."
_NEW_CLASS_NOTE = "The model never saw the class {}, so it cannot be right here. The summary leaves this row out."
_WEIGHTLESS_NOTE = "This row has no weight above 0, so the summary leaves it out."


@dataclass(frozen=True, eq=False)
class NewScores:
    """The results are (rows, targets), with NaN where a row has no prediction or no actual value."""

    model: Model
    table: DataTable
    records: Ints
    """Each row's number in the table, from 1."""
    x: Floats
    predicted: Floats
    lower: Floats
    upper: Floats
    notes: list[str]
    known: Bools
    """(rows,): whether the row is in the training table too."""
    actual: Floats | None = None
    """A class that the model never saw is all 0."""
    weight: Floats | None = None
    """(rows,), with 0 for a row that has none."""

    @cached_property
    def of_new_classes(self) -> Bools:
        """(rows,): whether the row's actual class is one that the model never saw."""
        if self.actual is None or not self.model.gives_classes:
            return np.zeros(len(self.x), bool)
        return np.asarray(self.actual.sum(axis=1) == 0)

    def judged(self, target: int) -> Ints:
        """The rows that the summary of the target at this position counts."""
        if self.actual is None:
            return np.zeros(0, np.intp)
        counts = np.isfinite(self.actual + self.predicted)[:, target] & ~self.known & ~self.of_new_classes
        return np.flatnonzero(counts if self.weight is None else counts & (self.weight > 0))

    def weight_of(self, rows: Ints) -> Floats | None:
        return None if self.weight is None else self.weight[rows]

    @property
    def new_classes(self) -> list[str]:
        """The cell of each row that is `of_new_classes`, in quotes."""
        heading, rows = self.table.find(self.model.targets[0].name), self.records[self.of_new_classes] - 1
        return list(map(quoted, self.table.column(heading).cells[rows].tolist())) if heading else []

    @cached_property
    def figures(self) -> dict[str, Figures]:
        """By output. Empty where the table has no actual values."""
        if self.actual is None:
            return {}
        targets, classes, found = self.model.targets, self.model.classes, dict[str, Figures]()
        # Each amount has its own rows with an actual value.
        for part in [slice(0, None)] if classes else [slice(at, at + 1) for at in range(len(targets))]:
            rows = self.judged(part.start)
            actual, predicted = self.actual[rows, part], self.predicted[rows, part]
            found |= figures_of(targets[part], classes, actual, predicted, self.weight_of(rows))
        return found

    @property
    def unscored(self) -> int:
        return int(np.isnan(self.predicted).any(axis=1).sum())


def predict_new_rows(model: Model, table: DataTable, settings: Settings) -> tuple[Floats, NewRows]:
    """The predictions, and the rows as they were read, with all that their notes say."""
    assessed, rows = _assess(model, read_rows(model.coding, table, settings), settings)
    return assessed.predicted, rows


def score_new_rows(model: Model, table: DataTable, settings: Settings, training: Rows | None = None) -> NewScores:
    """`training` has the rows of the training table, where they are at hand. `settings` name the weight column."""
    new = _scored(model, table, read_rows(model.coding, table, settings), np.arange(1, len(table) + 1), settings)
    actual = _actuals(model, table, settings)
    if actual is None:
        return new
    known = new.known if training is None else _are_among(Rows(new.x, actual), training, model.coding)
    new = replace(new, known=known, actual=actual, weight=_weights(table, settings))
    whys = np.full(len(table), "", object)
    if new.weight is not None:
        whys[(new.weight == 0) & np.isfinite(actual + new.predicted).any(axis=1)] = _WEIGHTLESS_NOTE
    whys[known] = _KNOWN_NOTE
    whys[new.of_new_classes] = [_NEW_CLASS_NOTE.format(name) for name in new.new_classes]
    return replace(new, notes=[f"{note} {why}".strip() for note, why in zip(new.notes, whys.tolist(), strict=True)])


def _actuals(model: Model, table: DataTable, settings: Settings) -> Floats | None:
    """The likes of ? and N/A are gaps, unless the model has such a class."""
    actual = read_actuals(model.targets, table, settings)
    if actual is not None and model.gives_classes and (heading := table.find(model.targets[0].name)):
        actual[table.column(heading, settings).gaps("missing") & (actual.sum(axis=1) == 0)] = np.nan
    return None if actual is None or np.isnan(actual).all() else actual


def score_rows_without_output(model: Model, table: DataTable, dataset: Dataset, settings: Settings) -> NewScores | None:
    """The rows of the training table that have an empty output, if any. `dataset` was made from `table`."""
    unused = np.setdiff1d(np.arange(len(table)), np.concatenate([dataset.records - 1, *table.not_records.values()]))
    actual = read_actuals(model.targets, table, settings) if len(unused) else None
    if actual is None or not len(chosen := unused[np.isnan(actual[unused]).any(axis=1)]):
        return None
    # The whole table is read, since its other rows settle what a decimal mark or the order of a date means.
    whole = read_rows(model.coding, table, settings)

    def of_record(say: Callable[[int], str], row: int) -> str:
        return say(int(chosen[row]))

    def remarks() -> list[Remark]:
        return [(np.flatnonzero(np.isin(chosen, rows)), partial(of_record, say)) for rows, say in whole.remarks()]

    return _scored(model, table, NewRows(whole.x[chosen], whole.bad[chosen], remarks), chosen + 1, settings)


def unlike_in_range(coding: Coding, x: Floats, unlike: Bools) -> Bools:
    """The `unlike` rows of which no number is outside its training range, which would be the plainer thing to say."""
    found = unlike.copy()
    for item, values in zip(coding.inputs, x.T, strict=True):
        if item.kind != "category" and item.role != "time":
            found &= ~((values < item.low) | (values > item.high))
    return found


def row_notes(rows: NewRows, predicted: Floats) -> list[str]:
    notes = list(rows.notes)
    for row in np.flatnonzero(np.isnan(predicted).any(axis=1) & ~rows.bad).tolist():
        notes[row] = f"No prediction: it is too large to compute. {notes[row]}".strip()
    return notes


def _assess(model: Model, rows: NewRows, settings: Settings) -> tuple[Assessment, NewRows]:
    predicted, lower, upper, unlike = model.assess(rows.x, settings.interval_level)
    noted = np.flatnonzero(unlike_in_range(model.coding, rows.x, unlike) & ~rows.bad)
    assessed = Assessment(rows.blanked(predicted), rows.blanked(lower), rows.blanked(upper), unlike)
    return assessed, replace(rows, remarks=lambda: [*rows.remarks(), (noted, lambda row: UNLIKE_NOTE)])


def _scored(model: Model, table: DataTable, rows: NewRows, records: Ints, settings: Settings) -> NewScores:
    (predicted, lower, upper, _), rows = _assess(model, rows, settings)
    known = np.zeros(len(records), bool)
    return NewScores(model, table, records, rows.x, predicted, lower, upper, row_notes(rows, predicted), known)


def _weights(table: DataTable, settings: Settings) -> Floats | None:
    heading = table.find(settings.weight) if settings.weight else None
    if heading is None:
        return None
    weight = table.column(heading, settings).amounts(settings.dash)
    return None if np.isnan(weight).all() else np.where(weight > 0, weight, 0.0)


def _are_among(new: Rows, training: Rows, coding: Coding) -> Bools:
    """Which new rows have the inputs and outputs of a training row, unless equal rows are to be expected by chance."""
    # Single precision, because a spreadsheet program may round the last digits when it saves.
    with np.errstate(over="ignore"):
        x, y = (np.vstack(both).astype(np.float32).astype(float) for both in ((training.x, new.x), (training.y, new.y)))
    first = find_copies(x, y, np.array([item.kind == "category" for item in coding.inputs]))
    return np.zeros(len(new), bool) if first is None else first[len(training) :] < len(training)


def interval_headings(target: str, targets: int, level: float) -> tuple[str, str]:
    suffix = f" {as_percent(level)}" + (f": {target}" if targets > 1 else "")
    return f"Lower{suffix}", f"Upper{suffix}"
