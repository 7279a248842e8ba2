"""The sheet of new rows: each one's prediction, interval and note, beside its own cells."""

import math

import numpy as np

from xlnn.analysis.new_scores import NewScores, interval_headings
from xlnn.analysis.scores import prediction_heading
from xlnn.model import Model
from xlnn.reading.sheet_values import typed_cells
from xlnn.reading.table import DataTable
from xlnn.report.render.blocks import Beside, Cell, Column, Plain, Sheet, Table
from xlnn.report.render.looks import DATE, GENERAL, PERCENT, amount_format
from xlnn.report.results.scores import residual_column, summary_table
from xlnn.settings import Settings

_WIDEST_NOTE = 90


def new_score_sheet(table: DataTable, model: Model, new: NewScores, settings: Settings) -> Sheet:
    targets = model.targets
    columns = [Column("Record ID", np.arange(1, len(table) + 1), "0")]
    for at, target in enumerate(targets):
        looks = amount_format(target, new.predicted[:, at])
        lower, upper = interval_headings(target.name, len(targets), settings.interval_level)
        amounts = {prediction_heading(target.name): new.predicted, lower: new.lower, upper: new.upper}
        columns += [Column(heading, values[:, at], looks, gap=None) for heading, values in amounts.items()]
        if new.actual is not None:
            columns += [
                Column(target.name, new.actual[:, at], looks, gap=None),
                residual_column(target, targets, new.actual[:, at], new.predicted[:, at]),
            ]
    longest = max(map(len, new.notes), default=0)
    columns.append(Column("Note", new.notes, style="remark", width=min(_WIDEST_NOTE, 0.9 * longest + 3)))
    outputs = {table.find(target.name) for target in targets}
    columns += [
        Column(heading, values, DATE if is_date else GENERAL, gap=None)
        for heading, values, is_date in typed_cells(table, settings)
        if heading not in outputs
    ]

    # The overview is as high as the summary, so the predictions keep their addresses with and without one.
    top = [_overview(new, settings)]
    if new.scores:
        top.append(summary_table(f"{settings.model}_New", [target.name for target in targets], new.scores))
    return Sheet(f"{settings.model}_NewScore", "New data", [Beside(top), Table(columns, "Predictions")])


def _overview(new: NewScores, settings: Settings) -> Table:
    rows, inside = len(new.predicted), math.nan
    if new.actual is not None and (both := np.isfinite(new.actual + new.predicted)).any():
        inside = float(((new.lower <= new.actual) & (new.actual <= new.upper))[both].mean())
    facts: dict[str, Plain | Cell] = {
        "New rows": rows,
        "With a prediction": rows - new.unscored,
        "Without one": new.unscored,
        "With a note": sum(map(bool, new.notes)),
        "Interval level": Cell(settings.interval_level, PERCENT),
        "Actual values inside it": Cell(inside, PERCENT),
    }
    return Table(
        [Column("Figure", list(facts), style="label"), Column("Value", list(facts.values()), "#,##0")], "Overview"
    )
