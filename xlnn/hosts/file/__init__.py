"""A saved workbook as a host."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from xlnn import limits
from xlnn.address import Area
from xlnn.hosts.file import saving
from xlnn.hosts.file.archive import new_archive
from xlnn.hosts.file.merge import MAIN_TYPES, Merge, blank_workbook
from xlnn.hosts.file.reading import read_corner, read_formulas, read_grid
from xlnn.hosts.file.stamp import is_untouched_copy, save_stamped
from xlnn.hosts.file.workbook import Tab, Workbook, minding_damage, too_large
from xlnn.hosts.host import SheetInfo
from xlnn.problems import CannotSave, Problem
from xlnn.progress import Progress, quiet
from xlnn.reading.grid import Grid
from xlnn.report.catalogue import is_result_name
from xlnn.report.render.blocks import Sheet
from xlnn.report.render.parts import Rendering

_ATTEMPTS = 3


class FileHost:
    """Reads `source` as it is now, and writes to `out`, which may be the same file.

    Without a source, the workbook is `out` if that exists, and a new one if not. After a write, it is `out`.
    """

    def __init__(self, source: Path | None, out: Path, progress: Progress = quiet) -> None:
        self._out, self._progress = out, progress
        self._source = source or out
        self._folder = self._source.absolute().parent
        self._may_be_new = source is None
        if self._may_be_new:
            _check_suffix(out)
        self._load()

    def _load(self) -> None:
        self._content = self._newest()
        self._book = self._open(self._content)

    def _newest(self) -> bytes | None:
        path = self._source
        try:
            if path.is_dir():
                raise Problem(f"{path} is a folder. Give the name of a workbook.")
            if self._may_be_new and not (path.exists() and path.stat().st_size):
                return None
            if path.stat().st_size > limits.UNPACKED_BYTES:
                raise too_large(path, path.stat().st_size)
            if not path.is_file():
                raise Problem(f"{path} is not a saved file. Give the name of a workbook.")
            return path.read_bytes()
        except FileNotFoundError:
            raise Problem(f"There is no file {path}. Check its name and folder.") from None
        except OSError as error:
            raise Problem(f"{path} cannot be read: {error.strerror}. Check that you may open it.") from error

    def _open(self, content: bytes | None) -> Workbook:
        with minding_damage(self._source):
            return blank_workbook(self._source) if content is None else Workbook(content, self._source)

    @property
    def folder(self) -> Path:
        return self._folder

    @property
    def date1904(self) -> bool:
        return self._book.date1904

    def sheets(self) -> list[SheetInfo]:
        return self._book.sheets()

    def names(self) -> dict[str, str]:
        return {name: element.text or "" for name, element in self._book.global_names().items()}

    def locate(self, name: str) -> Area | None:
        book = self._book
        with minding_damage(book.path):
            for tab in book.tabs:
                for table, cells in book.tables(tab).items():
                    if table.lower() == name.lower():
                        return cells
        matches = [element for element in book.defined() if element.get("name", "").lower() == name.lower()]
        matches = [element for element in matches if element.get("localSheetId") is None] or matches
        area = Area.parse(matches[0].text or "") if len(matches) == 1 else None
        found = book.tab(area.sheet) if area else None
        return replace(area, sheet=found.name) if area and found else None

    def read(self, sheet: str) -> Grid:
        return _read(self._book, sheet)

    def read_corner(self, area: Area) -> Grid:
        with minding_damage(self._book.path):
            return read_corner(self._book, _worksheet(self._book, area.sheet), area)

    def formulas(self, sheet: str) -> dict[Area, str]:
        with minding_damage(self._book.path):
            return read_formulas(self._book, _worksheet(self._book, sheet))

    def check_writable(self) -> None:
        with minding_damage(self._source), saving.minding_the_disk(self._out):
            self._check(self._book, self._content)

    def _check(self, book: Workbook, content: bytes | None) -> None:
        out, suffix = self._out.resolve(), self._out.suffix.lower()
        saving.check_replaceable(out)
        _check_suffix(self._out)
        book.check_changeable()
        if suffix == ".xlsx" and any(
            link.kind.startswith(("vbaProject", "xl")) for link in book.package.links(book.part)
        ):
            raise CannotSave(
                f"{book.path.name} has macros, which an .xlsx file cannot hold. Save it as {self._out.stem}.xlsm."
            )
        if self._is_copy() and not self._is_spare(out, content):
            raise CannotSave(
                f"{self._out.name} exists already, and is not just an earlier copy of {book.path.name} with results. "
                f"Choose another name, delete it, or run xlnn on {self._out.name} itself."
            )

    def _is_copy(self) -> bool:
        same = self._source.resolve() == self._out.resolve()
        with suppress(FileNotFoundError):
            same = same or self._source.samefile(self._out)
        return not same

    def _is_spare(self, out: Path, content: bytes | None) -> bool:
        """Whether replacing `out` loses nothing but the results of an earlier run on the same source."""
        size = out.stat().st_size if out.exists() else 0
        if size == 0 or (size == len(content or b"") and out.read_bytes() == content):
            return True
        with suppress(Problem), minding_damage(out):
            return is_untouched_copy(Workbook(out.read_bytes(), out), self._source.resolve())
        return False

    def check_no_model_is_lost(self, written: Collection[str]) -> None:
        """An earlier copy may go, but not for one without its model. `written` are the sheets that the job makes."""
        out = self._out
        if self._is_copy() and out.exists() and out.stat().st_size:
            kept = {name.lower() for name in (*(tab.name for tab in self._book.tabs), *written)}
            for tab in Workbook(out.read_bytes(), out).tabs:
                if tab.marker and tab.name.endswith("_Stored") and tab.name.lower() not in kept:
                    raise CannotSave(
                        f"{out.name} exists already, and replacing it would lose the model on its sheet {tab.name}. "
                        f"Choose another name, or run xlnn on {out.name} itself."
                    )

    def write(self, sheets: Sequence[Sheet], show: str) -> list[str]:
        out = self._out.resolve()
        with minding_damage(self._source), saving.minding_the_disk(self._out), saving.turn_to_save(out):
            for _ in range(_ATTEMPTS):
                with suppress(saving.ChangedMeanwhile):
                    notes = self._save(sheets, show, out)
                    self._source = self._out
                    self._load()
                    return notes
        raise Problem(f"Another program keeps saving {out.name}, so xlnn has left it alone. Close that, and try again.")

    def _save(self, sheets: Sequence[Sheet], show: str, out: Path) -> list[str]:
        """Merge into the newest content, so that what was saved during a long run is kept."""
        as_of, content = saving.version(out), self._newest()
        book = self._open(content)
        self._check(book, content)
        self.check_no_model_is_lost([sheet.name for sheet in sheets])
        changed = content != self._content
        # Results are there to be renewed, but the setup sheet is the user's to edit.
        dialogs = [tab.name for sheet in sheets if (tab := book.tab(sheet.name)) and not is_result_name(tab.name)]
        edited = [name for name in dialogs if changed and self._differs(book, name)]
        merge = Merge(book, Rendering(sheets, book.date1904), show, self._out.suffix.lower(), edited)
        # A copy of a private workbook is private.
        mode = 0o666 if content is None else self._source.stat().st_mode & 0o666 | 0o600
        with saving.replacing(out, as_of, mode) as file, new_archive(file) as archive:
            archive.comment = book.package.zip.comment
            save_stamped(book, archive, self._source.resolve() if self._is_copy() else None)
        if changed:
            merge.notes.append(
                f"{book.path.name} was saved by someone else while xlnn was working. Those changes are kept, but the "
                "results come from the data as it was at the start."
            )
        return merge.notes

    def _differs(self, book: Workbook, sheet: str) -> bool:
        return self._book.tab(sheet) is None or not np.array_equal(self.read(sheet).cells, _read(book, sheet).cells)

    def progress(self, share: float, doing: str) -> None:
        self._progress(share, doing)


def _check_suffix(out: Path) -> None:
    if out.suffix.lower() not in MAIN_TYPES:
        raise CannotSave(f"xlnn cannot save a workbook as {out}. Give a name that ends in .xlsx or .xlsm.")


def _worksheet(book: Workbook, sheet: str) -> Tab:
    tab = book.tab(sheet)
    if tab is None or not tab.is_worksheet:
        listed = ", ".join(tab.name for tab in book.tabs if tab.is_worksheet)
        raise Problem(f"{book.path.name} has no worksheet called {sheet}. Choose one of these: {listed}.")
    return tab


def _read(book: Workbook, sheet: str) -> Grid:
    with minding_damage(book.path):
        return read_grid(book, _worksheet(book, sheet))
