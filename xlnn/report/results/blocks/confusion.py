"""The confusion matrix, and the figures of each class."""

from collections.abc import Sequence

import numpy as np

from xlnn.analysis.class_scores import by_class
from xlnn.arrays import Floats
from xlnn.output_kind import Classes
from xlnn.reading.labels import quoted
from xlnn.report.render.blocks import Cell, Column, Formula, Table
from xlnn.report.results.blocks.summary import FIGURES


def _count_format(counts: Floats) -> str:
    """Weights need not be whole."""
    return "#,##0.00" if (counts % 1).any() else "#,##0"


def matrix_table(
    classes: Classes, counts: Floats, formulas: Sequence[Sequence[str]] = (), title: str = "Confusion matrix"
) -> Table:
    """`counts`, and any `formulas` that give them, are by actual and then by predicted class."""
    columns = [Column("Actual", classes.names, style="label")]
    for given, name in enumerate(classes.names):
        cells = [
            Cell(Formula(formulas[at][given], count) if formulas else count, style="strong" if at == given else None)
            for at, count in enumerate(counts[:, given].tolist())
        ]
        columns.append(Column(f"Predicted {name}", cells, _count_format(counts)))
    return Table(columns, title)


def by_class_table(classes: Classes, actual: Floats, predicted: Floats, weight: Floats | None) -> Table:
    positions = classes.likeliest(actual)
    figures = by_class(positions, classes.probabilities(predicted), weight)._asdict()
    columns = [
        Column("Class", classes.names, style="label"),
        Column("Rows", np.bincount(positions, minlength=len(classes.names)), "#,##0"),
        *(Column(FIGURES[key].label, values, FIGURES[key].format) for key, values in figures.items()),
    ]
    return Table(columns, "Each class against the others (the summary has their means)")


def commonest_mistake(classes: Classes, counts: Floats) -> str:
    wrong = counts - np.diag(counts.diagonal())
    if not wrong.any():
        return "Every row gets its right class."
    actual, given = divmod(int(wrong.argmax()), len(wrong))
    return (
        f"The commonest mistake is to take {quoted(classes.names[actual])} for {quoted(classes.names[given])}. It "
        f"happens to {wrong.max() / counts[actual].sum():.1%} of the rows of that class."
    )
