"""Compare: the workbook's models on the new rows or, without any, on the table's rows that none learned from."""

from collections.abc import Mapping

from xlnn.analysis.decisions import compare as analysis
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.stored_models import model_names
from xlnn.reading.table import DataTable
from xlnn.report.results.compare import compare_sheet


def compare(host: Host, given: Mapping[str, object]) -> Outcome:
    work = Workspace(host, given)
    # Each model's own settings tell which rows it learned from.
    spaces = {name: Workspace(host, {"model": name}, writes=False) for name in model_names(host)}
    entrants = [analysis.Entrant(name, its.model, its.real_rows) for name, its in spaces.items()]
    table, notes = _rows(work, [target.name for _, model, _ in entrants for target in model.targets])
    result = analysis.compare(entrants, table, work.chosen)
    notes += result.notes
    sheet = compare_sheet(result, notes, work.chosen)
    return work.publish([sheet], notes, {"models": result.table.to_dict("records")}, result.summary, "all models")


def _rows(work: Workspace, outputs: list[str]) -> tuple[DataTable, list[str]]:
    """The setup sheet's new data may be there only to be predicted."""
    if not (where := work.chosen.new_data):
        return work.table, []
    table = work.table_at(where, outputs)
    if "new_data" in work.choices.flags or any(map(table.find, outputs)):
        return table, [f"The rows are from the new data, {where}."]
    return work.table, [f"The new data, {where}, has no actual values, so the rows are from the training table."]
