"""The simulation sheet: frequency charts, statistics, a check of the synthetic columns, and the synthetic rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlnn.analysis.expression.cells import CellError, Value
from xlnn.analysis.expression.parsed import Place
from xlnn.analysis.simulation.closeness import Closeness
from xlnn.analysis.simulation.run import Computed, Simulation, as_cells
from xlnn.analysis.six_sigma import limits_of
from xlnn.arrays import Floats
from xlnn.data.dataset import Variable
from xlnn.report.render.blocks import Beside, Block, Cell, Charts, Column, Error, Formula, Plain, Sheet, Table, Text
from xlnn.report.render.layout import plain
from xlnn.report.render.looks import GENERAL, amount_format, date_format, number_format
from xlnn.report.results.blocks.frequency import CHART_ROWS, Frequencies, Sample
from xlnn.report.results.blocks.six_sigma import Earlier, limit_cells
from xlnn.report.results.blocks.statistics import statistics_blocks
from xlnn.settings import Settings

_EXTREMES = 5
_LABELS = ("Expression value", "With error")
"""Of the expression's series. They are not the columns' own headings, so that a look-up of those finds the columns."""


def simulation_sheet(simulation: Simulation, settings: Settings, earlier: Earlier) -> Sheet:
    name = f"{settings.model}_Simulation"
    before = earlier(name)
    columns = [
        _input_column(variable, values) for variable, values in zip(simulation.inputs, simulation.x.T, strict=True)
    ]
    columns += [Column(heading, x, amount_format(target, x), gap=None) for heading, target, x in simulation.results]
    rows = Table(columns, "Synthetic rows")
    blocks: list[Block] = [Text(_introduction(simulation, settings), "note")]
    blocks += [Text(note, "warning") for note in simulation.notes]
    totals, expression = [], []
    for computed, label in zip(simulation.computed, _LABELS, strict=False):
        totals.append(Table([], f"Parts of the {computed.heading.lower()} that are the same in every row"))
        columns.append(_expression_column(computed, rows, totals[-1]))
        if (numbers := computed.numbers) is not None:
            expression.append(Sample(label, numbers[np.isfinite(numbers)]))
        elif computed.result.left_because:
            expression.append(Sample(label, rows.ref(len(columns) - 1)))

    chart_data: list[Table] = []
    for at, target in enumerate(simulation.targets):
        samples = _samples(simulation, at)
        statistics, percentiles = statistics_blocks(
            samples + expression, limit_cells(target.name, limits_of(settings), before)
        )
        chart_data.append(percentiles)
        # Excel's drop-downs hold 255 characters, which is too few for every pair of five series.
        charts = [(f"Frequency of {target.name}", samples + expression[:1], "Outcome and Predicted")]
        if expression and at == 0:
            charts.append(("Frequency of the expression", expression, " and ".join(one.label for one in expression)))
        for title, its_samples, start in charts:
            frequencies = Frequencies(its_samples)
            controls, chart, data = frequencies.steered(title, start)
            blocks.append(Beside([controls, Charts([chart], CHART_ROWS)]))
            chart_data += [*frequencies.chart_data, *data]
        blocks.append(statistics)
    blocks += [_extremes_table(simulation, columns), _closeness_table(simulation.closeness, simulation.inputs)]
    blocks += [*(table for table in totals if table.columns), rows]
    return Sheet(name, "Simulation", blocks, chart_data)


def _samples(simulation: Simulation, at: int) -> list[Sample]:
    """Of the target at this position."""
    series = [
        ("Outcome", simulation.outcomes[:, at], None),
        ("Predicted", simulation.predicted[:, at], None),
        ("Training", simulation.training_predicted[:, at], simulation.training.weight),
    ]
    is_date = simulation.targets[at].kind == "date"
    return [
        Sample(label, x[np.isfinite(x)], is_date, None if weight is None else weight[np.isfinite(x)])
        for label, x, weight in series
    ]


def _introduction(simulation: Simulation, settings: Settings) -> str:
    dependence = {"rank": "their rank correlations", "none": "no correlation"}.get(
        settings.correlation, f"a {settings.correlation.title()} copula"
    )
    sampling = {"latin_hypercube": "Latin hypercube", "monte_carlo": "Monte Carlo", "sobol": "Sobol"}[settings.sampling]
    weighted = "" if simulation.training.weight is None else "weighted "
    text = (
        f"{len(simulation.x):,} synthetic rows like the {len(simulation.training):,} {weighted}training rows, with "
        f"{dependence}, by {sampling} sampling from seed {settings.simulate_seed}. Predicted is the model's prediction "
        "for the synthetic rows, and Training its prediction for the training rows. Outcome adds the model's own error "
        "to Predicted: judge risk by Outcome."
    )
    if len(simulation.computed) > 1:
        text += f" The series {_LABELS[1]} is the expression, worked out on the outcomes."
    return f"{text} Expression is {simulation.computed[0].expression.text}" if simulation.computed else text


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
    labels = {at: f"Predicted {item.name}" for at, item in reversed(list(enumerate(targets, len(inputs))))}
    by, ranked = labels[len(inputs)], simulation.predicted[:, 0]
    if simulation.computed and (numbers := simulation.computed[0].numbers) is not None:
        labels = {len(inputs) + len(simulation.results): _LABELS[0]} | labels
        by, ranked = "the expression", numbers
    labels |= {at: item.name for at, item in enumerate(inputs)}
    order = np.argsort(ranked, kind="stable")[: np.isfinite(ranked).sum()]
    made = [Column("Column", list(labels.values()), style="label")]
    for end, rows in (("Highest", order[::-1]), ("Lowest", order)):
        for place, row in enumerate(rows[:_EXTREMES].tolist(), 1):
            cells = [Cell(plain(columns[at].values[row]), columns[at].format) for at in labels]
            made.append(Column(f"{end} {place}", cells, align="right", gap=None))
    return Table(made, f"The highest and the lowest rows, by {by}")


def _closeness_table(columns: Sequence[Closeness], inputs: Sequence[Variable]) -> Table:
    headings = ["Column", "Distribution", "KS distance", "Largest gap in rank correlation"]
    headings += [f"{kind} {figure}" for figure in ("mean", "deviation") for kind in ("Training", "Synthetic")]
    rows: list[list[Plain | Cell]] = []
    for (name, distribution, distance, gap, *moments), variable in zip(columns, inputs, strict=True):
        looks = number_format(moments, moments[2])
        formats = [date_format(min(moments[:2])) if variable.kind == "date" else looks] * 2 + [looks] * 2
        amounts = [Cell(*pair) for pair in zip(moments, formats, strict=True)]
        rows.append([name, distribution, Cell(distance, "0.000"), Cell(gap, "0.000"), *amounts])
    table = Table.from_rows(headings, rows, "How close the synthetic columns are to the training rows")
    table.columns[0].style = "label"
    return table
