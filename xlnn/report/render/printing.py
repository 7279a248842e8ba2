"""What is printed of each sheet, so that the whole workbook gives a report of a few pages."""

from dataclasses import replace
from typing import Any, NamedTuple

from xlnn.address import Area
from xlnn.report.catalogue import MACHINERY, result_of
from xlnn.report.render.layout import ROW_PIXELS, Layout

_WIDEST = 1350
"""In pixels, for an upright page. A much wider sheet takes several pages side by side, not ever smaller type."""
_PAGE_SHAPE = 1.28
"""Height over width of what a page holds, on Letter and A4 alike."""
_SHRUNK_TO_ONE_PAGE = 1.35
"""A sheet of up to this many pages is printed smaller, on one."""
_DATA_ROWS = 40


def printed_area(layout: Layout) -> Area:
    """Excel cannot leave a sheet out of a workbook's print, so the machinery's area is one empty cell."""
    result = result_of(layout.sheet.name)
    if result and result.section is MACHINERY:
        return Area.cell(layout.sheet.name, 0, layout.used.right)
    if layout.sheet.title is None:
        right = max(column for column in range(layout.page.right + 1) if layout.width(column) <= _WIDEST)
        return replace(layout.page, bottom=min(layout.page.bottom, _DATA_ROWS), right=right)
    return layout.page


class Pages(NamedTuple):
    across: int
    down: int
    """0 is as many as it takes."""
    starts: list[int]
    """The rows that start a page, so that no chart is cut."""
    is_landscape: bool


def pages_of(layout: Layout) -> Pages:
    area, hidden = printed_area(layout), layout.hidden_rows()
    rows = (row for row in range(area.bottom + 1) if row not in hidden)
    heights = {row: layout.heights.get(row, 15) * ROW_PIXELS / 15 for row in rows}
    width, total = layout.width(area.right), sum(heights.values())
    is_landscape = width > _WIDEST and (width > total or round(width / _WIDEST) > 1)
    across = max(1, round(width / (_WIDEST * _PAGE_SHAPE if is_landscape else _WIDEST)))
    room = width / across * (1 / _PAGE_SHAPE if is_landscape else _PAGE_SHAPE)
    if total <= _SHRUNK_TO_ONE_PAGE * room:
        return Pages(across, 1, [], is_landscape)
    charts = {chart.top: chart.height for chart in layout.charts}
    starts, used = [], 0.0
    for row, height in heights.items():
        if used + charts.get(row, height) > room:
            starts.append(row)
            used = 0
        used += height
    return Pages(across, 0, [row for row in starts if row <= max(charts, default=-1)], is_landscape)


def set_up_page(worksheet: Any, layout: Layout) -> None:
    """For a sheet of XlsxWriter. A data sheet that is still empty is left for the user to set up."""
    if not layout.strips:
        return
    area, pages = printed_area(layout), pages_of(layout)
    worksheet.print_area(*area.corners)
    worksheet.fit_to_pages(pages.across, pages.down)
    worksheet.set_h_pagebreaks(pages.starts)
    if pages.is_landscape:
        worksheet.set_landscape()
    worksheet.set_margins(0.5, 0.5, 0.6, 0.7)
    part = " (only the start of the table)" if layout.sheet.title is None and area != layout.page else ""
    worksheet.set_footer(f"&L&A{part}&RPage &P of &N")
