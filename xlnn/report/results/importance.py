"""NNP_Importance: the inputs ranked, their response curves, and any subsets."""

from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from xlnn.analysis.studies.importance import Importance
from xlnn.reading.labels import in_words
from xlnn.report.render.blocks import Beside, Block, Chart, Charts, Column, Series, Sheet, Table, Text
from xlnn.report.render.looks import PERCENT, format_of, number_format, round_span
from xlnn.report.results.blocks.studies import MOST_CHARTS, SMALL_CHART_PIXELS, bullets, chart_grid, opening

MOST_BARS = 20


class Preface(NamedTuple):
    """What stands above the ranking."""

    summary: Sequence[str] = ()
    blocks: Sequence[Block] = ()
    chart_data: Sequence[Table] = ()


def importance_sheet(shuffled: Importance | None, subsets: Preface, notes: list[str], model_name: str) -> Sheet:
    """Of either kind of importance, or both."""
    blocks: list[Block] = [*opening([*subsets.summary, *(shuffled.summary if shuffled else ())]), *subsets.blocks]
    chart_data, names = list(subsets.chart_data), {}
    if shuffled:
        errors, records = number_format([shuffled.rmse]), shuffled.records
        formats = {"Share": PERCENT, "Rise in RMSE": errors, "Spread": errors}
        columns = [Column(key, [record[key] for record in records], formats.get(key)) for key in records[0]]
        ranking = Table(columns, "What shuffling each input costs")
        names[f"{model_name}_Importance_Ranking"] = ranking.span(0, 1, ranking.length - 1, 2)
        explanation = (
            f"The model's RMSE on {shuffled.rows} is {in_words(shuffled.rmse)}. Shuffling an input among those rows "
            "shows how much the model relies on it; the spread is the deviation between shuffles, and the share is of "
            "all the rises in MSE. Inputs that say the same thing share their importance."
        )
        chart = bars(ranking, 1, 2, "Share of the importance", "0%")
        blocks += [Text(explanation, "note"), Beside([ranking, chart]), *_curve_blocks(shuffled, chart_data)]
    return Sheet(
        f"{model_name}_Importance", "Importance of the inputs", blocks + bullets("Notes", notes), chart_data, names
    )


def bars(table: Table, labels: int, values: int, title: str, looks: str, width: int = 440) -> Charts:
    last = min(table.length, MOST_BARS) - 1
    series = [Series(title, table.span(0, labels, last, labels), table.span(0, values, last, values), "bars")]
    level, upright = {"num_format": looks, "label_position": "high", "min": 0}, {"reverse": True, "interval_unit": 1}
    return Charts([Chart("bar", title, series, None, None, level, upright, width)], max(10, last + 5))


def _curve_blocks(result: Importance, chart_data: list[Table]) -> list[Block]:
    """All curves of a target have one scale, so that a flat one looks flat."""
    curves = [curve for curve in result.responses if curve.values]
    if not curves:
        return []
    everything = np.vstack([curve.means for curve in curves])
    charts = []
    for (variable, values, means), (at, target) in islice(product(curves, enumerate(result.targets)), MOST_CHARTS):
        points = Table([Column(variable.name, values, format_of(variable)), Column(target, means[:, at])], "Response")
        chart_data.append(points)
        y_axis = round_span(np.nanmin(everything[:, at]), np.nanmax(everything[:, at]))
        if variable.kind == "category" or len(values) <= 2:
            kind, look, x_axis = "line", "mark", {}
        else:
            span = round_span(float(values[0]), float(values[-1]), 4)
            kind, look, x_axis = "scatter", "line", {"num_format": format_of(variable)} | span
        series = [Series(target, points.ref(0), points.ref(1), look)]
        charts.append(Chart(kind, variable.name, series, None, target, x_axis, y_axis, SMALL_CHART_PIXELS))
    explanation = (
        "Each curve is the mean prediction when that input is set to one value in every row, and the others stay as "
        "they are. An input that acts only together with another can be important and still have a flat curve."
    )
    wanted = len(curves) * len(result.targets)
    return [Text("Response curves", "section"), Text(explanation, "note"), *chart_grid(charts, wanted)]
