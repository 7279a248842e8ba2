"""One simulation: synthetic rows, their predictions, their outcomes and the expression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from xlnn.analysis.expression.cells import CellError
from xlnn.analysis.expression.evaluate import Result
from xlnn.analysis.expression.parsed import Expression, Place, Template
from xlnn.analysis.simulation.closeness import Closeness, closeness
from xlnn.analysis.simulation.columns import ResultColumn, expression_result, parse_for, result_columns
from xlnn.analysis.simulation.sampling import unit_points
from xlnn.analysis.simulation.synthesize import synthesize
from xlnn.analysis.statistics import repeated_rows
from xlnn.arrays import Bools, Floats, Ints
from xlnn.data.dataset import Dataset, Rows, Variable
from xlnn.model import Model
from xlnn.output_kind import Classes
from xlnn.problems import Problem
from xlnn.settings import Settings
from xlnn.training.fit import Fitted

EXPRESSION, EXPRESSION_WITH_ERROR = "Expression", "Expression with error"
_MOST_REPEATED_CELLS = 2_000_000
Piece = TypeVar("Piece")


class Computed(NamedTuple):
    """A column of an expression's values."""

    heading: str
    expression: Expression
    result: Result

    @property
    def numbers(self) -> Floats | None:
        """With NaN for text and errors. None if the expression gives no number, or is left for Excel."""
        return None if np.isnan(self.result.numbers).all() else self.result.numbers


@dataclass(frozen=True)
class Simulation:
    inputs: Sequence[Variable]
    targets: Sequence[Variable]
    x: Floats
    """(synthetic rows, inputs), as in a Dataset."""
    predicted: Floats
    outcomes: Floats
    """Both are (synthetic rows, targets). An outcome is the prediction with a draw of the model's error or, for
    classes, a 1 for a class that is drawn by its probability."""
    training: Rows
    """The rows that are imitated."""
    training_predicted: Floats
    closeness: Sequence[Closeness]
    computed: Sequence[Computed]
    """The expression, if there is one, and then the same of the outcomes, if it reads predictions."""
    classes: Classes | None
    """None for an output of 0 and 1 too, which is simulated as a number."""

    @property
    def results(self) -> list[ResultColumn]:
        """The columns between the inputs and the expression."""
        return result_columns(self.targets, self.predicted, self.outcomes)

    @property
    def class_shares(self) -> dict[str, Floats]:
        """Each class's share of the outcomes, of the predictions and of the training rows."""
        known = self.predicted[np.isfinite(self.predicted[:, 0])]
        return {
            "outcome": np.nanmean(self.outcomes, axis=0),
            "predicted": np.bincount(known.argmax(axis=1), minlength=len(self.targets)) / len(known),
            "training": np.average(self.training.y, 0, self.training.weight),
        }

    @property
    def notes(self) -> list[str]:
        for heading, _, result in self.computed:
            if result.left_because:
                return [
                    f"The {heading} column is left for Excel to compute, since {result.left_because}. It and its "
                    "statistics fill in when the workbook is opened for editing."
                ]
            if errors := [value for value in result.values if isinstance(value, CellError)]:
                return [
                    f"The {heading.lower()} gives an error, such as {errors[0]}, in {len(errors):,} of {len(self.x):,} "
                    "rows. Its chart and statistics leave those rows out; IFERROR can give them a value."
                ]
        return []


def stored_predictions(fitted: Fitted) -> Floats | None:
    """The stored model's predictions for all rows, which a fit has unless the model was trained again."""
    return fitted.predicted if fitted.model.members is fitted.trained.model.members else None


def imitated_rows(dataset: Dataset, learned_all: bool) -> Ints:
    """Where rows are held out by time or group, the training rows lack the latest times, or some of the groups."""
    if learned_all and dataset.order in ("time", "group"):
        return np.arange(len(dataset.y))
    return dataset.parts["training"]


def as_weighted(rows: Rows) -> Floats:
    """The inputs, with each row as often as its weight says."""
    if rows.weight is None:
        return rows.x
    return rows.x[repeated_rows(len(rows), rows.weight, max(len(rows), _MOST_REPEATED_CELLS // rows.x.shape[1]))]


def simulate_rows(model: Model, dataset: Dataset, settings: Settings, predicted: Floats | None = None) -> Simulation:
    """`predicted` has this model's predictions for all the rows of the dataset, if they are at hand."""
    inputs, targets = model.coding.inputs, model.targets
    expression = read_expression(inputs, targets, settings)
    rows = imitated_rows(dataset, model.facts.get("Trained on") == "all rows")
    training = dataset.rows.take(rows)
    training_predicted = model.predict(training.x) if predicted is None else predicted[rows]
    pattern = as_weighted(training)
    synthetic = synthesize(inputs, pattern, settings)
    is_yes_no = np.asarray(np.isin(training.y, (0, 1)).all(axis=0))
    predicted, outcomes = _predict_with_error(model, synthetic.x, is_yes_no, settings)
    if np.isnan(predicted).all():
        raise Problem("The model can predict none of the synthetic rows. Narrow the bounds, or train it again.")
    computed, results = [], result_columns(targets, predicted, outcomes)
    classes = model.text_classes
    if expression:
        with_error = _of_outcomes(expression, range(len(inputs), len(inputs) + (1 if classes else len(targets))))
        for heading, its in ((EXPRESSION, expression), (EXPRESSION_WITH_ERROR, with_error)):
            if its:
                computed.append(Computed(heading, its, expression_result(its, inputs, synthetic.x, results)))
    close = closeness(inputs, pattern, synthetic)
    return Simulation(
        inputs, targets, synthetic.x, predicted, outcomes, training, training_predicted, close, computed, classes
    )


def _predict_with_error(model: Model, x: Floats, is_yes_no: Bools, settings: Settings) -> tuple[Floats, Floats]:
    """The predictions, and an outcome for each: a bound of its own interval, at a random level and on a random side.

    For a target that `is_yes_no`, the prediction is the chance that the outcome is 1.
    """
    # A stream of its own keeps the errors independent of the inputs.
    rng = np.random.default_rng([settings.simulate_seed, 1])
    scheme = "monte_carlo" if settings.sampling == "monte_carlo" else "latin_hypercube"
    p = unit_points(scheme, len(x), 1 if model.gives_classes else len(model.targets), rng).T
    if model.gives_classes:
        predicted = model.predict(x)
        drawn = (predicted.cumsum(axis=1)[:, :-1] < p).sum(axis=1)
        return predicted, np.where(np.isnan(predicted), np.nan, np.eye(len(model.targets))[drawn])
    predicted, lower, upper, _ = model.assess(x, np.abs(2 * p - 1))
    return predicted, np.where(is_yes_no, np.heaviside(predicted - p, 0), np.where(p < 0.5, lower, upper))


def _of_outcomes(expression: Expression, predictions: range) -> Expression | None:
    """With the outcomes in place of the predictions, which are the columns before them.

    None if it reads no prediction, if it names an outcome or a probability, or if a range runs from inputs to
    predictions.
    """
    parts = [part for template in (expression.row, *expression.totals) for part in template.parts]
    places = [part for part in parts if isinstance(part, Place) and part.kind != "total"]
    results = [place for place in places if place.last >= predictions.start]
    if not results or not all(place.first in predictions and place.last in predictions for place in results):
        return None

    def moved(piece: Piece) -> Piece | Place:
        if isinstance(piece, Place) and piece.kind != "total" and piece.first in predictions:
            return Place(piece.kind, piece.first + len(predictions), piece.last + len(predictions))
        return piece

    row, *totals = (
        Template(tuple(map(moved, template.parts)), tuple(map(moved, template.steps)), template.array)
        for template in (expression.row, *expression.totals)
    )
    columns = {at + len(predictions) if at in predictions else at for at in expression.columns}
    return replace(expression, row=row, totals=tuple(totals), columns=columns)


def read_expression(inputs: Sequence[Variable], targets: Sequence[Variable], settings: Settings) -> Expression | None:
    if not settings.expression:
        return None
    no_rows = np.empty((0, len(targets)))
    return parse_for(settings.expression, inputs, result_columns(targets, no_rows, no_rows))
