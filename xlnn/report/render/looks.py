"""Colours, cell styles and number formats."""

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.dataset import Variable

NAVY, GREY, RULE = "#1F3864", "#6B7280", "#D9DEE7"
PALETTE = ("#2F6DB5", "#E07B28", "#8A94A3", "#3E9B6B", "#B23A48", "#7E57A8", "#1F3864")

_LINED = {"bottom": 1, "bottom_color": RULE}
BASE: dict[str, Any] = {"font_name": "Calibri", "font_size": 11, "font_color": "#1F2937", "valign": "top"}
STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 18, "font_color": NAVY, "valign": "vcenter"},
    "link": {"font_color": PALETTE[0], "underline": 1, "font_size": 10},
    "section": {"bold": True, "font_size": 13, "font_color": NAVY},
    "fold": {"font_color": NAVY, "bg_color": "#E3EEFB"},
    "lead": {"font_size": 13, "text_wrap": True},
    "text": {"text_wrap": True},
    "note": {"font_color": GREY, "font_size": 10, "text_wrap": True},
    "warning": {"font_color": "#9A3412", "text_wrap": True},
    "heading": {"bold": True, "font_color": "#FFFFFF", "bg_color": NAVY, "text_wrap": True, "valign": "vcenter"},
    "plain": {},
    "help": {"font_color": GREY, "font_size": 10, "align": "left", "indent": 1},
    "body": _LINED,
    "wrapped": {**_LINED, "text_wrap": True},
    "label": {**_LINED, "bg_color": "#F1F4F9", "text_wrap": True},
    "strong": {**_LINED, "bold": True, "bg_color": "#E3EEFB"},
    "remark": {**_LINED, "font_color": "#9A3412", "font_size": 10},
    "answer": {"bold": True, "font_size": 14, "font_color": "#FFFFFF", "bg_color": NAVY, "text_wrap": True},
    "muted": {**_LINED, "font_color": GREY},
    "aside": {**_LINED, "font_color": GREY, "font_size": 10, "text_wrap": True},
    "input": {"bg_color": "#FFF9E5", "border": 1, "border_color": "#E5CF8B", "align": "left", "locked": False},
}
ALIGNMENTS: dict[str | None, dict[str, Any]] = {
    None: {},
    "left": {"align": "left"},
    "right": {"align": "right"},
    "indent": {"align": "left", "indent": 1},
}

DATE, DATE_TIME, PERCENT, GENERAL = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "0.0%", "General"
FOLD_HINT = '@"  (opens with the + in the margin)"'
"""As a format, it leaves the title as it is for whatever looks it up."""
_SCIENTIFIC = "0.000E+00"


def number_format(values: Iterable[float], spread: float = 0.0) -> str:
    """Enough decimals to give a typical one of the values four digits, and differences as large as `spread` three."""
    numbers = np.asarray(values if isinstance(values, np.ndarray) else list(values), dtype=float)
    sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
    if not len(sizes):
        return "0"
    typical = float(np.median(sizes))
    if typical < 1e-4 or sizes.max() >= 1e15:
        return _SCIENTIFIC
    finest = min(typical, 10 * spread) if spread > 1e-9 * typical else typical
    decimals = 0 if (sizes % 1 == 0).all() else max(0, 3 - math.floor(math.log10(finest)))
    return "#,##0" + ("." + "0" * decimals if decimals else "")


def amount_format(variable: Variable, values: Floats) -> str:
    """For values of a variable that xlnn worked out, and for what is to be read beside them."""
    if variable.kind == "date":
        return date_format(np.nanmin(values, initial=0))
    some = values[:: 1 + len(values) // 1000]
    some = some[np.isfinite(some)]
    return number_format(some, float(some.std()) if len(some) else 0.0)


def format_of(variable: Variable) -> str:
    """For a variable's own values, which are shown as they were typed."""
    return DATE if variable.kind == "date" else GENERAL


def date_format(earliest: float) -> str:
    """Excel shows a date before 1900 as ####, and this format as its day count."""
    return f'{DATE};"day "-0' if earliest < 0 else DATE


def tick_format(largest: float, step: float) -> str:
    """For the labels of an axis, which are no larger than `largest` and are whole multiples of about `step`."""
    if step and (largest >= 1e14 or largest < 1e-4):
        return f"0.{'0' * min(9, max(1, math.floor(math.log10(largest / step))))}E+00"
    formats = {1e9: '#,##0,,,"B"', 1e6: '#,##0,,"M"', 1: "#,##0"}
    return next((looks for unit, looks in formats.items() if step >= unit), GENERAL)


def shown_length(number: float, looks: str) -> int:
    """The characters that a cell needs for the number, short of which Excel shows ####."""
    if is_date(looks):
        return len(looks.partition(";")[0])
    if looks == _SCIENTIFIC or not math.isfinite(number) or abs(number) >= 1e15:
        return len("-1.000E+100")
    decimals = re.search(r"\.0+", looks)
    return len(f"-{abs(number) * (100 if '%' in looks else 1):,.0f}") + (len(decimals[0]) if decimals else 0)


def is_date(looks: str) -> bool:
    return "yyyy" in looks


def round_span(low: float, high: float, most_steps: int = 7) -> dict[str, float]:
    """Round ends for an axis, which Excel might otherwise start at zero, far from the points."""
    if high - low <= 1e-9 * abs(high) or high == low:
        return {}
    power = 10.0 ** math.floor(math.log10((high - low) / (most_steps - 1)))
    unit = next(power * step for step in (1, 2, 5, 10) if power * step * most_steps >= high - low)
    return {"min": math.floor(low / unit) * unit, "max": math.ceil(high / unit) * unit, "major_unit": unit}
