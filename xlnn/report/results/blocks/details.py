"""The table of a score sheet with each row's label, actual value and prediction."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn.analysis.new_scores import UNLIKE_NOTE, WEIGHT_HEADING, interval_headings, unlike_in_range
from xlnn.analysis.scores import prediction_heading, probability_heading
from xlnn.arrays import Floats, Ints
from xlnn.data.coding import Coding
from xlnn.data.dataset import Variable
from xlnn.output_kind import Classes
from xlnn.reading.labels import listed, quoted
from xlnn.reading.sheet_values import SheetColumn
from xlnn.report.render.blocks import Column, Options, Table
from xlnn.report.render.looks import DATE, DATE_TIME, GENERAL, PERCENT, amount_format
from xlnn.report.results.blocks.cut_off import Counted, CutOff
from xlnn.training.fit import Fitted

PREDICTED_CLASS = "Predicted class"
"""The heading for an output of 0 and 1, whose prediction is a probability."""

_MISTAKE = {"font_color": "#B23A48", "bold": True}


class Details(NamedTuple):
    table: Table
    counted: Counted | None = None
    """With two classes."""
    rules: Sequence[tuple[str, Options]] = ()


def details_of(fitted: Fitted, partition: str, labels: Sequence[SheetColumn], cut_off: CutOff | None) -> Details:
    """`labels` have a value for each row of the dataset. Each row's class follows the `cut_off`."""
    dataset, rows = fitted.dataset, fitted.dataset.parts[partition]
    classes, output, predicted = dataset.classes, dataset.targets[0].name, fitted.predicted[rows]
    columns = [Column("Record ID", dataset.records[rows], "0"), *(own_column(label, rows) for label in labels)]
    table, actual = Table(columns, "Details"), len(columns)
    if classes and dataset.gives_classes:
        columns.append(class_column(output, classes, dataset.y[rows]))
        columns += [class_column(prediction_heading(output), classes, predicted), *probabilities(classes, predicted)]
        given, second = actual + 1, actual + 3
    else:
        columns += _amounts(fitted, rows)
        given, second = len(columns), actual + 1
        if classes:
            columns.append(class_column(PREDICTED_CLASS, classes, predicted))
    weight = None
    if dataset.rows.weight is not None:
        columns.append(Column(WEIGHT_HEADING, dataset.rows.weight[rows], GENERAL))
        weight = table.ref(len(columns) - 1)
    if any(notes := _notes(fitted, rows, partition != "training")):
        # As the last column, the notes run on and leave the columns of the page narrow.
        columns.append(Column("Note", notes, style="help", width=1))
    if classes is None:
        return Details(table)
    if classes.is_number:
        columns[actual] = class_column(output, classes, dataset.y[rows])
    is_wrong = f"=NOT(EXACT({table.same_row(actual)},{table.same_row(given)}))"
    rules = [(table.ref(given), {"type": "formula", "criteria": is_wrong, "format": _MISTAKE})]
    if cut_off is None:
        return Details(table, None, rules)
    columns[given] = replace(columns[given], formula=cut_off.class_formula(table.same_row(second)))
    return Details(table, Counted(table.ref(actual), table.ref(second), weight), rules)


def own_column(column: SheetColumn, rows: Ints) -> Column:
    """Cells of the user's table. General would show a long ID as 1.23E+11."""
    values = column.values[rows]
    numbers = values if values.dtype != object else np.array([it for it in values.tolist() if type(it) is float])
    is_whole = not (np.nan_to_num(numbers) % 1).any()
    whole, other = (DATE, DATE_TIME) if column.is_date else ("0", GENERAL)
    return Column(column.heading, values, whole if is_whole else other, gap=None)


def class_column(heading: str, classes: Classes, values: Floats) -> Column:
    """Each row's likeliest class."""
    return Column(heading, classes.cells(values), GENERAL)


def probabilities(classes: Classes, predicted: Floats) -> list[Column]:
    pairs = zip(classes.names, predicted.T, strict=True)
    return [Column(probability_heading(name), values, PERCENT, gap=None) for name, values in pairs]


def residual_column(target: Variable, targets: Sequence[Variable], actual: Floats, predicted: Floats) -> Column:
    """With the decimals of the predictions, or more where those would not show the errors."""
    errors = actual - predicted
    looks = [amount_format(Variable(target.name), errors * 10)]
    if target.kind != "date":
        looks.append(amount_format(target, predicted))
    return Column(f"Residual: {target.name}" if len(targets) > 1 else "Residual", errors, max(looks, key=len), gap=None)


def _amounts(fitted: Fitted, rows: Ints) -> list[Column]:
    """Each target's actual value, prediction and residual, and then each one's interval."""
    targets, columns, bounds = fitted.dataset.targets, [], []
    predicted, lower, upper = (values[rows] for values in fitted.assessed[:3])
    for at, target in enumerate(targets):
        y, p = fitted.dataset.y[rows, at], predicted[:, at]
        looks = amount_format(target, p)
        columns += [
            Column(target.name, y, looks),
            Column(prediction_heading(target.name), p, looks),
            residual_column(target, targets, y, p),
        ]
        headings = interval_headings(target.name, len(targets), fitted.settings.interval_level)
        bounds += [Column(headings[0], lower[:, at], looks), Column(headings[1], upper[:, at], looks)]
    return columns + bounds


def _notes(fitted: Fitted, rows: Ints, are_held_out: bool) -> list[str | None]:
    coding, x = fitted.trained.model.coding, fitted.dataset.x[rows]
    notes = _level_notes(coding, x)
    if are_held_out:
        for row in np.flatnonzero(unlike_in_range(coding, x, fitted.assessed.unlike[rows])).tolist():
            notes[row] = notes[row] or UNLIKE_NOTE
    return notes


def _level_notes(coding: Coding, x: Floats) -> list[str | None]:
    """For each row with a level that no training row has. Groups are held out on purpose, and get no note."""
    unseen: dict[int, list[str]] = {}
    for item, values in zip(coding.inputs, x.T, strict=True):
        if item.kind == "category" and item.role != "group" and 0 in item.numbers:
            for row in np.flatnonzero(np.isin(values, np.flatnonzero(np.array(item.numbers) == 0))).tolist():
                unseen.setdefault(row, []).append(f"{item.name} {quoted(item.levels[int(values[row])])}")
    words = "No training row has {}, so the average level is used."
    return [words.format(listed(unseen[row])) if row in unseen else None for row in range(len(x))]
