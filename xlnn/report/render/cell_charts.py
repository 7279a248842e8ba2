"""Small charts that stand in a row of a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from xlnn.report.render.blocks import Cell, Chart
from xlnn.report.render.layout import ROW_PIXELS, Layout, PlacedChart

_PIXELS = 76


@dataclass(frozen=True)
class SmallChart(Chart):
    """Has no legend, and its title only as its description."""


@dataclass(frozen=True, kw_only=True)
class ChartCell(Cell):
    """The chart starts in this cell, whose row becomes as high as the chart."""

    chart: SmallChart


def place_cell_charts(layout: Layout) -> None:
    for top, left, column, _ in layout.strips:
        if not isinstance(column.values, np.ndarray):
            for row, cell in enumerate(column.values, top):
                if isinstance(cell, ChartCell):
                    # A little lower than its row, so that the line under the row shows.
                    layout.charts.append(PlacedChart(row, left, 0, _PIXELS - 2, cell.chart))
                    layout.heights[row] = max(layout.heights.get(row, 0), _PIXELS * 15 / ROW_PIXELS)


def strip_down(drawn: Any) -> None:
    """Leaves nearly all of an XlsxWriter chart to its plot, over one line of labels."""
    drawn.set_title({"none": True})
    drawn.set_legend({"none": True})
    drawn.set_chartarea({"border": {"none": True}, "fill": {"none": True}})
    drawn.set_plotarea({"layout": {"x": 0.08, "y": 0.04, "width": 0.84, "height": 0.68}, "fill": {"color": "#F8FAFC"}})
