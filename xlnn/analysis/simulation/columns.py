"""The columns that a model adds to rows of inputs, as an expression reads them and a sheet shows them."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlnn.analysis.expression.cells import Value
from xlnn.analysis.expression.evaluate import Result, evaluate
from xlnn.analysis.expression.parsed import Expression
from xlnn.analysis.scores import prediction_heading, probability_heading
from xlnn.arrays import Floats
from xlnn.data.dataset import Variable
from xlnn.output_kind import classes_of


class ResultColumn(NamedTuple):
    heading: str
    variable: Variable
    values: Floats
    """As in a Dataset: a class is its position among the variable's levels."""


def outcome_heading(target: str) -> str:
    return f"Outcome: {target}"


def result_columns(
    targets: Sequence[Variable], predicted: Floats, outcomes: Floats | None = None
) -> list[ResultColumn]:
    """Each output's prediction, then any outcomes, then each class's probability. Both arrays are (rows, targets)."""
    kinds = [(prediction_heading, predicted)]
    if outcomes is not None:
        kinds.append((outcome_heading, outcomes))
    classes = classes_of(targets)
    if classes is None or classes.is_number:
        return [
            ResultColumn(heading(target.name), _as_amount(target), values[:, at])
            for heading, values in kinds
            for at, target in enumerate(targets)
        ]
    output, known = Variable(targets[0].name, "category", classes.names), np.isfinite(predicted[:, 0])
    columns = [
        ResultColumn(heading(output.name), output, np.where(known, classes.likeliest(values), np.nan))
        for heading, values in kinds
    ]
    headings = map(probability_heading, classes.names)
    return columns + [ResultColumn(name, Variable(name), p) for name, p in zip(headings, predicted.T, strict=True)]


def _as_amount(target: Variable) -> Variable:
    """The prediction of TRUE and FALSE is a probability."""
    return Variable(target.name) if target.kind == "boolean" else target


def parse_for(text: str, inputs: Sequence[Variable], results: Sequence[ResultColumn]) -> Expression:
    """An expression of these columns, in which an output's name stands for its prediction."""
    from xlnn.analysis.expression.parse import parse_expression

    headings, aliases = [item.name for item in inputs], {}
    for heading, variable, _ in results:
        if heading == prediction_heading(variable.name):
            aliases[heading], heading = len(headings), variable.name
        headings.append(heading)
    return parse_expression(text, headings, aliases)


def expression_result(
    expression: Expression, inputs: Sequence[Variable], x: Floats, results: Sequence[ResultColumn]
) -> Result:
    """`x` is (rows, inputs), as in a Dataset."""
    every = [*zip(inputs, x.T, strict=True), *((variable, values) for _, variable, values in results)]
    columns: dict[int, list[Value] | Floats] = {}
    for at in expression.columns:
        variable, values = every[at]
        columns[at] = as_cells(variable, values) if variable.kind in ("category", "boolean") else values
    return evaluate(expression, columns, len(x))


def as_cells(variable: Variable, values: Floats) -> list[Value]:
    """A column as it stands on a sheet. A level that is a number is one there too, so that [@Doors]=4 holds."""
    if variable.kind == "category":
        levels = np.array([*map(_as_typed, variable.levels), None], dtype=object)
        return list(levels[np.nan_to_num(values, nan=-1).astype(np.intp)])
    kind = bool if variable.kind == "boolean" else float
    return [None if math.isnan(value) else kind(value) for value in values.tolist()]


def _as_typed(level: str) -> Value:
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,9})(\.[0-9]{0,4}[1-9])?", level):
        return float(level)
    return {"TRUE": True, "FALSE": False}.get(level, level)
