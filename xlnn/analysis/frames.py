"""What the score, lift, new-score and simulation sheets show, as DataFrames."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from xlnn.analysis.expression.cells import CellError
from xlnn.analysis.lift import areas_over_curve, deciles, lift, rroc
from xlnn.analysis.new_scores import interval_headings, score_new_rows
from xlnn.analysis.scores import prediction_heading
from xlnn.analysis.simulation.run import as_cells, simulate_rows
from xlnn.analysis.six_sigma import limits_of, six_sigma
from xlnn.analysis.statistics import PERCENTS, advanced_statistics, basic_statistics, percentiles
from xlnn.arrays import Floats
from xlnn.data.dataset import Variable
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.reading.table import DataTable
from xlnn.settings import Settings


def deciles_frame(actual: Floats, predicted: Floats) -> pd.DataFrame:
    return pd.DataFrame(deciles(actual, predicted)).astype({"Decile": int, "Rows": int}).set_index("Decile")


def lift_frame(actual: Floats, predicted: Floats) -> pd.DataFrame:
    return pd.DataFrame(lift(actual, predicted)).astype({"Rows": int}).set_index("Rows")


def rroc_frame(actual: Floats, predicted: Floats) -> pd.DataFrame:
    """Its `attrs["aoc"]` has the areas over the curves."""
    frame = pd.DataFrame(rroc(actual, predicted))
    frame.attrs["aoc"] = areas_over_curve(actual, predicted)
    return frame


def statistics_frame(actual: Floats, predicted: Floats, settings: Settings) -> pd.DataFrame:
    """The basic and advanced statistics, the six sigma figures and the percentiles, a row each."""

    def figures(x: Floats) -> dict[str, float]:
        basic = basic_statistics(x)
        sigma = six_sigma(basic["Mean"], basic["Standard deviation"], limits_of(settings))
        quantiles = {f"Percentile {percent}": value for percent, value in zip(PERCENTS, percentiles(x), strict=True)}
        return basic | advanced_statistics(x) | sigma | quantiles

    return pd.DataFrame({"Actual": figures(actual), "Predicted": figures(predicted)})


def simulation_frame(model: Model, training_x: Floats, settings: Settings) -> pd.DataFrame:
    """The synthetic rows, their predictions and the expression, whose errors are missing values."""
    simulation = simulate_rows(model, training_x, settings)
    columns = [_series(variable, values) for variable, values in zip(simulation.inputs, simulation.x.T, strict=True)]
    columns += [
        pd.Series(values, name=prediction_heading(target.name))
        for target, values in zip(model.targets, simulation.predicted.T, strict=True)
    ]
    if why := simulation.result.left_because:
        raise Problem(f"The expression needs Excel, since {why}. Leave it out, and compute it on the DataFrame.")
    if simulation.expression:
        values = [None if isinstance(value, CellError) else value for value in simulation.result.values]
        columns.append(pd.Series(values, name="Expression"))
    return pd.concat(columns, axis=1)


def new_score_frame(model: Model, table: DataTable, settings: Settings) -> pd.DataFrame:
    """Each row's prediction, interval and note."""
    new = score_new_rows(model, table, settings)
    columns: dict[str, Floats | Sequence[str]] = {}
    for at, target in enumerate(model.targets):
        lower, upper = interval_headings(target.name, len(model.targets), settings.interval_level)
        columns |= {
            prediction_heading(target.name): new.predicted[:, at],
            lower: new.lower[:, at],
            upper: new.upper[:, at],
        }
    return pd.DataFrame(columns | {"Note": new.notes})


def _series(variable: Variable, values: Floats) -> pd.Series:
    if variable.kind == "date":
        return pd.Series(pd.to_datetime(np.round(values * 86400), unit="s", origin="1899-12-30"), name=variable.name)
    return pd.Series(values if variable.kind == "number" else as_cells(variable, values), name=variable.name)
