"""The blocks that the sheets of all studies have."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from xlnn.data.dataset import Variable
from xlnn.reading.dates import date_text
from xlnn.reading.labels import in_words
from xlnn.report.render.blocks import Block, Cell, Chart, Charts, Column, Table, Text

if TYPE_CHECKING:
    import pandas as pd

MOST_CHARTS = 120
"""A workbook with thousands of charts opens slowly."""
SMALL_CHART_PIXELS = 316


def opening(summary: Sequence[str]) -> list[Block]:
    """Always two rows, so that the table under them keeps its address from run to run."""
    return [Text(summary[0], "lead"), Text(" ".join(summary[1:]))]


def spelling(target: Variable) -> Callable[[float], str]:
    """What writes the target's values in a sentence."""
    return (lambda day: date_text(round(day))) if target.kind == "date" else in_words


def bullets(title: str, sentences: Sequence[str]) -> list[Block]:
    return [Text(title, "section"), *(Text(f"•  {sentence}") for sentence in sentences)] if sentences else []


def table_of(
    frame: "pd.DataFrame", title: str | None, formats: Mapping[str, str] = {}, first_wins: bool = False
) -> Table:
    """With `first_wins`, the first row stands out. The index is left out, and so is an empty Note column."""
    columns = []
    for heading, series in frame.items():
        values = [None if value == "" else value for value in series.tolist()]
        if heading == "Note" and not any(values):
            continue
        cells = [Cell(value, style="strong") if first_wins and not row else value for row, value in enumerate(values)]
        columns.append(Column(str(heading), cells, formats.get(str(heading))))
    return Table(columns, title)


def chart_grid(charts: Sequence[Chart], wanted: int) -> list[Block]:
    """Small charts, three in a row. They are the first of `wanted`."""
    blocks: list[Block] = [Charts(charts[start : start + 3], 12) for start in range(0, len(charts), 3)]
    if len(charts) < wanted:
        blocks.append(Text(f"These are the first {len(charts):,} of {wanted:,} charts. Python has them all.", "note"))
    return blocks
