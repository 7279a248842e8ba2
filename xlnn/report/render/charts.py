"""Native Excel charts, all in one look."""

import math
import re
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from xlnn.report.render.blocks import Chart, Series
from xlnn.report.render.cells_xml import escape
from xlnn.report.render.looks import GENERAL, GREY, NAVY, PALETTE, RULE, tick_format
from xlnn.report.render.refs import Refs, is_ref

_FONT = {"name": "Calibri", "size": 9, "color": GREY}
_AXIS = {
    "num_font": _FONT,
    "name_font": _FONT | {"size": 10, "bold": False},
    "line": {"color": RULE},
    "label_position": "low",
    "major_tick_mark": "outside",
    "minor_tick_mark": "none",
    "major_gridlines": {"visible": False},
}
_GRIDLINES = {"major_gridlines": {"visible": True, "line": {"color": "#EDF0F5"}}}


def draw(workbook: Any, chart: Chart, refs: Refs, height: int) -> Any:
    """The XlsxWriter chart. In a column chart, a series that does not look like bars is a line over them.

    In a line chart, a first series that is unseen holds up a band, and the lines are drawn over that.
    """
    has_band = any(series.look == "band" for series in chart.series)
    kind, is_stacked = ("area", True) if has_band else (chart.kind, chart.stacked)
    drawn = workbook.add_chart({"type": kind, "subtype": "stacked" if is_stacked else None})
    drawn._write_pt = partial(_write_point, drawn)
    lines = None
    every = [_series(series, refs) for series in chart.series]
    for series, options in zip(chart.series, every, strict=True):
        if (kind == "column" and series.look != "bars") or (has_band and series.look not in ("unseen", "band")):
            lines = lines or workbook.add_chart({"type": "line"})
            lines.add_series(options)
        else:
            drawn.add_series(options)
    if lines:
        drawn.combine(lines)
    drawn.set_title({**_name(chart.title, refs), "name_font": _FONT | {"size": 12, "color": NAVY, "bold": True}})
    # XlsxWriter's x axis is the level one, which in a bar chart holds the values.
    of_values = _GRIDLINES | _ticks(options["values_data"] for options in every)
    other = _ticks(options["categories_data"] for options in every) if chart.kind == "scatter" else {}
    x_axis, y_axis = (of_values, other) if chart.kind == "bar" else (other, of_values)
    drawn.set_x_axis({**_AXIS, **x_axis, **_name(chart.x_title, refs), **chart.x_axis})
    drawn.set_y_axis({**_AXIS, **y_axis, **_name(chart.y_title, refs), **chart.y_axis})
    has_legend = len(chart.series) > 1 and not chart.stacked
    legend = {"position": "bottom", "font": _FONT, "delete_series": [0] if has_band else None}
    drawn.set_legend(legend if has_legend else {"none": True})
    drawn.set_chartarea({"border": {"color": RULE}, "fill": {"color": "#FFFFFF"}})
    drawn.set_size({"width": chart.width, "height": height})
    return drawn


def legible(text: str) -> str:
    """Text for a chart or a tip: of a length that Excel takes there, and without what XML cannot carry."""
    return re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text[:200])


def _write_point(drawn: Any, index: int, value: object) -> None:
    """In place of XlsxWriter's own method, which takes most of the time of a chart."""
    if value is not None:
        drawn.fh.write(f'<c:pt idx="{index}"><c:v>{escape(value) if isinstance(value, str) else value}</c:v></c:pt>')


def _ticks(series: Iterable[list[object]]) -> dict[str, Any]:
    """Excel puts some five to ten round labels on an axis."""
    numbers = np.array([value for values in series for value in values if isinstance(value, int | float)], float)
    return {"num_format": tick_format(np.abs(numbers).max(), np.ptp(numbers) / 20) if len(numbers) else GENERAL}


def _name(text: str | None, refs: Refs) -> dict[str, Any]:
    if text is None:
        return {}
    if is_ref(text):
        saved = _saved(text, refs, words=True)
        return {"name": "=" + refs.resolve(text), "name_data": saved, "data": saved}
    # XlsxWriter takes a name such as Sheet!A1 for a reference; a zero-width space after the mark keeps it text.
    return {"name": legible(text).replace("!", "!\u200b")}


def _series(series: Series, refs: Refs) -> dict[str, Any]:
    colour = PALETTE[series.colour % len(PALETTE)]
    line = {"color": colour, "width": 1.75}
    dot = {"type": "circle", "size": 4, "fill": {"color": colour, "transparency": 35}, "border": {"none": True}}
    looks: dict[str, dict[str, Any]] = {
        "line": {"line": line, "marker": {"type": "none"}},
        "dashed": {"line": line | {"width": 1.25, "dash_type": "dash"}, "marker": {"type": "none"}},
        "dots": {"line": {"none": True}, "marker": dot},
        "mark": {"line": {"none": True}, "marker": dot | {"type": "diamond", "size": 11, "fill": {"color": colour}}},
        "bars": {"fill": {"color": colour}, "gap": 40},
        "band": {"fill": {"color": colour, "transparency": 75}, "border": {"none": True}},
        "unseen": {"fill": {"none": True}, "border": {"none": True}, "gap": 40},
    }
    return {
        **_name(series.name, refs),
        "categories": "=" + refs.resolve(series.x),
        "values": "=" + refs.resolve(series.y),
        "categories_data": _saved(series.x, refs, words=True),
        "values_data": _saved(series.y, refs, words=False),
        **looks[series.look],
    }


def _saved(ref: str, refs: Refs, words: bool) -> list[object]:
    """The copy of its data that a chart carries for previews. None leaves a point out."""
    return [
        value if type(value) is float and math.isfinite(value) else _saved_value(value, words)
        for value in refs.values(ref)
    ]


def _saved_value(value: object, words: bool) -> object:
    if words and isinstance(value, str):
        # XlsxWriter files a word that Python can read as a number under numbers, unless it has a space.
        is_read_as_a_number = value.lower().lstrip("+-") in ("nan", "inf", "infinity")
        return f"{legible(value)} " if is_read_as_a_number else legible(value)
    return value if isinstance(value, int | float) and math.isfinite(value) else None
