"""Optimize: the inputs that give the highest, the lowest or a given value."""

from collections.abc import Mapping

from xlnn.analysis.decisions import optimize as analysis
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.stored_models import which_model_notes
from xlnn.progress import stage
from xlnn.report.results.optimize import optimize_sheet, optimize_summary


def optimize(host: Host, given: Mapping[str, object]) -> Outcome:
    work = Workspace(host, given)
    model, settings = work.model, work.chosen
    answers = analysis.optimize(model, work.real_rows, settings, stage(host.progress, 0, 0.95))
    dates = {item.name: str for item in model.coding.inputs if item.kind == "date"}
    figures = {"answers": answers.frame.astype(dates).to_dict("records")}
    notes = [*which_model_notes(host, work.choices.named), *answers.notes]
    sheet = optimize_sheet(model, answers, settings)
    return work.publish([sheet], notes, figures, optimize_summary(model, answers, settings))
