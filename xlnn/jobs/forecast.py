"""Forecast: the next steps of the table's series, which needs no trained model."""

from collections.abc import Mapping
from typing import Any

from xlnn.forecasting.from_table.across import time_headings
from xlnn.forecasting.outlook import Columns, forecast_table
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.workspace import Imported, Workspace
from xlnn.jobs.workspace.provenance import of_table
from xlnn.progress import stage
from xlnn.reading.dates import date_text
from xlnn.report.results.forecast import forecast_sheet


def forecast(host: Host, given: Mapping[str, object], imported: Imported | None = None) -> Outcome:
    """A workbook without a setup sheet gets one, and so does a newly imported table. Any other stays as it is."""
    work = Workspace(host, given, imported, setting_up=imported is not None)
    host.progress(0, "Reading the table")
    outlook = forecast_table(work.table, work.settings, stage(host.progress, 0.05, 0.95))
    has_roles = not time_headings(work.table, work.settings)
    notes = [*outlook.history.notes, *(work.table_notes if has_roles else work.source_notes)]
    sheets = [forecast_sheet(outlook, notes, work.model_name)]
    if not work.choices.has_sheet or (imported and imported.is_new):
        sheets.append(work.setup_sheet())
    table = _records(outlook.table)
    for row in table if outlook.history.grid.timeline.is_date else ():
        row[outlook.history.time] = date_text(row[outlook.history.time])
    figures = {"forecast": table, "backtest": _records(outlook.backtest), "method": outlook.method}
    origin = of_table(work.table, work.settings.target)
    return work.publish(sheets, [*outlook.history.warnings, *notes], figures, outlook.summary, origin)


def _records(columns: Columns) -> list[dict[str, Any]]:
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
