import shutil
from pathlib import Path

import openpyxl
import pytest
from support.tools import convert

import xlnn as api
from xlnn.jobs.workspace.own_setup import stored_setup, without_setup
from xlnn.problems import Problem

DIRECTION = 8
"""Columns to the right of a column's name."""


@pytest.fixture
def directed(xlnn, book, lean):
    xlnn("setup", book, "--target", "Price", "--effort", "quick", "--rises", "size", "--falls", " AGE", *lean[4:])
    return book


def shown(edit, book):
    cells = {name: edit(book).beside(name, offset=DIRECTION).value for name in ("Size", "Age", "Garage", "Town")}
    return {name: cell for name, cell in cells.items() if cell}


def test_flags_reach_the_sheet_and_the_sheet_reaches_the_training(xlnn, directed, edit, workspace):
    assert shown(edit, directed) == {"Size": "rises", "Age": "falls"}
    cell, checks = edit(directed).beside("Size", offset=DIRECTION), edit(directed).book["NN_Setup"].data_validations
    assert [check.formula1 for check in checks.dataValidation if cell.coordinate in check.sqref] == ['"rises,falls"']
    with edit(directed) as user:
        user.beside("Garage", offset=DIRECTION).value = " Rises"
    xlnn("run", directed)
    work = workspace(directed)
    assert (work.settings.rises, work.settings.falls) == (("Size", "Garage"), ("Age",))
    assert stored_setup(work.model).directions == {"Size": "rises", "Age": "falls", "Garage": "rises"}
    assert "keeps to rises and falls" in str(list(openpyxl.load_workbook(directed)["NNP_Output"].values))
    assert not any("direction" in label for label in without_setup(work.model).facts)


def test_a_flag_adds_or_turns_a_direction_and_an_empty_one_clears_its_own(xlnn, directed, edit):
    xlnn("setup", directed, "--rises", "Age,Garage")
    assert shown(edit, directed) == dict.fromkeys(("Size", "Age", "Garage"), "rises")
    xlnn("setup", directed, "--rises", "", "--falls", "Age")
    assert shown(edit, directed) == {"Age": "falls"}


def test_a_renamed_column_keeps_its_direction(directed, edit, workspace):
    with edit(directed) as user:
        user.beside("Size", "Sales", 0).value = "Size, net"
    assert workspace(directed).settings.rises == ("Size, net",)


def test_each_model_keeps_its_own_directions(xlnn, directed, edit):
    xlnn("run", directed)
    xlnn("train", directed, "--model", "Free", "--rises", "", "--falls", "")
    assert shown(edit, directed) == {}
    with edit(directed) as user:
        user.beside("Garage", offset=DIRECTION).value = "rises"
        user.set(model="NNP")
    xlnn("setup", directed)
    assert shown(edit, directed) == {"Size": "rises", "Age": "falls", "Garage": "rises"}


def test_a_saved_fit_keeps_its_directions(houses, tmp_path, edit, workspace):
    frame = houses.rename(columns={"Garage": "Garage, any"})
    api.fit(frame, "Price", rises="size, Garage, any", falls=["Age"], effort="quick").save(tmp_path / "fit.xlsx")
    work = workspace(tmp_path / "fit.xlsx")
    assert work.saved.directions == {"Size": "rises", "Garage, any": "rises", "Age": "falls"}
    assert stored_setup(work.model).directions == work.saved.directions


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"rises": "Sise"}, "no column Sise, which the setting rises names. Did you mean Size?"),
        ({"rises": "Size", "falls": "size"}, "Size is named in both rises and falls"),
        ({"falls": "Town"}, "falls names Town, which is a category"),
        ({"falls": "Age", "categorical": "Age"}, "falls names Age, which is a category"),
        ({"falls": "Age", "group": "Age"}, "falls names Age, which is a category"),
        ({"rises": "Price"}, "rises names Price, which is an output"),
        ({"rises": "Size", "ignore": "Size"}, "rises names Size, which is not an input"),
        ({"rises": "Size", "inputs": "Age"}, "rises names Size, which is not an input"),
        ({"rises": "Size", "method": "adam"}, "rises has no effect while method is adam"),
    ],
)
def test_a_direction_that_cannot_be_kept_is_refused_at_each_door(xlnn, book, houses, no_training, given, words):
    no_training()
    with pytest.raises(Problem) as refusal:
        api.fit(houses, "Price", **given)
    message = xlnn("train", book, "--target", "Price", *(f"--{key}={name}" for key, name in given.items()), status=2)
    for said in (message, str(refusal.value)):
        assert words in said
        assert "things to mend" not in said


@pytest.mark.parametrize(("name", "typed", "words"), [("Town", "rises", "is a category"), ("Size", "up", "rises")])
def test_a_slip_on_the_sheet_is_named_by_its_cell(xlnn, directed, edit, no_training, name, typed, words):
    no_training()
    with edit(directed) as user:
        (cell := user.beside(name, offset=DIRECTION)).value = typed
    message = xlnn("run", directed, status=2)
    assert f"NN_Setup!{cell.coordinate}" in message
    assert words in message


@pytest.mark.parametrize(
    ("typed", "idle"), [({"method": "adam", "epochs": 2}, ["Size", "Age"]), ({"Age": "ignored"}, ["Age"])]
)
def test_a_grey_direction_is_passed_over_with_a_note_and_stays(xlnn, directed, edit, workspace, typed, idle):
    with edit(directed) as user:
        user.set(**typed)
    assert f"Direction had no effect for {' and '.join(idle)}:" in " ".join(xlnn("run", directed)["notes"])
    assert workspace(directed).settings.falls == ()
    assert shown(edit, directed) == {"Size": "rises", "Age": "falls"}
    with edit(directed) as user:
        sheet, first = user.book["NN_Setup"], user.beside("Size", offset=DIRECTION)
        (rule,) = next(its.rules for its in sheet.conditional_formatting if first.coordinate in its.sqref)
        for row in (first.row, first.row + 1):
            sheet.cell(row, 12, "=" + rule.formula[0].replace(f"$C{first.row}", f"$C{row}"))
    rows = openpyxl.load_workbook(convert(directed), data_only=True)["NN_Setup"].values
    assert [row[1] for row in rows if row[11]] == idle


def test_a_sheet_of_format_1_gains_the_column_and_keeps_the_rest(xlnn, tmp_path, workspace):
    book = shutil.copy(Path(__file__).with_name("setup_format_1.xlsx"), tmp_path)
    before = workspace(Path(book)).saved
    name = next(name for name, role in before.roles.items() if role == "input")
    xlnn("setup", book, "--method", "automatic", "--rises", name)
    after = workspace(Path(book)).saved
    assert (before.directions, after.directions) == ({}, {name: "rises"})
    assert (after.roles, after.notes) == (before.roles, before.notes)
    assert after.values == before.values | {"method": "automatic"}
