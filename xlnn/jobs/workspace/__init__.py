"""What every job starts from, the settings, table and stored model of a workbook, and how it writes its sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from xlnn.data.dataset import Dataset
from xlnn.data.prepare import prepare
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.workspace.column_changes import ignore_own_results, update_columns
from xlnn.jobs.workspace.flags import lay_over, names_another_sheet, with_flags
from xlnn.jobs.workspace.roles import Cast, settle_roles
from xlnn.jobs.workspace.sheet_names import (
    find_setup,
    free_prefix,
    own_sheets,
    reading_as,
    setup_copies,
    setup_name,
    stored_model,
)
from xlnn.jobs.workspace.source import source_settings, table_at, training_table
from xlnn.model import Model
from xlnn.problems import Problem, Problems
from xlnn.reading.grid import Grid
from xlnn.reading.labels import listed
from xlnn.reading.table import DataTable
from xlnn.report.catalogue import RESULTS
from xlnn.report.render.blocks import Sheet
from xlnn.report.results.blocks.six_sigma import limits_area
from xlnn.report.setup.contents import Setup
from xlnn.report.setup.reader import read_setup
from xlnn.report.setup.sheet import column_remarks, setup_sheet
from xlnn.settings import Settings


class Imported(NamedTuple):
    """A table from outside the workbook, and the data sheet that holds it. `is_new` if that is still to be written."""

    table: DataTable
    sheet: Sheet
    is_new: bool


class Workspace:
    """Each part is made from the one before, when a job first asks for it: `chosen`, `table`, `with_roles`, `dataset`.

    With `setting_up`, a column that has gone is dropped from the setup sheet, where other jobs stop and name it.
    """

    def __init__(
        self,
        host: Host,
        given: Mapping[str, object],
        imported: Imported | None = None,
        setting_up: bool = False,
        writes: bool = True,
    ) -> None:
        if writes:
            host.check_writable()
        self.host, self.setting_up, self._imported = host, setting_up, imported
        self.flags = {**given, **({"sheet": imported.sheet.name, "range": None} if imported else {})}
        # Faults on the setup sheet wait here, to be reported together with those of the data.
        self._problems = Problems()
        found = find_setup(host)
        self.setup_name, self.has_setup = setup_name(host), found is not None
        self.saved = read_setup(host.read(found), host.formulas(found), self._problems) if found else Setup()
        self.notes = [
            f"The settings are those of {found}. Its copy {copy} has no effect." for copy in setup_copies(host)
        ]

    @cached_property
    def prefix(self) -> str:
        """What the names of the result sheets start with."""
        wanted = lay_over(self.flags, self.saved).model
        prefix = free_prefix(self.host, wanted)
        if prefix != wanted:
            self.notes.append(
                f"The workbook has sheets or names that start with {wanted}_ and that xlnn did not make. "
                f"They are untouched, and xlnn's start with {prefix}_."
            )
        return prefix

    @cached_property
    def _asked(self) -> Settings:
        return replace(lay_over(self.flags, self.saved), model=self.prefix)

    @property
    def chosen(self) -> Settings:
        """The settings without a look at the table: the columns' roles are only those that flags give."""
        with self._problems:
            return self._asked

    @cached_property
    def table(self) -> DataTable:
        if self._imported:
            return self._imported.table
        in_use = [name for name, role in self.saved.roles.items() if role not in ("ignored", None)]
        table, notes = training_table(self.host, self._asked, in_use, may_have_moved="sheet" not in self.flags)
        self.notes += notes
        return table

    @cached_property
    def _cast(self) -> Cast:
        """Every column's role: as flags say, else as the setup sheet has it, else as proposed."""
        is_same = not names_another_sheet(self.flags, self.saved)
        may_drop = self.setting_up or not is_same or "range" in self.flags
        setup, notes = update_columns(self.saved, self.table, is_same, None if may_drop else self._problems)
        setup, ignored = ignore_own_results(setup, self.table, lambda: stored_model(self.host, self.prefix))
        cast = settle_roles(setup, self.table, self._asked, self.flags, self._problems)
        self.notes += notes + ignored + cast.notes
        return cast

    @property
    def with_roles(self) -> Settings:
        """The settings with every column's role, for a job that needs no output."""
        with self._problems:
            return self._cast.settings

    @cached_property
    def dataset(self) -> Dataset:
        with self._problems:
            if self.has_setup and not self._cast.settings.target:
                raise Problem(
                    f"No column has the role output. On {self.setup_name}, choose output as the role of the column to "
                    "predict. If the sheet does not list your columns yet, use Set Up first.",
                    next(iter(self.saved.role_cells.values()), None),
                )
            return prepare(self.table, self._cast.settings)[0]

    @property
    def settings(self) -> Settings:
        """Those of `dataset`."""
        targets = tuple(target.name for target in self.dataset.targets)
        return replace(self.with_roles, target=targets)

    @cached_property
    def model(self) -> Model:
        """The stored model."""
        return reading_as(stored_model(self.host, self.chosen.model), self.chosen)

    def earlier(self, name: str) -> Grid | None:
        """The top of a result sheet from an earlier run, for the limits that the user typed on it."""
        area = limits_area(name, len(self.dataset.targets))
        return self.host.read_corner(area) if name.casefold() in own_sheets(self.host) else None

    def table_at(self, text: str, wanted: Sequence[str] = ()) -> DataTable:
        """The table that a setting names: a sheet, a range, a defined name or a file."""
        return table_at(self.host, text, self._asked.sheet, wanted)

    def setup(self, changes: Mapping[str, Any] = {}) -> Setup:
        """What the setup sheet holds after this job. `changes` are parsed values, of which None clears one."""
        settings = self.with_roles
        facts: dict[str, Any] = {"method": settings.method, "model": settings.model}
        if not self._imported:
            facts |= source_settings(self.host, self.table, settings.range, is_new="range" in self.flags)
        return with_flags(self._cast.setup, self.flags).changed(facts | dict(changes))

    def setup_sheet(self, changes: Mapping[str, Any] = {}) -> Sheet:
        """The sheet of `setup`."""
        setup = self.setup(changes)
        if lost := setup.unmovable_formulas():
            self.notes.append(
                f"The rows of {self.setup_name} may have moved, so the formulas that pointed at them are now values: "
                f"{listed(lost, 10)}."
            )
        return setup_sheet(self.setup_name, setup, column_remarks(self.table, self.with_roles, self._cast.reasons))

    def publish(
        self,
        sheets: Sequence[Sheet],
        notes: Sequence[str] = (),
        figures: Mapping[str, object] = {},
        summary: Sequence[str] = (),
    ) -> Outcome:
        """Write the sheets, all or none, with their links. The first is the one to open."""
        present = {name.casefold() for name in (*own_sheets(self.host), *(sheet.name for sheet in sheets))}
        links = {"Setup": self.setup_name} | {label: f"{self.prefix}_{kind}" for kind, label in RESULTS.items()}
        links = {label: name for label, name in links.items() if name.casefold() in present}
        order = {name.casefold(): at for at, name in enumerate(links.values())}
        written = [
            replace(sheet, links={label: name for label, name in links.items() if name != sheet.name})
            for sheet in sorted(sheets, key=lambda sheet: order.get(sheet.name.casefold(), -1))
        ]
        if self._imported and self._imported.is_new:
            written.insert(0, self._imported.sheet)
        self.host.progress(1, "Writing the sheets")
        host_notes = self.host.write(written, sheets[0].name)
        names = [sheets[0].name, *(sheet.name for sheet in written if sheet.name != sheets[0].name)]
        return Outcome(names, list(summary), list(dict.fromkeys([*self.notes, *notes, *host_notes])), figures)
