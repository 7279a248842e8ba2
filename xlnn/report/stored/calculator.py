"""The what-if calculator: a cell for each input, and the prediction in formulas that Excel 2016 computes."""

from collections.abc import Sequence

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.dataset import UNKNOWN
from xlnn.export.equation import equation_lines
from xlnn.model import Model
from xlnn.report.render.blocks import Block, Column, Formula, Sheet, Stack, Table, Text
from xlnn.report.render.looks import GENERAL
from xlnn.report.stored.answer import answer, formats_of
from xlnn.report.stored.entries import (
    VALUE_HEADINGS,
    WIDEST_LABEL,
    WIDTH,
    Cells,
    category_entry,
    level_table,
    number_entry,
)
from xlnn.report.stored.heat_map import COLOURS
from xlnn.report.stored.profiler import Calculator, profiler
from xlnn.report.stored.workings import workings

_MOST_WEIGHTS_TO_READ = 200
_MOST_CLASSES_ON_TOP = 6
"""More would push the inputs off the first screen, so they stand under the inputs."""
_VALUE = VALUE_HEADINGS.index("Value") + 1
"""A column of the table of values."""


def calculator_sheet(
    model: Model, model_name: str, example_row: Floats, weights: Sequence[Table], edited: str, said: Sequence[Text] = ()
) -> Sheet:
    """`example_row` is as in a Dataset. `weights` are the stored model's tables, which the formulas multiply by, and
    `edited` is the formula that says whether they were changed."""
    coding = model.coding
    row = np.array(example_row, dtype=float).ravel()
    row[[item.kind == "category" and value == UNKNOWN for item, value in zip(coding.inputs, row, strict=True)]] = np.nan
    # The tables come before their cells, which refer to them.
    form, values = Table([], "Inputs"), Table([], "Values")
    levels = level_table(coding.inputs)
    starts = np.cumsum([0, *(len(item.levels) for item in coding.inputs)]).tolist()
    entries = []
    for at, (item, value) in enumerate(zip(coding.inputs, row.tolist(), strict=True)):
        columns = range(1, len(VALUE_HEADINGS) + 1)
        cells = Cells(form.ref(1, at), *(values.ref(column, at) for column in columns))
        if item.kind == "category":
            last = max(starts[at], starts[at + 1] - 1)
            spans = [levels.span(starts[at], column, last, column) for column in range(len(levels.columns))]
            entries.append(category_entry(coding, item, value, cells, spans))
        else:
            entries.append(number_entry(coding, item, value, cells))
    names = [item.name for item in coding.inputs]
    longest = max([WIDTH - 4, *(len(level) for item in coding.inputs for level in item.levels)])
    form.columns = [
        Column("Input", names, style="label"),
        Column("Value", [entry.cell for entry in entries], GENERAL, "input", width=min(WIDEST_LABEL, longest + 4)),
        Column("In the training rows", [entry.trained for entry in entries], style="muted", width=WIDTH),
        Column("Note", [entry.note for entry in entries], width=WIDTH),
    ]
    read = zip(VALUE_HEADINGS, zip(*(e.values for e in entries), strict=True), strict=True)
    values.columns = [Column("Input", names, style="label"), *(Column(title, its, GENERAL) for title, its in read)]

    filled = np.array([cell.value for cell in values.columns[_VALUE].values if isinstance(cell, Formula)], dtype=float)
    work = workings(model, row, filled, values, weights)
    result = answer(model, row, values, work, edited)
    profile = profiler(model, row, Calculator(form, values, result.outputs, work, formats_of(model)))
    top: list[Block] = [result.prediction, *said, form, *profile.choice]
    rules, goal = list(profile.rules), "B7"
    if classes := result.probabilities:
        top = [result.prediction, *said, *profile.choice, form]
        top.insert(1 if classes.length <= _MOST_CLASSES_ON_TOP else len(top), classes)
        rules.append((classes.ref(1), COLOURS))
        goal = "a class's probability"
    many = f"={model_name}_PREDICT(range)" + (f" or ={model_name}_PROBABILITY(range)" if model.classes else "")
    about = (
        "The yellow cells start from typical values. All of this takes only ordinary formulas, which start in column "
        f"AA, so Goal Seek and Solver work on {goal}. For many rows at once, put them under the inputs' names on a "
        f"sheet of your own, and use {many}. That needs Excel 365 or 2024."
    )
    return Sheet(
        f"{model_name}_Formula",
        "What-if calculator",
        [*top, *profile.blocks, Text(about, "note")],
        details=_equation(model, model_name),
        chart_data=[values, *([levels] if starts[-1] else []), Stack(work.tables), *profile.workings],
        rules=rules,
    )


def _equation(model: Model, model_name: str) -> list[Block]:
    if max(model.size, len(model.coding.features)) > _MOST_WEIGHTS_TO_READ:
        words = (
            f"With {model.size:,} weights, the equation is too long to read. The weights are on {model_name}_Stored."
        )
        return [Text("The equation", "section"), Text(words, "note")]
    words = (
        "Each x is a coded input and each h a neuron. Numbers are rounded here to seven digits, and not in the cells."
    )
    if any(item.kind == "date" for item in model.coding.inputs):
        words += " A date is its day count from 1900."
    return [Text("The equation", "section"), Text(words, "note"), *map(Text, equation_lines(model))]
