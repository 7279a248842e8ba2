"""One simulation: synthetic rows, their predictions and the expression."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlnn.analysis.expression.cells import CellError, Value
from xlnn.analysis.expression.evaluate import Result, evaluate
from xlnn.analysis.expression.parsed import Expression
from xlnn.analysis.scores import prediction_heading
from xlnn.analysis.simulation.closeness import Closeness, closeness
from xlnn.analysis.simulation.synthesize import synthesize
from xlnn.arrays import Floats
from xlnn.data.dataset import Variable
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.settings import Settings


@dataclass(frozen=True)
class Simulation:
    inputs: Sequence[Variable]
    targets: Sequence[Variable]
    x: Floats
    """(synthetic rows, inputs), as in a Dataset."""
    predicted: Floats
    """(synthetic rows, targets)."""
    training_predicted: Floats
    closeness: Sequence[Closeness]
    expression: Expression | None
    result: Result

    @property
    def expression_numbers(self) -> Floats | None:
        """With NaN for text and errors. None if the expression gives no number, or is left for Excel."""
        return None if np.isnan(self.result.numbers).all() else self.result.numbers

    @property
    def notes(self) -> list[str]:
        if self.result.left_because:
            return [
                f"The Expression column is left for Excel to compute, since {self.result.left_because}. It and its "
                "statistics fill in when the workbook is opened for editing."
            ]
        if errors := [value for value in self.result.values if isinstance(value, CellError)]:
            return [
                f"The expression gives an error, such as {errors[0]}, in {len(errors):,} of {len(self.x):,} rows. Its "
                "chart and statistics leave those rows out; IFERROR can give them a value."
            ]
        return []


def simulate_rows(model: Model, training_x: Floats, settings: Settings) -> Simulation:
    """`training_x` is (training rows, the model's inputs), as in a Dataset."""
    inputs, targets = model.coding.inputs, model.targets
    expression = read_expression(inputs, targets, settings)
    synthetic = synthesize(inputs, training_x, settings)
    predicted = model.predict(synthetic.x)
    if np.isnan(predicted).all():
        raise Problem("The model can predict none of the synthetic rows. Narrow the bounds, or train it again.")
    result = expression_result(expression, inputs, synthetic.x, predicted) if expression else Result()
    close = closeness(inputs, training_x, synthetic)
    return Simulation(inputs, targets, synthetic.x, predicted, model.predict(training_x), close, expression, result)


def read_expression(inputs: Sequence[Variable], targets: Sequence[Variable], settings: Settings) -> Expression | None:
    if not settings.expression:
        return None
    from xlnn.analysis.expression.parse import parse_expression

    headings = [variable.name for variable in (*inputs, *targets)]
    aliases = {prediction_heading(target.name): at for at, target in enumerate(targets, len(inputs))}
    return parse_expression(settings.expression, headings, aliases)


def expression_result(expression: Expression, inputs: Sequence[Variable], x: Floats, predicted: Floats) -> Result:
    """`x` is (rows, inputs), as in a Dataset, and `predicted` is (rows, targets)."""
    columns: dict[int, list[Value] | Floats] = dict(enumerate([*x.T, *predicted.T]))
    for at in expression.columns:
        if at < len(inputs) and inputs[at].kind in ("category", "boolean"):
            columns[at] = as_cells(inputs[at], x[:, at])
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
