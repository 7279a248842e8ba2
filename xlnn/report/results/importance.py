"""NNP_Importance: the inputs ranked, their response curves, and any subsets."""

from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from xlnn.analysis.scores import probability_heading
from xlnn.analysis.studies.importance import Importance
from xlnn.arrays import Floats
from xlnn.reading.labels import in_words
from xlnn.report.render.blocks import Beside, Block, Chart, Charts, Column, Options, Series, Sheet, Table, Text
from xlnn.report.render.looks import PERCENT, format_of, number_format, round_span
from xlnn.report.results.blocks.studies import MOST_CHARTS, SMALL_CHART_PIXELS, bullets, chart_grid, opening

MOST_BARS = 20
_MOST_CLASSES = 4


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
        errors, records = number_format([shuffled.error]), shuffled.records
        formats = {"Share": PERCENT, f"Rise in {shuffled.loss.name}": errors, "Spread": errors}
        columns = [Column(key, [record[key] for record in records], formats.get(key)) for key in records[0]]
        ranking = Table(columns, "How much the model relies on each input")
        names[f"{model_name}_Importance_Ranking"] = ranking.span(0, 1, ranking.length - 1, 2)
        explanation = (
            f"On {shuffled.rows}, the model's error ({shuffled.loss.name}) is {in_words(shuffled.error)}. The table "
            "shows how much it rises when one input is shuffled among those rows. A rise within its spread may be "
            "chance. Inputs that say the same thing share their importance."
        )
        chart = bars(ranking, 1, 2, "Share of the importance", "0%")
        blocks += [Beside([ranking, chart]), Text(explanation, "note"), *_curve_blocks(shuffled, chart_data)]
    return Sheet(
        f"{model_name}_Importance", "Importance of the inputs", blocks + bullets("Notes", notes), chart_data, names
    )


def bars(table: Table, labels: int, values: int, title: str, looks: str, width: int = 440) -> Charts:
    last = min(table.length, MOST_BARS) - 1
    series = [Series(title, table.span(0, labels, last, labels), table.span(0, values, last, values), "bars")]
    level, upright = {"num_format": looks, "label_position": "high", "min": 0}, {"reverse": True, "interval_unit": 1}
    return Charts([Chart("bar", title, series, None, None, level, upright, width)], max(10, last + 5))


def _curve_blocks(result: Importance, chart_data: list[Table]) -> list[Block]:
    """All curves of an output have one scale, so that a flat one looks flat."""
    curves = [curve for curve in result.responses if curve.values]
    if not curves:
        return []
    everything = np.vstack([curve.means for curve in curves])
    charts, views = [], _views(result, everything)
    for (variable, values, means), (y_title, targets) in islice(product(curves, views.items()), MOST_CHARTS):
        columns = [Column(result.targets[at], means[:, at]) for at in targets]
        points = Table([Column(variable.name, values, format_of(variable)), *columns], "Response")
        chart_data.append(points)
        low, high = np.nanmin(everything[:, targets]), np.nanmax(everything[:, targets])
        y_axis: Options = round_span(low, high)
        if result.loss.classes:
            y_axis = {**y_axis, "num_format": "0%" if high - low > 0.1 else PERCENT}
        if variable.kind == "category" or len(values) <= 2:
            kind, look, x_axis = "line", "mark", {}
        else:
            span = round_span(float(values[0]), float(values[-1]), 4)
            kind, look, x_axis = "scatter", "line", {"num_format": format_of(variable)} | span
        series = [Series(one.heading, points.ref(0), points.ref(at + 1), look, at) for at, one in enumerate(columns)]
        charts.append(Chart(kind, variable.name, series, None, y_title, x_axis, y_axis, SMALL_CHART_PIXELS))
    explanation = (
        "Each curve is the mean prediction when that input is set to one value in every row, and the others stay as "
        "they are. An input that acts only together with another can be important and still have a flat curve."
    )
    if result.loss.classes and len(result.targets) > _MOST_CLASSES:
        explanation += f" The charts show the {_MOST_CLASSES} classes whose probability moves most."
    grid = chart_grid(charts, len(curves) * len(views))
    return [Text("How the prediction moves with each input", "section"), Text(explanation, "note"), *grid]


def _views(result: Importance, means: Floats) -> dict[str, list[int]]:
    """The charts that each input gets: the title of the upright axis, and the positions of the targets in it."""
    classes = result.loss.classes
    if classes is None:
        return {name: [at] for at, name in enumerate(result.targets)}
    if len(classes.names) == 2:
        return {probability_heading(classes.names[classes.of_interest]): [classes.of_interest]}
    return {"Probability": sorted(np.argsort(-np.ptp(means, axis=0), kind="stable")[:_MOST_CLASSES].tolist())}
