"""From sheets of blocks to the parts of an .xlsx file. Both hosts use this."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import IO, Any

import numpy as np
import xlsxwriter

from xlnn.address import Area
from xlnn.report.catalogue import SETUP_TAB_COLOUR, is_setup_name, result_of
from xlnn.report.render.blocks import Cell, Options, Sheet
from xlnn.report.render.cell_charts import SmallChart, place_cell_charts, strip_down
from xlnn.report.render.cells_xml import looks_of, rows_xml
from xlnn.report.render.charts import draw, legible
from xlnn.report.render.layout import Layout, Strip
from xlnn.report.render.looks import ALIGNMENTS, BASE, STYLES
from xlnn.report.render.mark import CHART_NAME, MARKER, mark_of
from xlnn.report.render.printing import set_up_page
from xlnn.report.render.refs import Refs, is_ref

_SHEET_DATA = re.compile(rb"<sheetData/>|<sheetData>.*</sheetData>", re.DOTALL)


def runs(sizes: Mapping[int, float]) -> Iterator[tuple[int, int, float]]:
    """Neighbouring rows or columns of the same size, each run as its first, its last and that size."""
    for (_, size), run in groupby(enumerate(sorted(sizes)), lambda pair: (pair[1] - pair[0], sizes[pair[1]])):
        positions = [position for _, position in run]
        yield positions[0], positions[-1], size


class Rendering:
    """`frame` is an .xlsx of the sheets with all but their cells, which `worksheet` streams into each sheet's part."""

    def __init__(self, sheets: Sequence[Sheet], date1904: bool = False, named: bool = True) -> None:
        """Without `named`, the frame has none of `names`: whoever takes the sheets out of it defines them."""
        self.layouts = [Layout(sheet) for sheet in sheets]
        for layout in self.layouts:
            place_cell_charts(layout)
        self.refs = Refs(self.layouts)
        self.date1904 = date1904
        self.names: dict[str, str] = {}
        """The workbook's defined names, each with its formula."""
        self.marks: dict[str, dict[str, str]] = {}
        """By sheet, the names that hold its mark, each with its formula."""
        self.hidden_names = {name for sheet in sheets for name in sheet.hidden_names}
        self._style_ids: dict[tuple[str, str, str | None], int] = {}

        buffer = io.BytesIO()
        with xlsxwriter.Workbook(buffer, {"in_memory": True, "date_1904": date1904}) as workbook:
            workbook.set_properties({"created": datetime.now()})
            for layout in self.layouts:
                self._frame(workbook, layout)
            for name, formula in self.names.items() if named else ():
                workbook.define_name(name, "=" + formula)
                workbook.defined_names[-1][3] = name in self.hidden_names  # XlsxWriter has no option for it
        self.frame = buffer.getvalue()

    def worksheet(self, index: int, part: bytes, style_id: Callable[[int], int] = int) -> Iterator[bytes]:
        """The frame's `part` for that sheet, with its cells. `style_id` maps the frame's style ids to the file's."""
        before, after = _SHEET_DATA.split(part)
        ids = {looks: style_id(number) for looks, number in self._style_ids.items()}
        yield before + b"<sheetData>"
        yield from rows_xml(self.layouts[index], self.refs, lambda *looks: ids[looks], self.date1904)
        yield b"</sheetData>" + after

    def save(self, file: Path | IO[bytes]) -> None:
        """A workbook of these sheets alone."""
        indexes = {f"xl/worksheets/sheet{index + 1}.xml": index for index in range(len(self.layouts))}
        with (
            zipfile.ZipFile(io.BytesIO(self.frame)) as frame,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        ):
            for name in frame.namelist():
                part = frame.read(name)
                with book.open(name, "w") as stream:
                    stream.writelines(self.worksheet(indexes[name], part) if name in indexes else [part])

    def _frame(self, workbook: Any, layout: Layout) -> None:
        sheet = layout.sheet
        worksheet = workbook.add_worksheet(sheet.name)
        for column in range(layout.used.right + 1):
            worksheet.set_column_pixels(column, column, layout.pixels(column))
        hidden = layout.hidden_rows()
        for row in layout.heights.keys() | hidden:
            # Charts are anchored by these heights.
            worksheet.set_row(row, layout.heights.get(row), options={"hidden": row in hidden})
        if layout.folds:
            worksheet.outline_settings(symbols_below=False)
            # As with the cells below, only the sheet's stated depth stays of this.
            worksheet.set_row(layout.used.bottom, options={"level": 1})
        # These cells are dropped again; they give the sheet its stated dimension.
        worksheet.write_number(0, 0, 0)
        worksheet.write_number(layout.used.bottom, layout.used.right, 0)
        for area in layout.merged:
            worksheet.merge_range(*area.corners, "")
        for strip in layout.strips:
            self._register(workbook, looks_of(strip))
            if not isinstance(strip.column.values, np.ndarray):
                for row, cell in enumerate(strip.column.values, strip.top):
                    if isinstance(cell, Cell):
                        self._register(workbook, looks_of(strip, cell))
                        self._equip(worksheet, cell, Area.cell(sheet.name, row, strip.left))
                self._add_checks(worksheet, strip, sheet.name)
        for number, (top, left, offset, height, chart) in enumerate(layout.charts, 1):
            title = str(self.refs.values(chart.title)[0]) if is_ref(chart.title) else chart.title
            options = {"x_offset": offset, "object_position": 2, "description": legible(title)}
            drawn = draw(workbook, chart, self.refs, height)
            if isinstance(chart, SmallChart):
                strip_down(drawn)
            drawn.show_hidden_data()  # which may be in a closed fold
            drawn.chart_name = f"{CHART_NAME}{number}"
            worksheet.insert_chart(top, left, drawn, options)
        for ref, rule in sheet.rules:
            area = self.refs.area(ref)
            looks = {"format": workbook.add_format(rule["format"])} if "format" in rule else {}
            worksheet.conditional_format(*area.corners, self._resolved(rule, area) | looks)
        self.names |= {name: self.refs.resolve(formula) for name, formula in sheet.names.items()}

        set_up_page(worksheet, layout)
        if sheet.title is None:
            worksheet.freeze_panes(1, 0)
            return
        workbook.define_name(layout.used.prefix + MARKER, f"={layout.used.prefix}{layout.used.fixed}")
        self.marks[sheet.name] = mark_of(layout, self.refs, self.date1904).names()
        for name, formula in self.marks[sheet.name].items():
            workbook.define_name(layout.used.prefix + name, formula)
        worksheet.hide_gridlines(2)
        if result := result_of(sheet.name):
            worksheet.set_tab_color(result.section.tab_colour)
        elif is_setup_name(sheet.name):
            worksheet.set_tab_color(SETUP_TAB_COLOUR)
        worksheet.ignore_errors({"number_stored_as_text": layout.used.a1})

    def _register(self, workbook: Any, looks: tuple[str, str, str | None]) -> None:
        if looks not in self._style_ids:
            style, number_format, align = looks
            properties = BASE | ALIGNMENTS[align] | STYLES[style] | {"num_format": number_format}
            self._style_ids[looks] = workbook.add_format(properties)._get_xf_index()

    def _add_checks(self, worksheet: Any, strip: Strip, sheet: str) -> None:
        """Equal checks one under another are one rule, since Excel takes at most 65,534 of them."""
        checks = (
            self._resolved(cell.check, Area.cell(sheet, row, strip.left))
            if isinstance(cell, Cell) and cell.check
            else None
            for row, cell in enumerate(strip.column.values, strip.top)
        )
        top = strip.top
        for check, run in groupby(checks):
            rows = len(list(run))
            if check:
                worksheet.data_validation(top, strip.left, top + rows - 1, strip.left, check)
            top += rows

    def _equip(self, worksheet: Any, cell: Cell, place: Area) -> None:
        if cell.link:
            target = f"internal:{Area.cell(cell.link, 0, 0)}"
            worksheet.write_url(place.top, place.left, target, string=legible(str(cell.value)))
        if cell.name:
            self.names[cell.name] = place.prefix + place.fixed

    def _resolved(self, options: Options, area: Area) -> dict[str, Any]:
        return {
            key: self.refs.resolve(value, area.sheet, area.top) if isinstance(value, str) else value
            for key, value in options.items()
        }
