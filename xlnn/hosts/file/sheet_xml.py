"""A worksheet's part, a megabyte of rows at a time. A tree of a whole sheet would take ten times the part's size."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from xlnn import limits
from xlnn.address import Area
from xlnn.hosts.file.archive import Damaged, Element, Package, parse, serialize
from xlnn.hosts.file.workbook import whole_number

PlacedCell = tuple[int, int, Element]

_START = re.compile(rb"<(\w+:|)sheetData\s*(/?)>")
_ROW_NUMBER = re.compile(rb"""\sr=["'](\d{1,9})["']""")


class Batch(NamedTuple):
    """Whole rows: their XML, each one's place from 0, and the attributes of each."""

    xml: bytes
    rows: list[int]
    attributes: list[bytes]


class SheetXml:
    """For one pass through the part: `batches`, and then `shell` for all that is not cells."""

    def __init__(self, package: Package, part: str) -> None:
        self._blocks = package.blocks(part)
        buffer = b""
        while not (start := _START.search(buffer)):
            buffer = self._more(buffer)
        self.prefix = start[1]
        """Of the tags, with its colon: empty from Excel, and x: from some other writers."""
        self.head = buffer[: start.start()] + b"<%ssheetData>" % self.prefix
        self._end = b"</%ssheetData>" % self.prefix
        self.close = self._end + b"</%sworksheet>" % self.prefix
        self._rest = (self._end if start[2] else b"") + buffer[start.end() :]
        self.top = parse(self.head + self.close)
        """The elements before the cells."""

    def _more(self, buffer: bytes) -> bytes:
        # Doubling keeps the searches through an endless row linear.
        wanted, pieces = max(1, len(buffer) // 2), [buffer]
        while wanted > 0 and (block := next(self._blocks, b"")):
            pieces.append(block)
            wanted -= len(block)
        if len(pieces) == 1 or len(buffer) > limits.PART_BYTES:
            raise Damaged("one of its sheets does not end as it should")
        return b"".join(pieces)

    def batches(self) -> Iterator[Batch]:
        row_start, row_end = re.compile(rb"<%srow\b([^>]*)>" % self.prefix), b"</%srow>" % self.prefix
        row = -1
        while not self._rest.startswith(self._end):
            if (cut := self._rest.find(self._end)) < 0:
                if (cut := self._rest.rfind(row_end)) < 0:
                    self._rest = self._more(self._rest)
                    continue
                cut += len(row_end)
            xml, self._rest = self._rest[:cut], self._rest[cut:]
            attributes = row_start.findall(xml)
            rows = [row := int(number[1]) - 1 if number else row + 1 for number in map(_ROW_NUMBER.search, attributes)]
            if rows and not 0 <= min(rows) <= max(rows) < limits.SHEET_ROWS:
                raise Damaged("one of its sheets has more rows than a sheet can have")
            yield Batch(xml, rows, attributes)

    def shell(self) -> Element:
        """The sheet without its cells."""
        for _ in self.batches():
            pass
        tail = self._rest
        for block in self._blocks:
            if len(tail := tail + block) > limits.PART_BYTES:
                raise Damaged("one of its sheets does not end as it should")
        return parse(self.head + tail)

    def extent(self, batch: Batch) -> Area | None:
        """A rectangle around the batch's cells, found without parsing if each cell begins with a likely address."""
        digits = len(str(max(batch.rows, default=0) + 1))
        letters = set(re.findall(rb'<%sc(?: r="([A-Z]+)\d{1,%d}"|)' % (self.prefix, digits), batch.xml))
        if b"" in letters:
            columns = {column for _, column, _ in self.cells(batch)}
        else:
            columns = {column_number(name.decode()) for name in letters}
        return (
            Area("", min(batch.rows), min(columns), max(batch.rows), max(columns)) if columns and batch.rows else None
        )

    def filled(self, batch: Batch) -> int:
        """How many of the cells hold something."""
        end = b"</%sc>" % self.prefix
        return batch.xml.count(end) - batch.xml.count(b'">' + end)

    def cells(self, batch: Batch) -> Iterator[PlacedCell]:
        """Each cell that holds something, with its row and column, and with its address if the file leaves that out."""
        return self._cells(batch, parse(self.head + batch.xml + self.close)[-1])

    def changed(self, batch: Batch, change: Callable[[int, int, Element], None]) -> bytes:
        """The batch's XML, once `change` has had each of its `cells`."""
        rows = parse(self.head + batch.xml + self.close)[-1]
        for cell in self._cells(batch, rows):
            change(*cell)
        return etree.tostring(rows, encoding="UTF-8").partition(b">")[2].rpartition(b"</")[0]

    def _cells(self, batch: Batch, rows: Element) -> Iterator[PlacedCell]:
        for row, element in zip(batch.rows, rows.iterchildren("{*}row"), strict=False):
            column = -1
            for cell in element.iterchildren("{*}c"):
                if address := cell.get("r"):
                    letters = address.rstrip("0123456789")
                    if whole_number(address[len(letters) :]) != row + 1:
                        raise Damaged(f"its cell {address[:12]} is in row {row + 1}")
                    column = column_number(letters)
                else:
                    column += 1
                    cell.set("r", f"{xl_col_to_name(column)}{row + 1}")
                if len(cell):
                    yield row, column, cell

    def with_top(self) -> Iterator[bytes]:
        """The whole part again, with what has been done to `top`."""
        head = serialize(self.top)
        yield head[: head.rindex(b"<%ssheetData" % self.prefix)] + b"<%ssheetData>" % self.prefix
        yield self._rest
        yield from self._blocks


@lru_cache(maxsize=limits.SHEET_COLUMNS)
def column_number(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters) or (len(letters), letters.upper()) > (3, "XFD"):
        raise Damaged(f"one of its sheets has a column {letters[:12]}")
    return int(xl_cell_to_rowcol(letters.upper() + "1")[1])
