"""The sheet of new rows: each one's prediction, interval and note, beside its own cells."""

import math
from collections.abc import Sequence

import numpy as np

from xlnn.analysis.new_scores import NewScores, interval_headings
from xlnn.analysis.new_verdict import Verdict
from xlnn.analysis.scores import prediction_heading
from xlnn.data.dataset import Variable
from xlnn.model import Model
from xlnn.reading.sheet_values import typed_cells
from xlnn.report.render.blocks import Beside, Cell, Column, Plain, Sheet, Table
from xlnn.report.render.looks import DATE, GENERAL, PERCENT, amount_format
from xlnn.report.results.scores import residual_column, summary_table, summary_title
from xlnn.settings import Settings

_WIDEST_NOTE = 90


def new_score_sheet(
    model: Model, new: NewScores | None, without_output: NewScores | None, verdict: Verdict, settings: Settings
) -> Sheet:
    """The rows of new_data, and to their right those of the table that have no output. The top is about the first."""
    titled = {"Predictions": new, "Predictions for the table's rows that have no output": without_output}
    present = {title: rows for title, rows in titled.items() if rows}
    first = next(iter(present.values()))
    # No block at the top is higher than the overview, so the predictions keep their addresses.
    top = [_overview(first, settings)]
    if first.scores:
        names = [target.name for target in model.targets]
        top.append(summary_table(f"{settings.model}_New", names, first.scores, summary_title(first.weight)))
    headline, *lines = verdict.sentences
    top.append(Table([Column("", lines, style="plain", width=1)], headline, headings=False))
    tables = [Table(_columns(model.targets, rows, settings), title) for title, rows in present.items()]
    return Sheet(f"{settings.model}_NewScore", "New data", [Beside(top), Beside(tables)])


def _columns(targets: Sequence[Variable], new: NewScores, settings: Settings) -> list[Column]:
    columns = [Column("Record ID", new.records, "0")]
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
    outputs = {new.table.find(target.name) for target in targets}
    return columns + [
        Column(heading, values[new.records - 1], DATE if is_date else GENERAL, gap=None)
        for heading, values, is_date in typed_cells(new.table, settings)
        if heading not in outputs
    ]


def _overview(new: NewScores, settings: Settings) -> Table:
    rows, inside = len(new.predicted), math.nan
    judged = [new.judged(at) for at in range(new.predicted.shape[1])]
    if new.actual is not None and any(map(len, judged)):
        held = (new.lower <= new.actual) & (new.actual <= new.upper)
        cells = np.concatenate([held[its, at] for at, its in enumerate(judged)])
        inside = float(np.average(cells, weights=new.weight_of(np.concatenate(judged))))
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
