"""The what-if calculator: a cell for each input, and the prediction in formulas that Excel 2016 computes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlnn import limits
from xlnn.arrays import Floats
from xlnn.data.coding import Coding, Input, Target
from xlnn.data.dataset import UNKNOWN
from xlnn.export.equation import (
    DATE_SHIFT,
    LEVEL,
    array_constant,
    clipped,
    equation_lines,
    in_full,
    output_name,
    rounded,
)
from xlnn.export.reading import DASHES, ERROR_WORDS, GAP_WORDS, averages_unknown, takes_gap_words
from xlnn.model import UNLIKE, Model
from xlnn.reading.dates import date_text
from xlnn.reading.labels import counted
from xlnn.report.render.blocks import Block, Cell, Column, Error, Formula, Options, Plain, Sheet, Stack, Table, Text
from xlnn.report.render.looks import GENERAL, date_format, number_format
from xlnn.report.stored.workings import Workings, workings

_MOST_WEIGHTS_TO_READ = 200
_WIDEST_LABEL = 44
_BOUND_WIDTH = 20
_GAP, _VALUE, _REFUSED, _READ, _NO_ROW = range(1, 6)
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
        Column("Note", [entry.note for entry in entries], width=_BOUND_WIDTH),
    ]
    read = zip(("Gap", "Value", "Refused", "As read"), zip(*(e.values for e in entries), strict=True), strict=True)
    values.columns = [Column("Input", names, style="label"), *(Column(title, its, GENERAL) for title, its in read)]

    filled = np.array([cell.value for cell in values.columns[_VALUE].values if isinstance(cell, Formula)], dtype=float)
    work = workings(model, row, filled, values, weights)
    about = (
        "The yellow cells start from typical values. The prediction takes only ordinary formulas, which start in "
        f"column AA. For many rows at once, use ={prefix}_PREDICT(range)."
    )
    return Sheet(
        f"{prefix}_Formula",
        "What-if calculator",
        [_prediction(model, row, form.ref(1), values, work), form, Text(about, "note"), *_equation(model, prefix)],
        chart_data=[values, *([levels] if starts[-1] else []), Stack(work.tables)],
    )


def _prediction(model: Model, row: Floats, typed: str, values: Table, work: Workings) -> Table:
    """A row for each target, from row 7. Users' formulas refer to these cells and to the inputs: do not move them."""
    table = Table([], "Change the yellow cells, and the prediction follows")
    empty = f"IFERROR(SUMPRODUCT(LEN(TRIM({typed})))=0,FALSE)"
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
            formula = Formula(
                f"IF(OR({values.ref(_NO_ROW, 0)}=1,SUM({values.ref(_REFUSED)})>0),NA(),{text}{shift})", value
            )
            cells.append(Cell(formula, _format(target)))
    values.columns = [*values.columns, Column("All empty", [Formula(f"IF({empty},1,0)", int(is_empty))], GENERAL)]
    notes = [
        (f"{values.ref(_NO_ROW, 0)}=1", is_empty, "Give at least one value"),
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
        Column("Note", [_note(notes)], width=36),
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
        *([(f"{read}=0", False, "A new group: scored as the average level")] if item.role == "group" else []),
        (f"{filled}=0", number == 0, "Not in training: scored as the average level"),
    ]
    values: list[Plain | Formula] = [
        Formula(f"IF({read}>0,0,IFERROR(IF(OR(LOWER(TRIM({typed}))={words}),1,0),1))", int(missing)),
        Formula(f"IF({gap}=1,{in_full(item.fill)},MAX(0,{read}-1))", item.fill if missing else number),
        _refusal(coding, gap, "0" if averages_unknown(coding, item) else f"IF({read}=0,1,0)", missing),
        Formula(match, 0 if missing else number + 1),
    ]
    check = {"validate": "list", "source": f"={levels}", "show_error": not averages_unknown(coding, item)}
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
