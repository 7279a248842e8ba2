"""The table that a model came from, and which of its rows the model learned from."""

from dataclasses import dataclass

import numpy as np

from xlnn.analysis.table_facts import without_added_rows
from xlnn.arrays import Bools, Floats
from xlnn.data.dataset import Dataset
from xlnn.data.new_rows import read_actuals, read_rows
from xlnn.model import Model
from xlnn.reading.table import DataTable
from xlnn.settings import Settings
from xlnn.training.fit import fingerprint


@dataclass(frozen=True, eq=False)
class RealRows:
    """Each array has every row of the table, with the inputs and levels in the model's own order."""

    x: Floats
    y: Floats
    usable: Bools
    """Whether the model can predict the row."""
    weight: Floats
    """What the row counted in training: 0 if the model did not learn from it."""
    seen: Bools
    """Whether the row, or a copy of it, had a part in training the model or in choosing it."""
    is_certain: bool
    """False if the table has changed since training. Then each row that may have been learned from counts as such."""
    weight_column: str | None = None
    group_column: str | None = None


def real_rows(model: Model, table: DataTable, settings: Settings, dataset: Dataset | None) -> RealRows:
    """`dataset` is the table as `settings` prepare it, where they can."""
    rows, y = read_rows(model.coding, table, settings), read_actuals(model.targets, table, settings)
    y = np.full((len(table), len(model.targets)), np.nan) if y is None else y
    if dataset is None:
        return RealRows(rows.x, y, ~rows.bad, np.ones(len(table)), np.ones(len(table), bool), False)
    every_row, facts = np.arange(len(dataset.y)), model.facts
    # Rows may have been added under those that a model of all rows, or the table, had at training.
    choices = dataset.parts["training"], every_row[: int(facts.get("Rows", 0))]
    learned = next((its for its in choices if facts.get("Fingerprint") == fingerprint(dataset, its)), None)
    is_certain = learned is not None
    if learned is None:
        learned = without_added_rows(model, dataset)
    weight, seen = np.zeros(len(table)), np.zeros(len(table), bool)
    weight[dataset.records[learned] - 1] = 1 if dataset.rows.weight is None else dataset.rows.weight[learned]
    chose = settings.error_partition == "validation" or (settings.runs > 1 and settings.keep != "average")
    if chose and is_certain:
        learned = np.union1d(learned, dataset.parts["validation"])
    originals = every_row if dataset.rows.copy_of is None else dataset.rows.copy_of
    seen[dataset.records - 1] = np.isin(originals, originals[learned])
    return RealRows(rows.x, y, ~rows.bad, weight, seen, is_certain, settings.weight, dataset.group)
