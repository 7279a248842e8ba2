"""The simulation sheet: frequency charts, statistics, a check of the synthetic columns, and the synthetic rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from xlnn.analysis.simulation.closeness import Closeness
from xlnn.analysis.simulation.run import Simulation
from xlnn.analysis.six_sigma import Limits, limits_of
from xlnn.analysis.statistics import percentiles
from xlnn.arrays import Floats
from xlnn.data.dataset import Variable
from xlnn.output_kind import Classes
from xlnn.reading.grid import Grid
from xlnn.reading.labels import counted, in_words, listed, quoted
from xlnn.report.render.blocks import (
    Beside,
    Block,
    Cell,
    Chart,
    Charts,
    Column,
    Fold,
    Plain,
    Series,
    Sheet,
    Table,
    Text,
)
from xlnn.report.render.looks import PERCENT, date_format, number_format
from xlnn.report.results.blocks.frequency import CHART_ROWS, Frequencies, Sample
from xlnn.report.results.blocks.six_sigma import Earlier, limit_cells
from xlnn.report.results.blocks.statistics import statistics_blocks
from xlnn.report.results.blocks.studies import opening, spelling
from xlnn.report.results.blocks.synthetic_rows import EXPRESSION_LABELS, synthetic_rows
from xlnn.settings import Settings


def simulation_sheet(simulation: Simulation, settings: Settings, earlier: Earlier) -> Sheet:
    name = f"{settings.model}_Simulation"
    rows = synthetic_rows(simulation)
    expression = rows.expression
    page = _Page(limits_of(settings), earlier(name))
    page.blocks += [*opening(simulation_summary(simulation)), Text(_key(simulation), "note")]
    page.blocks += [Text(note, "warning") for note in simulation.notes]
    if simulation.classes:
        bands, chart = _probability_chart(simulation, simulation.classes)
        page.blocks += [_class_shares(simulation, simulation.classes), Charts([chart], CHART_ROWS)]
        page.chart_data.append(bands)
        page.add_expression(expression)
        if expression:
            page.add_statistics("the expression", expression)
    else:
        for at, target in enumerate(simulation.targets):
            samples = _samples(simulation, at)
            # Excel's drop-downs hold 255 characters, which is too few for every pair of five series.
            page.add_frequencies(f"Frequency of {target.name}", samples + expression[:1], "Outcome and Predicted")
            if at == 0:
                page.add_expression(expression)
            page.add_statistics(target.name, samples + expression)
    made: list[Block] = [
        Text(_method(simulation, settings), "note"),
        _closeness_table(simulation.closeness, simulation.inputs),
    ]
    details: list[Block] = [rows.extremes, Fold("How the synthetic rows were made", made), *rows.totals, rows.table]
    return Sheet(name, "Simulation", page.blocks, page.chart_data, details=details)


def simulation_summary(simulation: Simulation) -> list[str]:
    """What can be expected of each output, and of the expression."""
    cases = f"In {counted(len(simulation.x), 'simulated case')} like yours"
    if classes := simulation.classes:
        shares = simulation.class_shares["outcome"]
        named = (f"{quoted(classes.names[at])} in {shares[at]:.1%}" for at in np.argsort(-shares, kind="stable"))
        sentences = [f"{cases}, {simulation.targets[0].name} is {listed(named, 6)}."]
    else:
        pairs = zip(simulation.targets, simulation.outcomes.T, strict=True)
        sentences = [f"{cases}, {target.name} {_expected(x, spelling(target))}." for target, x in pairs]
    if simulation.computed and (numbers := simulation.computed[-1].numbers) is not None:
        sentence = f"The expression {_expected(numbers, in_words)}."
        if (known := int(np.isfinite(simulation.computed[0].result.numbers).sum())) < len(numbers):
            sentence += f" It gives a number only in {counted(known, 'row')}."
        sentences.append(sentence)
    return sentences


def _expected(values: Floats, say: Callable[[float], str]) -> str:
    known = values[np.isfinite(values)]
    if not np.ptp(known):
        return f"is always {say(known[0])}"
    if np.isin(known, (0, 1)).all():
        return f"is 1 (true) in {known.mean():.1%} of them"
    low, high = percentiles(known, percents=(5, 95)).tolist()
    return f"averages {say(known.mean())}. Nine in ten lie between {say(low)} and {say(high)}"


@dataclass
class _Page:
    """Gathers the charts and statistics, with the tables that feed them."""

    limits: Limits
    earlier: Grid | None
    blocks: list[Block] = field(default_factory=list)
    chart_data: list[Table] = field(default_factory=list)

    def add_frequencies(self, title: str, samples: Sequence[Sample], start: str) -> None:
        frequencies = Frequencies(samples)
        controls, chart, data = frequencies.steered(title, start)
        self.blocks.append(Beside([controls, Charts([chart], CHART_ROWS)]))
        self.chart_data += [*frequencies.chart_data, *data]

    def add_expression(self, samples: Sequence[Sample]) -> None:
        if samples:
            self.add_frequencies("Frequency of the expression", samples, " and ".join(one.label for one in samples))

    def add_statistics(self, name: str, samples: Sequence[Sample]) -> None:
        limits = limit_cells(name, self.limits, self.earlier)
        statistics, every_percentile = statistics_blocks(samples, limits)
        self.blocks.append(Fold(f"Statistics, percentiles and limits of {name}", [statistics], limits.has_one))
        self.chart_data.append(every_percentile)


def _class_shares(simulation: Simulation, classes: Classes) -> Table:
    shares, known = simulation.class_shares, simulation.predicted[np.isfinite(simulation.predicted[:, 0])]
    figures = {kind.title(): values for kind, values in shares.items()}
    spread = np.array([percentiles(p, percents=(5, 50, 95)) for p in known.T]).T
    figures |= dict(zip(("5% of rows are below", "Median probability", "5% are above"), spread, strict=True))
    columns = [Column(heading, values, PERCENT) for heading, values in figures.items()]
    title = "Each class's share of the rows, and the spread of its probability"
    return Table([Column("Class", classes.names, style="label"), *columns], title)


def _probability_chart(simulation: Simulation, classes: Classes) -> tuple[Table, Chart]:
    """Of the class of interest or, among more than two, of each row's likeliest class."""
    is_of_two = len(classes.names) == 2
    which = quoted(classes.names[classes.of_interest]) if is_of_two else "the likeliest class"
    columns = [Column("Probability", [f"{low}–{low + 10}%" for low in range(0, 100, 10)])]
    for label, predicted, weight in (
        ("Synthetic rows", simulation.predicted, None),
        ("Training rows", simulation.training_predicted, simulation.training.weight),
    ):
        p = predicted[:, classes.of_interest] if is_of_two else predicted.max(axis=1)
        counts = np.histogram(p, 10, (0, 1), weights=weight)[0]
        columns.append(Column(label, counts / counts.sum(), PERCENT))
    bands = Table(columns, "Share of rows by probability")
    series = [Series(columns[at].heading, bands.ref(0), bands.ref(at), "bars", at - 1) for at in (1, 2)]
    title, y_axis = f"Probability of {which}", {"num_format": "0%", "min": 0}
    return bands, Chart("column", title, series, None, "Share of rows", {}, y_axis, 700)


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


def _key(simulation: Simulation) -> str:
    if simulation.classes:
        text = (
            "Outcome is a class drawn by each synthetic row's probabilities: plan by it. Predicted is the likeliest "
            "class, which makes rare classes look rarer. Training is of your own rows."
        )
    else:
        text = (
            "Predicted is the model's prediction for the synthetic rows, and Training its prediction for your own. "
            "Outcome adds the model's own error to Predicted: judge risk by Outcome."
        )
    if len(simulation.computed) > 1:
        text += f" The series {EXPRESSION_LABELS[1]} is the expression, worked out on the outcomes."
    return f"{text} Expression is {simulation.computed[0].expression.text}" if simulation.computed else text


def _method(simulation: Simulation, settings: Settings) -> str:
    dependence = {"rank": "their rank correlations", "none": "no correlation"}.get(
        settings.correlation, f"a {settings.correlation.title()} copula"
    )
    sampling = {"latin_hypercube": "Latin hypercube", "monte_carlo": "Monte Carlo", "sobol": "Sobol"}[settings.sampling]
    weighted = "" if simulation.training.weight is None else "weighted "
    return (
        f"{len(simulation.x):,} synthetic rows like the {len(simulation.training):,} {weighted}training rows, with "
        f"{dependence}, by {sampling} sampling from seed {settings.simulate_seed}."
    )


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
