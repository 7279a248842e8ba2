import csv
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from support.odd_cells import telling_model
from support.random_models import PLAIN, assert_same, random_model, random_rows

from xlnn.export import EXPORTS
from xlnn.export.weights import read_weights
from xlnn.hosts.file import FileHost
from xlnn.model import Member
from xlnn.network.layers import ACTIVATIONS, BELLS
from xlnn.problems import Problem
from xlnn.reading.grid import Grid
from xlnn.reading.text_file import read_text
from xlnn.report.render.parts import Rendering
from xlnn.report.stored.sheet import stored_sheet

GAP = np.nan


def assert_holds(table, model):
    neurons = [row for weights, bias, _ in model.members[0].network for row in np.vstack([weights, bias]).T]
    assert [row[~np.isnan(row)].tolist() for row in table] == [row.tolist() for row in neurons]


def grid(rows):
    return Grid("Weights", np.array(rows, dtype=object))


@pytest.mark.parametrize("hidden", [(), (3,), (4, 2), (300,)])
@pytest.mark.parametrize("seed", range(3))
def test_the_exported_file_goes_back_in_with_every_digit(seed, hidden, tmp_path):
    model = random_model(seed, members=1, hidden=hidden)
    (tmp_path / "weights.csv").write_text(EXPORTS["weights"](model), "utf-8")
    assert_holds(read_weights(read_text(tmp_path / "weights.csv")), model)


@pytest.mark.parametrize("padded", [False, True])
def test_a_small_file_that_is_mostly_words_goes_back_in_also_as_excel_saves_it(padded, tmp_path):
    model = telling_model()
    line = model.members[0].network[0]
    model = replace(model, members=(Member((line._replace(weights=line.weights[:2]),), np.arange(2)),))
    text = EXPORTS["weights"](model)
    with (tmp_path / "weights.csv").open("w", encoding="utf-8", newline="") as file:
        if padded:
            csv.writer(file).writerows([*row, "", "", "", ""][:4] for row in csv.reader(text.splitlines()[1:]))
        else:
            file.write(text)
    assert_holds(read_weights(read_text(tmp_path / "weights.csv")), model)


@pytest.mark.parametrize("hidden", [(3,), (200,), (450, 2)])
def test_a_copy_of_the_stored_sheet_goes_in_without_its_check_sums_or_its_spread(hidden, tmp_path):
    model = random_model(0, members=1, hidden=hidden)
    Rendering([stored_sheet(model, "NNP")]).save(tmp_path / "model.xlsx")
    assert_holds(read_weights(FileHost(tmp_path / "model.xlsx", tmp_path / "model.xlsx").read("NNP_Stored")), model)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 6, 7, 8, 9, 10])
def test_the_file_alone_gives_the_prediction_from_the_coded_inputs(seed):
    model = random_model(seed, words=PLAIN)
    x = random_rows(model, seed, 1)
    coded = {f"x{at}": value for at, value in enumerate(model.coding.apply(x)[0], 1)}
    rows = list(csv.reader(EXPORTS["weights"](model).splitlines()[1:]))
    outputs = {}
    for at, row in enumerate(rows):
        if title := re.fullmatch(r"Member (\d+) layer (\d+)", "".join(row[:1])):
            incoming = coded if title[2] == "1" else outputs[title[1]]
            taken = np.array([incoming[name] for name in rows[at + 1][1:-1]])
            neurons = np.array(rows[at + 2 : rows.index([], at)], dtype=float)
            weights, bias = neurons[:, 1:-1], neurons[:, -1]
            z = bias * ((taken - weights) ** 2).sum(axis=1) if row[1] in BELLS else weights @ taken + bias
            outputs[title[1]] = made = {f"n{n}": y for n, y in enumerate((ACTIVATIONS | BELLS)[row[1]](z), 1)}
        elif passed := re.fullmatch(r"(n\d+) = the incoming (\w+)", "".join(row)):
            made[passed[1]] = incoming[passed[2]]
    lines = dict(row[0].split(" = ", 1) for row in rows if len(row) == 1 and " = " in row[0])
    texts = [lines[f"[{target.name}]"] for target in model.targets]
    known = coded | ACTIVATIONS | {"MAX": max, "MIN": min, "outputs": outputs}
    found = [eval(re.sub(r"output (\d+) of member (\d+)", r"outputs['\2']['n\1']", text), known) for text in texts]
    assert_same(found, model.predict(x)[0])


def test_no_cell_of_the_file_could_be_taken_for_a_formula():
    for seed in range(8):
        cells = [cell for row in csv.reader(io.StringIO(EXPORTS["weights"](random_model(seed)))) for cell in row]
        for cell in cells:
            if cell.startswith(("=", "+", "-", "@")):
                assert np.isfinite(float(cell))


@pytest.mark.parametrize(
    "rows",
    [
        [[0.7, -0.8, -0.5], [2, 1, ""]],
        [["", "", "", ""], ["", 0.7, -0.8, -0.5], ["", "", "", ""], ["", "2", " 1 ", ""]],
        [["", "a", "b", "bias"], ["hidden 1", 0.7, -0.8, -0.5], ["output", 2, 1, ""]],
        [["Neuron", "a", "b", "Bias"], [1, 0.7, -0.8, -0.5], ["Neuron", "h", "Bias", ""], [1, 2, 1, ""]],
        [["Neuron", "a", "b", "Bias"], [1, 0.7, -0.8, -0.5], ["", " ", "", ""], [2, 2, 1, ""]],
        [["neuron", "a", "b", "bias"], [1, 0.7, -0.8, -0.5], [2, 2, 1, ""]],
    ],
)
def test_tables_as_people_type_them(rows):
    np.testing.assert_array_equal(read_weights(grid(rows)), [[0.7, -0.8, -0.5], [2, 1, GAP]])


def test_decimal_commas_in_a_file_with_semicolons():
    table = read_weights(replace(grid([["0,125", "-1,500"]]), separator=";"))
    np.testing.assert_array_equal(table, [[0.125, -1.5]])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([[1, "", 3], [1, 2, 3]], "Weights!B1 is empty"),
        ([[1, 2, 3], [1, "#REF!", 3]], 'Weights!B2 holds "#REF!"'),
        ([["Neuron", "a", "Bias"], [1, "o.5", 2]], "Weights!B2"),
        ([["Bias", "a", "Neuron"], [0.5, 2, 1]], "headings after Weights!C1 must end with Bias"),
        ([["nothing", ""]], "has no weights"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cell(rows, words):
    with pytest.raises(Problem, match=words):
        read_weights(grid(rows))
