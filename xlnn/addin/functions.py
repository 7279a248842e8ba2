"""The worksheet functions. docs/functions.md describes them, and `signatures` declares them for VBA.

Each takes the calling cell and then what `Value2` gives for its arguments, and returns rows of cells.
"""

import re
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar

import numpy as np
import xlwings as xw

from xlnn.addin.models import explainer_of, fitted_to, model_for, model_name_for, ranking_of
from xlnn.addin.signatures import ERROR_MARK, FUNCTIONS
from xlnn.analysis.class_scores import ClassScores
from xlnn.analysis.scores import prediction_heading
from xlnn.arrays import Floats
from xlnn.data.dataset import PARTITIONS, Variable
from xlnn.data.new_rows import NewRows, read_cells
from xlnn.export.instead import no_interval, no_probability
from xlnn.hosts.live import excel
from xlnn.hosts.live.cells import ERROR_NUMBERS, as_date, as_rows, plain_cell
from xlnn.limits import SHEET_ROWS
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.reading.labels import cell_text, heading_key
from xlnn.report.render.cells_xml import DAYS_FROM_1900_TO_1904
from xlnn.report.results.blocks.summary import FIGURES
from xlnn.report.results.scores import LABELS
from xlnn.settings import DECLARED

Rows = list[list[object]]
Found = TypeVar("Found")

_NOT_AVAILABLE, _WRONG_VALUE, _WRONG_NUMBER, _WRONG_REFERENCE = (
    f"{ERROR_MARK}{ERROR_NUMBERS[error]}" for error in ("#N/A", "#VALUE!", "#NUM!", "#REF!")
)
_LEFT_OUT = -2147352572
"""What COM passes for an optional argument that the formula does not give."""
_OF_CLASSES = {FIGURES[key].name for key in ClassScores._fields}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class _Refused(Exception):
    """The whole result is the error or the sentence that this holds."""


def _worksheet_function(function: Callable[..., Rows]) -> Callable[..., Rows]:
    """Registers it with xlwings, with no conversion of the values, and turns bad input into an error value.

    xlwings fills in an argument named `caller` by itself, but never lets go of that cell, so Excel could not end.
    """

    @wraps(function)
    def guarded(origin: xw.Range, *arguments: object) -> Rows:
        try:
            return function(
                origin, *(None if type(given) is int and given == _LEFT_OUT else given for given in arguments)
            )
        except _Refused as refused:
            return [[refused.args[0]]]
        except Problem:
            return [[_WRONG_VALUE]]

    (declared,) = (item for item in FUNCTIONS if item.name == function.__name__)
    registered: Callable[..., Rows] = xw.ret("raw")(xw.func(guarded))
    registered = xw.arg("origin", xw.Range)(registered)
    for argument in declared.arguments:
        registered = xw.arg(argument.name, "raw")(registered)
    return registered


@_worksheet_function
def NN_PREDICT(origin: xw.Range, rows: object, model: object = None) -> Rows:
    return _predicted(origin, _found(model_for, origin, model), _cells(rows))


@_worksheet_function
def NN_INTERVAL(origin: xw.Range, rows: object, level: object = None, model: object = None) -> Rows:
    stored = _found(model_for, origin, model)
    if stored.gives_classes:
        raise _Refused(no_interval("NN_PROBABILITY"))
    level = DECLARED["interval_level"].default if level is None else level
    if not isinstance(level, float | int):
        raise _Refused(_WRONG_VALUE)
    if stored.intervals is None:
        raise _Refused(_NOT_AVAILABLE)
    if not stored.intervals.levels[0] <= level <= stored.intervals.levels[-1]:
        raise _Refused(_WRONG_NUMBER)
    new = _read(origin, stored, _cells(rows))
    bounds = np.stack(stored.interval(new.x, level), axis=2) - _shifts(origin, stored.targets)[:, None]
    headings = [f"{side}: {target.name}" for target in stored.targets for side in ("Lower", "Upper")]
    return _spilled(bounds.reshape(len(new.x), len(headings)), new, headings)


@_worksheet_function
def NN_PROBABILITY(origin: xw.Range, rows: object, class_name: object = None, model: object = None) -> Rows:
    stored = _found(model_for, origin, model)
    if (classes := stored.classes) is None:
        raise _Refused(no_probability("NN_INTERVAL"))
    wanted = list(range(len(classes.names)))
    if class_name not in (None, ""):
        wanted = [classes.position(cell) for row in _cells(class_name) for cell in row]
        if len(wanted) > 1 or wanted[0] < 0:
            raise _Refused(_WRONG_VALUE)
    new = _read(origin, stored, _cells(rows))
    return _spilled(classes.probabilities(stored.predict(new.x))[:, wanted], new, [classes.names[at] for at in wanted])


@_worksheet_function
def NN_EXPLAIN(origin: xw.Range, rows: object, model: object = None) -> Rows:
    stored, model_name = _found(model_for, origin, model), _found(model_name_for, origin, model)
    new, explainer = _read(origin, stored, _cells(rows)), explainer_of(stored, origin, model_name)
    parts = explainer.explain(new).parts
    parts[:, :, 0] -= _shifts(origin, stored.targets)[:, None]
    endings = [f": {name}" for name in explainer.shown] if len(stored.targets) > 1 else [""]
    headings = [heading + ending for ending in endings for heading in explainer.headings]
    return _spilled(np.hstack([parts[at] for at in explainer.shown.values()]), new, headings)


@_worksheet_function
def NN_SCORE(origin: xw.Range, metric: object, partition: object = None, model: object = None) -> Rows:
    label, parts = _one_of(metric, LABELS), PARTITIONS[::-1] if partition is None else [_one_of(partition, PARTITIONS)]
    model_name = _found(model_name_for, origin, model)

    def figure(part: str, label: str) -> object:
        # Adding 0 makes a value of the reference, and an error of n/a.
        value = excel.evaluate_beside(origin, f"{model_name}_{part.title()}_{label}+0")
        return value if isinstance(value, float) else _NOT_AVAILABLE

    for part in parts:
        if (value := figure(part, label)) != _NOT_AVAILABLE:
            return [[value]]
        of_amounts, of_classes = (figure(part, sign) != _NOT_AVAILABLE for sign in ("SSE", "LogLoss"))
        if of_amounts and not of_classes and label in _OF_CLASSES:
            return [[f"{label} is for classes, and this model predicts an amount. Use RMSE or R2."]]
        if of_classes and not of_amounts and label not in _OF_CLASSES:
            return [[f"{label} is for amounts, and this model predicts classes. Use Accuracy, AUC or LogLoss."]]
        if of_amounts or of_classes:
            break
    return [[_NOT_AVAILABLE]]


@_worksheet_function
def NN_IMPORTANCE(origin: xw.Range, model: object = None) -> Rows:
    stored, model_name = _found(model_for, origin, model), _found(model_name_for, origin, model)
    try:
        return [list(row) for row in ranking_of(stored, origin, model_name)]
    except Problem:
        return [[_NOT_AVAILABLE]]


@_worksheet_function
def NN_FIT(origin: xw.Range, known_y: object, known_x: object, new_x: object, effort: object = None) -> Rows:
    # As in TREND, known values in a row mean that each variable is a row.
    across = len(as_rows(known_y)) == 1
    y, x, new = (_turned(as_rows(given)) if across else as_rows(given) for given in (known_y, known_x, new_x))
    if len(y) != len(x):
        raise _Refused(_WRONG_REFERENCE)
    y = _cells(y)
    rows = _predicted(origin, fitted_to(y, _cells(x[: len(y)]), _name(effort)), _cells(new))
    return _turned(rows) if across else rows


@_worksheet_function
def NN_FORECAST(
    origin: xw.Range,
    target_dates: object,
    values: object,
    timeline: object,
    seasonality: object = None,
    data_completion: object = None,
) -> Rows:
    from xlnn.addin.forecast import forecast_cells

    return forecast_cells(_cells(target_dates), values, timeline, seasonality, data_completion, _is_1904(origin))


def _turned(rows: Rows) -> Rows:
    return [list(column) for column in zip(*rows, strict=True)]


def _found(look_up: Callable[[xw.Range, str | None], Found], origin: xw.Range, model: object) -> Found:
    wanted = _name(model)
    try:
        return look_up(origin, wanted)
    except Problem:
        raise _Refused(_WRONG_REFERENCE) from None


def _name(given: object) -> str | None:
    if not isinstance(given, str | None):
        raise _Refused(_WRONG_VALUE)
    return (given or "").strip() or None


def _one_of(given: object, choices: Sequence[str]) -> str:
    for choice in choices:
        if choice.casefold() == (_name(given) or "").casefold():
            return choice
    raise _Refused(_WRONG_VALUE)


def _cells(value: Any) -> Rows:
    """Whole columns, such as A:D, end at their last row that holds anything."""
    rows = as_rows(value)
    if len(rows) == SHEET_ROWS:
        empty = (None,) * len(rows[0])
        rows = rows[: next((end for end in range(len(rows), 1, -1) if tuple(rows[end - 1]) != empty), 1)]
    return [[cell if type(cell) is float else plain_cell(cell) for cell in row] for row in rows]


def _predicted(origin: xw.Range, model: Model, cells: Rows) -> Rows:
    new = _read(origin, model, cells)
    predicted = model.predict(new.x)
    if (classes := model.text_classes) is None:
        headings = [prediction_heading(target.name) for target in model.targets]
        return _spilled(predicted - _shifts(origin, model.targets), new, headings)
    shown = [*classes.values, _NOT_AVAILABLE]
    rows: Rows = [[shown[at]] for at in classes.likeliest(new.blanked(predicted)).tolist()]
    return [[prediction_heading(model.targets[0].name)], *rows] if new.heading_row else rows


def _read(origin: xw.Range, model: Model, cells: Rows) -> NewRows:
    """`Value2` gives a date as its day count. That will do, except in the 1904 system and as a level."""
    coding = model.coding
    new = read_cells(coding, cells)
    dated = {
        position
        for position, item in enumerate(coding.inputs)
        if item.kind == "date" or (item.levels and _ISO_DATE.match(item.levels[0]))
    }
    date1904 = bool(dated) and _is_1904(origin)
    if not date1904 and not any(coding.inputs[position].levels for position in dated):
        return new
    inputs = [coding.positions.get(heading_key(cell_text(cell))) for cell in cells[0]]
    for column, position in enumerate(inputs if new.heading_row else range(len(inputs))):
        for row in cells[new.heading_row :] if position in dated else ():
            if isinstance(day := row[column], float):
                row[column] = as_date(day, date1904)
    return read_cells(coding, cells)


def _is_1904(origin: xw.Range) -> bool:
    return bool(excel.evaluate_beside(origin, "YEAR(1)") == 1904)


def _shifts(origin: xw.Range, targets: Sequence[Variable]) -> Floats:
    """What each target's values in the model are ahead of those in the workbook, which may count days from 1904."""
    shifted = [target.kind == "date" and _is_1904(origin) for target in targets]
    return np.where(shifted, float(DAYS_FROM_1900_TO_1904), 0.0)


def _spilled(values: Floats, new: NewRows, headings: list[str]) -> Rows:
    """A row of results for each row of the argument, the heading row too."""
    rows: Rows = values.tolist()
    for row in np.flatnonzero(~np.isfinite(new.blanked(values)).all(axis=1)).tolist():
        rows[row] = [_NOT_AVAILABLE] * len(headings)
    return [list(headings), *rows] if new.heading_row else rows
