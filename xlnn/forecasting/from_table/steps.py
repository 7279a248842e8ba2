"""The steps that the rows fall on, or why they fall on none."""

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.forecasting.from_table.times import Times
from xlnn.forecasting.series import LEAST_VALUES
from xlnn.forecasting.timeline import Timeline, find_timeline, named_timeline
from xlnn.problems import Problem
from xlnn.reading.dates import as_moments, date_text, days_of_month
from xlnn.reading.labels import cell_text
from xlnn.settings import Settings

_FEWEST_FILLED = 0.5
"""The share of the steps that must have a row, unless the settings say what the others stand for."""
_GATHER = "To gather the rows into steps, set time_step to day, week or month, and same_time to sum or average."


def timeline_of(times: Times, rows: Ints, settings: Settings) -> Timeline:
    distinct, first = np.unique(times.values[rows], return_index=True)
    if times.is_date:
        # A time that was filled down in Excel is a fraction of a second off.
        first = first[np.unique(as_moments(distinct), return_index=True)[1]]
    distinct, column = times.values[rows[first]], times.columns[0]
    if settings.time_step != "automatic":
        if not times.is_date:
            raise Problem(f"The time {times.name} holds numbers and not dates. Set time_step to automatic.")
        return named_timeline(distinct, settings.time_step)
    if len(distinct) < 2:
        raise Problem(f"The time {times.name} is the same in every row. Give the role time to another column.")
    timeline, gaps = find_timeline(distinct, times.is_date), np.diff(distinct)
    if timeline:
        steps = timeline.steps(distinct)
        if len(steps) >= _FEWEST_FILLED * (np.ptp(steps) + 1) or settings.absent_times != "automatic":
            return timeline
    if times.is_date and _are_years_as_days(distinct):
        raise Problem(
            f"All the dates in {times.name} are in one year, and have much the same day of the month. Excel probably "
            "took the likes of Jan-24 for the 24th of January. Enter them again as 2024-01-01.",
            column.at(int(rows[0])),
        )
    shown = date_text if times.is_date else cell_text
    at = int(gaps.argmax()) if timeline else int(np.abs(gaps - np.median(gaps)).argmax())
    before, after = (f"{shown(distinct[n])} ({column.place(int(rows[first[n]]))})" for n in (at, at + 1))
    if timeline:
        cause = f"Most {timeline.unit}s have no row in {times.name}"
        cure = "If a step without a row had an output of 0, set absent_times to zero, and else to unknown."
    else:
        cause, cure = f"The times in {times.name} are not evenly spaced", ""
    sentences = [f"{cause}: {before} is followed by {after}. Correct a time that is wrong.", cure]
    if times.is_date:
        sentences.append(_GATHER)
    raise Problem(" ".join(filter(None, sentences)), column.at(int(rows[first[at + 1]])))


def _are_years_as_days(days: Floats) -> bool:
    moments, years = as_moments(days), np.unique(days_of_month(days))
    in_one_year = len(np.unique(moments.astype("datetime64[Y]"))) == 1
    months = len(np.unique(moments.astype("datetime64[M]")))
    return in_one_year and months == 12 and int(np.ptp(years)) < len(years) < 16


def in_part_steps(times: Floats, timeline: Timeline, steps: Ints, known: Bools, notes: list[str]) -> Bools:
    """The sum of half a month is no month's sum. A step is whole if its rows reach as far as those of others do."""
    in_part = np.zeros(len(steps), bool)
    distinct, positions = np.unique(steps[known], return_inverse=True)
    starts, ends = timeline.times(distinct), timeline.times(distinct + 1)
    margins = {"first": times[known] - starts[positions], "last": ends[positions] - times[known]}
    for (end, margin), at in zip(margins.items(), (0, len(distinct) - 1), strict=True):
        least = np.full(len(distinct), np.inf)
        np.minimum.at(least, positions, margin)
        if len(distinct) > LEAST_VALUES and least[at] > np.delete(least, at).max() + (ends - starts)[at] / 50:
            in_part |= known & (steps == distinct[at])
            notes.append(
                f"{timeline.text(int(distinct[at]))}, the {end} {timeline.unit}, is not whole, so it is not used."
            )
    return in_part
