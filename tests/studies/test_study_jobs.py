import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.scored import find, saved_values
from support.tools import convert, schema_errors

from xlnn.address import Area
from xlnn.cli import main
from xlnn.hosts.file import FileHost
from xlnn.jobs.adopt import selected_row
from xlnn.jobs.importance import ranked_inputs
from xlnn.jobs.on_files import run_on_file
from xlnn.jobs.workspace import Workspace
from xlnn.problems import Problem

SMALL = {"max_hidden": 3, "search_runs": 2}


def run(job, book, **given):
    return run_on_file(job, book, given)[1]


def settings_of(book):
    return Workspace(FileHost(book, book), {}).chosen


@pytest.fixture
def book(houses, tmp_path):
    houses.to_excel(tmp_path / "book.xlsx", sheet_name="Houses", index=False)
    run("setup", tmp_path / "book.xlsx", target="Price", simulate_rows=0)
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize("targets", ["Price", "Price,Garage"])
def test_every_study_makes_a_valid_sheet_in_which_names_stay_text(houses, tmp_path, capsys, targets):
    frame = houses.rename(columns={"Size": "=1+1", "Age": "Rank"}).replace({"Ash": '=a"b', "Birch": "</script>"})
    frame["Sold"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(240) * 7 % 400, "D")
    frame.to_csv(tmp_path / "houses.csv", index=False)
    book = tmp_path / "houses.xlsx"
    run("train", tmp_path / "houses.csv", target=targets, hidden=2, epochs=10, simulate_rows=0)
    commands = {
        "Explore": ("explore", "variables"),
        "Search": ("search --max-hidden 3 --search-runs 2", "networks"),
        "Importance": ("importance --importance inputs_out --subset-runs 1", "subsets"),
        "CrossValidation": ("crossvalidate --folds 3", "held_out"),
    }
    for sheet, (command, key) in commands.items():
        assert main([*command.split(), str(book), "--json"]) == 0
        printed = json.loads(capsys.readouterr().out)
        assert printed["sheets"] == [f"NNP_{sheet}"]
        assert printed[key]
    assert schema_errors(book) == []
    sheets = openpyxl.load_workbook(book)
    for name in commands:
        assert sheets[f"NNP_{name}"]._charts
        assert not [cell for row in sheets[f"NNP_{name}"].iter_rows() for cell in row if cell.data_type in "fe"]
    assert find(sheets["NNP_Explore"], "=1+1")
    assert find(sheets["NNP_Importance"], '=a"b')


def test_explore_needs_no_output(houses, tmp_path):
    houses.to_excel(tmp_path / "plain.xlsx", index=False)
    assert len(run("explore", tmp_path / "plain.xlsx").figures["variables"]) == 5


def test_a_search_under_automatic_is_adopted_with_its_settings(book):
    assert run("search", book, **SMALL).figures["fits"]["done"] == 6
    assert settings_of(book).method == "automatic"
    given = {"search": "bootstrap", "topologies": "2,3x2", "search_runs": 1, "learning_rate": 0.05, "epochs": 7}
    networks = run("search", book, **given).figures["networks"]
    book = convert(book)
    for rank, network in enumerate(networks, 1):
        run("adopt", book, adopt=rank)
        chosen = settings_of(book)
        assert ",".join(map(str, chosen.hidden)) == network["Hidden"]
        assert (chosen.method, chosen.learning_rate, chosen.epochs) == ("backprop", 0.05, 7)
    with pytest.raises(Problem, match="from 1 to 2"):
        run("adopt", book, adopt=3)


def test_the_adopted_network_trains_as_it_did_in_the_search(book):
    best = run("search", book, search="architectures", epochs=5, min_change=0.01, adopt="best").figures["networks"][0]
    assert run("run", book).figures["scores"]["validation"]["rmse"] == pytest.approx(best["Validation RMSE"])


def test_the_selected_row_gives_its_rank(book):
    with pytest.raises(Problem, match="Search first"):
        run("adopt", book)
    run("search", book, **SMALL)
    heading = find(saved_values(book)["NNP_Search"], "Rank")[0].row - 1
    host = FileHost(book, book)
    assert selected_row(host, Area.cell("NNP_Search", heading + 2, 4))["adopt"] == 2
    for elsewhere in (Area.cell("NNP_Search", heading, 0), Area.cell("Houses", heading + 1, 0), None):
        with pytest.raises(Problem, match="Select a cell"):
            selected_row(host, elsewhere)


def test_importance_needs_a_model_but_subsets_do_not(book):
    with pytest.raises(Problem, match="Train one first"):
        run("importance", book)
    assert len(run("importance", book, importance="inputs_in", subset_runs=1).figures["subsets"]) == 4
    run("run", book, hidden=3)
    ranking = ranked_inputs(FileHost(book, book), None)
    assert ranking == [(row["Input"], row["Share"]) for row in run("importance", book).figures["importance"]]
    assert (ranking[0][0], ranking[-1][0]) == ("Size", "Garage")


@pytest.mark.parametrize("job", ["explore", "importance", "crossvalidate"])
def test_a_constant_output_leaves_no_nan_on_a_sheet(houses, tmp_path, job):
    houses[:20].assign(Price=0.1).to_excel(book := tmp_path / "flat.xlsx", index=False)
    run("train", book, target="Price", hidden=1, epochs=3, simulate_rows=0)
    name = run(job, book).sheets[0]
    words = {word for row in saved_values(book)[name].values for cell in row for word in str(cell).split()}
    assert not words & {"nan", "nan%", "inf", "#NUM!"}


def test_every_training_comes_with_importance_and_names_what_matters(book):
    trained = run("run", book, hidden=3)
    assert trained.figures["importance"] == run("importance", book, shuffles=10).figures["importance"]
    assert trained.summary[-1].startswith("The model relies most on Size (")
    run("run", book, hidden=3)
    assert trained.summary[-1] in saved_values(book)["NNP_Output"]["A6"].value
    assert len(openpyxl.load_workbook(book)["NNP_Importance"]._charts) == 5
