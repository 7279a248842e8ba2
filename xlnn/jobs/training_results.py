"""From a trained model to its sheets."""

import time
from collections.abc import Mapping
from typing import Any

from xlnn.analysis.new_scores import score_new_rows, score_rows_without_output
from xlnn.analysis.row_labels import row_labels
from xlnn.analysis.scores import partition_figures
from xlnn.analysis.simulation.run import stored_predictions
from xlnn.analysis.table_facts import with_table_facts
from xlnn.jobs import Outcome
from xlnn.jobs.importance import brief_importance
from xlnn.jobs.out_of_date import earlier_models_sheets, earlier_studies
from xlnn.jobs.score import new_score_sheet_for
from xlnn.jobs.sheet_made import SheetMade
from xlnn.jobs.simulate import simulation_sheet_for
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.flags import saved_notes
from xlnn.jobs.workspace.own_setup import with_setup
from xlnn.jobs.workspace.provenance import of_training, with_training_code
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.reading.table import DataTable
from xlnn.report.render.blocks import Sheet
from xlnn.report.results.output import output_sheet
from xlnn.report.results.scores import score_sheets
from xlnn.report.results.train_log import train_log_sheet
from xlnn.report.stored.model_sheets import model_sheets
from xlnn.training.fit import Fitted


def publish_fit(
    work: Workspace,
    fitted: Fitted,
    changes: Mapping[str, Any],
    new_data: DataTable | None = None,
    seconds: Mapping[str, float] = {},
) -> Outcome:
    """Score the model, and write its sheets. `changes` are the settings of the training that the setup sheet lacks."""
    began = time.perf_counter()
    work.host.progress(0.9, "Scoring")
    dataset, settings = fitted.dataset, fitted.settings
    model = with_training_code(with_setup(with_table_facts(fitted.model, dataset), work.setup(changes)), dataset)
    dialog, notes = _setup_sheet(work, changes)
    old_studies, study_notes = earlier_studies(work)
    notes += [*dataset.notes, *fitted.notes, *study_notes]
    sheets = [train_log_sheet(fitted), *score_sheets(fitted, work.earlier, row_labels(work.table, dataset, settings))]
    sheets += model_sheets(model, settings.model)
    figures = _figures(fitted)
    extras = {"new_data": _new_scores(work, fitted, model, new_data, notes)}
    if settings.simulate_rows:
        extras["simulation"] = simulation_sheet_for(dataset, model, settings, work.earlier, stored_predictions(fitted))
    for name, made in extras.items():
        if made:
            sheets.append(made.sheet)
            notes += [*made.notes, *made.warnings]
            figures[name] = made.figures
    notes, importance = list(dict.fromkeys(notes)), brief_importance(fitted)
    seconds = {**seconds, "Training": fitted.seconds, "Scoring": time.perf_counter() - began}
    output, verdict = output_sheet(fitted, notes, seconds, importance.summary if importance else ())
    if importance:
        sheets.append(importance.sheet)
        figures |= importance.figures
    sheets = [output, *sheets, *dialog]
    out_of_date = [*earlier_models_sheets(work, sheets), *old_studies]
    if fitted.trained.interrupted:
        verdict = [*verdict, fitted.trained.stopped]
    return work.publish(sheets, notes, figures, verdict, of_training(model), out_of_date)


def _new_scores(
    work: Workspace, fitted: Fitted, model: Model, new_data: DataTable | None, notes: list[str]
) -> SheetMade | None:
    """A fault in the rows without an output is added to `notes`, so that it does not cost the user the training."""
    dataset, settings, without_output = fitted.dataset, fitted.settings, None
    try:
        without_output = score_rows_without_output(model, work.table, dataset, settings)
    except Problem as problem:
        notes.append(f"The rows without an output got no prediction. {problem}")
    new = None if new_data is None else score_new_rows(model, new_data, settings, dataset.rows)
    return new_score_sheet_for(model, new, without_output, settings)


def _setup_sheet(work: Workspace, changes: Mapping[str, Any]) -> tuple[list[Sheet], list[str]]:
    """The sheet to write, if any, and notes. One that is up to date stays exactly as the user left it."""
    choices = work.choices
    given = {*choices.flags, *changes.keys() - {"method"}}
    passed_over = saved_notes(given, work.saved, work.settings, choices.sheet_name, work.setting_up)
    if choices.sheet_says(work.setup(changes)):
        return [], [*work.table_notes, *passed_over]
    return [work.setup_sheet(changes)], [*work.setup_notes, *passed_over]


def _figures(fitted: Fitted) -> dict[str, object]:
    """`scores` are those of the first target."""
    scores = partition_figures(fitted.dataset, fitted.predicted)
    facts = {"model": fitted.settings.model, "method": fitted.settings.method, "seed": fitted.seed}
    facts["interrupted"] = fitted.trained.interrupted
    return {"scores": next(iter(scores.values())), "scores_by_target": scores, **facts}
