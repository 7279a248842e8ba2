"""NNP_TrainLog: the error epoch by epoch."""

import math

import numpy as np

from xlnn.arrays import Floats
from xlnn.report.render.blocks import Beside, Block, Chart, Charts, Column, Options, Series, Sheet, Table, Text
from xlnn.report.render.looks import tick_format
from xlnn.training.fit import Fitted

_CHART_POINTS = 1000


def train_log_sheet(fitted: Fitted) -> Sheet:
    log = fitted.trained.log
    epochs = np.asarray(log.epochs)
    loss = "log loss" if log.is_log_loss else "MSE"
    errors = {f"{name.capitalize()} {loss}": np.asarray(values, dtype=float) for name, values in log.errors.items()}
    kept = int(np.flatnonzero(epochs == log.kept)[-1])

    def table(rows: slice, title: str) -> Table:
        columns = [Column(heading, values[rows]) for heading, values in errors.items()]
        return Table([Column("Epoch", epochs[rows], "0"), *columns], title)

    whole = table(slice(None), "Epoch by epoch")
    marks = ["kept" if at == kept else None for at in range(len(epochs))]
    whole.columns = [*whole.columns, Column("Weights", marks, style="help")]
    points = table(slice(None, None, math.ceil(len(epochs) / _CHART_POINTS)), "Chart data")
    mark = table(slice(kept, kept + 1), "Kept epoch")

    watched = len(errors) if fitted.settings.error_partition == "validation" else 1
    series = [Series(name, points.ref(0), points.ref(at + 1), "line", at) for at, name in enumerate(errors)]
    series.append(Series("Kept epoch", mark.ref(0), mark.ref(watched), "mark", 3))
    axis = _log_axis(np.concatenate(list(errors.values())))
    label = "Log loss" if log.is_log_loss else "MSE"
    chart = Chart(
        "scatter", "Error by epoch", series, "Epoch", f"{label}, log scale" if axis else label, {"min": 0}, axis
    )

    if log.is_log_loss:
        measure = "The error is that of the probabilities (log loss)."
    else:
        measure = "The error is the mean squared error (MSE) in the output's own units"
        measure += ", averaged over the outputs." if len(fitted.dataset.targets) > 1 else "."
    blocks: list[Block] = [
        Text(fitted.trained.stopped, "lead"),
        Text(f"{measure} {log.subject}"),
        _finished(fitted, loss),
        Beside([whole, Charts([chart], 18)]),
    ]
    kept_row = {"type": "formula", "criteria": f'={whole.same_row(len(errors) + 1)}="kept"', "format": {"bold": True}}
    rules = [(whole.span(0, 0, len(epochs) - 1, len(errors) + 1), kept_row)]
    return Sheet(f"{fitted.settings.model}_TrainLog", "Training log", blocks, [points, mark], rules=rules)


def _finished(fitted: Fitted, loss: str) -> Table:
    """Where the model is an average, the epochs are those of one network, and this ties the log to the score sheets."""
    classes = fitted.dataset.classes if fitted.trained.log.is_log_loss else None
    columns = [Column("", ["Finished model"], style="label")]
    for name in fitted.trained.log.errors:
        actual, predicted = fitted.actual_and_predicted(name)
        weight = fitted.dataset.part(name).weight
        losses = classes.losses(actual, predicted) if classes else np.mean((actual - predicted) ** 2, axis=1)
        columns.append(Column(f"{name.capitalize()} {loss}", [float(np.average(losses, weights=weight))]))
    return Table(columns, "As on the score sheets")


def _log_axis(errors: Floats) -> Options:
    """For errors that fall so far that the later epochs would look flat."""
    finite = errors[np.isfinite(errors)]
    if not len(finite) or finite.min() <= 0 or finite.max() <= 20 * finite.min():
        return {}
    lowest = 10.0 ** math.floor(math.log10(finite.min()))
    looks = "0E+00" if lowest < 1e-4 or finite.max() >= 1e9 else tick_format(finite.max(), min(lowest, 1))
    return {"log_base": 10, "min": lowest, "num_format": looks}
