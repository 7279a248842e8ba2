"""NNP_Forecast: the answer in words, a chart of the series that a yellow cell names, the table and the backtest."""

import math
from collections.abc import Sequence

import numpy as np

from xlnn.arrays import Floats
from xlnn.data.dataset import Variable
from xlnn.forecasting.outlook import Columns, Outlook
from xlnn.forecasting.timeline import Clock, Months, Timeline
from xlnn.reading.labels import as_percent
from xlnn.report.render.blocks import (
    Beside,
    Block,
    Cell,
    Chart,
    Charts,
    Column,
    Error,
    Formula,
    Series,
    Sheet,
    Stack,
    Table,
    Text,
)
from xlnn.report.render.looks import DATE, DATE_TIME, GENERAL, amount_format, date_format, round_span
from xlnn.report.results.blocks.studies import bullets
from xlnn.report.results.time_chart import FULL_WIDTH

_FEWEST_POINTS, _MOST_POINTS, _MOST_KEPT = 72, 1000, 60_000
"""Of history: in the chart, and on the sheet for all series together."""
_LABELS = 9
_SHORT = 48
"""A table of up to so many rows is printed with the chart."""
_BLUE, _ORANGE, _GREY = range(3)
_NO_POINT = Error("#N/A")


def forecast_sheet(outlook: Outlook, notes: Sequence[str], model_name: str) -> Sheet:
    grid = outlook.history.grid
    looks = amount_format(Variable(outlook.output), outlook.forecast.prediction[grid.wanted].ravel())
    choice, chart, chart_data = _chart(outlook, looks)
    blocks: list[Block] = [Text(outlook.answer, "lead"), Text(outlook.verdict, "lead")]
    blocks += [*(Text(warning, "warning") for warning in outlook.history.warnings), *choice, chart]
    table, backtest = _table(outlook, looks), _backtest(outlook, looks)
    blocks += bullets("Notes", notes)
    about = bullets("How it was made", outlook.method)
    name = f"{model_name}_Forecast"
    if table.length <= _SHORT:
        return Sheet(name, "Forecast", [*blocks, table, *about], chart_data, details=backtest)
    return Sheet(name, "Forecast", [*blocks, *about], chart_data, details=[Beside([table, Stack(backtest)])])


def _table(outlook: Outlook, looks: str) -> Table:
    grid = outlook.history.grid
    (heading, times), *others = outlook.table.items()
    cells: Sequence[Cell] | Floats = times
    if isinstance(timeline := grid.timeline, Months) and timeline.quarter(0):
        steps = timeline.steps(times).tolist()
        cells = [Cell(time, f'yyyy" {timeline.quarter(step)}"') for time, step in zip(times, steps, strict=True)]
    columns = [Column(heading, cells, _time_format(timeline, times), align="left")]
    columns += [Column(name, values, GENERAL if values.dtype == object else looks) for name, values in others]
    return Table(columns, "The forecast")


def _time_format(timeline: Timeline, times: Floats) -> str:
    if not timeline.is_date:
        return GENERAL
    if times.min() < 0:
        return date_format(times.min())
    if (times % 1).any():
        in_minutes = isinstance(timeline, Clock) and timeline.seconds % 60 == 0
        return DATE_TIME.removesuffix(":ss") if in_minutes else DATE_TIME
    return "mmm yyyy" if isinstance(timeline, Months) and timeline.day == 1 else DATE


def _backtest(outlook: Outlook, looks: str) -> list[Block]:
    if not outlook.forecast.backtest.overall.cases:
        return []

    def table(columns: Columns, title: str) -> Table:
        formats = [GENERAL, looks, looks, looks, "#,##0"]
        return Table([Column(*column, form) for column, form in zip(columns.items(), formats, strict=True)], title)

    tables: list[Block] = [table(outlook.backtest, "Tried on the past: the average miss, by steps ahead")]
    if outlook.history.labels:
        tables.append(table(outlook.by_series, "The average miss, by series"))
    return tables


def _chart(outlook: Outlook, looks: str) -> tuple[list[Block], Charts, list[Block]]:
    """The yellow cell if there is a choice, the chart, and its data."""
    kept, past = _kept(outlook, looks)
    choice, picked, tables = _choice(outlook)
    count = past + outlook.history.grid.horizon
    points = Column("Point", np.arange(count) + 1, "0")
    shown = Table([points], "In the chart")
    time, actual, predicted, lower, upper = (
        f"INDEX({kept.ref(at)},({picked.ref(1, 0)}-1)*{count}+{shown.same_row(0)})" for at in range(5)
    )
    times, actuals, predictions, lowers, uppers = (np.asarray(its.values[:count]) for its in kept.columns)

    def line(heading: str, cell: str, values: Floats, start: int) -> Column:
        """Of what a formula can give, only #N/A leaves a point out."""
        text = f"IF(ISNUMBER({cell}),{cell},NA())"
        cells = [Formula(text, _NO_POINT if np.isnan(value) else value) for value in values[start:].tolist()]
        return Column(heading, [*[None] * start, *cells], looks)

    # An area cannot have gaps, so over the history the band lies along the actual values, with no height.
    floor, heights = np.nan_to_num(np.where(np.isnan(lowers), actuals, lowers)), np.nan_to_num(uppers - lowers)
    shown.columns = [
        points,
        Column("Time", times, kept.columns[0].format, formula=time),
        Column("Under the band", floor, looks, formula=f"IF(ISNUMBER({lower}),{lower},N({actual}))"),
        Column(f"{as_percent(outlook.level)} interval", heights, looks, formula=f"N({upper})-N({lower})"),
        line("Actual", actual, actuals[:past], 0),
        line("Forecast", predicted, predictions, past - 1),
    ]
    drawn = [("unseen", _GREY), ("band", _ORANGE), ("line", _BLUE), ("line", _ORANGE)]
    series = [Series(shown.columns[at].heading, shown.ref(1), shown.ref(at), *it) for at, it in enumerate(drawn, 2)]
    axis = _time_axis(count, outlook.forecast.choices.last_season) | {"num_format": kept.columns[0].format}
    # With a choice of series, Excel must find the ends of the other axis.
    low, high = np.nanmin([actuals, lowers]), np.nanmax([actuals, uppers])
    span = round_span(low, high) if not choice and low > high / 2 else {}
    chart = Chart("line", picked.ref(1, 1), series, None, None, axis, span, FULL_WIDTH)
    return choice, Charts([chart], 17), [picked, shown, kept, *tables]


def _time_axis(points: int, season: int) -> dict[str, object]:
    """Evenly spaced, so that a weekend leaves no hole, and labelled at whole seasons where there is room."""
    apart = math.ceil(points / _LABELS)
    if season <= 2 * apart:
        apart = season * math.ceil(apart / season)
    return {"text_axis": True, "interval_unit": apart, "interval_tick": apart, "position_axis": "on_tick"}


def _kept(outlook: Outlook, looks: str) -> tuple[Table, int]:
    """The points of every series, one series under another, and how many of each are history."""
    grid, forecast = outlook.history.grid, outlook.forecast
    enough = max(_FEWEST_POINTS, 4 * grid.horizon, 3 * forecast.choices.last_season)
    past = min(grid.past, enough, _MOST_POINTS, max(_LABELS, _MOST_KEPT // int(grid.wanted.sum())))
    actual = outlook.history.series.values[:, -past:]
    # The forecast and its band set out from the last actual value.
    start = np.where(np.arange(past) == past - 1, actual, np.nan)
    points = {
        "Actual": np.pad(actual, ((0, 0), (0, grid.horizon)), constant_values=np.nan),
        "Forecast": np.hstack([start, forecast.prediction]),
        "Lower": np.hstack([start, forecast.lower]),
        "Upper": np.hstack([start, forecast.upper]),
    }
    times = grid.timeline.times(grid.steps[grid.wanted, grid.past - past :].ravel())
    columns = [Column("Time", times, _time_format(grid.timeline, times))]
    columns += [Column(heading, values[grid.wanted].ravel(), looks, gap=None) for heading, values in points.items()]
    return Table(columns, "Every series"), past


def _choice(outlook: Outlook) -> tuple[list[Block], Table, list[Block]]:
    """The yellow cell, the charted series' position and title, and the list that the cell offers."""
    history = outlook.history
    if not history.labels:
        return [], Table.of_facts("Charted", {"Position": 1, "Title": outlook.output}), []
    names = outlook.by_series["Series"].tolist()
    titles = [f"{outlook.output}: {name}" for name in names] if len(history.targets) == 1 else names
    listing = Table(
        [Column("Series", names), Column("Position", np.arange(len(names)) + 1, "0"), Column("Title", titles)], "Series"
    )
    check = {"validate": "list", "source": f"={listing.ref(0)}", "error_message": "Choose a series from the list."}
    choice = Table.of_facts(None, {"Series in the chart": Cell(names[0], "@", "input", check)})
    choice.columns[1].width = min(44, max(map(len, names)) + 4)
    # MATCH would take * and ? in a name for wildcards.
    position = f'MAX(1,SUMPRODUCT(MAX(({listing.ref(0)}={choice.ref(1, 0)}&"")*{listing.ref(1)})))'
    title = Formula(f"INDEX({listing.ref(2)},{position})", titles[0])
    return [choice], Table.of_facts("Charted", {"Position": Formula(position, 1), "Title": title}), [listing]
