import re
from dataclasses import replace

import numpy as np
import pytest
from support import odd_cells, respelled
from support.engines import lambda_results
from support.random_models import OF_CLASSES, PLAIN, assert_same, cells_of, random_model, random_rows

from xlnn import limits
from xlnn.data.coding import Coding, Feature, Input, Target
from xlnn.model import Member, Model
from xlnn.network.layers import Layer
from xlnn.report.stored import lambdas as formula_lambda
from xlnn.report.stored.lambdas import lambda_names


def numbers(rows):
    return [[np.nan if cell == "#N/A" else cell for cell in row] for row in rows]


def check(model, x, folder, **options):
    call = 'PROBABILITY({},"")' if model.gives_classes else "PREDICT({})"
    for found in lambda_results(model, cells_of(model, x), folder, call=call, **options).values():
        assert_same(numbers(found), model.predict(x))


@pytest.mark.parametrize("seed", range(12))
def test_both_engines_agree_with_python(seed, tmp_path):
    model = random_model(seed)
    check(model, random_rows(model, seed, 1 if seed % 5 == 4 else 16), tmp_path)


@pytest.mark.parametrize("hidden", [(199,), (200,), (201, 3), (400,), (2,) * 12])
def test_wide_and_deep_layers(hidden, tmp_path):
    model = random_model(1, pieces=40, hidden=hidden, members=2)
    check(model, random_rows(model, 1, 4), tmp_path, prefix="Sales2")


def test_a_long_block_is_computed_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(formula_lambda, "_CELLS_IN_A_BLOCK", 200)
    model = random_model(2)
    check(model, random_rows(model, 2, 23), tmp_path)


def test_one_cell_and_a_member_without_inputs(tmp_path):
    line = Member((Layer(np.array([[2.0]]), np.array([1.0]), "linear"),), np.array([0]))
    constant = Member((Layer(np.zeros((0, 1)), np.array([4.0]), "linear"),), np.array([], int))
    model = Model(Coding((Input("x"),), (Feature(0),)), (Target("y"),), (line, constant))
    for found in lambda_results(model, [[3.0]], tmp_path).values():
        assert found == [[11.0]]


def test_a_heading_row_is_matched_by_name_and_keeps_the_rows_aligned(tmp_path):
    model = random_model(4)
    x = random_rows(model, 4, 6)
    headings = [f" {item.name.upper() if item.name.isascii() else item.name} " for item in model.coding.inputs]
    rows = [["Other", *headings[::-1]], *(["text", *row[::-1]] for row in cells_of(model, x))]
    for titles, *found in lambda_results(model, rows, tmp_path).values():
        assert titles == [f"Prediction: {target.name}" for target in model.targets]
        assert_same(numbers(found), model.predict(x))


@pytest.mark.parametrize(
    "first", [["Net size", "Sold", "Twon", "Doors"], ["Net size", "Sold", "Town", "Doors", "Town"], [1.0, 2.0, "Ash"]]
)
def test_columns_that_do_not_fit_give_no_number(first, tmp_path):
    rows = [first, [*odd_cells.USUAL, "Ash"][: len(first)]]
    for found in lambda_results(odd_cells.telling_model(), rows, tmp_path).values():
        assert found[0][0] in ("#VALUE!", "#SPILL!")  # cellrune's word for one value where a block was declared
        assert not isinstance(found[1][0], float)


def test_a_level_that_is_also_a_heading_is_data(tmp_path):
    model = odd_cells.telling_model()
    size, *others = model.coding.inputs
    model = replace(model, coding=replace(model.coding, inputs=(replace(size, name="Ash"), *others)))
    for found in lambda_results(model, [odd_cells.USUAL], tmp_path).values():
        assert_same(found, odd_cells.predicted(model, [odd_cells.USUAL]))


@pytest.mark.parametrize("rules", odd_cells.RULES)
def test_cells_are_read_as_python_reads_them(rules, tmp_path):
    model, rows = odd_cells.telling_model(**rules), odd_cells.odd_rows()
    for engine, found in lambda_results(model, rows, tmp_path).items():
        assert not odd_cells.differences(rows, numbers(found), respelled.expected_of(model, rows)), engine


@pytest.mark.parametrize(
    ("other", "first"), [("2,5", None), ("1.234,5 €", None), ("1,234.5", 1.234), ("$1,234", 1.234)]
)
def test_a_point_among_decimal_commas_is_not_guessed(other, first, tmp_path):
    model = odd_cells.telling_model()
    rows = [[text, *odd_cells.USUAL[1:]] for text in ("1.234", other)]
    expected = odd_cells.predicted(model, [[first or "refused", *odd_cells.USUAL[1:]], rows[1]])
    for found in lambda_results(model, rows, tmp_path).values():
        assert_same(numbers(found), expected)


def test_dates_that_count_from_1904(tmp_path):
    model = odd_cells.telling_model()
    rows = [[1.0, 45000.0 - 1462, "Ash", 45352.0 - 1462], [1.0, "2023-03-15", "Ash", "2024-03-01"]]
    # ironcalc has no 1904 system.
    found = lambda_results(model, rows, tmp_path, date1904=True)["cellrune"]
    assert_same(found, odd_cells.predicted(model, [rows[1]] * 2))


@pytest.mark.parametrize("rules", odd_cells.RULES)
def test_units_gap_codes_and_levels_that_are_nearly_alike(rules, tmp_path):
    model, rows, expected = odd_cells.ruled_cases(**rules)
    for engine, found in lambda_results(model, rows, tmp_path).items():
        assert not odd_cells.differences(rows, numbers(found), expected), engine


def test_a_rare_spelling_never_gives_another_number(tmp_path):
    model, rows = odd_cells.telling_model(averages_unknown=True), odd_cells.rare_rows()
    for engine, found in lambda_results(model, rows, tmp_path).items():
        assert not odd_cells.other_numbers(rows, numbers(found), odd_cells.predicted(model, rows)), engine


def bounds(model, x, level):
    return np.stack(model.interval(x, level), axis=2).reshape(len(x), -1)


@pytest.mark.parametrize("seed", sorted(set(range(12)) - {OF_CLASSES}))
def test_the_interval_agrees_with_python(seed, tmp_path):
    model, level = random_model(seed), (0.5, 0.63, 0.8, 0.95, 0.99)[seed % 5]
    x = random_rows(model, seed, 1 if seed == 4 else 10)
    for found in lambda_results(model, cells_of(model, x), tmp_path, call=f"INTERVAL({{}},{level})").values():
        assert_same(numbers(found), bounds(model, x, level))


def test_the_interval_is_of_90_percent_unless_told_and_has_headings(tmp_path):
    model = random_model(1, words=PLAIN)
    x = random_rows(model, 1, 3)
    rows = [[item.name for item in model.coding.inputs], *cells_of(model, x)]
    left_out = lambda_results(model, rows, tmp_path, call="INTERVAL({})")["ironcalc"]
    for titles, *found in (left_out, *lambda_results(model, rows, tmp_path, call="INTERVAL({},Z99)").values()):
        assert titles == [f"{side}: {target.name}" for target in model.targets for side in ("Lower", "Upper")]
        assert_same(numbers(found), bounds(model, x, 0.9))


@pytest.mark.parametrize(("level", "error"), [("90", "#NUM!"), ("0", "#NUM!"), ('"wide"', "#VALUE!"), ("0.9", "#N/A")])
def test_an_interval_that_cannot_be_given(level, error, tmp_path):
    model = random_model(0) if error != "#N/A" else replace(random_model(0), intervals=None)
    rows = cells_of(model, random_rows(model, 0, 1))
    assert lambda_results(model, rows, tmp_path, call=f"INTERVAL({{}},{level})")["ironcalc"][0][0] == error


def test_a_predicted_date_counts_from_1904_where_the_workbook_does(tmp_path):
    model = random_model(0, words=PLAIN)
    model = replace(model, targets=(replace(model.targets[0], kind="date", center=45000.0),))
    x = random_rows(model, 0, 1)
    rows = cells_of(model, x - [1462 * (item.kind == "date") for item in model.coding.inputs])
    for call, expected in (("PREDICT({})", model.predict(x)), ("INTERVAL({},0.9)", bounds(model, x, 0.9))):
        assert_same(lambda_results(model, rows, tmp_path, date1904=True, call=call)["cellrune"], expected - 1462)


@pytest.mark.parametrize(("empty_rows", "engines"), [(2, ("ironcalc", "cellrune")), (1100, ("cellrune",))])
def test_whole_columns_end_at_their_last_filled_row(empty_rows, engines, tmp_path):
    """ironcalc has no arrays as long as a sheet, which it takes to find a row that is far below the others."""
    model = odd_cells.telling_model()
    rows = [odd_cells.USUAL, *[[None] * 4] * empty_rows, [True, None, None, None]]
    found = lambda_results(model, rows, tmp_path, whole_columns=True)
    for engine in engines:
        assert_same(numbers(found[engine]), odd_cells.predicted(model, rows))


def test_a_row_far_out_of_range_spoils_no_other(tmp_path):
    model = random_model(6, words=PLAIN)
    x = random_rows(model, 6, 3)
    x[1, [item.kind == "number" for item in model.coding.inputs]] = 1e99
    for found in lambda_results(model, cells_of(model, x), tmp_path).values():
        assert_same(numbers(found[::2]), model.predict(x)[::2])


def test_a_class_is_shown_as_a_cell_holds_it(tmp_path):
    names = ("2", "-2.5", "2.50", "007", "1E5", "5%", "TRUE", "true", "=1+1", 'a"b', "1,000", " 3", "two\nlines")
    model = Model(
        Coding((Input("x"),), tuple(Feature(0, "level", at + 1.0) for at in range(len(names)))),
        tuple(Target("y", "category", (name,)) for name in names),
        (Member((Layer(np.eye(len(names)), np.zeros(len(names)), "linear"),), np.arange(len(names))),),
        link="softmax",
    )
    rows = [*([at + 1.0] for at in range(len(names))), [99.0], ["many"]]
    expected = [2, -2.5, *names[2:6], True, *names[7:], 2, "#N/A"]
    assert expected[:-2] == model.classes.values
    for engine, found in lambda_results(model, rows, tmp_path).items():
        assert [cell for (cell,) in found] == expected, engine


@pytest.mark.parametrize(("asked", "position"), [('"AA"', 0), ('"Aa"', 1), ('" b "', 2), ("2", 3), ('"aa"', None)])
def test_the_probability_of_one_class(asked, position, tmp_path):
    model = random_model(OF_CLASSES, words=("AA", "Aa", "B", "2", *PLAIN), targets=4)
    x = random_rows(model, 0, 1)
    for found in lambda_results(model, cells_of(model, x), tmp_path, call=f"PROBABILITY({{}},{asked})").values():
        assert found == [["#VALUE!" if position is None else pytest.approx(model.predict(x)[0, position])]]


@pytest.mark.parametrize(
    ("seed", "call", "instead"),
    [(OF_CLASSES, "INTERVAL({},0.9)", "NNP_PROBABILITY"), (0, 'PROBABILITY({},"")', "NNP_INTERVAL")],
)
def test_what_the_model_does_not_give_is_said(seed, call, instead, tmp_path):
    model = random_model(seed)
    for found in lambda_results(model, cells_of(model, random_rows(model, 0, 1)), tmp_path, call=call).values():
        assert found[0][0].endswith(f"use {instead}.")


def test_the_formulas_keep_to_what_excel_takes():
    for name, formula in lambda_names("A_long_prefix_1").items():
        assert len(formula) <= limits.FORMULA_CHARACTERS
        code = re.sub(r'"[^"]*"', "", formula)
        assert not re.search(r"[@~\[\]$\s]", code), name
        for variable in re.findall(r"_xlpm\.(\w+)", code):
            assert not re.fullmatch(r"[a-z]{1,3}\d+|r\d*(c\d*)?|c\d*", variable), "looks like a cell"
        steps = np.cumsum([{"(": 1, ")": -1}.get(character, 0) for character in code])
        assert steps.max() <= 64
        assert steps[-1] == 0


@pytest.mark.parametrize("case", respelled.CASES)
@pytest.mark.parametrize("engine", ["ironcalc", "cellrune"])
def test_a_respelled_level_is_never_taken_for_a_new_one(case, engine, tmp_path):
    respelled.check(case, lambda model, rows: numbers(lambda_results(model, rows, tmp_path)[engine]))


def test_an_edited_weight_gives_no_prediction(tmp_path):
    for found in lambda_results(odd_cells.telling_model(), [odd_cells.USUAL], tmp_path, edited=True).values():
        assert found == [["#VALUE!"]]
