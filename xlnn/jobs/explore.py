"""Explore: describe the table, which needs no model and no output."""

from collections.abc import Mapping
from dataclasses import replace

from xlnn.analysis.studies import explore as analysis
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.provenance import of_table
from xlnn.report.results.explore import explore_sheet


def explore(host: Host, given: Mapping[str, object]) -> Outcome:
    work = Workspace(host, given)
    host.progress(0, "Reading the table")
    result = analysis.explore(work.table, work.settings)
    notes = [*work.table_notes, *result.notes]
    sheet = explore_sheet(replace(result, notes=notes), work.model_name)
    figures = {
        "variables": result.variables.reset_index().to_dict("records"),
        "correlations": result.correlations.to_dict(),
        "p_values": result.p_values.to_dict(),
        "categories": result.categories.to_dict("records"),
        "classes": result.classes.to_dict("records"),
        "advice": result.advice,
    }
    origin = of_table(work.table, work.settings.target)
    return work.publish([sheet], notes, figures, [*result.summary, *result.advice], origin)
