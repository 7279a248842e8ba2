"""Renews one sheet of an open workbook in place, since deleting it would break whatever points at it."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import xlwings as xw

from xlnn.address import Area
from xlnn.hosts.live import excel
from xlnn.hosts.live.cells import area_of, as_rows, cells_at, filled
from xlnn.report.render.blocks import Chart
from xlnn.report.render.layout import ROW_PIXELS, Layout
from xlnn.report.render.parts import CHART_NAME, FILLED, MARKER, filled_formula, runs
from xlnn.report.render.refs import Refs, is_ref

VISIBLE = (True, -1)
"""As a Mac and as Windows say it. A very hidden sheet is 2."""

_POINTS_A_PIXEL = 0.75
_ARRIVING = "arriving "
_ADDRESS = re.compile(r"!([$A-Z\d:]+)\)")


class Renewal:
    """`bring_cells` and `bring_charts` put the contents of the sheet `fresh` on `sheet`. `undo` or `finish` follows.

    Until then, the old cells are on a spare copy of the sheet, and the old charts are still in place. Charts must not
    go along with copied cells during `bring_cells`. `marks` are the sheet's own names.
    """

    def __init__(self, sheet: xw.Sheet, marks: Mapping[str, xw.Name], fresh: xw.Sheet, layout: Layout) -> None:
        self._sheet, self._marks, self._fresh, self._layout = sheet, marks, fresh, layout
        self._name = layout.sheet.name
        marked = Area.parse(excel.refers_to(marks[MARKER]))
        self._old = marked or area_of(sheet.used_range)
        self._visible = sheet.visible
        self._spare: xw.Sheet | None = None
        self._cleared: list[Area] = []
        self._arrived: list[str] = []
        # A marker that has lost its cells leaves no way to tell the user's cells from xlnn's.
        self.displaces = marked is None or self._has_added_cells() or self._displaces()
        """Whether something of the user's is in the way, so that the spare copy must stay."""

    def _has_added_cells(self) -> bool:
        formula = excel.refers_to(self._marks[FILLED]) if FILLED in self._marks else ""
        most = formula.lstrip("=").partition("-")[0]
        inputs = list(filter(None, map(Area.parse, _ADDRESS.findall(formula))))
        return most.isdecimal() and filled(self._sheet, self._old) > int(most) - self._empty_cells(inputs)

    def _empty_cells(self, columns: list[Area]) -> int:
        if not columns:
            return 0
        around = _around(columns)
        rows = as_rows(excel.value2(cells_at(self._sheet, around)))
        return sum(
            rows[row - around.top][area.left - around.left] in (None, "")
            for area in columns
            for row in range(area.top, area.bottom + 1)
        )

    def _displaces(self) -> bool:
        sheet, old, new = self._sheet, self._old, self._layout.used
        if old.top > new.bottom or old.left > new.right:
            return True
        shared = replace(old, bottom=min(old.bottom, new.bottom), right=min(old.right, new.right))
        if shared.corners != new.corners and filled(sheet, new) > filled(sheet, shared):
            return True
        places = [area_of(note.location) for note in sheet.notes] + [area_of(t.range) for t in sheet.tables]
        # Excel for Mac and Excel 2016 cannot list threaded comments, and each refuses in its own way.
        with suppress(Exception):
            places += [area_of(comment.location) for comment in sheet.comments]
        return any(area.holds(place.top, place.left) for place in places for area in (old, new))

    def bring_cells(self, spare_copy: Callable[[xw.Sheet], xw.Sheet]) -> None:
        sheet, used = self._sheet, self._layout.used
        # A chart can only be moved to a sheet that shows.
        self._set_visible(True)
        if self.displaces:
            with excel.copying_objects(sheet.book.app, True):
                self._spare = spare_copy(sheet)
        else:
            self._spare = spare_copy(sheet)
        # Under a filter, Excel would clear only the rows that show.
        excel.lift_filter(sheet)
        # The old area comes first, since Excel refuses to clear a part of one of its arrays.
        for area in [self._old] if self._old.covers(used) else [self._old, used]:
            cells_at(sheet, area).clear()
            self._cleared.append(area)
        cells_at(self._fresh, used).copy(cells_at(sheet, used))

    def bring_charts(self, refs: Refs) -> None:
        if not self._layout.charts:
            return
        fresh, before = self._fresh.name, len(self._sheet.charts)
        for number, placed in enumerate(self._layout.charts, 1):
            excel.move_chart(self._fresh.charts[f"{CHART_NAME}{number}"], self._name)
            chart = self._sheet.charts(before + number)
            chart.name = name = f"{_ARRIVING}{CHART_NAME}{number}"
            self._arrived.append(name)
            self._point_at_sheet(chart, placed.chart, fresh, refs)

    def undo(self) -> None:
        for name in self._arrived:
            self._sheet.charts[name].delete()
        if self._spare is not None:
            excel.lift_filter(self._spare)
            if self._cleared:
                # One rectangle around both areas cuts no array or merged cell, old or new.
                both = _around(self._cleared)
                cells_at(self._sheet, both).clear()
                with excel.copying_objects(self._sheet.book.app, False):
                    cells_at(self._spare, both).copy(cells_at(self._sheet, both))
            self._spare.delete()
        self._set_visible(self._visible)

    def drop_spare(self, kept_name: str) -> None:
        spare = self._spare
        assert spare is not None
        if self.displaces:
            spare.name = kept_name
            next(name for name in spare.names if name.name.casefold().endswith(f"!{MARKER}")).delete()
        else:
            spare.delete()

    def finish(self) -> None:
        sheet, layout = self._sheet, self._layout
        if self._old.corners != layout.used.corners or self.displaces:
            excel.set_refers_to(self._marks[MARKER], f"={layout.used.prefix}{layout.used.fixed}")
        if FILLED in self._marks:
            excel.set_refers_to(self._marks[FILLED], filled_formula(layout))
        # From the last, since a Mac knows a chart by its place in the list.
        for chart in reversed([chart for chart in sheet.charts if chart.name.startswith(CHART_NAME)]):
            chart.delete()
        self._size_cells()
        self._place_charts()
        self._set_visible(self._visible)
        # Without a printer, Excel refuses to set up a page.
        with suppress(Exception):
            sheet.page_setup.print_area = layout.page.fixed

    def _set_visible(self, visible: bool) -> None:
        if self._visible not in VISIBLE:
            self._sheet.visible = visible

    def _point_at_sheet(self, chart: xw.Chart, drawn: Chart, fresh: str, refs: Refs) -> None:
        own = self._layout.used.prefix
        for series in chart.series:
            formula = excel.series_formula(series)
            excel.set_series_formula(series, formula.replace(f"'{fresh}'!", own).replace(f"{fresh}!", own))
        # In a bar chart, the level axis is that of the values.
        titles = (drawn.y_title, drawn.x_title) if drawn.kind == "bar" else (drawn.x_title, drawn.y_title)
        for axis, title in zip((chart.category_axis, chart.value_axis), titles, strict=True):
            if title and is_ref(title):
                try:
                    excel.link_title(axis, "=" + refs.resolve(title))
                except Exception:
                    # AppleScript may have no way to link a title, and the words are better than no results.
                    axis.title = str(refs.values(title)[0])

    def _size_cells(self) -> None:
        layout = self._layout
        widths = {column: (layout.pixels(column) - 5) / 7 for column in range(layout.used.right + 1)}
        for first, last, width in runs(widths):
            cells_at(self._sheet, Area(self._name, 0, first, 0, last)).column_width = width
        rows = Area(self._name, 0, 0, max(self._old.bottom, layout.used.bottom), 0)
        cells_at(self._sheet, rows).row_height = ROW_PIXELS * _POINTS_A_PIXEL
        for first, last, height in runs(layout.heights):
            cells_at(self._sheet, Area(self._name, first, 0, last, 0)).row_height = height

    def _place_charts(self) -> None:
        for name, (top, left, offset, height, drawn) in zip(self._arrived, self._layout.charts, strict=True):
            chart, corner = self._sheet.charts[name], cells_at(self._sheet, Area.cell(self._name, top, left))
            chart.left, chart.top = corner.left + offset * _POINTS_A_PIXEL, corner.top
            chart.width, chart.height = drawn.width * _POINTS_A_PIXEL, height * _POINTS_A_PIXEL
            chart.name = name.removeprefix(_ARRIVING)


def _around(areas: list[Area]) -> Area:
    tops, lefts, bottoms, rights = zip(*(area.corners for area in areas), strict=True)
    return Area("", min(tops), min(lefts), max(bottoms), max(rights))
