"""Which model is meant, each model's own settings, and sheets that no longer hold."""

import io
import re
from pathlib import Path

import pandas as pd
import pytest
from support.books import sheet_names

import xlnn as api
from xlnn.hosts.file import FileHost

pytestmark = pytest.mark.filterwarnings("ignore::xlnn.Notice")
SEARCH = ("--max-hidden", "2", "--search-runs", "1")


def titles(book):
    host = FileHost(book, book)
    return {name: host.read(name).cells[0, 0] for name in sheet_names(book) if name.startswith("NNP_")}


def targets_at_each_door(xlnn, book):
    predicted = pd.read_csv(io.StringIO(xlnn("predict", book, book, "--sheet", "Sales"))).columns[-2]
    xlnn("export", book, "--to", "pmml", "--out", "model.pmml")
    exported = re.search(r'<MiningField name="(\w+)" usageType="(target|predicted)"', Path("model.pmml").read_text())
    (sheet,) = xlnn("score", book, "--new-data", "Sales")["sheets"]
    scored = FileHost(book, book).read(sheet).cells[0, 0]
    return {predicted.split()[-1], exported[1], *api.load(book).targets, re.search(r"\((\w+)", scored)[1]}


@pytest.fixture
def two(xlnn, ready):
    """NNP predicts Price, and then Age, which the setup sheet shows, predicts Age. Gives what NNP's training gave."""
    first = xlnn("run", ready, "--ignore", "Garage", "--coding", "Size=ramp:20:90.5", "--partition", "thirds")
    flags = "--ignore", "", "--coding", "", "--partition", "80/20", "--hidden", "3,2", "--seed", ""
    xlnn("train", ready, "--model", "Age", "--target", "Age", *flags)
    return first


def test_every_door_takes_the_model_that_the_setup_sheet_names(xlnn, ready, two, edit):
    assert targets_at_each_door(xlnn, ready) == {"Age"}
    with pytest.warns(api.Notice, match="The model is Age.*also has NNP"):
        api.load(ready)
    with edit(ready) as user:
        user.set(model="NNP")
    assert targets_at_each_door(xlnn, ready) == {"Price"}


def test_no_door_falls_back_on_an_older_model(xlnn, ready, two, edit):
    with edit(ready) as user:
        del user.book["Age_Stored"]
    for command, *flags in ("predict", ready), ("export", "--to", "js", "--out", "m.js"), ("score",), ("simulate",):
        assert "names the model Age, which is not trained" in xlnn(command, ready, *flags, status=2)


def test_without_a_setup_sheet_several_models_need_a_name(xlnn, ready, two, edit):
    with edit(ready) as user:
        del user.book["NN_Setup"]
    for command, *flags in ("predict", ready), ("score", "--new-data", "Sales"):
        assert "several models" in xlnn(command, ready, *flags, status=2)
    assert xlnn("run", ready, "--model", "NNP")["scores"] == two["scores"]


def test_the_doors_follow_a_move_to_another_name(xlnn, ready, edit):
    xlnn("run", ready)
    with edit(ready) as user:
        user.book.create_sheet("NNP_Simulation")
    assert targets_at_each_door(xlnn, ready) == {"Price"}
    assert xlnn("run", ready, "--target", "Age")["model"] == "NNP2"
    assert targets_at_each_door(xlnn, ready) == {"Age"}


def test_each_model_trains_again_with_its_own_settings(xlnn, ready, two, workspace):
    age = workspace(ready).saved
    assert xlnn("run", ready, "--model", "NNP")["scores"] == two["scores"] == xlnn("run", ready)["scores"]
    xlnn("run", ready, "--model", "Age")
    assert workspace(ready).saved.says_the_same(age)


def test_a_name_typed_on_the_sheet_brings_back_that_model_with_what_else_was_typed(xlnn, ready, two, edit, workspace):
    with edit(ready) as user:
        user.set(model="NNP", epochs=7)
    xlnn("run", ready)
    settings = workspace(ready).settings
    assert (settings.target, settings.ignore, settings.hidden, settings.epochs) == (("Price",), ("Garage",), (2,), 7)
    with edit(ready) as user:
        user.set(epochs=9)
    assert any("do not apply to Age: epochs" in note for note in xlnn("run", ready, "--model", "Age")["notes"])
    assert workspace(ready).settings.epochs == 5


def test_a_model_that_was_stored_without_its_settings_keeps_its_roles(xlnn, ready, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("xlnn.jobs.training_results.with_setup", lambda model, setup: model)
        first = xlnn("run", ready, "--ignore", "Garage")
    xlnn("train", ready, "--model", "Age", "--target", "Age", "--ignore", "")
    assert xlnn("run", ready, "--model", "NNP")["scores"] == first["scores"]


def test_every_sheet_names_its_training(xlnn, ready):
    def trainings():
        return {re.search(r"\((.*)\)$", title)[1] for title in titles(ready).values()}

    xlnn("run", ready, "--simulate-rows", "20", "--test-lift-charts")
    for command, *flags in ("importance",), ("score", "--new-data", "Sales"), ("simulate",):
        xlnn(command, ready, *flags)
    (first,) = trainings()
    assert first.startswith("Price, training ")
    xlnn("run", ready, "--seed", "2")
    assert len(trainings() - {first, "out of date"}) == 1
    assert first not in trainings()


@pytest.mark.parametrize("change", [("--target", "Age"), ("--range", "A1:E200")])
@pytest.mark.parametrize("command", ["setup", "run"])
def test_studies_of_other_data_are_marked_and_not_adopted(xlnn, ready, command, change):
    studies = [
        xlnn(study, ready, *flags)["sheets"][0]
        for study, *flags in (("explore",), ("search", *SEARCH), ("crossvalidate", "--folds", "2"))
    ]
    assert not set(studies) & set(xlnn(command, ready, "--epochs", "4")["sheets"])
    xlnn("adopt", ready)
    xlnn(command, ready, *change)
    assert [titles(ready)[name].endswith("(out of date)") for name in studies] == [True] * 3
    assert "out of date" in xlnn("adopt", ready, status=2)


def test_a_study_whose_title_names_no_data_is_marked_when_the_output_changes(xlnn, ready, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("xlnn.jobs.workspace.titled", lambda sheet, origin: sheet)
        xlnn("explore", ready)
    assert ["NNP_Explore" in xlnn("run", ready, "--target", y)["sheets"] for y in ("Price", "Price", "Age")] == [
        False,
        False,
        True,
    ]


def test_a_search_is_not_adopted_after_the_output_was_changed_by_hand(xlnn, ready, edit):
    xlnn("search", ready, *SEARCH)
    with edit(ready) as user:
        user.set(Price="input", Age="output")
    before = ready.read_bytes()
    assert "out of date" in xlnn("adopt", ready, status=2)
    assert ready.read_bytes() == before


@pytest.mark.parametrize("keeps_comments", [True, False])
def test_it_trains_after_the_stored_sheet_was_deleted(xlnn, ready, edit, keeps_comments):
    first = xlnn("run", ready)
    with edit(ready) as user:
        del user.book["NNP_Stored"]
        for name in user.book.defined_names.values():
            name.comment = name.comment if keeps_comments else None
    again = xlnn("run", ready)
    assert (again["model"], again["scores"]) == ("NNP", first["scores"])
