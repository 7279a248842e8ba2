"""NNP_Importance: the inputs ranked, their response curves, and any subsets."""

from itertools import islice, product

import pandas as pd

from xlnn.analysis.studies.importance import Importance
from xlnn.analysis.studies.subsets import Subsets
from xlnn.reading.labels import in_words
from xlnn.report.render.blocks import Beside, Block, Chart, Charts, Column, Series, Sheet, Table, Text
from xlnn.report.render.looks import GENERAL, PERCENT, format_of, number_format, round_span
from xlnn.report.results.blocks.studies import MOST_CHARTS, SMALL_CHART_PIXELS, bullets, chart_grid, opening, table_of
from xlnn.report.results.search import CRITERIA, CRITERIA_FORMATS

_MOST_BARS = 20


def importance_sheet(shuffled: Importance | None, subsets: Subsets | None, notes: list[str], prefix: str) -> Sheet:
    """Of either kind of importance, or both."""
    blocks: list[Block] = opening([sentence for part in (subsets, shuffled) if part for sentence in part.summary])
    chart_data: list[Table] = []
    names = {}
    if subsets:
        blocks += _subset_blocks(subsets, chart_data)
    if shuffled:
        errors = number_format([shuffled.rmse])
        formats = {"Share": PERCENT, "Rise in RMSE": errors, "Spread": errors}
        ranking = table_of(shuffled.table, "What shuffling each input costs", formats)
        names[f"{prefix}_Importance_Ranking"] = ranking.span(0, 1, ranking.length - 1, 2)
        explanation = (
            f"The model's RMSE on {shuffled.rows} is {in_words(shuffled.rmse)}. Shuffling an input among those rows "
            "shows how much the model relies on it; the spread is the deviation between shuffles, and the share is of "
            "all the rises in MSE. Inputs that say the same thing share their importance."
        )
        bars = _bars(ranking, 1, 2, "Share of the importance", "0%")
        blocks += [Text(explanation, "note"), Beside([ranking, bars]), *_curve_blocks(shuffled, chart_data)]
    return Sheet(
        f"{prefix}_Importance", "Importance of the inputs", blocks + bullets("Notes", notes), chart_data, names
    )


def _bars(table: Table, labels: int, values: int, title: str, looks: str, width: int = 440) -> Charts:
    last = min(table.length, _MOST_BARS) - 1
    series = [Series(title, table.span(0, labels, last, labels), table.span(0, values, last, values), "bars")]
    level, upright = {"num_format": looks, "label_position": "high", "min": 0}, {"reverse": True, "interval_unit": 1}
    return Charts([Chart("bar", title, series, None, None, level, upright, width)], max(10, last + 5))


def _subset_blocks(subsets: Subsets, chart_data: list[Table]) -> list[Block]:
    heading = "Inputs left out" if subsets.left_out else "Inputs"
    title = "Trained without each subset, the most missed first" if subsets.left_out else "Trained on each subset alone"
    table = table_of(subsets.table.rename(columns={"Inputs": heading}), title, CRITERIA_FORMATS, first_wins=True)
    whole = f"With every input, SBC is {in_words(subsets.all_inputs['SBC'])}."
    blocks: list[Block] = [Text(f"{CRITERIA} {whole}", "note"), table]
    done = subsets.table.dropna(subset="Rank")[:_MOST_BARS]
    if len(done):
        chart_data.append(table_of(done[["Inputs", "Training RMSE"]], "Chart data: subsets"))
        what = "Training RMSE " + ("without these inputs" if subsets.left_out else "from these inputs alone")
        blocks.insert(0, _bars(chart_data[-1], 0, 1, what, GENERAL, 972))
    return blocks


def _curve_blocks(result: Importance, chart_data: list[Table]) -> list[Block]:
    """All curves of a target have one scale, so that a flat one looks flat."""
    curves = {name: curve for name, curve in result.curves.items() if len(curve)}
    if not curves:
        return []
    everything = pd.concat(curves.values())
    charts = []
    for name, target in islice(product(curves, everything.columns), MOST_CHARTS):
        variable, curve = result.inputs[name], curves[name][target]
        values = Column(name, curve.index.tolist(), format_of(variable))
        points = Table([values, Column(target, curve.to_numpy())], "Response")
        chart_data.append(points)
        y_axis = round_span(everything[target].min(), everything[target].max())
        if variable.kind == "category" or len(curve) <= 2:
            kind, look, x_axis = "line", "mark", {}
        else:
            span = round_span(curve.index[0], curve.index[-1], 4)
            kind, look, x_axis = "scatter", "line", {"num_format": format_of(variable)} | span
        series = [Series(target, points.ref(0), points.ref(1), look)]
        charts.append(Chart(kind, name, series, None, target, x_axis, y_axis, SMALL_CHART_PIXELS))
    explanation = (
        "Each curve is the mean prediction when that input is set to one value in every row, and the others stay as "
        "they are. An input that acts only together with another can be important and still have a flat curve."
    )
    wanted = len(curves) * len(everything.columns)
    return [Text("Response curves", "section"), Text(explanation, "note"), *chart_grid(charts, wanted)]
