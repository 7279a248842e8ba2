"""One command after another on a workbook that its user goes on editing."""

import datetime
import shutil

import numpy as np
import pandas as pd
import pytest
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table
from support.books import changed_parts, parts, sheet_names
from support.books import edit as edit_part

import xlnn as api
from xlnn.hosts.file import FileHost


def add_sheet(book, name, frame, **place):
    with pd.ExcelWriter(book, "openpyxl", mode="a") as writer:
        frame.to_excel(writer, sheet_name=name, index=False, **place)


def said(result, words):
    return any(words in note for note in result["notes"])


def test_role_flags_add_up_and_an_empty_one_clears(xlnn, ready, workspace):
    def roles(*flags):
        return "".join(role[0] if role != "ignored" else "-" for role in xlnn("setup", ready, *flags)["roles"].values())

    assert roles("--ignore", "Age", "--categorical", "Garage") == "i-cco"
    assert roles("--ignore", "Size") == "--cco"
    assert said(xlnn("train", ready), "Ignored, as the setup sheet says: Size and Age")
    assert roles("--ignore", "", "--categorical", "") == "iicio"
    assert roles("--inputs", "town,age") == "-ic-o"
    assert roles("--target", "Size", "--inputs", "Age,Town") == "oic--"
    assert roles("--inputs", "") == "oicii"
    xlnn("setup", ready, "--coding", "Age=ramp:1:9", "--method", "adam")
    xlnn("setup", ready, "--coding", "", "--epochs", "")
    assert not {"coding", "epochs"} & workspace(ready).saved.values.keys()


def test_a_partition_column_can_be_given_up(xlnn, houses, book, lean):
    houses.assign(Part=np.resize(["t", "v"], 240)).to_excel(book, index=False)
    xlnn("setup", book, "--target", "Price", "--partition-column", "part", *lean)
    assert xlnn("run", book, "--partition-column", "", "--partition", "75/25")["scores"]["training"]["n"] == 180
    assert "Part" not in api.load(book).inputs


def test_another_sheet_inherits_roles_by_name_alone(xlnn, ready, houses):
    xlnn("setup", ready, "--ignore", "Garage", "--range", "A1:E101")
    add_sheet(ready, "Later", houses.rename(columns={"Garage": "Pool"}).drop(columns="Age"), startrow=3, startcol=2)
    assert xlnn("explore", ready, "--sheet", "Later")["sheets"] == ["NNP_Explore"]
    for result in xlnn("run", ready, "--sheet", "later"), xlnn("run", ready):
        assert result["scores"]["training"]["n"] == 144
    assert api.load(ready).inputs == ["Size", "Town", "Pool"]
    assert "not on Sales" in xlnn("run", ready, "--sheet", "Sales", "--range", "Later!C4", status=2)
    assert "cannot hold the data" in xlnn("run", ready, "--range", "NNP_TrainLog!A20", status=2)


def test_reordered_renamed_and_numbered_columns(xlnn, houses, book, edit, lean):
    houses.rename(columns={"Age": 2020, "Size": "Size, m²"}).to_excel(book, sheet_name="Sales", index=False)
    xlnn("setup", book, "--target", "Price", "--inputs", "Size, m²,2020", "--coding", "2020=ramp:0:50", *lean)
    first = xlnn("run", book)
    assert "NN_Setup" not in first["sheets"]
    with edit(book) as user:
        user.book["Sales"]["B1"], user.book["Sales"]["C1"] = 2021, "Place"
    assert xlnn("run", book)["scores"] == first["scores"]
    with edit(book) as user:
        user.book["Sales"].move_range("C1:C241", cols=3)
        user.book["Sales"].delete_cols(3)
    assert xlnn("run", book)["scores"] == first["scores"]


def test_set_up_from_a_cell_of_the_table_follows_a_renamed_column(xlnn, ready, edit):
    with edit(ready) as user:
        user.book["Sales"]["E1"] = "Sold for"
    assert xlnn("setup", ready, "--sheet", "Sales", "--range", "C7")["roles"]["Sold for"] == "output"


def test_a_deleted_data_sheet_is_not_replaced_by_the_new_rows(xlnn, ready, edit, houses):
    add_sheet(ready, "Offers", houses.head(30))
    xlnn("setup", ready, "--new-data", "Offers")
    with edit(ready) as user:
        del user.book["Sales"]
    assert "no longer a sheet named Sales" in xlnn("run", ready, status=2)


def test_a_renamed_copied_or_unmarked_setup_sheet_is_still_read(xlnn, ready, edit, workspace):
    with edit(ready) as user:
        user.book.copy_worksheet(user.book["NN_Setup"]).title = "NN_Setup (2)"
    assert said(xlnn("run", ready), "Its copy NN_Setup (2) has no effect")
    with edit(ready) as user:
        user.book["NN_Setup"].title = "My dialog"
    assert "My dialog" in xlnn("run", ready, "--epochs", "4")["sheets"]
    assert "NN_Setup" not in sheet_names(ready)
    with edit(ready) as user:
        user.book["My dialog"].defined_names.clear()
        user.book["My dialog"].title = "NN_Setup"
    assert "NN_Setup2" in xlnn("run", ready, "--hidden", "3")["sheets"]
    assert (workspace(ready).chosen.hidden, workspace(ready).chosen.epochs) == ((3,), 4)


def test_result_sheets_may_be_renamed_or_all_deleted(xlnn, ready, edit):
    xlnn("run", ready)
    with edit(ready) as user:
        user.book["NNP_Output"].title = "First try"
    kept = FileHost(ready, ready).read("First try").cells
    xlnn("run", ready, "--hidden", "3")
    np.testing.assert_array_equal(FileHost(ready, ready).read("First try").cells, kept)
    with edit(ready) as user:
        for name in [name for name in user.book.sheetnames if name.startswith("NNP_")]:
            del user.book[name]
        for name in user.book.defined_names.values():
            name.attr_text = name.attr_text if "LAMBDA" in name.attr_text or "!" not in name.attr_text else "#REF!"
    assert xlnn("run", ready)["sheets"][0] == "NNP_Output"


def test_a_formula_in_a_yellow_cell_outlasts_a_rewrite(xlnn, ready, edit, workspace):
    with edit(ready) as user:
        user.set(epochs="=Sales!Z1+6", hidden="=1+2", patience="=B1+7", seed="=40+2")
    assert "no saved value" in xlnn("run", ready, status=2)
    for formula, value in ("Sales!Z1+6", 6), ("1+2", 3), ("B1+7", 7), ("40+2", 42):
        edit_part(ready, "xl/worksheets/sheet2.xml", f"{formula}</f><v></v>", f"{formula}</f><v>{value}</v>")
    assert said(xlnn("run", ready, "--seed", "5"), "now values: patience")
    shown = edit(ready)
    assert [shown.beside(key).value for key in ("epochs", "hidden", "patience", "seed")] == [
        "=Sales!Z1+6",
        "=1+2",
        7,
        5,
    ]
    assert workspace(ready).chosen.epochs == 6


@pytest.mark.parametrize("to", ["top", "Size", "Expression hints", "Setup format"])
def test_a_setting_counts_wherever_its_row_is_moved(ready, edit, workspace, to):
    with edit(ready) as user:
        sheet = user.book["NN_Setup"]
        sheet.insert_rows(row := 4 if to == "top" else user.beside(to).row + 1)
        old = user.beside("epochs").row
        sheet.move_range(f"A{old}:H{old}", rows=row - old)
    assert workspace(ready).settings.epochs == 5


@pytest.mark.parametrize(
    ("label", "offset", "typed", "words"),
    [
        ("partition", 1, datetime.datetime(2001, 8, 1), "apostrophe"),
        ("partition", 1, datetime.timedelta(hours=60, minutes=20, seconds=20), "apostrophe"),
        ("epochs", 1, "#REF!", "a whole number"),
        ("epochs", 0, "rounds", "Did you mean epochs?"),
        ("epochs", 0, None, "name is gone"),
        ("epochs", 0, "target", "table of columns"),
        ("Age", 5, "old", "High of Age"),
    ],
)
def test_a_slip_on_the_sheet_is_named_by_its_cell(xlnn, ready, edit, label, offset, typed, words):
    with edit(ready) as user:
        (cell := user.beside(label, offset=offset)).value = typed
        cell.number_format = "[h]:mm:ss" if isinstance(typed, datetime.timedelta) else cell.number_format
    message = xlnn("run", ready, status=2)
    assert f"NN_Setup!{cell.coordinate}:" in message
    assert words in message


def test_two_rows_for_one_column_are_refused(xlnn, ready, edit):
    with edit(ready) as user:
        user.beside("Age", offset=0).value = "SIZE"
    assert "gives Size a second role" in xlnn("run", ready, status=2)


def test_tables_and_names_as_the_range(xlnn, book, edit, lean):
    with edit(book) as user:
        user.book["Sales"].add_table(Table(displayName="Sold", ref="A1:E101"))
        user.book.defined_names.add(DefinedName("Part", attr_text="Sales!$A$1:$E$51"))
        user.book.defined_names.add(DefinedName("Moving", attr_text="OFFSET(Sales!$A$1,0,0,9,5)"))
    assert xlnn("train", book, "--target", "Price", "--range", "part", *lean)["scores"]["training"]["n"] == 30
    assert xlnn("run", book, "--range", "sold")["scores"]["training"]["n"] == 60
    with edit(book) as user:
        user.book["Sales"].tables["Sold"].ref = "A1:E201"
    assert xlnn("run", book)["scores"]["training"]["n"] == 120
    assert "one fixed block" in xlnn("run", book, "--range", "Moving", status=2)


def test_a_second_text_file_joins_the_same_workbook(xlnn, houses, lean):
    houses.to_csv("a.csv", index=False)
    pd.DataFrame({"x": range(40), "y": np.arange(40) ** 0.5}).to_csv("b.csv", index=False)
    xlnn("train", "a.csv", "--target", "Price", "--out", "both.xlsx", *lean)
    assert "role output" in xlnn("train", "b.csv", "--out", "both.xlsx", status=2)
    xlnn("train", "b.csv", "--target", "y", "--out", "both.xlsx", "--model", "Root")
    assert [api.load("both.xlsx", model).targets for model in ("NNP", "Root")] == [["Price"], ["y"]]
    assert xlnn("run", "both.xlsx")["model"] == "Root"


def test_targets_from_a_workbook_and_a_start_from_another(xlnn, houses, lean):
    houses.drop(columns="Price").to_excel("x.xlsx", index=False)
    houses[["Price"]].to_excel("y.xlsx", index=False)
    first = xlnn("train", "x.xlsx", "--targets-from", "y.xlsx", *lean)
    assert api.train("x.xlsx", targets_from="y.xlsx").figures["scores"] == first["scores"]
    houses.to_csv("h.csv", index=False)
    again = xlnn("train", "h.csv", "--target", "Price", *lean, "--start-from", "x.xlsx", "--epochs", "0")
    assert again["scores"]["test"]["rmse"] == pytest.approx(first["scores"]["test"]["rmse"])


def test_a_copy_in_another_folder_still_finds_the_new_rows(xlnn, ready, houses, tmp_path):
    houses.head(3).to_csv("new.csv", index=False)
    (tmp_path / "far").mkdir()
    xlnn("setup", ready, "--new-data", "new.csv", "--out", "far/copy.xlsx")
    assert "NNP_NewScore" in xlnn("run", "far/copy.xlsx")["sheets"]


def test_real_workbooks_take_a_table_and_two_runs(xlnn, shared, houses, lean):
    houses.head(40).to_csv("houses.csv", index=False)
    for source in sorted((shared / "workbooks").glob("*.xls*")):
        before = parts(book := shutil.copyfile(source, source.name))
        command = "train", "houses.csv", "--target", "Price", "--out", book, *lean
        if source.name.startswith("strict"):
            assert "Strict" in xlnn(*command, status=2)
            continue
        assert xlnn(*command)["scores"] == xlnn("run", book)["scores"]
        assert {name.rpartition("/")[2] for name in changed_parts(before, parts(book))} <= {
            *("workbook.xml", "workbook.xml.rels", "styles.xml", "[Content_Types].xml")
        }
