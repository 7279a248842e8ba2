"""A workbook that is open in Excel as a host, through xlwings."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import xlwings as xw

from xlnn.address import Area
from xlnn.hosts.host import SheetInfo
from xlnn.hosts.live import excel
from xlnn.hosts.live.cells import area_of, as_rows, cells_at, read_block, read_sheet, table_area
from xlnn.hosts.live.names import DefinedNames
from xlnn.hosts.live.sheet import VISIBLE
from xlnn.hosts.live.write import write_sheets
from xlnn.hosts.ownership import foreign_sheet
from xlnn.problems import Problem
from xlnn.reading.grid import Grid
from xlnn.report.render.blocks import Sheet
from xlnn.report.render.mark import MARKER
from xlnn.report.render.parts import Rendering

_SECONDS_BETWEEN_STATUSES = 0.5


class Cancelled(Exception):
    """The user pressed Esc, before anything was written."""


class LiveHost:
    """Reads the cells as they are on the screen, saved or not. It reads each thing once, so it lasts one job."""

    def __init__(self, book: xw.Book) -> None:
        self._book, self._app = book, book.app
        self._next_status = 0.0
        self._grids: dict[str, Grid] = {}
        self.notes: list[str] = []
        """What the writes have had to tell. No sheet says it, since it is known only once they are made."""

    @property
    def folder(self) -> Path:
        folder = excel.folder(self._book)
        return Path(folder) if folder and "://" not in folder else Path.home()

    @cached_property
    def date1904(self) -> bool:
        return excel.date1904(self._book)

    @cached_property
    def _names(self) -> DefinedNames:
        return DefinedNames(self._book)

    @cached_property
    def _sheets(self) -> list[SheetInfo]:
        return [
            SheetInfo(name := sheet.name, MARKER in self._names.of_sheet(name), sheet.visible in VISIBLE)
            for sheet in self._book.sheets
        ]

    def sheets(self) -> list[SheetInfo]:
        return self._sheets

    def names(self) -> dict[str, str]:
        return self._names.formulas

    def locate(self, name: str) -> Area | None:
        if Area.parse(name):
            return None
        wanted = name.casefold()
        for sheet in self._book.sheets:
            for table in sheet.tables:
                if table.name.casefold() == wanted:
                    return table_area(table)
        return self._names.area(name)

    def read(self, sheet: str) -> Grid:
        if sheet.casefold() not in (info.name.casefold() for info in self._sheets):
            listed = ", ".join(info.name for info in self._sheets)
            raise Problem(f"{self._book.name} has no worksheet called {sheet}. Choose one of these: {listed}.")
        if sheet not in self._grids:
            is_own = any(info.own for info in self._sheets if info.name.casefold() == sheet.casefold())
            self._grids[sheet] = read_sheet(self._book.sheets[sheet], self.date1904, is_own)
        return self._grids[sheet]

    def read_corner(self, area: Area) -> Grid:
        return Grid(area.sheet, np.array(read_block(self._book.sheets[area.sheet], area, self.date1904), object))

    def formulas(self, sheet: str) -> dict[Area, str]:
        grid = self.read(sheet)
        if grid.cells.size < 2:
            return {}
        last = grid.at(len(grid.cells) - 1, grid.cells.shape[1] - 1)
        cells = cells_at(self._book.sheets[sheet], Area(sheet, grid.top, grid.left, last.top, last.left))
        return {
            grid.at(row, column): text[1:]
            for row, texts in enumerate(as_rows(excel.formulas(cells)))
            for column, text in enumerate(texts)
            # Excel gives a text that starts with an equals sign just as it gives a formula.
            if str(text).startswith("=") and text != grid.cells[row, column]
        }

    def check_writable(self) -> None:
        name = self._book.name
        if excel.is_xls(self._book):
            raise Problem(
                f"{name} is in the format of Excel 97-2003, whose sheets are too small for the results. "
                "Choose File > Info > Convert, or save it as .xlsx and open it again."
            )
        if excel.structure_is_protected(self._book):
            raise Problem(f"{name} is protected, so no sheet can be added. Turn off Review > Protect Workbook.")
        if excel.is_shared(self._book):
            raise Problem(f"{name} is a shared workbook, which cannot take charts. Choose Review > Unshare Workbook.")

    def check_unprotected(self, sheets: Iterable[str]) -> None:
        """Raise the Problem that renewing those of these sheets that xlnn made would."""
        folded = set(map(str.casefold, sheets))
        for name in (info.name for info in self._sheets if info.own and info.name.casefold() in folded):
            if excel.is_protected(self._book.sheets[name]):
                raise Problem(
                    f"The sheet {name} is protected, so it cannot be renewed. Choose Review > Unprotect Sheet.",
                    Area.cell(name, 0, 0),
                )

    def write(self, sheets: Sequence[Sheet], show: str) -> list[str]:
        if excel.MAC:
            # There, the user can go on working while a job runs.
            self._forget()
        self.check_writable()
        rendering = Rendering(sheets, self.date1904, named=False)
        self._check_room(rendering)
        self._show("xlnn: writing the sheets")
        try:
            notes = write_sheets(self._book, rendering, self._sheets, self._names)
        finally:
            self._forget()
            self.rest()
        shown = self._book.sheets[show]
        shown.visible = True
        excel.go_to(shown.range("A1"))
        if rendering.names:
            # The NN_ functions read the sheets that have names, and Excel does not know that they do.
            for sheet in self._book.sheets:
                excel.recalculate(sheet)
        self.notes += notes
        return notes

    def _check_room(self, rendering: Rendering) -> None:
        present = {info.name.casefold(): info for info in self._sheets}
        for sheet in (layout.sheet for layout in rendering.layouts):
            if (old := present.get(sheet.name.casefold())) and (not old.own or sheet.title is None):
                raise foreign_sheet(old.name)
        self.check_unprotected(layout.sheet.name for layout in rendering.layouts)
        self._names.check_room(rendering, [info.name for info in self._sheets if info.own])

    def _forget(self) -> None:
        for listed in ("_names", "_sheets"):
            vars(self).pop(listed, None)
        self._grids.clear()

    def progress(self, share: float, doing: str) -> None:
        # The first answer may be about a key from before the button.
        if excel.escape_pressed(self._app) and self._next_status:
            raise Cancelled
        if time.monotonic() >= self._next_status:
            status = f"xlnn: {doing} ({share:.0%})"
            self._show(f"{status}. Esc cancels." if excel.WINDOWS else status)
            self._next_status = time.monotonic() + _SECONDS_BETWEEN_STATUSES

    def rest(self) -> None:
        """Give the status bar back to Excel."""
        self._show(False)

    def _show(self, status: str | bool) -> None:
        # Excel refuses while a cell is being edited or calculated, which is no reason to lose a training.
        with suppress(Exception):
            self._app.status_bar = status

    def selection(self) -> Area | None:
        """The selected cells, if they are cells."""
        # With a chart or a shape selected, each system fails in its own way.
        with suppress(Exception):
            cells = self._book.selection
            if {",", ";"} & set(cells.address):
                return Area.cell(cells.sheet.name, cells.row - 1, cells.column - 1)
            return area_of(cells)
        return None

    def select(self, area: Area) -> None:
        """Nothing happens for a cell of a hidden sheet or of another file."""
        if any(info.name.casefold() == area.sheet.casefold() and info.has_table for info in self._sheets):
            excel.go_to(cells_at(self._book.sheets[area.sheet], area))
