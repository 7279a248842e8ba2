"""The ROC, gain, lift and calibration charts of one class against the others."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from xlnn.analysis.class_curves import BANDS, calibration, thinned_roc
from xlnn.arrays import Bools, Floats
from xlnn.report.render.blocks import Chart, Column, Series, Table

_POINTS = 101
_SHARE = {"min": 0, "max": 1, "num_format": "0%"}
_RANKED = "Share of rows, most probable first"


class Curves(NamedTuple):
    """The tables that the charts draw."""

    ranking: Table
    calibration: Table


class ClassCharts(NamedTuple):
    gain: Chart
    calibration: Chart
    roc: Chart
    lift: Chart


def curves_of(has_class: Sequence[Bools], probabilities: Sequence[Floats], weight: Floats | None) -> Curves:
    """Of some classes, one under another. Each takes as many rows as the others."""
    pairs = list(zip(has_class, probabilities, strict=True))
    bands = [calibration(*pair, weight) for pair in pairs]
    return Curves(
        _stacked("Ranking", [thinned_roc(*pair, weight, _POINTS) for pair in pairs], _POINTS),
        _stacked("Calibration", [{name: its[name] for name in its if name != "Rows"} for its in bands], BANDS),
    )


def _stacked(title: str, parts: Sequence[Mapping[str, Floats]], rows: int) -> Table:
    """A part that is too short repeats its last point."""
    columns = [
        Column(name, np.concatenate([np.pad(its[name], (0, rows - len(its[name])), "edge") for its in parts]), "0.000")
        for name in parts[0]
    ]
    return Table(columns, title)


def picked(every: Curves, number: str, saved: int) -> Curves:
    """The class whose number, from 1, is in the cell `number`. The one at position `saved` is shown at first."""

    def of(table: Table, rows: int) -> Table:
        shown = Table([], f"{table.title} of the class of interest")
        point = f"({number}-1)*{rows}+{shown.same_row(len(table.columns))}"
        first = slice(saved * rows, (saved + 1) * rows)
        columns = [
            Column(f"{its.heading} drawn", its.values[first], its.format, formula=f"INDEX({table.ref(at)},{point})")
            for at, its in enumerate(table.columns)
        ]
        shown.columns = [*columns, Column("Point", np.arange(1, rows + 1), "0")]
        return shown

    return Curves(of(every.ranking, _POINTS), of(every.calibration, BANDS))


def class_charts(curves: Curves, name: str, cut_off: Sequence[str] = ()) -> tuple[ClassCharts, Table]:
    """The charts, and their guide lines. `name` is the class's, or a ref.

    `cut_off` has the refs of the share of rows, the share found and the share of false alarms at the cut-off.
    """
    rows, found, false_alarms, lift = map(curves.ranking.ref, range(4))
    expected, actual = map(curves.calibration.ref, range(2))
    guide = Table([Column("Ends", np.arange(2), "0"), Column("No lift", np.ones(2), "0")], "Lines of chance")
    chance = Series("By chance", guide.ref(0), guide.ref(0), "dashed", 2)
    gains, rocs = [Series(name, rows, found), chance], [Series(name, false_alarms, found), chance]
    if cut_off:
        gains.append(Series("At the cut-off", cut_off[0], cut_off[1], "mark", 1))
        rocs.append(Series("At the cut-off", cut_off[2], cut_off[1], "mark", 1))
    lifts = [Series(name, rows, lift), Series("By chance", guide.ref(0), guide.ref(1), "dashed", 2)]
    bands = [Series(name, expected, actual), Series("True probabilities", expected, expected, "dashed", 2)]
    # These axes find their own ends, which may lie past 100%.
    share, whole = {"min": 0, "num_format": '[>1]"";0%'}, "Share of the class found"
    charts = ClassCharts(
        Chart("scatter", "Gain: how much the top rows hold", gains, _RANKED, whole, _SHARE, _SHARE),
        Chart("scatter", "Calibration: do the probabilities hold?", bands, "Probability", "Actual share", share, share),
        Chart("scatter", "ROC curve", rocs, "False alarms, as a share of the other rows", whole, _SHARE, _SHARE),
        Chart("scatter", "Lift: how rich the top rows are", lifts, _RANKED, "Times the average", _SHARE, {"min": 0}),
    )
    return charts, guide
