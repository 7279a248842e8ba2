"""The sheets of xlnn 1.0, whose mark only counts their cells and lists the yellow ones. Renewing gives them a full one.

Its formula is the most cells that can be filled, less a COUNTBLANK for each run of yellow cells.
"""

import re
from collections.abc import Iterable, Mapping

from xlnn.address import Area
from xlnn.hosts.changes import Changes, Filled, Place
from xlnn.report.catalogue import is_setup_name
from xlnn.report.render.blocks import Formula
from xlnn.report.render.inputs import Content, keys_of
from xlnn.report.render.mark import RECORD

TEXT_COLOURS = frozenset(("1F2937", "1F3864", "2F6DB5", "6B7280", "9A3412", "FFFFFF"))
"""Every cell that xlnn 1.0 wrote has one of these. They are part of that format, whatever the looks are today."""
CHART_COLOURS = frozenset(("1F3864", "6B7280"))
"""Every chart that it drew has both."""

_ADDRESS = re.compile(r"!([$A-Z\d:]+)\)")


class FirstMark:
    def __init__(self, sheet: str, names: Mapping[str, str]) -> None:
        formula = names.get(RECORD, "")
        count = formula.lstrip("=").partition("-")[0]
        self.most = int(count) if count.isdecimal() and len(count) < 20 else None
        """How many cells xlnn filled, with all the yellow ones."""
        self.yellow = list(filter(None, map(Area.parse, _ADDRESS.findall(formula))))
        self._sheet = sheet

    def changes(self, cells: Iterable[Filled]) -> Changes:
        """What the yellow cells hold, by the labels to their left. `cells` are read only as far as need be."""
        changes = Changes(is_certain=False)
        if is_setup_name(self._sheet) or not self.yellow:
            return changes
        boxes = [(area.top, area.left - 1, area.bottom, area.left) for area in self.yellow]
        found: dict[Place, Content] = {}
        for some in cells:
            found |= some.by_place(some.within(boxes))
            if some.rows.max(initial=0) > max(area.bottom for area in self.yellow):
                break
        places = [(row, area.left) for area in self.yellow for row in range(area.top, area.bottom + 1)]
        labels = (str(found.get((row, column - 1), "")) for row, column in places)
        for key, place in zip(keys_of(labels), places, strict=True):
            if isinstance(content := found.get(place), Formula) and content.array:
                changes.in_results = True
            else:
                changes.entered[key] = content
        return changes
