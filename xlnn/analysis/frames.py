"""What the score, lift, new-score and simulation sheets show, as DataFrames."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from xlnn.analysis.class_curves import calibration, roc
from xlnn.analysis.class_scores import by_class
from xlnn.analysis.expression.cells import CellError
from xlnn.analysis.lift import areas_over_curve, deciles, lift, rroc
from xlnn.analysis.new_scores import WEIGHT_HEADING, NewScores, interval_headings
from xlnn.analysis.scores import class_columns, likeliest_matrix, partition_figures, prediction_heading
from xlnn.analysis.simulation.columns import as_cells
from xlnn.analysis.simulation.run import Simulation
from xlnn.analysis.six_sigma import limits_of, six_sigma
from xlnn.analysis.statistics import PERCENTS, advanced_statistics, basic_statistics, percentiles
from xlnn.arrays import Floats, Objects
from xlnn.data.dataset import PARTITIONS, Variable
from xlnn.output_kind import Classes
from xlnn.problems import Problem
from xlnn.settings import Settings
from xlnn.training.fit import Fitted


def scores_frame(fitted: Fitted) -> pd.DataFrame:
    """By partition or, with several outputs, by output and partition."""
    frames = {
        output: pd.DataFrame(list(parts.values()), pd.Index(parts, name="partition"))
        for output, parts in partition_figures(fitted.dataset, fitted.predicted).items()
    }
    return pd.concat(frames, names=["target"]) if len(frames) > 1 else frames.popitem()[1]


def confusion_frame(fitted: Fitted, partition: str) -> pd.DataFrame:
    classes, actual, predicted, weight = _of_classes(fitted, partition)
    counts = likeliest_matrix(classes, actual, predicted, weight)
    actual_class, predicted_class = (pd.Index(classes.values, name=name) for name in ("Actual", "Predicted"))
    return pd.DataFrame(counts.astype(int) if weight is None else counts, actual_class, predicted_class)


def by_class_frame(fitted: Fitted, partition: str) -> pd.DataFrame:
    classes, actual, predicted, weight = _of_classes(fitted, partition)
    figures = by_class(classes.likeliest(actual), classes.probabilities(predicted), weight)
    return pd.DataFrame(figures._asdict(), pd.Index(classes.values, name="class"))


def _of_classes(fitted: Fitted, partition: str) -> tuple[Classes, Floats, Floats, Floats | None]:
    dataset = fitted.dataset
    if dataset.classes is None:
        raise Problem(f"This is for classes, and {dataset.targets[0].name} is an amount. Use scores or details.")
    return dataset.classes, *fitted.actual_and_predicted(partition), dataset.part(partition).weight


def roc_frame(actual: Floats, probability: Floats, weight: Floats | None = None) -> pd.DataFrame:
    """`actual` is 1 for a row of the class."""
    return pd.DataFrame(roc(actual == 1, probability, weight))


def calibration_frame(actual: Floats, probability: Floats, weight: Floats | None = None) -> pd.DataFrame:
    return pd.DataFrame(calibration(actual == 1, probability, weight))


def details_frame(fitted: Fitted) -> pd.DataFrame:
    dataset, (predicted, lower, upper, _) = fitted.dataset, fitted.assessed
    names = [target.name for target in dataset.targets]
    columns: list[tuple[str, Floats | Objects]] = []
    if classes := fitted.model.text_classes:
        columns.append((names[0], classes.cells(dataset.y)))
        columns += class_columns(names[0], classes, predicted).items()
    else:
        columns += zip([*names, *map(prediction_heading, names)], [*dataset.y.T, *predicted.T], strict=True)
        for at, name in enumerate(names):
            headings = interval_headings(name, len(names), fitted.settings.interval_level)
            columns += zip(headings, (lower[:, at], upper[:, at]), strict=True)
    if dataset.rows.weight is not None:
        columns.append((WEIGHT_HEADING, dataset.rows.weight))
    partition = pd.Series(np.array(PARTITIONS, object)[dataset.part_of_row], name="Partition")
    details = pd.concat([partition, *(pd.Series(values, name=heading) for heading, values in columns)], axis=1)
    return details.infer_objects().set_axis(pd.Index(dataset.records, name="Record ID"))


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
    for heading, variable, values in simulation.results:
        columns.append(pd.Series(as_cells(variable, values) if variable.kind == "category" else values, name=heading))
    for heading, _, result in simulation.computed:
        if why := result.left_because:
            raise Problem(f"The expression needs Excel, since {why}. Leave it out, and compute it on the DataFrame.")
        cells = [None if isinstance(value, CellError) else value for value in result.values]
        columns.append(pd.Series(cells, name=heading))
    return pd.concat(columns, axis=1)


def new_score_frame(new: NewScores, targets: Sequence[Variable], settings: Settings) -> pd.DataFrame:
    """Each row's prediction, its interval or each class's probability, and its note."""
    if classes := new.model.text_classes:
        of_classes = pd.DataFrame(class_columns(targets[0].name, classes, new.predicted))
        return of_classes.infer_objects().assign(Note=new.notes)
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
