import numpy as np
import pytest
from support.tables import HEADINGS, ROWS, dataset_of, grid_of, table_of

from xlnn.data.learn_coding import learn_coding
from xlnn.data.new_rows import read_actuals, read_cells, read_rows
from xlnn.problems import Problem
from xlnn.reading.find_table import find_table
from xlnn.settings import choose

DATASET = dataset_of(find_table(grid_of([HEADINGS, *ROWS])))


def coding_of(dataset=DATASET, rows=slice(None), **given):
    return learn_coding(dataset.inputs, dataset.x[rows], choose(given))


def test_columns_match_by_heading_or_else_by_order():
    shuffled = [["rooms ", "Extra", "TOWN", "Size"], *[[row[2], "x", row[0].upper(), str(row[1])] for row in ROWS]]
    bare = [row[:3] for row in ROWS]
    for cells in shuffled, bare:
        for new in read_rows(coding_of(), find_table(grid_of(cells))), read_cells(coding_of(), cells):
            assert new.x.tolist() == DATASET.x.tolist()
            assert not new.bad.any()
            assert set(new.notes) == {""}
    assert read_cells(coding_of(), shuffled[:2]).heading_row
    assert read_cells(coding_of(), bare[:1]).x.tolist() == DATASET.x[:1].tolist()


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([["Town", "Sise", "Rooms"], ROWS[0][:3]], r"no column Size.*Did you mean Sise"),
        ([["Town", "Size", "Rooms", "Size"], ROWS[0]], "two columns headed Size"),
        ([ROWS[0]], "takes 3: Town, Size and Rooms"),
    ],
)
def test_columns_that_do_not_match(cells, words):
    with pytest.raises(Problem, match=words):
        read_cells(coding_of(), cells)


@pytest.mark.parametrize(
    ("row", "given", "bad", "words"),
    [
        (["Elm", 50, 2], {}, True, 'Town "Elm" is a level that the model never saw.'),
        (["Elm", 50, 2], {"unknown_category": "average"}, False, "average level"),
        (["Ash", 999, 2], {}, False, "Size is outside the training range"),
        (["Ash", None, 2], {}, False, "training median"),
        (["Ash", "#N/A", 2], {"missing": "drop"}, True, "Size is missing."),
        (["", 50, 2], {}, False, "Town is missing"),
        (["Ash", "big", 2], {}, True, 'Size "big" is not a number'),
        (["Ash", "1,234", 2], {}, True, "two ways"),
        (["Ash", "-", 2], {}, True, "dash"),
        (["Ash", "-", 2], {"dash": "missing"}, False, "training median"),
        ([None, "", " "], {}, True, "The row is empty."),
    ],
)
def test_a_row_has_its_own_note(row, given, bad, words):
    new = read_cells(coding_of(**given), [ROWS[0][:3], row, ROWS[1][:3]])
    assert new.bad.tolist() == [False, bad, False]
    assert words in new.notes[1]
    assert new.notes[1].startswith("No prediction.") == bad
    assert new.notes[::2] == ["", ""]
    assert read_cells(coding_of(**given), [row]).bad[0] == bad
    assert new.x[::2].tolist() == DATASET.x[:2].tolist()


def test_an_untrained_level_is_predicted_with_a_note():
    new = read_cells(coding_of(rows=DATASET.x[:, 0] != 0), [["Ash", 60.0, 2.0]])
    assert not new.bad[0]
    assert "no training row has" in new.notes[0]


@pytest.mark.parametrize(
    ("levels", "cell", "position"),
    [
        (["EU", "NA"], "na", 1),
        (["50%", "half", "some"], "50%", 0),
        (["007", "010"], 7.0, 0),
        ([1.0, 2.0], "2.0", 1),
        (["Größe", "v"], "V", 1),
        (["a", "x" * 300], "x" * 300, 1),
    ],
)
def test_a_lone_cell_is_read_in_the_light_of_the_model(levels, cell, position):
    table = table_of(v=levels * 2, Price=list(range(2 * len(levels))))
    coding = coding_of(dataset_of(table, categorical="v", partition="none"))
    for count in 1, 100:
        assert read_cells(coding, [[cell]] * count).x.tolist() == [[position]] * count


def test_a_doubt_about_a_whole_column_is_a_message():
    table = table_of(Town=["Ash"], Size=["1,234"], Rooms=[2.0])
    with pytest.raises(Problem, match="Set decimal"):
        read_rows(coding_of(), table)
    assert read_rows(coding_of(), table, choose({"decimal": "comma"})).x[0, 1] == 1.234


def test_actual_values():
    actual = read_actuals(DATASET.targets, table_of(Size=[1, 2, 3], PRICE=["$5", "", "soon"]))
    np.testing.assert_array_equal(actual, [[5], [np.nan], [np.nan]])
    assert read_actuals(DATASET.targets, table_of(Size=[1, 2])) is None
