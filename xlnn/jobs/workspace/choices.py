"""The one home of a job's settings: those that it is given, laid over those of the model that is meant."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from xlnn.address import Area
from xlnn.hosts.host import Host
from xlnn.jobs.workspace.flags import lay_over
from xlnn.jobs.workspace.own_setup import edits, guessed_setup, in_place_of, stored_setup
from xlnn.jobs.workspace.sheet_names import find_setup, free_model_name, setup_copies, setup_name
from xlnn.jobs.workspace.stored_models import model_names, stored_model
from xlnn.model import Model
from xlnn.problems import Problem, Problems
from xlnn.reading.labels import listed
from xlnn.report.setup.contents import Setup, filled_in
from xlnn.report.setup.reader import read_setup
from xlnn.settings import Settings, parse


class Choices:
    """What the user asked for, before any look at the table. `problems` gets the faults of the setup sheet.

    The setup sheet holds one model's settings. For another of the workbook's models, `saved` is that model's own.
    """

    def __init__(self, host: Host, flags: Mapping[str, object], problems: Problems) -> None:
        self._host, self.flags = host, flags
        self._found = found = find_setup(host)
        self.sheet_name, self.has_sheet = setup_name(host), found is not None
        self.on_sheet = read_setup(host.read(found), host.formulas(found), problems) if found else Setup()
        self.named: str | None = parse("model", flags.get("model"))
        """The model that the flags name."""
        self.saved, self._own_notes = self._of_the_model()

    def _of_the_model(self) -> tuple[Setup, list[str]]:
        sheet = self.on_sheet
        only = model_names(self._host) if not self.has_sheet else []
        wanted = self.named or (only[0] if len(only) == 1 else sheet.model)
        holder = sheet.written_for or sheet.model
        is_held = self.has_sheet and wanted.casefold() == holder.casefold()
        if is_held or (model := self._stored(wanted)) is None:
            return sheet, []
        before = (held := self._stored(holder)) and stored_setup(held)
        typed, notes = edits(before, sheet) if before and self.has_sheet else Setup(), []
        if wanted.casefold() != sheet.model.casefold():
            # What was typed on the sheet is meant for the model that the sheet names.
            if passed_over := [*typed.values, *typed.roles, *typed.directions]:
                notes = [f"These changes on {self.sheet_name} do not apply to {wanted}: {listed(passed_over, 10)}."]
            typed = Setup()
        if own := stored_setup(model):
            notes.insert(0, f"The settings and roles are those with which {wanted} was trained.")
        else:
            own = guessed_setup(model, sheet)
            notes.insert(0, f"{wanted} has its own roles, but it was stored without its other settings. Check them.")
        cell = Area.cell(self._found or f"{wanted}_Stored", 0, 0)
        return in_place_of(sheet, own, typed, cell).changed({"model": wanted}), notes

    def _stored(self, name: str) -> Model | None:
        """None also for a damaged sheet, which must not stop the training that replaces it."""
        with suppress(Problem):
            return stored_model(self._host, name)
        return None

    @cached_property
    def _wanted(self) -> Settings:
        return lay_over(self.flags, self.saved)

    @cached_property
    def settings(self) -> Settings:
        """The columns' roles are only those that flags give. `model` clashes with nothing of the user's."""
        return replace(self._wanted, model=free_model_name(self._host, self._wanted.model))

    def sheet_says(self, setup: Setup) -> bool:
        """Whether the setup sheet holds just this, and as the settings of this model."""
        holder = self.on_sheet.written_for
        if holder is None and len(model_names(self._host)) < 2:
            holder = filled_in("model")
        return self.has_sheet and holder == setup.model and setup.says_the_same(self.on_sheet)

    @property
    def notes(self) -> list[str]:
        notes = [
            f"The settings are those of {self._found}. Its copy {copy} has no effect."
            for copy in setup_copies(self._host)
        ]
        if self.settings.model != self._wanted.model:
            notes.append(
                f"The workbook has sheets or names that start with {self._wanted.model}_ and that xlnn did not make. "
                f"They are untouched, and xlnn's start with {self.settings.model}_."
            )
        return [*notes, *self._own_notes]
