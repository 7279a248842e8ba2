"""Several models' errors on the same rows, which none of them learned from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from xlnn.analysis.class_scores import class_scores
from xlnn.analysis.decisions.real_rows import RealRows
from xlnn.analysis.studies.loss import Loss, loss_of, standard_error
from xlnn.arrays import Bools, Floats, Ints
from xlnn.data.copies import first_equal
from xlnn.data.new_rows import read_actuals, read_rows
from xlnn.model import Model
from xlnn.output_kind import summarize
from xlnn.problems import Problem
from xlnn.reading.labels import counted, heading_key, in_words, listed
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

BEST, WORSE, UNCLEAR, ALONE = "lowest error", "clearly worse", "no clear difference", "no rival"


class Entrant(NamedTuple):
    name: str
    model: Model
    real: RealRows | None


@dataclass(frozen=True)
class Comparison:
    table: pd.DataFrame
    """A row for each model and output: by output, and the lowest error first."""
    summary: list[str]
    notes: list[str]


class _Tried(NamedTuple):
    """One output of one model, on every row of the table. The arrays are (rows, that output's targets)."""

    entrant: Entrant
    loss: Loss
    actual: Floats
    predicted: Floats
    lower: Floats
    upper: Floats
    seen: Bools


def compare(entrants: Sequence[Entrant], table: DataTable, settings: Settings) -> Comparison:
    if len(entrants) < 2:
        raise Problem("Compare needs two models or more. Train another, with a new name as the setting model.")
    by_output: dict[tuple[str, bool], list[_Tried]] = {}
    for entrant in entrants:
        for tried in _try(entrant, table, settings):
            by_output.setdefault((heading_key(tried.loss.outputs[0]), entrant.model.gives_classes), []).append(tried)
    weight, units = _weights_and_units(entrants, table, settings)
    frames, summary = [], []
    notes = [
        f"The table that {name} learned from is not there, so xlnn cannot tell whether these rows are new to it."
        for name, _, real in entrants
        if real is None
    ]
    for rivals in by_output.values():
        (output,), classes = rivals[0].loss.outputs, rivals[0].loss.classes
        known = np.all([np.isfinite(one.actual + one.predicted).all(axis=1) for one in rivals], axis=0)
        if classes and (new := known & ~np.all([one.actual.any(axis=1) for one in rivals], axis=0)).any():
            notes.append(
                f"The figures leave out {counted(int(new.sum()), 'row')} whose class one of the models never saw."
            )
            known &= ~new
        rows = known & (weight > 0) & ~np.any([one.seen for one in rivals], axis=0)
        if not rows.any():
            notes.append(_why_no_rows(output, rivals, known))
            continue
        frames.append(_ranked(rivals, rows, weight[rows], units[rows]))
        summary.append(_verdict(frames[-1], rivals[0].loss))
    if not frames:
        raise Problem(" ".join(notes))
    return Comparison(pd.concat(frames, ignore_index=True), summary, notes)


def _try(entrant: Entrant, table: DataTable, settings: Settings) -> list[_Tried]:
    name, model, real = entrant
    try:
        rows = read_rows(model.coding, table, settings)
    except Problem as problem:
        raise Problem(f"The model {name} cannot be compared. {problem}", problem.cell) from None
    actual = read_actuals(model.targets, table, settings)
    if actual is None:
        actual = np.full((len(table), len(model.targets)), np.nan)
    predicted, lower, upper, _ = model.assess(rows.x, settings.interval_level)
    seen = np.zeros(len(table), bool) if real is None else _seen(real, np.hstack([rows.x, actual]))
    predicted = rows.blanked(predicted)
    parts = [slice(None)] if model.gives_classes else [slice(at, at + 1) for at in range(len(model.targets))]
    return [
        _Tried(entrant, loss_of(model.targets[at]), actual[:, at], predicted[:, at], lower[:, at], upper[:, at], seen)
        for at in parts
    ]


def _seen(real: RealRows, rows: Floats) -> Bools:
    """In the model's own table a row is known by its place, and in another by its values.

    Single precision, because a file or a spreadsheet program may round the last digits.
    """
    with np.errstate(over="ignore"):
        own, rows = (values.astype(np.float32).astype(float) for values in (np.hstack([real.x, real.y]), rows))
    if np.array_equal(own, rows, equal_nan=True):
        return real.seen
    count = int(real.seen.sum())
    return first_equal(np.vstack([own[real.seen], rows]))[count:] < count


def _weights_and_units(entrants: Sequence[Entrant], table: DataTable, settings: Settings) -> tuple[Floats, Ints]:
    """Each row's weight, and a number that it shares with the rows of its group, by the first model that has either."""
    weight, units = np.ones(len(table)), np.arange(len(table))
    for real in (entrant.real for entrant in reversed(entrants) if entrant.real):
        if real.weight_column and (heading := table.find(real.weight_column)):
            weight = np.nan_to_num(table.column(heading, settings).amounts(settings.dash))
        if real.group_column and (heading := table.find(real.group_column)):
            units = np.unique(table.column(heading, settings).levels[1], return_inverse=True, equal_nan=False)[1]
    return weight, units


def _why_no_rows(output: str, rivals: Sequence[_Tried], known: Bools) -> str:
    if not known.any():
        return f"No row has both an actual value of {output} and a prediction from each model. Give rows that have."
    unsure = [one.entrant.name for one in rivals if one.entrant.real and not one.entrant.real.is_certain]
    whole = [one.entrant.name for one in rivals if one.seen[known].all()]
    if unsure:
        why = f"the table or its partition has changed since {listed(unsure)} learned from it"
    elif whole:
        why = f"{listed(whole)} learned from all of them"
    else:
        why = "each was learned from by one model or another"
    return (
        f"There are no rows on which the models of {output} can be compared fairly: {why}. Give new rows with their "
        "actual values as new_data, or train the models with the same partition and seed, and with refit off."
    )


def _ranked(rivals: list[_Tried], rows: Bools, weight: Floats, units: Ints) -> pd.DataFrame:
    losses = [one.loss.of_rows(one.actual[rows], one.predicted[rows])[:, 0] for one in rivals]
    best, *others = order = np.argsort([weight @ its for its in losses], kind="stable")
    verdicts = [WORSE if _is_clear(losses[at] - losses[best], weight, units) else UNCLEAR for at in others]
    frame = pd.DataFrame([_figures(rivals[at], rows, weight) for at in order])
    return frame.assign(output=rivals[0].loss.outputs[0], verdict=[BEST if others else ALONE, *verdicts])


def _figures(tried: _Tried, rows: Bools, weight: Floats) -> dict[str, str | float]:
    name, model, _ = tried.entrant
    y, predicted, lower, upper = (its[rows] for its in (tried.actual, tried.predicted, tried.lower, tried.upper))
    line: dict[str, str | float] = {"model": name, "output": "", "n": len(y)}
    if not model.gives_classes:
        as_amount = summarize(y[:, 0], predicted[:, 0], weight)
        line |= {"rmse": as_amount.rmse, "mad": as_amount.mad, "r2": as_amount.r2}
        line["coverage"] = float(np.average((lower <= y) & (y <= upper), 0, weight)[0])
        line["width"] = float(np.average(upper - lower, 0, weight)[0])
    if model.classes:
        as_classes = class_scores(model.classes, y, predicted, weight)
        line |= {"log_loss": as_classes.log_loss, "accuracy": as_classes.accuracy, "auc": as_classes.auc}
    return line | {"inputs": len(model.coding.inputs), "weights": model.size}


def _is_clear(differences: Floats, weight: Floats, units: Ints) -> bool:
    """A paired t test at 5%, two-sided, in which a group's rows count as one."""
    reach = stdtrit(len(np.unique(units)) - 1, 0.975) * standard_error(differences, weight, units)
    return bool(np.average(differences, weights=weight) > reach)


def _verdict(frame: pd.DataFrame, loss: Loss) -> str:
    best, rows = frame.iloc[0], counted(int(frame["n"].iloc[0]), "row")
    errors = frame["log_loss" if loss.classes else "rmse"].map(in_words)
    figures = f"an error ({loss.name}) of {errors[0]}"
    if len(frame) == 1:
        return f"Only {best.model} predicts {best.output}. On {rows} that are new to it, it has {figures}."
    sentence = f"On {rows} that no model learned from, {best.model} predicts {best.output} best, with {figures}."
    for verdict, words in ((WORSE, "It is clearly better than"), (UNCLEAR, "Chance could explain its lead over")):
        if named := [f"{frame['model'][at]} ({errors[at]})" for at in frame.index[frame["verdict"] == verdict]]:
            sentence += f" {words} {listed(named)}."
    return sentence
