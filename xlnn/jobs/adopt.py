"""Use This Row: put one network of the search into the setup sheet."""

from collections.abc import Mapping
from typing import Any

from xlnn.address import Area
from xlnn.analysis.studies.search import CARRIED, no_such_rank
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.provenance import is_from, of_dataset, title_of
from xlnn.jobs.workspace.sheet_names import own_sheets
from xlnn.problems import Problem
from xlnn.report.render.blocks import Sheet
from xlnn.report.results.search import SearchRow, read_choices
from xlnn.settings.kinds import Layers


def adopt(host: Host, given: Mapping[str, object]) -> Outcome:
    work = Workspace(host, given)
    sheet = f"{work.chosen.model}_Search"
    if sheet.casefold() in own_sheets(host) and not is_from(title_of(host, sheet), of_dataset(work.dataset)):
        raise Problem(
            f"{sheet} is out of date: its title does not match today's rows, inputs and output. Search again."
        )
    choices, rank = _choices(host, sheet), wanted_rank(work)
    if rank not in choices:
        raise no_such_rank(rank, len(choices))
    setup, sentence = adopted(work, choices[rank].settings)
    return work.publish([setup], work.setup_notes, {"adopted": choices[rank].settings}, [sentence])


def selected_row(host: Host, selection: Area | None) -> dict[str, object]:
    """What to give `adopt` for the row that the user has selected."""
    model_name = Workspace(host, {}).chosen.model
    if selection and selection.sheet.casefold().endswith("_search") and selection.sheet.casefold() in own_sheets(host):
        model_name = selection.sheet[: -len("_Search")]
    sheet = f"{model_name}_Search"
    for rank, choice in _choices(host, sheet).items():
        if selection and (selection.sheet.casefold(), selection.top) == (sheet.casefold(), choice.row):
            return {"adopt": rank, "model": model_name}
    raise Problem(f"Select a cell in the row of a ranked network on {sheet}, and press Use This Row again.")


def wanted_rank(work: Workspace) -> int:
    return work.chosen.adopt if isinstance(work.chosen.adopt, int) else 1


def adopted(work: Workspace, settings: Mapping[str, Any]) -> tuple[Sheet, str]:
    """The setup sheet with these settings, and without those that would make the network differ from the search's."""
    setup = work.setup_sheet({**dict.fromkeys((*CARRIED, "start_from")), **settings})
    hidden = Layers().show(settings["hidden"])
    return setup, f"{setup.name} now has hidden {hidden} and method {settings['method']}. Train to use them."


def _choices(host: Host, sheet: str) -> dict[int, SearchRow]:
    if sheet.casefold() not in own_sheets(host):
        raise Problem(f"There is no {sheet} sheet yet. Search first, and then choose one of its rows.")
    return read_choices(host.read(sheet))
