import copy
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.books import changed_parts, parts
from support.tools import convert

import xlnn as api
from xlnn.jobs.examples import BLANK, EXAMPLES, write_example
from xlnn.settings import DECLARED, METHODS, choose, unmet

TEMPLATES = Path(__file__).parents[2] / "workbook_templates"


def test_roles_are_proposed_and_the_output_is_asked_for(xlnn, houses, book, edit, workspace):
    houses.assign(ID=range(240), Same=1).to_excel(book, index=False)
    xlnn("setup", book)
    roles = {name: edit(book).beside(name).value for name in ("Size", "Town", "ID", "Same", "Price")}
    assert roles == {"Size": "input", "Town": "categorical", "ID": "ignored", "Same": "ignored", "Price": "input"}
    assert "role output" in xlnn("run", book, status=2)
    with edit(book) as user:
        user.set(Price="Output", Garage="CATEGORICAL", effort="Quick")
    xlnn("run", book)
    assert [item.kind for item in workspace(book).model.coding.inputs] == ["number", "number", "category", "category"]


def test_every_setting_has_help_and_a_check_where_one_fits(ready, edit):
    shown = edit(ready)
    rows = {row[1].value: row for row in shown.book["NN_Setup"].iter_rows()}
    checked = shown.book["NN_Setup"].data_validations.dataValidation
    for key, declared in DECLARED.items():
        if declared.on_sheet:
            assert (rows[key][0].value, rows[key][3].value) == (declared.label, declared.help)
            check = next((check for check in checked if rows[key][2].coordinate in check.sqref), None)
            assert not declared.kind.options or check.formula1 == f'"{",".join(declared.kind.options)}"'
    assert next(check for check in checked if shown.beside("momentum").coordinate in check.sqref).formula2 == "1"


def showing(path):
    """The words in the rows of NN_Setup that are not folded away, each with its place among those rows."""
    sheet = openpyxl.load_workbook(path)["NN_Setup"]
    rows = (row for row in sheet.iter_rows() if not sheet.row_dimensions[row[0].row].hidden)
    return {cell.value: at for at, row in enumerate(rows, 1) for cell in row}


@pytest.mark.parametrize("columns", [5, 12, 13, 80])
def test_the_first_screen_has_the_roles_and_the_main_choices(xlnn, columns):
    pd.DataFrame(np.random.default_rng(0).normal(size=(30, columns))).add_prefix("x").to_csv("t.csv", index=False)
    xlnn("setup", "t.csv")
    shown = showing("t.xlsx")
    assert shown.keys() & DECLARED.keys() == {"effort", "partition", "interval_level", "new_data", "refit", "model"}
    assert max(shown[label] for label in ("x4", "effort", "model")) <= 30


def test_a_group_with_a_changed_setting_is_open(xlnn, book):
    xlnn("setup", book, "--target", "Price", "--goal", "min", "--effort", "quick")
    shown = showing(book)
    assert {"goal", "constraints"} <= shown.keys()
    assert not shown.keys() & {"method", "sheet", "folds"}


def test_every_role_is_offered_and_put_in_words(xlnn, houses, book, edit, workspace):
    houses.assign(Grade=np.resize([1, 2, 3], 240)).to_excel(book, index=False)
    xlnn("setup", book)
    with edit(book) as user:
        user.set(Grade="classes", Price="ignored")
        checks = user.book["NN_Setup"].data_validations.dataValidation
        assert "classes" in next(check for check in checks if user.beside("Grade").coordinate in check.sqref).formula1
    assert workspace(book).dataset.classes.names == ("1", "2", "3")
    computed = openpyxl.load_workbook(convert(book), data_only=True)["NN_Setup"]
    meanings = {name: meaning for meaning, name, *_ in computed.values}
    assert [meanings[name] for name in ("Grade", "Price", "Town")] == [
        "Predict the class in",
        "Leave out",
        "Use the label",
    ]
    assert computed["A5"].value.startswith("Ready to predict Grade from 4 of")


def test_an_output_of_text_lists_its_classes(xlnn, book, edit):
    xlnn("setup", book, "--target", "Town")
    assert edit(book).beside("Town", offset=2).value.startswith("3 classes: ")


def test_a_row_of_the_first_release_counts_among_the_columns_too(edit, workspace, tmp_path):
    book = Path(shutil.copy(Path(__file__).with_name("setup_format_1.xlsx"), tmp_path))
    with edit(book) as user:
        sheet = user.book["NN_Setup"]
        sheet.insert_rows(row := user.beside("Wind").row)
        old = user.beside("partition").row
        sheet.move_range(f"A{old}:H{old}", rows=row - old)
    assert workspace(book).settings.partition == (70, 30, 0)


def test_the_first_releases_sheet_is_rewritten_with_all_that_it_said(xlnn, workspace):
    book = Path(shutil.copy(Path(__file__).with_name("setup_format_1.xlsx"), "old.xlsx"))
    before = workspace(book).saved
    assert xlnn("setup", book)["sheets"] == ["NN_Setup"]
    after = workspace(book).saved
    assert after.says_the_same(before)
    assert after.notes == before.notes == []
    assert "Hidden layers" in showing(book)
    assert not [name for name in openpyxl.load_workbook(book).sheetnames if "kept" in name]


def test_the_number_of_checks_does_not_grow_with_the_columns(xlnn, ready, edit):
    pd.DataFrame(np.eye(40)).add_prefix("x").to_csv("wide.csv", index=False)
    xlnn("setup", "wide.csv")
    narrow, wide = (edit(book).book["NN_Setup"].data_validations.count for book in (ready, "wide.xlsx"))
    assert narrow == wide


def test_the_top_line_follows_the_roles(ready, edit):
    saved = openpyxl.load_workbook(ready, data_only=True)["NN_Setup"]["A5"].value
    with edit(ready) as user:
        for title, roles in {"none": {"Price": "ignored"}, "two": {"Age": "Output"}}.items():
            twin = user.book.copy_worksheet(user.book["NN_Setup"])
            twin.title = title
            for name, role in roles.items():
                twin[user.beside(name).coordinate] = role
    computed = openpyxl.load_workbook(convert(ready), data_only=True)
    assert saved.startswith("Ready to predict Price from 4 of")
    assert computed["NN_Setup"]["A5"].value == saved
    assert computed["none"]["A5"].value.startswith("Choose output")
    assert computed["two"]["A5"].value.startswith("Ready to predict 2 outputs from 3 of")


def test_grey_cells_are_those_that_python_passes_over(ready, edit):
    """The rules' own formulas are put in cells, and LibreOffice computes them."""
    cases = [{"method": method} for method in METHODS]
    cases += [{"method": "backprop", "output_activation": "tanh", "order": "original", "rescale": "unit_norm"}]
    cases += [{"method": "automatic", "rescale": "unit_norm", "simulate_rows": 0, "partition_order": "sequential"}]
    with edit(ready) as user:
        sheet, rows = user.book["NN_Setup"], {key: user.beside(key).row for key in DECLARED if DECLARED[key].on_sheet}
        for area, (rule, *_) in sheet.conditional_formatting._cf_rules.items():
            if rule.type == "expression":
                sheet.cell(next(iter(area.sqref)).min_row, 12, f"={rule.formula[0]}")
        for number, case in enumerate(cases):
            twin = user.book.copy_worksheet(sheet)
            twin.title = f"case{number}"
            for key, value in ({"simulate_rows": 9} | case).items():
                twin.cell(rows[key], 3, value)
    computed = openpyxl.load_workbook(convert(ready), data_only=True)
    for number, case in enumerate(cases):
        grey = {key for key, row in rows.items() if computed[f"case{number}"].cell(row, 12).value}
        assert grey == {key for key in rows if unmet(key, case)}


@pytest.mark.parametrize("typed", [60, 0.6, "60%", "60/40", "60% / 40%", "0.6/0.4", " 60, 40 "])
def test_a_percentage_may_be_typed_in_any_way(ready, edit, typed, workspace):
    with edit(ready) as user:
        user.set(partition=typed)
    assert workspace(ready).settings.partition == pytest.approx((60, 40, 0))


@pytest.mark.parametrize("typed", [80, 0.8, "80%", "0,8"])
def test_a_level_may_be_typed_in_any_way(typed):
    assert choose({"interval_level": typed}).interval_level == pytest.approx(0.8)


def test_all_problems_are_reported_together_with_their_cells(xlnn, ready, edit):
    with edit(ready) as user:
        user.set(epochs="lots", Town="sometimes")
        user.book["Sales"]["A9"] = "tbc"
        places = [user.beside(label).coordinate for label in ("epochs", "Town")]
    message = xlnn("run", ready, status=2)
    assert all(f"NN_Setup!{place}" in message for place in places)
    assert "A9" in message


def test_an_untouched_sheet_stays_as_the_user_left_it(xlnn, ready, edit, workspace):
    with edit(ready) as user:
        user.set(method="Backprop", momentum="0,5")
    before = parts(ready)
    assert "NN_Setup" not in xlnn("run", ready)["sheets"]
    assert "xl/worksheets/sheet2.xml" in before.keys() - changed_parts(before, parts(ready))
    assert workspace(ready).settings.momentum == 0.5


def test_inserted_rows_and_notes_survive_a_rewrite(xlnn, ready, edit, workspace):
    with edit(ready) as user:
        sheet = user.book["NN_Setup"]
        for label, note in ("epochs", "Ask about this"), ("Age", "Age is from the deeds"):
            sheet.insert_rows(row := user.beside(label).row, 2)
            sheet.cell(row, 1, note).font = copy.copy(sheet.cell(row + 2, 1).font)
    for epochs in 6, 7:
        xlnn("run", ready, "--epochs", epochs)
    values = [value for row in edit(ready).book["NN_Setup"].values for value in row]
    assert values.count("Ask about this") == values.count("Age is from the deeds") == 1
    assert workspace(ready).settings.epochs == 7


def test_added_rows_and_columns_are_followed(xlnn, book, edit, lean):
    xlnn("setup", book, "--range", "Sales!A1:E241", "--target", "Price", "--ignore", "Garage", *lean)
    with edit(book) as user:
        sales = user.book["Sales"]
        for row in list(sales.values)[1:61]:
            sales.append(row)
        for row in range(1, 302):
            sales.cell(row, 6, "Rooms" if row == 1 else row % 7)
    result = xlnn("run", book)
    assert result["scores"]["training"]["n"] == 180
    assert api.load(book).inputs == ["Size", "Age", "Town", "Rooms"]
    assert any("Rooms as input" in note for note in result["notes"])


def test_a_column_of_the_models_own_predictions_does_not_become_an_input(xlnn, ready, edit, houses):
    xlnn("run", ready)
    predicted = api.load(ready).predict(houses)
    with edit(ready) as user:
        for column, values in enumerate([["Guess", *predicted], ["Off by", *(houses.Price - predicted)]], 6):
            for row, value in enumerate(values, 1):
                user.book["Sales"].cell(row, column, value)
    xlnn("run", ready)
    assert api.load(ready).inputs == ["Size", "Age", "Town", "Garage"]


def test_a_part_of_a_table_stays_that_part(xlnn, book, lean):
    xlnn("setup", book, "--range", "A1:E101", "--target", "Price", *lean)
    assert xlnn("run", book)["scores"]["training"]["n"] == 60


def test_a_renamed_column_or_sheet_is_followed_with_a_note(xlnn, ready, edit):
    before = xlnn("run", ready, "--ignore", "Garage")
    with edit(ready) as user:
        user.book["Sales"]["D1"], user.book["Sales"]["E1"] = "Parking", "Sold for"
        user.book["Sales"].title = "Tom's sales"
    after = xlnn("run", ready)
    assert after["scores"] == before["scores"]
    assert all(any(words in note for note in after["notes"]) for words in ("now called Sold for", "named Sales"))
    assert xlnn("run", ready)["scores"] == before["scores"]


def test_a_deleted_column_stops_train_until_set_up_drops_it(xlnn, ready, edit):
    with edit(ready) as user:
        user.book["Sales"].delete_cols(2)
        place = user.beside("Age").coordinate
    assert f"NN_Setup!{place}: Age" in xlnn("run", ready, status=2)
    xlnn("setup", ready)
    xlnn("run", ready)
    assert api.load(ready).inputs == ["Size", "Town", "Garage"]


def test_a_columns_own_coding_and_the_partition_column(xlnn, houses, book, edit, lean, workspace):
    houses.assign(Part=np.resize(["t", "t", "v", "s"], 240)).to_excel(book, index=False)
    xlnn("setup", book, "--target", "Price", "--coding", "town=binary", *lean)
    with edit(book) as user:
        user.set(Part="partition")
        for offset, value in enumerate(["Ramp", 50, 150], 3):
            user.beside("Size", offset=offset).value = value
    assert [part["n"] for part in xlnn("run", book)["scores"].values()] == [120, 60, 60]
    features = workspace(book).model.coding.features
    assert features[0][1:6] == ("linear", 50, 100, 0, 1)
    assert [feature.shape for feature in features].count("bit") == 2
    assert "no effect" in xlnn("run", book, "--partition", "50/50", status=2)


def test_grey_values_are_passed_over_with_a_note_and_a_blank_seed_takes_the_clock(xlnn, ready, edit):
    with edit(ready) as user:
        user.set(momentum=0.9, seed=None)
    first, second = xlnn("run", ready), xlnn("run", ready)
    assert any("no effect: momentum" in note for note in first["notes"])
    assert first["seed"] != second["seed"]
    assert edit(ready).beside("seed", "NNP_Output").value == str(second["seed"])


def test_a_newer_sheet_is_refused(xlnn, ready, edit):
    with edit(ready) as user:
        user.beside("Setup format").value = 2
    assert "newer xlnn" in xlnn("run", ready, status=2)


def test_format_1_opens_whole(workspace):
    """The file was saved by the first release, and is never made again."""
    settings = workspace(Path(__file__).with_name("setup_format_1.xlsx")).settings
    assert (settings.target, settings.categorical, settings.ignore) == (("Ozone",), ("Month",), ("Sunshine",))
    assert (settings.method, settings.hidden, settings.momentum, settings.seed) == ("backprop", (4, 2), 0.3, None)
    assert (settings.coding, settings.bounds) == ({"Wind": ("ramp", 5, 15)}, {"Temperature": (50, "none")})
    assert (settings.partition, settings.test_detailed, settings.model) == ((70, 30, 0), False, "Old")
    assert settings.expression == "[@Ozone]>70"


@pytest.mark.parametrize("name", [BLANK, *EXAMPLES])
def test_the_templates_are_those_that_the_code_makes(name, tmp_path):
    write_example(name, tmp_path / "made.xlsx")
    made, kept = (openpyxl.load_workbook(path) for path in (tmp_path / "made.xlsx", TEMPLATES / f"{name}.xlsx"))
    assert {sheet.title: list(sheet.values) for sheet in made} == {sheet.title: list(sheet.values) for sheet in kept}


@pytest.mark.parametrize("name", ["houses", "ozone", "parity"])
def test_each_example_trains_as_it_is(xlnn, name):
    shutil.copy(TEMPLATES / f"{name}.xlsx", "example.xlsx")
    assert xlnn("run", "example.xlsx")["scores"]["training"]["r2"] > (0.98 if name == "parity" else 0.65)


def test_the_blank_template_takes_a_pasted_table(xlnn, houses, lean):
    xlnn("example", "blank")
    with pd.ExcelWriter("blank.xlsx", "openpyxl", mode="a", if_sheet_exists="overlay") as writer:
        houses.to_excel(writer, sheet_name="Data", index=False)
    assert xlnn("run", "blank.xlsx", "--target", "Price", *lean)["scores"]["test"]["n"] == 48
