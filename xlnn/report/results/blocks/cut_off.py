"""The user's choices on a score sheet of classes, and the formulas that follow them without a macro."""

import math
from typing import NamedTuple

import numpy as np

from xlnn.analysis.scores import Figures
from xlnn.arrays import Floats, Ints
from xlnn.output_kind import Classes
from xlnn.report.render.blocks import Cell, Column, Formula, Table
from xlnn.report.render.looks import GENERAL, PERCENT
from xlnn.report.results.blocks.confusion import matrix_table

_STEPS = 1000
_SIDES = ("<=", ">")
_A_SHARE = {
    "validate": "decimal",
    "criteria": "between",
    "minimum": 0,
    "maximum": 1,
    "error_message": "Type a probability from 0 to 1, such as 0.3 or 30%, or leave the cell empty.",
}
_A_COST = {"validate": "decimal", "criteria": ">=", "value": 0, "error_message": "Type a number of 0 or more."}


class ClassOfInterest:
    """A drop-down, and the refs of the chosen class's number and name."""

    def __init__(self, output: str, classes: Classes) -> None:
        names, first = classes.names, classes.of_interest
        numbers = np.arange(1, len(names) + 1)
        columns = [Column("Name", names), Column("Cell", classes.values, GENERAL), Column("Number", numbers)]
        self.list = Table(columns, "Classes")
        check = {"validate": "list", "source": f"={self.list.ref(0)}"}
        # In a cell of text, Excel leaves a class such as 007 or 1-2 as it is.
        self.cell = Cell(names[first], "@", "input", check, label=f"Class of interest in {output}")
        self.controls = Table.of_facts("Your choices", {"Class of interest": self.cell})
        self.chosen = Table([], "Chosen class")
        self.number, self.name = self.chosen.ref(1, 1), self.chosen.ref(1, 2)
        typed, exact = f'{self.controls.ref(1, 0)}&""', self.chosen.ref(1, 0)
        loose = f"IFERROR(MATCH({typed},{self.list.ref(0)},0),{first + 1})"
        facts = {
            "Spelled alike": Formula(f"SUMPRODUCT(EXACT({self.list.ref(0)},{typed})*{self.list.ref(2)})", first + 1),
            "Its number": Formula(f"IF({exact}>0,{exact},{loose})", first + 1),
            "Its name": Formula(f"INDEX({self.list.ref(0)},{self.number})", names[first]),
        }
        self.chosen.columns = Table.of_facts(None, facts).columns


class Counted(NamedTuple):
    """The refs of the columns that the confusion matrix counts."""

    actual: str
    probability: str
    """Of the second class."""
    weight: str | None


def tally(classes: Classes, actual: Ints, probability: Floats, weight: Floats | None) -> tuple[Table, Counted]:
    """In place of the details: the rows summed by class and by the second class's probability, rounded up."""
    keys, which = np.unique(np.column_stack([actual, np.ceil(probability * _STEPS)]), axis=0, return_inverse=True)
    columns = [
        Column("Actual class", np.array(classes.values, object)[keys[:, 0].astype(np.intp)], GENERAL),
        Column("Probability up to", keys[:, 1] / _STEPS, PERCENT),
        Column("Count", np.bincount(which.ravel(), weight), GENERAL),
    ]
    table = Table(columns, "Rows by probability")
    return table, Counted(*map(table.ref, range(3)))


class CutOff:
    """For two classes. A row gets the second if its probability is above `limit`, so a tie goes to the first.

    `counts` is the confusion matrix at the cut-off of a half, which is where the sheet starts.
    """

    def __init__(self, output: str, interest: ClassOfInterest, classes: Classes, counts: Floats) -> None:
        self._interest, self._classes, self._counts = interest, classes, counts
        self.workings, self.matrix = Table([], "At the cut-off"), matrix_table(classes, counts)
        self.controls = interest.controls
        self.controls.columns = self._controls(output)
        self.limit, self._found, self._present, self._given, self._all = (self.workings.ref(1, at) for at in range(5))
        self.point = [self.workings.ref(1, at) for at in range(5, 8)]
        """The share of rows, the share found and the share of false alarms."""
        self.workings.columns = Table.of_facts(None, self._workings()).columns

    def count(self, rows: Counted) -> None:
        """Gives the matrix its formulas."""
        formulas = []
        for at, value in enumerate(self._classes.values):
            cell = self._interest.list.ref(1, at)
            # = takes AA for Aa, and COUNTIFS takes 007 for 7 and * for anything.
            has = f"EXACT({rows.actual},{cell})" if isinstance(value, str) else f"({rows.actual}={cell})"
            weighed = f"*{rows.weight}" if rows.weight else ""
            formulas.append([f"SUMPRODUCT({has}*({rows.probability}{side}{self.limit}){weighed})" for side in _SIDES])
        self.matrix.columns = matrix_table(self._classes, self._counts, formulas).columns

    def class_formula(self, probability: str) -> str:
        """A row's class, from the ref of its probability of the second."""
        return f"IF({probability}>{self.limit},{self._interest.list.ref(1, 1)},{self._interest.list.ref(1, 0)})"

    def figures(self, saved: Figures) -> dict[str, Formula]:
        found, present, given = self._found, self._present, self._given
        shares = {"precision": given, "recall": present, "f1": f"(({present}+{given})/2)"}
        texts = {key: f'IF({present}+{given}=0,"n/a",IFERROR({found}/{whole},0))' for key, whole in shares.items()}
        texts["accuracy"] = f"({self.matrix.ref(1, 0)}+{self.matrix.ref(2, 1)})/{self._all}"
        return {key: Formula(text, "n/a" if math.isnan(saved[key]) else saved[key]) for key, text in texts.items()}

    def sentence(self) -> Formula:
        found, present, given = self._saved()
        words = 'Of the rows that are "{}", the model finds {} and misses {}. False alarms: {}.'
        counts = self._found, f"{self._present}-{self._found}", f"{self._given}-{self._found}"
        decimals = 2 if (self._counts % 1).any() else 0
        refs = [f'"&{ref}&"' for ref in (self._interest.name, *(f"FIXED({its},{decimals})" for its in counts))]
        saved = [f"{count:,.{decimals}f}" for count in (found, present - found, given - found)]
        name = self._classes.names[self._classes.of_interest]
        return Formula('"' + words.replace('"', '""').format(*refs) + '"', words.format(name, *saved))

    def _saved(self) -> tuple[float, float, float]:
        """The rows of the class of interest that were found, that there are, and the rows that were given it."""
        at, counts = self._classes.of_interest, self._counts
        return float(counts[at, at]), float(counts[at].sum()), float(counts[:, at].sum())

    def _controls(self, output: str) -> list[Column]:
        typed, miss, alarm = (self.controls.ref(1, at) for at in (1, 2, 3))
        found, present, given = (self.workings.ref(1, at) for at in (1, 2, 3))
        has_costs = f"AND(COUNT({miss},{alarm})=2,SUM({miss},{alarm})>0)"
        cut_off = f"IF(ISNUMBER({typed}),{typed},IF({has_costs},{alarm}/({miss}+{alarm}),0.5))"
        sources = "As you typed it", "The cheapest, by your costs", "Each row gets its likelier class"
        source = 'IF(ISNUMBER({}),"{}",IF({},"{}","{}"))'.format(typed, sources[0], has_costs, *sources[1:])
        cost = f'IF({has_costs},{miss}*({present}-{found})+{alarm}*({given}-{found}),"")'

        def entry(label: str, looks: str, check: dict[str, object]) -> Cell:
            return Cell(None, looks, "input", check, label=f"{label} for {output}")

        rows: list[tuple[str, Cell, str | Formula]] = [
            ("Class of interest", self._interest.cell, "The class that you look for"),
            ("Cut-off", entry("Cut-off", GENERAL, _A_SHARE), "Such as 0.3. Or type both costs."),
            ("Cost of a miss", entry("Cost of a miss", GENERAL, _A_COST), "A row of the class that is not found"),
            ("Cost of a false alarm", entry("Cost of a false alarm", GENERAL, _A_COST), "Another row taken for it"),
            ("Cut-off in use", Cell(Formula(cut_off, 0.5), PERCENT), Formula(source, sources[2])),
            ("Cost of all mistakes", Cell(Formula(cost, ""), "#,##0.00"), ""),
        ]
        labels, cells, helps = zip(*rows, strict=True)
        return [Column("", labels, style="label"), Column("", cells, align="left"), Column("", helps, None, "help", 1)]

    def _workings(self) -> dict[str, Formula]:
        number, cut_off, matrix = self._interest.number, self.controls.ref(1, 4), self.matrix.span(0, 1, 1, 2)
        (found, present, given), rows = self._saved(), float(self._counts.sum())
        return {
            "Limit for the second class": Formula(f"IF({number}=2,{cut_off},1-{cut_off})", 0.5),
            "Rightly given the class": Formula(f"INDEX({matrix},{number},{number})", found),
            "Of the class": Formula(f"SUM(INDEX({matrix},{number},0))", present),
            "Given the class": Formula(f"SUM(INDEX({matrix},0,{number}))", given),
            "All rows": Formula(f"SUM({matrix})", rows),
            "Share given the class": Formula(f"{self._given}/{self._all}", given / rows),
            "Share found": Formula(f"IFERROR({self._found}/{self._present},0)", found / present if present else 0),
            "Share of false alarms": Formula(
                f"IFERROR(({self._given}-{self._found})/({self._all}-{self._present}),0)",
                (given - found) / (rows - present) if rows > present else 0,
            ),
        }
