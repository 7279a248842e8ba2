"""What the cells of a saved sheet hold, a batch at a time.

calamine gives no formulas, and takes memory for the whole rectangle, which on a long score sheet is mostly empty.
"""

import html
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
from lxml import etree

from xlnn.hosts.changes import Filled, held
from xlnn.hosts.file.archive import Damaged, Element
from xlnn.hosts.file.sheet_xml import Batch, SheetXml, column_number
from xlnn.hosts.file.workbook import Workbook
from xlnn.report.render.blocks import Formula, Plain
from xlnn.report.render.inputs import Content

# Nearly all cells are as plain as this, and are read without a tree.
_PLAIN_CELL = re.compile(
    r'<c r="([A-Z]{1,3})(\d{1,7})"(?: s="\d+")?(?: t="n"| t="(\w+)")?>(?:<f(?: aca="false")?>([^<]+)</f>)?'
    r"(?:<v>|<is><t[^>/]*>)([^<]+)(?:</v>|</t></is>)</c>"
)
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")


class Contents:
    def __init__(self, book: Workbook) -> None:
        self._book = book

    def of(self, sheet: SheetXml) -> Iterator[Filled]:
        shared: dict[str | None, str] = {}
        for batch in sheet.batches():
            pieces = _PLAIN_CELL.split(batch.xml.decode())
            rest, letters, numbers, kinds, formulas, texts = (pieces[at::6] for at in range(6))
            try:
                contents = [
                    self._content(kind, formula and _unescaped(formula), _unescaped(text))
                    if kind or formula
                    else float(text)
                    for kind, formula, text in zip(kinds, formulas, texts, strict=True)
                ]
                rows, columns = np.array(numbers, np.int64) - 1, np.array(list(map(column_number, letters)), np.int64)
                yield Filled(rows, columns, contents)
                yield self._others(sheet, batch._replace(xml="".join(rest).encode()), shared)
            except (ValueError, IndexError) as error:
                raise Damaged("one of its cells has no proper value") from error

    def _others(self, sheet: SheetXml, batch: Batch, shared: dict[str | None, str]) -> Filled:
        """`shared` has the text of each formula that several cells share, which only the first spells out."""
        rows, columns, contents = [], [], []
        for row, column, cell in sheet.cells(batch) if sheet.filled(batch) else ():
            formula, inline = cell.find("{*}f"), cell.find("{*}is")
            text = cell.findtext("{*}v", "") if inline is None else _words(inline)
            content: Content
            if formula is None or formula.get("t", "normal") == "normal":
                content = self._content(cell.get("t"), None if formula is None else formula.text or "", text)
            else:
                if formula.text:
                    shared[formula.get("si")] = formula.text
                # As an array, it counts as a formula that cannot be moved by itself.
                content = Formula(shared.get(formula.get("si"), ""), None, array=True)
            if content is not None:
                rows.append(row)
                columns.append(column)
                contents.append(content)
        return Filled(np.array(rows, np.int64), np.array(columns, np.int64), contents)

    def _content(self, kind: str | None, formula: str | None, text: str) -> Content:
        value: Plain
        if not text:
            value = None
        elif kind == "s":
            value = self._shared_texts[int(text)]
        elif kind == "b":
            value = text in ("1", "true")
        else:
            value = float(text) if kind in (None, "n") else _decoded(text)
        return held(value, formula)

    @cached_property
    def _shared_texts(self) -> list[str]:
        package, texts = self._book.package, []
        for part in package.linked(self._book.part, "sharedStrings")[:1]:
            parser = etree.XMLPullParser(tag="{*}si", resolve_entities=False, no_network=True)
            for block in package.blocks(part):
                parser.feed(block)
                for _, item in parser.read_events():
                    assert isinstance(item, Element)
                    texts.append(_decoded(_words(item)))
                    item.clear()
        return texts


def _words(item: Element) -> str:
    """Of a text that may be in runs of several formats, without its phonetic guide."""
    if len(item) == 1 and item[0].text:
        return item[0].text
    return "".join(run.text or "" for run in (*item.iterfind("{*}t"), *item.iterfind("{*}r/{*}t")))


def _unescaped(xml: str) -> str:
    return html.unescape(xml) if "&" in xml else xml


@lru_cache(maxsize=8192)
def _decoded(text: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text)
