"""The sheets that carry a model: the stored one with its LAMBDAs, and the calculator."""

from collections.abc import Sequence

from xlnn.arrays import Floats
from xlnn.export.start import start_row
from xlnn.model import Model
from xlnn.report.render.blocks import Sheet, Table, Text
from xlnn.report.stored.calculator import calculator_sheet
from xlnn.report.stored.format import range_name
from xlnn.report.stored.lambdas import OFFERED, lambda_names
from xlnn.report.stored.sheet import edit_formula, stored_sheet


def model_sheets(model: Model, model_name: str, row: Floats | None = None, said: Sequence[Text] = ()) -> list[Sheet]:
    """The calculator starts with `row`, or else with typical values. What is `said` stands over its inputs."""
    stored = stored_sheet(model, model_name)
    edited = edit_formula(stored)
    stored.names = {
        **stored.names,
        **lambda_names(model_name, model.classes),
        range_name(model_name, "Edited"): f"_xlfn.LAMBDA({edited})",
    }
    stored.hidden_names = stored.names.keys() - {f"{model_name}_{name}" for name in OFFERED}
    weights = [block for block in stored.blocks if isinstance(block, Table) and block.matrix]
    start = start_row(model) if row is None else row
    return [stored, calculator_sheet(model, model_name, start, weights, edited, said)]
