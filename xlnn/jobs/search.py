"""Search: train networks of many sizes, and rank them."""

from collections.abc import Mapping
from dataclasses import asdict

from xlnn.analysis.studies import search as analysis
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.adopt import adopted, wanted_rank
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.provenance import of_dataset
from xlnn.report.results.search import search_sheet


def search(host: Host, given: Mapping[str, object]) -> Outcome:
    work = Workspace(host, given)
    result = analysis.search(work.dataset, work.settings, host.progress)
    sheet = search_sheet(result, work.model_name)
    sheets, summary, notes = [sheet], result.summary, work.table_notes
    if work.settings.adopt is not None:
        setup, sentence = adopted(work, result.settings(wanted_rank(work)))
        sheets, summary, notes = [*sheets, setup], [*summary, sentence], work.setup_notes
    figures = {"search": result.kind, "networks": result.table.to_dict("records"), "fits": asdict(result.work)}
    return work.publish(sheets, [*notes, *result.notes], figures, summary, of_dataset(work.dataset))
