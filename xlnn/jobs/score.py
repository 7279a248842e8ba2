"""Score New Data: predictions for the rows that the setting new_data names, and for those without an output."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace

from xlnn.analysis.new_scores import NewScores, score_new_rows, score_rows_without_output
from xlnn.analysis.new_verdict import judge
from xlnn.analysis.table_facts import without_added_rows
from xlnn.data.coding import Coding, Input
from xlnn.data.dataset import Rows, Variable
from xlnn.data.new_rows import read_actuals, read_rows
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.sheet_made import SheetMade
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.own_setup import stored_setup
from xlnn.jobs.workspace.stored_models import which_model_notes
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.reading.labels import counted
from xlnn.reading.table import DataTable
from xlnn.report.results.new_score import new_score_sheet
from xlnn.settings import Settings


def score(host: Host, given: Mapping[str, object]) -> Outcome:
    work = Workspace(host, given)
    model, settings = work.model, with_models_roles(work.chosen, work.model)
    table = read_new_data(work, model.coding.inputs)
    training, without_output = None, None
    # The model scores new rows even when its training table has gone, or can no longer be read.
    with suppress(Problem):
        own = Workspace(host, {key: given[key] for key in given.keys() & {"model"}}, writes=False)
        training = _rows_at_training(own, model)
        its_settings = replace(own.settings, interval_level=settings.interval_level)
        without_output = score_rows_without_output(model, own.table, own.dataset, its_settings)
    new = None if table is None else score_new_rows(model, table, settings, training)
    made = new_score_sheet_for(model, new, without_output, settings)
    if made is None:
        raise Problem(
            "There are no new rows to score. Put them on a sheet, under the same headings as the training data, and "
            "give that sheet's name, a range or a file as the setting new_data, under Scoring on NN_Setup."
        )
    notes = [*which_model_notes(host, work.choices.named), *(table.notes if table else ()), *made.notes]
    return work.publish([made.sheet], notes, made.figures, made.summary)


def with_models_roles(settings: Settings, model: Model) -> Settings:
    """Settings that name the weight, the time and the group that the model was trained with."""
    setup = stored_setup(model)
    columns = {role: name for name, role in setup.roles.items()} if setup else {}
    columns |= {item.role: item.name for item in model.coding.inputs if item.role}
    return replace(settings, weight=columns.get("weight"), time=columns.get("time"), group=columns.get("group"))


def _rows_at_training(work: Workspace, model: Model) -> Rows | None:
    """The table's rows as the model reads them. If rows were only added under it since, they are left out."""
    dataset, settings = work.dataset, work.settings
    rows = without_added_rows(model, dataset)
    actual = read_actuals(model.targets, work.table, settings)
    if actual is None:
        return None
    return Rows(read_rows(model.coding, work.table, settings).x, actual).take(dataset.records[rows] - 1)


def read_new_data(work: Workspace, inputs: Sequence[Variable]) -> DataTable | None:
    """The table that new_data names, if any. A column that it lacks is reported now, before any training."""
    if not work.chosen.new_data:
        return None
    table = work.table_at(work.chosen.new_data, [variable.name for variable in inputs])
    read_rows(Coding(tuple(Input(item.name, item.kind, item.levels) for item in inputs), ()), table, work.chosen)
    return table


def new_score_sheet_for(
    model: Model, new: NewScores | None, without_output: NewScores | None, settings: Settings
) -> SheetMade | None:
    """None if there are no rows of either kind. The verdict and the figures are about `new`, if it is given."""
    first = new or without_output
    if first is None:
        return None
    verdict = judge(model, first, settings)
    sheet = new_score_sheet(model, new, without_output, verdict, settings)
    rows, predicted = len(first.records), len(first.records) - first.unscored
    figures: dict[str, object] = {"rows": rows, "predicted": predicted, "verdict": asdict(verdict)}
    if first.figures:
        figures["scores"] = {"new": next(iter(first.figures.values()))}
    notes = _notes(new, "new row", sheet.name) if new else []
    if without_output:
        figures["rows_without_output"] = len(without_output.records)
        place = f"{sheet.name}, to the right of the new rows" if new else sheet.name
        notes.append(
            f"The table has {counted(len(without_output.records), 'row')} without an output. The predictions are on "
            f"{place}, by Record ID."
        )
        notes += _notes(without_output, "such row", sheet.name)
    summary = [f"{sheet.name} has predictions for {predicted:,} of {counted(rows, 'new row')}.", *verdict.sentences]
    warns = verdict.holds is False or verdict.shifted or verdict.known_rows or first.new_classes
    return SheetMade(sheet, notes, figures, summary, [f"{sheet.name}: {verdict}"] if warns else [])


def _notes(new: NewScores, noun: str, sheet: str) -> list[str]:
    counts = {"no prediction": new.unscored, "a prediction with a note": sum(map(bool, new.notes)) - new.unscored}
    return [
        f"{counted(count, noun)} got {what}: see the Note column of {sheet}." for what, count in counts.items() if count
    ]
