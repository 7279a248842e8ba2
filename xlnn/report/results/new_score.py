"""The sheet of new rows: each one's prediction, interval and note, beside its own cells."""

import math
from dataclasses import replace

import numpy as np

from xlnn.analysis.new_scores import NewScores, interval_headings
from xlnn.analysis.new_verdict import Verdict
from xlnn.analysis.scores import prediction_heading
from xlnn.model import Model
from xlnn.reading.sheet_values import typed_cells
from xlnn.report.render.blocks import Beside, Cell, Column, Plain, Sheet, Table
from xlnn.report.render.looks import PERCENT, amount_format
from xlnn.report.results.blocks.details import class_column, own_column, probabilities, residual_column
from xlnn.report.results.blocks.summary import summary_table, summary_title
from xlnn.settings import Settings

_WIDEST_NOTE, _COLUMNS_OF_WORDS = 90, 5
_AMOUNT_FIGURES, _CLASS_FIGURES = 6, 7
"""The rows of the summary at the top. Further figures stand to the right of the page."""


def new_score_sheet(
    model: Model, new: NewScores | None, without_output: NewScores | None, verdict: Verdict, settings: Settings
) -> Sheet:
    """The rows of new_data, and to their right those of the table that have no output. The top is about the first."""
    titled = {"Predictions": new, "Predictions for the table's rows that have no output": without_output}
    present = {title: rows for title, rows in titled.items() if rows}
    first = next(iter(present.values()))
    # The top has the same height whatever the rows are, so the predictions keep their addresses.
    height, (headline, *lines) = _CLASS_FIGURES if model.gives_classes else _AMOUNT_FIGURES, verdict.sentences
    top, further = [_overview(first, settings)], []
    if first.figures:
        summary = summary_table(f"{settings.model}_New", first.figures, summary_title(first.weight))
        top.append(_some_rows(summary, slice(height), summary.title))
        if summary.length > height:
            further.append(_some_rows(summary, slice(height, None), "Summary, continued"))
    lines = [*lines[:height], " ".join(lines[height:]), *[""] * (height - len(lines))]
    # The words run on into empty columns, which are printed with them.
    words = [Column("", lines, style="plain", width=1), *[Column("", [])] * _COLUMNS_OF_WORDS]
    top.append(Table(words, headline, headings=False))
    tables = [Table(_columns(rows, settings), title) for title, rows in present.items()]
    return Sheet(f"{settings.model}_NewScore", "New data", [Beside(top)], further, details=[Beside(tables)])


def _some_rows(table: Table, rows: slice, title: str | None) -> Table:
    return Table([replace(column, values=column.values[rows]) for column in table.columns], title)


def _columns(new: NewScores, settings: Settings) -> list[Column]:
    targets, classes = new.model.targets, new.model.text_classes
    outputs = {new.table.find(target.name) for target in targets}
    own = {its.heading: own_column(its, new.records - 1) for its in typed_cells(new.table, settings)}
    record, others = Column("Record ID", new.records, "0"), [own[name] for name in own if name not in outputs]
    longest = max(map(len, new.notes), default=0)
    note = Column("Note", new.notes, style="remark", width=min(_WIDEST_NOTE, 0.9 * longest + 3))
    if classes is None:
        return [record, *_amounts(new, settings), note, *others]
    likeliest = class_column(prediction_heading(targets[0].name), classes, new.predicted)
    actual = [own[name] for name in own if name in outputs and new.actual is not None]
    # Any earlier, the wide column of notes would push the verdict off the screen.
    return [record, likeliest, *probabilities(classes, new.predicted), *actual, *others, note]


def _amounts(new: NewScores, settings: Settings) -> list[Column]:
    targets, columns = new.model.targets, []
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
    return columns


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
    }
    if not new.model.gives_classes:
        facts["Interval level"] = Cell(settings.interval_level, PERCENT)
        facts["Actual values inside it"] = Cell(inside, PERCENT)
    return Table(
        [Column("Figure", list(facts), style="label"), Column("Value", list(facts.values()), "#,##0")], "Overview"
    )
