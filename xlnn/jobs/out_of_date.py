"""Sheets that no longer hold. They stay, empty, for whatever points at them."""

from collections.abc import Sequence
from contextlib import suppress

from xlnn.data.dataset import PARTITIONS
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.provenance import OUT_OF_DATE, is_from, names_its_data, of_dataset, of_table, title_of
from xlnn.jobs.workspace.sheet_names import own_sheets
from xlnn.problems import Problem
from xlnn.report.catalogue import OF_THE_DATA, OF_THE_MODEL, RESULTS
from xlnn.report.render.blocks import Sheet, Text
from xlnn.report.results.scores import vacant_score_sheet

_AGAIN = "Make it again, or delete it."


def earlier_models_sheets(work: Workspace, made: Sequence[Sheet]) -> list[Sheet]:
    """Those of the model that a training replaces, and that are not among the sheets it has `made`."""
    left = own_sheets(work.host).keys() - {sheet.name.casefold() for sheet in made}
    why = "This sheet was about an earlier model, and the last training did not make it."
    sheets = []
    for kind in OF_THE_MODEL:
        if (name := f"{work.model_name}_{kind}").casefold() in left:
            partition = kind.removesuffix("Score").lower()
            if partition in PARTITIONS:
                sheets.append(
                    vacant_score_sheet(work.model_name, partition, work.settings.target, why, work.dataset.classes)
                )
            else:
                sheets.append(Sheet(name, RESULTS[kind], [Text(f"{why} {_AGAIN}")]))
    for key, name in own_sheets(work.host).items():
        # A comparison is about every model, whichever one it is named after.
        if key.endswith("_compare") and key != f"{work.model_name}_Compare".casefold():
            sheets.append(Sheet(name, RESULTS["Compare"], [Text(f"A model has been trained since. {_AGAIN}")]))
    return sheets


def earlier_studies(work: Workspace) -> tuple[list[Sheet], list[str]]:
    """The studies of other rows, inputs or outputs than today's, and a note on each."""
    why = "is out of date: the table, its inputs or its output have changed since."
    sheets = []
    for kind in OF_THE_DATA:
        name = f"{work.model_name}_{kind}"
        if name.casefold() in own_sheets(work.host) and _has_aged(work, kind, title_of(work.host, name)):
            sheets.append(Sheet(name, RESULTS[kind], [Text(f"This study {why} {_AGAIN}")]))
    return sheets, [f"{sheet.name} {why} {_AGAIN}" for sheet in sheets]


def _has_aged(work: Workspace, kind: str, title: str) -> bool:
    if is_from(title, OUT_OF_DATE):
        return False
    # Set Up goes on without a model, and with a table that cannot be trained on yet.
    with suppress(Problem):
        if not names_its_data(title):
            return tuple(target.name for target in work.model.targets) != work.settings.target
        if kind == "Forecast":
            # Its output need not be the model's.
            return not title.endswith(f"{of_table(work.table, ())})")
        if kind == "Explore":
            return not any(is_from(title, of_table(work.table, targets)) for targets in (work.settings.target, ()))
        return not is_from(title, of_dataset(work.dataset))
    return False
