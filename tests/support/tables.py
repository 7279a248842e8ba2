"""Small tables for the tests of reading."""

from dataclasses import replace

import numpy as np

from xlnn.data.prepare import prepare
from xlnn.reading.find_table import find_table
from xlnn.reading.grid import Grid
from xlnn.settings import choose

HEADINGS = ["Town", "Size", "Rooms", "Price"]
ROWS = [
    [["Köln", "Ash", "Birch Hill"][n * n % 7 % 3], 40.5 + n * 37 % 101, float(1 + n * 3 % 5), 900.25 + n * 811 % 3001]
    for n in range(30)
]


def grid_of(rows, **more):
    cells = np.full((len(rows), max(map(len, rows))), "", object)
    for number, row in enumerate(rows):
        cells[number, : len(row)] = row
    return Grid(more.pop("sheet", "Data"), cells, **more)


def table_of(**columns):
    return find_table(grid_of([list(columns), *map(list, zip(*columns.values(), strict=True))]), wanted=columns)


def dataset_of(table, target="Price", **given):
    return prepare(table, choose({"target": target, **given}))[0]


def essence(dataset):
    """All that a model's numbers are made from."""
    parts = {name: rows.tolist() for name, rows in dataset.parts.items()}
    inputs, targets = ([replace(it, unit="") for it in side] for side in (dataset.inputs, dataset.targets))
    return inputs, targets, repr(dataset.x.tolist()), dataset.y.tolist(), parts


CLEAN = essence(dataset_of(find_table(grid_of([HEADINGS, *ROWS]))))
