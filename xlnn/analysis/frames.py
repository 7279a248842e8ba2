"""What the score, lift, new-score and simulation sheets show, as DataFrames."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from xlnn.analysis.expression.cells import CellError
from xlnn.analysis.lift import areas_over_curve, deciles, lift, rroc
from xlnn.analysis.new_scores import WEIGHT_HEADING, NewScores, interval_headings
from xlnn.analysis.scores import prediction_heading
from xlnn.analysis.simulation.run import Simulation, as_cells
from xlnn.analysis.six_sigma import limits_of, six_sigma
from xlnn.analysis.statistics import PERCENTS, advanced_statistics, basic_statistics, percentiles
from xlnn.arrays import Floats
from xlnn.data.dataset import PARTITIONS, Variable
from xlnn.problems import Problem
from xlnn.settings import Settings
from xlnn.training.fit import Fitted


def details_frame(fitted: Fitted) -> pd.DataFrame:
    dataset, (predicted, lower, upper, _) = fitted.dataset, fitted.assessed
    names = [target.name for target in dataset.targets]
    columns = [*zip(names, dataset.y.T, strict=True), *zip(map(prediction_heading, names), predicted.T, strict=True)]
    for at, name in enumerate(names):
        headings = interval_headings(name, len(names), fitted.settings.interval_level)
        columns += zip(headings, (lower[:, at], upper[:, at]), strict=True)
    if dataset.rows.weight is not None:
        columns.append((WEIGHT_HEADING, dataset.rows.weight))
    partition = pd.Series(np.array(PARTITIONS, object)[dataset.part_of_row], name="Partition")
    details = pd.concat([partition, *(pd.Series(values, name=heading) for heading, values in columns)], axis=1)
    return details.set_axis(pd.Index(dataset.records, name="Record ID"))


def deciles_frame(actual: Floats, predicted: Floats, weight: Floats | None = None) -> pd.DataFrame:
    return pd.DataFrame(deciles(actual, predicted, weight)).astype({"Decile": int, "Rows": int}).set_index("Decile")


def lift_frame(actual: Floats, predicted: Floats, weight: Floats | None = None) -> pd.DataFrame:
    frame = pd.DataFrame(lift(actual, predicted, weight))
    return (frame if (frame["Rows"] % 1).any() else frame.astype({"Rows": int})).set_index("Rows")


def rroc_frame(actual: Floats, predicted: Floats, weight: Floats | None = None) -> pd.DataFrame:
    """Its `attrs["aoc"]` has the areas over the curves."""
    frame = pd.DataFrame(rroc(actual, predicted, weight))
    frame.attrs["aoc"] = areas_over_curve(actual, predicted, weight)
    return frame


def statistics_frame(
    actual: Floats, predicted: Floats, settings: Settings, weight: Floats | None = None
) -> pd.DataFrame:
    """The basic and advanced statistics, the six sigma figures and the percentiles, a row each."""

    def figures(x: Floats) -> dict[str, float]:
        basic = basic_statistics(x, weight)
        sigma = six_sigma(basic["Mean"], basic["Standard deviation"], limits_of(settings))
        quantiles = {
            f"Percentile {percent}": value for percent, value in zip(PERCENTS, percentiles(x, weight), strict=True)
        }
        return basic | advanced_statistics(x, weight) | sigma | quantiles

    return pd.DataFrame({"Actual": figures(actual), "Predicted": figures(predicted)})


def simulation_frame(simulation: Simulation) -> pd.DataFrame:
    """The synthetic rows, their predictions and outcomes, and the expression, whose errors are missing values."""
    columns = [series_of(variable, values) for variable, values in zip(simulation.inputs, simulation.x.T, strict=True)]
    columns += [pd.Series(values, name=heading) for heading, _, values in simulation.results]
    for heading, _, result in simulation.computed:
        if why := result.left_because:
            raise Problem(f"The expression needs Excel, since {why}. Leave it out, and compute it on the DataFrame.")
        values = [None if isinstance(value, CellError) else value for value in result.values]
        columns.append(pd.Series(values, name=heading))
    return pd.concat(columns, axis=1)


def new_score_frame(new: NewScores, targets: Sequence[Variable], settings: Settings) -> pd.DataFrame:
    """Each row's prediction, interval and note."""
    columns: dict[str, Floats | Sequence[str]] = {}
    for at, target in enumerate(targets):
        lower, upper = interval_headings(target.name, len(targets), settings.interval_level)
        columns |= {
            prediction_heading(target.name): new.predicted[:, at],
            lower: new.lower[:, at],
            upper: new.upper[:, at],
        }
    return pd.DataFrame(columns | {"Note": new.notes})


def series_of(variable: Variable, values: Floats) -> pd.Series:
    if variable.kind == "date":
        return pd.Series(pd.to_datetime(np.round(values * 86400), unit="s", origin="1899-12-30"), name=variable.name)
    return pd.Series(values if variable.kind == "number" else as_cells(variable, values), name=variable.name)
