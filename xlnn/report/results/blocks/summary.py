"""The table of figures with which a score sheet opens. Its cells have defined names, and keep their addresses."""

from collections.abc import Mapping
from typing import NamedTuple

from xlnn.analysis.scores import Figures
from xlnn.arrays import Floats
from xlnn.report.render.blocks import Cell, Column, Formula, Table
from xlnn.report.render.looks import PERCENT, number_format


class Figure(NamedTuple):
    label: str
    name: str | None
    """What ends its defined name."""
    format: str | None
    """None is for the output's own units."""
    meaning: str


FIGURES = {
    "sse": Figure("SSE", "SSE", None, "The sum of the squared errors"),
    "mse": Figure("MSE", "MSE", None, "The mean squared error"),
    "rmse": Figure("RMSE", "RMSE", None, "The typical error"),
    "mad": Figure("MAD", "MAD", None, "The average size of an error"),
    "r2": Figure("R2", "R2", "0.0000", "The share of variation explained"),
    "n": Figure("Rows", None, "#,##0", ""),
    "mape": Figure("MAPE", "MAPE", PERCENT, "Average % error, leaving out zeros"),
    "bias": Figure("Bias", "Bias", None, "Above 0: predictions are too low"),
    "within_10": Figure("Within 10%", "Within10", PERCENT, "Predictions this close to the actual"),
    "accuracy": Figure("Accuracy", "Accuracy", PERCENT, "Rows that get the right class"),
    "precision": Figure("Precision", "Precision", PERCENT, "Right, of the rows given the class"),
    "recall": Figure("Recall", "Recall", PERCENT, "Found, of the rows that have it"),
    "f1": Figure("F1", "F1", "0.000", "Precision and recall in one figure"),
    "auc": Figure("AUC", "AUC", "0.000", "Ranking: 0.5 is blind, 1 is perfect"),
    "log_loss": Figure("Log loss", "LogLoss", "0.0000", "The error of the probabilities"),
}
"""In the order of the sheet, by their keys in Figures."""


def summary_table(
    stem: str, figures: Mapping[str, Figures], title: str = "Summary", live: Mapping[str, Formula] = {}
) -> Table:
    """`figures` are by output. The first one's cells are named `stem`_RMSE and so on, the second's `stem`_RMSE_2.

    A figure that is among `live` shows that formula.
    """
    shown = {key: figure for key, figure in FIGURES.items() if any(key in its for its in figures.values())}
    columns = [Column("Metric", [figure.label for figure in shown.values()], style="label")]
    for number, (output, its) in enumerate(figures.items(), 1):
        suffix = f"_{number}" if number > 1 else ""
        # The bias has the decimals of the error that it is part of.
        sizes = {**its, "bias": its.get("rmse", 0)}
        cells = [
            Cell(live.get(key, its[key]), looks or number_format([sizes[key]]), name=name and f"{stem}_{name}{suffix}")
            for key, (_, name, looks, _) in shown.items()
        ]
        columns.append(Column(f"Value: {output}" if len(figures) > 1 else "Value", cells, align="right"))
    return Table(columns, title)


def with_meanings(summary: Table) -> Table:
    """The summary with a column of meanings, which run on into the empty column to their right."""
    meanings = {figure.label: figure.meaning for figure in FIGURES.values()}
    words = [meanings[str(label)] for label in summary.columns[0].values]
    return Table([*summary.columns, Column("Meaning", words, style="help", width=18)], summary.title)


def summary_title(weight: Floats | None) -> str:
    return "Summary" if weight is None else "Summary, weighted"
