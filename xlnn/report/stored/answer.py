"""The top of the calculator: the prediction with its interval, or the likeliest class and each one's probability.

The prediction is in B7. Users' formulas refer to it and to the inputs under it: do not move them.
"""

import math
from typing import NamedTuple

import numpy as np

from xlnn.analysis.scores import prediction_heading
from xlnn.arrays import Floats
from xlnn.export.equation import DATE_SHIFT, LEVEL, clipped, in_full
from xlnn.model import UNLIKE, Model
from xlnn.output_kind import Classes
from xlnn.report.render.blocks import Cell, Column, Error, Formula, Table
from xlnn.report.render.looks import GENERAL, PERCENT, date_format, number_format
from xlnn.report.stored.entries import VALUE_HEADINGS, WIDEST_LABEL, WIDTH, note
from xlnn.report.stored.workings import Workings

_TITLE = "Change the yellow cells, and the prediction follows"
_REFUSED, _TEXT = (VALUE_HEADINGS.index(heading) + 1 for heading in ("Refused", "As text"))
"""Columns of the table of values."""


class Answer(NamedTuple):
    prediction: Table
    probabilities: Table | None
    """Only for a model that gives classes."""

    @property
    def outputs(self) -> str:
        """The ref of a column with a number for each target."""
        return (self.probabilities or self.prediction).ref(1)


def answer(model: Model, row: Floats, values: Table, work: Workings, edited: str) -> Answer:
    """`values` has the inputs as they were read, and `edited` is the formula that says whether the weights changed."""
    table = Table([], _TITLE)
    empty = f"SUMPRODUCT(LEN({values.ref(_TEXT)}))=0"
    is_empty = bool(np.isnan(row).all())
    if work.reaches:
        *results, unlike = (its[0] for its in model.assess(row[None], LEVEL))
    else:
        results, unlike = [model.predict(row[None])[0]], False
    refused = f"OR({edited},{empty},SUM({values.ref(_REFUSED)})>0)"
    predicted, *bounds = _figures(model, np.where(is_empty, np.nan, results), work, refused)
    cases = [
        (edited, False, "The stored model was edited: undo that, or train again"),
        (empty, is_empty, "Give at least one value"),
        (f"ISERROR({table.ref(1, 0)})", math.isnan(results[0][0]), "See the notes beside the inputs"),
    ]
    if work.novelties:
        cases.append(
            (f"MAX({','.join(work.novelties)})>{UNLIKE}", bool(unlike), "Unlike the training rows, so less sure")
        )
    notes = Column("Note", [note(cases)], width=WIDTH)
    if classes := model.text_classes:
        probabilities = _probabilities(classes, predicted)
        likeliest = _likeliest(classes, probabilities, np.where(is_empty, np.nan, results[0]))
        table.columns = [_labels([model.targets[0].name]), *likeliest, notes]
        return Answer(table, probabilities)
    sides = zip((f"Lower {LEVEL:.0%}", f"Upper {LEVEL:.0%}"), bounds, strict=False)
    table.columns = [
        _labels([target.name for target in model.targets]),
        Column("Probability" if model.classes else "Value", predicted, style="answer", align="left"),
        *(Column(heading, cells, align="indent") for heading, cells in sides),
        notes,
    ]
    return Answer(table, None)


def formats_of(model: Model) -> list[str]:
    """For each target: four digits of a typical prediction, which is seldom a whole number even if this one is."""
    formats = []
    for target in model.targets:
        if model.classes:
            formats.append(PERCENT)
        elif target.kind == "date":
            formats.append(date_format(target.center - 4 * target.scale))
        else:
            typical = np.nextafter(max(abs(target.center), target.scale), math.inf)
            formats.append(number_format([typical], target.scale))
    return formats


def _figures(model: Model, results: Floats, work: Workings, refused: str) -> list[list[Cell]]:
    """The cells of the predictions, then those of any lower and upper bounds. `results` has a row for each of these."""
    columns: list[list[Cell]] = [[] for _ in results]
    for at, (target, looks) in enumerate(zip(model.targets, formats_of(model), strict=True)):
        scale, shift = in_full(target.scale), f"-{DATE_SHIFT}" if target.kind == "date" else ""
        predicted = clipped(f"{in_full(target.center)}+{scale}*{work.linked[at]}", target.low, target.high)
        texts = [predicted]
        if work.reaches:
            below, above = work.reaches[at]
            texts.append(clipped(f"{predicted}-{scale}*{below}", target.low, math.inf))
            texts.append(clipped(f"{predicted}+{scale}*{above}", -math.inf, target.high))
        for cells, text, result in zip(columns, texts, results[:, at].tolist(), strict=True):
            value = Error("#N/A") if math.isnan(result) else result
            cells.append(Cell(Formula(f"IF({refused},NA(),{text}{shift})", value), looks))
    return columns


def _labels(names: list[str]) -> Column:
    labels = list(map(prediction_heading, names))
    return Column("", labels, style="answer", width=min(WIDEST_LABEL, 1.4 * max(map(len, labels)) + 2))


def _probabilities(classes: Classes, cells: list[Cell]) -> Table:
    names = Column("Class", list(classes.values), GENERAL, "label", align="left")
    return Table([names, Column("Probability", cells, align="left")])


def _likeliest(classes: Classes, table: Table, probabilities: Floats) -> list[Column]:
    """The class and its probability, from the `table` of all classes."""
    position = int(classes.likeliest(probabilities[None])[0])
    highest = Formula(f"MAX({table.ref(1)})", Error("#N/A") if position < 0 else float(probabilities[position]))
    shown = Error("#N/A") if position < 0 else classes.values[position]
    name = Formula(f"INDEX({table.ref(0)},MATCH({highest.text},{table.ref(1)},0))", shown)
    return [
        Column("Likeliest class", [name], GENERAL, "answer", align="left"),
        Column("Its probability", [highest], PERCENT, align="indent"),
    ]
