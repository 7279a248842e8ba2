"""Tells a copy that xlnn saved, and that nothing has saved since, from a workbook that may hold somebody's work.

The stamp is a hidden defined name with a digest of the source's path and of everything else in the copy.
"""

import hashlib
import zipfile
from collections.abc import Iterable
from pathlib import Path

from lxml import etree

from xlnn.hosts.file.archive import add, serialize, write_part
from xlnn.hosts.file.workbook import Workbook

_NAME = "xlnn_copy"


def save_stamped(book: Workbook, archive: zipfile.ZipFile, source: Path | None) -> None:
    """Save a merged workbook, as a copy of `source` or else with no stamp."""
    _take_stamp(book)
    book.package.save(archive, but=book.part)
    if source and (defined := book.root.find("{*}definedNames")) is not None:
        stamp = _stamp(book, archive.infolist(), source)
        add(defined, "definedName", name=_NAME, hidden="1").text = stamp
    write_part(archive, book.package.entry(book.part).filename, [serialize(book.root)])


def is_untouched_copy(book: Workbook, source: Path) -> bool:
    main = book.package.entry(book.part)
    others = [entry for entry in book.package.zip.infolist() if entry is not main]
    return _take_stamp(book) == _stamp(book, others, source)


def _take_stamp(book: Workbook) -> str | None:
    element = book.global_names().get(_NAME)
    if element is None or (defined := element.getparent()) is None:
        return None
    defined.remove(element)
    return element.text


def _stamp(book: Workbook, others: Iterable[zipfile.ZipInfo], source: Path) -> str:
    parts = [(entry.filename, entry.CRC, entry.file_size) for entry in others]
    digest = hashlib.sha256(ascii((str(source), parts)).encode() + etree.tostring(book.root, method="c14n"))
    return f'"{digest.hexdigest()[:16]}"'
