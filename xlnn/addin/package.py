"""Builds xlnn.xlam. It holds no path, so one build serves every user with the same xlnn and xlwings."""

import io
import tempfile
import zipfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from string import Template

from lxml import etree
from pyopenvba import ExcelFile
from pyopenvba.cfb import CFB

from xlnn.addin import vba
from xlnn.jobs import JOBS

NAME = "xlnn.xlam"

_RIBBON = "customUI/customUI14.xml"
_RIBBON_RELATIONSHIP = (
    '<Relationship Id="ribbon" Type="http://schemas.microsoft.com/office/2007/relationships/ui/extensibility"'
    f' Target="{_RIBBON}"/>'
)
_NO_COMPILED_CODE = bytes.fromhex("CC61 FFFF 00 0100")
"""[MS-OVBA] 2.3.4.1: with version 0xFFFF and no cache, every Excel compiles the source afresh."""
_PROPERTIES = (
    '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    '<cp:coreProperties xmlns:cp="http://schemas.openxmlformats.org/package/2006/metadata/core-properties"'
    ' xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>xlnn</dc:title>'
    "<dc:description>Neural-network regression for Excel</dc:description></cp:coreProperties>"
)


def addin_bytes() -> bytes:
    """The add-in's file: the same bytes on every run and every system."""
    parts = _parts_with_vba()
    storage = CFB.from_bytes(parts["xl/vbaProject.bin"])
    storage.write_stream_in_storage("VBA", "_VBA_PROJECT", _NO_COMPILED_CODE)
    parts["xl/vbaProject.bin"] = storage.to_bytes()
    parts[_RIBBON] = ribbon_xml().encode()
    end = "</Relationships>"
    parts["_rels/.rels"] = parts["_rels/.rels"].decode().replace(end, _RIBBON_RELATIONSHIP + end).encode()
    parts["docProps/core.xml"] = _PROPERTIES.encode()
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as package:
        for name, content in parts.items():
            # Not compressed, since builds of zlib differ in their output; and not marked with this system or time.
            entry = zipfile.ZipInfo(name)
            entry.create_system = 0
            package.writestr(entry, content)
    return out.getvalue()


def is_addin(path: Path) -> bool:
    """Whether the file is a build of this add-in, from any release."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as package:
        return package.read("docProps/core.xml") == _PROPERTIES.encode()
    return False


def ribbon_xml() -> str:
    """parts/ribbon.xml, with each job's button in its group."""
    groups: dict[str, str] = defaultdict(str)
    for job in JOBS.values():
        if button := job.button:
            control = etree.Element(
                "button",
                id=f"xlnn{job.name.title()}",
                tag=job.name,
                label=button.label,
                keytip=button.key,
                size="large" if button.is_large else "normal",
                imageMso=button.icon,
                onAction="XlnnAddIn_RibbonButton",
                screentip=button.label,
                supertip=button.tip,
            )
            groups[button.group] += etree.tostring(control, encoding="unicode")
    return Template(vba.part("ribbon.xml")).substitute(groups)


def _parts_with_vba() -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        blank, filled = Path(folder) / "blank.xlam", Path(folder) / NAME
        with ExcelFile.create_new(blank) as book:
            project = book.vba_project()
            project.delete_module("Module1")
            for name, source in vba.modules().items():
                project.add_module(name, source.replace("\n", "\r\n"))
            book.set_module("ThisWorkbook", vba.part("ThisWorkbook.cls").replace("\n", "\r\n"))
            # Setting a module's source drops its compiled code.
            book.set_module("Sheet1", "Option Explicit\r\n")
            book.save(filled)
        with zipfile.ZipFile(filled) as package:
            return {name: package.read(name) for name in package.namelist()}
