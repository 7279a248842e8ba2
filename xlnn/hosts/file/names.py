"""Defining a rendering's names in a workbook. `defined` is the workbook's element that holds them."""

import zlib
from collections.abc import Iterable, Iterator, Mapping

from xlnn.hosts.file.archive import Element, add
from xlnn.hosts.file.workbook import Workbook
from xlnn.hosts.ownership import NAME_COMMENT, NOTHING, foreign_name, is_own_name, may_redefine, mentions
from xlnn.report.render.mark import RECORD
from xlnn.report.render.parts import Rendering

SEAL = f"{RECORD}_crc"
"""A sheet's name for the CRC of its part as xlnn saved it, if that held no cell or entry of the user's."""

_FILTER = "_xlnm._filterdatabase"


def define(book: Workbook, defined: Element, rendering: Rendering, renewed: list[str]) -> None:
    """A name that a renewed sheet no longer has would point at some other figure, so it gives #N/A."""
    present = {name.lower(): element for name, element in book.global_names().items()}
    tables = {name.lower() for tab in book.tabs for name in book.tables(tab)}
    own_sheets = [tab.name for tab in book.tabs if tab.marker is not None]
    for name, formula in rendering.names.items():
        old = present.get(name.lower())
        if name.lower() in tables or not (
            old is None or may_redefine(name, old.text or "", old.get("comment"), formula, own_sheets)
        ):
            raise foreign_name(name)
    for name, element in present.items():
        if mentions(element.text or "", renewed) and is_own_name(name, element.get("comment"), own_sheets):
            element.text = NOTHING
    for name, formula in rendering.names.items():
        element = present[name.lower()] if name.lower() in present else add(defined, "definedName", name=name)
        element.set("comment", NAME_COMMENT)
        element.text = formula
        if name in rendering.hidden_names:
            element.set("hidden", "1")


def define_local(defined: Element, position: int, formulas: Mapping[str, str]) -> None:
    """The names of one sheet. The user's own stay, but for that of a filter, which goes with the old cells."""
    replaced = {_FILTER, *map(str.lower, formulas)}
    for element in defined.findall(f"*[@localSheetId='{position}']"):
        if (name := element.get("name", "").lower()) in replaced or name.startswith(RECORD):
            defined.remove(element)
    for name, formula in formulas.items():
        add(defined, "definedName", name=name, localSheetId=str(position)).text = formula


def sealed(pieces: Iterable[bytes], defined: Element, position: int) -> Iterator[bytes]:
    """Passes a sheet's part on, and then defines its SEAL. The names are saved after all the sheets."""
    crc = 0
    for piece in pieces:
        crc = zlib.crc32(piece, crc)
        yield piece
    add(defined, "definedName", name=SEAL, localSheetId=str(position)).text = str(crc)
