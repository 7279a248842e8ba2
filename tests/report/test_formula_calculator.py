import re
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from support import odd_cells, respelled
from support.engines import edit_a_weight
from support.random_models import PLAIN, assert_same, cells_of, radial_member, random_model, random_rows
from support.recomputed import assert_saved_values_are_computed, computed

from xlnn.export.equation import equation_lines
from xlnn.hosts.file import FileHost
from xlnn.network.layers import ACTIVATIONS, BELLS
from xlnn.reading.dates import day_count
from xlnn.report.render.blocks import Error, Formula, Table, Text
from xlnn.report.render.parts import Rendering
from xlnn.report.stored.calculator import calculator_sheet
from xlnn.report.stored.model_sheets import model_sheets
from xlnn.report.stored.sheet import stored_sheet


@pytest.fixture(autouse=True)
def without_the_profiler(monkeypatch):
    """It has tests of its own, and these workbooks hold hundreds of calculators."""
    monkeypatch.setattr("xlnn.report.stored.probes.MOST_WEIGHTS", 0)


def typed_in(model, prefix, cells):
    """The sheets, with other cells in the calculator than those that its saved values are for."""
    sheets = model_sheets(model, prefix, random_rows(model, 0)[0])
    type_over(sheets[1], cells)
    return sheets


def type_over(sheet, cells):
    (form,) = (block for block in sheet.blocks if isinstance(block, Table) and block.title == "Inputs")
    form.columns[1].values = [
        replace(old, value=Formula("1/0", cell) if isinstance(cell, Error) else cell)
        for old, cell in zip(form.columns[1].values, cells, strict=True)
    ]
    # To LibreOffice, TRUE in a cell formatted as text is 1.
    form.columns[1].values = [
        replace(it, format="General") if isinstance(it.value, bool) else it for it in form.columns[1].values
    ]


def each_predicted(model, rows, folder):
    """By a calculator for each row, all on one stored model."""
    stored = stored_sheet(model, "NNP")
    weights = [block for block in stored.blocks if isinstance(block, Table) and block.matrix]
    sheets = [calculator_sheet(model, f"M{at}x", np.zeros(4), weights, "FALSE") for at in range(len(rows))]
    for sheet, row in zip(sheets, rows, strict=True):
        type_over(sheet, row)
    host = computed([stored, *(replace(sheet, blocks=sheet.blocks[:2]) for sheet in sheets)], folder)
    return [predictions(host, f"M{at}x") for at in range(len(rows))]


def predictions(host, prefix):
    rows = host.read(f"{prefix}_Formula").cells.tolist()
    return [np.nan if row[1] == "#N/A" else row[1] for row in rows if str(row[0]).startswith("Prediction: ")]


def test_libreoffice_computes_every_saved_value(tmp_path):
    models = [random_model(seed) for seed in range(8)] + [random_model(8, pieces=200, hidden=(401,), members=2)]
    sheets = [s for at, m in enumerate(models) for s in model_sheets(m, f"M{at}x", random_rows(m, at)[at])]
    assert_saved_values_are_computed(sheets, tmp_path, 1e-9)


def test_the_prediction_follows_the_cells(tmp_path):
    cases = {}
    for seed in range(4):
        model = random_model(seed)
        x = random_rows(model, seed + 1, 4)
        rows = cells_of(model, x)
        rows[0] = [str(cell).upper() if isinstance(cell, bool) else cell for cell in rows[0]]
        cases |= {f"M{seed}_{at}": (model, row, x[at]) for at, row in enumerate(rows)}
    host = computed([s for name, (model, row, _) in cases.items() for s in typed_in(model, name, row)], tmp_path)
    for name, (model, _, x) in cases.items():
        *expected, unlike = model.assess(x[None], 0.9)
        rows = host.read(f"{name}_Formula").cells[6 : 6 + len(model.targets)]
        assert_same(np.where(rows[:, 1:4] == "#N/A", np.nan, rows[:, 1:4]), np.vstack(expected).T)
        assert ("Unlike" in rows[0, 4]) == unlike[0]


def test_the_prediction_and_the_inputs_stay_in_the_cells_of_release_1(tmp_path):
    model = odd_cells.telling_model()
    x = np.array([1.0, 45000.0, 0.0, 0.0])
    Rendering(model_sheets(model, "NNP", x)).save(tmp_path / "book.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "book.xlsx", data_only=True)["NNP_Formula"]
    assert [cell.value for cell in sheet["A7:B7"][0]] == ["Prediction: Price", model.predict(x[None])[0, 0]]
    assert [cell.value for cell in sheet["A11:B11"][0]] == ["Net size", 1.0]


def test_no_cell_gives_another_number_than_python_s_and_an_empty_row_gives_none(tmp_path):
    model, rows = odd_cells.telling_model(averages_unknown=True), odd_cells.rare_rows() + odd_cells.odd_rows()
    found = each_predicted(model, rows, tmp_path)
    assert not odd_cells.other_numbers(rows, found, odd_cells.predicted(model, rows))
    assert np.isnan(found[-1]).all()
    assert np.isfinite(found).mean() > 0.5


def test_units_gap_codes_and_levels_that_are_nearly_alike(tmp_path):
    model, rows, expected = odd_cells.ruled_cases()
    found = each_predicted(model, rows, tmp_path)
    assert not odd_cells.other_numbers(rows, found, expected)
    refused = [row[0] if row[0] != 1.5 else row[3] for row, _, _ in odd_cells.differences(rows, found, expected)]
    assert refused == ["€5", "5 €", "-999.0", "1.100", "2.500", "1067.0"]


def test_odd_cells_are_read_as_python_reads_them(tmp_path):
    odd = {
        0: [*odd_cells.GAPS, "abc", "12.5", True, 1e200],
        2: [None, Error("#DIV/0!"), "NA", " ASH ", "a b", "a  b", "*", "50%*", "masse", odd_cells.LONG, "007", 7.0],
        3: ["NA", 2.5, "4"],
    }
    rows = [[*odd_cells.USUAL[:at], cell, *odd_cells.USUAL[at + 1 :]] for at, cells in odd.items() for cell in cells]
    # LibreOffice is slow over many sheets, so only the gaps are tried under every rule.
    gaps = rows[: len(odd_cells.GAPS) : 2]
    cases = [
        (odd_cells.telling_model(**rules), row)
        for rules in odd_cells.RULES
        for row in (gaps + rows[-1:] if rules else rows)
    ]
    sheets = [sheet for at, (model, row) in enumerate(cases) for sheet in typed_in(model, f"M{at}x", row)]
    host = computed([replace(sheet, names={}) for sheet in sheets], tmp_path)
    for at, (model, row) in enumerate(cases):
        assert not odd_cells.differences([row], [predictions(host, f"M{at}x")], odd_cells.predicted(model, [row]))


def test_dates_that_count_from_1904(tmp_path):
    model = odd_cells.telling_model()
    model = replace(model, targets=(replace(model.targets[0], kind="date", center=45000.0),))
    x = np.array([1.0, 45000.0, 0.0, 0.0])
    (found,) = predictions(computed(model_sheets(model, "NNP", x), tmp_path, date1904=True), "NNP")
    assert day_count(found) == pytest.approx(model.predict(x[None])[0, 0], abs=1e-4)


def test_formulas_that_reach_the_stored_model_are_short_enough_to_type_in():
    model = random_model(8, pieces=400, hidden=(1000,), members=3)
    rendering = Rendering(model_sheets(model, "A_long_prefix_1", random_rows(model, 0)[0]))
    strips = [strip for strip in rendering.layouts[1].strips if strip.column.array_formula]
    formulas = [rendering.refs.resolve(strip.column.array_formula, "A_long_prefix_1_Formula") for strip in strips]
    assert 100 < max(map(len, formulas)) < 255


def test_the_written_equation_gives_the_prediction():
    model = odd_cells.telling_model()
    known = {"[Net size]": 3.0, "[Sold]": 45000.0}
    for line in equation_lines(model):
        name, formula = line.split(" = ", 1)
        if formula.startswith("1 if"):
            known[name] = float(formula.startswith(('1 if [Town] is "Ash"', '1 if [Doors] is "1"')))
        else:
            filled = re.sub(r"\[.*?\]|[xh]\d+", lambda name: repr(known[name[0]]), formula)
            known[name] = eval(filled.replace("·", "*").replace("−", "-"))
    assert known["[Price]"] == pytest.approx(model.predict(np.array([[3.0, 45000.0, 0, 0]]))[0, 0], rel=1e-6)


@pytest.mark.parametrize("seed", [1, 2, 3, 4, 6])
def test_the_written_equation_has_radial_layers_gates_links_and_bounds(seed):
    model = random_model(seed, words=PLAIN, hidden=(), members=2)
    rng, features = np.random.default_rng(seed), len(model.coding.features)
    members = [radial_member(rng, features, len(model.targets), bell, bare=bell == "cusp") for bell in BELLS]
    model = replace(model, members=(replace(members[0], gate=seed), *members[1:]))
    x = random_rows(model, seed, 1)
    known = {f"x{at}": value for at, value in enumerate(model.coding.apply(x)[0], 1)}
    known |= ACTIVATIONS | {"MAX": max, "MIN": min, "EXP": np.exp, "SQRT": np.sqrt}
    lines = [line.split(" = ", 1) for line in equation_lines(model)]
    known |= {name[:-3]: eval(f"lambda z: {text}", known) for name, text in lines if name.endswith("(z)")}
    targets = [f"[{target.name}]" for target in model.targets]
    for name, text in lines:
        if name[0] in "hy" or name in targets:
            known[name] = eval(text.replace("·", "*").replace("−", "-").replace("²", "**2"), known)
    assert [known[name] for name in targets] == pytest.approx(model.predict(x)[0], rel=1e-5)


@pytest.mark.parametrize(("hidden", "written"), [((), True), ((50,), False)])
def test_only_a_short_equation_is_written_out(hidden, written):
    model = random_model(0, words=PLAIN, hidden=hidden, members=1)
    sheet = model_sheets(model, "NNP", random_rows(model, 0)[0])[1]
    assert any(isinstance(block, Text) and block.text.startswith("h1 = ") for block in sheet.details) == written


@pytest.mark.parametrize("case", respelled.CASES)
def test_a_respelled_level_is_never_taken_for_a_new_one(case, tmp_path):
    respelled.check(case, lambda model, rows: each_predicted(model, rows, tmp_path))


def test_an_edited_weight_gives_no_prediction(tmp_path):
    sheets = model_sheets(odd_cells.telling_model(), "NNP", np.ones(4))
    edit_a_weight(sheets[0])
    host = computed(sheets, tmp_path)
    assert np.isnan(predictions(host, "NNP")).all()
    assert "The stored model was edited: undo that, or train again" in host.read("NNP_Formula").cells


def test_a_later_time_is_not_outside_the_training_range(tmp_path):
    model, sheets = odd_cells.telling_model(), []
    size, sold, *others = model.coding.inputs
    for at, (role, day) in enumerate([("time", sold.high + 9), ("time", sold.low - 9), (sold.role, sold.high + 9)]):
        coding = replace(model.coding, inputs=(size, replace(sold, role=role), *others))
        sheets += model_sheets(replace(model, coding=coding), f"M{at}x", np.array([size.low, day, 0, 0]))
    for host in computed(sheets, tmp_path), FileHost(tmp_path / "book.xlsx", tmp_path / "book.xlsx"):
        notes = [host.read(f"M{at}x_Formula").cells[11, 3] for at in range(3)]
        assert notes == ["", "Outside the training range", "Outside the training range"]
