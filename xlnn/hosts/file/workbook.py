"""What a workbook's main part says: its sheets, its names and where their parts are."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lxml import etree
from python_calamine import CalamineError

from xlnn import limits
from xlnn.address import Area
from xlnn.hosts.file.archive import Damaged, Element, Package, is_on, tag_of
from xlnn.hosts.host import SheetInfo
from xlnn.problems import Problem
from xlnn.report.render.mark import MARKER

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_SAVE_AS = "Open it in Excel, and use Save As to make it an Excel Workbook (.xlsx)."
_ENCRYPTED_ENTRY = 0x01


class Tab(NamedTuple):
    """One sheet. If xlnn made it, `marker` is the formula of its name MARKER."""

    name: str
    position: int
    element: Element
    link_id: str
    part: str
    is_worksheet: bool
    marker: str | None
    names: dict[str, str]
    """The formulas of the sheet's own names, which are in lower case."""

    @property
    def visible(self) -> bool:
        return self.element.get("state", "visible") == "visible"


@contextmanager
def minding_damage(path: Path) -> Iterator[None]:
    """Turn what a broken file makes the readers of zip and XML raise into a message."""
    try:
        yield
    except (
        Damaged,
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        struct.error,
        etree.XMLSyntaxError,
        EOFError,
        UnicodeDecodeError,
        NotImplementedError,
    ) as error:
        raise Problem(
            f"{path.name} is damaged, or is not a workbook ({error}). If Excel can open it, save it there as a new "
            ".xlsx file."
        ) from error


def whole_number(text: str | bytes | None, default: int = 0) -> int:
    """An attribute that the schema has as an unsigned integer."""
    if not text:
        return default
    if not (text.isascii() and text.strip().isdigit() and len(text) < 20):
        raise Damaged(f"it has {text[:20]!r} in place of a whole number")
    return int(text)


class Workbook:
    def __init__(self, content: bytes, path: Path) -> None:
        """`path` is for messages."""
        self.path = path
        if content.startswith(_COMPOUND_FILE):
            if "EncryptedPackage".encode("utf-16-le") in content:
                raise _encrypted(path)
            raise Problem(f"{path.name} is in the old .xls format, which xlnn does not read. {_SAVE_AS}")
        self.package = Package(content)
        entries = self.package.zip.infolist()
        if any(entry.flag_bits & _ENCRYPTED_ENTRY for entry in entries):
            raise _encrypted(path)
        if any(
            e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or e.header_offset < 0 for e in entries
        ):
            raise Damaged("it is not packed as a workbook is")
        if (size := sum(entry.file_size for entry in entries)) > limits.UNPACKED_BYTES:
            raise too_large(path, size)
        if "mimetype" in self.package:
            raise Problem(f"{path.name} is an OpenDocument file, which xlnn does not read. {_SAVE_AS}")
        self.part = next(iter(self.package.linked("", "officeDocument")), "")
        if self.part.endswith(".bin"):
            raise Problem(f"{path.name} is a binary workbook (.xlsb), which xlnn does not read. {_SAVE_AS}")
        if not self.part or tag_of(self.package.tree(self.part)) != "workbook":
            raise Damaged("it holds no sheets")
        self.root = self.package.tree(self.part)
        self.date1904 = is_on(self.root.find("{*}workbookPr"), "date1904")
        self.tabs = self._tabs()
        """The sheets that the file has, whatever has been added since."""

    def _tabs(self) -> list[Tab]:
        links = {link.id: link for link in self.package.links(self.part)}
        local: dict[str | None, dict[str, str]] = {}
        for defined in self.defined():
            local.setdefault(defined.get("localSheetId"), {})[defined.get("name", "").lower()] = defined.text or ""
        tabs = []
        for position, sheet in enumerate(self.root.iterfind("{*}sheets/{*}sheet")):
            link_id = next((value for key, value in sheet.items() if key.endswith("}id")), "")
            # The entry that Excel keeps for a module sheet of Excel 95 has no part.
            _, kind, part = links.get(link_id, ("", "", ""))
            names, is_worksheet = local.get(str(position), {}), kind == "worksheet"
            marker = names.get(MARKER) if is_worksheet else None
            tabs.append(Tab(sheet.get("name", ""), position, sheet, link_id, part or "", is_worksheet, marker, names))
        return tabs

    def tab(self, name: str) -> Tab | None:
        return next((tab for tab in self.tabs if tab.name.lower() == name.lower()), None)

    def sheets(self) -> list[SheetInfo]:
        return [SheetInfo(tab.name, tab.marker is not None, tab.is_worksheet and tab.visible) for tab in self.tabs]

    def defined(self) -> list[Element]:
        return self.root.findall("{*}definedNames/{*}definedName")

    def global_names(self) -> dict[str, Element]:
        return {name.get("name", ""): name for name in self.defined() if name.get("localSheetId") is None}

    def styles(self) -> Element | None:
        return next(map(self.package.tree, self.package.linked(self.part, "styles")), None)

    def tables(self, tab: Tab) -> dict[str, Area]:
        """Heading and body, without the total row."""
        found = {}
        for table in map(self.package.tree, self.package.linked(tab.part, "table") if tab.is_worksheet else []):
            if area := Area.parse(table.get("ref", ""), tab.name):
                bottom = max(area.top, area.bottom - whole_number(table.get("totalsRowCount")))
                found[table.get("displayName", "")] = replace(area, bottom=bottom)
        return found

    def check_changeable(self) -> None:
        """Refuse a workbook that adding sheets to would harm, or whose owner has forbidden it."""
        name, kinds = self.path.name, {link.kind for link in self.package.links("") + self.package.links(self.part)}
        sharing = self.root.find("{*}fileSharing")
        if "purl.oclc.org" in str(self.root.tag):
            raise Problem(f"{name} is a Strict Open XML workbook, which xlnn reads but does not change. {_SAVE_AS}")
        if "origin" in kinds:
            raise Problem(
                f"{name} is digitally signed, and adding sheets would break the signature. Save a copy without the "
                "signature in Excel, and use that."
            )
        if is_on(self.root.find("{*}workbookProtection"), "lockStructure"):
            raise Problem(
                f"The structure of {name} is protected, so no sheet can be added. In Excel, turn off Review > Protect "
                "Workbook, and save."
            )
        if sharing is not None and (sharing.get("reservationPassword") or sharing.get("hashValue")):
            raise Problem(
                f"{name} is read-only without its password. In Excel, save it without the password to modify "
                "(Save As > Tools > General Options)."
            )
        if "revisionHeaders" in kinds:
            raise Problem(
                f"{name} is a shared workbook that tracks its changes, and new sheets would be missing from that "
                "record. In Excel, use Review > Unshare Workbook, and save."
            )


def too_large(path: Path, size: int) -> Problem:
    return Problem(
        f"{path.name} unpacks to {size / 2**30:,.1f} GB or more, and xlnn's limit is "
        f"{limits.UNPACKED_BYTES / 2**30:g} GB. Copy the table into a new workbook."
    )


def _encrypted(path: Path) -> Problem:
    return Problem(
        f"{path.name} is encrypted. In Excel, save a copy without the password (File > Info > Protect Workbook > "
        "Encrypt with Password), and use that."
    )
