"""Explain: what each input contributes to the predictions for the new rows or, without any, for the table's own."""

from collections.abc import Mapping

import numpy as np

from xlnn.analysis.decisions.explain import Explainer
from xlnn.analysis.row_labels import label_columns, label_headings
from xlnn.arrays import Floats, Ints
from xlnn.data.new_rows import NewRows, read_rows
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.score import read_new_data
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.stored_models import which_model_notes
from xlnn.problems import Problem
from xlnn.progress import stage
from xlnn.reading.labels import counted
from xlnn.reading.sheet_values import SheetColumn
from xlnn.reading.table import DataTable
from xlnn.report.results.explain import ExplainedRows, explain_sheet


def explain(host: Host, given: Mapping[str, object]) -> Outcome:
    work = Workspace(host, given)
    model, settings = work.model, work.chosen
    new_data = read_new_data(work, model.coding.inputs)
    if new_data is None and work.real_rows is None:
        raise Problem(
            "There are no rows to explain, since the table that the model learned from is gone or has lost a column. "
            "Give a sheet, a range or a file of rows as the setting new_data."
        )
    table, source = (work.table, "the table") if new_data is None else (new_data, "the new data")
    rows = read_rows(model.coding, table, settings)
    chosen = _chosen_row(rows, settings.explain_row, source)
    positions = np.arange(min(len(table), settings.explain_rows))
    positions[-1] = max(positions[-1], chosen)

    explainer = Explainer(model, work.real_rows, settings.workers)
    result = explainer.explain(rows, positions, stage(host.progress, 0, 0.95))

    at = int(np.searchsorted(positions, chosen))
    if np.isnan(result.predicted[at]).any():
        raise Problem(f"Record {chosen + 1:,} cannot be explained. {result.notes[at]} Give another as explain_row.")
    shown, classes = result.of_one_class(model.classes) if model.classes else (result, [])
    rows_shown = ExplainedRows(positions + 1, _labels(work, table, positions), classes, at, source)
    sheet, sentences = explain_sheet(explainer, shown, rows_shown, work.model_name)
    notes = [*which_model_notes(host, work.choices.named), *explainer.caveats]
    if len(positions) < len(table):
        notes.append(
            f"{sheet.name} has {len(positions):,} of {counted(len(table), 'row')}. Raise explain_rows for more."
        )

    def listed(parts: Floats) -> list[dict[str, float]]:
        return [dict(zip(explainer.headings, row, strict=True)) for row in parts.tolist()]

    figures = {"records": positions + 1, "contributions": listed(shown.parts[0]), "exact": explainer.is_exact}
    if classes:
        figures["classes"] = classes
    if len(explainer.shown) > 1:
        figures["contributions_by_target"] = {name: listed(result.parts[at]) for name, at in explainer.shown.items()}
    return work.publish([sheet], notes, figures, [*sentences, f"Base is {explainer.against}."])


def _labels(work: Workspace, table: DataTable, positions: Ints) -> list[SheetColumn]:
    """The columns by which the training table's rows are known, where `table` has them too."""
    try:
        headings = label_headings(work.table, work.dataset, work.settings)
    except Problem:
        return []
    return label_columns(table, headings, positions, work.chosen)


def _chosen_row(rows: NewRows, record: int | None, source: str) -> int:
    if record is None:
        return int(rows.bad.argmin())
    if record > len(rows.x):
        raise Problem(f"explain_row is {record:,}, but {source} has {counted(len(rows.x), 'row')}. Give one of those.")
    return record - 1
