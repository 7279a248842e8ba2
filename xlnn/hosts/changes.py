"""What the user has done to one of xlnn's sheets, as told by its mark. Both hosts follow this."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from xlnn.address import Area
from xlnn.reading.labels import listed
from xlnn.report.catalogue import is_setup_name
from xlnn.report.render.blocks import Formula, Plain
from xlnn.report.render.checksum import Checksum, Places, codes_of, has_code, short_codes
from xlnn.report.render.inputs import Content, Key, keys_of
from xlnn.report.render.layout import Layout, plain_list
from xlnn.report.render.mark import CHART_NAME, Box, Mark
from xlnn.settings.kinds import as_word

Place = tuple[int, int]
CHANGED_RESULTS = "results that you changed or moved"

_UNNAMED = re.compile(r"(Chart|Object) \d+|")


class Filled(NamedTuple):
    """Some of a sheet's cells that hold something."""

    rows: Places
    columns: Places
    contents: Sequence[Content]

    def within(self, boxes: Iterable[Box]) -> np.ndarray:
        """Whether each cell is in one of the boxes."""
        inside = np.zeros(len(self.rows), bool)
        first, last = (int(self.rows.min()), int(self.rows.max())) if len(inside) else (0, -1)
        for top, left, bottom, right in boxes:
            if top <= last and first <= bottom:
                inside |= (top <= self.rows) & (self.rows <= bottom) & (left <= self.columns) & (self.columns <= right)
        return inside

    def by_place(self, chosen: np.ndarray) -> dict[Place, Content]:
        places = zip(self.rows[chosen].tolist(), self.columns[chosen].tolist(), strict=True)
        return {place: self.contents[at] for place, at in zip(places, np.flatnonzero(chosen).tolist(), strict=True)}


@dataclass
class Changes:
    added: set[Place] = field(default_factory=set)
    """The user's own cells."""
    entered: dict[Key, Content] = field(default_factory=dict)
    """What they typed or chose in yellow cells."""
    in_results: bool = False
    """Whether xlnn's other cells are no longer as it wrote them, so that the old sheet must be kept."""
    is_certain: bool = True
    """False if `entered` may also hold what the yellow cells started with."""

    def notes(self, sheet: str, placed: Collection[Key]) -> list[str]:
        """Of what was entered in yellow cells that the renewed sheet does not have."""
        lost = [
            f"{key[0]}: {_as_typed(content)}"
            for key, content in self.entered.items()
            if key not in placed and content is not None
        ]
        if not (lost and self.is_certain):
            return []
        return [f"{sheet} no longer has a place for what you entered in {listed(lost, len(lost))}."]


def _as_typed(content: Content) -> str:
    if isinstance(content, Formula):
        return "=" + content.text
    return f"{content:.15g}" if isinstance(content, float) else str(content)


def held(value: Plain, formula: str | None) -> Content:
    """What a cell holds. LibreOffice turns a truth value into a formula."""
    if formula in ("TRUE()", "FALSE()"):
        return formula == "TRUE()"
    return value if formula is None else Formula(formula, value)


def find_changes(mark: Mark, area: Area, cells: Iterable[Filled], layout: Layout) -> Changes:
    """`area` is what the sheet's marker covers now, and `layout` is that of the renewed sheet."""
    checksum, is_setup = Checksum(), is_setup_name(layout.sheet.name)
    fixed: dict[Place, Content] = {}
    others: dict[Place, Content] = {}
    yellow: dict[Place, Content] = {}
    for some in cells:
        written, unchecked = some.within(mark.written), some.within(mark.unchecked)
        checked = written & ~unchecked
        codes = codes_of(list(compress(some.contents, checked.tolist())))
        checksum.add(some.rows[checked], some.columns[checked], codes)
        others |= some.by_place(~written)
        yellow |= some.by_place(unchecked)
        if is_setup:
            fixed |= some.by_place(checked)

    if checksum.count < mark.checksum.count:
        # Cells were cleared or have moved, so one in a place that xlnn left empty may still be xlnn's.
        outside = {place for place in others if not area.holds(*place)}
        if is_setup:
            # Some programs insert rows without stretching the marker, so xlnn's last rows may lie below it.
            beside = {(row, column) for row, column in outside if column > area.right}
            return Changes(beside | _unknown(others | fixed, mark, layout))
        return Changes(outside, in_results=bool(checksum.count or yellow or others.keys() - outside))
    changes = Changes(set(others), in_results=not (is_setup or checksum.matches(mark.checksum)))
    keys = keys_of(label for _, _, label, _ in mark.inputs)
    for key, (row, column, _, code) in zip(keys, mark.inputs, strict=True):
        content = yellow.get((row, column))
        if isinstance(content, Formula) and content.array:
            changes.in_results = True
        elif not has_code(content, code):
            changes.entered[key] = content
    return changes


def _unknown(cells: Mapping[Place, Content], mark: Mark, layout: Layout) -> set[Place]:
    """The cells of a setup sheet whose contents xlnn neither wrote there nor writes again, in whatever place."""
    shown = {as_word(value) for strip in layout.strips for value in plain_list(strip.column.values)}
    written, codes = set(mark.movable), short_codes(codes_of(list(cells.values())))
    return {
        place
        for (place, content), code in zip(cells.items(), codes, strict=True)
        if code not in written and (isinstance(content, Formula) or as_word(content) not in shown)
    }


class Drawn(NamedTuple):
    """A chart on the sheet."""

    name: str
    sources: Sequence[Area]
    starts_in: Callable[[int], bool]
    """Whether its top is in that row."""


def own_charts(charts: Sequence[Drawn], mark: Mark | None, area: Area) -> list[bool]:
    """A chart is xlnn's by its name, unless it is a copy or has been given data from outside the `area`.

    Some programs number all charts afresh. Then it is xlnn's if it has the place and the series that the mark records.
    """
    recorded = list(mark.charts) if mark and not any(chart.name.startswith(CHART_NAME) for chart in charts) else []
    names: set[str] = set()

    def is_own(chart: Drawn) -> bool:
        if not shows_only(area, chart.sources):
            return False
        if chart.name.startswith(CHART_NAME) and chart.name not in names:
            names.add(chart.name)
            return True
        for at, (row, series) in enumerate(recorded if _UNNAMED.fullmatch(chart.name) else ()):
            if series in (source.a1 for source in chart.sources) and chart.starts_in(row):
                del recorded[at]
                return True
        return False

    return list(map(is_own, charts))


def shows_only(area: Area, sources: Iterable[Area]) -> bool:
    return all(
        source.sheet.lower() == area.sheet.lower() and area.holds(source.top, source.left)
        for source in sources
        if source.sheet
    )


def users_name(chart: str) -> str:
    """For a chart that has become the user's, so that it never passes for xlnn's again."""
    return chart.replace(CHART_NAME, "Your chart ", 1) if chart.startswith(CHART_NAME) else chart
