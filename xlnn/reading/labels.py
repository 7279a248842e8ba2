"""Cells as names: the levels of a category, and headings."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from datetime import date, time, timedelta
from difflib import get_close_matches

import numpy as np

from xlnn.reading.dates import date_text, day_count

PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufeff\x1a"
"""What comes along, unseen, with text that is pasted from a page, or at the ends of files that were joined."""
_VISIBLE = str.maketrans("", "", INVISIBLE)
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


def cell_text(cell: object) -> str:
    """The cell as Excel's General format shows it, without outer spaces."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool | np.bool_):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell + 0.0:.15g}"
    if isinstance(cell, date):
        return date_text(day_count(cell))
    return "" if cell is None else f"{day_count(cell):.15g}" if isinstance(cell, time | timedelta) else str(cell)


def level_label(cell: object) -> str:
    """1, 1.0 and "1.0" have one label, and 007 keeps its zeros."""
    text = cell_text(cell)
    return cell_text(float(text)) if "." in text and PLAIN_NUMBER.fullmatch(text) else text


def level_key(label: str) -> str:
    """Labels with the same key are one level."""
    return unicodedata.normalize("NFC", label).lower()


def loose_key(label: str) -> str:
    """Labels with the same loose key differ by a slip: in spaces, the width of letters, or a final full stop."""
    key = heading_key(label.translate(_HALF_WIDTH))
    return key.removesuffix(".").rstrip() or level_key(label)


def level_order(key: str) -> tuple[bool, float, str]:
    """Numbers by size, then texts."""
    number = bool(PLAIN_NUMBER.fullmatch(key))
    return not number, float(key) if number else 0.0, key


def heading_key(heading: str) -> str:
    """Headings with the same key name one column. A line break in a heading counts as a space."""
    return " ".join(level_key(heading).translate(_VISIBLE).split())


def heading_words(heading: str) -> str:
    """The words in lower case, with a space between them: `PatientID`, `patient_id` and `Patient.Id` are the same."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()))


def did_you_mean(name: str, headings: Collection[str], spare: Iterable[str] | None = None) -> str:
    """A sentence with the nearest heading, of the `spare` ones if given, or else with the first few."""
    by_key = {heading_key(heading): heading for heading in (headings if spare is None else spare)}
    if near := get_close_matches(heading_key(name), by_key, 1):
        return f"Did you mean {by_key[near[0]]}?"
    return f"The columns are {listed(headings, 12)}."


def listed(items: Iterable[object], most: int = 5, total: int | None = None) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = [str(item) for item in items]
    more = (total or len(words)) - min(len(words), most)
    if more > 0:
        words[most:] = [f"{more:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {plural(noun, number)}"


def plural(noun: str, number: int) -> str:
    return noun if number == 1 else f"{noun}s"


def quoted(cell: object) -> str:
    text = cell_text(cell)
    return f'"{text}"' if len(text) <= 40 else f'"{text[:37]}..."'


def as_percent(level: float) -> str:
    """An interval's level as the user gave it, such as 90% or 97.5%."""
    return f"{100 * level:.6g}%"


def in_words(number: float) -> str:
    """A figure as it stands in a sentence."""
    if not math.isfinite(number):
        return "n/a"
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"
