"""Numbers and words that stand for a gap, such as -999: as the setting names them, or as the numbers show them."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from xlnn.arrays import Floats
from xlnn.reading.cells import Holds, Style, type_cells
from xlnn.reading.labels import cell_text, heading_key

Codes = tuple[float | str, ...]

_NINES = re.compile(r"-?9+9[78]?(\.9+)?|-?9[78]|-9(\.9+)?|-?(777+|888+)|-(77|88)|-3276[78]|32767|65535|-?1e\+[23]\d")
_ROUND = re.compile(r"-([1-9]00+|1)")
_NO_DAYS = (2_958_465, 1, 0, -1)
"""31 December 9999, and the first day of Excel's calendar or one before it."""
_FEWEST_OTHERS = 8
_FEWEST_REPEATS = 3
_MANY_VALUES = 15
_FAR, _VERY_FAR = 3, 10
"""In ranges of the column's other values."""


def gap_codes_of(heading: str, given: Iterable[str]) -> Codes:
    """Those of the setting's codes that hold for a column: the bare ones, and the likes of Heading=0."""
    codes: list[float | str] = []
    for item in given:
        column, _, code = item.rpartition("=")
        if code.strip() and (not column or heading_key(column) == heading_key(heading)):
            typed = type_cells(np.array([code], object), Style("point"))
            codes.append(float(typed.values[0]) if typed.holds[0] == Holds.NUMBER else code.strip().lower())
    return tuple(dict.fromkeys(codes))


def find_gap_codes(numbers: Mapping[str, Floats], days: Mapping[str, Floats]) -> dict[str, Codes]:
    """The codes in columns of numbers and dates, by heading. A code must look like one, and lie far from the rest."""
    found = {name: _codes(values, set()) for name, values in numbers.items()}
    # A code that is plain in one column needs less proof in the others.
    if known := {code for codes in found.values() for code in codes}:
        found = {name: _codes(values, known) for name, values in numbers.items()}
    for name, values in days.items():
        is_code = np.isin(values, _NO_DAYS)
        others = values[~is_code & ~np.isnan(values)]
        if len(others) >= _FEWEST_OTHERS:
            found[name] = [day for day in np.unique(values[is_code]).tolist() if _distance(day, others) > 1]
    return {name: tuple(codes) for name, codes in found.items() if codes}


def _codes(values: Floats, known: set[float]) -> list[float]:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    # Codes lie outside all the real values, so only the ends need a look.
    low, high = 0, len(distinct)
    while low < high and _looks_like_a_code(distinct[low]) and distinct[low] < 0:
        low += 1
    while low < high and _NINES.fullmatch(cell_text(distinct[high - 1])):
        high -= 1
    others = distinct[low:high]
    if len(others) < 2 or counts[low:high].sum() < _FEWEST_OTHERS:
        return []
    # A real -1 or 99 may stand between the codes and the rest.
    while low and not _is_code(distinct[low - 1], counts[low - 1], distinct[low:high], known):
        low -= 1
    while high < len(distinct) and not _is_code(distinct[high], counts[high], distinct[low:high], known):
        high += 1
    codes: list[float] = [*distinct[:low].tolist(), *distinct[high:].tolist()]
    # Several round numbers are amounts.
    return codes if sum(code < -1 and not _NINES.fullmatch(cell_text(code)) for code in codes) < 2 else []


def _looks_like_a_code(value: float) -> bool:
    return bool(_NINES.fullmatch(cell_text(value)) or _ROUND.fullmatch(cell_text(value)))


def _is_code(value: float, count: int, others: Floats, known: set[float]) -> bool:
    """`others` are the distinct real values, sorted."""
    distance, is_nines = _distance(value, others), bool(_NINES.fullmatch(cell_text(value)))
    is_the_only_negative = value < 0 <= others[0]
    if value in known and abs(value) > 9 and (distance > 1 or is_the_only_negative):
        return True
    if value > 0 and (others % 10 == 9).mean() > 0.5:
        return False  # prices
    if value == -1:
        return bool(count >= _FEWEST_REPEATS and len(others) >= _MANY_VALUES and others[0] > 10 and distance > 0.2)
    if is_nines and is_the_only_negative and value <= -99 and len(others) >= _MANY_VALUES:
        return bool(count > 1 or value <= -999)
    if count >= _FEWEST_REPEATS:
        return distance > _FAR or (is_nines and is_the_only_negative and distance > 1)
    return is_nines and abs(value) >= 99 and distance > _VERY_FAR


def _distance(value: float, others: Floats) -> float:
    """How far a value lies outside the others, in their ranges."""
    low, high = others.min(), others.max()
    return float(max(low - value, value - high) / (high - low)) if high > low else 0.0
