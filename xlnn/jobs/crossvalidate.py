"""Cross-validate: the error of the settings' method over many splits of the rows."""

from collections.abc import Mapping
from dataclasses import asdict

from xlnn.analysis.studies import crossvalidation
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.provenance import of_dataset
from xlnn.report.results.crossvalidation import crossvalidation_sheet


def crossvalidate(host: Host, given: Mapping[str, object]) -> Outcome:
    work = Workspace(host, given)
    result = crossvalidation.crossvalidate(work.dataset, work.settings, host.progress)
    figures = {
        "held_out": result.scores.to_dict("records"),
        "splits": result.splits.to_dict("records"),
        "learning_curve": result.learning_curve.to_dict("records"),
        "fits": asdict(result.work),
    }
    sheet = crossvalidation_sheet(result, work.model_name)
    return work.publish([sheet], [*work.table_notes, *result.notes], figures, result.summary, of_dataset(work.dataset))
