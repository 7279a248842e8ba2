"""What mends untidy tables must leave clean ones alone."""

import numpy as np
import pandas as pd
import pytest
from support.tables import dataset_of, essence

from xlnn.reading.find_table import find_table
from xlnn.reading.table import frame_table
from xlnn.reading.text_file import read_text


def read_both_ways(frame, target, folder):
    """The dataset, once it has been checked against the frame."""
    frame.to_csv(folder / "clean.csv", index=False)
    table = find_table(read_text(folder / "clean.csv"))
    assert (table.headings, len(table), table.notes) == (tuple(frame), len(frame), ())
    dataset = dataset_of(table, [target])
    assert essence(dataset) == essence(dataset_of(frame_table(frame), [target]))
    known = frame.dropna(subset=target)
    for variable, values in zip((*dataset.inputs, *dataset.targets), np.c_[dataset.x, dataset.y].T, strict=True):
        if variable.kind == "number":
            np.testing.assert_array_equal(values, known[variable.name])
    assert "gives the target away" not in " ".join(dataset.notes)
    return dataset


def blank(frame, rows, *columns):
    frame.loc[frame.index[rows], list(columns)] = np.nan
    return frame


CHANGES = {
    "no target in the last rows": lambda frame: blank(frame, slice(-30, None), "Price"),
    "gaps in the first row": lambda frame: blank(frame, slice(1), "Size", "Age", "Town"),
    "gaps in the last row": lambda frame: blank(frame, slice(-1, None), "Size", "Age", "Town"),
    "a column that starts late": lambda frame: blank(pd.concat([frame] * 5, ignore_index=True), slice(1100), "Size"),
    "a level called Total": lambda frame: frame.replace({"Town": {"Cedar": "Total"}}).sort_values("Town"),
    "sorted by the target": lambda frame: frame.sort_values("Price"),
    "largest first": lambda frame: frame.sort_values("Price", ascending=False),
    "numbered headings": lambda frame: frame.rename(columns={"Size": "Input 1", "Age": "Input 2", "Town": "pre.1"}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_clean_table_keeps_every_row_number_and_input(houses, tmp_path, change):
    assert len(read_both_ways(CHANGES[change](houses), "Price", tmp_path).inputs) == 4


def test_real_tables_are_read_as_pandas_reads_them(shared, tmp_path):
    for path in sorted((shared / "data").glob("*.csv")):
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""], nrows=3000)
        dataset = read_both_ways(frame, frame.select_dtypes("number").columns[-1], tmp_path)
        assert len(dataset.inputs) == (frame.nunique() > 1).sum() - 1, path.name
