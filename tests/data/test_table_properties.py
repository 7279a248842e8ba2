from contextlib import suppress
from datetime import date

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tables import dataset_of, essence, grid_of, table_of

from xlnn.data.learn_coding import learn_coding
from xlnn.data.new_rows import read_cells, read_rows
from xlnn.problems import Problem
from xlnn.reading.find_table import find_table
from xlnn.reading.grid import UNSAVED
from xlnn.reading.sheet_values import typed_cells
from xlnn.reading.text_file import read_text
from xlnn.settings import choose

WORDS = [
    "",
    " ",
    "NA",
    "-",
    "#N/A",
    "Total",
    "a",
    "A",
    "TRUE",
    "007",
    "1,5",
    "1.234",
    "$3",
    "5%",
    "1/2/2024",
    "2024-03-01",
]
TEXTS = st.sampled_from(WORDS) | st.text("0123456789.,-+eE%$() /:", max_size=8) | st.text(max_size=4)
CELLS = TEXTS | st.floats() | st.integers() | st.booleans() | st.dates() | st.times() | st.just(UNSAVED)


def usable(table):
    """Raises nothing but a Problem."""
    dataset = dataset_of(table, [table.headings[-1]], dash="zero")
    coding = learn_coding(dataset.inputs, dataset.x[dataset.parts["training"]], choose({}))
    assert np.isfinite(dataset.y).all()
    assert np.isfinite(coding.apply(dataset.x)).all()
    assert len(read_rows(coding, table).notes) == len(table)


@settings(max_examples=200)
@given(st.lists(st.lists(CELLS | st.just("") | st.integers(0, 3), min_size=1, max_size=5), min_size=1, max_size=12))
def test_any_cells_give_a_dataset_or_a_problem(rows):
    with suppress(Problem):
        usable(find_table(grid_of(rows)))


@given(content=st.binary(max_size=60) | st.text('ab1.,;\t"\n\r ', max_size=80).map(str.encode))
def test_any_file_gives_a_dataset_or_a_problem(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(content)
    with suppress(Problem):
        usable(find_table(read_text(path)))


@settings(max_examples=100)
@given(st.lists(CELLS, min_size=2, max_size=2))
def test_one_row_is_read_as_it_is_among_many(row):
    dataset = dataset_of(
        table_of(n=[1.5, 2, 3], c=["a", "007", "b"], Price=[1, 5, 2]), categorical="c", partition="none"
    )
    coding = learn_coding(dataset.inputs, dataset.x, choose({}))
    one, many = (read_cells(coding, [["n", "c"], *[row] * count]) for count in (1, 50))
    np.testing.assert_array_equal(one.x[0], many.x[0])
    assert (one.bad[0], one.notes[0]) == (many.bad[0], many.notes[0])


@settings(max_examples=150)
@given(st.lists(st.tuples(TEXTS, st.sampled_from(WORDS)), min_size=1, max_size=3), st.sampled_from(["v", "v,w", None]))
def test_a_data_sheet_gives_the_dataset_of_its_file(pairs, categorical):
    rows = [[*pair, str(n * n % 5)] for n, pair in enumerate(pairs * 4)]
    table = find_table(grid_of([["v", "w", "Price"], *rows], separator=","), wanted=["v", "w", "Price"])
    try:
        expected = essence(dataset_of(table, categorical=categorical))
    except Problem:
        return
    columns = {}
    for heading, values, is_date in typed_cells(table, choose({})):
        cells = ["" if cell is None or cell != cell else cell for cell in values.tolist()]
        as_date = lambda cell: date.fromordinal(date(1899, 12, 30).toordinal() + int(cell))  # noqa: E731
        columns[heading] = [as_date(cell) if is_date and isinstance(cell, float) else cell for cell in cells]
    assert essence(dataset_of(table_of(**columns), categorical=categorical)) == expected


def test_a_data_sheet_loses_nothing():
    table = table_of(code=["007", "12"], card=["1234567890123456789", "1"], mixed=["1,5", "x"], n=["$1.50", ""])
    values = [column.values.tolist() for column in typed_cells(table, choose({}))]
    assert repr(values) == repr([["007", "12"], ["1234567890123456789", "1"], [1.5, "x"], [1.5, np.nan]])


@given(st.lists(st.floats(-1e6, 1e6), min_size=5, max_size=5))
def test_numbers_in_test_rows_change_nothing_that_is_learned(numbers):
    columns = {"Id": list(range(20)), "Flat": [1] * 20, "Kind": [n % 3 for n in range(20)]}
    columns |= {"Size": [n * 7 % 11 for n in range(20)], "Price": [n * n % 13 for n in range(20)]}

    def learned():
        dataset = dataset_of(table_of(**columns), categorical="Kind")
        rows = dataset.parts["training"]
        coding = learn_coding(dataset.inputs, dataset.x[rows], choose({}))
        return (
            coding.features,
            coding.apply(dataset.x[rows]).tolist(),
            dataset.y[rows].tolist(),
            dataset.parts["test"].tolist(),
        )

    before = learned()
    for cells, number in zip(columns.values(), numbers, strict=True):
        for row in before[-1]:
            cells[row] = number
    assert learned() == before


def test_a_worksheet_function_finds_a_long_level_in_every_row_of_a_long_range():
    long = "x" * 300
    dataset = dataset_of(table_of(c=[long, f"{long}y", long], Price=[1, 5, 2]), categorical="c", partition="none")
    rows = read_cells(learn_coding(dataset.inputs, dataset.x, choose({})), [[long], [f"{long}y"]] * 35_000)
    assert rows.x[:, 0].tolist() == [0, 1] * 35_000
    assert not rows.bad.any()
