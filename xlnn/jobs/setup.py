"""Set Up: list the table's columns on the setup sheet, each with a proposed role."""

from collections.abc import Mapping

from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.out_of_date import earlier_studies
from xlnn.jobs.workspace import Imported, Workspace


def setup(host: Host, given: Mapping[str, object], imported: Imported | None = None) -> Outcome:
    work = Workspace(host, given, imported, setting_up=True)
    sheet = work.setup_sheet()
    summary = f"{sheet.name} lists the table's columns. Check their roles, with output for the one to predict."
    old_studies, notes = earlier_studies(work)
    notes = [*work.setup_notes, *work.table.notes, *notes]
    return work.publish([sheet], notes, {"roles": work.setup().roles}, [summary], out_of_date=old_studies)
