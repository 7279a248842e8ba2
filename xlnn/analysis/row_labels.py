"""The columns by which a reader knows a row: its name or ID, its group and its time."""

from itertools import islice

import numpy as np

from xlnn.arrays import Ints
from xlnn.data.dataset import Dataset
from xlnn.data.proposals import by_cells, by_numbers
from xlnn.reading.labels import cell_text
from xlnn.reading.sheet_values import SheetColumn, typed_cells
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

_MOST_NAMES = 2
_ROWS_LOOKED_AT = 200
_MOSTLY = 0.6
_LONGEST_NAME = 60


def row_labels(table: DataTable, dataset: Dataset, settings: Settings) -> list[SheetColumn]:
    """With a value for each row of the dataset, which was made from `table`."""
    return label_columns(table, label_headings(table, dataset, settings), dataset.records - 1, settings)


def label_headings(table: DataTable, dataset: Dataset, settings: Settings) -> list[str]:
    used = {item.name for item in (*dataset.inputs, *dataset.targets)} | {dataset.time, dataset.group, settings.weight}
    names = (name for name in table.headings if name not in used and _names_rows(table, name, dataset, settings))
    dates = (item.name for item in dataset.inputs if item.kind == "date")
    return list(filter(None, [*islice(names, _MOST_NAMES), dataset.group, dataset.time or next(dates, None)]))


def label_columns(table: DataTable, headings: list[str], rows: Ints, settings: Settings) -> list[SheetColumn]:
    """Those of the `headings` that the table has, at these rows."""
    found = set(filter(None, map(table.find, headings)))
    columns = typed_cells(table, settings) if found else []
    return [column._replace(values=column.values[rows]) for column in columns if column.heading in found]


def _names_rows(table: DataTable, heading: str, dataset: Dataset, settings: Settings) -> bool:
    """Short texts, dates or IDs, of which most rows have their own. A copy of the Record ID adds nothing."""
    column, rows = table.column(heading, settings), dataset.records - 1
    texts = list(map(cell_text, column.cells[rows[:: 1 + len(rows) // _ROWS_LOOKED_AT]].tolist()))
    if len(set(texts)) < _MOSTLY * len(texts) or np.median(list(map(len, texts))) > _LONGEST_NAME:
        return False
    if column.kind != "number":
        return True
    is_id = by_cells(table, column, settings)[0] == "ignored" or by_numbers(table, column, rows, settings)
    is_whole = not (np.nan_to_num(amounts := column.amounts(settings.dash)[rows]) % 1).any()
    return bool(is_id) and is_whole and not np.array_equal(amounts, dataset.records)
