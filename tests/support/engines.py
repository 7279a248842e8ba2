"""Two programs that compute LAMBDA formulas, each given a workbook with a model and some blocks of rows."""

import io
import re

import cellrune
import ironcalc
import numpy as np

from xlnn.address import Area
from xlnn.report.render.blocks import Column, Error, Formula, Sheet, Table
from xlnn.report.render.parts import Rendering
from xlnn.report.stored.model_sheets import model_sheets

LIMITS = dict.fromkeys(("max_array_cells", "max_function_iterations", "max_lambda_invocations"), 10**9)


def edit_a_weight(stored):
    table = next(block for block in stored.blocks if isinstance(block, Table) and block.matrix)
    table.matrix.values[0, 0] += 0.01


def _width(model, call):
    if call in ("PROBABILITY({})", 'PROBABILITY({},"")') and model.classes:
        return len(model.classes.names)
    if model.gives_classes or call.startswith("PROBABILITY"):
        return 1
    return len(model.targets) * (1 if call.startswith("PREDICT") else 2)


def lambda_results(
    model, cells, folder, prefix="NNP", date1904=False, call="PREDICT({})", whole_columns=False, edited=False
):
    """What <prefix>_PREDICT, or another call, gives for the block, by the name of the program. An error is its text."""
    held = [[Formula("1/0", cell) if isinstance(cell, Error) else cell for cell in row] for row in cells]
    columns = [Column("", list(values), "General") for values in zip(*held, strict=True)]
    stored = model_sheets(model, prefix, np.zeros(len(model.coding.inputs)))[0]
    if edited:
        edit_a_weight(stored)
    rendered = io.BytesIO()
    Rendering([Sheet("Rows", None, [Table(columns, headings=False)]), stored], date1904).save(rendered)
    given = Area("Rows", 0, 0, len(cells) - 1, len(columns) - 1)
    width = _width(model, call)
    result = Area("Rows", 0, len(columns) + 1, len(cells) - 1, len(columns) + width)
    corner = Area.cell("Rows", result.top, result.left).a1
    formula = f"={prefix}_" + call.format(re.sub(r"\d", "", given.a1) if whole_columns else given.a1)

    path = folder / "lambda.xlsx"
    path.write_bytes(rendered.getvalue())
    iron = ironcalc.load_from_xlsx(str(path))
    iron.set_user_input(0, 1, result.left + 1, formula)
    iron.evaluate()
    places = range(result.left + 1, result.right + 2)
    rune = cellrune.Workbook.from_bytes(rendered.getvalue())
    # cellrune has no parameters that may be left out, so it calls the steps behind them.
    formula = formula.replace("_INTERVAL(", "_Step_Interval(").replace("_PROBABILITY(", "_Step_Probability(")
    rune.set_formula("Rows", corner, formula, dynamic_range=result.a1)
    rune.calculate(calculation_limits=LIMITS)
    last = Area.cell("Rows", result.bottom, result.right).a1
    return {
        "ironcalc": [[iron.get_cell_value(0, row + 1, place) for place in places] for row in range(len(cells))],
        "cellrune": [[cell.get("value", cell) for cell in row] for row in rune.read_values("Rows", corner, last)],
    }
