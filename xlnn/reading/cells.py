"""The one place where cells become typed: what each cell of a column holds, and its value."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from datetime import date, time, timedelta
from decimal import Decimal
from enum import IntEnum
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from xlnn import limits
from xlnn.arrays import Bools, Floats, Ints, Objects
from xlnn.reading import dates, numerals
from xlnn.reading.grid import Unsaved
from xlnn.reading.numerals import Spelling

Item = TypeVar("Item", bound=Hashable)


class Holds(IntEnum):
    EMPTY = 0
    ERROR = 1
    GAP_WORD = 2
    """NA and its like: a gap among numbers, a level among texts."""
    DASH = 3
    NUMBER = 4
    CODE = 5
    """Digits that a number would not keep, such as 007."""
    TIME = 6
    DATE = 7
    BOOLEAN = 8
    UNSURE_NUMBER = 9
    UNSURE_DATE = 10
    UNSURE_PERCENT = 11
    """45 among the likes of 47%."""
    SWAPPED_DATE = 12
    UNSURE_TIME = 13
    """18:40 among the likes of 1:02:15."""
    HUGE = 14
    TEXT = 15
    UNSAVED = 16
    GAP_CODE = 17
    """A number or a word that stands for a gap in this column, such as -999."""
    OTHER_CURRENCY = 18


SURE_GAPS = (Holds.EMPTY, Holds.ERROR, Holds.GAP_CODE)
GAPS = (*SURE_GAPS, Holds.GAP_WORD)
UNSURE = (Holds.UNSURE_NUMBER, Holds.UNSURE_DATE, Holds.UNSURE_PERCENT, Holds.SWAPPED_DATE, Holds.UNSURE_TIME)
VALUES = tuple(Holds(number) for number in range(Holds.NUMBER, Holds.HUGE + 1))

_LONGEST_NUMERAL = 120
_FEWEST_DATES = 6
GAP_WORDS = {"na", "n/a", "n.a.", "?", "null", "nan", "<na>", "nat", "\\n", ".", "..", "..."}
_TRUTHS = {"true": 1.0, "false": 0.0}
# Excel's own, and as a text file from a German, French, Spanish, Dutch or Italian Excel has them.
ERROR_TEXT = re.compile(r"#(N/A|NV|N/[BD]|[¡¿]?[A-ZÀ-Ü_]{3,}[!?]|DIV/0!|DEEL/0!|GETTING_DATA)", re.IGNORECASE)


class Style(NamedTuple):
    """How to read the cells that the column itself leaves in doubt. Empty where that is not known."""

    decimal: str = ""
    date_order: str = ""
    currency: str = ""
    """The one that amounts must be in, if they have a sign."""


@dataclass
class Typed:
    holds: NDArray[np.int8]
    values: Floats
    """NaN where the cell has none."""
    shows: set[str] = field(default_factory=set)
    """The decimal mark and the date order that the column proves, as words of Style."""
    currency: str = ""
    """The sign that the column's amounts are written with."""

    def among(self, *kinds: Holds) -> Bools:
        chosen = np.zeros(len(Holds), bool)
        chosen[list(kinds)] = True
        return chosen[self.holds]

    def shown_in(self, currency: str, expected: str) -> "Typed":
        """With the sign that the cells' number format shows. `expected` is as in Style."""
        if expected in ("", currency):
            return replace(self, currency=self.currency or currency)
        typed, amounts = replace(self, holds=self.holds.copy(), values=self.values.copy()), self.holds == Holds.NUMBER
        typed.holds[amounts], typed.values[amounts] = Holds.OTHER_CURRENCY, np.nan
        return typed


def factorize(items: Iterable[Item]) -> tuple[list[Item], Ints]:
    """The distinct items, and each item's position among them."""
    items = items if isinstance(items, list) else list(items)
    positions = {item: position for position, item in enumerate(dict.fromkeys(items))}
    return list(positions), np.fromiter(map(positions.__getitem__, items), np.intp, len(items))


def type_cells(cells: NDArray[Any], style: Style = Style()) -> Typed:  # noqa: B008
    """`cells` is one column of a Grid, or an array of floats with NaN for gaps."""
    typed = Typed(np.full(len(cells), Holds.NUMBER, np.int8), np.full(len(cells), np.nan))
    if cells.dtype.kind == "f":
        typed.values[:] = cells
    elif cells.dtype.kind == "T":
        _type_texts(typed, np.arange(len(cells)), cells, style)
    else:
        classes, positions = factorize(map(type, cells.tolist()))
        for position, kind in enumerate(classes):
            if not issubclass(kind, str):
                rows = np.flatnonzero(positions == position)
                typed.holds[rows], typed.values[rows] = _type_objects(kind, cells[rows])
        texts = np.array([issubclass(kind, str) for kind in classes], bool)[positions]
        _type_texts(typed, np.flatnonzero(texts), cells[texts], style)
        if typed.shows & {"day_first", "month_first"}:
            _doubt_converted_dates(typed, texts)
    if (typed.holds == Holds.TIME).any():
        _read_minutes(typed, cells)
    typed.holds[np.isnan(typed.values) & (typed.holds == Holds.NUMBER)] = Holds.EMPTY
    huge = np.abs(typed.values) > limits.NUMBER
    typed.holds[huge], typed.values[huge] = Holds.HUGE, np.nan
    return typed


def glance(cell: object) -> Holds:
    """Roughly what one cell holds, for telling headings from data."""
    if not isinstance(cell, str):
        return Holds.UNSAVED if isinstance(cell, Unsaved) else Holds.NUMBER
    meaning = _meaning(numerals.shapes([cell])[0])
    # The likes of 2024 Q1 often head columns.
    if meaning == Holds.DATE and (dates.is_period(cell) or not dates.readings(cell)):
        return Holds.TEXT
    return Holds.NUMBER if isinstance(meaning, Spelling) else meaning


def _type_objects(kind: type, cells: Objects) -> tuple[Holds, Floats | list[float] | float]:
    if issubclass(kind, bool | np.bool_):
        return Holds.BOOLEAN, cells.astype(float)
    if issubclass(kind, Real | Decimal):
        try:
            return Holds.NUMBER, cells.astype(float)
        except OverflowError:
            return Holds.NUMBER, [float(cell) if abs(cell) < limits.NUMBER else np.inf for cell in cells]
    if issubclass(kind, date | time | timedelta):
        distinct, positions = factorize(cells.tolist())
        days = np.array([dates.day_count(moment) for moment in distinct])
        return Holds.DATE if issubclass(kind, date) else Holds.TIME, days[positions]
    return {Unsaved: Holds.UNSAVED, type(None): Holds.EMPTY}.get(kind, Holds.TEXT), np.nan


@lru_cache(maxsize=4096)
def _meaning(shape: str) -> Holds | Spelling:
    """What every text of this shape holds. A date or a time may yet prove impossible."""
    shape = shape.strip()
    if not shape:
        return Holds.EMPTY
    if len(shape) > _LONGEST_NUMERAL:
        return Holds.TEXT
    if shape[0] == "#":
        return Holds.ERROR if ERROR_TEXT.fullmatch(shape) else Holds.TEXT
    if "9" in shape or "0" in shape:
        otherwise = Holds.DATE if dates.may_be_date(shape) else Holds.TIME if dates.may_be_time(shape) else Holds.TEXT
        return numerals.spelling(shape) or otherwise
    if shape.lower() in GAP_WORDS:
        return Holds.GAP_WORD
    return Holds.BOOLEAN if shape.lower() in _TRUTHS else Holds.DASH if numerals.is_dash(shape) else Holds.TEXT


def _type_texts(typed: Typed, rows: Ints, cells: NDArray[Any], style: Style) -> None:
    if not len(cells):
        return
    if plain := numerals.plain_amounts(cells):
        typed.values[rows], pointed = plain
        typed.shows |= {"point"} if pointed else set()
        return
    written = cells.tolist()
    shapes, shape_of = factorize(numerals.shapes(written))
    meanings, meaning_of = factorize(map(_meaning, shapes))
    meaning_of = meaning_of[shape_of]
    if all(isinstance(meaning, Holds) and meaning not in VALUES for meaning in meanings):
        typed.holds[rows] = np.array(meanings)[meaning_of]
        return
    texts = numerals.trimmed(written)
    spelled: dict[Spelling, tuple[Ints, Objects]] = {}
    for position, meaning in enumerate(meanings):
        chosen = meaning_of == position
        if isinstance(meaning, Spelling):
            spelled[meaning] = rows[chosen], texts[chosen]
        elif meaning == Holds.DATE:
            _type_dates(typed, rows[chosen], texts[chosen], style.date_order)
        elif meaning in (Holds.BOOLEAN, Holds.TIME):
            distinct, positions = factorize(texts[chosen].tolist())
            read = [dates.time_value(text) if meaning == Holds.TIME else _TRUTHS[text.lower()] for text in distinct]
            typed.values[rows[chosen]] = values = np.array(read, float)[positions]
            typed.holds[rows[chosen]] = np.where(np.isnan(values), Holds.TEXT, meaning)
        else:
            typed.holds[rows[chosen]] = meaning
    _type_numerals(typed, spelled, style)
    if percents := [rows for spelling, (rows, _) in spelled.items() if spelling.percent]:
        _doubt_bare_percents(typed, np.concatenate(percents))


def _doubt_converted_dates(typed: Typed, texts: Bools) -> None:
    """An Excel that expects the other order swaps day and month up to the 12th, and leaves later days as text."""
    dated = np.flatnonzero(typed.holds == Holds.DATE)
    early, converted = dates.days_of_month(typed.values[dated]) <= 12, ~texts[dated]
    if len(np.unique(typed.values[dated])) >= _FEWEST_DATES and early.any() and (early == converted).all():
        typed.holds[dated[converted]], typed.values[dated[converted]] = Holds.SWAPPED_DATE, np.nan


def _read_minutes(typed: Typed, cells: NDArray[Any]) -> None:
    """47:36 beside 1:09:39 is a race time in minutes. Excel makes 47:36:00 of it, far from the times with seconds."""
    rows = np.flatnonzero(typed.holds == Holds.TIME)
    written, hours = cells[rows].tolist(), 24 * typed.values[rows]
    short = np.array(list(map(dates.has_two_parts, written)))
    if not short.any():
        lacks_seconds = np.round(3600 * hours) % 60 == 0
        short = lacks_seconds & (hours >= 10)
        if short.all() or hours[~short].max() >= 5 or lacks_seconds[~short].mean() > 0.5:
            return
    others = hours[~short & (hours > 0)]
    # The square root of 60 is halfway between the two readings, by ratio.
    if not len(others) or not short.any() or np.median(hours[short]) <= np.sqrt(60) * np.median(others):
        return
    if hours[short].max() >= 24 or any(map(dates.is_stopwatch, written)):
        typed.values[rows[short]] = dates.in_minutes(typed.values[rows[short]])
    else:
        typed.holds[rows[short]], typed.values[rows[short]] = Holds.UNSURE_TIME, np.nan


def _doubt_bare_percents(typed: Typed, percents: Ints) -> None:
    """A fraction such as 0.45 fits among percentages, but 45 has more likely lost its sign than grown to 4,500%."""
    largest = np.nanmax(np.abs(typed.values[percents]), initial=0.5)
    bare = (typed.holds == Holds.NUMBER) & (np.abs(typed.values) > 2 * largest)
    typed.holds[bare], typed.values[bare] = Holds.UNSURE_PERCENT, np.nan


def _type_numerals(typed: Typed, spelled: dict[Spelling, tuple[Ints, Objects]], style: Style) -> None:
    decimal = style.decimal
    proofs: Counter[str] = Counter()
    doubts: Counter[str] = Counter()
    currencies: Counter[str] = Counter()
    for written, (rows, _) in sorted(spelled.items(), key=lambda item: item[0]):
        if len(written.marks) == 1:
            proofs[written.marks[0]] += len(rows)
        elif written.punctuation:
            doubts["point" if written.punctuation == "." else "comma"] += len(rows)
        if written.currency:
            currencies[written.currency] += len(rows)
    proved = max(proofs, key=lambda mark: proofs[mark] + doubts[mark], default="")
    # One stray 2,5 must not turn a column of 1.234 and 5.678 into thousands.
    if proved and 10 * proofs[proved] >= doubts.total() - doubts[proved]:
        typed.shows.add(decimal := proved)
    elif doubts and decimal:
        proved = decimal
    typed.currency = currency = style.currency or max(currencies, key=currencies.__getitem__, default="")
    for written, (rows, texts) in spelled.items():
        if written.currency not in ("", currency):
            typed.holds[rows] = Holds.OTHER_CURRENCY if style.currency else Holds.TEXT
        elif proved and proved not in written.marks:
            typed.holds[rows] = Holds.TEXT
        elif len(written.marks) > 1 and written.punctuation and not decimal:
            typed.holds[rows] = Holds.UNSURE_NUMBER
        else:
            mark = written.marks[0] if len(written.marks) == 1 or not written.punctuation else decimal
            typed.values[rows] = numerals.amounts(texts, written, mark)
            typed.holds[rows] = Holds.CODE if written.code else Holds.NUMBER


def _type_dates(typed: Typed, rows: Ints, texts: Objects, date_order: str) -> None:
    distinct, positions = factorize(texts.tolist())
    readings = [dates.readings(text) for text in distinct]
    fits = Counter(order for reading in readings for order in reading if order)
    orders = [order for order in dates.ORDERS if fits[order] == max(fits.values(), default=-1)]
    if date_order in orders:
        orders = [date_order]
    elif len(orders) > 1 and "year_first" in orders:
        # Few put a two-digit year first. It is in question only if that brings the dates closer together.
        spans = [np.ptp([reading[order] for reading in readings if order in reading]) for order in orders]
        if spans[-1] >= min(spans[:-1]):
            orders.remove("year_first")
    if len(orders) == 1:
        typed.shows.add(orders[0])
    options = [{reading[order] for order in ("", *orders) if order in reading} for reading in readings]
    holds = [(Holds.TEXT, Holds.DATE, Holds.UNSURE_DATE)[min(len(days), 2)] for days in options]
    typed.holds[rows] = np.array(holds)[positions]
    typed.values[rows] = np.array([min(days) if len(days) == 1 else np.nan for days in options])[positions]
