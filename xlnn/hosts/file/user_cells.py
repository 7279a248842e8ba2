"""The cells that the user has typed on one of xlnn's sheets, and their way into the renewed sheet."""

import copy
import re
from collections.abc import Iterable, Iterator

from lxml import etree

from xlnn import limits
from xlnn.hosts.file.archive import Element
from xlnn.hosts.file.sheet_xml import SheetXml
from xlnn.report.render.layout import Layout

Cells = dict[tuple[int, int], Element]

_ROW = re.compile(rb'<row r="(\d+)"([^>]*)>(.*?)</row>', re.DOTALL)
_CELL = re.compile(rb'<c r="([A-Z]+)\d+".*?(?=<c r=|\Z)', re.DOTALL)


def user_cells(sheet: SheetXml, places: set[tuple[int, int]]) -> Cells:
    cells: Cells = {}
    rows = {row for row, _ in places}
    for batch in sheet.batches() if places else ():
        if rows.intersection(batch.rows):
            # A copy declares just the namespaces that it uses, and lets the batch's tree go.
            cells |= {(row, at): copy.copy(cell) for row, at, cell in sheet.cells(batch) if (row, at) in places}
    return cells


def without_room(cells: Cells, layout: Layout) -> set[tuple[int, int]]:
    """The places of those cells that cannot stand on the new sheet."""
    taken: dict[int, list[range]] = {}
    for top, left, bottom, right in [strip.box for strip in layout.strips] + [area.corners for area in layout.merged]:
        for at in range(left, right + 1):
            taken.setdefault(at, []).append(range(top, bottom + 1))
    blocked = {(row, at) for row, at in cells if any(row in rows for rows in taken.get(at, []))}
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
