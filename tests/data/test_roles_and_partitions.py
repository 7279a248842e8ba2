import json

import numpy as np
import pytest
from support.tables import HEADINGS, ROWS, dataset_of, table_of

from xlnn import limits
from xlnn.data.prepare import prepare
from xlnn.data.roles import assign_roles
from xlnn.data.splits import draw_parts, random_keys
from xlnn.problems import Problem, Problems
from xlnn.settings import choose

COLUMNS = dict(zip(HEADINGS, map(list, zip(*ROWS, strict=True)), strict=True))
COUNTER = list(range(1, 31))


def houses(**more):
    return table_of(**COLUMNS | more)


def names(dataset):
    return [variable.name for variable in dataset.inputs]


@pytest.mark.parametrize(
    ("heading", "cells", "role"),
    [
        ("Id", COUNTER, "ignored"),
        ("CustomerID", [n * 17 % 31 for n in COUNTER], "ignored"),
        ("Row no.", COUNTER, "ignored"),
        ("No", COUNTER[::-1], "ignored"),
        ("RowNumber", [n * 7 % 31 for n in COUNTER], "ignored"),
        ("ID", ["", *COUNTER[1:]], "ignored"),
        ("Remarks", ["ask Ann", *[""] * 9] * 3, "ignored"),
        ("Unnamed: 0", COUNTER, "ignored"),
        ("Month", COUNTER, "input"),
        ("Acid", COUNTER, "input"),
        ("Store id", [n % 4 for n in COUNTER], "input"),
        ("Owner", [f"Owner {n}" for n in COUNTER], "ignored"),
        ("Floors", [2] * 30, "ignored"),
        ("Country", ["NL"] * 30, "ignored"),
        ("Nothing", [""] * 30, "ignored"),
        ("Corner", ["x", "", ""] * 10, "categorical"),
        ("Zip", ["01234", "20001", "00501"] * 10, "categorical"),
        ("Prediction: Price", COUNTER, "ignored"),
    ],
)
def test_proposals(heading, cells, role):
    table = houses(**{heading: cells})
    assert assign_roles(table, choose({}), Problems()).role[heading] == role
    dataset = dataset_of(table)
    assert (heading in names(dataset)) == (role != "ignored")
    assert any(note.startswith(f"{heading} is ignored, because") for note in dataset.notes) == (role == "ignored")


def test_named_columns_overrule_proposals():
    table = houses(Id=COUNTER)
    assert names(dataset_of(table, categorical="id")) == ["Town", "Size", "Rooms", "Id"]
    dataset = dataset_of(table, inputs="ID, town", categorical="rooms")
    assert [(v.name, v.kind) for v in dataset.inputs] == [("Town", "category"), ("Rooms", "category"), ("Id", "number")]


def test_names_are_respelled():
    given = {"target": " price", "inputs": "size,Tax, net,ROOMS", "coding": "SIZE=ramp:1:2", "bounds": "rooms=0:9"}
    _, settings = prepare(houses(**{"Tax, net": COUNTER}), choose(given))
    assert (settings.target, settings.inputs) == (("Price",), ("Size", "Tax, net", "Rooms"))
    assert (list(settings.coding), list(settings.bounds)) == (["Size"], ["Rooms"])


def test_problems_come_together():
    table = houses(Size=["big", *COLUMNS["Size"][1:]], Part=["t"] * 29 + [""])
    with pytest.raises(Problem) as raised:
        dataset_of(table, ignore="Roms", partition_column="part")
    assert "Did you mean Rooms?" in str(raised.value)
    assert [problem.cell and problem.cell.a1 for problem in raised.value.problems] == [None, "B2", "E31"]


@pytest.mark.parametrize(
    ("more", "given", "words"),
    [
        ({}, {"target": "Town,Price"}, "Town holds classes.* the only output"),
        ({}, {"target": None}, "which column to predict"),
        ({}, {"inputs": "Price"}, "both target and inputs"),
        ({}, {"ignore": "Town,Size,Rooms"}, "No column is left"),
        ({}, {"partition": "1/99"}, "at least 2 rows"),
        ({"Price": [1.0] + [""] * 29}, {}, "at least 2 rows"),
        ({"Part": ["v"] * 30}, {"partition_column": "Part"}, "Mark more rows"),
        ({"Size": ["", *COUNTER[1:]]}, {"missing": "refuse"}, "no value in Data!B2"),
    ],
)
def test_messages(more, given, words):
    with pytest.raises(Problem, match=words):
        dataset_of(houses(**more), **given)


def test_limit_on_levels(monkeypatch):
    monkeypatch.setattr(limits, "LEVELS", 4)
    with pytest.raises(Problem, match="5 levels, and the limit is 4"):
        dataset_of(houses(), categorical="Rooms")


def test_rows_without_a_target_or_with_gaps_are_left_out():
    table = houses(Price=["", *COLUMNS["Price"][1:]], Size=[*COUNTER[:29], "NA"])
    assert dataset_of(table).records.tolist() == COUNTER[1:]
    dropped = dataset_of(table, missing="drop")
    assert dropped.records.tolist() == COUNTER[1:29]
    assert sum("That row is left out" in note for note in dropped.notes) == 2


def test_an_input_that_gives_the_target_away_is_named():
    price = np.array(COLUMNS["Price"])
    assert not dataset_of(houses()).notes
    (note,) = dataset_of(houses(Tax=(0.21 * price).round(2), Log=np.log(price))).notes
    assert "Tax and Log" in note


def test_a_level_without_a_training_row_is_noted():
    dataset = dataset_of(houses(Town=[*COLUMNS["Town"][:29], "Elm"]), partition_order="sequential")
    assert dataset.notes == ('No training row has "Elm" for Town, so the average level scores record 30.',)


def test_keys_follow_the_recurrence():
    for seed in 0, 12345, 2**32 - 1:
        state, keys = seed, []
        for _ in range(2000):
            state = (214013 * state + 2531011) % 2**32
            keys.append(state >> 16 & 0x7FFF)
        assert random_keys(2000, seed).tolist() == keys


def test_partitions_match_analytic_solver(shared):
    for case in json.loads((shared / "parity" / "partition.json").read_text()):
        parts = draw_parts(case["n"], choose({"partition": case["percent"], "partition_seed": case["seed"]}))
        assert (np.flatnonzero(parts == 0) + 1).tolist() == case["training"]
        assert (np.flatnonzero(parts == 1) + 1).tolist() == case["validation"]


@pytest.mark.parametrize(
    ("n", "partition", "sizes"),
    [(10, "60/20/20", [6, 2, 2]), (281, "50/50", [141, 140, 0]), (10, "thirds", [3, 3, 4]), (7, "none", [7, 0, 0])],
)
def test_partition_sizes(n, partition, sizes):
    assert np.bincount(draw_parts(n, choose({"partition": partition})), minlength=3).tolist() == sizes
    in_order = draw_parts(n, choose({"partition": partition, "partition_order": "sequential"}))
    assert in_order.tolist() == np.repeat([0, 1, 2], sizes).tolist()


def test_partition_by_column():
    dataset = dataset_of(houses(Part=["T", "training", " Validation", "s", "test"] * 6), partition_column="part")
    assert [rows[:2].tolist() for rows in dataset.parts.values()] == [[0, 1], [2, 7], [3, 4]]
    assert "Part" not in names(dataset)
