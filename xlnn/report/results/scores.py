"""The score sheet of each partition: summary, frequency chart, statistics and details."""

from collections.abc import Sequence

import numpy as np

from xlnn.analysis.new_scores import UNLIKE_NOTE, WEIGHT_HEADING, interval_headings, unlike_in_range
from xlnn.analysis.scores import NO_SCORES, prediction_heading
from xlnn.analysis.six_sigma import limits_of
from xlnn.arrays import Floats, Ints
from xlnn.data.coding import Coding
from xlnn.data.dataset import PARTITIONS, Variable
from xlnn.output_kind import Amount, Scores
from xlnn.reading.labels import listed, quoted
from xlnn.report.render.blocks import Beside, Block, Cell, Charts, Column, Sheet, Stack, Table, Text
from xlnn.report.render.looks import GENERAL, amount_format, number_format
from xlnn.report.results.blocks.frequency import CHART_ROWS, Frequencies, Sample
from xlnn.report.results.blocks.six_sigma import Earlier, limit_cells
from xlnn.report.results.blocks.statistics import statistics_blocks
from xlnn.report.results.lift import lift_sheet
from xlnn.training.fit import Fitted

LABELS = ("SSE", "MSE", "RMSE", "MAD", "R2")
_NOTE_WIDTH = 60


def score_sheets(fitted: Fitted, earlier: Earlier = lambda name: None) -> list[Sheet]:
    """Those of the model's kind of output."""
    return SHEETS[type(fitted.model.kinds[0])](fitted, earlier)


def _amount_sheets(fitted: Fitted, earlier: Earlier) -> list[Sheet]:
    """The score sheets, then the lift sheets, of the partitions that have rows and are switched on."""
    settings, filled = fitted.settings, [name for name in PARTITIONS if len(fitted.dataset.parts[name])]
    scored, lifted = [], []
    for partition in filled:
        switches = [getattr(settings, f"{partition}_{part}") for part in ("summary", "frequency_chart", "detailed")]
        if any(switches):
            scored.append(_score_sheet(fitted, partition, earlier, *switches))
        if getattr(settings, f"{partition}_lift_charts"):
            names = [target.name for target in fitted.dataset.targets]
            weight = fitted.dataset.part(partition).weight
            lifted.append(lift_sheet(settings.model, partition, names, *fitted.actual_and_predicted(partition), weight))
    return scored + lifted


SHEETS = {Amount: _amount_sheets}


def vacant_score_sheet(model_name: str, partition: str, targets: Sequence[str], why: str) -> Sheet:
    """For a sheet of an earlier run: the user's formulas that point at its summary go on working, and show n/a."""
    summary = summary_table(f"{model_name}_{partition.title()}", targets, [NO_SCORES] * len(targets))
    return Sheet(f"{model_name}_{partition.title()}Score", f"{partition.title()} score", [summary, Text(why, "note")])


def summary_table(stem: str, targets: Sequence[str], scores: Sequence[Scores], title: str = "Summary") -> Table:
    """The first target's cells are named `stem`_RMSE and so on, the second's `stem`_RMSE_2."""
    columns = [Column("Metric", [*LABELS, "Rows"], style="label")]
    for number, (target, (n, *figures)) in enumerate(zip(targets, scores, strict=True), 1):
        suffix = f"_{number}" if number > 1 else ""
        cells = [
            Cell(value, "0.0000" if label == "R2" else number_format([value]), name=f"{stem}_{label}{suffix}")
            for label, value in zip(LABELS, figures, strict=True)
        ]
        columns.append(Column(f"Value: {target}" if len(targets) > 1 else "Value", [*cells, Cell(n, "#,##0")]))
    return Table(columns, title)


def summary_title(weight: Floats | None) -> str:
    return "Summary" if weight is None else "Summary, weighted"


def residual_column(target: Variable, targets: Sequence[Variable], actual: Floats, predicted: Floats) -> Column:
    """With the decimals of the predictions, or more where those would not show the errors."""
    errors = actual - predicted
    looks = [amount_format(Variable(target.name), errors * 10)]
    looks += [amount_format(target, predicted)] * (target.kind != "date")
    return Column(f"Residual: {target.name}" if len(targets) > 1 else "Residual", errors, max(looks, key=len), gap=None)


def _score_sheet(
    fitted: Fitted, partition: str, earlier: Earlier, summary: bool, frequency_chart: bool, detailed: bool
) -> Sheet:
    model_name, title, targets = fitted.settings.model, partition.title(), fitted.dataset.targets
    name, rows = f"{model_name}_{title}Score", fitted.dataset.parts[partition]
    actual, predicted = fitted.actual_and_predicted(partition)
    weight = fitted.dataset.part(partition).weight
    by_target = zip(fitted.model.kinds, actual.T, predicted.T, strict=True)
    scores = [kind.scores(y, p, weight) if summary else NO_SCORES for kind, y, p in by_target]
    heading = summary_title(weight) if summary else "Summary: switched off"
    top: list[Block] = [summary_table(f"{model_name}_{title}", [target.name for target in targets], scores, heading)]
    blocks: list[Block] = []
    chart_data: list[Table] = []
    before = earlier(name) if frequency_chart else None
    for at, target in enumerate(targets if frequency_chart else ()):
        is_date = target.kind == "date"
        samples = [
            Sample("Actual", actual[:, at], is_date, weight),
            Sample("Predicted", predicted[:, at], is_date, weight),
        ]
        frequencies = Frequencies(samples)
        controls, chart, data = frequencies.steered(f"Frequency of {target.name}", "Actual and Predicted")
        statistics, percentiles = statistics_blocks(
            samples, limit_cells(target.name, limits_of(fitted.settings), before)
        )
        blocks += [Beside([Stack([*top, controls]), Charts([chart], CHART_ROWS)]), statistics]
        chart_data += [percentiles, *data, *frequencies.chart_data]
        top = []
    if detailed:
        blocks.append(_details(fitted, rows))
    return Sheet(name, f"{title} score", top + blocks, chart_data)


def _details(fitted: Fitted, rows: Ints) -> Table:
    dataset, targets, coding = fitted.dataset, fitted.dataset.targets, fitted.trained.model.coding
    predicted, lower, upper = (values[rows] for values in fitted.assessed[:3])
    columns, bounds = [Column("Record ID", dataset.records[rows], "0")], []
    for at, target in enumerate(targets):
        y, p = dataset.y[rows, at], predicted[:, at]
        looks = amount_format(target, p)
        columns += [
            Column(target.name, y, looks),
            Column(prediction_heading(target.name), p, looks),
            residual_column(target, targets, y, p),
        ]
        headings = interval_headings(target.name, len(targets), fitted.settings.interval_level)
        bounds += [Column(headings[0], lower[:, at], looks), Column(headings[1], upper[:, at], looks)]
    columns += bounds
    if dataset.rows.weight is not None:
        columns.append(Column(WEIGHT_HEADING, dataset.rows.weight[rows], GENERAL))
    notes = _level_notes(coding, dataset.x[rows])
    held_out = ~np.isin(rows, dataset.parts["training"])
    for row in np.flatnonzero(
        held_out & unlike_in_range(coding, dataset.x[rows], fitted.assessed.unlike[rows])
    ).tolist():
        notes[row] = notes[row] or UNLIKE_NOTE
    if any(notes):
        columns.append(Column("Note", notes, style="help", width=_NOTE_WIDTH))
    return Table(columns, "Details")


def _level_notes(coding: Coding, x: Floats) -> list[str | None]:
    """For each row with a level that no training row has. Groups are held out on purpose, and get no note."""
    unseen: dict[int, list[str]] = {}
    for item, values in zip(coding.inputs, x.T, strict=True):
        if item.kind == "category" and item.role != "group" and 0 in item.numbers:
            for row in np.flatnonzero(np.isin(values, np.flatnonzero(np.array(item.numbers) == 0))).tolist():
                unseen.setdefault(row, []).append(f"{item.name} {quoted(item.levels[int(values[row])])}")
    words = "No training row has {}, so the average level is used."
    return [words.format(listed(unseen[row])) if row in unseen else None for row in range(len(x))]
