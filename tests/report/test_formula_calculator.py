import re
from dataclasses import replace

import numpy as np
import pytest
from support import odd_cells
from support.random_models import PLAIN, assert_same, cells_of, random_model, random_rows
from support.tools import convert

from xlnn.export.equation import equation_lines
from xlnn.hosts.file import FileHost
from xlnn.reading.dates import day_count
from xlnn.report.render.blocks import Error, Formula, Table, Text
from xlnn.report.render.parts import Rendering
from xlnn.report.stored.model_sheets import model_sheets


def typed_in(model, prefix, cells):
    """The sheets, with other cells in the calculator than those that its saved values are for."""
    sheets = model_sheets(model, prefix, random_rows(model, 0)[0])
    (form,) = (block for block in sheets[1].blocks if isinstance(block, Table) and block.title == "Inputs")
    form.columns[1].values = [
        replace(old, value=Formula("1/0", cell) if isinstance(cell, Error) else cell)
        for old, cell in zip(form.columns[1].values, cells, strict=True)
    ]
    return sheets


def computed(sheets, folder, date1904=False):
    Rendering(sheets, date1904).save(folder / "book.xlsx")
    saved = convert(folder / "book.xlsx")
    return FileHost(saved, saved)


def predictions(host, prefix):
    rows = host.read(f"{prefix}_Formula").cells.tolist()
    return [np.nan if row[1] == "#N/A" else row[1] for row in rows if str(row[0]).startswith("Prediction: ")]


def test_libreoffice_computes_every_saved_value(tmp_path):
    models = [random_model(seed) for seed in range(8)] + [random_model(8, pieces=200, hidden=(401,), members=2)]
    sheets = [s for at, m in enumerate(models) for s in model_sheets(m, f"M{at}x", random_rows(m, at)[at])]
    host = computed(sheets, tmp_path)
    written = FileHost(tmp_path / "book.xlsx", tmp_path / "book.xlsx")
    for at in range(len(models)):
        ours, theirs = (book.read(f"M{at}x_Formula").cells for book in (written, host))
        assert ours.shape == theirs.shape
        for place in np.argwhere(ours != theirs).tolist():
            assert ours[*place] == pytest.approx(theirs[*place], rel=1e-9, abs=1e-9), (at, place)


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
        assert_same(predictions(host, name), model.predict(x[None])[0])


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


@pytest.mark.parametrize(("hidden", "written"), [((), True), ((50,), False)])
def test_only_a_short_equation_is_written_out(hidden, written):
    model = random_model(0, words=PLAIN, hidden=hidden, members=1)
    sheet = model_sheets(model, "NNP", random_rows(model, 0)[0])[1]
    assert any(isinstance(block, Text) and block.text.startswith("h1 = ") for block in sheet.blocks) == written
