"""Renews one sheet of an open workbook in place, since deleting it would break whatever points at it."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from statistics import mode

import xlwings as xw

from xlnn.address import Area
from xlnn.hosts.changes import CHANGED_RESULTS, Drawn, find_changes, own_charts, users_name
from xlnn.hosts.first_marks import FirstMark
from xlnn.hosts.live import excel
from xlnn.hosts.live.cells import area_of, as_rows, cells_at, filled, read_contents
from xlnn.report.render.blocks import Chart
from xlnn.report.render.layout import ROW_PIXELS, Layout
from xlnn.report.render.mark import CHART_NAME, MARKER, RECORD, Mark
from xlnn.report.render.parts import runs
from xlnn.report.render.printing import pages_of, printed_area
from xlnn.report.render.refs import Refs, is_ref

VISIBLE = (True, -1)
"""As a Mac and as Windows say it. A very hidden sheet is 2."""

_POINTS_A_PIXEL = 0.75
_ARRIVING = "arriving "
_SOURCE = re.compile(r"""(?:'(?:[^']|'')+'|[^\s'"(),;=!]+)![$A-Z\d:]+""")


class Renewal:
    """`bring_cells` and `bring_charts` put the contents of a fresh sheet on `sheet`. `undo` or `finish` follows.

    Until then, the old cells are on a spare copy of the sheet, and the old charts are still in place. Charts must not
    go along with copied cells during `bring_cells`. `marks` are the sheet's own names.
    """

    def __init__(self, sheet: xw.Sheet, marks: Mapping[str, xw.Name], layout: Layout) -> None:
        self._sheet, self._marks, self._layout = sheet, marks, layout
        self._name = layout.sheet.name
        marked = Area.parse(excel.refers_to(marks[MARKER]))
        self._old = marked or area_of(sheet.used_range)
        self._visible = sheet.visible
        self._spare: xw.Sheet | None = None
        self._cleared: list[Area] = []
        self._arrived: list[str] = []
        records = {key: excel.refers_to(name) for key, name in marks.items() if key.startswith(RECORD)}
        self._mark = mark = Mark.read(records)
        if mark:
            cells = read_contents(sheet, self._old, mark.written)
            self.changes = find_changes(mark, self._old, cells, layout)
            has_added = any(self._old.holds(*place) for place in self.changes.added)
        else:
            first = FirstMark(self._name, records)
            self.changes = first.changes(read_contents(sheet, self._old, []))
            most = first.most
            has_added = most is not None and filled(sheet, self._old) > most - self._empty_cells(first.yellow)
        self.left_behind = [CHANGED_RESULTS] if self.changes.in_results else []
        """The things of the user's that are in the way, for which the spare copy must stay."""
        # A marker that has lost its cells no longer says where xlnn's cells end.
        if marked is None or has_added or self._displaces():
            self.left_behind.append("cells, comments or a table of yours")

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

    def bring_cells(self, fresh: xw.Sheet, spare_copy: Callable[[xw.Sheet], xw.Sheet]) -> None:
        sheet, used = self._sheet, self._layout.used
        # A chart can only be moved to a sheet that shows.
        self._set_visible(True)
        if self.left_behind:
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
        cells_at(fresh, used).copy(cells_at(sheet, used))

    def bring_charts(self, fresh: xw.Sheet, refs: Refs) -> None:
        if not self._layout.charts:
            return
        source, before = fresh.name, len(self._sheet.charts)
        for number, placed in enumerate(self._layout.charts, 1):
            excel.move_chart(fresh.charts[f"{CHART_NAME}{number}"], self._name)
            chart = self._sheet.charts(before + number)
            chart.name = name = f"{_ARRIVING}{CHART_NAME}{number}"
            self._arrived.append(name)
            self._point_at_sheet(chart, placed.chart, source, refs)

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
        if self.left_behind:
            spare.name = kept_name
            next(name for name in spare.names if name.name.casefold().endswith(f"!{MARKER}")).delete()
        else:
            spare.delete()

    def finish(self, mark: Mapping[str, str]) -> None:
        """`mark` has the formulas of the names that hold the new mark."""
        sheet, layout = self._sheet, self._layout
        if self._old.corners != layout.used.corners or self.left_behind:
            excel.set_refers_to(self._marks[MARKER], f"={layout.used.prefix}{layout.used.fixed}")
        self._set_mark(mark)
        # From the last, since a Mac knows a chart by its place in the list.
        for chart, name, is_own in reversed(self._old_charts()):
            if is_own:
                chart.delete()
            elif users_name(name) != name:
                chart.name = users_name(name)
        self._size_cells()
        self._fold_rows()
        self._place_charts()
        self._set_visible(self._visible)
        # Without a printer, Excel refuses to set up a page.
        with suppress(Exception):
            sheet.page_setup.print_area = printed_area(layout).fixed
            excel.fit_to_pages_tall(sheet, pages_of(layout).down)

    def _set_mark(self, mark: Mapping[str, str]) -> None:
        """A name that a shorter mark does not need is emptied."""
        for key, name in self._marks.items():
            if key.startswith(RECORD):
                excel.set_refers_to(name, mark.get(key, '=""'))
        for key in mark.keys() - self._marks.keys():
            excel.set_refers_to(self._sheet.names.add(self._layout.used.prefix + key, "=0"), mark[key])

    def _old_charts(self) -> list[tuple[xw.Chart, str, bool]]:
        """Each with its name, and whether it is xlnn's."""
        every = list(self._sheet.charts)
        charts = [(chart, chart.name) for chart in every[: len(every) - len(self._arrived)]]
        own = own_charts([self._drawn(*pair) for pair in charts], self._mark, replace(self._old, sheet=self._name))
        return [(*pair, is_own) for pair, is_own in zip(charts, own, strict=True)]

    def _drawn(self, chart: xw.Chart, name: str) -> Drawn:
        def starts_in(row: int) -> bool:
            edge = cells_at(self._sheet, Area.cell(self._name, row, 0)).top
            return bool(abs(chart.top - edge) < ROW_PIXELS * _POINTS_A_PIXEL)

        formulas = ""
        # Excel gives no formula for the series of some kinds of chart, none of which xlnn draws.
        with suppress(Exception):
            formulas = " ".join(map(excel.series_formula, chart.series))
        return Drawn(name, list(filter(None, map(Area.parse, _SOURCE.findall(formulas)))), starts_in)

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
        usual = mode(widths.values())
        others = runs({column: width for column, width in widths.items() if width != usual})
        for first, last, width in (0, layout.used.right, usual), *others:
            cells_at(self._sheet, Area(self._name, 0, first, 0, last)).column_width = width
        rows = Area(self._name, 0, 0, max(self._old.bottom, layout.used.bottom), 0)
        cells_at(self._sheet, rows).row_height = ROW_PIXELS * _POINTS_A_PIXEL
        for first, last, height in runs(layout.heights):
            cells_at(self._sheet, Area(self._name, first, 0, last, 0)).row_height = height

    def _fold_rows(self) -> None:
        def whole(rows: range) -> xw.Range:
            return self._sheet.range(f"{rows.start + 1}:{rows.stop}")

        every = whole(range(max(self._old.bottom, self._layout.used.bottom) + 1))
        excel.set_outline_level(every, 1)
        every.rows.hidden = False
        if self._layout.folds:
            excel.put_outline_buttons_above(self._sheet)
        for rows, is_open in self._layout.folds:
            excel.set_outline_level(whole(rows), 2)
            if not is_open:
                whole(rows).rows.hidden = True

    def _place_charts(self) -> None:
        @cache
        def edge(row: int, column: int, side: str) -> float:
            return float(getattr(cells_at(self._sheet, Area.cell(self._name, row, column)), side))

        for name, (top, left, offset, height, drawn) in zip(self._arrived, self._layout.charts, strict=True):
            chart = self._sheet.charts[name]
            chart.left, chart.top = edge(0, left, "left") + offset * _POINTS_A_PIXEL, edge(top, 0, "top")
            chart.width, chart.height = drawn.width * _POINTS_A_PIXEL, height * _POINTS_A_PIXEL
            chart.name = name.removeprefix(_ARRIVING)


def _around(areas: list[Area]) -> Area:
    tops, lefts, bottoms, rights = zip(*(area.corners for area in areas), strict=True)
    return Area("", min(tops), min(lefts), max(bottoms), max(rights))
