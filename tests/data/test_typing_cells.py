from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import pytest
from support.tables import dataset_of, table_of

from xlnn.problems import Problem
from xlnn.reading.grid import UNSAVED

NAN = np.nan
MEASURES = ("{} kg", "1{} kg"), ("{}.5k", "{}.2M"), ("{} m2", "1{} m2"), ("R {}.50", "R 1{}.00")


def read(cells, beside=None, **given):
    columns = {"v": cells, "Price": [float(n * n % 7) for n in range(len(cells))]} | ({"w": beside} if beside else {})
    inputs = {} if "categorical" in given else {"inputs": "v"}
    return dataset_of(table_of(**columns), partition="none", **inputs, **given)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "2,25", "-3", "1.234,5", "1.234"], [1.5, 2.25, -3, 1234.5, 1234]),
        (["1,234.5", "1,234", "12,34,567", ".5", "1e3", "1.5E-2"], [1234.5, 1234, 1234567, 0.5, 1000, 0.015]),
        (["1 234,5", "1\u00a0000", "2\u202f000,25"], [1234.5, 1000, 2000.25]),
        (["1'234.5", "'12", " 7 ", "+8", "−9", "10-", "４４．５"], [1234.5, 12, 7, 8, -9, -10, 44.5]),
        (["$1,234", "($5.50)", "-$2", "$ (3)", "$0.7610235250"], [1234, -5.5, -2, -3, 0.761023525]),
        (["1,5 €", "2 €", 3.0], [1.5, 2, 3]),
        (["CHF 300.-", "CHF 1'200.–", "CHF 2.50", "CHF 7.50-"], [300, 1200, 2.5, -7.5]),
        (["1.200,- €", "300,-- €"], [1200, 300]),
        (['="1.5"', "\u200e2.5", "3\u200b"], [1.5, 2.5, 3]),
        (["45%", 0.5, "0.25"], [0.45, 0.5, 0.25]),
        (["01MAR2024", "1 de marzo de 2024", "03-2024"], [45352] * 3),
        (["7.6%", "50 %", "-0.7%"], [0.076, 0.5, -0.007]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1.234", "5.678"], [1.234, 5.678]),
        ([1.0, "", "#N/A", "#DIV/0!", "NA", "n/a", "?", "NULL", " ", 2], [1, *[NAN] * 8, 2]),
        ([True, "false", "TRUE", False], [1, 0, 1, 0]),
        ([Decimal("1.5"), np.float32(2), time(6), "18:00"], [1.5, 2, 0.25, 0.75]),
        ([date(2024, 3, 1), datetime(2024, 3, 1, 12), 45353.0, date(1900, 1, 1)], [45352, 45352.5, 45353, 1]),
        (["2024-03-01", "1 Mar 2024", "March 1st, 2024", "01-MAR-24", "1. März 2024", "2024年3月1日"], [45352] * 6),
        (["2024-03-01T06:00:00Z", "2024/3/1 6:00 PM", "Fri, 1 Mar 2024", "Mar-24"], [45352.25, 45352.75, 45352, 45352]),
        (["01/03/2024", "13/03/2024"], [45352, 45364]),
        (["3/1/24", "3/13/24"], [45352, 45364]),
        (["01.03.2024", "13.03.2024"], [45352, 45364]),
    ],
)
def test_spellings(cells, values):
    np.testing.assert_array_equal(read(cells).x[:, 0], values)


@pytest.mark.parametrize(
    ("cells", "words", "setting", "values"),
    [
        (["1,234", "5,678"], "Set decimal", {"decimal": "comma"}, [1.234, 5.678]),
        (["1,234", "5,678"], "Set decimal", {"decimal": "point"}, [1234, 5678]),
        (["1.200", "950"], "Set decimal", {"decimal": "comma"}, [1200, 950]),
        (["01/03/2024", "02/03/2024"], "Set date_order", {"date_order": "day_first"}, [45352, 45353]),
        (["03/01/2024", "03/02/2024"], "Set date_order", {"date_order": "month_first"}, [45352, 45353]),
        (["24-03-01", "24-03-20"], "Set date_order", {"date_order": "year_first"}, [45352, 45371]),
        (["-", 1.0, " $ -  "], "Set dash", {"dash": "zero"}, [0, 1, 0]),
        (["–", 1.0], "Set dash", {"dash": "missing"}, [NAN, 1]),
    ],
)
def test_two_readings_need_a_setting(cells, words, setting, values):
    with pytest.raises(Problem, match=f"column v, Data!A2 .*{words}"):
        read(cells)
    np.testing.assert_array_equal(read(cells, **setting).x[:, 0], values)


def test_other_columns_settle_a_doubt():
    assert read(["1.234", "5.678"], ["1,5", "2"]).x[:, 0].tolist() == [1234, 5678]
    assert read(["1,234", "5,678"], ["1.5", "2"]).x[:, 0].tolist() == [1234, 5678]
    assert read(["01/03/2024", "02/03/2024"], ["13/03/2024", ""]).x[:, 0].tolist() == [45352, 45353]


@pytest.mark.parametrize(
    "stray",
    [
        "abc",
        "12 kg",
        "<5",
        "None",
        "inf",
        "1_000",
        "1.2.3",
        "1e5.-",
        "2,5",
        "€3",
        1e200,
        np.inf,
        date(2024, 5, 1),
        UNSAVED,
    ],
)
def test_a_stray_in_a_number_column_is_named(stray):
    with pytest.raises(Problem, match="column v, Data!A4") as raised:
        read(["$1.5", "$2.5", stray, 4.0, "1.25"])
    assert raised.value.cell.a1 == "A4"


def test_a_number_that_lost_its_percent_sign_is_named():
    with pytest.raises(Problem, match=r"Data!A3 .* percent sign"):
        read(["45%", 47.0, "52%"])


def test_dates_that_excel_converted_only_in_part_are_named():
    late = [f"{day}/03/2024" for day in (13, 20, 27)]
    with pytest.raises(Problem, match="swapped"):
        read([date(2024, 1, 3), date(2024, 5, 3), date(2024, 9, 3), *late])
    assert read([date(2024, 3, 1), date(2024, 3, 5), date(2024, 3, 19), *late]).inputs[0].kind == "date"


@pytest.mark.parametrize(
    ("cells", "words"),
    [([20240301, 20240415, 20231130], "looks like dates"), (["1.234", "5.678"], '"1.234" is read as 1.234')],
)
def test_a_reading_that_may_not_be_meant_is_noted(cells, words):
    assert words in " ".join(read(cells).notes)


def test_one_decimal_comma_does_not_turn_a_column_into_thousands():
    with pytest.raises(Problem, match='"2,5"'):
        read([f"{n}.125" for n in range(1, 40)] + ["2,5"])


def test_amounts_with_units_or_many_texts_are_not_taken_for_a_category():
    measures = ([form.format(n) for n in range(10) for form in forms] for forms in MEASURES)
    for cells in *measures, ["unknown"] * 12 + [1.5, 2.5, 3.5, 4.5]:
        with pytest.raises(Problem, match="not a number"):
            read(cells)


def test_gaps_are_counted_and_rows_stay_aligned():
    dataset = read([1.0, "", "#N/A", "#DIV/0!", 5.0])
    assert dataset.y[:, 0].tolist() == [0, 1, 4, 2, 2]
    assert "v is missing in 3 rows (Data!A3, Data!A4 and Data!A5)" in " ".join(dataset.notes)


@pytest.mark.parametrize(
    ("cells", "levels", "positions"),
    [
        (["red", " Red ", "red", "BLUE", "", "#N/A"], ("BLUE", "red"), [1, 1, 1, 0, NAN, NAN]),
        (["a b", "a b", "a  b", "a\u00a0b.", "ａ b\u200b", "ab", "a b+"], ("a b", "a b+", "ab"), [0, 0, 0, 0, 0, 2, 1]),
        (["None", "NA", "EU"], ("EU", "NA", "None"), [2, 1, 0]),
        ([1, 1.0, "1", "1.0", 10, "2", "NA"], ("1", "2", "10"), [0, 0, 0, 0, 2, 1, NAN]),
        (["007", "010", "007"], ("007", "010"), [0, 1, 0]),
        ([True, 1, "true", "x", "y", "z", "x"], ("1", "TRUE", "x", "y", "z"), [1, 0, 1, 2, 3, 4, 2]),
        (["=1+1", "</script>", 'a"b', "50%*"], ("50%*", "</script>", "=1+1", 'a"b'), [2, 1, 3, 0]),
        (["Gro\u0308ße", "Größe", "Größe"], ("Größe",), [0, 0, 0]),
        ([date(2024, 3, 1), "1 Mar 2024"], ("2024-03-01",), [0, 0]),
    ],
)
def test_levels(cells, levels, positions):
    dataset = read(cells, categorical="v")
    assert dataset.inputs[0].levels == levels == read(cells[::-1], categorical="v").inputs[0].levels
    np.testing.assert_array_equal(dataset.x[:, 0], positions)
