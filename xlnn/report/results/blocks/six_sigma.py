"""The six sigma figures as formulas, which follow the limits as the user types them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from xlnn.address import Area
from xlnn.analysis.six_sigma import SHIFT, TAILS, Limits, six_sigma
from xlnn.reading.grid import Grid
from xlnn.report.render.blocks import Cell, Column, Formula, Table
from xlnn.report.render.looks import GENERAL

Earlier = Callable[[str], Grid | None]
"""The top of the sheet of that name from an earlier run, if there is one."""

_A_NUMBER = {
    "validate": "decimal",
    "criteria": "between",
    "minimum": -1e300,
    "maximum": 1e300,
    "error_message": "Type a number, or leave the cell empty.",
}

_LABELS = ("Lower limit", "Upper limit", "Process target")
_TITLE = "Six sigma limits of {}"


class LimitCells(NamedTuple):
    """The limits of one target on one sheet: those of the settings, and those that the yellow cells show."""

    target: str
    setting: Limits
    shown: Limits

    @property
    def has_one(self) -> bool:
        """Whether there is a lower or an upper limit."""
        return self.shown.lower is not None or self.shown.upper is not None


def limits_area(sheet: str, targets: int) -> Area:
    """Where on a sheet the limits can be: the top and each target take under a hundred rows, above the long table."""
    return Area(sheet, 0, 0, 100 * (1 + targets), 12)


def limit_cells(target: str, setting: Limits, earlier: Grid | None) -> LimitCells:
    """A limit that the user typed on the `earlier` sheet stays, until its setting changes."""
    shown = list(setting)
    if earlier is not None:
        for top, left in np.argwhere(earlier.cells[:, :-2] == _TITLE.format(target))[:1]:
            for label, typed, was, *_ in earlier.cells[top + 2 : top + 5, left:].tolist():
                if label in _LABELS and _limit(was) == setting[at := _LABELS.index(label)]:
                    shown[at] = _limit(typed)
    return LimitCells(target, setting, Limits(*shown))


def _limit(cell: object) -> float | None:
    return float(cell) if isinstance(cell, int | float) and not isinstance(cell, bool) else None


class Moments(NamedTuple):
    """The refs of a sample's mean and deviation, and their values unless only Excel will know them."""

    label: str
    mean: str
    deviation: str
    values: tuple[float, float] | None


def _tail_formulas(suffix: str, shift: float) -> dict[str, str]:
    z, defects = f"({{Z minimum}}-{shift})", f"{{Defects per million{suffix}}}/1000000"
    farther = f"IF(COUNT({{Z lower}},{{Z upper}})=2,NORMSDIST(-{shift}-MAX({{Z lower}},{{Z upper}})),0)"
    return {
        f"Defects per million{suffix}": f"1000000*(NORMSDIST(-{z})+{farther})",
        f"Yield{suffix}": f"1-{defects}",
        f"Sigma level{suffix}": f"IF(AND({z}>{TAILS[0]},{z}<{TAILS[1]}),-NORMSINV({defects}),{z})",
    }


# Arithmetic on a figure that shows n/a is an error, which shows as n/a in turn.
_ORDERED = "OR(COUNT({lower},{upper})<2,{lower}<{upper})"
_FORMULAS = {
    "Z lower": f"IF(AND(ISNUMBER({{lower}}),{_ORDERED}),({{mean}}-{{lower}})/{{s}},NA())",
    "Z upper": f"IF(AND(ISNUMBER({{upper}}),{_ORDERED}),({{upper}}-{{mean}})/{{s}},NA())",
    "Z minimum": "IF(COUNT({Z lower},{Z upper})>0,MIN({Z lower},{Z upper}),NA())",
    "Cp": "({Z lower}+{Z upper})/6",
    "Cpk": "{Z minimum}/3",
    "Cpk lower": "{Z lower}/3",
    "Cpk upper": "{Z upper}/3",
    "Cpm": "{Cp}*{s}/SQRT({s}^2+({mean}-IF(ISNUMBER({target}),{target},({lower}+{upper})/2))^2)",
    "K": "ABS({Z upper}-{Z lower})/({Z lower}+{Z upper})",
    **_tail_formulas("", 0),
    **_tail_formulas(", shifted", SHIFT),
}
_FORMATS = {"Defects": "#,##0.0", "Yield": "0.0000%"}


def six_sigma_tables(samples: Sequence[Moments], limits: LimitCells) -> tuple[Table, Table]:
    """The limits to type, and the figures, which are blank until there is one."""
    # With the setting in its label, a typed limit gives way when the setting changes.
    entries = [
        Cell(shown, check=_A_NUMBER, label=f"{label} of {limits.target}{_in_place_of(setting)}")
        for label, shown, setting in zip(_LABELS, limits.shown, limits.setting, strict=True)
    ]
    typed = Column("Type here", entries, GENERAL, "input")
    given = Column("On Setup", limits.setting, GENERAL, "muted", align="right")
    inputs = Table([Column("Limit", _LABELS, style="label"), typed, given], _TITLE.format(limits.target))
    columns = [Column("Figure", list(_FORMULAS), style="label")]
    figures = Table(columns, "Six sigma, once a limit is typed")
    for at, sample in enumerate(samples, 1):
        refs = {name: inputs.ref(1, row) for row, name in enumerate(Limits._fields)}
        refs |= {name: figures.ref(at, row) for row, name in enumerate(_FORMULAS)}
        refs |= {"mean": sample.mean, "s": sample.deviation}
        values = six_sigma(*sample.values, limits.shown) if sample.values else {}
        cells = []
        for name, text in _FORMULAS.items():
            figure = or_na(text.format_map(refs), values.get(name))
            waiting = f'IF(COUNT({refs["lower"]},{refs["upper"]})=0,"",{figure.text})'
            saved = figure.value if limits.has_one else ""
            cells.append(Cell(Formula(waiting, saved), _FORMATS.get(name.replace(",", " ").split()[0])))
        columns.append(Column(sample.label, cells, "0.000", align="right"))
    return inputs, figures


def _in_place_of(setting: float | None) -> str:
    return "" if setting is None else f" (in place of {setting:.15g})"


def or_na(formula: str, value: float | None) -> Formula:
    """A formula that shows n/a in place of an error."""
    return Formula(f'IFERROR({formula},"n/a")', value if value is None or math.isfinite(value) else "n/a")
