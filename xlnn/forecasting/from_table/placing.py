"""Where each series starts and ends, how far the forecast goes, and what stands in the gaps."""

from typing import NamedTuple

import numpy as np

from xlnn import limits
from xlnn.arrays import Bools, Floats, Ints
from xlnn.forecasting.from_table.grid import PlacedRows
from xlnn.forecasting.from_table.keys import Keys, series_names
from xlnn.forecasting.from_table.outputs import check_enough
from xlnn.forecasting.timeline import Timeline
from xlnn.problems import Problem
from xlnn.reading.labels import counted, listed
from xlnn.settings import Settings

_LATE = 3
"""A series may lack so many of the last steps, and still be going on."""


class _Spans(NamedTuple):
    """Of each series' values: the first step and the last, how many there are, and the longest way between two."""

    first: Ints
    last: Ints
    known: Ints
    longest: Ints


def place_rows(
    timeline: Timeline,
    keys: Keys,
    rows: Ints,
    steps: Ints,
    known: Bools,
    settings: Settings,
    outputs: int,
    notes: list[str],
) -> tuple[PlacedRows, Bools]:
    """The grid, and which of `rows` are on it. `known` says which rows have an output."""
    names, series = series_names(keys.labels), keys.series
    pairs = np.unique(np.column_stack([series[known], steps[known]]), axis=0)
    counts = np.bincount(pairs[:, 0], minlength=len(names))
    check_enough(int(counts.max()))
    spans = _spans(pairs, counts)
    ends, wanted = _ends(spans, names, timeline, series[steps > spans.last.max()], settings, notes)
    past = int((ends - spans.first)[counts > 0].max()) + 1
    planned = int((steps - ends[series])[wanted[series]].max())
    horizon = settings.horizon or max(planned, 0) or min(timeline.usual_horizon, max(1, past // 2))
    if horizon > limits.STEPS_AHEAD:
        raise Problem(
            f"The rows with an empty output reach {counted(horizon, timeline.unit)} ahead, and the limit is "
            f"{limits.STEPS_AHEAD:,}. Correct the latest time, or set horizon."
        )
    _check_size(len(names) * outputs, past, horizon, timeline.unit)
    starts = ends + 1 - past
    columns = steps - starts[series]
    kept = (columns >= 0) & (columns < past + horizon)
    return PlacedRows(timeline, names, starts, past, horizon, wanted, rows[kept], series[kept], columns[kept]), kept


def _spans(pairs: Ints, counts: Ints) -> _Spans:
    """`pairs` are the series and the step of each value, in order."""
    series, steps = pairs.T
    first, last, longest = np.full(len(counts), steps.max()), np.full(len(counts), steps.min()), np.ones_like(counts)
    np.minimum.at(first, series, steps)
    np.maximum.at(last, series, steps)
    np.maximum.at(longest, series[1:], np.where(np.diff(series) == 0, np.diff(steps), 0))
    return _Spans(first, last, counts, longest)


def _ends(
    spans: _Spans, names: list[str], timeline: Timeline, planned: Ints, settings: Settings, notes: list[str]
) -> tuple[Ints, Bools]:
    """The step after which each series' forecast starts, and whether it gets one.

    `planned` lists the series that have future rows.
    """

    def note(text: str, chosen: Bools) -> None:
        if chosen.any():
            notes.append(f"{text} {listed((names[at] for at in np.flatnonzero(chosen)[:5]), 5, int(chosen.sum()))}.")

    has_values, end = spans.known > 0, spans.last.max()
    note("Not forecast, because there is no past value:", ~has_values)
    if settings.absent_is_zero:
        return np.full(len(names), end), has_values
    has_stopped = has_values & (end - spans.last > np.maximum(_LATE, spans.longest))
    # A series with many gaps is as likely to lack the last step as any other.
    filled = spans.known.sum() / (spans.last - spans.first + 1)[has_values].sum()
    is_only_counted = timeline.days(spans.last) is None
    if np.mean(spans.last[has_values] == end) < filled / 2 or (is_only_counted and has_stopped.any()):
        notes.append("The series end at different times, so each is forecast from its own last value.")
        return spans.last, has_values
    has_stopped[planned] = False
    wanted = has_values & ~has_stopped
    note("Not forecast, because the values stop well before the others do:", has_stopped)
    note(f"The forecast starts after {timeline.text(int(end))}, which has no value for", wanted & (spans.last < end))
    return np.full(len(names), end), wanted


def _check_size(series: int, past: int, horizon: int, unit: str) -> None:
    if series * (past + horizon) > limits.SERIES_STEPS:
        raise Problem(
            f"{series:,} series of {counted(past, unit)} are more than the limit of {limits.SERIES_STEPS:,} values. "
            "Use fewer series or a shorter history, or set time_step to a longer step."
        )
    if series * horizon > limits.FORECASTS:
        raise Problem(
            f"{series:,} series for {counted(horizon, unit)} are more than the limit of {limits.FORECASTS:,} "
            "forecasts. Use fewer series or a shorter horizon."
        )


def past_values(grid: PlacedRows, y: Floats, settings: Settings) -> Floats:
    """(series, past)"""
    values = grid.gathered(y, "sum" if settings.same_time == "sum" else "average")[:, : grid.past]
    if settings.absent_is_zero:
        values[_absent(grid) & np.maximum.accumulate(~np.isnan(values), axis=1)] = 0
    return values


def _absent(grid: PlacedRows) -> Bools:
    return np.isnan(grid.gathered(np.ones(len(grid.rows)), "last")[:, : grid.past])


def gap_notes(grid: PlacedRows, values: Floats, settings: Settings) -> list[str]:
    known = ~np.isnan(values)
    inside = np.maximum.accumulate(known, axis=1) & np.maximum.accumulate(known[:, ::-1], axis=1)[:, ::-1]
    gaps, absent, notes = inside & ~known, inside & _absent(grid), []

    def name(cells: Bools) -> str:
        places = listed((grid.where(*cell) for cell in np.argwhere(cells)[:3].tolist()), 3, int(cells.sum()))
        return f"{counted(int(cells.sum()), grid.timeline.unit)}: {places}"

    if settings.absent_is_zero and absent.any():
        notes.append(f"The output is taken as 0 where there is no row, in {name(absent)}.")
    if gaps.any():
        hint = " If no row means 0, set absent_times to zero." if (gaps & absent).any() else ""
        notes.append(f"The output is taken as unknown in {name(gaps)}.{hint}")
    return notes
