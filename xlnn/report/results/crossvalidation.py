"""NNP_CrossValidation."""

import pandas as pd

from xlnn.analysis.studies.crossvalidation import CrossValidation
from xlnn.analysis.studies.split_scores import ON_TRAINING_ROWS
from xlnn.report.render.blocks import Block, Chart, Charts, Fold, Series, Sheet, Table, Text
from xlnn.report.render.looks import PERCENT, number_format
from xlnn.report.results.blocks.studies import bullets, opening, table_of

_CHARTED_OUTPUTS = 6
_MOST_BARS = 30
_FROM_ZERO = {"min": 0}


def crossvalidation_sheet(result: CrossValidation, model_name: str) -> Sheet:
    outputs, error = result.loss.outputs, result.loss.heading
    formats = {"R2": "0.000", "AUC": "0.000", "Log loss": "0.000", "Accuracy": PERCENT}
    if len(outputs) == 1:
        in_its_units = error, "Spread", "MAD", *result.scores["Model"], ON_TRAINING_ROWS
        formats |= dict.fromkeys(in_its_units, number_format(result.scores[error]))

    def shown(frame: pd.DataFrame, title: str) -> Table:
        return table_of(frame if len(outputs) > 1 else frame.drop(columns="Output"), title, formats)

    explanation = (
        f"The figures come from {result.scheme}; the test rows were left alone. Each split trained a model of its own, "
        f"and scored it on the rows that it held out. A lower {result.loss.name} is better. The spread is its "
        "standard deviation between the splits."
    )
    blocks: list[Block] = [*opening(result.summary), shown(result.scores, "On held-out rows")]
    blocks.append(Text(explanation, "note"))
    chart_data: list[Table] = []
    blocks += [_charts(result, output, chart_data) for output in outputs[:_CHARTED_OUTPUTS]]
    blocks += bullets("Notes", result.notes)
    tables = [shown(result.splits, f"{error} of each split")]
    if len(result.learning_curve):
        tables.insert(
            0, shown(result.learning_curve, f"Learning curve: {result.loss.name} by the number of training rows")
        )
    blocks.append(Fold("The charts' figures", tables))
    return Sheet(f"{model_name}_CrossValidation", "Cross-validation", blocks, chart_data)


def _charts(result: CrossValidation, output: str, chart_data: list[Table]) -> Charts:
    def series(frame: pd.DataFrame, columns: list[str], look: str) -> list[Series]:
        points = table_of(frame[frame["Output"] == output].dropna()[columns], f"Chart data: {output}")
        chart_data.append(points)
        return [Series(name, points.ref(0), points.ref(at + 1), look, at) for at, name in enumerate(columns[1:])]

    few = result.splits["Split"].max() <= _MOST_BARS
    splits = series(result.splits, ["Split", *result.scores["Model"].unique()], "bars" if few else "dots")
    y_title = f"{result.loss.heading} of {output}"
    charts = [Chart("column" if few else "scatter", "Error of each split", splits, "Split", y_title, {}, _FROM_ZERO)]
    if len(result.learning_curve):
        curve = series(result.learning_curve, list(result.learning_curve.columns[1:]), "line")
        charts.append(
            Chart("scatter", "Would more rows help?", curve, "Training rows", y_title, _FROM_ZERO, _FROM_ZERO)
        )
    return Charts(charts)
