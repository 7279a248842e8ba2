"""NNP_CrossValidation."""

import pandas as pd

from xlnn.analysis.studies.crossvalidation import LINE, NETWORK, CrossValidation
from xlnn.report.render.blocks import Block, Chart, Charts, Series, Sheet, Table, Text
from xlnn.report.render.looks import number_format
from xlnn.report.results.blocks.studies import bullets, opening, table_of

_CHARTED_TARGETS = 6
_MOST_BARS = 30
_FROM_ZERO = {"min": 0}


def crossvalidation_sheet(result: CrossValidation, model_name: str) -> Sheet:
    targets = result.scores["Output"].unique().tolist()
    errors = dict.fromkeys(
        ("RMSE", "Spread", "MAD", NETWORK, LINE, "Network on its training rows"), number_format(result.scores["RMSE"])
    )

    def shown(frame: pd.DataFrame, title: str) -> Table:
        if len(targets) > 1:
            return table_of(frame, title, {"R2": "0.000"})
        return table_of(frame.drop(columns="Output"), title, errors | {"R2": "0.000"})

    explanation = (
        f"The figures come from {result.scheme}; the test rows were left alone. Each split learned its own coding and "
        "model, and was scored on the rows that it held out. The spread is the deviation of RMSE between the splits."
    )
    blocks: list[Block] = [
        *opening(result.summary),
        shown(result.scores, "On held-out rows"),
        Text(explanation, "note"),
    ]
    chart_data: list[Table] = []
    blocks += [_charts(result, target, chart_data) for target in targets[:_CHARTED_TARGETS]]
    blocks += bullets("Notes", result.notes)
    if len(result.learning_curve):
        blocks.append(shown(result.learning_curve, "Learning curve: RMSE by the number of training rows"))
    blocks.append(shown(result.splits, "RMSE of each split"))
    return Sheet(f"{model_name}_CrossValidation", "Cross-validation", blocks, chart_data)


def _charts(result: CrossValidation, target: str, chart_data: list[Table]) -> Charts:
    def series(frame: pd.DataFrame, columns: list[str], look: str) -> list[Series]:
        points = table_of(frame[frame["Output"] == target].dropna()[columns], f"Chart data: {target}")
        chart_data.append(points)
        return [Series(name, points.ref(0), points.ref(at + 1), look, at) for at, name in enumerate(columns[1:])]

    few = result.splits["Split"].max() <= _MOST_BARS
    splits = series(result.splits, ["Split", NETWORK, LINE], "bars" if few else "dots")
    y_title = f"RMSE of {target}"
    charts = [Chart("column" if few else "scatter", "Error of each split", splits, "Split", y_title, {}, _FROM_ZERO)]
    if len(result.learning_curve):
        curve = series(result.learning_curve, list(result.learning_curve.columns[1:]), "line")
        charts.append(Chart("scatter", "Learning curve", curve, "Training rows", y_title, {"min": 0}, _FROM_ZERO))
    return Charts(charts)
