"""No line of a text file is lost, or read under other headings, without a message."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tables import CLEAN, HEADINGS, ROWS, dataset_of, essence
from support.untidy import TABLE, text_file

from xlnn.problems import Problem
from xlnn.reading.find_table import find_table
from xlnn.reading.text_file import read_text

pytestmark = pytest.mark.usefixtures("command")

PIPES = [["Size", "Part", "Price"], *([f"{n * 7 % 50}.5", f"pipe {n % 4}", f"{900 + n * 31}"] for n in range(200))]
NUMBERS = [["a", "b", "c", "Price"], *np.random.default_rng(0).uniform(1, 9, (60, 4)).round(2).tolist()]


def read(rows, separator=",", changes={}):  # noqa: B006
    """`changes` are whole lines, by their number."""
    lines = [changes.get(number, separator.join(map(str, row))) for number, row in enumerate(rows, 1)]
    Path("t.csv").write_text("\n".join(lines) + "\n", "utf-8", newline="")
    return find_table(read_text(Path("t.csv")))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "changes",
    [
        {51: '1.5,"big one,950', 121: '2.5,pipe 14",960'},
        {51: '1.5,"big one,950', 52: '2.5,pipe 14",960'},
        {2: '1.5,"big one,950', 201: '2.5,pipe,960"'},
        {51: '1.5,",950', 52: '2.5,",960'},
        {51: '1.5,"big one,950', 70: '2.5,"pipe",960'},
    ],
)
def test_stray_quotes_swallow_no_rows(separator, changes):
    with pytest.raises(Problem, match=rf"(?i)line {min(changes)} of t.csv"):
        read(PIPES, separator, {number: line.replace(",", separator) for number, line in changes.items()})


@pytest.mark.parametrize(
    "cell", ["one\ntwo", "Flat 2, High St\n12, York", "a, b, c\nd, e, f\ng, h, i", "1\n2\n3", "a\n\n"]
)
@pytest.mark.parametrize("column", range(3))
def test_a_real_cell_of_several_lines_is_read(cell, column):
    cells = ["1.5", "950"]
    cells.insert(column, f'"{cell}"')
    rows = [[*[row[0], row[2]][:column], row[1], *[row[0], row[2]][column:]] for row in PIPES]
    table = read(rows, changes={51: ",".join(cells)})
    assert (len(table), table.columns[column][49]) == (200, cell)


def test_a_lone_carriage_return_inside_a_text_ends_no_line():
    table = read(PIPES, changes={9: "2.5,big\rone,960"})
    assert (len(table), table.columns[1][7]) == (200, "big one")


def test_an_inch_mark_alone_is_a_character():
    assert read(PIPES, changes={9: '2.5,pipe 14",960'}).columns[1][7] == 'pipe 14"'


@pytest.mark.parametrize(
    ("rows", "absent"), [(NUMBERS, 1), (NUMBERS, 3), ([HEADINGS, *ROWS], 0), ([HEADINGS, *ROWS], 2)]
)
def test_lines_that_may_lack_a_middle_cell_are_named(rows, absent):
    rows = [row[:absent] + row[absent + 1 :] if number % 10 == 0 else row for number, row in enumerate(rows, 1)]
    with pytest.raises(Problem, match=r"Lines 10, 20.* fewer than the 4 cells"):
        read(rows)


def test_a_line_is_named_by_its_place_in_the_file():
    with pytest.raises(Problem, match="Line 32 of"):
        read(PIPES, changes={5: '1.5,"a\nb\nc",950', 30: "1.5,950"})


@given(st.integers(2, 31), st.integers(0, 3), st.sampled_from(",;\t|"))
def test_a_short_line_is_refused_or_keeps_its_columns(line, absent, separator):
    rows = [list(row) for row in (HEADINGS, *ROWS)]
    del rows[line - 1][absent]
    if absent == 3:
        assert read(rows, separator).columns[3][line - 2] == ""
    else:
        with pytest.raises(Problem, match=f"Line {line} "):
            read(rows, separator)


def test_lines_that_plainly_end_early_are_read():
    rows = [[*row, "sold twice"] if n % 9 == 1 else row for n, row in enumerate(ROWS)]
    assert essence(dataset_of(read([[*HEADINGS, "Notes"], *rows, ["Source: the town hall"]]))) == CLEAN


def test_an_extra_cell_is_noticed_even_if_the_last_is_empty():
    assert len(read([HEADINGS, *ROWS], changes={7: "Ash,50.5,3,2000,"})) == 30
    with pytest.raises(Problem, match=r"Line 7 .* too far right"):
        read([HEADINGS, *ROWS], changes={7: "Ash,50,5,3,"})


def test_a_doubled_tab_is_named():
    with pytest.raises(Problem, match=r"Line 7 .* extra tab"):
        read(NUMBERS, "\t", {7: "1.5\t\t2.5\t3.5\t4.5"})


@pytest.mark.parametrize("separator", " ,;\t")
@pytest.mark.parametrize("name", ['"{}"', '"car {}"', '"{}7"'])
def test_row_names_without_a_heading(separator, name):
    rows = [[name.format(n + 1), f'"{row[0]}"', *row[1:]] for n, row in enumerate(ROWS)]
    dataset = dataset_of(read([[f'"{text}"' for text in HEADINGS], *rows], separator))
    assert essence(dataset) == CLEAN
    assert "one heading too few" in dataset.notes[0]


@pytest.mark.parametrize("name", ['"ford torino {}"', "ford{}", "ford gran torino {}"])
@pytest.mark.parametrize("heading", [[], ["mpg cyl  disp hp weight acc year origin\tname"]])
def test_runs_of_spaces_and_a_tab_before_the_last_column(name, heading):
    if heading and " " in name and '"' not in name:
        heading = [re.sub(" +", "  ", heading[0])]
    lines = [
        f"{18 + n:.1f}   8   {307 - 9 * n:<10.1f} {'?' if n == 3 else 130.5:<10} {3504 + n}.      12.0   70  1\t"
        + (name.format(n) if n % 2 else "vw")
        for n in range(30)
    ]
    table = read([[line] for line in (*heading, *lines)])
    assert (len(table.headings), len(table)) == (9, 30)
    assert table.column(table.headings[4]).typed.values[2] == 3506


def test_aligned_columns_with_spaces_in_their_texts():
    assert essence(dataset_of(read([[f"{cell!s:>14}" for cell in row] for row in (HEADINGS, *ROWS)], ""))) == CLEAN


@pytest.mark.parametrize("cell", ["555 1234", "12 kg", "1 234,5", "2024-03-01 12:30", "a;b", "1,2,3"])
def test_a_tab_file_is_not_cut_inside_its_cells(cell):
    assert read([["Two words", "Price"], *([cell, n] for n in range(9))], "\t").headings == ("Two words", "Price")


@pytest.mark.parametrize(("encoding", "town"), [("cp1250", "Łódź"), ("cp1251", "Москва"), ("shift_jis", "東京")])
def test_a_guessed_encoding_is_said_and_can_be_set(command, encoding, town):
    rows = [[town if cell == "Köln" else cell for cell in row] for row in TABLE]
    file = text_file(rows, encoding=encoding)
    try:
        said = read_text(Path(file)).notes[0]
    except Problem as problem:
        said = str(problem)
    assert "set encoding" in said
    assert "encoding" not in " ".join(command.train(file, "--encoding", encoding)["notes"])
    assert command.predict(file, "--encoding", encoding) == command.predict(text_file(rows, "unicode.csv"))
    command.train(text_file(rows, "unicode.csv"))
    assert "no prediction" not in command("score", command.book, "--new-data", file, "--encoding", encoding).lower()


def test_one_western_word_is_read_rightly():
    grid = read_text(Path(text_file([*NUMBERS, ["Tromsø"]], encoding="cp1252")))
    assert grid.cells[-1, 0] == "Tromsø"
    assert '"Tromsø"' in grid.notes[0]


def test_an_encoding_that_there_is_not(command):
    for name in "klingon", "hex":
        assert "text encoding" in command.train(text_file(TABLE), "--encoding", name, status=2)
