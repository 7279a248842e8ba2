"""NNP_Explain: a waterfall and a sentence for the row that a yellow cell names, and every row's contributions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xlnn.analysis.decisions.explain import BASE, Explained, Explainer
from xlnn.analysis.scores import prediction_heading
from xlnn.analysis.simulation.columns import as_cells
from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import UNKNOWN, Variable
from xlnn.network.layers import shortened
from xlnn.reading.dates import date_text
from xlnn.reading.labels import cell_text
from xlnn.reading.sheet_values import SheetColumn
from xlnn.report.render.blocks import (
    Beside,
    Block,
    Cell,
    Chart,
    Charts,
    Column,
    Formula,
    Plain,
    Series,
    Sheet,
    Stack,
    Table,
    Text,
)
from xlnn.report.render.layout import plain
from xlnn.report.render.looks import GENERAL, PERCENT, amount_format
from xlnn.report.results.blocks.details import own_column

_MOST_BARS = 12
_IN_THE_SENTENCE = 3
_BLUE, _ORANGE, _GREY = range(3)
_NO_SUCH_ROW = "That record is not in the table below, or has no prediction. Type another Record ID."


class ExplainedRows(NamedTuple):
    records: Ints
    labels: Sequence[SheetColumn]
    classes: Sequence[str]
    """For each row, the class whose probability is explained. Empty for amounts."""
    chosen: int
    """The position of a row that has a prediction."""
    source: str


def explain_sheet(
    explainer: Explainer, result: Explained, shown: ExplainedRows, model_name: str
) -> tuple[Sheet, list[str]]:
    """Gives each output's sentence too. For classes, `result` is of one class for each row."""
    inputs, ids = explainer.model.coding.inputs, Column("Record ID", shown.records, "0")
    cells = [Column(item.name, _shown(item, x), GENERAL) for item, x in zip(inputs, result.x.T, strict=True)]
    rows = Table([ids, *cells, Column("Note", result.notes, style="remark")], "The rows' inputs")
    check = {"validate": "list", "source": f"={rows.ref(0)}", "error_message": "Give a Record ID of the table below."}
    choice = Table.of_facts(None, {"Record ID": Cell(int(shown.records[shown.chosen]), "0", "input", check)})
    falls = [_Waterfall(explainer, result, at, rows, choice.ref(1, 0), shown) for at in range(len(result.parts))]
    how = "exact" if explainer.is_exact else "estimated from a sample, and still add up exactly"
    about = (
        f"Type the Record ID of any row of {shown.source} into the yellow cell. {BASE} is {explainer.against}. Each "
        f"input gets its fair share of the way from there to the row's prediction. The shares are Shapley values, and "
        f"are {how}. They show what the model does, which need not be cause and effect."
    )
    blocks: list[Block] = [Stack([choice, falls[0].labels]) if shown.labels else choice]
    for fall in falls:
        blocks += [
            Text(fall.sentence, "lead", 3 if len(str(fall.sentence.value)) > 200 else 2),
            Beside([fall.steps, fall.chart]),
        ]
    blocks.append(Text(about, "note"))
    chart_data = [table for fall in falls for table in (fall.ranks, fall.bars)]
    details = [Beside([*(fall.table for fall in falls), rows])]
    sheet = Sheet(f"{model_name}_Explain", "Why this prediction", blocks, chart_data, details=details)
    return sheet, [str(fall.sentence.value) for fall in falls]


def _shown(variable: Variable, values: Floats) -> list[Plain]:
    """As a sentence can quote them."""
    if variable.kind == "date":
        return ["missing" if np.isnan(value) else date_text(value) for value in values.tolist()]
    cells = as_cells(variable, np.where(np.abs(values) < 1e6, shortened(values), values))
    return [
        ("new" if value == UNKNOWN else "missing") if cell is None else cell
        for cell, value in zip(cells, values, strict=True)
    ]


class _Waterfall:
    """One output's tables. All but `table` are formulas of `record`, the yellow cell."""

    def __init__(
        self, explainer: Explainer, result: Explained, at: int, rows: Table, record: str, shown: ExplainedRows
    ) -> None:
        target, parts, chosen = explainer.model.targets[at], result.parts[at], shown.chosen
        self._record, self._chosen, self._rows, self._classes = record, chosen, rows, shown.classes
        self._is_date, self._name = target.kind == "date", target.name
        self._labels = [own_column(label, np.arange(len(parts))) for label in shown.labels]
        columns = [rows.columns[0], *self._labels]
        if shown.classes:
            self._looks = self._amounts = PERCENT
            columns += [Column("Class", shown.classes), Column("Probability", result.predicted[:, at], PERCENT)]
        else:
            self._looks = amount_format(target, result.predicted[:, at])
            self._amounts = amount_format(Variable(target.name), result.predicted[:, at])
            columns.append(Column(prediction_heading(self._name), result.predicted[:, at], self._looks))
        self._base_column = len(columns)
        """Of `table`. The prediction stands before it, and the contributions after it."""
        for heading, values in zip(explainer.headings, parts.T, strict=True):
            columns.append(Column(heading, values, self._looks if heading == BASE else self._amounts))
        self.table = Table(columns, "Contributions")
        self._predicted, self._base, self._parts = result.predicted[chosen, at], parts[chosen, 0], parts[chosen, 1:]
        self._order = np.argsort(-np.abs(self._parts), kind="stable")
        self.ranks = self._ranks()
        self.steps, self._running = self._steps()
        self.bars, self.chart = self._bars()
        self.sentence = self._sentence()

    @property
    def labels(self) -> Table:
        """What the chosen row is known by."""
        facts = {}
        for at, column in enumerate(self._labels, 1):
            cell, value = self._of_the_row(self.table, at), column.values[self._chosen]
            saved = "" if pd.isna(value) else plain(value)
            facts[column.heading] = Cell(Formula(f'IFERROR(IF({cell}="","",{cell}),"")', saved), column.format)
        return Table.of_facts(None, facts)

    def _of_the_row(self, table: Table, column: int) -> str:
        return f"INDEX({table.ref(column)},MATCH({self._record},{table.ref(0)},0))"

    def _ranks(self) -> Table:
        """Each input's value and contribution in the chosen row, and its rank by size. Of equals, the first leads."""
        inputs = self._rows.columns[1:-1]
        values = [
            Formula(self._of_the_row(self._rows, at), column.values[self._chosen])  # type: ignore[arg-type]
            for at, column in enumerate(inputs, 1)
        ]
        placed = enumerate(self._parts, self._base_column + 1)
        parts = [Formula(f"N({self._of_the_row(self.table, at)})", part) for at, part in placed]
        ranks = Column("Rank", np.argsort(self._order) + 1, "0")
        table = Table(
            [
                Column("Position", np.arange(len(inputs)) + 1, "0"),
                Column("Input", [column.heading for column in inputs]),
                Column("Value", values, GENERAL),
                Column("Contribution", parts, self._amounts),
                ranks,
            ],
            self._name,
        )
        sizes, size = f"ABS({table.ref(3)})", f"ABS({table.same_row(3)})"
        ranks.formula = f"1+SUMPRODUCT(({sizes}>{size})+({sizes}={size})*({table.ref(0)}<{table.same_row(0)}))"
        return table

    def _ranked(self, rank: int, column: int) -> Formula:
        cell = self.ranks.columns[column].values[self._order[rank]]
        text = f"INDEX({self.ranks.ref(column)},MATCH({rank + 1},{self.ranks.ref(4)},0))"
        return Formula(text, cell.value if isinstance(cell, Formula) else str(cell))

    def _steps(self) -> tuple[Table, Floats]:
        """From the base through the largest contributions to the prediction. Gives the running totals too."""
        count = len(self._order) if len(self._order) <= _MOST_BARS else _MOST_BARS - 1
        names, values, parts = ([self._ranked(rank, column) for rank in range(count)] for column in (1, 2, 3))
        labels: list[Plain | Formula] = [BASE, *names]
        if rest := len(self._order) - count:
            labels.append(f"{rest:,} other inputs")
            total = float(self._parts[self._order[count:]].sum())
            parts.append(Formula(f"SUMPRODUCT(({self.ranks.ref(4)}>{count})*{self.ranks.ref(3)})", total))
        running = self._base + np.cumsum([0, *(float(part.value or 0) for part in parts)])
        totals = Column("Running total", [], self._looks)
        table = Table(
            [
                Column("Step", [*labels, Cell("Probability" if self._classes else "Prediction", style="strong")]),
                Column("Value", [None, *values, *[None] * (len(parts) - count), Cell(None, style="strong")], GENERAL),
                Column(
                    "Contribution", [None, *parts, Cell(None, style="strong")], f"+{self._amounts};-{self._amounts}"
                ),
                totals,
            ]
        )
        table.columns[1].align = "right"
        totals.values = [
            Formula(self._of_the_row(self.table, self._base_column), running[0]),
            *(Formula(f"N({table.ref(3, at)})+{table.ref(2, at + 1)}", value) for at, value in enumerate(running[1:])),
            Cell(Formula(self._of_the_row(self.table, self._base_column - 1), self._predicted), style="strong"),
        ]
        return table, running

    def _bars(self) -> tuple[Table, Charts]:
        """Stacked bars that float on an unseen one. A bar that crosses zero needs a series for each side."""
        steps, count = self.steps, len(self._running) - 1
        reached = self._running - self._base
        labels = [Formula(steps.ref(0, at + 1), plain(steps.columns[0].values[at + 1])) for at in range(count)]
        table = Table([Column("Step", [*labels, "All together"])], "Bars")

        def add(heading: str, cells: Sequence[Plain | Formula]) -> None:
            table.columns = [*table.columns, Column(heading, cells, self._amounts)]

        def edge(at: int) -> Formula:
            return Formula(f"N({steps.ref(3, at)})-N({steps.ref(3, 0)})", reached[at])

        add("From", [edge(at) for at in range(count)])
        add("To", [edge(at + 1) for at in range(count)])
        a, b, start, end = table.same_row(1), table.same_row(2), reached[:-1], reached[1:]
        above, below = np.diff(np.maximum(reached, 0)), np.diff(np.minimum(reached, 0))
        pieces = {
            "Unseen": (f"MEDIAN(0,{a},{b})", np.median([0 * start, start, end], axis=0), "unseen", _GREY),
            "Up, above": (f"MAX(0,MAX(0,{b})-MAX(0,{a}))", np.maximum(0, above), "bars", _BLUE),
            "Up, below": (f"MIN(0,MIN(0,{a})-MIN(0,{b}))", np.minimum(0, -below), "bars", _BLUE),
            "Down, above": (f"MAX(0,MAX(0,{a})-MAX(0,{b}))", np.maximum(0, -above), "bars", _ORANGE),
            "Down, below": (f"MIN(0,MIN(0,{b})-MIN(0,{a}))", np.minimum(0, below), "bars", _ORANGE),
        }
        series = []
        for at, (heading, (formula, values, look, colour)) in enumerate(pieces.items(), 3):
            add(heading, [*(Formula(formula, value) for value in values), 0])
            series.append(Series(heading, table.ref(0), table.ref(at), look, colour))
        add("Total", [*[0] * count, edge(count)])
        series.append(Series("Total", table.ref(0), table.ref(len(table.columns) - 1), "bars", _GREY))
        title, upright = f"{self._name}: the way from {BASE} to the prediction", {"reverse": True, "interval_unit": 1}
        level = {"label_position": "high", "num_format": "0%"} if self._classes else {"label_position": "high"}
        chart = Chart("bar", title, series, None, None, level, upright, 500, stacked=True)
        return table, Charts([chart], max(11, count + 5))

    def _sentence(self) -> Formula:
        """FIXED writes a number with the user's own separators, which a format in TEXT would not."""
        steps, decimals = self.steps, len(self._amounts.partition(".")[2].partition("E")[0].rstrip("%"))
        if "E" in self._amounts:
            decimals = max(0, 3 - int(np.log10(np.abs(self._running).max() or 1)))

        def number(formula: str, value: float) -> Formula:
            if self._classes:
                formula, value = f"100*{formula}", 100 * value
            return Formula(f"FIXED({formula},{decimals})", f"{value:,.{decimals}f}")

        def signed(formula: str, value: float, up: str, down: str) -> Formula:
            return Formula(f'IF({formula}<0,"{down}","{up}")', down if value < 0 else up)

        def text(table: Table, column: int, row: int) -> Formula:
            return Formula(table.ref(column, row), cell_text(plain(table.columns[column].values[row])))

        last = steps.length - 1
        predicted, gap = steps.ref(3, last), f"{steps.ref(3, last)}-{steps.ref(3, 0)}"
        record = Formula(self._of_the_row(self.table, 0), str(self.table.columns[0].values[self._chosen]))
        name = Formula('"' + self._name[:100].replace('"', '""') + '"', self._name[:100])
        pieces: list[str | Formula] = ["For record ", record, ", the predicted ", name, " is "]
        sign, unit = ("%", " points ") if self._classes else ("", " days " if self._is_date else " ")
        if self._classes:
            which = Formula(self._of_the_row(self.table, self._base_column - 2), self._classes[self._chosen])
            pieces[2:] = [", the probability of ", name, " being ", which, " is "]
        if not self._is_date:
            pieces += [number(predicted, self._predicted), f"{sign}, which is "]
        pieces += [number(f"ABS({gap})", abs(self._predicted - self._base)), unit]
        pieces += [signed(gap, self._predicted - self._base, "above", "below"), " the usual"]
        if not self._is_date:
            pieces += [" ", number(steps.ref(3, 0), self._base), sign]
        leaders = self._parts[self._order[:_IN_THE_SENTENCE]]
        for at, part in enumerate(leaders, 1):
            separator = ", " if at < len(leaders) else " and "
            pieces.append(": " if at == 1 else separator)
            pieces += [text(steps, 0, at), " (", text(steps, 1, at), ") "]
            pieces += [
                signed(steps.ref(2, at), part, "adds ", "takes off "),
                number(f"ABS({steps.ref(2, at)})", abs(part)),
            ]
        pieces.append(".")
        formula = "&".join(f'"{piece}"' if isinstance(piece, str) else piece.text for piece in pieces)
        return Formula(
            f'IF(ISNUMBER({predicted}),{formula},"{_NO_SUCH_ROW}")', "".join(str(plain(piece)) for piece in pieces)
        )
