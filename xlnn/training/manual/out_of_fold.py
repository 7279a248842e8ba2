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
_PLENTY, _ROWS_A_WEIGHT = 5_000, 10
"""With so many rows that stand alone, and so many for each weight, backpropagation cannot learn much of their noise."""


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

    rows = task.training
    stand_alone = rows.time is None and rows.group is None and rows.weight is None
    if stand_alone and task.settings.method == "backprop" and not model.classes:
        distinct = rows.unit_count
        if distinct >= max(_PLENTY, _ROWS_A_WEIGHT * model.size):
            # On new rows the errors are larger by about weights / rows (Akaike 1970).
            some = rows.take(np.random.default_rng(task.seed).permutation(len(rows))[:MOST_ROWS])
            grown = (model.predict(some.x) - some.y) * (1 + model.size / distinct)
            return model, (OutOfFold(some, some.y + grown),)
    if (column := group_input(task)) is None:
        return model, (errors(rows),)
    return with_gates(model, column, errors(of_known_groups(task.training)), errors(of_new_groups(task.training)))
