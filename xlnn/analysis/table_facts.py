"""Tells the rows that a table had at training from those that were added under it later."""

from dataclasses import replace

import numpy as np

from xlnn.arrays import Ints
from xlnn.data.dataset import Dataset
from xlnn.model import Model
from xlnn.training.fit import fingerprint

_ROWS, _FINGERPRINT = "Table rows", "Table fingerprint"


def with_table_facts(model: Model, dataset: Dataset) -> Model:
    rows = np.arange(len(dataset.y))
    return replace(model, facts={**model.facts, _ROWS: str(len(rows)), _FINGERPRINT: fingerprint(dataset, rows)})


def without_added_rows(model: Model, dataset: Dataset) -> Ints:
    """The rows that the table had at training or, if those have changed since, all of its rows."""
    rows = np.arange(len(dataset.y))
    earlier = rows[: int(model.facts.get(_ROWS, 0))]
    return earlier if fingerprint(dataset, earlier) == model.facts.get(_FINGERPRINT) else rows
