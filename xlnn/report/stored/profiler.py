"""The calculator's profiler: beside each input a chart of the prediction as that input moves, and a heat map."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.coding import Input
from xlnn.export.equation import DATE_SHIFT, in_full
from xlnn.model import Model
from xlnn.reading.labels import listed
from xlnn.report.render.blocks import Block, Cell, Column, Formula, Options, Plain, Series, Stack, Table, Text
from xlnn.report.render.cell_charts import ChartCell, SmallChart
from xlnn.report.render.layout import plain
from xlnn.report.render.looks import DATE, GENERAL, is_date, round_span
from xlnn.report.stored.entries import VALUE_HEADINGS, WIDTH, note
from xlnn.report.stored.heat_map import COLOURS, HeatMap, choice, chosen
from xlnn.report.stored.probes import HEADINGS, MOST_WEIGHTS, Shown, TooLarge, add_predictions, check_size
from xlnn.report.stored.steps import STEPS, Steps, first_shown, steps_of, trained_levels
from xlnn.report.stored.workings import Workings

MOST_CHARTS = 12
_FILLED = VALUE_HEADINGS.index("Value") + 1
_HEIGHT_AXIS = {"visible": False, "min": -0.12, "max": 1.12, "crossing": "min", "major_gridlines": {"visible": False}}
_FLAT = 1e-4
"""A share of the target's scale. The charts reach at least this far, so that rounding draws no curve."""
_UNSEEN = -9
"""A height that is off the chart."""
_LABELS_ROOM = 48
"""The characters that fit under a chart."""


class Calculator(NamedTuple):
    """What the profiler builds on."""

    form: Table
    values: Table
    outputs: str
    """The ref of a column with each target's prediction."""
    work: Workings
    formats: list[str]
    """Of each target."""


class Profile(NamedTuple):
    blocks: list[Block]
    """What stands under the inputs."""
    choice: Sequence[Table] = ()
    """The drop-down of the output or class to show, if there are several."""
    workings: Sequence[Block] = ()
    rules: Sequence[tuple[str, Options]] = ()


def profiler(model: Model, row: Floats, calculator: Calculator) -> Profile:
    """Adds the charts to the calculator's form. `row` is what its cells start with."""
    try:
        check_size(model)
        return _profile(model, row, calculator)
    except TooLarge:
        words = (
            f"The charts and the heat map are left out, because this model of {model.size:,} weights is too large for "
            f"them. To get them, set max_weights to {min(MOST_WEIGHTS, model.size // 2):,} and train again, or use "
            "fewer neurons, inputs or outputs."
        )
        return Profile([Text(words, "note")])


def _profile(model: Model, row: Floats, calculator: Calculator) -> Profile:
    inputs, steps, target = model.coding.inputs, steps_of(model, row), first_shown(model, row)
    moving = [at for at, its in enumerate(steps) if len(its.values) > 1]
    moving.sort(key=lambda at: -round(steps[at].swing / model.targets[target].scale, 9))
    if not moving:
        return Profile([])
    cells: list[Sequence[Plain | Formula]] = []
    x: list[Floats] = []
    curves = {}
    for at in sorted(moving[:MOST_CHARTS]):
        curves[at] = range(len(x), len(x) + len(steps[at].values))
        for step, value in enumerate(steps[at].values, 1):
            cells.append((at + 1, step, 0, 0))
            x.append(np.where(np.arange(len(row)) == at, value, row))
    on_curves, heat = len(x), None
    if len(moving) > 1:
        down, across = sorted(moving[:2], key=lambda at: -len(steps[at].values))
        heat = HeatMap([item.name for item in inputs], steps, down, across)
        its_cells, its_rows = heat.probes(row)
        cells, x = [*cells, *its_cells], [*x, *its_rows]
    probes = Table([Column(name, [its[at] for its in cells], GENERAL) for at, name in enumerate(HEADINGS)], "Probes")
    at_steps = np.column_stack([np.append(its.values, [np.nan] * (STEPS - len(its.values))) for its in steps])

    # With several targets, the format is that of the one with the most decimals.
    looks = max(calculator.formats, key=lambda its: (not is_date(its), len(its)))
    asked, output = _output(model, row, target, calculator.outputs, looks)
    shown, now = Shown(target, output.ref(1, 0), output.ref(3)), _cell(output, 2, 0)
    prediction, constants = add_predictions(model, probes, np.array(x), at_steps, calculator.work, shown)
    predicted = np.where(model.coding.refuses(row[None]).any(), np.nan, model.predict(np.array(x))[:, target])
    formula = f"IF(ISERROR({now.text}),NA(),{prediction})"
    probes.columns = [*probes.columns, Column("Prediction", predicted, looks, formula=formula)]
    last = len(probes.columns) - 1

    plots = _add_charts(model, calculator, steps, probes, curves, now)
    blocks: list[Block] = [Text(_about(model, len(moving)), "note")]
    workings: list[Block] = [Stack([output, *plots]), probes]
    rules = []
    if heat:
        table = heat.table([_cell(probes, last, at) for at in range(on_curves, len(x))], looks)
        blocks += [heat.choices, table]
        workings.append(Stack(heat.workings))
        rules.append((table.span(1, 1, table.length - 1, len(table.columns) - 1), COLOURS))
    return Profile(blocks, asked, [*workings, Stack(constants)], rules)


def _cell(table: Table, column: int, row: int) -> Formula:
    """A formula that repeats that cell."""
    return Formula(table.ref(column, row), plain(table.columns[column].values[row]))


def _output(model: Model, row: Floats, target: int, outputs: str, looks: str) -> tuple[list[Table], Table]:
    """The drop-down of the targets, if there are several, and a table with the chosen one's number and prediction."""
    names = [item.levels[0] if model.gives_classes else item.name for item in model.targets]
    table = Table([], "The output to show")
    listed_names = table.span(0, 0, len(names) - 1, 0)
    asked, number, is_unknown = [], "1", f"{table.ref(1, 0)}=0"
    if len(names) > 1:
        label = "Class in the charts" if model.gives_classes else "Output to show"
        asked.append(Table.of_facts(None, {label: choice(names, listed_names, target)}))
        advice = note([(is_unknown, False, "Choose one from the list")])
        asked[0].columns = [*asked[0].columns, Column("", [advice], style="help", width=1)]
        number = chosen(listed_names, asked[0].ref(1, 0))
    value = float(model.predict(row[None])[0, target])
    now = Formula(f"IF({is_unknown},NA(),INDEX({outputs},{table.ref(1, 0)}))", value)
    picks = [Formula(f"IF({table.ref(1, 0)}={at + 1},1,0)", int(at == target)) for at in range(len(names))]
    table.columns = [
        Column("Output", names),
        Column("Chosen", [Formula(number, target + 1)], GENERAL),
        Column("Now", [now], looks),
        Column("Is chosen", picks, GENERAL),
    ]
    return asked, table


def _add_charts(
    model: Model, calculator: Calculator, steps: Sequence[Steps], probes: Table, curves: dict[int, range], now: Formula
) -> list[Table]:
    """`curves` are the probes of each charted input. The last column of `probes` has the predictions.

    Charts cannot share an axis that follows the cells, so they show heights from 0 to 1. Gives the tables for that.
    """
    last, count = len(probes.columns) - 1, sum(map(len, curves.values()))
    looks, scale = probes.columns[last].format, Table([], "Scale of the charts")
    shown = np.array([*probes.columns[last].values[:count], now.value], dtype=float)
    everything, low, reach = f"{probes.span(0, last, count - 1, last)},{now.text}", scale.ref(0, 0), scale.ref(1, 0)
    least = _FLAT * min(abs(item.scale) for item in model.targets)
    span = np.maximum(np.ptp(shown), least)
    scale.columns = [
        Column("Lowest", [Formula(f"MIN({everything})", shown.min())], looks),
        Column("Reach", [Formula(f"MAX(MAX({everything})-{low},{in_full(least)})", span)], GENERAL),
    ]
    *heights, height = ((shown - shown.min()) / span).tolist()
    formula = f"({probes.same_row(last)}-{low})/{reach}"
    probes.columns = [*probes.columns, Column("Height", heights, GENERAL, formula=formula)]
    mark = Formula(f"({now.text}-{low})/{reach}", height)

    tables, charts, ends = [scale], {}, {}
    for at, its in curves.items():
        predictions, curve = (probes.span(its[0], column, its[-1], column) for column in (last, last + 1))
        plot, charts[at] = _chart(
            model.coding.inputs[at], steps[at], curve, _cell(calculator.values, _FILLED, at), mark
        )
        tables.append(plot)
        ends[at] = [
            Formula(f'IFERROR({name}({predictions}),"")', "" if math.isnan(end) else end)
            for name, end in (("MIN", shown[its].min()), ("MAX", shown[its].max()))
        ]
    _add_to_form(calculator.form, charts, ends, looks, _subject(model))
    return tables


def _chart(item: Input, steps: Steps, curve: str, filled: Formula, mark: Formula) -> tuple[Table, SmallChart]:
    """With the table that it needs. `filled` is the input's value or level number, and `mark` the height there."""
    table = Table([], "Chart")
    x_axis: Options
    if item.kind in ("category", "boolean"):
        numbers = [item.numbers[int(value)] for value in steps.values] if item.levels else steps.values.tolist()
        marks = [
            Formula(f"IF({filled.text}={at:.0f},{mark.text},{_UNSEEN})", mark.value if at == filled.value else _UNSEEN)
            for at in numbers
        ]
        table.columns = [Column("Step", steps.labels, GENERAL), Column("Now", marks, GENERAL)]
        kind, look, now = "line", "dots", (table.ref(0), table.ref(1))
        x_axis = {"major_tick_mark": "none", "interval_unit": 1}
        if len(numbers) * (1 + max(len(str(label)) for label in steps.labels)) > _LABELS_ROOM:
            x_axis = {"major_tick_mark": "none", "label_position": "none"}
    else:
        looks = GENERAL
        x_axis = round_span(item.low, item.high, 5)
        if item.kind == "date":
            looks, filled = DATE, replace(filled, text=f"{filled.text}-{DATE_SHIFT}")
            # The ends are left open, since they would differ in a workbook that counts from 1904.
            x_axis = {"num_format": DATE, "major_unit": math.ceil((item.high - item.low) / 2)}
        table.columns = [
            Column("Step", steps.values, looks),
            Column("Now", [filled], "0.000"),
            Column("Height", [mark], GENERAL),
        ]
        kind, look, now = "scatter", "line", (table.ref(1), table.ref(2))
    series = [Series("Prediction", table.ref(0), curve, look), Series("Now", *now, "mark", 1)]
    title = f"The prediction as {item.name} moves"
    return table, SmallChart(kind, title, series, x_axis=x_axis, y_axis=_HEIGHT_AXIS, width=2 * (7 * WIDTH + 5))


def _add_to_form(
    form: Table, charts: dict[int, SmallChart], ends: dict[int, list[Formula]], looks: str | None, subject: str
) -> None:
    *columns, notes = form.columns
    rows = range(form.length)
    # A note cannot run on under a chart.
    notes.values = [
        Cell(its, style="wrapped") if at in charts and isinstance(its, Formula) else its
        for at, its in enumerate(notes.values)
    ]
    cells = [ChartCell(None, chart=charts[at]) if at in charts else None for at in rows]
    form.columns = [
        *columns,
        notes,
        Column("As this input moves", cells, width=WIDTH, align="indent"),
        Column("", [None] * form.length, width=WIDTH),
        *(
            Column(heading, [ends[at][end] if at in ends else None for at in rows], looks, width=WIDTH, align="right")
            for end, heading in enumerate((f"Lowest {subject}", f"Highest {subject}"))
        ),
    ]


def _subject(model: Model) -> str:
    return "probability" if model.classes else "prediction"


def _about(model: Model, moving: int) -> str:
    what = "the chosen class's probability" if model.gives_classes else f"the {_subject(model)}"
    words = [
        f"Each chart shows {what} as one input crosses its training range and the others stay as in the yellow "
        "cells. All charts have the same vertical scale. The orange mark is where you are now. "
        "The heat map names the levels that a chart has no room for."
    ]
    if moving > MOST_CHARTS:
        words.append(
            f"Only the {MOST_CHARTS} inputs that move a typical prediction most have a chart. "
            "The heat map takes any input."
        )
    if many := [item.name for item in model.coding.inputs if len(trained_levels(item)) > STEPS]:
        words.append(f"Only {STEPS} levels are shown of {listed(many)}, chosen to span the typical predictions.")
    return " ".join(words)
