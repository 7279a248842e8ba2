"""The order of the tabs, the sheet that a workbook opens on, folds, and what is printed."""

import random
import subprocess

import numpy as np
import openpyxl
import pytest
from support.books import broken_rules, data_book, report, run, sheet_names
from support.tools import convert, need, schema_errors

from xlnn.hosts.host import SheetInfo
from xlnn.hosts.order import tab_order
from xlnn.report.catalogue import MACHINERY, RESULTS
from xlnn.report.render.blocks import Cell, Column, Fold, Sheet, Table, Text


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize("seed", range(20))
def test_sheets_made_in_any_order_end_in_the_order_of_use(seed):
    rng = random.Random(seed)
    waiting = ["NN_Setup", *(f"{model}_{kind}" for model in ("A", "B_2") for kind in RESULTS)]
    rng.shuffle(waiting)
    order, mine = ["Data"], ["Data"]
    while waiting:
        written, waiting = waiting[:3], waiting[rng.randint(1, 3) :]
        before = order
        order = tab_order([SheetInfo(name, name not in mine, True) for name in order], written)
        assert [name for name in order if name in before] == before
        mine.append(f"Mine{len(mine)}_Output")
        order.insert(rng.randint(0, len(order)), mine[-1])
    setup, *results = (name for name in order if name not in mine)
    models, kinds = zip(*(name.rsplit("_", 1) for name in results), strict=True)
    front = [kind for kind in RESULTS if kind not in MACHINERY.sheets]
    assert setup == "NN_Setup"
    assert list(kinds) == 2 * front + 2 * list(MACHINERY.sheets)
    assert len(set(models[: len(front)])) == len(set(models[-len(MACHINERY.sheets) :])) == 1


def test_a_sheet_that_is_put_between_others_leaves_them_their_names(path):
    run(data_book(path), report(name="NNP_Stored", named=None))
    book = openpyxl.load_workbook(path)
    later = book.create_sheet("Later")
    later.print_area, later.sheet_view.tabSelected, book.active = "B2:C3", True, later
    book.save(path)
    run(path)
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["Data", "NNP_Output", "NNP_Stored", "Later"]
    assert book["Later"].print_area == "'Later'!$B$2:$C$3"
    assert ["xlnn_area" in sheet.defined_names for sheet in book] == [False, True, True, False]
    assert [sheet.title for sheet in book if sheet.sheet_view.tabSelected] == [book.active.title] == ["NNP_Output"]
    assert book["NNP_Output"].sheet_properties.tabColor != book["NNP_Stored"].sheet_properties.tabColor
    assert broken_rules(path) == []


def test_the_open_sheet_stays_the_same_when_the_one_to_show_is_hidden(path):
    run(data_book(path), report(name="NNP_Stored", named=None), report(name="NNP_TrainLog", named=None))
    book = openpyxl.load_workbook(path)
    book["NNP_TrainLog"].sheet_state = "hidden"
    book.save(path)
    run(path, report(name="NNP_TrainLog", named=None), report())
    assert openpyxl.load_workbook(path).active.title == "NNP_Stored"


def folded():
    limits = Table.of_facts(None, {"Limit": Cell(None, style="input")})
    return Sheet("NNP_Output", "Title", [Fold("Limits", [limits]), Fold("More", [Text("Words")])])


@pytest.mark.parametrize(("typed_in", "hidden"), [(None, [6, 7, 9]), ("B6", [9]), ("Z9", [6, 7])])
def test_a_fold_opens_for_what_the_user_typed_in_it(path, typed_in, hidden):
    run(data_book(path), folded())
    assert schema_errors(path) == []
    book = openpyxl.load_workbook(path)
    if typed_in:
        book["NNP_Output"][typed_in] = 5
    book.save(path)
    assert run(path, folded()) == []
    rows = openpyxl.load_workbook(path)["NNP_Output"].row_dimensions
    assert [number for number, row in rows.items() if row.hidden] == hidden
    assert [number for number, row in rows.items() if row.outlineLevel] == [6, 7, 9]


def test_the_print_leaves_out_details_machinery_and_most_of_an_imported_table(path):
    def rows(word, count):
        return [Table([Column(word, np.arange(500.0))] * count)]

    imported = Sheet("Table", None, rows("imported", 60))
    summary = Sheet("NNP_Output", "Title", [Text("answer"), Fold("More", [Text("folded")])], details=rows("detail", 2))
    run(data_book(path), summary, imported, Sheet("NNP_Stored", "Title", rows("weights", 2)))
    assert sheet_names(path) == ["Data", "Table", "NNP_Output", "NNP_Stored"]
    printed = subprocess.check_output([need("pdftotext"), convert(path, "pdf"), "-"], text=True)
    users, table, answer, _ = printed.split("\f")
    assert "Size" in users
    assert "only the start of the table" in table
    assert "answer" in answer
    assert not any(word in printed for word in ("folded", "detail", "weights"))
