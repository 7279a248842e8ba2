"""The table of synthetic rows, with the expression as a live formula, and the highest and the lowest rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlnn.analysis.expression.cells import CellError, Value
from xlnn.analysis.expression.parsed import Place
from xlnn.analysis.simulation.columns import ResultColumn, as_cells
from xlnn.analysis.simulation.run import Computed, Simulation
from xlnn.arrays import Floats
from xlnn.data.dataset import Variable
from xlnn.output_kind import Classes
from xlnn.reading.labels import quoted
from xlnn.report.render.blocks import Cell, Column, Error, Formula, Plain, Table
from xlnn.report.render.layout import plain
from xlnn.report.render.looks import GENERAL, PERCENT, amount_format
from xlnn.report.results.blocks.frequency import Sample

_EXTREMES = 5
EXPRESSION_LABELS = ("Expression value", "With error")
"""Of the expression's series. They are not the columns' own headings, so that a look-up of those finds the columns."""


class SyntheticRows(NamedTuple):
    table: Table
    totals: list[Table]
    """The parts of the expression that are the same in every row."""
    expression: list[Sample]
    extremes: Table


def synthetic_rows(simulation: Simulation) -> SyntheticRows:
    columns = [
        _input_column(variable, values) for variable, values in zip(simulation.inputs, simulation.x.T, strict=True)
    ]
    columns += [_result_column(result, simulation.classes) for result in simulation.results]
    rows = Table(columns, "Synthetic rows")
    totals, expression = [], []
    for computed, label in zip(simulation.computed, EXPRESSION_LABELS, strict=False):
        totals.append(Table([], f"Parts of the {computed.heading.lower()} that are the same in every row"))
        columns.append(_expression_column(computed, rows, totals[-1]))
        if (numbers := computed.numbers) is not None:
            expression.append(Sample(label, numbers[np.isfinite(numbers)]))
        elif computed.result.left_because:
            expression.append(Sample(label, rows.ref(len(columns) - 1)))
    totals = [table for table in totals if table.columns]
    return SyntheticRows(rows, totals, expression, _extremes_table(simulation, columns))


def _result_column(result: ResultColumn, classes: Classes | None) -> Column:
    heading, variable, values = result
    if variable.kind == "category":
        return Column(heading, as_cells(variable, values), GENERAL, gap=None)
    return Column(heading, values, PERCENT if classes else amount_format(variable, values), gap=None)


def _input_column(variable: Variable, values: Floats) -> Column:
    as_is = variable.kind in ("number", "date")
    # Whole numbers may be years or codes, which take no thousands mark.
    looks = amount_format(variable, values) if variable.kind == "date" or (values % 1 > 0).any() else GENERAL
    return Column(variable.name, values if as_is else as_cells(variable, values), looks, gap=None)


def _expression_column(computed: Computed, rows: Table, totals: Table) -> Column:
    """Also fills `totals`, which the column's formula reads."""
    (heading, expression, result), count, numbers = computed, rows.length, computed.numbers

    def address(place: Place) -> str:
        if place.kind == "total":
            return totals.ref(1, place.first)
        if place.kind == "all":
            return rows.span(0, place.first, count - 1, place.last)
        return ":".join(rows.same_row(at) for at in sorted({place.first, place.last}))

    def named(place: Place) -> str:
        if place.kind == "total":
            return expression.totals[place.first].fill(named)
        return ":".join(f"[{expression.headings[at]}]" for at in sorted({place.first, place.last}))

    if expression.totals:
        saved = _saved(result.totals, len(expression.totals))
        cells = [
            Formula(part.fill(address), value, part.array) for part, value in zip(expression.totals, saved, strict=True)
        ]
        labels = [part.fill(named).replace("_xlfn.", "") for part in expression.totals]
        totals.columns, totals.headings = [Column("", labels, style="label"), Column("", cells, GENERAL)], False
    formula, values = expression.row.fill(address), _saved(result.values, count)
    looks = GENERAL if numbers is None else amount_format(Variable(heading), numbers)
    column = Column(heading, values, looks, align="right")
    if expression.row.array:
        return replace(column, values=[Formula(formula, value, array=True) for value in values])
    return replace(column, formula=formula)


def _saved(values: Sequence[Value], count: int) -> list[Plain]:
    return [Error(value) if isinstance(value, CellError) else value for value in values] or [None] * count


def _extremes_table(simulation: Simulation, columns: Sequence[Column]) -> Table:
    """The rows with the highest and the lowest result, turned on their side. `columns` are the synthetic rows."""
    inputs, targets = simulation.inputs, simulation.targets
    if classes := simulation.classes:
        by = f"the probability of {quoted(classes.names[classes.of_interest])}"
        ranked = simulation.predicted[:, classes.of_interest]
        # The probabilities follow the prediction and the outcome.
        labels = {len(inputs) + 2 + classes.of_interest: "Probability", len(inputs): f"Predicted {targets[0].name}"}
    else:
        labels = {at: f"Predicted {item.name}" for at, item in reversed(list(enumerate(targets, len(inputs))))}
        by, ranked = labels[len(inputs)], simulation.predicted[:, 0]
    if simulation.computed and (numbers := simulation.computed[0].numbers) is not None:
        labels = {len(inputs) + len(simulation.results): EXPRESSION_LABELS[0]} | labels
        by, ranked = "the expression", numbers
    labels |= {at: item.name for at, item in enumerate(inputs)}
    order = np.argsort(ranked, kind="stable")[: np.isfinite(ranked).sum()]
    made = [Column("Column", list(labels.values()), style="label")]
    for end, rows in (("Highest", order[::-1]), ("Lowest", order)):
        for place, row in enumerate(rows[:_EXTREMES].tolist(), 1):
            cells = [Cell(plain(columns[at].values[row]), columns[at].format) for at in labels]
            made.append(Column(f"{end} {place}", cells, align="right", gap=None))
    return Table(made, f"The highest and the lowest rows, by {by}")
