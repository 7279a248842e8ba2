"""The what-if calculator: a cell for each input, and the prediction in formulas that Excel 2016 computes."""

import math
from collections.abc import Sequence

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.coding import Target
from xlnn.data.dataset import UNKNOWN
from xlnn.export.equation import DATE_SHIFT, LEVEL, clipped, equation_lines, in_full, output_name
from xlnn.model import UNLIKE, Model
from xlnn.report.render.blocks import Block, Cell, Column, Error, Formula, Sheet, Stack, Table, Text
from xlnn.report.render.looks import GENERAL, date_format, number_format
from xlnn.report.stored.entries import VALUE_HEADINGS, Cells, category_entry, level_table, note, number_entry
from xlnn.report.stored.profiler import WIDTH, Calculator, profiler
from xlnn.report.stored.workings import Workings, workings

_MOST_WEIGHTS_TO_READ = 200
_WIDEST_LABEL = 44
_VALUE, _REFUSED, _TEXT = (VALUE_HEADINGS.index(heading) + 1 for heading in ("Value", "Refused", "As text"))
"""Columns of the table of values."""


def typical_row(model: Model, x: Floats) -> Floats:
    """Of the rows `x`, as in a Dataset: each category's commonest level, and each number's middle value, rounded."""
    row = np.full(x.shape[1], np.nan)
    for at, item in enumerate(model.coding.inputs):
        if len(known := x[:, at][~np.isnan(x[:, at])]):
            decimals = max(0, 3 - math.floor(math.log10(np.ptp(known) or 1e-12)))
            middle = np.clip(round(float(np.quantile(known, 0.5, method="lower")), decimals), known.min(), known.max())
            row[at] = np.bincount(known.astype(np.intp)).argmax() if item.kind == "category" else middle
    return row


def calculator_sheet(
    model: Model, model_name: str, example_row: Floats, weights: Sequence[Table], edited: str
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
        Column("Value", [entry.cell for entry in entries], GENERAL, "input", width=min(_WIDEST_LABEL, longest + 4)),
        Column("In the training rows", [entry.trained for entry in entries], style="muted", width=WIDTH),
        Column("Note", [entry.note for entry in entries], width=WIDTH),
    ]
    read = zip(VALUE_HEADINGS, zip(*(e.values for e in entries), strict=True), strict=True)
    values.columns = [Column("Input", names, style="label"), *(Column(title, its, GENERAL) for title, its in read)]

    filled = np.array([cell.value for cell in values.columns[_VALUE].values if isinstance(cell, Formula)], dtype=float)
    work = workings(model, row, filled, values, weights)
    prediction = _prediction(model, row, values, work, edited)
    formats = [_format(target) for target in model.targets]
    profile = profiler(model, row, Calculator(form, values, prediction, work, formats))
    about = (
        "The yellow cells start from typical values. All of this takes only ordinary formulas, which start in column "
        f"AA, so Goal Seek and Solver work on B7. For many rows at once, use ={model_name}_PREDICT(range)."
    )
    return Sheet(
        f"{model_name}_Formula",
        "What-if calculator",
        [prediction, form, *profile.blocks, Text(about, "note"), *_equation(model, model_name)],
        chart_data=[values, *([levels] if starts[-1] else []), Stack(work.tables), *profile.workings],
        rules=profile.rules,
    )


def _prediction(model: Model, row: Floats, values: Table, work: Workings, edited: str) -> Table:
    """A row for each target, from row 7. Users' formulas refer to these cells and to the inputs: do not move them."""
    table = Table([], "Change the yellow cells, and the prediction follows")
    empty = f"SUMPRODUCT(LEN({values.ref(_TEXT)}))=0"
    is_empty = bool(np.isnan(row).all())
    if work.reaches:
        *results, unlike = (its[0] for its in model.assess(row[None], LEVEL))
    else:
        results, unlike = [model.predict(row[None])[0]], False
    columns: list[list[Cell]] = [[] for _ in results]
    for at, target in enumerate(model.targets):
        scale, shift = in_full(target.scale), f"-{DATE_SHIFT}" if target.kind == "date" else ""
        predicted = clipped(f"{in_full(target.center)}+{scale}*{work.linked[at]}", target.low, target.high)
        texts = [predicted]
        if work.reaches:
            below, above = work.reaches[at]
            texts.append(clipped(f"{predicted}-{scale}*{below}", target.low, math.inf))
            texts.append(clipped(f"{predicted}+{scale}*{above}", -math.inf, target.high))
        for cells, text, result in zip(columns, texts, results, strict=True):
            value = Error("#N/A") if is_empty or math.isnan(result[at]) else float(result[at])
            formula = Formula(f"IF(OR({edited},{empty},SUM({values.ref(_REFUSED)})>0),NA(),{text}{shift})", value)
            cells.append(Cell(formula, _format(target)))
    notes = [
        (edited, False, "The stored model was edited: undo that, or train again"),
        (empty, is_empty, "Give at least one value"),
        (f"ISERROR({table.ref(1, 0)})", math.isnan(results[0][0]), "See the notes beside the inputs"),
    ]
    if work.novelties:
        notes.append(
            (f"MAX({','.join(work.novelties)})>{UNLIKE}", bool(unlike), "Unlike the training rows, so less sure")
        )
    labels = [f"Prediction: {output_name(target)}" for target in model.targets]
    bounds = zip((f"Lower {LEVEL:.0%}", f"Upper {LEVEL:.0%}"), columns[1:], strict=False)
    table.columns = [
        Column("", labels, style="answer", width=min(_WIDEST_LABEL, 1.4 * max(map(len, labels)) + 2)),
        Column("Value", columns[0], style="answer", align="left"),
        *(Column(heading, cells, align="indent") for heading, cells in bounds),
        Column("Note", [note(notes)], width=WIDTH),
    ]
    return table


def _format(target: Target) -> str:
    """Four digits of a typical prediction, which is seldom a whole number even if this one is."""
    typical = np.nextafter(max(abs(target.center), target.scale), math.inf)
    return (
        date_format(target.center - 4 * target.scale)
        if target.kind == "date"
        else number_format([typical], target.scale)
    )


def _equation(model: Model, model_name: str) -> list[Block]:
    count = sum(layer.weights.size + layer.bias.size for member in model.members for layer in member.network)
    if max(count, len(model.coding.features)) > _MOST_WEIGHTS_TO_READ:
        words = f"With {count:,} weights, the equation is too long to read. The weights are on {model_name}_Stored."
        return [Text("The equation", "section"), Text(words, "note")]
    words = (
        "Each x is a coded input and each h a neuron. Numbers are rounded here to seven digits, and not in the cells."
    )
    if any(item.kind == "date" for item in model.coding.inputs):
        words += " A date is its day count from 1900."
    return [Text("The equation", "section"), Text(words, "note"), *map(Text, equation_lines(model))]
