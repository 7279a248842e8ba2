"""Cells that are not what they seem, beside harmless ones that look the same."""

from datetime import UTC, datetime, time, timedelta, timezone

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import odd_cells
from support.tables import dataset_of, table_of
from support.untidy import HEADINGS, RECORDS, TABLE, text_file, with_cells, with_column, workbook, written

import xlnn
from xlnn.problems import Problem
from xlnn.reading.table import frame_table

RNG = np.random.default_rng(0)
SMALL = RNG.uniform(0.1, 12, 80).round(1).tolist()
WIDE = RNG.normal(0, 150, 80).round().tolist()
AGES = RNG.integers(18, 95, 80).tolist()


def read(cells, **given):
    prices = [float(n * n % 7) for n in range(len(cells))]
    return dataset_of(table_of(v=cells, Price=prices), **{"partition": "none", "inputs": "v"} | given)


def notes(result):
    return " ".join(result["notes"])


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (SMALL, [-200] * 20),
        (SMALL, [-999]),
        (SMALL, [9999, 9999]),
        (SMALL, [-99.9, -999] * 3),
        (AGES, [999] * 4),
        (AGES, [-1] * 5),
        ([1000 * age for age in AGES], [-999] * 2),
        ([1, 2, 3, 4, 5] * 9, [98, 99] * 3),
        ([1, 2, 3, 4, 5] * 9, [-9] * 3),
        ([datetime(2024, 1, 1) + timedelta(age) for age in AGES], [datetime(9999, 12, 31)]),
    ],
)
def test_a_code_far_from_the_values_is_a_gap(values, codes):
    dataset = read(values + codes, time="none")
    assert np.isnan(dataset.x[:, 0]).tolist() == [False] * len(values) + [True] * len(codes)
    assert "missing_codes" in " ".join(dataset.notes)
    assert not np.isnan(read(values + codes, missing_codes="none", time="none").x).any()


@pytest.mark.parametrize(
    "values",
    [
        WIDE + [-200] * 20,
        [*SMALL, -200],
        SMALL + [-100, -200, -300] * 5,
        SMALL + [500] * 20,
        [10 * age for age in AGES] + [-200] * 20,
        AGES + [99] * 5,
        [9, 19, 99] * 20,
        [-1, 0, 1] * 20,
        [0, 999] * 20,
    ],
)
def test_real_numbers_stay(values):
    assert read(values).x[:, 0].tolist() == values


def test_a_code_that_is_plain_in_one_column_counts_in_the_others():
    table = table_of(a=SMALL + [-200] * 9, Price=[10 * age for age in AGES] + [-200] * 9)
    assert len(dataset_of(table, partition="none").y) == 80


def test_a_code_in_held_out_rows_alone_changes_no_row():
    prices = np.array(SMALL)
    before = dataset_of(table_of(a=AGES, Price=prices.tolist()))
    prices[before.parts["test"]] = -999
    assert dataset_of(table_of(a=AGES, Price=prices.tolist())).records.tolist() == before.records.tolist()


@pytest.mark.parametrize(
    ("cell", "flags"),
    [(".", ()), (-9999, ()), (0, ("--missing-codes", "Size=0")), ("Not known", ("--missing-codes", "-1, not known"))],
)
def test_the_model_and_the_setup_sheet_keep_the_codes(command, cell, flags):
    meant = command.train(plain := text_file(with_cells("Size", *[""] * 7), "plain.csv"))
    expected = command.predict(plain)
    coded = text_file(with_cells("Size", *[cell] * 7))
    assert command.train(coded, *flags)["scores"] == meant["scores"] == command.run()["scores"]
    assert command.predict(coded) == expected
    assert openpyxl.load_workbook(command.book)["sales"]["C2"].value == cell


def test_codes_that_no_cell_holds_are_named():
    assert "No input or target holds vv=0" in " ".join(read(SMALL, missing_codes="vv=0").notes)


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["47:36", "1:09:39", "19:05"], [2856, 4179, 1145]),
        (["47:36:00", "1:09:39", "52:01:00"], [2856, 4179, 3121]),
        ([timedelta(hours=47, minutes=36), time(1, 9, 39)], [2856, 4179]),
        (["47:36.5", "1:09:39.5"], [2856.5, 4179.5]),
        (["0:23.5", "9:47"], [23.5, 587]),
        (["8:30", "14:05:10", "23:00", "00:00:00"], [30600, 50710, 82800, 0]),
        (["37:30", "40:15:10"], [135000, 144910]),
        (["07:00+00:00", "16:00+09:00", "7:00Z"], [25200] * 3),
    ],
)
def test_times(cells, seconds):
    assert read(cells).x[:, 0] * 86400 == pytest.approx(seconds)


def test_times_that_could_be_hours_or_minutes():
    with pytest.raises(Problem, match='"18:40", which could be hours or minutes'):
        read(["18:40", "1:02:15", "21:10"])


def test_a_new_time_is_in_the_training_rows_unit():
    frame = pd.DataFrame({"v": ["47:36", "1:09:39", "55:10", "1:01:02"] * 5, "y": range(20)})
    short, full = xlnn.fit(frame, "y", hidden=2, epochs=5), pd.DataFrame({"v": ["0:50:00"]})
    assert short.predict(pd.DataFrame({"v": ["50:00"]})).tolist() == short.predict(full).tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "2020-09-01-05:00:00",
        "01Sep2020:05:00:00",
        "01/09/2020 05.00.00",
        "2020-09-01-05.00.00.000000",
        "2020-09-01_05-00-00",
        "20200901T050000Z",
        "01/Sep/2020:07:00:00 +0200",
        "Tue Sep  1 05:00:00 2020",
        "Sep 1, 2020 at 5 AM",
        "1.9.2020 5h00",
        "2020-09-01T14:00+09:00",
        "2020-08-31 23:30:00-05:30",
        "2020-09-01 07:00 CEST",
        datetime(2020, 9, 1, 14, tzinfo=timezone(timedelta(hours=9))),
        datetime(2020, 9, 1, 5, tzinfo=UTC),
    ],
)
def test_spellings_of_one_moment(cell):
    assert read([cell, "13/09/2020"]).x[:, 0].tolist() == [44075 + 5 / 24, 44087]


@pytest.mark.parametrize("cell", ["2020-09-01-0042", "10.1.20.30", "10:00-12:00", "12-03-45-67"])
def test_codes_that_resemble_moments_are_texts(cell):
    assert table_of(v=[cell] * 3, Price=[1, 2, 3]).column("v").kind == "category"


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["AaBb", "aabb", "AaBb ", "aabb"], ("AaBb", "aabb")),
        (["mW", "MW", "kW"] * 2, ("kW", "MW", "mW")),
        (["1.1", "1.10", "1.9", 1.1], ("1.1", "1.10", "1.9")),
        (["1.1", "1.10", "beta", "alpha", "next"], ("1.1", "1.10", "alpha", "beta", "next")),
        (["1.10", "2.25"], ("1.1", "2.25")),
        (["Rome"] * 9 + ["rome"], ("Rome",)),
        (["Rome", "ROME", "Rome", "NY", "ny", "NY"] * 2, ("NY", "Rome")),
        (["AA"] * 19 + ["aa", "AAA"], ("AA", "AAA")),
        (["M", "m", "M", "F", "f", "F"] * 2, ("F", "M")),
    ],
)
def test_levels_that_are_nearly_alike(cells, levels):
    assert read(cells, categorical="v").inputs[0].levels == levels


def test_versions_as_amounts_are_one_number():
    assert read(["1.1", "1.10", "2.5"]).x[:, 0].tolist() == [1.1, 1.1, 2.5]


@pytest.mark.parametrize("levels", [("1.1", "1.10", "1.2"), ("AA", "Aa", "aa")])
def test_such_levels_stay_apart_on_the_data_sheet_and_in_new_rows(command, levels):
    result = command.train(text_file(with_column("Kind", lambda n, _: levels[n % 3])), "--categorical", "Kind")
    assert "are different levels" in notes(result)
    assert result["scores"] == command.run()["scores"]
    assert openpyxl.load_workbook(command.book)["sales"]["G3"].value == levels[1]
    new = text_file([[*HEADINGS, "Kind"], *([*RECORDS[0], level] for level in levels)], "new.csv")
    predictions = command.predict(new)[0]
    assert len(set(predictions) - {None}) == 3
    command("simulate", command.book, "--simulate-rows", "50")


def formatted(form):
    def change(sheet):
        for cell in sheet["C"][1:]:
            cell.number_format = form

    return change


@pytest.mark.parametrize(
    "file", [lambda: text_file(written(Size="${}".format)), lambda: workbook(TABLE, formatted('"$"#,##0.00'))]
)
def test_another_currency_gets_no_prediction(command, file):
    command.train(file())
    command.run()
    sizes = "¥90", "¥91", "$90", "90"
    predictions, said = command.predict(text_file(with_cells("Size", *sizes)[:5], "new.csv"))
    assert predictions[:2] == [None, None]
    assert None not in predictions[2:]
    assert 'Size "¥90" is not in $' in said[0]
    assert set(command.predict(workbook(TABLE, formatted("#,##0 [$€-407]"), "new.xlsx"))[0]) == {None}


@pytest.mark.parametrize("rules", odd_cells.RULES)
def test_units_gap_codes_and_levels_in_new_rows(rules):
    model, rows, expected = odd_cells.ruled_cases(**rules)
    assert not odd_cells.differences(rows, odd_cells.predicted(model, rows), expected)


def test_a_new_member_of_the_group_is_predicted_with_a_note(command):
    command.train(text_file(with_column("Store", lambda n, _: f"S{n % 10}")), "--group", "Store")
    predictions, said = command.predict(text_file([[*HEADINGS, "Store"], [*RECORDS[5], "S77"]], "new.csv"))
    assert predictions != [None]
    assert 'Store "S77" is new to the model, so its interval is wider.' in said[0]


def test_a_frames_last_row_is_a_total_only_if_something_says_so():
    frame = pd.DataFrame({"a": AGES, "Price": SMALL})
    for label, rows in (80, 81), ("Total", 80):
        summed = pd.concat([frame, frame.sum().to_frame(label).T])
        assert len(dataset_of(frame_table(summed)).y) == rows


def test_a_column_of_tiny_numbers():
    with pytest.raises(Problem, match="column v are too small"):
        read([1e-170 * value for value in SMALL])
    assert read([1e-170, *SMALL]).x[0, 0] == 1e-170


def test_inputs_that_add_up_to_the_target_are_named_if_they_were_chosen():
    table = table_of(a=AGES, b=WIDE, Price=np.subtract(AGES, WIDE).tolist())
    assert "follows almost exactly from a with b" in " ".join(dataset_of(table).notes)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_prediction_and_its_error_are_ignored(sign):
    guess = np.array(AGES) + RNG.normal(0, 9, 80)
    table = table_of(Size=SMALL, Guess=guess.round(2), Off=(sign * (AGES - guess)).round(2), Price=AGES)
    dataset = dataset_of(table)
    assert [variable.name for variable in dataset.inputs] == ["Size"]
    assert "Price is the sum or the difference of Guess and Off" in " ".join(dataset.notes)
    assert len(dataset_of(table, ignore="Off").inputs) == 2


def test_formulas_that_use_a_prediction_are_ignored(command):
    import xlsxwriter

    with xlsxwriter.Workbook("own.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Size", "Price", "Guess", "Off", "Double"])
        for row, (size, price) in enumerate(zip(SMALL, AGES, strict=True), 2):
            guess = 0.9 * price + size
            sheet.write_row(row - 1, 0, [size, price])
            sheet.write_formula(f"C{row}", f"=NN_PREDICT(A{row})", None, guess)
            sheet.write_formula(f"D{row}", f"=ABS(B{row}-C{row})", None, abs(price - guess))
            sheet.write_formula(f"E{row}", f"=A{row}^2", None, size**2)
    assert "Each of Guess and Off is ignored, because its formula uses" in notes(command.train("own.xlsx"))


FIRST, LAST = ["Ann", "José", "Peter", "Wei", "Maria", "Tom"], ["Lee", "Núñez", "O'Neil", "Berg", "Kaya"]
PEOPLE = [(first, last) for first in FIRST for last in LAST][::3]
TOWNS = ["New York", "San Jose", "St. Louis", "Charlotte", "Santa Clara", "Fort Worth", "Victoria", "El Paso"]


@pytest.mark.parametrize(
    ("heading", "form"),
    [
        ("Who", "{first}{n}@example.com"),
        ("Who", "{first} {last}"),
        ("Who", "{last}, {first}"),
        ("Who", "Dr. {last}"),
        ("Surname", "{last}"),
        ("Sales rep", "{first}"),
        ("Who", "(212) 555-01{n:02}"),
        ("Who", "+44 20 7946 00{n:02}"),
        ("Phone", "21255501{n:02}"),
        ("Who", "1{n} Elm Street"),
        ("Who", "Lindenstraße 1{n}"),
        ("Home address", "{n} The Green, Ash"),
        ("Who", "900-12-34{n:02}"),
        ("Passport no", "X12345{n:02}"),
    ],
)
def test_a_column_that_names_people_is_no_input_unless_it_is_chosen(heading, form):
    cells = [form.format(n=n, first=first, last=last) for n, (first, last) in enumerate(PEOPLE)] * 8
    table = table_of(**{heading: cells, "Size": SMALL, "Price": AGES})
    dataset = dataset_of(table)
    assert [variable.name for variable in dataset.inputs] == ["Size"]
    assert len(dataset_of(table, inputs=[heading, "Size"]).inputs) == 2


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Patient", [f"S{n:03}" for n in range(8)]),
        ("Name", [f"patient {n}" for n in range(8)]),
        ("Name", TOWNS),
        ("Where", TOWNS),
        ("Brand", ["Calvin Klein", "Hugo Boss", "Ralph Lauren", "Tommy Hilfiger"]),
        ("Customer", ["Acme Ltd", "Martin Group", "Berg GmbH", "Blue Sky"]),
        ("Employee", ["Full time", "Part time", "On call", "Trainee"]),
        ("Phone", ["yes", "no", "landline only", "mobile only"]),
        ("Address", ["urban", "rural"]),
    ],
)
def test_codes_and_names_of_things_stay_inputs(heading, cells):
    table = table_of(**{heading: (cells * 40)[:80], "Size": SMALL, "Price": AGES})
    assert len(dataset_of(table).inputs) == 2


def test_no_export_holds_the_addresses(command, tmp_path):
    rows = [[f"p{n}@example.com", 2021 + year, AGES[n] + year, 900 * AGES[n]] for n in range(40) for year in range(3)]
    command.train(text_file([["Email", "Year", "Age", "Price"], *rows]))
    command.run()
    command("export", command.book, "--to", "python", "--out", "model.py")
    assert "example.com" not in (tmp_path / "model.py").read_text("utf-8")
