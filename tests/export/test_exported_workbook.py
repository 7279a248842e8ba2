import re
import zipfile

import cellrune
import ironcalc
import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.engines import LIMITS
from support.tools import convert, schema_errors

import xlnn
from xlnn.cli import main
from xlnn.hosts.file import FileHost

pytestmark = pytest.mark.filterwarnings("ignore::xlnn.Notice")
PRIVATE = ["Hushfolder", "Hushbook", "Hushsheet", "Hushcolumn", "Hushnote", "Hushauthor", "Hushrow", "Hushname"]


@pytest.fixture(scope="module", params=["Pay", "Leaves"])
def exported(request, tmp_path_factory):
    """The source, its table, and the workbook that the command has exported."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("Hushfolder")
    table = pd.DataFrame({"Hours": rng.uniform(10, 60, 150), "Site": rng.choice(["Ash", "Birch"], 150)})
    pay = table.Hours * np.where(table.Site == "Ash", 20, 30) + rng.normal(0, 40, 150)
    table[request.param] = pay if request.param == "Pay" else np.where(pay < 700, "yes", "no")
    table["Hushcolumn"] = [f"Hushrow {at}" for at in range(150)]
    with pd.ExcelWriter(source := folder / "Hushbook.xlsx", engine="xlsxwriter") as writer:
        table.to_excel(writer, sheet_name="Hushsheet", index=False)
        writer.book.set_properties({"author": "Hushauthor"})
        writer.book.define_name("Hushname", "=Hushsheet!$A$2")
        writer.sheets["Hushsheet"].write_comment("A1", "Hushnote")
    xlnn.train(source, request.param, ignore="Hushcolumn", effort="quick", model="Staff")
    assert main(["export", str(source), "--to", "workbook", "--out", str(folder / "small.xlsx")]) == 0
    return source, table, folder / "small.xlsx"


def test_nothing_of_the_source_is_anywhere_in_the_file(exported):
    _, table, book = exported
    with zipfile.ZipFile(book) as archive:
        text = " ".join(
            [archive.comment.decode(), *(name + archive.read(name).decode() for name in archive.namelist())]
        )
    assert [word for word in PRIVATE if word.lower() in text.lower()] == []
    held = {f"{float(number):.9g}" for number in re.findall(r"\d+\.\d+", text)}
    found = [value for value in table.select_dtypes("number").to_numpy().ravel() if f"{value:.9g}" in held]
    # An input's range, median and quantiles are values of the data. An output's are not there.
    assert table.Hours.min() < max(found) <= table.Hours.max()
    assert len(found) < len(table) / 5


def test_it_opens_on_the_calculator_which_says_how_good_the_model_is(exported):
    book = openpyxl.load_workbook(exported[2], data_only=True)
    assert (book.sheetnames, book.active.title) == (["Staff_Formula", "Staff_Stored"], "Staff_Formula")
    assert any("closer than guessing the average" in str(cell.value) for cell in book.active["A"][:14])
    assert not schema_errors(exported[2])


def test_it_calculates_as_the_source_does(exported):
    source, table, book = exported
    model, row = xlnn.load(source), pd.DataFrame({"Hours": [17.5], "Site": ["Birch"]})
    pd.testing.assert_frame_equal(xlnn.load(book).score(table), model.score(table))
    expected = model.predict(row)[0] if model.classes else pytest.approx(model.predict(row)[0])

    changed = openpyxl.load_workbook(book)
    for label, cell in changed.active["A1:B20"]:
        if label.value in row:
            cell.value = row[label.value].tolist()[0]
    changed.save(typed := book.with_name("typed.xlsx"))
    assert FileHost(saved := convert(typed), saved).read("Staff_Formula").cells[6, 1] == expected

    iron = ironcalc.load_from_xlsx(str(book))
    for column, text in enumerate(["17.5", "Birch", "=Staff_PREDICT(A200:B200)"], 1):
        iron.set_user_input(0, 200, column, text)
    iron.evaluate()
    assert iron.get_cell_value(0, 200, 3) == expected

    rune = cellrune.Workbook.from_bytes(typed.read_bytes())
    rune.set_formula("Staff_Formula", "A200", '=Staff_PREDICT({17.5,"Birch"})')
    rune.calculate(calculation_limits=LIMITS)
    for cell in "B7", "A200":
        assert rune.read_values("Staff_Formula", cell, cell)[0][0]["value"] == expected


def test_only_an_untouched_export_is_replaced_and_never_the_source(exported, tmp_path):
    source, model, out = exported[0], xlnn.load(exported[0]), tmp_path / "model.xlsx"
    for _ in range(2):
        model.export("workbook", out)
    assert openpyxl.load_workbook(out).active.title == "Staff_Formula"
    (worked_on := openpyxl.load_workbook(out)).active["J1"] = "mine"
    worked_on.save(out)
    before = source.read_bytes()
    for file, overwrite, words in [(out, False, "exists already"), (source, True, "overwrite the data")]:
        with pytest.raises(xlnn.Problem, match=words):
            model.export("workbook", file, overwrite)
    assert main(["export", str(source), "--to", "workbook", "--out", str(source), "--overwrite"]) == 2
    assert source.read_bytes() == before
    for file, words in [(None, "needs a file"), (tmp_path / "model.csv", "ends in .xlsx")]:
        with pytest.raises(xlnn.Problem, match=words):
            model.export("workbook", file)
