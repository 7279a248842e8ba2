"""Moves the parts of a rendering into a workbook.

Of the user's parts, only the workbook part, its relationships, the styles and the content types change.
"""

import io
import itertools
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import xlsxwriter
from lxml import etree

from xlnn.hosts.file import names
from xlnn.hosts.file.archive import (
    LINK_ID,
    RELATED,
    SPREADSHEET_TYPE,
    Element,
    add,
    is_on,
    parse,
    section,
    serialize,
)
from xlnn.hosts.file.belongings import SHEET_ORDER, Belongings
from xlnn.hosts.file.contents import Contents
from xlnn.hosts.file.sheet_xml import SheetXml
from xlnn.hosts.file.styles import StyleImport
from xlnn.hosts.file.user_cells import Cells, with_cells
from xlnn.hosts.file.workbook import Tab, Workbook, whole_number
from xlnn.hosts.ownership import foreign_sheet, kept_name, kept_note
from xlnn.report.render.inputs import carry
from xlnn.report.render.parts import Rendering

MAIN_TYPES = {
    ".xlsx": SPREADSHEET_TYPE.format("sheet.main"),
    ".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.main+xml",
}

_WORKBOOK_ORDER = [
    *("fileVersion", "fileSharing", "workbookPr", "AlternateContent", "revisionPtr", "workbookProtection", "bookViews"),
    *("sheets", "functionGroups", "externalReferences", "definedNames", "calcPr"),
]
_NEW_SHEET = "xl/worksheets/sheet{}.xml"
_STYLES = "xl/styles.xml"
_NO_STYLES = b'<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"/>'


def blank_workbook(path: Path) -> Workbook:
    """One without a sheet, for a merge to fill."""
    file = io.BytesIO()
    xlsxwriter.Workbook(file, {"in_memory": True}).close()
    book = Workbook(file.getvalue(), path)
    tab = book.tabs.pop()
    book.package.unlink(book.part, tab.link_id)
    book.package.remove(tab.part)
    etree.strip_elements(book.root, "{*}sheet", "{*}calcPr")
    etree.strip_elements(book.package.edit("docProps/app.xml"), "{*}HeadingPairs", "{*}TitlesOfParts")
    return book


class Merge:
    """Leaves the changes pending in `book.package`. The sheets in `edited` are kept under another name as well."""

    def __init__(self, book: Workbook, rendering: Rendering, show: str, suffix: str, edited: Collection[str]) -> None:
        self.notes: list[str] = []
        self._book, self._package, self._rendering, self._edited = book, book.package, rendering, edited
        self._frame = Workbook(rendering.frame, book.path)
        renewed = self._renewed()
        before = self._package.reachable()

        self._package.put(book.part, book.root, MAIN_TYPES[suffix])
        self._sheets = section(book.root, "sheets", _WORKBOOK_ORDER)
        self._defined = section(book.root, "definedNames", _WORKBOOK_ORDER)
        names.define(book, self._defined, rendering, [tab.name for tab in renewed])
        self._contents = Contents(book)
        self._styles = self._import_styles()
        self._views: dict[int, Element] = {}
        """By position, the top of each sheet that is written."""
        for new in self._frame.tabs:
            self._bring(new)
        self._activate(show)
        self._recalculate(renewed)
        if not len(self._defined):
            book.root.remove(self._defined)
        for part in before - self._package.reachable():
            self._package.remove(part)

    def _renewed(self) -> list[Tab]:
        pairs = [(old, new) for new in self._frame.tabs if (old := self._book.tab(new.name))]
        for old, new in pairs:
            if old.marker is None or new.marker is None:
                raise foreign_sheet(old.name)
        return [old for old, _ in pairs]

    def _import_styles(self) -> StyleImport:
        package = self._package
        if self._book.styles() is None:
            for link in package.links(self._book.part):
                if link.kind == "styles":
                    package.unlink(self._book.part, link.id)
            # Some programs write the part with no relationship to it.
            tree = package.tree(_STYLES) if _STYLES in package else parse(_NO_STYLES)
            package.put(_STYLES, tree, SPREADSHEET_TYPE.format("styles"))
            package.link(self._book.part, "styles", _STYLES)
        styles = package.edit(package.linked(self._book.part, "styles")[0])
        return StyleImport(styles, self._frame.package.tree(_STYLES))

    def _bring(self, new: Tab) -> None:
        package, layout, old = self._package, self._rendering.layouts[new.position], self._book.tab(new.name)
        shell = self._frame.package.tree(new.part)
        for rule in shell.iterfind(".//*[@dxfId]"):
            rule.set("dxfId", str(self._styles.rule_ids[int(rule.attrib["dxfId"])]))
        carried: Cells = {}
        drawing, is_all_own = None, new.marker is not None
        if old is None:
            part = package.free_name(_NEW_SHEET)
            position = self._list_sheet(new.name, part)
        else:
            theirs = Belongings(self._book, old, self._contents, layout)
            placed = carry(layout, self._rendering.refs, theirs.changes.entered, self._rendering.date1904)
            self.notes += theirs.changes.notes(old.name, placed)
            theirs.carry_settings(shell)
            part, position, carried = old.part, old.position, theirs.cells
            is_all_own = not (carried or placed)
            if reasons := theirs.left_behind + ["changes saved while xlnn was working"] * (old.name in self._edited):
                part = self._keep(old, reasons)
            else:
                drawing = theirs.carry_objects(shell)
        if drawing := self._bring_charts(new, drawing):
            section(shell, "drawing", SHEET_ORDER).set(LINK_ID, package.link(part, "drawing", drawing))

        def pieces() -> Iterator[bytes]:
            """Runs when the package is saved, by when the shell is complete."""
            rendered = self._rendering.worksheet(new.position, serialize(shell), self._styles.cell_ids.__getitem__)
            yield from with_cells(rendered, carried)

        content = names.sealed(pieces(), self._defined, position) if is_all_own else pieces()
        package.put(part, content, SPREADSHEET_TYPE.format("worksheet"))
        self._views[position] = shell
        local = [name for name in self._frame.defined() if name.get("localSheetId") == str(new.position)]
        names.define_local(self._defined, position, {name.attrib["name"]: name.text or "" for name in local})

    def _bring_charts(self, new: Tab, drawing: str | None) -> str | None:
        """Put the sheet's charts under whatever of the user's is in `drawing`. Gives the drawing that has them all."""
        package, frame = self._package, self._frame.package
        for source in frame.linked(new.part, "drawing"):
            anchors = list(frame.tree(source))
            if drawing is None:
                drawing = package.free_name("xl/drawings/drawing{}.xml")
                package.put(drawing, frame.tree(source), frame.content_type(source))
            root = package.edit(drawing)
            last_id = max((whole_number(shape.get("id")) for shape in root.iter("{*}cNvPr")), default=1)
            charts = {link.id: link.part or "" for link in frame.links(source)}
            for at, anchor in enumerate(anchors):
                next(anchor.iter("{*}cNvPr")).set("id", str(last_id + 1 + at))
                pointer, part = next(anchor.iter("{*}chart")), package.free_name("xl/charts/chart{}.xml")
                chart = charts[pointer.attrib[LINK_ID]]
                package.put(part, [frame.read(chart)], frame.content_type(chart))
                pointer.set(LINK_ID, package.link(drawing, "chart", part))
                root.insert(at, anchor)
        return drawing

    def _list_sheet(self, name: str, part: str) -> int:
        """Add a last tab, and give its position."""
        sheet_id = max((whole_number(sheet.get("sheetId")) for sheet in self._sheets), default=0) + 1
        tag = etree.QName(etree.QName(self._sheets).namespace, "sheet")
        link_id = self._package.link(self._book.part, "worksheet", part)
        etree.SubElement(self._sheets, tag, {"name": name, "sheetId": str(sheet_id), LINK_ID: link_id}, {"r": RELATED})
        return len(self._sheets) - 1

    def _keep(self, old: Tab, reasons: list[str]) -> str:
        """Make the old part a sheet of the user's, and give a name for the renewed sheet's part."""
        package = self._package
        taken = [sheet.get("name", "") for sheet in self._sheets] + [tab.name for tab in self._frame.tabs]
        name = kept_name(old.name, taken)
        self.notes.append(kept_note(old.name, name, reasons))
        package.unlink(self._book.part, old.link_id)
        top = self._views[self._list_sheet(name, old.part)] = self._edit_top(old)
        for properties in top.iterfind("{*}sheetPr"):
            properties.attrib.pop("codeName", "")
        part = package.free_name(_NEW_SHEET)
        old.element.set(LINK_ID, package.link(self._book.part, "worksheet", part))
        return part

    def _edit_top(self, tab: Tab) -> Element:
        sheet = SheetXml(self._package, tab.part)
        self._package.put(tab.part, sheet.with_top())
        return sheet.top

    def _activate(self, show: str) -> None:
        """Open on `show`, unless one of the user's sheets is selected.

        Which sheets are selected is kept in their own parts. With two of them selected, typing would go into both.
        """
        view = self._book.root.find("{*}bookViews/{*}workbookView")
        active = 0 if view is None else whole_number(view.get("activeTab"))
        selected = [tab for tab in self._book.tabs if tab.position not in self._views and self._is_selected(tab)]
        wanted = next(
            (at for at, sheet in enumerate(self._sheets) if sheet.get("name", "").lower() == show.lower()), None
        )
        if (
            wanted is not None
            and self._sheets[wanted].get("state", "visible") == "visible"
            and all(tab.marker is not None for tab in selected)
        ):
            active = wanted
            self._views |= {tab.position: self._edit_top(tab) for tab in selected}
            if view is None:
                view = add(section(self._book.root, "bookViews", _WORKBOOK_ORDER), "workbookView")
            view.set("activeTab", str(active))
            view.set("firstSheet", str(min(active, whole_number(view.get("firstSheet")))))
        for position, top in self._views.items():
            for sheet_view in top.findall("{*}sheetViews/{*}sheetView")[:1]:
                sheet_view.set("tabSelected", str(int(position == active)))

    def _is_selected(self, tab: Tab) -> bool:
        if tab.part not in self._package:
            return False
        top = SheetXml(self._package, tab.part).top if tab.is_worksheet else self._package.tree(tab.part)
        return any(is_on(view, "tabSelected") for view in top.iterfind("{*}sheetViews/{*}sheetView"))

    def _recalculate(self, renewed: list[Tab]) -> None:
        """The saved values of the user's formulas may now be stale, and so may the order of calculation."""
        calculation = section(self._book.root, "calcPr", _WORKBOOK_ORDER)
        if not is_on(calculation, "fullCalcOnLoad"):
            calculation.set("fullCalcOnLoad", "true")
        ids = {tab.element.get("sheetId", "").encode() for tab in renewed}
        for link in self._package.links(self._book.part):
            if ids and link.kind == "calcChain" and link.part and link.part in self._package:
                overlapping = (b"".join(pair) for pair in itertools.pairwise([b"", *self._package.blocks(link.part)]))
                if any(ids.intersection(re.findall(rb"""i=["'](\d+)["']""", xml)) for xml in overlapping):
                    self._package.unlink(self._book.part, link.id)
