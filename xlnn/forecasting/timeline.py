"""The regular steps that a table's times fall on: hours, working days, month ends, plain numbers and the like."""

import calendar
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.reading.dates import as_days, as_moments, date_text, days_of_month
from xlnn.reading.labels import cell_text

_MINUTE, _HOUR, _DAY, _WEEK = 60, 3600, 86_400, 604_800
_SECONDS = {"week": _WEEK, "day": _DAY, "hour": _HOUR, "minute": _MINUTE, "second": 1}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_USUAL_HORIZONS = {"hour": 48, "day": 28, "working day": 20, "week": 13, "quarter": 4, "year": 3}
_MOST_IN_A_DAY = 96
_A_MONDAY = 4 * _DAY
"""5 January 1970, in the seconds that numpy counts."""
_MOSTLY = 0.8
_RARE = 0.1
_FEWEST_CYCLES = 2


class Timeline(ABC):
    """Numbers the steps. A time is a day count where `is_date`, and else the table's own number."""

    is_date = True

    @property
    @abstractmethod
    def unit(self) -> str:
        """What one step is called."""

    @abstractmethod
    def steps(self, times: Floats) -> Ints:
        """The step that each time belongs to."""

    @abstractmethod
    def times(self, steps: Ints) -> Floats:
        """What each step is dated with."""

    def days(self, steps: Ints) -> Floats | None:
        """For the calendar. None if the steps are only numbered."""
        return self.times(steps)

    def is_open(self, times: Floats) -> Bools:
        """False for a time that has no step, such as a Sunday among working days."""
        return np.ones(len(times), bool)

    def text(self, step: int) -> str:
        """The step as it stands in a sentence."""
        return date_text(self.times(np.array([step]))[0])

    @property
    def usual_horizon(self) -> int:
        return _USUAL_HORIZONS.get(self.unit, 12)


@dataclass(frozen=True)
class Numbers(Timeline):
    start: float
    size: float
    are_years: bool
    is_date = False

    @property
    def unit(self) -> str:
        return "year" if self.are_years and self.size == 1 else "step"

    def steps(self, times: Floats) -> Ints:
        return np.round((times - self.start) / self.size).astype(np.intp)

    def times(self, steps: Ints) -> Floats:
        return self.start + self.size * steps

    def days(self, steps: Ints) -> Floats | None:
        return as_days((self.times(steps).astype(np.intp) - 1970).astype("datetime64[Y]")) if self.are_years else None

    def text(self, step: int) -> str:
        return cell_text(self.start + self.size * step)


@dataclass(frozen=True)
class Months(Timeline):
    count: int
    """The months in a step."""
    first: int = 0
    """The month that starts step 0, counted from January 1970."""
    day: int = 1
    """The day of the month that a step is dated with. A shorter month has its last."""

    @property
    def unit(self) -> str:
        return "half-year" if self.count == 6 else _unit(self.count, _MONTHS)

    def steps(self, times: Floats) -> Ints:
        return (_months(times) - self.first) // self.count

    def times(self, steps: Ints) -> Floats:
        months = (self.first + self.count * steps).astype("datetime64[M]")
        return np.minimum(as_days(months) + self.day, as_days(months + 1)) - 1

    def quarter(self, step: int) -> str | None:
        """Q1 to Q4, if the steps are the calendar's quarters, dated with their first day."""
        if (self.count, self.first % 3, self.day) != (3, 0, 1):
            return None
        return f"Q{(self.first // 3 + step) % 4 + 1}"

    def text(self, step: int) -> str:
        day = super().text(step)
        if quarter := self.quarter(step):
            return f"{day[:4]} {quarter}"
        return f"{calendar.month_abbr[int(day[5:7])]} {day[:4]}" if self.day == 1 else day


@dataclass(frozen=True, eq=False)
class Clock(Timeline):
    """Steps of one length. Of each cycle of them, such as a week of days, only some may be in use."""

    seconds: int
    start: int
    """When the first cycle starts, in seconds from 1970."""
    slots: Ints
    """The places in a cycle that are in use."""
    cycle: int = 1
    early: int = 0
    """How many seconds before a step a time may be, and still belong to it."""

    @property
    def unit(self) -> str:
        return "working day" if self.seconds == _DAY and self.cycle > 1 else _unit(self.seconds, _SECONDS)

    @property
    def usual_horizon(self) -> int:
        return min(_DAY // self.seconds, _MOST_IN_A_DAY) if self.seconds < _HOUR else super().usual_horizon

    def ticks(self, times: Floats) -> Ints:
        """As `steps`, if every place were in use."""
        return (_seconds(times) - self.start + self.early) // self.seconds

    def steps(self, times: Floats) -> Ints:
        cycles, places = np.divmod(self.ticks(times), self.cycle)
        return np.asarray(cycles * len(self.slots) + np.searchsorted(self.slots, places))

    def times(self, steps: Ints) -> Floats:
        cycles, places = np.divmod(steps, len(self.slots))
        return as_days((self.start + self.seconds * (cycles * self.cycle + self.slots[places])).astype("datetime64[s]"))

    def is_open(self, times: Floats) -> Bools:
        return np.isin(self.ticks(times) % self.cycle, self.slots)

    def text(self, step: int) -> str:
        text = super().text(step)
        if self.seconds % _DAY and " " not in text:
            return f"{text} 00:00"
        return text if self.seconds % _MINUTE else text.removesuffix(":00")


def find_timeline(times: Floats, is_date: bool) -> Timeline | None:
    """From two or more distinct times, in order. None if they keep to no step. Steps without a time are no bar."""
    found = (_by_months(times) or _by_clock(times)) if is_date else _by_numbers(times)
    if found is None:
        return None
    steps = found.steps(times[found.is_open(times)])
    return found if np.diff(steps).all() else None


def named_timeline(times: Floats, unit: str) -> Timeline:
    """Steps that gather all the times in them. Weeks start on Monday."""
    if unit in _MONTHS:
        return Months(_MONTHS[unit])
    return _with_slots(Clock(_SECONDS[unit], _A_MONDAY, np.arange(1)), times)


def _by_numbers(times: Floats) -> Timeline | None:
    gaps = np.diff(times)
    size = float(np.mean(gaps[np.isclose(gaps, _commonest(gaps.astype(np.float32).astype(float)), rtol=0.05)]))
    size = float(f"{size:.12g}")
    if np.abs(gaps / size - np.round(gaps / size)).max() > 0.1 or np.ptp(times) > 1e15 * size:
        return None
    return Numbers(float(times[0]), size, bool(times[0] >= 1000 and times[-1] < 2200 and not (times % 1).any()))


def _by_months(times: Floats) -> Timeline | None:
    months, gaps = _months(times), np.diff(times)
    # Four weeks are nearly a month, and 52 nearly a year.
    if np.median(gaps) < 28 or not np.diff(months).all() or np.mean(gaps == 28) > _MOSTLY:
        return None
    days, count = days_of_month(times), int(np.gcd.reduce(np.diff(months)))
    day = int(_commonest(days))
    if np.mean(days == day) < _MOSTLY and days.min() >= 25:
        day = 31  # the last day, or the last working day
    elif np.mean(np.abs(days - day) <= 7) < _MOSTLY:
        return None
    elif (days_of_month(times + 1) == 1).all():
        day = 31
    return Months(count, int(months[0]) % count, day)


def _by_clock(times: Floats) -> Timeline | None:
    """A time may be a little off its step, as with a week that starts after a holiday, or a logger's clock."""
    seconds = _seconds(times)
    gaps = np.diff(seconds)
    grain = next((size for size in _SECONDS.values() if size <= 1.1 * np.quantile(gaps, 0.25)), 1)
    grain = min(grain, _DAY)
    size = int(_commonest(np.maximum(1, np.round(gaps / grain)))) * grain
    is_even = np.abs(gaps / size - np.round(gaps / size)) < 0.15
    if size == 2 * _DAY and not is_even.all():
        size = _DAY  # Monday, Wednesday and Friday
    elif size != _DAY and is_even.mean() < _MOSTLY:
        return None
    phase = int(_commonest(seconds % size))
    if np.mean(seconds % size == phase) < 0.3:
        # No clock time is the usual one, so a step holds all that happens during it.
        start = int(seconds[0]) // grain * grain
        clock = Clock(size, start, np.arange(1))
        if np.diff(clock.ticks(times)).all():
            return _with_slots(clock, times)
        phase = int(seconds[0] + grain // 2) // grain * grain % size
    return _with_slots(Clock(size, phase, np.arange(1), early=size // 2), times)


def _with_slots(clock: Clock, times: Floats) -> Clock:
    """Without the days of the week and the times of day that have next to no rows."""
    if _DAY % clock.seconds:
        return clock
    in_a_day = _DAY // clock.seconds
    start = _A_MONDAY + clock.start % clock.seconds
    days, clocks = np.divmod(np.unique(Clock(clock.seconds, start, clock.slots, 1, clock.early).ticks(times)), in_a_day)
    weekdays = _in_use(np.unique(days) % 7, 7, np.ptp(days) >= _FEWEST_CYCLES * 7)
    hours = _in_use(clocks, in_a_day, np.ptp(days) >= _FEWEST_CYCLES)
    if len(weekdays) * len(hours) == 7 * in_a_day:
        return clock
    return Clock(clock.seconds, start, (weekdays[:, None] * in_a_day + hours).ravel(), 7 * in_a_day, clock.early)


def _in_use(places: Ints, count: int, is_long_enough: bool | np.bool_) -> Ints:
    uses = np.bincount(places, minlength=count)
    return np.flatnonzero(uses > _RARE * uses.max()) if is_long_enough else np.arange(count)


def _commonest(values: Floats | Ints) -> float:
    """Of equally common ones, the smallest."""
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])


def _seconds(times: Floats) -> Ints:
    return as_moments(times).astype(np.intp)


def _months(times: Floats) -> Ints:
    return as_moments(times).astype("datetime64[M]").astype(np.intp)


def _unit(size: int, units: dict[str, int]) -> str:
    name = next(name for name in units if size % units[name] == 0)
    return name if size == units[name] else f"{size // units[name]}-{name} step"
