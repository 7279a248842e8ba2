"""The models of a workbook, and the one rule for which of them is meant."""

from dataclasses import replace

from xlnn.address import Area
from xlnn.hosts.host import Host
from xlnn.jobs.workspace.sheet_names import find_setup, own_sheets
from xlnn.model import Model
from xlnn.problems import Problem, Problems
from xlnn.report.setup.reader import read_setup
from xlnn.report.stored.sheet import read_model
from xlnn.settings import Settings

_STORED = "_stored"


def model_names(host: Host) -> list[str]:
    """A sheet that has lost its marker can still be read, and its own checks tell whether it is whole."""
    sheets = list(own_sheets(host).values()), [sheet.name for sheet in host.sheets()]
    ours, any_ones = ([name[: -len(_STORED)] for name in its if name.casefold().endswith(_STORED)] for its in sheets)
    return ours or any_ones


def find_model(host: Host, name: str) -> str | None:
    return next((stored for stored in model_names(host) if stored.casefold() == name.casefold()), None)


def named_on_setup(host: Host) -> tuple[str | None, Area | None]:
    """The model that the setup sheet names, and its cell. A fault in another cell does not matter here."""
    sheet, problems = find_setup(host), Problems()
    if sheet is None:
        return None, None
    setup = read_setup(host.read(sheet), {}, problems)
    cell = setup.setting_cells.get("model")
    for problem in problems.found:
        if cell and problem.cell == cell:
            raise problem
    return (setup.model, cell) if cell else (None, None)


def stored_model_name(host: Host, wanted: str | None) -> str:
    """The model that is meant: `wanted`, or else the one that the setup sheet names, or else the only one."""
    names = model_names(host)
    if not names:
        raise Problem("This workbook has no stored model yet. Train one first.")
    meant, cell = (wanted, None) if wanted else named_on_setup(host)
    if meant is None and len(names) == 1:
        return names[0]
    if meant and (found := find_model(host, meant)):
        return found
    if cell:
        lacking = f"{cell} names the model {meant}, which is not trained. Train it, or give"
    else:
        lacking = f"There is no model named {meant}. Give" if meant else "This workbook has several models. Give"
    raise Problem(f"{lacking} one of these as the model: {', '.join(names)}.", cell)


def stored_model(host: Host, wanted: str | None) -> Model:
    return read_model(host.read(f"{stored_model_name(host, wanted)}_Stored"))


def which_model_notes(host: Host, wanted: str | None) -> list[str]:
    """Says which model was taken, where the user named none and there was a choice."""
    if wanted or len(names := model_names(host)) < 2:
        return []
    name = stored_model_name(host, None)
    others = ", ".join(other for other in names if other != name)
    return [f"The model is {name}, as the setup sheet says. The workbook also has {others}."]


def reading_as(model: Model, settings: Settings) -> Model:
    """A model holds its rule for an unknown level, and a setting that the user chose takes its place."""
    if "unknown_category" not in settings.given:
        return model
    return replace(model, coding=replace(model.coding, averages_unknown=settings.unknown_category == "average"))
