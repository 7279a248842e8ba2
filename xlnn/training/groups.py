"""A model whose group is an input predicts two kinds of row: those of groups that it knows, and those of new ones.

What is best for one is wrong for the other, and so are the errors. Each kind therefore has networks and a spread of
its own, behind a gate that opens for that kind alone.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from xlnn.data.coding import Feature
from xlnn.data.dataset import UNKNOWN, Rows, Variable
from xlnn.model import Model
from xlnn.progress import stage
from xlnn.training.task import OutOfFold, Task, Trained


def group_input(task: Task) -> int | None:
    """The position of the input that is the group, if groups are held out."""
    columns = [at for at, item in enumerate(task.inputs) if item.role == "group"]
    return columns[0] if columns and task.training.group is not None else None


def of_known_groups(rows: Rows) -> Rows:
    """Folds of these rows part each group."""
    return replace(rows, group=None)


def of_new_groups(rows: Rows) -> Rows:
    """Folds of these rows hold out whole groups."""
    return replace(rows, time=None)


def with_gates(model: Model, column: int, known: OutOfFold, new: OutOfFold) -> tuple[Model, tuple[OutOfFold, ...]]:
    """The model with the two gates as its last coded inputs, and the errors, each behind its gate."""
    gates = Feature(column, "level", low=1.0, high=1.0, average=0.0), Feature(column, "level", average=1.0)
    first, x = len(model.coding.features), new.rows.x.copy()
    x[:, column] = UNKNOWN
    errors = known._replace(gate=first), new._replace(rows=replace(new.rows, x=x), gate=first + 1)
    return replace(model, coding=replace(model.coding, features=(*model.coding.features, *gates))), errors


def train_for_groups(train: Callable[[Task], Trained], task: Task, column: int) -> Trained:
    """Trains once with the group as an input and once without, and joins the two models."""
    most = task.settings.max_weights and max(1, task.settings.max_weights // 2)
    task = replace(task, settings=replace(task.settings, max_seconds=task.settings.max_seconds / 2, max_weights=most))
    known = train(replace(task, training=of_known_groups(task.training), progress=stage(task.progress, 0, 0.5)))
    name, x = task.inputs[column].name, task.training.x.copy()
    x[:, column] = 0
    new = train(
        replace(
            task,
            inputs=tuple(Variable(name) if at == column else item for at, item in enumerate(task.inputs)),
            training=replace(of_new_groups(task.training), x=x),
            settings=replace(
                task.settings,
                coding={key: value for key, value in task.settings.coding.items() if key != name},
                # After Ctrl+C, new groups get just the line, which is solved at once.
                max_seconds=0 if known.interrupted else task.settings.max_seconds,
            ),
            watched={},
            progress=stage(task.progress, 0.5, 1),
        )
    )
    positions = {feature: at for at, feature in enumerate(known.model.coding.features)}
    features = list(known.model.coding.features)
    for feature in new.model.coding.features:
        if positions.setdefault(feature, len(features)) == len(features):
            features.append(feature)
    places = np.array([positions[feature] for feature in new.model.coding.features])
    model = replace(known.model, coding=replace(known.model.coding, features=tuple(features)))
    model, errors = with_gates(model, column, known.out_of_fold[0], new.out_of_fold[0])
    members = [replace(member, gate=errors[0].gate) for member in known.model.members]
    members += [replace(member, uses=places[member.uses], gate=errors[1].gate) for member in new.model.members]
    listings = [
        listing._replace(title=f"{listing.title}, for {kind} {name}")
        for kind, trained in (("a known", known), ("a new", new))
        for listing in trained.listings
    ]
    return replace(
        known,
        model=replace(model, members=tuple(members)),
        summary=(
            f"{known.summary} A new {name} is predicted by networks of its own, which learned without that column "
            f"and have {new.model.size:,} more weights."
        ),
        listings=listings,
        out_of_fold=errors,
        interrupted=known.interrupted or new.interrupted,
    )
