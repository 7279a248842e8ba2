"""How much a trained model relies on each input (Breiman 2001), and how it responds to each (Friedman 2001)."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from xlnn.analysis.studies.loss import Loss, pooled_loss
from xlnn.analysis.studies.study import Work, run_study
from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import Dataset, Rows, Variable
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.progress import Progress, quiet
from xlnn.reading.labels import listed
from xlnn.settings import Settings
from xlnn.training.align import align
from xlnn.training.fit import fingerprint, seed_of

if TYPE_CHECKING:
    import pandas as pd

_CELLS_AT_ONCE = 1_000_000


class _Effort(NamedTuple):
    shuffles: int
    rows: int = 2000
    curves: int | None = None
    """None is all."""
    curve_rows: int = 200
    curve_points: int = 21


class Ranked(NamedTuple):
    input: Variable
    share: float
    """Of all the inputs' rises in the mean loss."""
    rise: float
    spread: float
    """The mean rise in the error, and its deviation between shuffles."""


class Curve(NamedTuple):
    input: Variable
    values: list[float] | list[str]
    means: Floats
    """(values, targets): the mean prediction."""


@dataclass(frozen=True)
class Importance:
    """Train makes this too, and does not wait for pandas: only `table` and `curves` import it."""

    ranking: list[Ranked]
    responses: list[Curve]
    """Both with the most important input first."""
    targets: list[str]
    """For classes, their names."""
    loss: Loss
    error: float
    """Before any shuffling."""
    rows: str
    """Which rows these are, such as "120 validation rows"."""
    summary: list[str]
    notes: list[str]
    work: Work

    @property
    def records(self) -> list[dict[str, str | float]]:
        return [
            {"Rank": rank, "Input": item.name, "Share": share, f"Rise in {self.loss.name}": rise, "Spread": spread}
            for rank, (item, share, rise, spread) in enumerate(self.ranking, 1)
        ]

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.records)

    @property
    def curves(self) -> "dict[str, pd.DataFrame]":
        """By input: the mean prediction of each target (columns) at each of its values (index)."""
        import pandas as pd

        return {
            item.name: pd.DataFrame(means, pd.Index(values, name=item.name), self.targets)
            for item, values, means in self.responses
        }


def importance(
    dataset: Dataset, model: Model, settings: Settings, progress: Progress = quiet, briefly: bool = False
) -> Importance:
    """`briefly` takes few enough predictions to come with every training."""
    model, seed, inputs = align(model, dataset.inputs, dataset.targets), seed_of(settings), dataset.inputs
    positions, partition, notes = _unseen_rows(dataset, model)
    effort = _Effort(settings.shuffles)
    if briefly:
        effort = _brief_effort(model, len(positions), settings.shuffles)
        settings = replace(settings, shuffles=effort.shuffles, workers=1, max_seconds=math.inf)
    positions = np.random.default_rng(seed).permutation(positions)[: effort.rows]
    rows = dataset.rows.take(positions[np.isfinite(model.predict(dataset.x[positions])).all(axis=1)])
    if len(rows) < 2:
        raise Problem("Importance needs at least 2 rows that the model can predict. Add rows, and train again.")
    loss, of_pooling = pooled_loss(dataset)
    before = float(_mean(loss.of_rows(rows.y, model.predict(rows.x)), rows).mean())
    study = run_study(partial(_shuffled, model, rows, loss, seed), range(len(inputs)), settings, progress, "input")
    losses = {at: its for at, its in study.results if not isinstance(its, Problem)}

    rises = {at: max(its.mean() - before, 0) for at, its in losses.items()}
    errors = {at: np.array([loss.error(mean) for mean in its]) for at, its in losses.items()}
    total = sum(rises.values()) or 1
    ranks = {
        at: Ranked(inputs[at], rises[at] / total, its.mean() - loss.error(before), its.std(ddof=1))
        for at, its in errors.items()
    }
    order = sorted(ranks, key=lambda at: (-ranks[at].share, -ranks[at].rise))
    sample = rows.take(slice(effort.curve_rows))
    return Importance(
        [ranks[at] for at in order],
        [_curve(dataset, model, sample, at, effort.curve_points) for at in order[: effort.curves]],
        list(loss.classes.names if loss.classes else loss.outputs),
        loss,
        loss.error(before),
        f"{len(rows):,} {partition} rows",
        _summary([ranks[at] for at in order]),
        [*notes, *of_pooling, *study.work.notes],
        study.work,
    )


def _brief_effort(model: Model, rows: int, shuffles: int) -> _Effort:
    """The larger the model, the fewer predictions. Shuffles are given up before rows are."""
    predictions = min(max(40_000_000 // model.size, 1_000), 10_000)
    for_each = predictions // len(model.coding.inputs)
    shuffles = min(shuffles, max(2, for_each // rows))
    curves, points = 6, 11
    return _Effort(
        shuffles, max(50, for_each // shuffles), curves, max(12, predictions // (2 * curves * points)), points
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


def _mean(values: Floats, rows: Rows) -> Floats:
    """For each column, over the rows that have a prediction."""
    known = np.isfinite(values).all(axis=1)
    return np.asarray(np.average(values[known], 0, None if rows.weight is None else rows.weight[known]))


def _predicted_with(model: Model, x: Floats, column: int, versions: Iterable[Floats | float]) -> Iterator[Floats]:
    """The predictions with each version of one column. Several go through the model at once, which is quicker."""
    waiting = iter(versions)
    while some := list(islice(waiting, 1 + _CELLS_AT_ONCE // x.size)):
        changed = np.tile(x, (len(some), 1))
        changed[:, column] = np.concatenate([np.broadcast_to(version, len(x)) for version in some])
        yield from np.split(model.predict(changed), len(some))


def _shuffled(model: Model, rows: Rows, loss: Loss, seed: int, column: int, settings: Settings) -> Floats:
    """The mean loss after each shuffle. Every input gets the same shuffles, so that chance favours none."""
    rng = np.random.default_rng([seed, 1])
    shuffles = (rng.permutation(rows.x[:, column]) for _ in range(settings.shuffles))
    predictions = _predicted_with(model, rows.x, column, shuffles)
    return np.array([_mean(loss.of_rows(rows.y, predicted), rows).mean() for predicted in predictions])


def _curve(dataset: Dataset, model: Model, rows: Rows, column: int, points: int) -> Curve:
    variable = dataset.inputs[column]
    values = _grid(variable, dataset.x[dataset.parts["training"], column], points).tolist()
    means = [_mean(predicted, rows) for predicted in _predicted_with(model, rows.x, column, values)]
    labels = [variable.levels[int(value)] for value in values] if variable.kind == "category" else values
    return Curve(variable, labels, np.reshape(means, (len(values), len(dataset.targets))))


def _grid(variable: Variable, values: Floats, points: int) -> Floats:
    """Its own values where they are few, a category's commonest levels, or else even steps that leave out outliers."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if variable.kind == "category" or len(distinct) <= points:
        return np.sort(distinct[np.argsort(-counts, kind="stable")[:points]])
    low, high = np.nanpercentile(values, [1, 99])
    low, high = (low, high) if low < high else distinct[[0, -1]]
    return np.linspace(float(low), float(high), points)


def _summary(ranking: list[Ranked]) -> list[str]:
    clear = [one for one in ranking if one.rise > one.spread and one.share > 0]
    if not clear:
        return ["Shuffling no input clearly harms the model, so it relies on none of them."]
    leaders = [f"{one.input.name} ({one.share:.0%})" for one in clear[:3] if one.share >= 0.005]
    sentences = [f"The model relies most on {listed(leaders or [one.input.name for one in clear[:3]])}."]
    if idle := [one.input.name for one in ranking if one not in clear]:
        sentences.append(f"Shuffling makes no clear difference for {listed(idle, 8)}.")
    return sentences
