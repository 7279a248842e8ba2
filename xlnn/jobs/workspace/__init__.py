"""What every job starts from, the settings, table and stored model of a workbook, and how it writes its sheets."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from xlnn.data.dataset import Dataset
from xlnn.data.prepare import prepare
from xlnn.data.roles import OUTPUT_ROLES
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.workspace.choices import Choices
from xlnn.jobs.workspace.column_changes import ignore_own_results, update_columns
from xlnn.jobs.workspace.flags import names_another_sheet, with_flags
from xlnn.jobs.workspace.provenance import OUT_OF_DATE, of_training, titled
from xlnn.jobs.workspace.roles import Cast, settle_roles
from xlnn.jobs.workspace.sheet_names import own_sheets
from xlnn.jobs.workspace.source import source_settings, table_at, training_table
from xlnn.jobs.workspace.stored_models import reading_as, stored_model
from xlnn.model import Model
from xlnn.problems import Problem, Problems
from xlnn.reading.grid import Grid
from xlnn.reading.labels import listed
from xlnn.reading.table import DataTable
from xlnn.report.catalogue import RESULTS
from xlnn.report.render.blocks import Sheet
from xlnn.report.results.blocks.six_sigma import limits_area
from xlnn.report.setup.contents import Setup
from xlnn.report.setup.sheet import column_remarks, setup_sheet
from xlnn.settings import Settings

if TYPE_CHECKING:
    from xlnn.analysis.decisions.real_rows import RealRows


class Imported(NamedTuple):
    """A table from outside the workbook, and the data sheet that holds it. `is_new` if that is still to be written."""

    table: DataTable
    sheet: Sheet
    is_new: bool


class Workspace:
    """Each part is made from the one before, when a job first asks for it: `chosen`, `table`, `settings`, `dataset`.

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
        # Faults on the setup sheet wait here, to be reported together with those of the data.
        self._problems = Problems()
        source = {"sheet": imported.sheet.name, "range": None} if imported else {}
        self.choices = Choices(host, {**given, **source}, self._problems)

    @property
    def saved(self) -> Setup:
        return self.choices.saved

    @property
    def chosen(self) -> Settings:
        """The settings for a job that needs no table."""
        with self._problems:
            return self.choices.settings

    @property
    def model_name(self) -> str:
        """What the names of the result sheets start with."""
        return self.choices.settings.model

    @cached_property
    def _table_and_notes(self) -> tuple[DataTable, list[str]]:
        if self._imported:
            return self._imported.table, []
        in_use = [name for name, role in self.saved.roles.items() if role not in ("ignored", None)]
        may_have_moved = "sheet" not in self.choices.flags
        return training_table(self.host, self.choices.settings, in_use, may_have_moved)

    @property
    def table(self) -> DataTable:
        return self._table_and_notes[0]

    @cached_property
    def _cast(self) -> Cast:
        """Every column's role: as flags say, else as the setup sheet has it, else as proposed."""
        flags = self.choices.flags
        is_same = not names_another_sheet(flags, self.saved)
        may_drop = self.setting_up or not is_same or "range" in flags
        setup, notes = update_columns(self.saved, self.table, is_same, None if may_drop else self._problems)
        setup, ignored = ignore_own_results(setup, self.table, lambda: stored_model(self.host, self.model_name))
        cast = settle_roles(setup, self.table, self.choices.settings, flags, self._problems)
        return cast._replace(notes=[*notes, *ignored, *cast.notes])

    @property
    def settings(self) -> Settings:
        """`chosen`, with every column's role. The targets are in the table's order."""
        with self._problems:
            targets = tuple(name for name, role in self._cast.setup.roles.items() if role in OUTPUT_ROLES)
            return replace(self._cast.settings, target=targets)

    @property
    def source_notes(self) -> list[str]:
        """How the settings and the table were found."""
        return [*self.choices.notes, *self._table_and_notes[1]]

    @property
    def table_notes(self) -> list[str]:
        """With those on the roles, for a job that uses the table."""
        return [*self.source_notes, *self._cast.notes]

    @cached_property
    def dataset(self) -> Dataset:
        with self._problems:
            if self.choices.has_sheet and not self._cast.settings.target:
                raise Problem(
                    f"No column has the role output. On {self.choices.sheet_name}, choose output as the role of the "
                    "column to predict. If the sheet does not list your columns yet, use Set Up first.",
                    next(iter(self.saved.role_cells.values()), None),
                )
            return prepare(self.table, self._cast.settings)[0]

    @cached_property
    def model(self) -> Model:
        """The stored model."""
        return reading_as(stored_model(self.host, self.choices.named), self.chosen)

    @cached_property
    def real_rows(self) -> "RealRows | None":
        return self.real_rows_of(self.model)

    def real_rows_of(self, model: Model) -> "RealRows | None":
        """None if the workbook has no table with the model's inputs."""
        from xlnn.analysis.decisions.real_rows import real_rows

        with suppress(Problem):
            return real_rows(model, self.table, self.settings, self.dataset)
        with suppress(Problem):
            return real_rows(model, self.table, self.choices.settings, None)
        return None

    def earlier(self, name: str) -> Grid | None:
        """The top of a result sheet from an earlier run, for the limits that the user typed on it."""
        area = limits_area(name, len(self.dataset.targets))
        return self.host.read_corner(area) if name.casefold() in own_sheets(self.host) else None

    def table_at(self, text: str, wanted: Sequence[str] = ()) -> DataTable:
        """The table that a setting names: a sheet, a range, a defined name or a file."""
        settings = self.choices.settings
        return table_at(self.host, text, settings.sheet, wanted, settings.encoding)

    def setup(self, changes: Mapping[str, Any] = {}) -> Setup:
        """What the setup sheet holds after this job. `changes` are parsed values, of which None clears one."""
        settings = self.settings
        facts: dict[str, Any] = {"method": settings.method, "model": settings.model}
        if not self._imported:
            facts |= source_settings(self.host, self.table, settings.range, is_new="range" in self.choices.flags)
        return with_flags(self._cast.setup, self.choices.flags).changed(facts | dict(changes))

    def setup_sheet(self, changes: Mapping[str, Any] = {}) -> Sheet:
        """The sheet of `setup`."""
        remarks = column_remarks(self.table, self.settings, self._cast.reasons)
        return setup_sheet(self.choices.sheet_name, self.setup(changes), remarks)

    @property
    def setup_notes(self) -> list[str]:
        """`table_notes`, and what is lost by writing the setup sheet again."""
        notes = self.table_notes
        if lost := self.setup().unmovable_formulas():
            notes.append(
                f"The rows of {self.choices.sheet_name} may have moved, so the formulas that pointed at them are now "
                f"values: {listed(lost, 10)}."
            )
        return notes

    def publish(
        self,
        sheets: Sequence[Sheet],
        notes: Sequence[str] = (),
        figures: Mapping[str, object] = {},
        summary: Sequence[str] = (),
        origin: str | None = None,
        out_of_date: Sequence[Sheet] = (),
    ) -> Outcome:
        """Write the sheets, all or none, with their links. The first is the one to open.

        The title of each result sheet ends with `origin`, which by default is the stored model's training.
        """
        sheets = [
            sheet if sheet.name == self.choices.sheet_name else titled(sheet, origin or of_training(self.model))
            for sheet in sheets
        ]
        sheets += [titled(sheet, OUT_OF_DATE) for sheet in out_of_date]
        present = {name.casefold() for name in (*own_sheets(self.host), *(sheet.name for sheet in sheets))}
        links = {"Setup": self.choices.sheet_name} | {
            label: f"{self.model_name}_{kind}" for kind, label in RESULTS.items()
        }
        links = {label: name for label, name in links.items() if name.casefold() in present}
        order = {name.casefold(): at for at, name in enumerate(links.values())}
        written = [
            replace(sheet, links={label: name for label, name in links.items() if name != sheet.name})
            for sheet in sorted(sheets, key=lambda sheet: order.get(sheet.name.casefold(), -1))
        ]
        if self._imported and self._imported.is_new:
            written.insert(0, self._imported.sheet)
        self.host.progress(1, "Writing the sheets")
        # Asked for after the writing, the choices' notes would list the workbook's names again.
        notes = [*self.choices.notes, *notes]
        notes += self.host.write(written, sheets[0].name)
        names = [sheets[0].name, *(sheet.name for sheet in written if sheet.name != sheets[0].name)]
        return Outcome(names, list(summary), list(dict.fromkeys(notes)), figures)
