"""The errors that a manual method's intervals are made from: those of the same training on folds of its rows."""

from collections.abc import Callable

import numpy as np

from xlnn.data.dataset import Rows
from xlnn.data.splits import folds
from xlnn.model import Model
from xlnn.training.groups import group_input, of_known_groups, of_new_groups, with_gates
from xlnn.training.intervals import MOST_ROWS
from xlnn.training.task import OutOfFold, Task

_FOLDS = 4
_ENOUGH, _ENOUGH_IF_SLOW = 2_000, 200
"""Once this many rows have been predicted, no further fold is trained."""


def out_of_fold(
    model: Model, task: Task, refit: Callable[[Rows], Model], is_slow: bool
) -> tuple[Model, tuple[OutOfFold, ...]]:
    """The model gains gates if it has errors for known groups and for new ones."""

    def errors(rows: Rows) -> OutOfFold:
        rng, unseen, predicted = np.random.default_rng(task.seed), [], []
        split = folds(rows, _FOLDS, rng)
        # In time, the last fold is the one most like the whole.
        for seen, held_out in reversed(list(split.pairs())):
            unseen.append(rng.permutation(held_out)[:MOST_ROWS])
            predicted.append(refit(rows.take(seen)).predict(rows.x[unseen[-1]]))
            if sum(map(len, unseen)) >= (_ENOUGH_IF_SLOW if is_slow else _ENOUGH):
                break
        if not unseen:
            return OutOfFold(rows, model.predict(rows.x))
        judged = np.concatenate(unseen)
        ahead = None if rows.time is None else split.ahead(rows.time)[judged]
        return OutOfFold(rows.take(judged), np.vstack(predicted), ahead)

    if (column := group_input(task)) is None:
        return model, (errors(task.training),)
    return with_gates(model, column, errors(of_known_groups(task.training)), errors(of_new_groups(task.training)))
