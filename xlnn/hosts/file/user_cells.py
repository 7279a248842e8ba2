"""The cells that the user has typed on one of xlnn's sheets, and their way into the renewed sheet."""

import copy
import re
from collections.abc import Iterable, Iterator

import numpy as np
from lxml import etree

from xlnn import limits
from xlnn.address import Area
from xlnn.hosts.file.archive import Element
from xlnn.hosts.file.sheet_xml import SheetXml
from xlnn.hosts.file.workbook import whole_number
from xlnn.report.render.layout import Layout

Cells = dict[tuple[int, int], Element]

_ROW = re.compile(rb'<row r="(\d+)"([^>]*)>(.*?)</row>', re.DOTALL)
_CELL = re.compile(rb'<c r="([A-Z]+)\d+".*?(?=<c r=|\Z)', re.DOTALL)


def user_cells(sheet: SheetXml, written: Area, own_styles: set[int]) -> tuple[Cells, int]:
    """Those outside the area that xlnn wrote or in a format that it does not write, and how many others there are."""
    styles = "|".join(map(str, own_styles)).encode()
    other_format = re.compile(rb'<%sc\b(?! r="\w+" s="(?:%s)")[^>]*(?<!/)>' % (sheet.prefix, styles))
    cells: Cells = {}
    filled = 0
    for batch in sheet.batches():
        filled += sheet.filled(batch)
        extent = sheet.extent(batch)
        if extent and (other_format.search(batch.xml) or not written.covers(extent)):
            for row, column, cell in sheet.cells(batch):
                if not written.holds(row, column) or whole_number(cell.get("s")) not in own_styles:
                    # A copy declares just the namespaces that it uses, and lets the batch's tree go.
                    cells[row, column] = copy.copy(cell)
    return cells, filled - len(cells)


def without_room(cells: Cells, own_styles: set[int], layout: Layout) -> set[tuple[int, int]]:
    """The places of those cells that cannot stand on the new sheet."""
    taken: dict[int, list[range]] = {}
    for top, left, column, _ in layout.strips:
        is_matrix = isinstance(column.values, np.ndarray) and column.values.ndim == 2
        for at in range(left, left + (np.shape(column.values)[1] if is_matrix else 1)):  # type: ignore[arg-type]
            taken.setdefault(at, []).append(range(top, top + len(column.values)))
    for merged in layout.merged:
        for at in range(merged.left, merged.right + 1):
            taken.setdefault(at, []).append(range(merged.top, merged.bottom + 1))
    blocked = {
        (row, at)
        for (row, at), cell in cells.items()
        if layout.used.holds(row, at)
        # Inside the new area, a cell in one of xlnn's formats would pass for xlnn's own the next time.
        and (whole_number(cell.get("s")) in own_styles or any(row in rows for rows in taken.get(at, [])))
    }
    # Cells that share one formula, or hold one array, go together or not at all.
    grouped = {
        place: formula
        for place, cell in cells.items()
        if (formula := cell.find("{*}f")) is not None and formula.get("t", "normal") != "normal"
    }
    spelled_out = {formula.get("si") for formula in grouped.values() if formula.text}
    if blocked or any(f.get("t") == "shared" and f.get("si") not in spelled_out for f in grouped.values()):
        blocked |= grouped.keys()
    return blocked


def with_cells(pieces: Iterable[bytes], cells: Cells) -> Iterator[bytes]:
    """A rendered sheet, which comes in pieces of whole rows, with these cells among its own."""
    rows: dict[int, list[tuple[bytes, bytes]]] = {}
    for row, column in sorted(cells, reverse=True):
        cell = cells[row, column]
        letters = cell.attrib["r"].rstrip("0123456789").upper().encode()
        rows.setdefault(row + 1, []).append((letters, etree.tostring(cell, encoding="UTF-8", with_tail=False)))
    waiting = list(rows)

    def next_row(attributes: bytes = b"", own: bytes = b"") -> bytes:
        number = waiting.pop()
        both = rows[number] + [(cell[1], cell[0]) for cell in _CELL.finditer(own)]
        both.sort(key=lambda cell: (len(cell[0]), cell[0]))
        return b'<row r="%d"%s>%s</row>' % (number, attributes, b"".join(xml for _, xml in both))

    def rows_before(number: int) -> bytes:
        xml = []
        while waiting and waiting[-1] < number:
            xml.append(next_row())
        return b"".join(xml)

    def joined(row: re.Match[bytes]) -> bytes:
        number = int(row[1])
        return rows_before(number) + (next_row(row[2], row[3]) if number in rows else row[0])

    for piece in pieces:
        if piece.startswith(b"</sheetData>"):
            yield rows_before(limits.SHEET_ROWS + 1)
        yield _ROW.sub(joined, piece) if waiting else piece
