"""Score New Data: predictions for the rows that the setting new_data names."""

from collections.abc import Mapping, Sequence

from xlnn.analysis.new_scores import NewScores, score_new_rows
from xlnn.data.coding import Coding, Input
from xlnn.data.dataset import Variable
from xlnn.data.new_rows import read_rows
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.stored_models import which_model_notes
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.reading.labels import counted
from xlnn.reading.table import DataTable
from xlnn.report.render.blocks import Sheet
from xlnn.report.results.new_score import new_score_sheet
from xlnn.settings import Settings


def score(host: Host, given: Mapping[str, object]) -> Outcome:
    work = Workspace(host, given)
    model = work.model
    table = read_new_data(work, model.coding.inputs)
    if table is None:
        raise Problem(
            "There are no new rows to score. Put them on a sheet, under the same headings as the training data, and "
            "give that sheet's name, a range or a file as the setting new_data, under Scoring on NN_Setup."
        )
    new = score_new_rows(model, table, work.chosen)
    sheet = new_score_sheet(table, model, new, work.chosen)
    figures: dict[str, object] = {"rows": len(table), "predicted": len(table) - new.unscored}
    figures |= {"scores": {"new": new.scores[0]._asdict()}} if new.scores else {}
    summary = f"{sheet.name} has predictions for {figures['predicted']:,} of {counted(len(table), 'new row')}."
    which = which_model_notes(host, work.choices.named)
    return work.publish([sheet], [*which, *table.notes, *_notes(new, sheet)], figures, [summary])


def read_new_data(work: Workspace, inputs: Sequence[Variable]) -> DataTable | None:
    """The table that new_data names, if any. A column that it lacks is reported now, before any training."""
    if not work.chosen.new_data:
        return None
    table = work.table_at(work.chosen.new_data, [variable.name for variable in inputs])
    read_rows(Coding(tuple(Input(item.name, item.kind, item.levels) for item in inputs), ()), table, work.chosen)
    return table


def new_score_sheet_for(table: DataTable, model: Model, settings: Settings) -> tuple[Sheet, list[str]]:
    new = score_new_rows(model, table, settings)
    sheet = new_score_sheet(table, model, new, settings)
    return sheet, _notes(new, sheet)


def _notes(new: NewScores, sheet: Sheet) -> list[str]:
    counts = {"no prediction": new.unscored, "a prediction with a note": sum(map(bool, new.notes)) - new.unscored}
    return [
        f"{counted(count, 'new row')} got {what}: see the Note column of {sheet.name}."
        for what, count in counts.items()
        if count
    ]
