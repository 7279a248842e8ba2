"""A workbook's cell formats: what they say of a cell, and bringing xlnn's own in."""

import copy
import re
from collections.abc import Hashable

from lxml import etree

from xlnn.hosts.file.archive import Element, add, section, tag_of
from xlnn.hosts.file.workbook import whole_number

_ORDER = ["numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs", "cellStyles", "dxfs"]
_FIRST_CUSTOM_FORMAT = 164
_BUILT_IN_DATES = {*range(14, 23), *range(27, 37), *range(45, 48), *range(50, 59)}
_NOT_CODE = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^]]*\]', re.IGNORECASE)


def date_styles(styles: Element | None) -> set[int]:
    """The cell formats that show a number as a date, a time or a duration."""
    if styles is None:
        return set()
    dates = _BUILT_IN_DATES | {
        whole_number(custom.get("numFmtId"))
        for custom in styles.iterfind("{*}numFmts/*")
        if re.search("[dmyhs]", _NOT_CODE.sub("", custom.get("formatCode", "")), re.IGNORECASE)
    }
    return {at for at, xf in enumerate(styles.iterfind("{*}cellXfs/*")) if whole_number(xf.get("numFmtId")) in dates}


class StyleImport:
    """Gives the ids in `styles` of the formats of `frame`, adding only what is not there yet."""

    def __init__(self, styles: Element, frame: Element) -> None:
        self._styles, self._frame = styles, frame
        self._known: dict[str, dict[Hashable, int]] = {}
        # A font that follows the theme would change with the user's, and the text would no longer fit its cells.
        etree.strip_elements(frame, "{*}scheme")
        for tag, reserved in ("fonts", 1), ("fills", 2), ("borders", 1), ("cellStyleXfs", 1), ("cellXfs", 1):
            present = len(section(styles, tag, _ORDER))
            for default in section(frame, tag, _ORDER)[present:reserved]:
                self._append(tag, default)
        self.cell_ids = [self._cell_format(xf) for xf in section(frame, "cellXfs", _ORDER)]
        self.rule_ids = [self._place("dxfs", dxf) for dxf in section(frame, "dxfs", _ORDER)]

    def _cell_format(self, xf: Element) -> int:
        for tag, attribute in ("fonts", "fontId"), ("fills", "fillId"), ("borders", "borderId"):
            xf.set(attribute, str(self._place(tag, section(self._frame, tag, _ORDER)[int(xf.attrib[attribute])])))
        custom = self._frame.find(f"{{*}}numFmts/*[@numFmtId='{xf.get('numFmtId')}']")
        if custom is not None:
            xf.set("numFmtId", self._number_format(custom.attrib["formatCode"]))
        xf.set("xfId", "0")
        return self._place("cellXfs", xf)

    def _number_format(self, code: str) -> str:
        formats = section(self._styles, "numFmts", _ORDER)
        for custom in formats:
            if custom.get("formatCode") == code:
                return custom.get("numFmtId", "0")
        # Conditional formats take their ids from the same series.
        taken = [whole_number(custom.get("numFmtId")) for custom in self._styles.iter("{*}numFmt")]
        free = str(max([_FIRST_CUSTOM_FORMAT - 1, *taken]) + 1)
        add(formats, "numFmt", numFmtId=free, formatCode=code)
        formats.set("count", str(len(formats)))
        return free

    def _place(self, tag: str, element: Element) -> int:
        if tag not in self._known:
            self._known[tag] = {_meaning(other): at for at, other in enumerate(section(self._styles, tag, _ORDER))}
        known, meaning = self._known[tag], _meaning(element)
        if meaning not in known:
            known[meaning] = self._append(tag, element)
        return known[meaning]

    def _append(self, tag: str, element: Element) -> int:
        parent = section(self._styles, tag, _ORDER)
        parent.append(copy.deepcopy(element))
        parent.set("count", str(len(parent)))
        return len(parent) - 1


def _meaning(element: Element) -> Hashable:
    return tag_of(element), frozenset(element.items()), tuple(map(_meaning, element))
