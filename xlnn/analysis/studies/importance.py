"""How much a trained model relies on each input (Breiman 2001), and how it responds to each (Friedman 2001)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from xlnn.analysis.studies.study import Work, error_units, run_study, units_notes
from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import Dataset, Rows, Variable
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.progress import Progress, quiet
from xlnn.reading.labels import listed
from xlnn.settings import Settings
from xlnn.training.align import align
from xlnn.training.fit import fingerprint, seed_of

_SHUFFLED_ROWS = 2000
_CURVE_ROWS = 200
_CURVE_POINTS = 21


@dataclass(frozen=True)
class Importance:
    table: pd.DataFrame
    """A row an input, the most important first. Share is its part of all the inputs' rises in MSE."""
    curves: Mapping[str, pd.DataFrame]
    """By input, in that order: the mean prediction of each target (columns) at each of its values (index)."""
    inputs: Mapping[str, Variable]
    rmse: float
    """Before any shuffling."""
    rows: str
    """Which rows these are, such as "120 validation rows"."""
    summary: list[str]
    notes: list[str]
    work: Work


class _Probe(NamedTuple):
    """The MSE after each shuffle of one input, and its response curve."""

    shuffled: Floats
    curve: pd.DataFrame


def importance(dataset: Dataset, model: Model, settings: Settings, progress: Progress = quiet) -> Importance:
    model, seed = align(model, dataset.inputs, dataset.targets), seed_of(settings)
    rows, partition, notes = _unseen_rows(dataset, model)
    rows = np.random.default_rng(seed).permutation(rows)[:_SHUFFLED_ROWS]
    rows = rows[np.isfinite(model.predict(dataset.x[rows])).all(axis=1)]
    if len(rows) < 2:
        raise Problem("Importance needs at least 2 rows that the model can predict. Add rows, and train again.")
    mse = _mse(model, dataset.rows.take(rows), error_units(dataset))
    study = run_study(
        partial(_probe, dataset, model, rows, seed), range(len(dataset.inputs)), settings, progress, "input"
    )
    probes = {dataset.inputs[at].name: probe for at, probe in study.results if isinstance(probe, _Probe)}

    shuffled = np.array([probe.shuffled for probe in probes.values()])
    rises = np.maximum(shuffled.mean(axis=1) - mse, 0)
    table = pd.DataFrame(
        {
            "Input": list(probes),
            "Share": rises / (rises.sum() or 1),
            "Rise in RMSE": np.sqrt(shuffled).mean(axis=1) - math.sqrt(mse),
            "Spread": np.sqrt(shuffled).std(axis=1, ddof=1),
        }
    ).sort_values(["Share", "Rise in RMSE"], ascending=False, ignore_index=True)
    table.insert(0, "Rank", range(1, len(table) + 1))
    return Importance(
        table,
        {name: probes[name].curve for name in table["Input"]},
        {variable.name: variable for variable in dataset.inputs},
        math.sqrt(mse),
        f"{len(rows):,} {partition} rows",
        _summary(table),
        [*notes, *units_notes(dataset), *study.work.notes],
        study.work,
    )


def _unseen_rows(dataset: Dataset, model: Model) -> tuple[Ints, str, list[str]]:
    """The rows to shuffle, their partition, and a caveat unless they are the validation rows."""
    everything, training = np.arange(len(dataset.y)), dataset.parts["training"]
    if model.facts.get("Fingerprint") == fingerprint(dataset, training):
        if len(dataset.parts["validation"]) > 1:
            return dataset.parts["validation"], "validation", []
        if len(dataset.parts["test"]) > 1:
            spent = (
                "For want of validation rows, importance is measured on the test rows. If you choose inputs by it, "
                "the test scores will flatter the next model: give the partition validation rows first."
            )
            return dataset.parts["test"], "test", [spent]
    elif model.facts.get("Fingerprint") != fingerprint(dataset, everything):
        raise Problem(
            "The table or its partition has changed since the model was trained, so xlnn cannot tell which rows the "
            "model has not seen. Train again, or put the partition back as it was, and then ask for the importance."
        )
    caveat = (
        "No rows are held out from this model, so importance is measured on rows that it learned from. An input that "
        "it has overfitted can then look important. For a fair measure, train with validation rows and refit off."
    )
    return training, "training", [caveat]


def _mse(model: Model, rows: Rows, units: Floats) -> float:
    return float(_mean(((model.predict(rows.x) - rows.y) / units) ** 2, rows).mean())


def _mean(values: Floats, rows: Rows) -> Floats:
    """For each column, over the rows that have a prediction."""
    known = np.isfinite(values).all(axis=1)
    return np.asarray(np.average(values[known], 0, None if rows.weight is None else rows.weight[known]))


def _probe(dataset: Dataset, model: Model, rows: Ints, seed: int, column: int, settings: Settings) -> _Probe:
    probed, units = dataset.rows.take(rows), error_units(dataset)
    x = probed.x
    # Every input gets the same shuffles, so that chance does not come between them.
    rng, own, shuffled = np.random.default_rng([seed, 1]), x[:, column].copy(), []
    for _ in range(settings.shuffles):
        x[:, column] = rng.permutation(own)
        shuffled.append(_mse(model, probed, units))

    variable = dataset.inputs[column]
    values, sample, means = _grid(variable, dataset.x[dataset.parts["training"], column]), x[:_CURVE_ROWS], []
    for value in values:
        sample[:, column] = value
        means.append(_mean(model.predict(sample), probed.take(slice(_CURVE_ROWS))))
    labels = [variable.levels[int(value)] for value in values] if variable.kind == "category" else values
    curve = pd.DataFrame(means, pd.Index(labels, name=variable.name), [target.name for target in dataset.targets])
    return _Probe(np.array(shuffled), curve)


def _grid(variable: Variable, values: Floats) -> Floats:
    """Its own values where they are few, a category's commonest levels, or else even steps that leave out outliers."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if variable.kind == "category" or len(distinct) <= _CURVE_POINTS:
        return np.sort(distinct[np.argsort(-counts, kind="stable")[:_CURVE_POINTS]])
    low, high = np.nanpercentile(values, [1, 99])
    low, high = (low, high) if low < high else distinct[[0, -1]]
    return np.linspace(float(low), float(high), _CURVE_POINTS)


def _summary(table: pd.DataFrame) -> list[str]:
    clear = table[(table["Rise in RMSE"] > table["Spread"]) & (table["Share"] > 0)]
    if clear.empty:
        return ["Shuffling no input clearly harms the model, so it relies on none of them."]
    leaders = [
        f"{name} ({share:.0%})"
        for name, share in zip(clear["Input"][:3], clear["Share"][:3], strict=True)
        if share >= 0.005
    ]
    idle = table["Input"].drop(clear.index)
    sentences = [f"The model relies most on {listed(leaders or clear['Input'][:3])}."]
    return sentences + [f"Shuffling makes no clear difference for {listed(idle, 8)}."] * (len(idle) > 0)
