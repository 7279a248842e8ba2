"""Several models' errors on the same rows, which none of them learned from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from xlnn.analysis.decisions.real_rows import RealRows
from xlnn.arrays import Bools, Floats, Ints
from xlnn.data.copies import first_equal
from xlnn.data.new_rows import read_actuals, read_rows
from xlnn.model import Assessment, Model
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
    """A row for each model and output: by output, and the lowest RMSE first."""
    summary: list[str]
    notes: list[str]


class _Tried(NamedTuple):
    """One model on every row of the table."""

    entrant: Entrant
    actual: Floats
    assessed: Assessment
    seen: Bools


def compare(entrants: Sequence[Entrant], table: DataTable, settings: Settings) -> Comparison:
    if len(entrants) < 2:
        raise Problem("Compare needs two models or more. Train another, with a new name as the setting model.")
    by_output: dict[str, list[tuple[_Tried, int]]] = {}
    for entrant in entrants:
        tried = _try(entrant, table, settings)
        for at, target in enumerate(entrant.model.targets):
            by_output.setdefault(heading_key(target.name), []).append((tried, at))
    weight, units = _weights_and_units(entrants, table, settings)
    frames, summary = [], []
    notes = [
        f"The table that {name} learned from is not there, so xlnn cannot tell whether these rows are new to it."
        for name, _, real in entrants
        if real is None
    ]
    for rivals in by_output.values():
        output = rivals[0][0].entrant.model.targets[rivals[0][1]].name
        known = np.isfinite(np.sum([one.actual[:, at] + one.assessed.predicted[:, at] for one, at in rivals], axis=0))
        rows = known & (weight > 0) & ~np.any([one.seen for one, _ in rivals], axis=0)
        if not rows.any():
            notes.append(_why_no_rows(output, [one for one, _ in rivals], known))
            continue
        frames.append(_figures(output, rivals, rows, weight[rows], units[rows]))
        summary.append(_verdict(frames[-1]))
    if not frames:
        raise Problem(" ".join(notes))
    return Comparison(pd.concat(frames, ignore_index=True), summary, notes)


def _try(entrant: Entrant, table: DataTable, settings: Settings) -> _Tried:
    name, model, real = entrant
    try:
        rows = read_rows(model.coding, table, settings)
    except Problem as problem:
        raise Problem(f"The model {name} cannot be compared. {problem}", problem.cell) from None
    actual = read_actuals(model.targets, table, settings)
    if actual is None:
        actual = np.full((len(table), len(model.targets)), np.nan)
    assessed = model.assess(rows.x, settings.interval_level)
    assessed = assessed._replace(predicted=rows.blanked(assessed.predicted))
    seen = np.zeros(len(table), bool) if real is None else _seen(real, np.hstack([rows.x, actual]))
    return _Tried(entrant, actual, assessed, seen)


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


def _figures(output: str, rivals: list[tuple[_Tried, int]], rows: Bools, weight: Floats, units: Ints) -> pd.DataFrame:
    lines, squares = [], []
    for (entrant, actual, assessed, _), at in rivals:
        y, predicted, lower, upper = (values[rows, at] for values in (actual, *assessed[:3]))
        scores = entrant.model.kinds[at].scores(y, predicted, weight)
        squares.append((y - predicted) ** 2)
        lines.append(
            {
                "model": entrant.name,
                "output": output,
                **{name: getattr(scores, name) for name in ("n", "rmse", "mad", "r2")},
                "coverage": float(np.average((lower <= y) & (y <= upper), weights=weight)),
                "width": float(np.average(upper - lower, weights=weight)),
                "inputs": len(entrant.model.coding.inputs),
                "weights": entrant.model.size,
            }
        )
    frame = pd.DataFrame(lines).sort_values("rmse", kind="stable")
    best, *others = (squares[at] for at in frame.index)
    verdicts = [WORSE if _is_clear(its - best, weight, units) else UNCLEAR for its in others]
    return frame.assign(verdict=[BEST if others else ALONE, *verdicts])


def _is_clear(differences: Floats, weight: Floats, units: Ints) -> bool:
    """A paired t test at 5%, two-sided, in which a group's rows count as one."""
    count, mean = len(np.unique(units)), np.average(differences, weights=weight)
    if count < 2:
        return False
    sums = np.bincount(units, weight * (differences - mean))
    error = np.sqrt(sums @ sums * count / (count - 1)) / weight.sum()
    return bool(mean > stdtrit(count - 1, 0.975) * error)


def _verdict(frame: pd.DataFrame) -> str:
    best, rows = frame.iloc[0], counted(int(frame["n"].iloc[0]), "row")
    if len(frame) == 1:
        return (
            f"Only {best.model} predicts {best.output}. Its RMSE on {rows} that are new to it is {in_words(best.rmse)}."
        )
    sentence = (
        f"On {rows} that none of the models learned from, {best.model} predicts {best.output} best, with an RMSE of "
        f"{in_words(best.rmse)}."
    )
    for verdict, words in ((WORSE, "It is clearly better than"), (UNCLEAR, "Chance could explain its lead over")):
        if len(others := frame[frame["verdict"] == verdict]):
            named = (f"{name} ({in_words(rmse)})" for name, rmse in zip(others["model"], others["rmse"], strict=True))
            sentence += f" {words} {listed(named)}."
    return sentence
