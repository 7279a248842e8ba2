"""Dates and times, as Excel's day counts."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

import numpy as np
from numpy.typing import NDArray

from xlnn.arrays import Floats, Ints

Moments = NDArray[np.datetime64]

ORDERS = ("day_first", "month_first", "year_first")
_DAY_ZERO = datetime(1899, 12, 30)
_DAY = timedelta(days=1)
_FIRST_OF_MARCH_1900 = 61
_LAST_YEAR_OF_A_PERIOD = 2200
_LONGEST_PERIOD = len("2024 septiembre")
_MONTH_NAMES = (
    "jan january januar janv janvier ene enero gen gennaio januari janeiro",
    "feb february februar févr février febrero febbraio februari fev fevereiro",
    "mar march mär mrz märz mars marzo mrt maart março",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio mei maio",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_PART = rf"\d{{1,4}}|{'|'.join(sorted(_MONTHS, key=len, reverse=True))}"
_TOUCHING = r"(?<=\d)(?=[a-z]{3}\d)"  # 01MAR2024, as SAS writes it
_HALF = r"\s*(?P<half>[ap]\.?m\.?)?"
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
"""Hours ahead of UTC. Names that stand for several zones, such as CST and IST, are not among them."""
_ZONE = rf"\s*(?P<zone>{'|'.join(_ZONES)})?\s*(?:(?P<ahead>[-+]\d\d?)(?::?(?P<ahead_minutes>\d\d))?)?"
_SECOND = r"(?P<second>\d\d(?:[.,]\d+)?)"
# 10:00-12:00 is a shift, and not a time with its zone.
_TIME = re.compile(rf"(?!\d+:\d\d\s*-)(?P<hour>\d{{1,4}}):(?P<minute>\d\d)(?::{_SECOND})?{_HALF}{_ZONE}", re.IGNORECASE)
_STOPWATCH = re.compile(r"(\d{1,3}):([0-5]\d[.,]\d+)")
_TWO_PARTS = re.compile(r"\d{1,3}:\d\d")
_CLOCK = rf"(?P<hour>\d\d?)(?:[-:.h]?(?P<minute>\d\d)(?:[-:.]?{_SECOND})?|(?=\s*[ap]\.?m)){_HALF}{_ZONE}"
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
    rf"(?P<first>{_PART})(?:st|nd|rd|th)?(?P<mark>[-/.年]\s?|\sde\s|\s+|(?<=[^\W\d]),\s|{_TOUCHING})"
    rf"(?P<middle>{_PART})(?:st|nd|rd|th)?"
    rf"(?:(?:[-/.月]\s?|\sde\s|\.?,?\s|(?<=[^\W\d]))(?P<last>\d{{1,4}})[.日]?)?"
    # Bare digits are a time only after a T: 2020-09-01-0042 is an invoice.
    rf"(?:(?:T|(?:,?\s+(?:at\s|-\s)?|(?(last)[-:_]|(?!)))(?=\d\d?(?:[:.h]\d|-\d\d-|\s*[ap]))){_CLOCK})?",
    re.IGNORECASE,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")
_REWRITTEN = {
    re.compile(r"(\d{4})(\d\d)(\d\d)(T\d{4}.*|\s\d\d?:.*)"): r"\1-\2-\3\4",  # 20200901T050000
    re.compile(r"(\D+\d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})"): r"\1 \3 \2",  # Tue Sep 1 05:00:00 2020
}
_YEAR, _QUARTER = r"(?P<year>[129]\d{3})", r"(?:q|qtr|quarter)\s?(?P<quarter>\d)"
_PERIODS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}[-/: ]?{_QUARTER}",
        rf"{_QUARTER}[-/ ]?{_YEAR}",
        rf"{_QUARTER}(?:\s?['’]|[- ])(?P<year>\d\d)",
        rf"(?P<quarter>\d)q[- ]?{_YEAR}",
        rf"{_YEAR}[-/ ]?(?:w|wk|week)\s?(?P<week>\d\d?)",
        rf"(?:w|wk|week)\s?(?P<week>\d\d?),?[-/ ]{_YEAR}",
        rf"{_YEAR}[- ]?m(?P<month>\d\d?)",
        rf"{_YEAR} (?P<month>{'|'.join(_MONTHS)})",
        rf"(?P<month>{'|'.join(_MONTHS)}) ?['’](?P<year>\d\d)",
    )
]
"""2024 Q1, 2024-W05, 2024M01 and their like. A year may start with 9 so that its shape matches too."""


def day_count(moment: date | time | timedelta) -> float:
    """In the 1900 system. A cell has no time zone, so a moment that has one is counted in UTC."""
    if isinstance(moment, timedelta):
        return moment / _DAY
    ahead = (moment.utcoffset() if isinstance(moment, datetime | time) else None) or timedelta()
    if isinstance(moment, time):
        return (datetime.combine(_DAY_ZERO, moment, None) - _DAY_ZERO - ahead) % _DAY / _DAY
    clock = moment.time() if isinstance(moment, datetime) else time()
    days = (datetime.combine(moment, clock) - _DAY_ZERO - ahead) / _DAY
    # Excel counts a 29 February 1900.
    return days if days >= _FIRST_OF_MARCH_1900 else days - 1


def date_text(days: float) -> str:
    """2024-03-01, with the time where there is one."""
    try:
        moment = _DAY_ZERO + timedelta(seconds=round(86400 * (days + (days < _FIRST_OF_MARCH_1900 - 1))))
    except OverflowError:
        return f"{days:.15g}"
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def as_moments(days: Floats) -> Moments:
    """To the second."""
    seconds = np.round(86400 * (days + (days < _FIRST_OF_MARCH_1900 - 1)))
    return np.datetime64(_DAY_ZERO, "s") + seconds.astype(np.int64)


def as_days(moments: Moments) -> Floats:
    days: Floats = (moments.astype("datetime64[s]") - np.datetime64(_DAY_ZERO, "s")).astype(np.int64) / 86400
    return days - (days < _FIRST_OF_MARCH_1900)


def days_of_month(days: Floats) -> Ints:
    dates = as_moments(days).astype("datetime64[D]")
    return np.asarray((dates - dates.astype("datetime64[M]")).astype(np.intp) + 1)


def month_number(text: str) -> int:
    """From 1, for a month's number or name. 0 for any other text."""
    return int(text) if text.isdecimal() else _MONTHS.get(text.lower().removesuffix("."), 0)


def period_start(year: int, quarter: int = 1, month: int | None = None, week: int | None = None) -> date:
    """The first day of a year, or of one of its quarters, months or ISO weeks. ValueError if there is no such."""
    if week is not None:
        return date.fromisocalendar(year, week, 1)
    return date(year, 3 * quarter - 2 if month is None else month, 1)


def are_compact(numbers: Floats) -> bool:
    """Whether all are the likes of 20240301."""
    month, day = numbers // 100 % 100, numbers % 100
    fits = (abs(numbers - 20_000_000) < 1_000_000) & np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))
    return bool(fits.all())


def may_be_date(shape: str) -> bool:
    return bool(_match_date(shape) or _match_period(shape))


def may_be_time(shape: str) -> bool:
    return bool(_TIME.fullmatch(shape) or _STOPWATCH.fullmatch(shape.replace("9", "0")))


def _match_date(text: str) -> re.Match[str] | None:
    if match := _DATE.fullmatch(text):
        return match
    for pattern, usual_order in _REWRITTEN.items():
        if match := pattern.fullmatch(text):
            return _DATE.fullmatch(match.expand(usual_order))
    return None


def is_period(cell: object) -> bool:
    """Whether it is the likes of 2024 Q1, which stays text in Excel."""
    return isinstance(cell, str) and bool(_match_period(cell.strip()))


def _match_period(text: str) -> re.Match[str] | None:
    patterns = _PERIODS if len(text) <= _LONGEST_PERIOD else ()
    return next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None)


def _period_reading(match: re.Match[str]) -> dict[str, float]:
    parts = {name: month_number(text) for name, text in match.groupdict().items()} | {"year": _year(match["year"])}
    try:
        return {"": day_count(period_start(**parts))} if parts["year"] < _LAST_YEAR_OF_A_PERIOD else {}
    except ValueError:
        return {}


def _year(digits: str) -> int:
    """Two digits are read as Excel reads them."""
    if len(digits) == 4:
        return int(digits)
    return int(digits) + (2000 if int(digits) < 30 else 1900)


def time_value(text: str) -> float | None:
    """12:30, 1:15:00 PM, 36:00 or 47:36.5, in days."""
    if lap := _STOPWATCH.fullmatch(text := text.strip()):
        return timedelta(minutes=int(lap[1]), seconds=float(lap[2].replace(",", "."))) / _DAY
    match = _TIME.fullmatch(text)
    clock = _clock(match) if match else None
    if not match or clock is None:
        return None
    return (clock % _DAY if match["ahead"] or match["zone"] else clock) / _DAY


def has_two_parts(cell: object) -> bool:
    """Whether it is the likes of 47:36, which may be hours and minutes, or minutes and seconds."""
    return isinstance(cell, str) and bool(_TWO_PARTS.fullmatch(cell.strip()))


def is_stopwatch(cell: object) -> bool:
    """Whether it is the likes of 47:36.5, which can only be minutes and seconds."""
    return isinstance(cell, str) and bool(_STOPWATCH.fullmatch(cell.strip()))


def in_minutes(days: Floats) -> Floats:
    """Times that were read as hours and minutes, as minutes and seconds."""
    return np.round(days * 1440) / 86400


def has_zone(cell: object) -> bool:
    """Whether the date or time names a zone other than UTC."""
    if not isinstance(cell, str):
        return isinstance(cell, datetime | time) and bool(cell.utcoffset())
    match = _match_date(cell.strip()) or _TIME.fullmatch(cell.strip())
    return bool(match and _ahead(match))


def readings(text: str) -> dict[str, float]:
    """The day count in each of ORDERS in which the text is a date. One whose order is plain has the key ""."""
    text = text.strip()
    if _ISO.fullmatch(text):
        # The commonest spelling, which the library reads several times as fast.
        with suppress(ValueError):
            return {"": day_count(datetime.fromisoformat(text))}
    if period := _match_period(text):
        return _period_reading(period)
    match = _match_date(text)
    clock = _clock(match) if match else None
    if not match or clock is None:
        return {}
    found = {}
    for order, (year, month, day) in _arrangements(match["first"], match["mark"], match["middle"], match["last"]):
        if len(year) not in (2, 4) or not (year + day).isdecimal() or len(day) > 2:
            continue
        try:
            found[order] = day_count(datetime(_year(year), month_number(month), int(day)) + clock)
        except (ValueError, OverflowError):
            continue
    return found


def _arrangements(first: str, mark: str, middle: str, last: str | None) -> list[tuple[str, tuple[str, str, str]]]:
    """The orders that the parts could be in, each with its year, month and day."""
    if last is None:
        if first.isalpha():
            return [("", (middle, first, "1"))] if len(middle) == 4 or mark == "-" else []
        if re.fullmatch(r"(19|20)\d\d", first) and len(middle) > 1 and mark in ("/", "-"):
            return [("", (first, middle, "1"))]
        return [("", (middle, first, "1"))] if re.fullmatch(r"(19|20)\d\d", middle) and mark in ("/", "-") else []
    if len(first) == 4 and first.isdecimal():
        return [("", (first, middle, last))]
    if first.isalpha():
        return [("", (last, first, middle))]
    if middle.isalpha():
        return [("", (last, middle, first))]
    if mark.isspace():
        return []
    return list(zip(ORDERS, [(last, middle, first), (last, first, middle), (first, middle, last)], strict=True))


def _clock(match: re.Match[str]) -> timedelta | None:
    hour, minute = int(match["hour"] or 0), int(match["minute"] or 0)
    second = float((match["second"] or "0").replace(",", "."))
    if minute > 59 or second >= 60 or (match["half"] and hour > 12):
        return None
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"][0] in "pP")
    return timedelta(hours=hour, minutes=minute, seconds=second) - _ahead(match)


def _ahead(match: re.Match[str]) -> timedelta:
    """How far the clock is ahead of UTC."""
    if not match["ahead"]:
        return timedelta(hours=_ZONES.get((match["zone"] or "").lower(), 0))
    offset = timedelta(hours=abs(int(match["ahead"])), minutes=int(match["ahead_minutes"] or 0))
    return -offset if match["ahead"][0] == "-" else offset
