import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from support.random_models import OF_CLASSES, PLAIN, cells_of, random_model, random_rows
from support.recomputed import assert_saved_values_are_computed, computed
from support.tools import need, schema_errors

from xlnn.data.coding import Coding, Feature, Input, Target
from xlnn.hosts.file import FileHost
from xlnn.hosts.live.plan import hold_back
from xlnn.model import Member, Model
from xlnn.network.layers import Layer
from xlnn.report.render.blocks import Table, Text
from xlnn.report.render.parts import Rendering
from xlnn.report.stored.model_sheets import model_sheets
from xlnn.report.stored.steps import STEPS, spread, steps_of

GOAL_SEEK = """
import sys, uno_bridge
office = uno_bridge.Office(*sys.argv[1:3])
try:
    book = office.books[office.open(sys.argv[3])]
    cell = book.Sheets.getByName("NNP_Formula").getCellRangeByName
    cell("B18").String, cell("B19").String = "x0", "x2"
    print(cell("H22").Value)
    office.close("book.xlsx")
    book = office.books[office.open(sys.argv[3])]
    cell = book.Sheets.getByName("NNP_Formula").getCellRangeByName
    cell("B12").Value = book.seekGoal(cell("B7").CellAddress, cell("B12").CellAddress, sys.argv[4]).Result
    print(cell("B12").Value, cell("B7").Value, cell("H11").Value)
finally:
    office.desktop.terminate()
    office.process.wait()
"""


def line_model(inputs, levels=()):
    """Input k has the slope k. A last input has the `levels`, whose effects fall."""
    items = [Input(f"x{at}", "number", (), fill=0.5, low=0.0, high=1.0) for at in range(inputs)]
    features, slopes = [Feature(at) for at in range(inputs)], list(range(inputs))
    if levels:
        items.append(Input("Town", "category", levels, numbers=tuple(range(1, len(levels) + 1))))
        features += [Feature(inputs, "level", number) for number in items[-1].numbers]
        slopes += [-number for number in items[-1].numbers]
    member = Member((Layer(np.array(slopes, float)[:, None], np.zeros(1), "linear"),), np.arange(len(features)))
    return Model(Coding(tuple(items), tuple(features)), (Target("y", "number", ()),), (member,))


def enter(sheet, entries):
    """Types into the yellow cells, by their labels."""
    for table in (
        block for block in sheet.blocks[1:] if isinstance(block, Table) and block.columns[0].heading != "Class"
    ):
        labels, cells = table.columns[:2]
        cells.values = [
            replace(cell, value=entries[label]) if isinstance(label, str) and label in entries else cell
            for label, cell in zip(labels.values, cells.values, strict=True)
        ]


def heat_map(cells):
    top = cells[:, 0].tolist().index("Across") + 2
    return cells[top : top + 1 + STEPS, :8]


def words_of(sheet):
    return " ".join(block.text for block in sheet.blocks if isinstance(block, Text))


def test_libreoffice_computes_every_saved_value(tmp_path):
    models = [random_model(seed) for seed in range(11)]
    sheets = [s for at, m in enumerate(models) for s in model_sheets(m, f"M{at}x", random_rows(m, at)[at])]
    assert not any("left out" in words_of(sheet) for sheet in sheets)
    assert_saved_values_are_computed(sheets, tmp_path, 1e-7)


def test_the_charts_and_the_heat_map_follow_the_yellow_cells_and_drop_downs(tmp_path):
    cases, sheets = [], []
    for seed in (0, 1, 2, 4, 5):
        model, rng = random_model(seed), np.random.default_rng(seed)
        start, row = random_rows(model, seed)[0], random_rows(model, seed + 50)[0]
        names, target = [item.name for item in model.coding.inputs], len(model.targets) - 1
        down, across = rng.permutation(len(names))[:2]
        sheets += model_sheets(model, f"M{seed}x", start)
        shown = {
            "Output to show": model.targets[target].name,
            "Class in the charts": "".join(model.targets[target].levels),
        }
        entries = dict(zip(names, cells_of(model, row[None])[0], strict=True))
        enter(sheets[-1], entries | {"Down": names[down], "Across": names[across]} | shown)
        cases.append((seed, model, steps_of(model, start), row, down, across, target))
    host, rendering = computed(sheets, tmp_path), Rendering(sheets)
    for layout, (seed, model, steps, row, down, across, target) in zip(rendering.layouts[1::2], cases, strict=True):
        cells = host.read(f"M{seed}x_Formula").cells

        def predicted(moves, model=model, row=row, target=target):
            return model.predict(np.array([[moves.get(at, value) for at, value in enumerate(row)]]))[0, target]

        def drawn(series, cells=cells):
            top, left, bottom, _ = rendering.refs.area(series.y).corners
            return cells[top : bottom + 1, left].astype(float)

        curves = [np.array([predicted({at: value}) for value in its.values]) for at, its in enumerate(steps)]
        every = np.concatenate([*curves, [predicted({})]])
        assert len(layout.charts) == len(curves)
        for at, (placed, curve) in enumerate(zip(layout.charts, curves, strict=True)):
            assert cells[placed.top, 0] == model.coding.inputs[at].name
            assert cells[placed.top, 6:8].tolist() == pytest.approx([curve.min(), curve.max()], rel=1e-7)
            line, mark = (every.min() + np.ptp(every) * drawn(series) for series in placed.chart.series)
            assert line == pytest.approx(curve, rel=1e-7)
            if placed.chart.kind == "scatter" or row[at] in steps[at].values:
                assert mark.max() == pytest.approx(predicted({}), rel=1e-7)

        expected = np.full((1 + STEPS, 8), "", object)
        lefts = list(enumerate(zip(steps[down].values, steps[down].labels, strict=True), 1))
        for column, step in enumerate(spread(len(steps[across].values), 7), 1):
            for line, (value, label) in lefts if step < len(steps[across].values) else ():
                expected[line, 0], expected[0, column] = label, steps[across].labels[step]
                expected[line, column] = predicted({down: value, across: steps[across].values[step]})
        near = [pytest.approx(cell, rel=1e-7) if isinstance(cell, float) else cell for cell in expected.ravel()]
        assert heat_map(cells).ravel().tolist() == near


def test_a_bad_choice_or_cell_leaves_no_numbers(tmp_path):
    cases = [{"Down": "x1", "Across": "x1"}, {"Down": "x*"}, {"Across": None}, {"x0": "many"}]
    sheets = []
    for at, entries in enumerate(cases):
        sheets += model_sheets(line_model(3), f"M{at}x", np.full(3, 0.5))
        enter(sheets[-1], entries)
    host = computed(sheets, tmp_path)
    for at, entries in enumerate(cases):
        cells = host.read(f"M{at}x_Formula").cells
        assert (heat_map(cells)[1:, 1:] == "").all()
        assert ("Choose two different inputs from the lists" in cells) == ("x0" not in entries)
        assert (cells[10:13, 6:8] == "").all() == ("x0" in entries)


def test_a_class_that_the_model_lacks_shows_no_other_in_its_place(tmp_path):
    model = random_model(OF_CLASSES, words=PLAIN, members=2)
    sheets = model_sheets(model, "NNP", random_rows(model, 0)[0])
    enter(sheets[1], {"Class in the charts": "of an earlier model"})
    cells = computed(sheets, tmp_path).read("NNP_Formula").cells
    assert (heat_map(cells)[1:, 1:] == "").all()
    assert "Choose one from the list" in cells
    assert cells[6, 1] in model.classes.names


def test_a_date_to_predict_in_a_workbook_that_counts_from_1904(tmp_path):
    model = replace(line_model(3), targets=(Target("y", "date", (), center=45000.0, scale=12.0),))
    host = computed(model_sheets(model, "NNP", np.full(3, 0.5)), tmp_path, date1904=True)
    written = FileHost(tmp_path / "book.xlsx", tmp_path / "book.xlsx")
    for cells in (book.read("NNP_Formula").cells for book in (host, written)):
        assert [f"{day:%Y-%m-%d}" for day in cells[12, 6:8]] == ["2023-03-21", "2023-04-14"]


def test_the_sheet_says_which_inputs_and_levels_are_left_out():
    model, row = line_model(20, tuple(f"Town {at}" for at in range(40))), np.array([0.5] * 20 + [5])
    sheets = model_sheets(model, "NNP", row)
    assert [placed.top - 10 for placed in Rendering(sheets).layouts[1].charts] == list(range(9, 21))
    assert "Only the 12 inputs" in words_of(sheets[1])
    assert "Only 13 levels are shown of Town" in words_of(sheets[1])
    towns = steps_of(model, row)[-1].labels
    assert (len(set(towns)), towns[0], towns[-1]) == (13, "Town 39", "Town 0")
    assert "Town 5" in towns


@pytest.mark.parametrize("hidden", [(180, 180), (2,) * 13])
def test_a_model_that_is_too_large_keeps_its_calculator_and_says_so(hidden):
    model = random_model(0, words=PLAIN, hidden=hidden, members=1)
    sheets = model_sheets(model, "NNP", random_rows(model, 0)[0])
    assert "left out" in words_of(sheets[1])
    assert "max_weights" in words_of(sheets[1])
    assert not Rendering(sheets).layouts[1].charts


def test_many_classes_have_their_charts_and_stand_under_the_inputs(tmp_path):
    words = tuple(f"Word {at}" for at in range(60))
    model = random_model(OF_CLASSES, words=words, hidden=(48, 24), members=2, targets=50)
    sheets = model_sheets(model, "NNP", random_rows(model, 0)[0])
    assert len(Rendering(sheets).layouts[1].charts) == len(model.coding.inputs)
    assert_saved_values_are_computed(sheets, tmp_path, 1e-7)
    labels = FileHost(tmp_path / "book.xlsx", tmp_path / "book.xlsx").read("NNP_Formula").cells[:, 0].tolist()
    assert labels.index("Class in the charts") < labels.index("Inputs") < 12 < labels.index("Class")


def test_the_profiler_is_valid_excel_2016_and_needs_no_typing_in(tmp_path):
    model = random_model(2)
    rendering = Rendering(model_sheets(model, "NNP", random_rows(model, 0)[0]))
    rendering.save(tmp_path / "book.xlsx")
    assert not schema_errors(tmp_path / "book.xlsx")
    cells = [cell.value for row in openpyxl.load_workbook(tmp_path / "book.xlsx")["NNP_Formula"] for cell in row]
    formulas = [getattr(cell, "text", cell) for cell in cells if hasattr(cell, "text") or str(cell).startswith("=")]
    assert 255 < max(map(len, formulas)) <= 8192
    called = set(re.findall(r"([\w.]+)\(", " ".join(formulas)))
    assert {name for name in called if name.startswith("_xl")} == {"_xlfn.UNICHAR", "_xlfn.NUMBERVALUE"}
    assert not called & {"OFFSET", "INDIRECT", "RAND", "NOW", "TODAY", "CELL", "INFO"}
    typed = hold_back(rendering.layouts[1], rendering.refs, ())
    assert all(len(entry.formulas) < 255 for entry in typed if entry.kind != "plain")


def test_goal_seek_and_a_drop_down_work_in_a_workbook_that_was_just_opened(tmp_path):
    if subprocess.run([need("/usr/bin/python3"), "-c", "import uno"], capture_output=True, check=False).returncode:
        need("python3-uno")
    rng = np.random.default_rng(0)
    hidden, out = (rng.uniform(0.1, 0.6, shape) for shape in ((3, 8), (8, 1)))
    network = Layer(hidden, np.zeros(8), "tanh"), Layer(out, np.zeros(1), "linear")
    model = replace(line_model(3), members=(Member(network, np.arange(3)),))
    corner, goal, highest = model.predict(np.array([[0, 0.5, 1], [0.5, 0.8, 0.5], [1, 0.8, 0.5]]))[:, 0].tolist()
    Rendering(model_sheets(model, "NNP", np.full(3, 0.5))).save(tmp_path / "book.xlsx")
    arguments = [need("soffice"), tmp_path / "profile", tmp_path / "book.xlsx", repr(goal)]
    support = Path(__file__).parents[1] / "support"
    done = subprocess.run(
        ["/usr/bin/python3", "-c", GOAL_SEEK, *arguments], cwd=support, capture_output=True, check=True, timeout=300
    )
    assert list(map(float, done.stdout.split())) == pytest.approx([corner, 0.8, goal, highest], abs=1e-4)
