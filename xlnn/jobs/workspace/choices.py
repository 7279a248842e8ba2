"""The one home of a job's settings: those that it is given, laid over those of the setup sheet."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from xlnn.hosts.host import Host
from xlnn.jobs.workspace.flags import lay_over
from xlnn.jobs.workspace.sheet_names import find_setup, free_model_name, setup_copies, setup_name
from xlnn.problems import Problems
from xlnn.report.setup.contents import Setup
from xlnn.report.setup.reader import read_setup
from xlnn.settings import Settings


class Choices:
    """What the user asked for, before any look at the table. `problems` gets the faults of the setup sheet."""

    def __init__(self, host: Host, flags: Mapping[str, object], problems: Problems) -> None:
        self._host, self.flags = host, flags
        self._found = found = find_setup(host)
        self.sheet_name, self.has_sheet = setup_name(host), found is not None
        self.saved = read_setup(host.read(found), host.formulas(found), problems) if found else Setup()

    @cached_property
    def _wanted(self) -> Settings:
        return lay_over(self.flags, self.saved)

    @cached_property
    def settings(self) -> Settings:
        """The columns' roles are only those that flags give. `model` clashes with nothing of the user's."""
        return replace(self._wanted, model=free_model_name(self._host, self._wanted.model))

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
        return notes
