import csv
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.tables import CLEAN, HEADINGS, ROWS, dataset_of, essence, grid_of

from xlnn import limits
from xlnn.address import Area
from xlnn.data.prepare import prepare
from xlnn.problems import Problem
from xlnn.reading.find_table import find_table
from xlnn.reading.table import frame_table, join_targets
from xlnn.reading.text_file import read_text
from xlnn.settings import choose

TABLE = [HEADINGS, *ROWS]
SMALL = [["Town", "Tax"], ["Ash", 0.1], ["Köln", 0.2], ["Birch Hill", 0.3]]


def sums(rows):
    return [sum(row[column] for row in rows) for column in (1, 2, 3)]


SUMS = sums(ROWS)
MEANS = [total / len(ROWS) for total in SUMS]


def beside(left, right, gap=1, down=0):
    right = [[]] * down + right
    return [row + [""] * gap + (right[n] if n < len(right) else []) for n, row in enumerate(left)]


def split(rows):
    return [[*row[:2], "", *row[2:]] for row in rows]


LAYOUTS = {
    "titles": [["House prices"], ["Year", 2024.0], [], *TABLE],
    "title without a gap": [["House prices"], *TABLE],
    "wide facts above": [["Made by", "Ann", "on", "2024-01-05"], [], *TABLE],
    "group headings": [["", "Building", "", "Sale"], *TABLE],
    "units": [HEADINGS, ["", "m²", "count", "EUR"], *ROWS],
    "units and dashes": [HEADINGS, ["", "-", "-", "$"], *ROWS],
    "not at A1": [[], [], *[["", "", *row] for row in TABLE]],
    "empty rows": [HEADINGS, [], *ROWS[:9], [], [" ", " "], *ROWS[9:29], [], ROWS[29]],
    "double spacing": [line for row in TABLE for line in (row, [])],
    "empty column": split(TABLE),
    "empty first gap": [[row[0], "", *row[1:]] for row in TABLE],
    "title over an empty column": [["", "", "Prices"], *split(TABLE)],
    "title and an empty column": [["Prices"], *split(TABLE), [], ["Source: the town hall"]],
    "title and an empty last gap": [["Prices"], ["2024"], *[[*row[:3], "", row[3]] for row in TABLE]],
    "total": [*TABLE, ["Total", *SUMS]],
    "total after a gap": [*TABLE, [], ["Grand total", "", "", SUMS[2]]],
    "bare total": [*TABLE, ["", *SUMS]],
    "statistics": [*TABLE, ["Average", *MEANS], ["Count", 30.0, 30.0, 30.0]],
    "subtotals": [*TABLE[:9], ["Ash Total", 1.0, 2.0, 3.0], *TABLE[9:], ["Grand Total", *SUMS]],
    "total on top": [HEADINGS, ["All towns", *SUMS], *ROWS],
    "total with rounding": [*TABLE, ["", round(SUMS[0]), SUMS[1], round(SUMS[2])]],
    "total and averages": [*TABLE, ["Total / average", round(MEANS[0], 1), round(MEANS[1], 1), SUMS[2]]],
    "bare average": [*TABLE, [], ["", "", "", MEANS[2]]],
    "labelled average": [*TABLE, ["Average price", "", "", MEANS[2]]],
    "many figures": [*TABLE, ["Total", *SUMS], ["Mean", *MEANS], ["Std. deviation", 1.5, 2.5, 3.5], ["Source:", "us"]],
    "subtotals alone": [*TABLE[:11], ["Subtotal", *sums(ROWS[:10])], *ROWS[10:], ["Subtotal", *sums(ROWS[10:])]],
    "subtotals above": [HEADINGS, ["Total A", *sums(ROWS[:9])], *ROWS[:9], ["Total B", *sums(ROWS[9:])], *ROWS[9:]],
    "summary under": [*TABLE, [], ["Ash", "", "", 2000.0], ["Köln", "", "", 2100.0]],
    "no units": [HEADINGS, ["", "-", "-", "-"], *ROWS],
    "rule of dashes": [HEADINGS, ["---"] * 4, *ROWS],
    "numbered columns": [HEADINGS, ["(1)", "(2)", "(3)", "(4)"], *ROWS],
    "headings merged downwards": [["Town", "Building", "", "Price"], ["", "Size", "Rooms", ""], *ROWS],
    "repeated heading in capitals": [*TABLE[:15], [f"\ufeff{text.upper()}" for text in HEADINGS], *TABLE[15:]],
    "headed notes beside": beside(TABLE, [["To do"], [], ["ask Ann"], [], [], ["ask Ann"]]),
    "assumptions beside": beside(TABLE, [["Rate", 0.2], [], ["Fee", 5.0], [], ["Tax", 7.0]]),
    "footnote": [*TABLE, ["Source: the town hall"]],
    "footnotes": [*TABLE, [], ["Notes"], ["Rows", 30.0]],
    "repeated heading": [*TABLE[:15], HEADINGS, *TABLE[15:]],
    "notes beside": beside(TABLE, [["Ask Ann"], [], ["about this"]], down=2),
    "note in the heading row": beside(TABLE, [["Checked in May"]]),
    "notes touching": beside(TABLE, [["Ask Ann"]], gap=0, down=4),
    "table beside": beside(TABLE, SMALL),
    "table under": [*TABLE, [], ["Taxes"], *SMALL],
    "table above": [*SMALL, [], *TABLE],
}


@pytest.mark.parametrize("wanted", [(), ("price",)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_the_clean_dataset(layout, wanted):
    assert essence(dataset_of(find_table(grid_of(LAYOUTS[layout]), wanted=wanted))) == CLEAN


def test_a_record_named_like_a_statistic_stays():
    assert len(find_table(grid_of([*TABLE, ["Max", 50.0, 2.0, 1000.0]]))) == 31


@pytest.mark.parametrize("level", ["Total", "Colgate Total", "All", "Average"])
@pytest.mark.parametrize("footer", [[], [["Grand total", *SUMS]]])
def test_a_level_named_like_a_total_stays(level, footer):
    rows = [[level if n % 4 == 1 else row[0], *row[1:]] for n, row in enumerate(ROWS)]
    assert len(find_table(grid_of([HEADINGS, *rows, *footer]))) == 30


def test_values_that_double_are_not_totals():
    assert len(find_table(grid_of([["Size", "Time"], *([2.0**n, 3 * 2.0**n] for n in range(16))]))) == 16


@pytest.mark.parametrize("heading", ["Input 1", "pre.1", "Sales 2023", "ABC-12"])
def test_a_heading_shaped_like_a_date_is_a_heading(heading):
    assert find_table(grid_of([[heading, "Output 1"], *(row[2:] for row in ROWS)])).headings[0] == heading


def test_a_faulty_record_after_an_empty_row_does_not_start_another_table():
    rows = [[row[0], row[3]] for row in TABLE]
    with pytest.raises(Problem, match="B22"):
        dataset_of(find_table(grid_of([*rows[:20], [], ["Ash", "sold"], *rows[20:]]), wanted=["Price"]))


def test_the_center_point_of_a_design_is_not_a_total():
    corners = [[a, b, c] for a in (-1, 1) for b in (-1, 1) for c in (-1, 1)]
    assert len(find_table(grid_of([*corners, [0, 0, 0]]))) == 9


def test_two_tables_need_a_choice():
    other = [["Make", "Age", "Km", "Value"], *ROWS]
    grid = grid_of([*TABLE, [], *other])
    with pytest.raises(Problem, match="A1:D31 and A33:D63"):
        find_table(grid)
    assert find_table(grid, wanted=["value"]).headings[0] == "Make"
    assert find_table(grid, Area.cell("Data", 40, 1)).headings[0] == "Make"
    with pytest.raises(Problem, match="more than one table"):
        find_table(grid_of(beside(TABLE, TABLE)), wanted=["Price"])


def test_equally_long_tables_side_by_side_are_told_by_their_first_columns():
    same, other = ([["Town", "Tax"], *([row[0], 0.5] for row in rows)] for rows in (ROWS, ROWS[::-1]))
    assert essence(dataset_of(find_table(grid_of(beside(TABLE, other)), wanted=["Price"]))) == CLEAN
    assert "Tax" in find_table(grid_of(beside(TABLE, same)), wanted=["Price"]).headings


def test_ranges_and_excel_tables():
    grid = grid_of(beside([*TABLE, ["All", 1.0, 2.0, 3.0]], SMALL, gap=0), top=2, left=1)
    declared = replace(grid, tables=(Area("Data", 2, 1, 32, 4),))
    for table in find_table(declared), find_table(declared, Area.cell("Data", 9, 2)):
        assert essence(dataset_of(table)) == CLEAN
    assert find_table(grid, Area("Data", 0, 1, limits.SHEET_ROWS - 1, 4)).area.a1 == "B3:E34"
    with pytest.raises(Problem, match="is empty"):
        find_table(grid, Area("Data", 90, 0, 99, 3))


def test_hidden_rows_are_used_and_noted():
    dataset = dataset_of(find_table(grid_of(TABLE, hidden_rows=frozenset({3, 4, 99}))))
    assert essence(dataset) == CLEAN
    assert "2 hidden or filtered rows" in dataset.notes[0]


def test_blank_and_repeated_headings_get_names():
    table = find_table(grid_of([["x", "", "X", "Price"], *ROWS]))
    assert table.headings == ("x", "Column 2", "X (2)", "Price")
    assert len(table.notes) == 2
    assert [table.find(name) for name in ("x", "X", " PRICE ")] == ["x", "X (2)", "Price"]


@pytest.mark.parametrize("years", [(2021, 2022, 2023), (2023, 2022, 2021), (1880, 1890, 1900)])
def test_years_as_headings(years):
    assert find_table(grid_of([["Town", *map(float, years)], *ROWS])).headings == ("Town", *map(str, years))


def as_text(separator=",", end="\n", number=str, **dialect):
    text = io.StringIO()
    rows = [[cell if isinstance(cell, str) else number(cell) for cell in row] for row in TABLE]
    csv.writer(text, delimiter=separator, lineterminator=end, **dialect).writerows(rows)
    return text.getvalue()


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def french(number):
    return f"{number:,.2f} €".translate(str.maketrans(",.", "\u00a0,"))


FILES = {
    "plain": as_text().encode(),
    "Excel's UTF-8": as_text(end="\r\n").encode("utf-8-sig"),
    "Unicode text": as_text("\t", "\r\n").encode("utf-16"),
    "German Windows": as_text(";", "\r\n", german).encode("cp1252"),
    "French Windows": as_text(";", "\r\n", french).encode("cp1252"),
    "end of file mark": (as_text().rstrip() + "\x1a").encode(),
    "old Mac lines": as_text(end="\r").encode(),
    "quoted": as_text(quoting=csv.QUOTE_ALL).encode(),
    "thousands": as_text(number="{:,.2f}".format).encode(),
    "decimal commas between commas": as_text(number=german).encode(),
    "bars": as_text("|").encode(),
    "spaces": as_text(" ").encode(),
    "spaces after commas": as_text().replace(",", ", ").encode(),
    "declared": ("sep=;\n" + as_text(";")).encode(),
    "titles": ("House prices, by town\n\n" + as_text(";") + "\n\n").encode(),
    "quoted word in a title": ('"Sold" houses\n' + as_text()).encode(),
    "trailing separators": as_text(end=",,\n").encode(),
}


def table_from(tmp_path, content):
    (tmp_path / "table.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return find_table(read_text(tmp_path / "table.txt"))


@pytest.mark.parametrize("kind", FILES)
def test_text_files_give_the_clean_dataset(tmp_path, kind):
    assert essence(dataset_of(table_from(tmp_path, FILES[kind]))) == CLEAN


def test_a_long_quoted_cell_does_not_hide_the_separator(tmp_path):
    remark = '"' + "one of many words\n" * 40 + '"'
    table = table_from(tmp_path, "Remark,Price\n" + "".join(f"{remark},{n}\n" for n in range(60)))
    assert (table.headings, len(table)) == (("Remark", "Price"), 60)


def test_spaces_do_not_split_a_single_column(tmp_path):
    assert table_from(tmp_path, "x\n1 200\n2 400\n3 500\n").column("x").typed.values.tolist() == [1200, 2400, 3500]


def test_an_accent_far_down_a_file(tmp_path):
    content = "Town,Price\n" + "Ash,1.5\n" * 40_000 + "Köln,2.5\n"
    assert table_from(tmp_path, content).columns[0][-1] == "Köln"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("a,Price\n", "no rows"),
        ('a,Price\n1,2\n"3,4\n5,6\n', "quotation mark"),
        ("a;Price\n1.234;1\n5.678;2\n", "Set decimal"),
        ("a,b,Price\n" + "1.5,2,3\n2.5,3,4\n" * 9 + "1,5,2,3\n" + "3.5,4,5\n" * 5, "Line 20"),
        ("a\tPrice\n1\t5\t7\n1\t6\t9\n", "2 headings over 3 columns"),
        ("Sales\n\na,Price\n1,2,500\n2,3,100\n3,1,900\n4,2,200\n", "2 headings over 3 columns"),
        (bytes(range(256)) * 9, "not a text file"),
    ],
)
def test_files_that_cannot_be_used(tmp_path, content, words):
    with pytest.raises(Problem, match=words):
        dataset_of(table_from(tmp_path, content))


@pytest.mark.parametrize(
    ("limit", "words"), [("SHEET_ROWS", "rows"), ("SHEET_COLUMNS", "columns"), ("TABLE_CELLS", "cells")]
)
def test_size_limits(tmp_path, monkeypatch, limit, words):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(Problem, match=f"more than 3 {words}"):
        table_from(tmp_path, FILES["plain"])
    with pytest.raises(Problem, match=f"more than 3 {words}"):
        frame_table(pd.DataFrame(ROWS))


@pytest.mark.parametrize(
    ("y", "values"),
    [("0.5\n1.5\n2.5\n", [0.5, 1.5, 2.5]), ("Y\n0,5\n1,5\n2,5\n", [0.5, 1.5, 2.5]), ("4\n\n6\n", [4, 6])],
)
def test_x_and_y_files_without_headings(tmp_path, y, values):
    table = join_targets(table_from(tmp_path, "1\t2.5\n2\t0.5\n4\t1.5\n"), table_from(tmp_path, y))
    dataset, settings = prepare(table, choose({"partition": "none"}))
    assert (table.headings, settings.target) == (("X1", "X2", "Y"), ("Y",))
    assert dataset.y[:, 0].tolist() == values
    assert dataset.x[-1].tolist() == [4, 1.5]


def test_x_and_y_files_of_different_lengths(tmp_path):
    with pytest.raises(Problem, match="3 rows, and the targets have 2"):
        join_targets(table_from(tmp_path, "1\t2\n2\t0\n4\t1\n"), table_from(tmp_path, "y\n1\n2\n"))


def test_targets_that_could_be_one_column_or_two(tmp_path):
    with pytest.raises(Problem, match="heading row"):
        join_targets(table_from(tmp_path, "1\t2\n2\t0\n4\t1\n"), table_from(tmp_path, "0,5\n1,5\n2,5\n"))


def test_frames_of_any_dtype():
    frame = pd.DataFrame(ROWS, columns=HEADINGS)
    for same in (
        frame,
        frame.astype(object),
        frame.astype(str),
        frame.convert_dtypes(),
        frame.astype({"Town": "category"}),
        pd.DataFrame([*ROWS, [None, *SUMS]], columns=HEADINGS),
    ):
        assert essence(dataset_of(frame_table(same))) == CLEAN
    more = frame.assign(month=pd.period_range("2024-03", periods=30, freq="M"), tags=[["a"], ["b"], []] * 10)
    assert [variable.kind for variable in dataset_of(frame_table(more)).inputs[3:]] == ["date", "category"]
    odd = pd.DataFrame(
        {
            0: pd.array([1, None, 3], "Int64"),
            1.5: pd.array([True, None, False], "boolean"),
            ("a", "b"): pd.to_datetime(["2024-03-01 09:00", None, "2024-03-02 09:00"]).tz_localize("Asia/Tokyo"),
            "code": pd.Categorical([10, 2, None]),
            "Price": [1, 2, 4],
        }
    )
    dataset = dataset_of(frame_table(odd), partition="none")
    kinds = {"0": "number", "1.5": "boolean", "a b": "date", "code": "category"}
    assert {variable.name: variable.kind for variable in dataset.inputs} == kinds
    np.testing.assert_array_equal(dataset.x, [[1, 1, 45352, 1], [np.nan, np.nan, np.nan, 0], [3, 0, 45353, np.nan]])
