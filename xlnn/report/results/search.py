"""NNP_Search, written and read back."""

from typing import Any, NamedTuple

import numpy as np

from xlnn.analysis.studies.search import CARRIED, Search
from xlnn.problems import Problem
from xlnn.reading.grid import Grid
from xlnn.report.render.blocks import Block, Cell, Chart, Charts, Series, Sheet, Table, Text
from xlnn.report.render.looks import GENERAL, PERCENT
from xlnn.report.results.blocks.studies import bullets, opening, table_of
from xlnn.settings import DECLARED, parse

CRITERIA_FORMATS = {"SBC": "#,##0.0", "AICc": "#,##0.0", "Weights": "#,##0", "Validation accuracy": PERCENT}
CRITERIA = (
    "SBC and AICc are the training error with a charge for each weight: lower is better. Each figure is the median "
    "of the runs, without the quarter that fitted worst."
)

_TITLES = {
    "hidden_neurons": "Search by hidden neurons",
    "architectures": "Search over architectures",
    "bootstrap": "Search by bootstrap",
}
_EXPLANATIONS = {
    "hidden_neurons": CRITERIA,
    "architectures": "Each network was trained once, so a small difference between two may be chance.",
    "bootstrap": "Each run drew its own validation rows and stopped early on them. The figures are the median run's.",
}
_CARRIED_TITLE = "Settings that go with a chosen row"


class SearchRow(NamedTuple):
    row: int
    """Of the sheet, from 0."""
    settings: dict[str, Any]


def search_sheet(result: Search, model_name: str) -> Sheet:
    charts, chart_data = _charts(result)
    how = (
        "To use a network, select its row and press Use This Row on the ribbon, or use the command xlnn adopt with "
        "--adopt and its rank. Then train. The test rows played no part in the search."
    )
    blocks: list[Block] = [
        *opening(result.summary),
        charts,
        Text(f"{_EXPLANATIONS[result.kind]} {how}", "note"),
        table_of(result.table, "Networks, the best first", CRITERIA_FORMATS, first_wins=True),
        *bullets("Notes", result.notes),
    ]
    if result.carried:
        shown = {name: Cell(DECLARED[name].kind.show(value), GENERAL) for name, value in result.carried.items()}
        blocks.append(Table.of_facts(_CARRIED_TITLE, shown))
    return Sheet(f"{model_name}_Search", _TITLES[result.kind], blocks, chart_data)


def _charts(result: Search) -> tuple[Charts, list[Table]]:
    by_neurons, done = result.kind == "hidden_neurons", result.table.dropna(subset="Rank")
    size = "Hidden neurons" if by_neurons else "Weights"
    done = done.assign(**{size: done["Hidden"].astype(int)}) if by_neurons else done
    errors = [name for name in (f"Training {result.loss.name}", f"Validation {result.loss.name}") if done[name].count()]
    criteria = [name for name in ("SBC", "AICc") if name in done and done[name].count()]
    figures = errors + criteria
    points = table_of(done.sort_values(size)[[size, *figures]], "Chart data")
    for column in points.columns:
        column.gap = None
    best = table_of(done[[size, result.ranked_by]][:1], "The best")

    def chart(title: str, names: list[str], y_title: str) -> Chart:
        look = "line" if by_neurons else "dots"
        series = [
            Series(name, points.ref(0), points.ref(1 + figures.index(name)), look, colour)
            for colour, name in enumerate(names)
        ]
        if result.ranked_by in names:
            series.append(Series("The best", best.ref(0), best.ref(1), "mark", 3))
        steps = {"major_unit": 1} if done[size].max() <= 20 else {}
        width = 480 if criteria else 972
        return Chart("scatter", title, series, size, y_title, steps, {"crossing": "min"}, width)

    charts = [chart("Error against size", errors, result.loss.heading)]
    if criteria:
        charts.append(chart("Error with a charge for size", criteria, "Criterion"))
    return Charts(charts), [points, best]


def read_choices(grid: Grid) -> dict[int, SearchRow]:
    """By rank. Rows are found by their labels, so the user may have sorted or moved the table."""
    cells, headings = grid.cells, ["Rank", "Hidden", "Method"]
    top = next((at for at, row in enumerate(cells.tolist()) if set(headings) <= set(row)), None)
    if top is None:
        raise Problem(f"{grid.sheet} has lost the headings of its table. Search again.", grid.at(0, 0))
    carried = {}
    for row, column in np.argwhere(cells[:, :-1] == _CARRIED_TITLE):
        carried = {name: parse(name, value) for name, value in cells[row:, column : column + 2] if name in CARRIED}
    choices = {}
    columns = [cells[top].tolist().index(heading) for heading in headings]
    for row, (rank, hidden, method) in enumerate(cells[top + 1 :, columns], top + 1):
        if isinstance(rank, int | float) and hidden != "" and method != "":
            settings = carried | {"method": parse("method", method), "hidden": parse("hidden", hidden)}
            choices[int(rank)] = SearchRow(grid.top + row, settings)
    return choices
