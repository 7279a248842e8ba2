"""Moves the parts of a rendering into a workbook.

Of the user's parts, the workbook part, its relationships, the styles and the content types change. A sheet of theirs
changes only in that it is no longer the selected one.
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
from xlnn.hosts.order import tab_order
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
_SELECTED = re.compile(rb"""\stabSelected\s*=\s*["'](1|true)["']""")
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
        self._entries = self._list_new_sheets()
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
        entry = self._entries[new.name.lower()]
        position = self._sheets.index(entry)
        if old is None:
            part = package.free_name(_NEW_SHEET)
            entry.set(LINK_ID, package.link(self._book.part, "worksheet", part))
        else:
            theirs = Belongings(self._book, old, self._contents, layout)
            layout.open_folds({row for row, _ in theirs.cells})
            placed = carry(layout, self._rendering.refs, theirs.changes.entered, self._rendering.date1904)
            self.notes += theirs.changes.notes(old.name, placed)
            theirs.carry_settings(shell)
            part, carried = old.part, theirs.cells
            is_all_own = not (carried or placed)
            reasons = list(theirs.left_behind)
            if old.name in self._edited:
                reasons.append("changes saved while xlnn was working")
            if reasons:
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

    def _list_new_sheets(self) -> dict[str, Element]:
        """Gives the entries of all sheets, by their names in lower case. What counts the sheets is counted anew."""
        book = self._book
        entries = {tab.name.lower(): tab.element for tab in book.tabs}
        for at, name in enumerate(tab_order(book.sheets(), [tab.name for tab in self._frame.tabs])):
            if name.lower() not in entries:
                entries[name.lower()] = self._list_sheet(name)
                self._sheets.insert(at, entries[name.lower()])
        positions = {str(tab.position): str(self._sheets.index(tab.element)) for tab in book.tabs}
        for element in (*self._defined, *book.root.iterfind("{*}bookViews/{*}workbookView")):
            for attribute in "localSheetId", "activeTab", "firstSheet":
                if (old := element.get(attribute)) in positions:
                    element.set(attribute, positions[old])
        return entries

    def _list_sheet(self, name: str) -> Element:
        """Add a last tab, which is still to be linked to its part."""
        sheet_id = max((whole_number(sheet.get("sheetId")) for sheet in self._sheets), default=0) + 1
        tag = etree.QName(etree.QName(self._sheets).namespace, "sheet")
        return etree.SubElement(self._sheets, tag, {"name": name, "sheetId": str(sheet_id)}, {"r": RELATED})

    def _keep(self, old: Tab, reasons: list[str]) -> str:
        """Make the old part a sheet of the user's, and give a name for the renewed sheet's part."""
        package = self._package
        taken = [sheet.get("name", "") for sheet in self._sheets] + [tab.name for tab in self._frame.tabs]
        name = kept_name(old.name, taken)
        self.notes.append(kept_note(old.name, name, reasons))
        package.unlink(self._book.part, old.link_id)
        self._list_sheet(name).set(LINK_ID, package.link(self._book.part, "worksheet", old.part))
        sheet = SheetXml(package, old.part)
        package.put(old.part, sheet.with_top())
        top = self._views[len(self._sheets) - 1] = sheet.top
        for properties in top.iterfind("{*}sheetPr"):
            properties.attrib.pop("codeName", "")
        part = package.free_name(_NEW_SHEET)
        old.element.set(LINK_ID, package.link(self._book.part, "worksheet", part))
        return part

    def _activate(self, show: str) -> None:
        """Open on `show`, unless it is hidden. No other sheet stays selected, or typing would go into both."""
        view = self._book.root.find("{*}bookViews/{*}workbookView")
        active = 0 if view is None else whole_number(view.get("activeTab"))
        wanted = self._entries.get(show.lower())
        if wanted is not None and wanted.get("state", "visible") == "visible":
            active = self._sheets.index(wanted)
            for tab in self._book.tabs:
                if self._sheets.index(tab.element) not in (*self._views, active) and tab.part in self._package:
                    self._unselect(tab.part)
            if view is None:
                view = add(section(self._book.root, "bookViews", _WORKBOOK_ORDER), "workbookView")
            view.set("activeTab", str(active))
            view.set("firstSheet", str(min(active, whole_number(view.get("firstSheet")))))
        for position, top in self._views.items():
            for sheet_view in top.findall("{*}sheetViews/{*}sheetView")[:1]:
                sheet_view.set("tabSelected", str(int(position == active)))

    def _unselect(self, part: str) -> None:
        """Whether a sheet is selected is kept in its own part, before the cells. No other byte changes."""
        blocks = self._package.blocks(part)
        head, cells, rest = next(blocks, b"").partition(b"sheetData")
        if _SELECTED.search(head):
            self._package.put(part, itertools.chain([_SELECTED.sub(b"", head), cells, rest], blocks))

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
