"""The lift sheet of a partition: the decile table, and the lift, gain, decile and RROC charts."""

from collections.abc import Sequence

import numpy as np

from xlnn.analysis.lift import areas_over_curve, deciles, lift, rroc
from xlnn.arrays import Floats
from xlnn.report.render.blocks import Block, Chart, Charts, Column, Series, Sheet, Table, Text
from xlnn.report.render.looks import PERCENT

MOST_POINTS = 1000

_ORDERS = {"model": ("line", 0), "random": ("dashed", 2), "optimum": ("line", 3)}
"""Each with its look and colour."""
_STRAIGHT = ("Share of rows", "Lift (random)", "Gain (random)")
_FORMATS = {"Lift": "0.000", "Share": PERCENT, "Rows": "#,##0", "Decile": "0"}
_HOW_TO_READ = (
    "The rows are ranked by prediction, largest first. Lift is the mean actual value of the top rows over that of all "
    "rows, and gain is their sum over the number of all rows. Random ranks blindly, and optimum by the actual values. "
    "The RROC curve trades errors above against errors below: the less area over it (AOC), the better."
)


def lift_sheet(
    model_name: str,
    partition: str,
    targets: Sequence[str],
    actual: Floats,
    predicted: Floats,
    weight: Floats | None = None,
) -> Sheet:
    """`actual` and `predicted` are (rows, targets)."""
    blocks: list[Block] = []
    if weight is not None:
        blocks.append(Text("Each row counts by its weight.", "note"))
    chart_data, headlines = [], []
    points = np.unique(np.linspace(0, len(actual) - 1, MOST_POINTS).round().astype(np.intp))
    for target, y, p in zip(targets, actual.T, predicted.T, strict=True):
        by_decile = deciles(y, p, weight)
        tenths = _table(f"Deciles of {target}", by_decile)
        headlines.append(_headline(target, by_decile))
        curve = {
            name: values[points] for name, values in lift(y, p, weight).items() if not name.startswith("Cumulative")
        }
        # Ranking at random gives straight lines, for which the ends are enough.
        ends = {f"{name.removesuffix(' (random)')} (random)": curve[name][[0, -1]] for name in _STRAIGHT}
        lifts = _table(f"Lift and gain of {target}", {name: curve[name] for name in curve if name not in ends} | ends)
        errors = {name: values[points] for name, values in rroc(y, p, weight).items() if "optimum" not in name}
        rrocs = _table(f"RROC of {target}", errors | {"Over (optimum)": np.zeros(1), "Under (optimum)": np.zeros(1)})
        areas = {f"AOC ({order})": area for order, area in areas_over_curve(y, p, weight).items()}
        if np.isnan(curve["Lift (model)"]).all():
            blocks.append(Text(f"The mean of {target} is zero, so its lift is undefined.", "warning"))
        elif np.average(y, weights=weight) < 0:
            blocks.append(Text(f"The mean of {target} is below zero, so a lower lift is the better one.", "warning"))
        blocks += [
            Charts([_curves(lifts, "Lift", target), _curves(lifts, "Gain", target)]),
            Charts([_decile_chart(tenths, target), _rroc_chart(rrocs, target)]),
            tenths,
            Table.of_facts("Area over the RROC curve", areas),
        ]
        chart_data += [lifts, rrocs]
    blocks = [Text("\n".join(headlines), "lead"), *blocks, Text(_HOW_TO_READ, "note")]
    return Sheet(f"{model_name}_{partition.title()}LiftChart", f"{partition.title()} lift charts", blocks, chart_data)


def _headline(target: str, by_decile: dict[str, Floats]) -> str:
    model, best = (by_decile[f"Lift ({order})"][0] for order in ("model", "optimum"))
    if np.isnan(model):
        return f"These rows give no lift for {target}: they are fewer than ten, or their mean is zero."
    return (
        f"In the tenth of the rows with the largest predictions, {target} is {model:,.2f} times its mean. A perfect "
        f"ranking gives {best:,.2f}."
    )


def _table(title: str, columns: dict[str, Floats]) -> Table:
    return Table([Column(name, values, _FORMATS.get(name.split()[0])) for name, values in columns.items()], title)


def _ref(table: Table, heading: str) -> str:
    return table.ref([column.heading for column in table.columns].index(heading))


def _curves(table: Table, measure: str, target: str) -> Chart:
    x = dict.fromkeys(_ORDERS, "Share of rows") | {"random": "Share of rows (random)"}
    series = [
        Series(order.title(), _ref(table, x[order]), _ref(table, f"{measure} ({order})"), *looks)
        for order, looks in _ORDERS.items()
    ]
    x_axis = {"min": 0, "max": 1, "num_format": "0%"}
    title = f"{measure} chart: {target}"
    return Chart("scatter", title, series, "Share of rows, largest predictions first", measure, x_axis)


def _decile_chart(table: Table, target: str) -> Chart:
    looks = {"model": "bars", "random": "dashed", "optimum": "bars"}
    series = [
        Series(order.title(), _ref(table, "Decile"), _ref(table, f"Lift ({order})"), looks[order], colour)
        for order, (_, colour) in _ORDERS.items()
    ]
    return Chart("column", f"Decile-wise lift: {target}", series, "Decile", "Decile mean / overall mean")


def _rroc_chart(table: Table, target: str) -> Chart:
    series = [
        Series(order.title(), _ref(table, f"Over ({order})"), _ref(table, f"Under ({order})"), look, colour)
        for order, (look, colour) in (_ORDERS | {"optimum": ("mark", _ORDERS["optimum"][1])}).items()
    ]
    return Chart("scatter", f"RROC curve: {target}", series, "Sum of errors above", "Sum of errors below", {"min": 0})
