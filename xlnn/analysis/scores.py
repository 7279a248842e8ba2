"""The scores of each partition, each by its kind of output."""

from collections.abc import Sequence

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.dataset import Dataset
from xlnn.output_kind import Amount, Scores, summarize

NO_SCORES = summarize(np.empty(0), np.empty(0))


def partition_scores(kinds: Sequence[Amount], dataset: Dataset, predicted: Floats) -> dict[str, dict[str, Scores]]:
    """By target and partition. `predicted` is (rows, targets), for every row of the dataset."""
    weight = dataset.rows.weight
    return {
        target.name: {
            name: kind.scores(dataset.y[rows, at], predicted[rows, at], None if weight is None else weight[rows])
            for name, rows in dataset.parts.items()
        }
        for at, (target, kind) in enumerate(zip(dataset.targets, kinds, strict=True))
    }


def prediction_heading(target: str) -> str:
    return f"Prediction: {target}"
