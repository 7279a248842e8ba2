"""Whether a column says when a row happened, or whom it is about. Only headings and inputs count, never the output."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.reading.column import DataColumn
from xlnn.reading.labels import heading_words

_FEWEST_ROWS, _FEWEST_UNSORTED_ROWS = 20, 50
_FEWEST_TIMES = 5
_FEWEST_COUNTED_TIMES = 36
_FEWEST_NAMED_GROUPS, _FEWEST_GROUPS = 5, 8
_FEWEST_CODES = 15
_NEARLY_ALL = 0.95
_STAYING = 0.9
_A_GENERATION = 25 * 365

# A date that describes the thing in the row, and does not say when the row was recorded.
_ATTRIBUTE = re.compile(
    r"birth|\bdob\b|\bborn\b|bday|geburt|geboorte|naissance|nacimiento|nascita|nascimento|\bhire|\bjoin|regist|\bbuil[dt]"
    r"|manufactur|\bmfg\b|construct|expir|\bdue\b|maturity|found|release|launch|renovat|remodel|install|sign ?up"
    r"|\b(first|last|since|previous|next)\b"
)
_YEAR = re.compile(
    r"((fiscal|calendar|financial) )?(year|yr|fy|jahr|année|año|anno|jaar)( month| mon)?"
    r"|date|time|period|month|quarter|yearmon(th)?|yyyymm(dd)?"
)
_COUNTED = re.compile(r"(day|week|month|quarter|period|year)( (no|nr|number|index))?")
_UNIX = re.compile(r"(unix )?(time|timestamp|time stamp|ts|epoch|date|datetime)")
_OCCASION = re.compile(
    r"\b(time|t|date|days?|weeks?|months?|quarter|years?|yr|age|period|wave|visit|trial|occasion|session|round|cycle"
    r"|hours?|minutes?|weekday|season|rep|replicate|repeat|run)\b"
)
_SUBJECT = re.compile(
    r"(.* )?(id|uid)|id .*|(subject|subj|patient|participant|person|individual|respondent|customer|client|employee"
    r"|student|pupil|user|member|household|animal|store|shop|branch|outlet|school|hospital|clinic|machine|device|sensor"
    r"|batch|player|account|name|e ?mail)( ?(id|no|nr|num|number|code|name|key|address))?"
)


class Finding(NamedTuple):
    name: str
    reason: str
    """Words that follow "because"."""


def find_time(candidates: Sequence[DataColumn], everything: Sequence[DataColumn], rows: Ints) -> Finding | None:
    """Of several, the one that the rows are sorted by, and then the finest."""
    found = []
    for column in candidates if len(rows) >= _FEWEST_ROWS else ():
        words = heading_words(column.name)
        if _ATTRIBUTE.search(words) or not (column.kind == "date" or (column.kind == "number" and _is_timely(words))):
            continue
        known = column.amounts("missing")[rows]
        known = known[~np.isnan(known)]
        distinct = len(np.unique(known))
        if len(known) < _NEARLY_ALL * len(rows) or distinct < _FEWEST_TIMES:
            continue
        if _are_moments(column, known) or _are_numbered_periods(column, known, everything, rows):
            found.append((_in_order(known), distinct, column.name))
    if not found:
        return None
    return Finding(max(found, key=lambda each: each[:2])[2], "it says when each row happened")


def _in_order(times: Floats) -> bool:
    """Whether the rows are sorted by them, or go through the same times again for each store or the like."""
    steps = np.sign(np.diff(times))
    one_way = max(np.sum(steps > 0), np.sum(steps < 0)) / np.count_nonzero(steps)
    return bool(one_way >= (0.8 if 2 * len(np.unique(times)) <= len(times) else _NEARLY_ALL))


def _are_regular(times: Floats) -> bool:
    steps = np.diff(np.unique(times))
    return bool(np.ptp(steps) <= 0.15 * steps.max())


def _are_moments(column: DataColumn, times: Floats) -> bool:
    """Dates or years. Years in no order are more often those of a car's model, unless each comes equally often."""
    words = heading_words(column.name)
    is_date = column.kind == "date" or ("date" in words and times.min() > 20_000 and times.max() < 70_000)
    if _UNIX.fullmatch(words) and any(6e8 * scale < times.min() and times.max() < 4e9 * scale for scale in (1, 1000)):
        return True  # seconds or milliseconds since 1970
    is_even = _are_regular(times) and not np.ptp(np.unique(times, return_counts=True)[1])
    if not is_date and not (_YEAR.fullmatch(words) and _are_years(times)):
        return is_even and words == "year" and 50 <= times.min() < times.max() < 100
    if _in_order(times) or len(times) < _FEWEST_UNSORTED_ROWS:
        return _in_order(times)
    if is_date:
        # Dates that are scattered over decades are those of birth under another heading.
        return bool(_are_regular(times) or np.ptp(times) < _A_GENERATION or "date" in words)
    return is_even


def _are_numbered_periods(column: DataColumn, times: Floats, everything: Sequence[DataColumn], rows: Ints) -> bool:
    """Week 1, 2, 3 and so on, with one row for each, or one for each store or the like in each."""
    distinct = len(np.unique(times))
    if (
        not _COUNTED.fullmatch(heading_words(column.name))
        or distinct < _FEWEST_COUNTED_TIMES
        or not _are_regular(times)
    ):
        return False
    others = (other for other in everything if other is not column and _may_name(other))
    return distinct == len(times) or any(_once_each(_codes(other, rows), _codes(column, rows)) for other in others)


def find_counter(candidates: Sequence[DataColumn], rows: Ints) -> Finding | None:
    """For a table whose order is said to matter: a column that counts up in even steps."""
    for column in candidates if len(rows) >= _FEWEST_ROWS else ():
        steps = np.diff(column.typed.values[rows])
        if steps.min() > 0 and np.mean(np.isclose(steps, np.median(steps), rtol=0.1)) >= _NEARLY_ALL:
            return Finding(column.name, "it counts up as the rows go on")
    return None


def find_group(candidates: Sequence[DataColumn], everything: Sequence[DataColumn], rows: Ints) -> Finding | None:
    """Of several, the one with the most groups."""
    occasions = [column for column in everything if column.kind == "date" or _is_occasion(column.name)]
    found = []
    for column in candidates if len(rows) >= _FEWEST_ROWS else ():
        if column.kind not in ("number", "category") or _is_occasion(column.name):
            continue
        is_named = bool(_SUBJECT.fullmatch(heading_words(column.name)))
        if not is_named and not _may_name(column):
            continue
        codes = _codes(column, rows)
        sizes = np.bincount(codes)
        fewest = _FEWEST_NAMED_GROUPS if is_named else _FEWEST_GROUPS
        if len(sizes) < fewest or sizes.max() > len(rows) / 3 or np.mean(sizes[codes] > 1) < 0.5:
            continue
        is_even = sizes.std() < 0.6 * sizes.mean()
        # Under School or Store, a few small numbers in no order may be years of school or a count of stores.
        is_count = column.kind == "number" and len(sizes) < 25 and not (is_even or _may_name(column))
        if is_named and not (is_count and " " not in heading_words(column.name)):
            found.append((len(sizes), column.name, "several rows are about each one"))
        elif is_even and (when := _occasion_of(column, codes, occasions, rows)):
            found.append((len(sizes), column.name, f"each one has a row for each {when}"))
        elif is_even and column.kind == "category" and (trait := _trait_of(codes, everything, rows)):
            found.append((len(sizes), column.name, f"the rows of each one have the same {trait}"))
    return Finding(*max(found, key=lambda each: each[0])[1:]) if found else None


def is_panel(group: DataColumn, time: DataColumn, rows: Ints) -> bool:
    """Whether the same groups are followed throughout, as states are. Orders and most customers come and go."""
    in_order = group.levels[1][rows[np.argsort(time.typed.values[rows], kind="stable")]]
    earlier, later = np.array_split(in_order, 2)
    return bool(np.isin(later, earlier).sum() >= _STAYING * len(later))


def _is_timely(words: str) -> bool:
    return bool(_YEAR.fullmatch(words) or _COUNTED.fullmatch(words) or _UNIX.fullmatch(words))


def _is_occasion(heading: str) -> bool:
    return bool(_OCCASION.search(heading_words(heading)))


def _are_years(times: Floats) -> bool:
    """As 2024, 2024.25, 202403 or 20240301."""
    return any(1700 * scale <= times.min() and times.max() < 2100 * scale for scale in (1, 100, 10_000))


def _may_name(column: DataColumn) -> bool:
    """Texts can name things, and so can whole numbers that stand in runs."""
    if column.kind != "number":
        return column.kind == "category"
    values = column.typed.values
    return bool(
        (values % 1 == 0).all() and np.count_nonzero(np.diff(values)) < min(len(values) / 2, np.ptp(values) + 1)
    )


def _codes(column: DataColumn, rows: Ints) -> Ints:
    values = column.levels[1] if column.kind == "category" else column.typed.values
    return np.unique(values[rows], return_inverse=True)[1]


def _once_each(these: Ints, those: Ints) -> bool:
    """Whether nearly every pair of values stands in one row only."""
    return len(np.unique(these * (those.max() + 1) + those)) >= _NEARLY_ALL * len(these)


def _occasion_of(column: DataColumn, codes: Ints, occasions: Sequence[DataColumn], rows: Ints) -> str | None:
    """The column of the occasions on which all the groups were measured, once each."""
    values, count = column.typed.values[rows], codes.max() + 1
    if column.kind == "number" and np.ptp(values) > 2 * count and (count < _FEWEST_CODES or not (values % 5).any()):
        return None  # a dose or a temperature, not a numbering
    for occasion in occasions:
        when = _codes(occasion, rows)
        if 1 < when.max() + 1 <= 3 * np.bincount(codes).max() and _once_each(codes, when):
            return occasion.name
    return None


def _trait_of(codes: Ints, everything: Sequence[DataColumn], rows: Ints) -> str | None:
    """A measure that is the same within each group, and that tells most groups apart."""
    first = np.unique(codes, return_index=True)[1]
    for column in everything:
        values = column.typed.values[rows]
        is_trait = column.kind == "number" and (values == values[first][codes]).all()
        if is_trait and 2 * len(np.unique(values[first])) > len(first):
            return column.name
    return None
