"""All that the user has put on a sheet that xlnn renews, and which of it the new sheet has a place for."""

from collections.abc import Iterator
from dataclasses import replace

from lxml import etree

from xlnn import limits
from xlnn.address import Area
from xlnn.hosts.changes import CHANGED_RESULTS, Changes, Drawn, find_changes, own_charts, shows_only, users_name
from xlnn.hosts.file.archive import LINK_ID, Element, insert_in_order, section, tag_of
from xlnn.hosts.file.contents import Contents
from xlnn.hosts.file.first_cells import added_cells
from xlnn.hosts.file.names import SEAL
from xlnn.hosts.file.sheet_xml import SheetXml
from xlnn.hosts.file.user_cells import user_cells, without_room
from xlnn.hosts.file.workbook import Tab, Workbook, whole_number
from xlnn.hosts.first_marks import CHART_COLOURS, FirstMark
from xlnn.report.render.layout import Layout
from xlnn.report.render.mark import Mark

SHEET_ORDER = [
    *("sheetPr", "dimension", "sheetViews", "sheetFormatPr", "cols", "sheetData", "sheetCalcPr", "sheetProtection"),
    *("protectedRanges", "scenarios", "autoFilter", "sortState", "dataConsolidate", "customSheetViews", "mergeCells"),
    *("phoneticPr", "conditionalFormatting", "dataValidations", "hyperlinks", "printOptions", "pageMargins"),
    *("pageSetup", "headerFooter", "rowBreaks", "colBreaks", "customProperties", "cellWatches", "ignoredErrors"),
    *("smartTags", "drawing", "legacyDrawing", "legacyDrawingHF", "drawingHF", "picture", "extLst"),
]

# By the kind of their relationship. These claim cells or are tied to the sheet's code, so they stay with the old sheet.
_FIXTURES = {
    "table": "a table",
    "queryTable": "a query",
    "pivotTable": "a PivotTable",
    "slicer": "a slicer",
    "timeline": "a timeline",
    "ctrlProp": "a control",
    "control": "a control",
    "oleObject": "an embedded object",
    "package": "an embedded object",
}
_COMMENTS = ("comments", "threadedComment")
# None of these depends on the layout, and xlnn writes only a footer.
_WHOLE_SHEET = (
    *("sheetProtection", "protectedRanges", "scenarios", "headerFooter", "customProperties", "cellWatches"),
    *("legacyDrawing", "legacyDrawingHF", "picture", "extLst"),
)
_RANGED = {
    "mergeCell": "merged cells",
    "conditionalFormatting": "a conditional format",
    "dataValidation": "a validation rule",
    "hyperlink": "a link",
}


class Belongings:
    """`cells` go into the new sheet. With anything `left_behind`, the old sheet must be kept, and keeps its objects."""

    def __init__(self, book: Workbook, tab: Tab, contents: Contents, layout: Layout) -> None:
        package = book.package
        self._package, self._tab, self._used = package, tab, layout.used
        # A marker whose cells were all deleted gives #REF!.
        written = Area.parse(tab.marker or "") or Area("", 0, 0, limits.SHEET_ROWS, limits.SHEET_COLUMNS)
        self._written, self._mark = replace(written, sheet=tab.name), Mark.read(tab.names)
        things = [_FIXTURES[link.kind] for link in package.links(tab.part) if link.kind in _FIXTURES]
        sheet = SheetXml(package, tab.part)
        if tab.names.get(SEAL) == str(package.entry(tab.part).CRC):
            self.changes = Changes()
        elif self._mark:
            self.changes = find_changes(self._mark, self._written, contents.of(sheet), layout)
        else:
            first = FirstMark(tab.name, tab.names)
            self.changes = first.changes(contents.of(sheet))
            self.changes.added, others = added_cells(book, tab, self._written)
            # Excel extends a list's format to what is typed next to it, and then only the count gives such cells away.
            if first.most is not None and others > first.most:
                things.append("cells that you added among xlnn's")
        if self.changes.in_results:
            things.append(CHANGED_RESULTS)
        self._old = sheet.shell()
        typed = user_cells(SheetXml(package, tab.part), self.changes.added)
        blocked = without_room(typed, layout)
        self.cells = {place: cell for place, cell in typed.items() if place not in blocked}
        if blocked:
            more = f" and {len(blocked) - 1:,} more" if len(blocked) > 1 else ""
            things.append(f"what you typed in {Area.cell('', *min(blocked))}{more}")
        self._ranged: list[Element] = []
        for element, places in self._users_ranged():
            if all(self._has_room(element, place) for place in places):
                self._ranged.append(element)
            else:
                things.append(_RANGED[tag_of(element)])
        self.left_behind = list(dict.fromkeys(things))

    def _users_ranged(self) -> Iterator[tuple[Element, list[Area]]]:
        """Merges, rules and links that begin outside xlnn's area, or in a cell of the user's."""
        namespace = etree.QName(self._old).namespace
        for element in self._old.iter(*(etree.QName(namespace, tag) for tag in _RANGED)):
            places = list(filter(None, map(Area.parse, (element.get("sqref") or element.get("ref", "")).split())))
            starts = [(place.top, place.left) for place in places]
            if element.get(LINK_ID) or all(start in self.cells or not self._written.holds(*start) for start in starts):
                yield element, places

    def _has_room(self, element: Element, place: Area) -> bool:
        """Merges and validation rules must not overlap those of the new sheet. Links and colours may."""
        if tag_of(element) in ("hyperlink", "conditionalFormatting") or not self._used.holds(place.top, place.left):
            return True
        return (place.top, place.left) == (place.bottom, place.right) and (place.top, place.left) in self.cells

    def carry_settings(self, new: Element) -> None:
        """Give the new sheet's tree what macros know the old one by, and room for the carried cells."""
        for properties in self._old.iterfind("{*}sheetPr[@codeName]"):
            section(new, "sheetPr", SHEET_ORDER).set("codeName", properties.attrib["codeName"])
        rows, columns = zip((self._used.bottom, self._used.right), *self.cells, strict=True)
        section(new, "dimension", SHEET_ORDER).set("ref", Area("", 0, 0, max(rows), max(columns)).a1)
        for widths in self._old.findall("{*}cols/*"):
            if whole_number(widths.get("min")) > max(self._used.right, self._written.right) + 1:
                section(new, "cols", SHEET_ORDER).append(widths)

    def carry_objects(self, new: Element) -> str | None:
        """Move the rest to the new sheet's tree, which takes over the old part. Gives its drawing, if one is left."""
        for element in [child for child in self._old if tag_of(child) in _WHOLE_SHEET]:
            new[:] = [child for child in new if tag_of(child) != tag_of(element)]
            insert_in_order(new, element, SHEET_ORDER)
        for element in self._ranged:
            if tag_of(element) == "conditionalFormatting":
                insert_in_order(new, element, SHEET_ORDER)
            else:
                group = section(new, tag_of(element) + "s", SHEET_ORDER)
                group.append(element)
                group.attrib.pop("count", "")

        package, part = self._package, self._tab.part
        in_use = {element.get(LINK_ID) for element in new.iter() if tag_of(element) != "drawing"}
        drawing = next((name for name in package.linked(part, "drawing") if self._clear_own_charts(name)), None)
        for link in package.links(part):
            if link.id not in in_use and link.kind not in _COMMENTS:
                package.unlink(part, link.id)
        return drawing

    def _clear_own_charts(self, drawing: str) -> bool:
        """Whether anything else is in the drawing."""
        package = self._package
        parts = {link.id: link.part for link in package.links(drawing) if link.kind == "chart" and link.part}
        anchors = package.edit(drawing)
        charts = [
            (anchor, link_id, package.tree(parts[link_id]))
            for anchor in anchors
            for pointer in anchor.iterfind("{*}graphicFrame/{*}graphic/{*}graphicData/{*}chart")
            if (link_id := pointer.get(LINK_ID, "")) in parts
        ]
        drawn = [_drawn(anchor, chart) for anchor, _, chart in charts]
        marked = own_charts(drawn, self._mark, self._written)
        for (anchor, link_id, chart), its, is_own in zip(charts, drawn, marked, strict=True):
            if is_own or (self._mark is None and not any(marked) and self._is_first_chart(chart, its)):
                anchors.remove(anchor)
                package.unlink(drawing, link_id)
            else:
                for properties in anchor.iterfind("{*}graphicFrame/*/{*}cNvPr"):
                    properties.set("name", users_name(its.name))
        return len(anchors) > 0

    def _is_first_chart(self, chart: Element, drawn: Drawn) -> bool:
        """Whether xlnn 1.0 drew it, though a program has dropped its name."""
        colours = {colour.get("val", "").upper() for colour in chart.iter("{*}srgbClr")}
        return colours >= CHART_COLOURS and shows_only(self._written, drawn.sources)


def _drawn(anchor: Element, chart: Element) -> Drawn:
    name = next((properties.get("name", "") for properties in anchor.iter("{*}cNvPr")), "")
    sources = [area for formula in chart.iter("{*}f") if (area := Area.parse(formula.text or ""))]
    top = whole_number(anchor.findtext("{*}from/{*}row"))
    # A program that measures rows in its own way may put the top at the very end of the row above.
    return Drawn(name, sources, lambda row: row - top in (0, 1))
