"""The user's cells on a saved sheet of xlnn 1.0, whose mark does not say which cells it wrote. Their formats do."""

import re

from xlnn.address import Area
from xlnn.hosts.changes import Place
from xlnn.hosts.file.sheet_xml import SheetXml
from xlnn.hosts.file.workbook import Tab, Workbook, whole_number
from xlnn.hosts.first_marks import TEXT_COLOURS


def added_cells(book: Workbook, tab: Tab, written: Area) -> tuple[set[Place], int]:
    """Those outside the area or in a format that xlnn 1.0 did not write, and how many others there are."""
    sheet, own = SheetXml(book.package, tab.part), _own_formats(book)
    formats = "|".join(map(str, own)).encode()
    other_format = re.compile(rb'<%sc\b(?! r="\w+" s="(?:%s)")[^>]*(?<!/)>' % (sheet.prefix, formats))
    added: set[Place] = set()
    filled = 0
    for batch in sheet.batches():
        filled += sheet.filled(batch)
        extent = sheet.extent(batch)
        if extent and (other_format.search(batch.xml) or not written.covers(extent)):
            for row, column, cell in sheet.cells(batch):
                if not written.holds(row, column) or whole_number(cell.get("s")) not in own:
                    added.add((row, column))
    return added, filled - len(added)


def _own_formats(book: Workbook) -> set[int]:
    styles = book.styles()
    if styles is None:
        return set()
    fonts = {
        at
        for at, font in enumerate(styles.iterfind("{*}fonts/*"))
        if any(colour.get("rgb", "")[-6:].upper() in TEXT_COLOURS for colour in font.iter("{*}color"))
    }
    return {at for at, xf in enumerate(styles.iterfind("{*}cellXfs/*")) if whole_number(xf.get("fontId")) in fonts}
