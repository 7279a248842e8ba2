"""Networks that differ in size or in inputs, each fitted many times and compared by its typical fit."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from xlnn.analysis.studies.loss import Loss, pooled_loss
from xlnn.analysis.studies.study import Work, open_rows, run_study, train_on, weights_of
from xlnn.arrays import Ints
from xlnn.data.dataset import Dataset
from xlnn.data.splits import hold_out
from xlnn.problems import Problem
from xlnn.progress import Progress
from xlnn.reading.labels import listed
from xlnn.settings import Settings
from xlnn.training.fit import seed_of, train
from xlnn.training.manual.methods import with_method
from xlnn.training.manual.start import architecture_for
from xlnn.training.manual.train import Diverged, train_manual

# By then Levenberg-Marquardt has told the sizes apart, and further epochs would mostly fit the noise.
_SHORT_FITS = {"epochs": 30, "min_change": 0.0005}


class Topology(NamedTuple):
    hidden: tuple[int, ...]
    columns: tuple[int, ...]
    """The inputs that it takes."""


class RunErrors(NamedTuple):
    """`n` counts the training rows' output values. The losses are means, and NaN without rows."""

    method: str
    n: int
    weights: int
    loss: Loss
    training_loss: float
    validation_loss: float
    validation_accuracy: float
    """NaN for amounts."""

    @property
    def _misfit(self) -> float:
        """−2·ln(likelihood), but for a constant: n·ln(SSE/n), or 2n times the log loss."""
        return self.n * (2 * self.training_loss if self.loss.classes else math.log(max(self.training_loss, 1e-300)))

    @property
    def sbc(self) -> float:
        """Schwarz's Bayesian criterion: the misfit + p·ln n."""
        return self._misfit + self.weights * math.log(self.n)

    @property
    def aicc(self) -> float:
        """The corrected Akaike criterion (Hurvich and Tsai 1989)."""
        n, p = self.n, self.weights
        if p + 2 >= n:
            return math.nan
        return self._misfit + (2 * p * n / (n - p - 1) if self.loss.classes else (n + p) / (1 - (p + 2) / n))


Outcomes = list[RunErrors | Problem]


def manual_settings(settings: Settings) -> Settings:
    """For one network at a time, by the settings' method or, in place of automatic, by the one that fits."""
    if settings.method == "automatic":
        settings = with_method(replace(settings, given=settings.given - {"method"}), "levenberg_marquardt")
    return replace(settings, runs=1, start_from=None, seed=seed_of(settings))


def shortened(settings: Settings) -> Settings:
    """For comparing many networks. What the user gave stays."""
    own: dict[str, Any] = _SHORT_FITS if settings.method == "levenberg_marquardt" else {}
    return replace(settings, **{name: value for name, value in own.items() if name not in settings.given})


def for_criteria(settings: Settings) -> Settings:
    """SBC and AICc charge for every weight, so they are of fits without a penalty, unless the user says otherwise."""
    return replace(shortened(settings), regularization=settings.regularization and "regularization" in settings.given)


def compare(
    dataset: Dataset,
    settings: Settings,
    candidates: Sequence[Topology],
    runs: int,
    progress: Progress,
    redraw: bool = False,
) -> tuple[dict[Topology, Outcomes], Work]:
    """Every candidate once, then again, so that a study that is cut short has some fits of each.

    With `redraw`, each round draws its own validation rows.
    """
    if not np.ptp(dataset.y[open_rows(dataset)], axis=0).any():
        raise Problem(
            f"Every network would fit equally well, since {listed(pooled_loss(dataset)[0].outputs)} never "
            "varies. Choose another output, or add rows in which it differs."
        )
    # The first fit's time stands for all, so it is that of a middling candidate.
    turn = [*candidates[len(candidates) // 2 :], *candidates[: len(candidates) // 2]]
    items = [(candidate, run) for run in range(runs) for candidate in turn]
    study = run_study(partial(_fit, dataset, redraw), items, settings, progress)
    outcomes: dict[Topology, Outcomes] = {candidate: [] for candidate in candidates}
    for (candidate, _), outcome in study.results:
        outcomes[candidate].append(outcome)
    return outcomes, study.work


def _fit(dataset: Dataset, redraw: bool, item: tuple[Topology, int], settings: Settings) -> RunErrors:
    (hidden, columns), run = item
    seed, settings = seed_of(settings) + run, replace(settings, hidden=hidden)
    rows, held_out = _redrawn(dataset, seed) if redraw else (dataset.parts["training"], dataset.parts["validation"])
    watched = held_out if settings.error_partition == "validation" else held_out[:0]
    # Calibrating the probabilities would take four more fits, and the criteria are of the network as it was fitted.
    method = partial(train_manual, is_fold=True) if dataset.classes else train
    trained, loss = train_on(dataset, settings, seed, rows, watched, columns, method), pooled_loss(dataset)[0]
    weights = architecture_for(settings, len(trained.model.coding.features), len(dataset.targets)).count

    def judged(part: Ints) -> tuple[float, float]:
        """The mean loss, and the accuracy."""
        if not len(part):
            return math.nan, math.nan
        y, weight, accuracy = dataset.y[part], weights_of(dataset, part), math.nan
        predicted = trained.model.predict(dataset.x[part][:, columns])
        if loss.classes:
            accuracy = float(np.average(predicted.argmax(axis=1) == y.argmax(axis=1), weights=weight))
        return float(loss.mean(y, predicted, weight).mean()), accuracy

    used, n = trained.settings or settings, len(rows) * len(loss.outputs)
    return RunErrors(used.method, n, weights, loss, judged(rows)[0], *judged(held_out))


def _redrawn(dataset: Dataset, seed: int) -> tuple[Ints, Ints]:
    """As many validation rows as the partition has or, if it has none, a quarter of the rows."""
    rows = open_rows(dataset)
    share = len(dataset.parts["validation"]) / len(rows) or 0.25
    learned, held_out = hold_out(dataset.rows.take(rows), share, np.random.default_rng(seed))
    return rows[learned], rows[held_out]


def unstuck(outcomes: Outcomes) -> list[RunErrors]:
    """Without the quarter of the runs, rounded up, that have the highest loss. Failed runs count as the highest."""
    fits = sorted((fit for fit in outcomes if isinstance(fit, RunErrors)), key=lambda fit: fit.training_loss)
    return fits[: max(1, len(outcomes) - math.ceil(len(outcomes) / 4))]


def typical(fits: Sequence[RunErrors], outcomes: Outcomes, loss: Loss) -> dict[str, str | float]:
    """A row of a study's table: the medians over `fits`, and what went wrong among all the `outcomes`."""

    def median(figures: list[float]) -> float:
        return float(np.median(figures)) if figures else math.nan

    figures = {
        "Weights": median([fit.weights for fit in fits]),
        "SBC": median([fit.sbc for fit in fits]),
        "AICc": median([fit.aicc for fit in fits]),
        "Training SSE": median([fit.n * fit.training_loss for fit in fits]),
        f"Training {loss.name}": median([loss.error(fit.training_loss) for fit in fits]),
        f"Validation {loss.name}": median([loss.error(fit.validation_loss) for fit in fits]),
        "Validation accuracy": median([fit.validation_accuracy for fit in fits]),
    }
    del figures["Training SSE" if loss.classes else "Validation accuracy"]
    return {**figures, "Runs": len(outcomes), "Method": fits[0].method if fits else "", "Note": _remark(outcomes)}


def _remark(outcomes: Outcomes) -> str:
    failed = [outcome for outcome in outcomes if isinstance(outcome, Problem)]
    if not failed:
        return "" if outcomes else "not reached"
    if not isinstance(failed[0], Diverged):
        return str(failed[0])
    return "diverged" if len(failed) == len(outcomes) else f"{len(failed)} of {len(outcomes)} runs diverged"
