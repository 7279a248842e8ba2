"""Predictions for the rows of a table that the model did not learn from."""

from typing import NamedTuple

import numpy as np

from xlnn.analysis.scores import Scores, summarize
from xlnn.arrays import Floats
from xlnn.data.new_rows import NewRows, read_actuals, read_rows
from xlnn.model import Model
from xlnn.reading.table import DataTable
from xlnn.settings import Settings


class NewScores(NamedTuple):
    """Each array is (rows, targets), with NaN where a row has no prediction or no actual value."""

    predicted: Floats
    lower: Floats
    upper: Floats
    notes: list[str]
    actual: Floats | None

    @property
    def scores(self) -> list[Scores]:
        """For each target, over the rows that have both values. Empty where the table has no actual values."""
        if self.actual is None:
            return []
        both = np.isfinite(self.actual + self.predicted)
        return [summarize(y[rows], p[rows]) for y, p, rows in zip(self.actual.T, self.predicted.T, both.T, strict=True)]

    @property
    def unscored(self) -> int:
        return int(np.isnan(self.predicted).any(axis=1).sum())


def predict_new_rows(model: Model, table: DataTable, settings: Settings) -> tuple[Floats, NewRows]:
    """The predictions, and the rows as they were read."""
    rows = read_rows(model.coding, table, settings)
    return rows.blanked(model.predict(rows.x)), rows


def score_new_rows(model: Model, table: DataTable, settings: Settings) -> NewScores:
    rows = read_rows(model.coding, table, settings)
    predicted, lower, upper = map(rows.blanked, model.assess(rows.x, settings.interval_level)[:3])
    return NewScores(predicted, lower, upper, row_notes(rows, predicted), read_actuals(model.targets, table, settings))


def row_notes(rows: NewRows, predicted: Floats) -> list[str]:
    notes = list(rows.notes)
    for row in np.flatnonzero(np.isnan(predicted).any(axis=1) & ~rows.bad).tolist():
        notes[row] = f"No prediction: it is too large to compute. {notes[row]}".strip()
    return notes


def interval_headings(target: str, targets: int, level: float) -> tuple[str, str]:
    suffix = f" {100 * level:.6g}%" + (f": {target}" if targets > 1 else "")
    return f"Lower{suffix}", f"Upper{suffix}"
