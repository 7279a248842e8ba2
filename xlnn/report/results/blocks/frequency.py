"""The frequency chart. Its drop-downs steer it through plain formulas, so it needs no macro and no add-in.

The bins of every choice are worked out beforehand. The formulas only pick among them, and so cost nothing however many
rows there are.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from xlnn.analysis.statistics import BINS, bin_edges, bin_shares, repeated_rows
from xlnn.arrays import Floats
from xlnn.report.render.blocks import Cell, Chart, Column, Formula, Series, Table
from xlnn.report.render.layout import plain
from xlnn.report.render.looks import GENERAL, PERCENT, date_format, tick_format

KINDS = {
    "Frequency": "From this value up to the next",
    "Cumulative": "Below this value",
    "Reverse cumulative": "At or above this value",
}
"""Each with the title of its level axis."""

CHART_ROWS = 16

_CHART_PIXELS = 560
_MOST_COPIED = 2000


class Sample(NamedTuple):
    """`values` are finite, and there is at least one. For values that only Excel will know, it is their cells' ref."""

    label: str
    values: Floats | str
    is_date: bool = False
    weight: Floats | None = None


class Steered(NamedTuple):
    controls: Table
    chart: Chart
    chart_data: list[Table]


class Frequencies:
    """The bins of each sample alone, and of any two together."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        views = [*combinations(samples, 1), *combinations(samples, 2)]
        self.views = {" and ".join(sample.label for sample in view): view for view in views}
        self._columns: list[Column] = []
        self._bins = Table(self._columns, "Bins of each choice: lower edges and shares")
        self._copies = Table([], "Values that are binned beside the expression")
        self._cells = {sample.label: sample.values for sample in samples if isinstance(sample.values, str)}
        if self._cells:
            known = {label: _copied(x, weight) for label, x, _, weight in samples if not isinstance(x, str)}
            self._copies.columns = [Column(label, values, GENERAL) for label, values in known.items()]
            self._cells |= {label: self._copies.ref(at) for at, label in enumerate(known)}
        days = [values.min() for _, values, is_date, _ in samples if is_date and not isinstance(values, str)]
        dates = date_format(min(days)) if len(days) == len(samples) else None
        for name, view in self.views.items():
            counted = [(values, weight) for _, values, _, weight in view if not isinstance(values, str)]
            edges, *shares = self._counted(counted) if len(counted) == len(view) else self._live(view)
            self._columns += [
                Column(name, edges, dates or GENERAL),
                Column("First", shares[0], PERCENT),
                Column("Second", shares[1] if len(view) == 2 else np.zeros(BINS), PERCENT),
            ]
        self._edge_format = dates or _edge_format([column.values for column in self._columns[::3]])
        self.chart_data = [self._bins, self._copies] if self._cells else [self._bins]

    def _counted(self, samples: list[tuple[Floats, Floats | None]]) -> Sequence[Floats]:
        edges = bin_edges([values for values, _ in samples])
        return [edges, *(bin_shares(values, edges, weight) for values, weight in samples)]

    def _live(self, view: Sequence[Sample]) -> Sequence[list[Formula]]:
        """Under the edges stand their step, and the least and the greatest value. AGGREGATE passes over errors."""
        cells = [self._cells[sample.label] for sample in view]
        *edge, step, low, high = (self._bins.ref(len(self._columns), row) for row in range(BINS + 4))
        width = f"({high}-{low})/{BINS - 2}"
        edges = [
            *(f"ROUND((INT({low}/{step})+{at})*{step},2-INT(LOG10({step})))" for at in range(BINS + 1)),
            f"IF({high}>{low},ROUNDUP({width},1-INT(LOG10({width}))),1)",
            *(f"_xlfn.AGGREGATE({function},6,{','.join(cells)})" for function in (5, 4)),
        ]
        shares = [
            [f'COUNTIFS({ref},">="&{a},{ref},"<"&{b})/MAX(1,COUNT({ref}))' for a, b in pairwise(edge)] for ref in cells
        ]
        return [[Formula(text, None) for text in column] for column in (edges, *shares)]

    def steered(self, title: str, start: str) -> Steered:
        """A chart with drop-downs of its own, which opens on the view `start`."""
        controls = Table.of_facts(
            "Frequency chart", {"Show": _drop_down(start, self.views), "Chart": _drop_down("Frequency", KINDS)}
        )
        number = list(self.views).index(start)
        # A series with no name at all would get one from the spreadsheet program.
        labels = [[*(sample.label for sample in view), " "][:2] for view in self.views.values()]
        state = Table([], "Chosen")
        view, kind, axis, *names = (state.ref(1, row) for row in range(5))
        facts = {
            "View": Formula(f"IFERROR(MATCH({controls.ref(1, 0)},{{{_quoted(self.views)}}},0),1)", number + 1),
            "Kind": Formula(f"IFERROR(MATCH({controls.ref(1, 1)},{{{_quoted(KINDS)}}},0),1)", 1),
            "Axis": Formula(f"CHOOSE({kind},{_quoted(KINDS.values())})", KINDS["Frequency"]),
            "First": Formula(f"CHOOSE({view},{_quoted(pair[0] for pair in labels)})", labels[number][0]),
            "Second": Formula(f"CHOOSE({view},{_quoted(pair[1] for pair in labels)})", labels[number][1]),
        }
        state.columns = Table.of_facts(None, facts).columns

        shown = self._shown(view, kind, number)
        series = [Series(name, shown.ref(3), shown.ref(4 + at), "bars", at) for at, name in enumerate(names)]
        x_axis, y_axis = {"interval_unit": 3, "num_format": self._edge_format}, {"num_format": "0%", "min": 0}
        chart = Chart("column", title, series, axis, "Share of rows", x_axis, y_axis, _CHART_PIXELS)
        return Steered(controls, chart, [state, shown])

    def _shown(self, view: str, kind: str, number: int) -> Table:
        """The three columns of the chosen view, then what the chart draws of them. View `number` is the one saved."""
        bins = self._bins.span(0, 0, BINS, len(self._columns) - 1)
        shown, picked, drawn = Table([], "Shown in the chart"), [], []
        for at, heading in enumerate(("Edge", "First", "Second")):
            saved = list(enumerate(map(plain, self._columns[3 * number + at].values[: BINS + (at == 0)])))
            looks = PERCENT if at else self._edge_format
            cells = [Formula(f"INDEX({bins},{row + 1},3*{view}-{2 - at})", value) for row, value in saved]
            picked.append(Column(heading, cells, looks))
            cells = [Formula(_drawn(shown, kind, row, at), value) for row, value in saved[:BINS]]
            drawn.append(Column(f"{heading} drawn", cells, looks))
        shown.columns = picked + drawn
        return shown


def _copied(x: Floats, weight: Floats | None) -> Floats:
    """Few enough values for formulas to count, spread as `x` is."""
    order = np.argsort(x)
    return x[order][repeated_rows(len(x), None if weight is None else weight[order], _MOST_COPIED)]


def _edge_format(views: Sequence[object]) -> str:
    """One format for the edges of every view. A step such as 2.5 has two digits."""
    known = [edges for edges in views if isinstance(edges, np.ndarray)]
    if len(known) < len(views):
        return GENERAL
    return tick_format(np.abs(known).max(), min(edges[1] - edges[0] for edges in known) / 10)


def _drawn(shown: Table, kind: str, row: int, column: int) -> str:
    """What the chart draws for one bin, in each of KINDS."""
    here = shown.ref(column, row)
    if column == 0:
        return f"IF({kind}=2,{shown.ref(0, row + 1)},{here})"
    up_to, onward = shown.span(0, column, row, column), shown.span(row, column, BINS - 1, column)
    return f"CHOOSE({kind},{here},SUM({up_to}),SUM({onward}))"


def _drop_down(value: str, options: Iterable[str]) -> Cell:
    return Cell(value, style="input", check={"validate": "list", "source": list(options)})


def _quoted(words: Iterable[str]) -> str:
    return ",".join(f'"{word}"' for word in words)
