"""The what-if calculator: a cell for each input, and the prediction in formulas that Excel 2016 computes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn import limits
from xlnn.arrays import Floats
from xlnn.data.coding import Coding, Input, Target
from xlnn.data.dataset import UNKNOWN
from xlnn.export.equation import DATE_SHIFT, array_constant, equation_lines, in_full, rounded
from xlnn.export.reading import DASHES, ERROR_WORDS, GAP_WORDS, takes_gap_words
from xlnn.model import Model
from xlnn.reading.dates import date_text
from xlnn.reading.labels import counted
from xlnn.report.render.blocks import Block, Cell, Column, Error, Formula, Options, Plain, Sheet, Stack, Table, Text
from xlnn.report.render.looks import GENERAL, date_format, number_format
from xlnn.report.stored.workings import workings

_MOST_WEIGHTS_TO_READ = 200
_WIDEST_LABEL = 44
_GAP, _VALUE, _REFUSED, _READ = range(1, 5)
"""The columns of the table of values."""


class _Entry(NamedTuple):
    """One input: its cell, what is said beside it, and its row in the table of values."""

    cell: Cell
    trained: str
    note: Formula
    values: list[Plain | Formula]


def typical_row(model: Model, x: Floats) -> Floats:
    """Of the rows `x`, as in a Dataset: each category's commonest level, and each number's middle value, rounded."""
    row = np.full(x.shape[1], np.nan)
    for at, item in enumerate(model.coding.inputs):
        if len(known := x[:, at][~np.isnan(x[:, at])]):
            decimals = max(0, 3 - math.floor(math.log10(np.ptp(known) or 1e-12)))
            middle = np.clip(round(float(np.quantile(known, 0.5, method="lower")), decimals), known.min(), known.max())
            row[at] = np.bincount(known.astype(np.intp)).argmax() if item.kind == "category" else middle
    return row


def calculator_sheet(model: Model, prefix: str, example_row: Floats, weights: Sequence[Table]) -> Sheet:
    """`example_row` is as in a Dataset. `weights` are the stored model's tables, which the formulas multiply by."""
    coding = model.coding
    row = np.array(example_row, dtype=float).ravel()
    row[[item.kind == "category" and value == UNKNOWN for item, value in zip(coding.inputs, row, strict=True)]] = np.nan
    # The tables come before their cells, which refer to them.
    form, values = Table([], "Inputs"), Table([], "Values")
    levels = Table(
        [
            Column("Level", [level for item in coding.inputs for level in item.levels]),
            Column("Number", [int(number) for item in coding.inputs for number in item.numbers], GENERAL),
        ],
        "Levels",
    )
    starts = np.cumsum([0, *(len(item.levels) for item in coding.inputs)]).tolist()
    entries = []
    for at, (item, value) in enumerate(zip(coding.inputs, row.tolist(), strict=True)):
        cells = [form.span(at, 1, at, 1), *(values.span(at, column, at, column) for column in range(1, _READ + 1))]
        if item.kind == "category":
            spans = [levels.span(starts[at], column, max(starts[at], starts[at + 1] - 1), column) for column in (0, 1)]
            entries.append(_category(coding, item, value, cells, *spans))
        else:
            entries.append(_number(coding, item, value, cells))
    names = [item.name for item in coding.inputs]
    longest = max([18, *(len(level) for item in coding.inputs for level in item.levels)])
    form.columns = [
        Column("Input", names, style="label"),
        Column("Value", [entry.cell for entry in entries], GENERAL, "input", width=min(_WIDEST_LABEL, longest + 4)),
        Column("In the training rows", [entry.trained for entry in entries], style="muted"),
        Column("Note", [entry.note for entry in entries], width=42),
    ]
    read = zip(("Gap", "Value", "Refused", "As read"), zip(*(e.values for e in entries), strict=True), strict=True)
    values.columns = [Column("Input", names, style="label"), *(Column(title, its, GENERAL) for title, its in read)]

    filled = np.array([cell.value for cell in values.columns[_VALUE].values if isinstance(cell, Formula)], dtype=float)
    work = workings(model, row, filled, values, weights)
    intro = (
        "The yellow cells start from typical values. Change them, and the prediction follows. It takes only "
        f"ordinary formulas, which start in column AA. For many rows at once, use ={prefix}_PREDICT(range)."
    )
    return Sheet(
        f"{prefix}_Formula",
        "What-if calculator",
        [Text(intro), _prediction(model, row, values, work.shares), form, *_equation(model, prefix)],
        chart_data=[values, *([levels] if starts[-1] else []), Stack(work.tables)],
    )


def _prediction(model: Model, row: Floats, values: Table, shares: Table) -> Table:
    cells = []
    for at, (target, value) in enumerate(zip(model.targets, model.predict(row[None])[0].tolist(), strict=True), 1):
        total = f"{in_full(target.center)}+{in_full(target.scale)}*SUM({shares.ref(at)})"
        formula = Formula(f"IF(SUM({values.ref(_REFUSED)})>0,NA(),{total})", value if value == value else Error("#N/A"))
        shown = _format(target)
        if target.kind == "date":
            formula = replace(formula, text=f"{formula.text}-{DATE_SHIFT}")
        cells.append(Cell(formula, shown))
    labels = [f"Prediction: {target.name}" for target in model.targets]
    width = min(_WIDEST_LABEL, 1.4 * max(map(len, labels)) + 2)
    return Table(
        [Column("", labels, style="answer", width=width), Column("", cells, style="answer", align="left")],
        headings=False,
    )


def _format(target: Target) -> str:
    """Four digits of a typical prediction, which is seldom a whole number even if this one is."""
    typical = np.nextafter(max(abs(target.center), target.scale), math.inf)
    return (
        date_format(target.center - 4 * target.scale)
        if target.kind == "date"
        else number_format([typical], target.scale)
    )


def _number(coding: Coding, item: Input, value: float, cells: Sequence[str]) -> _Entry:
    typed, gap, filled, refused, read = cells
    missing = math.isnan(value)
    words = array_constant(["", *ERROR_WORDS, *GAP_WORDS, *DASHES * (coding.dash == "missing")])
    number = f"{typed}+{DATE_SHIFT if item.kind == 'date' else 0}"
    if item.kind == "boolean":
        # In an Excel of another language, the drop-down's TRUE is text.
        number = f'IF(LOWER({typed})="true",1,IF(LOWER({typed})="false",0,{number}))'
    if coding.dash == "zero":
        number = f"IF(OR(TRIM({typed})={array_constant(DASHES)}),0,{number})"
    outside = f"OR({filled}<{in_full(item.low)},{filled}>{in_full(item.high)})"
    notes = [
        (f"{gap}=1", missing, "Empty: the training median is used" if coding.fills_gaps else "Give a value"),
        (f"{refused}=1", False, "Give a date" if item.kind == "date" else "Give a number"),
        (outside, value < item.low or value > item.high, "Outside the training range"),
    ]
    values: list[Plain | Formula] = [
        Formula(f"IFERROR(IF(OR(LOWER(TRIM({typed}))={words}),1,0),1)", int(missing)),
        Formula(f"IF(ISNUMBER({read}),{read},{in_full(item.fill)})", item.fill if missing else value),
        _refusal(coding, gap, f"IF(ISNUMBER({read}),IF(ABS({read})>{in_full(limits.NUMBER)},1,0),1)", missing),
        Formula(f'IF({gap}=1,"",IFERROR({number},""))', "" if missing else value),
    ]
    if item.kind == "boolean":
        check: Options = {"validate": "list", "source": ["TRUE", "FALSE"]}
        cell = Cell(None if missing else bool(value) if value in (0, 1) else value, GENERAL, "input", check)
        return _Entry(cell, "TRUE or FALSE", _note(notes), values)
    wanted = "a date" if item.kind == "date" else "a number"
    bounds = {"criteria": "between", "minimum": -limits.NUMBER, "maximum": limits.NUMBER}
    check = {"validate": "decimal", **bounds, "error_message": f"Give {wanted}, or leave the cell empty."}
    shown = date_text if item.kind == "date" else rounded
    cell = Cell(None if missing else value, date_format(item.low) if item.kind == "date" else GENERAL, "input", check)
    return _Entry(cell, f"{shown(item.low)} to {shown(item.high)}", _note(notes), values)


def _category(coding: Coding, item: Input, value: float, cells: Sequence[str], levels: str, numbers: str) -> _Entry:
    typed, gap, filled, refused, read = cells
    missing = math.isnan(value)
    number = 0 if missing else int(item.numbers[int(value)])
    # As read, a level is its number plus 1, and 0 is none. MATCH would take * and ? for wildcards.
    exact, trimmed = (
        f"SUMPRODUCT(MAX(EXACT({key.format(levels)},{key.format(typed)})*({numbers}+1)))"
        for key in ("LOWER({})", "LOWER(TRIM({}))")
    )
    match = f"IFERROR(IF({exact}>0,{exact},{trimmed}),0)" if item.levels else "0"
    words = array_constant(["", *ERROR_WORDS, *GAP_WORDS * takes_gap_words(item)])
    notes = [
        (f"{gap}=1", missing, "Empty: scored as a gap" if coding.fills_gaps else "Choose a level"),
        (f"{refused}=1", False, "Choose a level from the list"),
        (f"{filled}=0", number == 0, "Not in training: scored as the average level"),
    ]
    values: list[Plain | Formula] = [
        Formula(f"IF({read}>0,0,IFERROR(IF(OR(LOWER(TRIM({typed}))={words}),1,0),1))", int(missing)),
        Formula(f"IF({gap}=1,{in_full(item.fill)},MAX(0,{read}-1))", item.fill if missing else number),
        _refusal(coding, gap, "0" if coding.averages_unknown else f"IF({read}=0,1,0)", missing),
        Formula(match, 0 if missing else number + 1),
    ]
    check = {"validate": "list", "source": f"={levels}", "show_error": not coding.averages_unknown}
    # In a cell formatted as text, a chosen 007 or =1+1 stays as it is.
    cell = Cell(None if missing else item.levels[int(value)], "@", "input", check if item.levels else None)
    return _Entry(cell, counted(sum(number > 0 for number in item.numbers), "level"), _note(notes), values)


def _refusal(coding: Coding, gap: str, otherwise: str, missing: bool) -> Formula:
    return Formula(f"IF({gap}=1,{int(not coding.fills_gaps)},{otherwise})", int(missing and not coding.fills_gaps))


def _note(cases: Sequence[tuple[str, bool, str]]) -> Formula:
    """The words of the first case whose condition holds. Each case says whether it holds for the example."""
    text = "".join(f'IF({condition},"{words}",' for condition, _, words in cases) + '""' + ")" * len(cases)
    return Formula(text, next((words for _, holds, words in cases if holds), ""))


def _equation(model: Model, prefix: str) -> list[Block]:
    count = sum(layer.weights.size + layer.bias.size for member in model.members for layer in member.network)
    if max(count, len(model.coding.features)) > _MOST_WEIGHTS_TO_READ:
        words = f"With {count:,} weights, the equation is too long to read. The weights are on {prefix}_Stored."
        return [Text("The equation", "section"), Text(words, "note")]
    words = (
        "Each x is a coded input and each h a neuron. Numbers are rounded here to seven digits, and not in the cells."
    )
    if any(item.kind == "date" for item in model.coding.inputs):
        words += " A date is its day count from 1900."
    return [Text("The equation", "section"), Text(words, "note"), *map(Text, equation_lines(model))]
