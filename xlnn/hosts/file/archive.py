"""The parts of a package, their content types and their relationships (ECMA-376 part 2)."""

import copy
import io
import itertools
import posixpath
import struct
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple
from urllib.parse import unquote

from lxml import etree

from xlnn import limits
from xlnn.problems import Problem

Element = etree._Element

RELATED = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
LINK_ID = f"{{{RELATED}}}id"
SPREADSHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"

_TYPES = "[Content_Types].xml"
_NO_LINKS = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
_BLOCK_BYTES = 2**20
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_SIZES_FOLLOW_DATA = 0x08


class Damaged(Exception):
    """The file breaks a rule of the format."""


class Relationship(NamedTuple):
    """`kind` is the last word of its type, and `part` is None for a target outside the package."""

    id: str
    kind: str
    part: str | None


def parse(xml: bytes) -> Element:
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True))
    if root.getroottree().docinfo.internalDTD is not None:
        raise Damaged("it has a document type declaration")
    return root


def serialize(root: Element) -> bytes:
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)


def tag_of(element: Element) -> str:
    """Without its namespace, which differs between Strict and ordinary files."""
    return str(element.tag).rpartition("}")[2]


def add(parent: Element, tag: str, **attributes: str) -> Element:
    """A new last child, in its parent's namespace."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def insert_in_order(parent: Element, child: Element, order: list[str]) -> Element:
    """Put the child after those of its siblings that the schema's `order` does not have after it."""
    earlier = order[: order.index(tag_of(child)) + 1]
    places = [at + 1 for at, other in enumerate(parent) if other is not child and tag_of(other) in earlier]
    parent.insert(max(places, default=0), child)
    return child


def section(parent: Element, tag: str, order: list[str]) -> Element:
    """The child with that tag, made if need be."""
    found = parent.find("{*}" + tag)
    return insert_in_order(parent, add(parent, tag), order) if found is None else found


def is_on(element: Element | None, attribute: str) -> bool:
    return element is not None and element.get(attribute) in ("1", "true")


class Package:
    """A zip file in memory with the changes to be made to it. Names of parts compare without regard to case."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self.zip = zipfile.ZipFile(io.BytesIO(content))
        self._entries = {_key(entry.filename): entry for entry in self.zip.infolist()}
        self._trees: dict[str, Element] = {}
        self._changes: dict[str, tuple[str, Element | Iterable[bytes]]] = {}
        self._removed: set[str] = set()

    def __contains__(self, part: str) -> bool:
        return _key(part) in self._changes or (_key(part) in self._entries and _key(part) not in self._removed)

    def entry(self, part: str) -> zipfile.ZipInfo:
        if _key(part) not in self._entries:
            raise Damaged(f"its part {part} is missing")
        return self._entries[_key(part)]

    def blocks(self, part: str) -> Iterator[bytes]:
        """The part as the file has it, whatever changes are pending."""
        with self.zip.open(self.entry(part)) as stream:
            while block := stream.read(_BLOCK_BYTES):
                yield block

    def read(self, part: str) -> bytes:
        if self.entry(part).file_size > limits.PART_BYTES:
            raise Problem(
                f"The workbook's part {part} unpacks to more than {limits.PART_BYTES // 2**20} MB, which is past "
                "xlnn's limit. Copy the table into a new workbook."
            )
        return b"".join(self.blocks(part))

    def tree(self, part: str) -> Element:
        if _key(part) not in self._trees:
            self._trees[_key(part)] = parse(self.read(part))
        return self._trees[_key(part)]

    def edit(self, part: str) -> Element:
        """The part's tree, which is saved with whatever is done to it."""
        self.put(part, self.tree(part))
        return self.tree(part)

    def put(self, part: str, content: Element | Iterable[bytes], content_type: str | None = None) -> None:
        if isinstance(content, Element):
            self._trees[_key(part)] = content
        self._changes[_key(part)] = part, content
        if content_type is not None and content_type != self.content_type(part):
            self._forget_type(part)
            add(self.edit(_TYPES), "Override", PartName="/" + part, ContentType=content_type)

    def remove(self, part: str) -> None:
        for name in (part, _links_part(part)):
            self._removed.add(_key(name))
            self._changes.pop(_key(name), None)
            self._trees.pop(_key(name), None)
            self._forget_type(name)

    def free_name(self, pattern: str) -> str:
        """The pattern with the lowest number in its braces that no part has."""
        names = map(pattern.format, itertools.count(1))
        return next(name for name in names if name not in self and _links_part(name) not in self)

    def content_type(self, part: str) -> str | None:
        return next((override.get("ContentType") for override in self._overrides(part)), None)

    def _overrides(self, part: str) -> list[Element]:
        return [child for child in self.tree(_TYPES) if _key(child.get("PartName", "")) == _key(part)]

    def _forget_type(self, part: str) -> None:
        for override in self._overrides(part):
            self.edit(_TYPES).remove(override)

    def links(self, part: str) -> list[Relationship]:
        """The part's relationships. The package's own are those of the part ""."""
        if _links_part(part) not in self:
            return []
        return [
            Relationship(
                link.get("Id", ""),
                link.get("Type", "").rpartition("/")[2],
                None if link.get("TargetMode") == "External" else _resolve(part, link.get("Target", "")),
            )
            for link in self.tree(_links_part(part))
        ]

    def linked(self, part: str, kind: str) -> list[str]:
        return [link.part for link in self.links(part) if link.kind == kind and link.part and link.part in self]

    def link(self, part: str, kind: str, target: str) -> str:
        """Add a relationship, and give its id."""
        if _links_part(part) not in self:
            self.put(_links_part(part), parse(_NO_LINKS))
        links = self.edit(_links_part(part))
        taken = {link.get("Id") for link in links}
        free = next(name for name in map("rId{}".format, itertools.count(1)) if name not in taken)
        relative = posixpath.relpath("/" + target, "/" + posixpath.dirname(part))
        add(links, "Relationship", Id=free, Type=f"{RELATED}/{kind}", Target=relative)
        return free

    def unlink(self, part: str, link_id: str) -> None:
        links = self.edit(_links_part(part))
        links[:] = [link for link in links if link.get("Id") != link_id]
        if not len(links):
            self.remove(_links_part(part))

    def reachable(self) -> set[str]:
        """The parts that a chain of relationships leads to."""
        found: set[str] = set()
        waiting = [""]
        while waiting:
            targets = {_key(link.part) for link in self.links(waiting.pop()) if link.part} - found
            found |= targets
            waiting += targets
        return found

    def save(self, archive: zipfile.ZipFile, but: str) -> None:
        """All the parts but one, which the caller writes after them."""
        for key in self._entries | self._changes:
            if key == _key(but):
                continue
            if key in self._changes:
                name, content = self._changes[key]
                name = self._entries[key].filename if key in self._entries else name
                write_part(archive, name, [serialize(content)] if isinstance(content, Element) else content)
            elif key not in self._removed:
                self.copy(key, archive)

    def copy(self, part: str, archive: zipfile.ZipFile, name: str | None = None) -> None:
        """Copy the part still packed, which zipfile has no call for, at a hundredth of the cost of packing it anew."""
        entry = copy.copy(self.entry(part))
        signature, *lengths = _LOCAL_HEADER.unpack_from(self._content, entry.header_offset)
        start = entry.header_offset + _LOCAL_HEADER.size + sum(lengths)
        if signature != b"PK\3\4" or start + entry.compress_size > len(self._content):
            raise Damaged(f"its part {entry.filename} is not where the file says")
        file: IO[bytes] = archive.fp  # type: ignore[assignment]
        entry.filename, entry.extra, entry.header_offset = name or entry.filename, b"", file.tell()
        entry.flag_bits &= ~_SIZES_FOLLOW_DATA
        file.write(entry.FileHeader())
        file.write(memoryview(self._content)[start : start + entry.compress_size])
        archive.filelist.append(entry)
        archive.start_dir = file.tell()


def new_archive(file: IO[bytes]) -> zipfile.ZipFile:
    return zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)


def write_part(archive: zipfile.ZipFile, name: str, blocks: Iterable[bytes]) -> None:
    # A streamed part must choose its header's form before its size is known, and Excel is strict about the larger form.
    with archive.open(name, "w") as stream:
        size = 0
        for block in blocks:
            if (size := size + len(block)) > zipfile.ZIP64_LIMIT:
                raise Problem("A sheet would take more than 2 GB. Use fewer rows or columns, or turn the details off.")
            stream.write(block)


def _key(part: str) -> str:
    return unquote(part).replace("\\", "/").lstrip("/").lower()


def _links_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", name + ".rels")


def _resolve(part: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), target.replace("\\", "/"))).lstrip("/")
