"""The small interface through which every job reads and writes a workbook."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from xlnn.address import Area
from xlnn.reading.grid import Grid
from xlnn.report.render.blocks import Sheet


class SheetInfo(NamedTuple):
    name: str
    own: bool
    """Whether xlnn made it, as the sheet's marker name tells."""
    has_table: bool
    """Whether a table may be looked for here: a visible worksheet, not a chart sheet."""


class Host(Protocol):
    """Sheet names and defined names compare without regard to case, as in Excel."""

    @property
    def folder(self) -> Path:
        """Where a file named in a setting is looked for."""

    @property
    def date1904(self) -> bool: ...

    def sheets(self) -> list[SheetInfo]: ...

    def names(self) -> dict[str, str]:
        """The workbook's defined names, each with the formula that it stands for."""

    def locate(self, name: str) -> Area | None:
        """The cells of an Excel table (heading and body, without the total row) or of a defined name."""

    def read(self, sheet: str) -> Grid:
        """The used cells of a sheet, with every digit."""

    def read_corner(self, area: Area) -> Grid:
        """The cells of a small area that starts at A1, in a time that does not grow with the rest of the sheet."""

    def formulas(self, sheet: str) -> dict[Area, str]:
        """Each formula of a small sheet, without its equals sign, by its cell. Empty where its text is not known."""

    def check_writable(self) -> None:
        """Raise the Problem that `write` would, so that it comes before a long run."""

    def write(self, sheets: Sequence[Sheet], show: str) -> list[str]:
        """Add the sheets, or renew those of the same name that xlnn made, and define their names: all or nothing.

        Whatever points at a renewed sheet keeps working, and nothing else changes. `show` is the sheet to open on.
        Gives notes for the user, such as where to find things of theirs that a renewed sheet had no place for.
        """

    def progress(self, share: float, doing: str) -> None: ...
