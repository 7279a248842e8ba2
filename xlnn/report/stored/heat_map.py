"""The profiler's heat map: the prediction over two inputs, which drop-downs choose."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from xlnn.arrays import Floats
from xlnn.report.render.blocks import Cell, Column, Formula, Options, Plain, Table
from xlnn.report.render.looks import GENERAL
from xlnn.report.stored.entries import note
from xlnn.report.stored.steps import STEPS, Steps, spread

_ACROSS = 7
COLOURS: Options = {"type": "2_color_scale", "min_color": "#FFFFFF", "max_color": "#7FB0E6"}


def choice(names: Sequence[str], listed: str, at: int) -> Cell:
    """A drop-down of the `names`, which the ref `listed` holds."""
    return Cell(names[at], "@", "input", {"validate": "list", "source": f"={listed}"})


def chosen(listed: str, cell: str) -> str:
    """The position in `listed` of the cell's text, from 1, or 0. MATCH would take * and ? for wildcards."""
    return f"IFERROR(SUMPRODUCT(MAX(EXACT({listed},{cell})*(ROW({listed})-MIN(ROW({listed}))+1))),0)"


class HeatMap:
    """`down` and `across` are the positions of the inputs that it starts with."""

    def __init__(self, names: Sequence[str], steps: Sequence[Steps], down: int, across: int) -> None:
        counts = [len(its.values) for its in steps]
        inputs = Table(
            [
                Column("Input", names, style="label"),
                Column("Steps", counts, GENERAL),
                Column("Steps before", np.cumsum([0, *counts[:-1]]), GENERAL),
            ],
            "Steps of each input",
        )
        labels = Table([Column("Value", [label for its in steps for label in its.labels], GENERAL)], "Steps")
        self.choices = Table([], "Two inputs at once", headings=False)
        self._sides = [Table([], "Down"), Table([], "Across")]
        self._inputs = down, across
        self._steps = steps
        self._positions = [spread(counts[down], STEPS), spread(counts[across], _ACROSS)]
        self._labels: list[list[Formula]] = []
        for at, side in enumerate(self._sides):
            own, positions = self._inputs[at], self._positions[at]
            number, count, last = side.ref(0, 0), side.ref(1, 0), len(positions) - 1
            step = [f"INT({k}*MAX({count}-1,{last})/{last}+0.5)+1" for k in range(len(positions))]
            label = f"INDEX({labels.ref(0)},INDEX({inputs.ref(2)},{number})+{side.same_row(2)})"
            shown: list[Plain] = [steps[own].labels[k] if k < counts[own] else "" for k in positions]
            self._labels.append([Formula(side.ref(3, k), text) for k, text in enumerate(shown)])
            side.columns = [
                Column("Input", [Formula(chosen(inputs.ref(0), self.choices.ref(1, at)), own + 1)], GENERAL),
                Column("Steps", [Formula(f"IF({number}=0,0,INDEX({inputs.ref(1)},{number}))", counts[own])], GENERAL),
                Column("Step", [Formula(text, k + 1) for text, k in zip(step, positions, strict=True)], GENERAL),
                Column("Value", shown, GENERAL, formula=f'IF({side.same_row(2)}>{count},"",{label})'),
            ]
        one, other = (side.ref(0, 0) for side in self._sides)
        self._unusable = f"OR({one}={other},{one}*{other}=0)"
        self.choices.columns = [
            Column("", ["Down", "Across"], style="label"),
            Column("", [choice(names, inputs.ref(0), at) for at in self._inputs], GENERAL, "input", width=1),
            Column(
                "",
                [note([(self._unusable, False, "Choose two different inputs from the lists")])],
                style="help",
                width=1,
            ),
        ]
        self.workings = [inputs, labels, *self._sides]

    def probes(self, row: Floats) -> tuple[list[list[Formula]], Floats]:
        """A probe for each cell, column by column: its cells in the table of probes, and its row as in a Dataset."""
        cells, x = [], []
        for across, down in product(range(_ACROSS), range(STEPS)):
            own, moved = [], row.copy()
            for side, at, positions, k in zip(self._sides, self._inputs, self._positions, (down, across), strict=True):
                values = self._steps[at].values
                step = min(positions[k], len(values) - 1)
                moved[at] = values[step]
                own += [Formula(side.ref(0, 0), at + 1), Formula(f"MIN({side.ref(2, k)},{side.ref(1, 0)})", step + 1)]
            cells.append(own)
            x.append(moved)
        return cells, np.array(x)

    def table(self, predicted: Sequence[Formula], number_format: str) -> Table:
        """`predicted` has the prediction for each of the `probes`."""
        down, across = self._labels
        corner = Cell(None, style="heading")
        columns = [Column("", [corner, *down], GENERAL, "label", width=1, align="right")]
        for at, top in enumerate(across):
            cells = [Cell(top, GENERAL, "heading")]
            for probe, left in enumerate(down, at * STEPS):
                blank = f'OR({self._unusable},{top.text}="",{left.text}="")'
                value = predicted[probe].value
                if "" in (top.value, left.value) or (isinstance(value, float) and math.isnan(value)):
                    value = ""
                cells.append(Cell(Formula(f'IF({blank},"",IFERROR({predicted[probe].text},""))', value)))
            columns.append(Column("", cells, number_format, "plain", width=1, align="right"))
        return Table(columns, headings=False)
