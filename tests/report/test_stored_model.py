import json
import re
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.random_models import AWKWARD, assert_same, random_model, random_rows
from support.tools import convert, schema_errors

from xlnn.data.coding import SHAPES, Coding, Feature, Input, Target
from xlnn.hosts.file import FileHost
from xlnn.model import Member, Model
from xlnn.network.layers import ACTIVATIONS, BELLS, Layer
from xlnn.problems import Problem
from xlnn.reading.grid import UNSAVED, Grid
from xlnn.report.render.parts import Rendering
from xlnn.report.stored.model_sheets import model_sheets
from xlnn.report.stored.sheet import read_model, stamp_cell, stored_sheet

FIXTURES = Path(__file__).parent / "stored_models"
FRAGILE = (
    "#N/A", "a\r\nb", "a\rb", "tab\tbell\x07", "_x0041_", "_x005F_x0041_", "'quoted", "\u2028x\uffff", "1e5", "😀",
    "End of the stored model", "none", "Model",
)  # fmt: skip


def grid_of(path, sheet="NNP_Stored"):
    return FileHost(path, path).read(sheet)


def stored(model, folder):
    Rendering([stored_sheet(model, "NNP")]).save(folder / "model.xlsx")
    return grid_of(folder / "model.xlsx")


def assert_alike(read, model):
    x = random_rows(model, 0)
    assert_same(read.predict(x), model.predict(x))
    assert_same(read.interval(x, 0.8), model.interval(x, 0.8))
    assert [(it.name, it.kind, it.levels) for it in (*read.coding.inputs, *read.targets)] == [
        (it.name, it.kind, it.levels) for it in (*model.coding.inputs, *model.targets)
    ]
    assert read.facts == model.facts
    assert read.assess(x, 0.8).unlike.tolist() == model.assess(x, 0.8).unlike.tolist()


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    return stored(random_model(1, pieces=1, members=2), tmp_path_factory.mktemp("stored"))


def refusal(grid, cells):
    with pytest.raises(Problem) as caught:
        read_model(replace(grid, cells=cells))
    assert str(caught.value.cell) in str(caught.value)
    return caught.value


@given(st.integers(0, 10**6))
def test_any_model_comes_back_exactly(tmp_path_factory, seed):
    model = random_model(seed)
    read = read_model(stored(model, tmp_path_factory.getbasetemp()))
    assert read.coding == model.coding
    assert read.targets == model.targets
    x = random_rows(model, seed)
    np.testing.assert_equal(tuple(read.assess(x, 0.9)), tuple(model.assess(x, 0.9)))
    np.testing.assert_array_equal(read.typical, model.typical)


@given(st.lists(st.text(st.characters(), min_size=1), min_size=11, max_size=11, unique=True))
def test_any_text_comes_back(tmp_path_factory, words):
    model = replace(random_model(0, words=words), facts={words[0]: words[1], "Empty": ""})
    assert_alike(read_model(stored(model, tmp_path_factory.getbasetemp())), model)


@pytest.mark.parametrize("neurons", [199, 200, 201, 1000])
def test_a_wide_layer_goes_on_in_further_tables(neurons, tmp_path):
    model = random_model(2, hidden=(neurons,), members=1)
    grid = stored(model, tmp_path)
    assert grid.cells.shape[1] <= 202
    assert_alike(read_model(grid), model)


def test_a_model_without_intervals_facts_or_levels(tmp_path):
    model = random_model(3)
    inputs = tuple(replace(item, levels=(), numbers=()) for item in model.coding.inputs)
    bare = replace(model, coding=replace(model.coding, inputs=inputs), intervals=None, facts={})
    read = read_model(stored(bare, tmp_path))
    assert (read.coding, read.intervals, read.facts) == (bare.coding, None, {})


def test_models_survive_libreoffice(tmp_path):
    models = {"A": random_model(0), "B": random_model(5, pieces=50, hidden=(30,))}
    inputs = models["A"].coding.inputs
    at = [item.kind for item in inputs].index("category")
    words = (*AWKWARD, *FRAGILE)
    item = replace(inputs[at], name=" spaced\n", levels=words, numbers=(1,) * len(words))
    models["C"] = replace(
        models["A"], coding=replace(models["A"].coding, inputs=(*inputs[:at], item, *inputs[at + 1 :]))
    )
    sheets = [sheet for name, model in models.items() for sheet in model_sheets(model, name, random_rows(model, 0)[0])]
    Rendering(sheets).save(tmp_path / "models.xlsx")
    assert not schema_errors(tmp_path / "models.xlsx")
    saved = convert(tmp_path / "models.xlsx")
    for name, model in models.items():
        before, after = (grid_of(path, f"{name}_Stored") for path in (tmp_path / "models.xlsx", saved))
        assert_alike(read_model(after), model)
        stamp = stamp_cell(name)
        assert after.within(stamp).cells[0].tolist() == pytest.approx(before.within(stamp).cells[0].tolist())


def test_a_center_keeps_every_digit_when_cells_keep_fifteen(tmp_path):
    model = random_model(0)
    moment = model.coding.features[0]._replace(center=45000.123456789012345, scale=1e-4)
    model = replace(model, coding=replace(model.coding, features=(moment, *model.coding.features[1:])))
    grid = stored(model, tmp_path)
    cells = np.frompyfunc(lambda cell: float(f"{cell:.15g}") if isinstance(cell, float) else cell, 1, 1)(grid.cells)
    assert read_model(replace(grid, cells=cells)).coding.features[0].center == moment.center


@pytest.mark.parametrize("version", [1, 2])
def test_every_format_version_still_opens(version):
    expected = json.loads((FIXTURES / f"version_{version}.json").read_text("utf-8"))
    kept = grid_of(FIXTURES / f"version_{version}.xlsx")
    model = read_model(kept)
    x = np.array(expected["rows"], dtype=float)
    assert [item.name for item in model.coding.inputs] == expected["inputs"]
    assert_same(model.predict(x), np.array(expected["predictions"], dtype=float))
    assert_same(model.interval(x, 0.9), np.array(expected["interval"], dtype=float))
    assert model.assess(x, 0.9).unlike.tolist() == expected.get("unlike", [False] * len(x))
    stamp, *sums = kept.within(stamp_cell("NNP")).cells[0].tolist()
    assert re.fullmatch("m[0-9a-f]{16}", stamp)
    assert [type(cell) for cell in sums] == [float, float]


def test_a_model_of_version_1_is_whole_and_is_stored_again_without_loss(tmp_path):
    kept = grid_of(FIXTURES / "version_1.xlsx")
    old = read_model(kept)
    assert (old.link, old.typical, len(old.intervals.spreads)) == ("linear", None, 1)
    assert old.facts
    new = read_model(stored(old, tmp_path))
    assert (new.coding, new.targets) == (old.coding, old.targets)
    assert_alike(new, old)
    cells = kept.cells.copy()
    row, column = np.argwhere(cells == "Multiplier")[0].tolist()
    cells[row + 1, column] *= 2
    assert refusal(kept, cells).cell == kept.at(row + 1, column)


def parts_of(model):
    spreads = model.intervals.spreads
    members = [*model.members, *(spread.member for spread in spreads)]
    layers = [layer for member in members for layer in member.network]
    variables = [*model.coding.inputs, *model.targets]
    has = {
        "gate": any(member.gate is not None for member in model.members),
        "passed on": any(
            first.activation in BELLS and len(second.weights) > len(first.bias) for first, second in pairwise(layers)
        ),
        "link": model.link != "linear",
        "bounds": any(np.isfinite([target.low, target.high]).all() for target in model.targets),
        "tested": any(target.tested for target in model.targets),
        "class": any(target.levels for target in model.targets),
        "novelty": any(spread.is_novelty for spread in spreads),
        "uneven": any((spread.below != spread.above).any() for spread in spreads),
        "unit": any(item.unit for item in variables),
        "gap codes": any(item.gap_codes for item in variables),
        "deviation": any(item.deviation for item in model.coding.inputs),
        "typical": model.typical is not None,
    }
    return {
        *(part for part, there in has.items() if there),
        *(item.role for item in model.coding.inputs if item.role),
        *(f"shape {feature.shape}" for feature in model.coding.features),
        *(layer.activation for layer in layers),
    }


def test_the_kept_workbook_and_the_random_models_have_every_part():
    every = {
        *ACTIVATIONS,
        *BELLS,
        *(f"shape {shape}" for shape in SHAPES),
        "time",
        "group",
        "gate",
        "passed on",
        "link",
    }
    every |= {"bounds", "tested", "class", "novelty", "uneven", "unit", "gap codes", "deviation", "typical"}
    assert parts_of(read_model(grid_of(FIXTURES / "version_2.xlsx"))) == every
    assert set().union(*(parts_of(random_model(seed)) for seed in range(12))) == every


def test_the_typical_rows_of_many_inputs_go_on_in_further_tables(tmp_path):
    coding = Coding(tuple(Input(f"x{at}") for at in range(450)), (Feature(0),))
    line = Member((Layer(np.ones((1, 1)), np.zeros(1), "linear"),), np.array([0]))
    typical = np.random.default_rng(0).choice([np.nan, 0.25, 3.0], (3, 450))
    grid = stored(Model(coding, (Target("y"),), (line,), typical=typical), tmp_path)
    assert grid.cells.shape[1] <= 202
    np.testing.assert_array_equal(read_model(grid).typical, typical)


def test_the_stamp_tells_models_apart(grid, tmp_path):
    model = random_model(1, pieces=1, members=2)
    stamps = [grid.within(stamp_cell("NNP")).cells[0, 0], stored(model, tmp_path).within(stamp_cell("NNP")).cells[0, 0]]
    model.members[1].network[0].bias[0] += 1e-12
    stamps.append(stored(model, tmp_path).within(stamp_cell("NNP")).cells[0, 0])
    assert stamps[0] == stamps[1] != stamps[2]


def test_every_edited_cell_is_named(grid):
    first = grid.cells[:, 0].tolist().index("Model")
    for row, column in np.argwhere(grid.cells != "").tolist()[::3]:
        if row < first or (row < first + 8 and column > 3):
            continue
        cells, cell = grid.cells.copy(), grid.cells[row, column]
        cells[row, column] = cell + "x" if isinstance(cell, str) else cell * 1.00001 + 1e-30
        assert grid.at(row, column).a1 in str(refusal(grid, cells))


@pytest.mark.parametrize("value", ["", "0.5", True, "#REF!", datetime(2024, 3, 1), UNSAVED, 1e308, np.nan, np.inf])
def test_a_weight_replaced_by_anything_is_named(grid, value):
    row = grid.cells[:, 0].tolist().index("Neuron") + 1
    cells = grid.cells.copy()
    cells[row, 2] = value
    assert refusal(grid, cells).cell == grid.at(row, 2)


@pytest.mark.parametrize("word", ["fill", "category", "linear", "prediction"])
@pytest.mark.parametrize("added", [" ", "\n"])
def test_a_space_added_to_a_word_is_named(grid, word, added):
    row, column = np.argwhere(grid.cells == word)[0].tolist()
    cells = grid.cells.copy()
    cells[row, column] += added
    assert refusal(grid, cells).cell == grid.at(row, column)


def test_a_sheet_cut_short_is_refused(grid):
    for rows in range(len(grid.cells)):
        refusal(grid, grid.cells[:rows])
    for columns in range(grid.cells.shape[1]):
        refusal(grid, grid.cells[:, :columns])


def test_rows_moved_added_or_removed_are_refused(grid):
    row = grid.cells[:, 0].tolist().index("Coded input") + 2
    swapped = grid.cells.copy()
    swapped[[row, row + 1], 1:] = swapped[[row + 1, row], 1:]
    for cells in (swapped, np.delete(grid.cells, row, 0), np.insert(grid.cells, row, "", 0)):
        assert refusal(grid, cells).cell.top == grid.top + row
    refusal(grid, np.insert(grid.cells, 2, "", 1))


def test_a_table_from_another_model_is_refused(grid, tmp_path):
    model = random_model(1, pieces=1, members=2)
    model.members[0].network[0].bias[0] += 1
    row = grid.cells[:, 0].tolist().index("Neuron")
    refusal(grid, np.vstack([grid.cells[:row], stored(model, tmp_path).cells[row:]]))


def test_a_newer_format_asks_for_an_update(grid):
    cells = grid.cells.copy()
    cells[grid.cells[:, 1].tolist().index("Format version"), 2] = 3.0
    assert "format version 3 (NNP_Stored!C9)" in str(refusal(grid, cells))


def test_another_program_s_sheet_is_refused():
    with pytest.raises(Problem, match="does not hold a model that xlnn stored"):
        read_model(Grid("NNP_Stored", np.array([["Data Science: Neural Network", 1.0]], dtype=object)))


def test_text_too_long_for_a_cell_is_refused_and_not_cut():
    with pytest.raises(Problem, match="too long for a cell"):
        stored_sheet(random_model(0, words=[letter * 40_000 for letter in "abcdefghijk"]), "NNP")
